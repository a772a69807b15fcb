"""Which files are parts of one table: all logs, and those with the same columns."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from rlm_tools.tables.messages import JoinedLogs
from rlm_tools.tables.names import file_stem, spelling_of
from rlm_tools.tables.store import Joined, Store
from rlm_tools.values.locales import months_named

# A later file of a series, such as sales_03, may add columns, if the shared ones stay this share of all.
_KEPT_COLUMNS = 0.6
_COMPARED_LAYOUTS = 50


class Layout(NamedTuple):
    """`title` tells apart the lists of one JSON file, which are not parts of each other."""

    columns: frozenset[str]
    title: str = ""

    def is_version_of(self, other: "Layout") -> bool:
        fewer, more = sorted((self.columns, other.columns), key=len)
        return self.title == other.title and fewer <= more and len(fewer) >= _KEPT_COLUMNS * len(more)


_LOG = Layout(frozenset())


def joined_tables(stores: Sequence[Store]) -> list[Joined]:
    tables_in = Counter(store.info.source for store in stores)
    layouts = [layout_of(store, is_alone=tables_in[store.info.source] == 1) for store in stores]
    earliest = _earliest_versions(stores, layouts)
    families: dict[Layout, list[Store]] = {}
    for store, layout in zip(stores, layouts, strict=True):
        families.setdefault(earliest[layout], []).append(store)
    joined = []
    for layout, parts in families.items():
        if len({part.info.source for part in parts}) > 1:
            joined.append(JoinedLogs(parts) if layout == _LOG else Joined(f"all_{parts[0].info.name}", parts))
            joined[-1].remarks += _left_out(layout, families)
    return joined


def _left_out(layout: Layout, families: Mapping[Layout, Sequence[Store]]) -> list[str]:
    """A remark on a file of the series that has other columns. Its rows would else be silently missing."""
    series = _series_name(families[layout][0].info.source)
    for other, parts in islice(families.items(), _COMPARED_LAYOUTS):
        shared, source = layout.columns & other.columns, parts[0].info.source
        is_near = other.title == layout.title and len(shared) >= _KEPT_COLUMNS * len(layout.columns) > 0
        is_numbered = series != " ".join(re.findall(r"[^\W_]+", file_stem(source).lower()))
        if other != layout and is_near and is_numbered and _series_name(source) == series:
            return [f"{source} has other columns, and is not among the files that are read as one"]
    return []


def continues_series(store: Store, others: Iterable[Store]) -> bool:
    """Whether another file, named alike but for a number or a month, has a table with these columns."""
    return any(
        layout_of(store, is_alone=True) == layout_of(other, is_alone=True)
        and _series_name(store.info.source) == _series_name(other.info.source)
        and file_stem(store.info.source) != file_stem(other.info.source)
        for other in others
    )


def layout_of(store: Store, is_alone: bool) -> Layout:
    if store.info.is_log and is_alone:
        return _LOG
    return Layout(frozenset(map(spelling_of, store.declared)), "" if is_alone else store.info.title)


def _earliest_versions(stores: Sequence[Store], layouts: Sequence[Layout]) -> dict[Layout, Layout]:
    """For each layout, the first one in a series of its files that it is a version of."""
    earliest: dict[Layout, Layout] = {}
    series: dict[str, list[Layout]] = {}
    for store, layout in zip(stores, layouts, strict=True):
        known = series.setdefault(_series_name(store.info.source), [])
        if layout not in earliest:
            earliest[layout] = next((earliest[each] for each in known if layout.is_version_of(each)), layout)
        if layout not in known and len(known) < _COMPARED_LAYOUTS:
            known.append(layout)
    return earliest


def _series_name(source: str) -> str:
    """A file's name without numbers and months: "sales" for sales_march_2024.csv."""
    return " ".join(word for word in _words(file_stem(source)) if not months_named(word))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())
