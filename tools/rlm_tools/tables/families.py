"""Which tables are parts of one: all logs, and files or sheets with the same columns."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, pairwise
from math import isclose
from typing import NamedTuple

from rlm_tools.tables.messages import JoinedLogs
from rlm_tools.tables.names import file_stem, spelling_of, sql_name
from rlm_tools.tables.store import Joined, Store
from rlm_tools.values.locales import months_named

# A later file of a series, such as sales_03, may add columns, if the shared ones stay this share of all.
_KEPT_COLUMNS = 0.6
_COMPARED_LAYOUTS = 50
_ROUNDING = 1e-5
_YEAR = re.compile(r"(?:19|20)\d\d")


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
            joined.append(JoinedLogs(parts) if layout == _LOG else Joined(f"all_{parts[0].info.name}", parts))
            joined[-1].remarks += _left_out(layout, families)
    return joined


def _left_out(layout: _Layout, families: Mapping[_Layout, Sequence[Store]]) -> list[str]:
    """A remark on a file of the series that has other columns. Its rows would else be silently missing."""
    series = _series_name(families[layout][0].info.source)
    for other, parts in islice(families.items(), _COMPARED_LAYOUTS):
        shared, source = layout.columns & other.columns, parts[0].info.source
        is_near = other.title == layout.title and len(shared) >= _KEPT_COLUMNS * len(layout.columns) > 0
        is_numbered = series != " ".join(re.findall(r"[^\W_]+", file_stem(source).lower()))
        if other != layout and is_near and is_numbered and _series_name(source) == series:
            return [f"{source} has other columns, and is not among the files that are read as one"]
    return []


def joined_sheets(stores: Sequence[Store]) -> list[Joined]:
    """The sheets of a workbook that have the same columns: each series of periods, then the others."""
    largest = {store.info.sheet: store for store in sorted(stores, key=lambda store: store.info.size)}
    sheets = [store for store in stores if largest[store.info.sheet] is store]
    series = _joined_periods(sheets)
    in_series = {part for each in series for part in each.parts}
    alike: dict[_Layout, list[Store]] = {}
    for sheet in sheets:
        if sheet not in in_series:
            alike.setdefault(_layout(sheet, is_alone=True), []).append(sheet)
    others = (_joined_parts(each) for layout, each in alike.items() if _may_join(layout, len(each)))
    return [*series, *filter(None, others)]


def _may_join(layout: _Layout, sheets: int) -> bool:
    return sheets > 1 and spelling_of("sheet") not in layout.columns


def _joined_parts(sheets: Sequence[Store]) -> Joined | None:
    """None if they are copies or versions of each other. A sheet that adds up the others is left out."""
    roll_up = _roll_up(sheets)
    parts = [sheet for sheet in sheets if sheet is not roll_up]
    if any(2 * len(one & other) > min(len(one), len(other)) for one, other in pairwise(map(_rows, parts))):
        return None
    joined = Joined("all_sheets", parts, told_by="sheet")
    joined.may_be_unrelated = True
    if roll_up:
        joined.remarks.append(f"sheet {roll_up.info.sheet} adds up the others, and is not counted with them")
    return joined


def _rows(sheet: Store) -> set[tuple[str, ...]]:
    return set(zip(*(sheet.sample(name).cells for name in sheet.names()), strict=False))


def _roll_up(sheets: Sequence[Store]) -> Store | None:
    """The sheet whose sums are those of the others together, in half of the columns of numbers or more."""
    if len(sheets) < 3:
        return None
    first = sheets[0]
    names = [name for name in first.names() if first.sample(name).type == "number"]
    fits: Counter[Store] = Counter()
    for name in names:
        sums = {sheet: _sum(sheet, name) for sheet in sheets}
        half = sum(sums.values()) / 2
        if sum(map(bool, sums.values())) > 2:
            fits.update(sheet for sheet, own in sums.items() if isclose(own, half, rel_tol=_ROUNDING))
    return next((sheet for sheet, count in fits.most_common(1) if 2 * count >= len(names)), None)


def _sum(sheet: Store, name: str) -> float:
    own = next((each for each in sheet.names() if spelling_of(each) == spelling_of(name)), None)
    values = sheet.column(own).values if own else ()
    return sum(value for value in values if isinstance(value, int | float))


def _joined_periods(stores: Sequence[Store]) -> list[Joined]:
    """The sheets that have the same columns, and whose names differ only in their period."""
    by_pattern: dict[tuple[str, ...], list[Store]] = {}
    for store in stores:
        by_pattern.setdefault(_name_pattern(store.info.sheet), []).append(store)
    joined = []
    for pattern, sheets in by_pattern.items():
        layouts = [_layout(store, is_alone=True) for store in sheets]
        [(usual, count)] = Counter(layouts).most_common(1)
        if not _may_join(usual, count) or not _are_periods(pattern, sheets):
            continue
        parts = [store for store, own in zip(sheets, layouts, strict=True) if own.is_version_of(usual)]
        shared = "_".join(filter(str.isalnum, pattern)) or "sheets"
        joined.append(Joined(sql_name(f"all {shared}"), parts, told_by="sheet"))
        if others := [store.info.sheet for store in sheets if store not in parts]:
            remark = f"sheet {others[0]} has other columns, and is not among those read as one"
            joined[-1].remarks.append(remark)
    return joined


def _name_pattern(sheet: str) -> tuple[str, ...]:
    """Its words, with placeholders for periods. "Jan" and "Feb" give the same; "Feb (2)" does not."""
    pattern = []
    for word in re.findall(r"q[1-4]|[^\W\d_]+|\d+", sheet.lower()):
        if months_named(word):
            word = "{month}"
        elif _YEAR.fullmatch(word):
            word = "{year}"
        pattern.append(re.sub(r"^q[1-4]$", "{quarter}", word))
    return tuple(pattern)


def _are_periods(pattern: Sequence[str], sheets: Iterable[Store]) -> bool:
    """Whether the names hold periods. Months must share a language: Jan, Maja and Julio are people."""
    if not any(word.startswith("{") for word in pattern):
        return False
    words = [word for store in sheets for word in _words(store.info.sheet)]
    languages = [set(months_named(word)) for word in words if months_named(word)]
    return not languages or bool(set.intersection(*languages))


def continues_series(store: Store, others: Iterable[Store]) -> bool:
    """Whether another file, named alike but for a number or a month, has a table with these columns."""
    return any(
        _layout(store, is_alone=True) == _layout(other, is_alone=True)
        and _series_name(store.info.source) == _series_name(other.info.source)
        and file_stem(store.info.source) != file_stem(other.info.source)
        for other in others
    )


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
    """A file's name without numbers and months: "sales" for sales_march_2024.csv."""
    return " ".join(word for word in _words(file_stem(source)) if not months_named(word))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())
