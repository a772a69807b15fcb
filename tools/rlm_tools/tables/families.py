"""Which files' tables are parts of one: all logs, and files with the same columns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rlm_tools.tables.names import file_stem, spelling_of
from rlm_tools.tables.store import Joined, Store
from rlm_tools.values.locales import months_named

# A file of a series, such as sales_03, may add columns to those before it while they stay this share of all.
_KEPT_COLUMNS = 0.6
_COMPARED_LAYOUTS = 50


class _Layout(NamedTuple):
    """`title` tells apart the lists of one JSON file, which are not parts of each other."""

    columns: frozenset[str]
    title: str = ""

    def is_version_of(self, other: "_Layout") -> bool:
        fewer, more = sorted((self.columns, other.columns), key=len)
        return self.title == other.title and fewer <= more and len(fewer) >= _KEPT_COLUMNS * len(more)


_LOG = _Layout(frozenset())


def joined_tables(stores: Sequence[Store]) -> list[Store]:
    tables_in = Counter(store.info.source for store in stores)
    layouts = [_layout(store, is_alone=tables_in[store.info.source] == 1) for store in stores]
    earliest = _earliest_versions(stores, layouts)
    families: dict[_Layout, list[Store]] = {}
    for store, layout in zip(stores, layouts, strict=True):
        families.setdefault(earliest[layout], []).append(store)
    return [
        Joined("all_logs" if layout == _LOG else f"all_{parts[0].info.name}", parts)
        for layout, parts in families.items()
        if len({part.info.source for part in parts}) > 1
    ]


def _layout(store: Store, is_alone: bool) -> _Layout:
    if store.info.is_log and is_alone:
        return _LOG
    return _Layout(frozenset(map(spelling_of, store.declared)), "" if is_alone else store.info.title)


def _earliest_versions(stores: Sequence[Store], layouts: Sequence[_Layout]) -> dict[_Layout, _Layout]:
    """For each layout, the first one in a series of its files that it is a version of."""
    earliest: dict[_Layout, _Layout] = {}
    series: dict[str, list[_Layout]] = {}
    for store, layout in zip(stores, layouts, strict=True):
        known = series.setdefault(_series_name(store), [])
        if layout not in earliest:
            earliest[layout] = next((earliest[each] for each in known if layout.is_version_of(each)), layout)
        if layout not in known and len(known) < _COMPARED_LAYOUTS:
            known.append(layout)
    return earliest


def _series_name(store: Store) -> str:
    """Its file's name without numbers and months."""
    words = re.findall(r"[^\W\d_]+", file_stem(store.info.source).lower())
    return " ".join(word for word in words if not months_named(word))
