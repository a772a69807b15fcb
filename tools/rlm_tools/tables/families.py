"""Which tables are parts of one: all logs, files with the same columns, and a workbook's months."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from rlm_tools.tables.names import file_stem, spelling_of
from rlm_tools.tables.store import Joined, Store
from rlm_tools.values.locales import months_named

# A file of a series, such as sales_03, may add columns to those before it while they stay this share of all.
_KEPT_COLUMNS = 0.6
_COMPARED_LAYOUTS = 50
_YEAR_OR_QUARTER = re.compile(r"(?i)(?<!\d)(?:19|20)\d\d(?!\d)|\bq[1-4]\b")


class _Layout(NamedTuple):
    """`title` tells apart the lists of one JSON file, which are not parts of each other."""

    columns: frozenset[str]
    title: str = ""

    def is_version_of(self, other: "_Layout") -> bool:
        fewer, more = sorted((self.columns, other.columns), key=len)
        return self.title == other.title and fewer <= more and len(fewer) >= _KEPT_COLUMNS * len(more)


_LOG = _Layout(frozenset())


def joined_tables(stores: Sequence[Store]) -> list[Joined]:
    tables_in = Counter(store.info.source for store in stores)
    layouts = [_layout(store, is_alone=tables_in[store.info.source] == 1) for store in stores]
    earliest = _earliest_versions(stores, layouts)
    families: dict[_Layout, list[Store]] = {}
    for store, layout in zip(stores, layouts, strict=True):
        families.setdefault(earliest[layout], []).append(store)
    joined = []
    for layout, parts in families.items():
        if len({part.info.source for part in parts}) > 1:
            joined.append(Joined("all_logs" if layout == _LOG else f"all_{parts[0].info.name}", parts))
            joined[-1].remarks += _left_out(layout, families)
    return joined


def _left_out(layout: _Layout, families: Mapping[_Layout, Sequence[Store]]) -> list[str]:
    """A month in which a column was renamed would else be missing from a total, unseen."""
    series = _series_name(families[layout][0].info.source)
    for other, parts in islice(families.items(), _COMPARED_LAYOUTS):
        shared, source = layout.columns & other.columns, parts[0].info.source
        is_near = other.title == layout.title and len(shared) >= _KEPT_COLUMNS * len(layout.columns) > 0
        if other != layout and is_near and _series_name(source) == series:
            return [f"{source} has other columns, and is not among the files that are read as one"]
    return []


def joined_sheets(stores: Sequence[Store], name: str) -> Joined | None:
    """The sheets of a workbook that have the same columns, and whose names differ only in a period."""
    families: dict[tuple[str, _Layout], list[Store]] = {}
    for store in stores:
        sheet = store.info.sheet
        if _YEAR_OR_QUARTER.search(sheet) or any(map(months_named, _words(sheet))):
            families.setdefault((_without_periods(sheet), _layout(store, is_alone=True)), []).append(store)
    parts = max(families.values(), key=len, default=[])
    # Two such tables on one sheet are no parts of each other.
    is_series = len({part.info.sheet for part in parts}) == len(parts) > 1
    return Joined(name, parts, told_by="sheet") if is_series else None


def has_same_columns(store: Store, others: Iterable[Store]) -> bool:
    return any(_layout(store, is_alone=True) == _layout(other, is_alone=True) for other in others)


def _layout(store: Store, is_alone: bool) -> _Layout:
    if store.info.is_log and is_alone:
        return _LOG
    return _Layout(frozenset(map(spelling_of, store.declared)), "" if is_alone else store.info.title)


def _earliest_versions(stores: Sequence[Store], layouts: Sequence[_Layout]) -> dict[_Layout, _Layout]:
    """For each layout, the first one in a series of its files that it is a version of."""
    earliest: dict[_Layout, _Layout] = {}
    series: dict[str, list[_Layout]] = {}
    for store, layout in zip(stores, layouts, strict=True):
        known = series.setdefault(_series_name(store.info.source), [])
        if layout not in earliest:
            earliest[layout] = next((earliest[each] for each in known if layout.is_version_of(each)), layout)
        if layout not in known and len(known) < _COMPARED_LAYOUTS:
            known.append(layout)
    return earliest


def _series_name(source: str) -> str:
    return _without_periods(file_stem(source))


def _without_periods(name: str) -> str:
    """Without numbers and months."""
    return " ".join(word for word in _words(name) if not months_named(word))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())
