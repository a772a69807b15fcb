"""Which files' tables are parts of one: all logs, and files with the same columns."""

import re
from collections.abc import Sequence

from rlm_tools.tables.names import file_stem, sql_name
from rlm_tools.tables.store import Joined, Store
from rlm_tools.values.locales import months_named

# Files of one series, such as sales_01 and sales_02, need only this share of their columns in common.
_SHARED_COLUMNS = 0.6
_COMPARED_FAMILIES = 50

_Key = tuple[frozenset[str], str]


def joined_tables(stores: Sequence[Store]) -> list[Store]:
    families: dict[_Key, list[Store]] = {}
    series: dict[str, list[_Key]] = {}
    files = [store.info.source for store in stores]
    for at, store in enumerate(stores):
        columns = frozenset(() if store.info.is_log else map(sql_name, store.declared))
        # Two lists in one JSON file are not parts of each other.
        is_alone = files[max(0, at - 1) : at + 2].count(files[at]) == 1
        key = columns, "" if is_alone else store.info.title
        known = series.setdefault(_series_name(store), [])
        if key not in families:
            key = next((other for other in known[:_COMPARED_FAMILIES] if _are_alike(key, other)), key)
        if key not in known:
            known.append(key)
        families.setdefault(key, []).append(store)
    return [
        Joined(f"all_{parts[0].info.name}" if columns else "all_logs", parts)
        for (columns, _), parts in families.items()
        if len({part.info.source for part in parts}) > 1
    ]


def _series_name(store: Store) -> str:
    """Its file's name without numbers and months."""
    words = re.findall(r"[^\W\d_]+", file_stem(store.info.source).lower())
    return " ".join(word for word in words if not months_named(word))


def _are_alike(one: _Key, other: _Key) -> bool:
    (columns, title), (other_columns, other_title) = one, other
    return title == other_title and len(columns & other_columns) >= _SHARED_COLUMNS * len(
        columns | other_columns
    )
