"""Which of a file's sheets, sections or database tables are parts of one table."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from math import isclose

from rlm_tools.tables.columns import Column
from rlm_tools.tables.families import Layout, layout_of
from rlm_tools.tables.names import spelling_of, sql_name
from rlm_tools.tables.operations.transposing import periods_among
from rlm_tools.tables.store import Joined, Store, as_spelled_in
from rlm_tools.text.words import content_stems, split_words
from rlm_tools.values.locales import months_named

_YEAR = re.compile(r"(?:19|20)\d\d")
_ROUNDING = 1e-5
# Outside a workbook, narrower tables share their columns by chance, as lists of ids and names do.
_LEAST_COLUMNS = 3


def joined_sheets(stores: Sequence[Store]) -> list[Joined]:
    """Each series of periods, then the other sheets that have the same columns."""
    largest = {store.info.sheet: store for store in sorted(stores, key=lambda store: store.info.size)}
    sheets = [store for store in stores if largest[store.info.sheet] is store]
    series = _joined_periods(sheets)
    in_series = {part for each in series for part in each.parts}
    others = {sheet: sheet.info.sheet for sheet in sheets if sheet not in in_series}
    return series + _joined_alike(others, stores, "sheets", "sheet")


def joined_sections(stores: Sequence[Store]) -> list[Joined]:
    wide = [store for store in stores if len(store.declared) >= _LEAST_COLUMNS]
    labels = {store: store.info.heading or store.info.title for store in wide}
    return _joined_alike(labels, stores, "sections", "section")


def joined_database_tables(stores: Sequence[Store]) -> list[Joined]:
    """A table that has a part in a key stays apart, since the key would not hold for the whole."""
    referred_to = {table for store in stores for _, table, _ in store.info.keys}
    alone = [store for store in stores if not store.info.keys and store.info.name not in referred_to]
    labels = {store: store.info.title for store in alone if len(store.declared) >= _LEAST_COLUMNS}
    found = _joined_alike(labels, stores, "tables", "table_name")
    # A database has a table for each kind of thing, unless the names say otherwise.
    return [joined for joined in found if _shared_words(list(joined.labels.values()))]


def _joined_alike(
    labels: dict[Store, str], of_file: Sequence[Store], noun: str, told_by: str
) -> list[Joined]:
    alike: dict[Layout, list[Store]] = {}
    for store in labels:
        alike.setdefault(layout_of(store, is_alone=True), []).append(store)
    found = []
    for tables in alike.values():
        has_own_labels = len({labels[table] for table in tables} - {""}) == len(tables)
        if len(tables) < 2 or not has_own_labels or not _may_be_joined(tables, told_by):
            continue
        if _are_referred_to([labels[table] for table in tables], set(of_file).difference(tables)):
            continue
        roll_up = _roll_up(tables)
        parts = [table for table in tables if table is not roll_up]
        if _are_versions(parts):
            continue
        names = [labels[part] for part in parts]
        joined = Joined(sql_name(f"all {_shared_words(names) or noun}"), parts, told_by, names)
        joined.may_be_unrelated = True
        if roll_up:
            joined.remarks.append(f"{labels[roll_up]} adds up the others, and is not counted with them")
        found.append(joined)
    return found


def _shared_words(labels: Sequence[str]) -> str:
    first, *others = (re.findall(r"[^\W\d_]{3,}", label.lower()) for label in labels)
    return " ".join([word for word in first if all(word in each for each in others)][:2])


def _may_be_joined(tables: Sequence[Store], told_by: str) -> bool:
    # Large ones would take long to compare. Unlike statements of a report share their years.
    if any(table.is_sampled for table in tables) or periods_among(tables[0].declared):
        return False
    return all(spelling_of(name) != spelling_of(told_by) for table in tables for name in table.names())


def _are_referred_to(labels: Sequence[str], others: Iterable[Store]) -> bool:
    """Whether another table has a column such as teacher_id, for the table of teachers."""
    heads = {tuple(content_stems(" ".join(split_words(name)))) for table in others for name in table.declared}
    return any((*content_stems(label), "id") in heads for label in labels)


def _are_versions(tables: Sequence[Store]) -> bool:
    """Whether most rows are the same, or two tables list the same things, as a plan and its outcome do."""
    rows = list(map(_rows, tables))
    uses = Counter(row for own in rows for row in own)
    if any(2 * sum(uses[row] > 1 for row in own) > len(own) for own in rows):
        return True
    if len(tables) > 2:
        return False
    firsts = list(map(_first_column, tables))
    are_names = all(each.type == "text" and len(set(each.cells)) == len(each.cells) for each in firsts)
    return are_names and _mostly_shared(set(firsts[0].cells), set(firsts[1].cells))


def _mostly_shared(one: Set[object], other: Set[object]) -> bool:
    return 2 * len(one & other) > min(len(one), len(other))


def _first_column(table: Store) -> Column:
    return table.column(table.names()[0])


def _rows(table: Store) -> set[tuple[str, ...]]:
    names = sorted(table.names(), key=spelling_of)
    return set(zip(*(table.column(name).cells for name in names), strict=True))


def _roll_up(tables: Sequence[Store]) -> Store | None:
    """The table whose sums are those of the others together, in half of the columns of numbers or more."""
    first = tables[0]
    names = [name for name in first.names() if first.column(name).type == "number"]
    fits: Counter[Store] = Counter()
    for name in names:
        sums = {table: _sum(table, name) for table in tables}
        half = sum(sums.values()) / 2
        if sum(map(bool, sums.values())) > 2:
            fits.update(table for table, own in sums.items() if isclose(own, half, rel_tol=_ROUNDING))
    likely = (table for table, count in fits.most_common(1) if 2 * count >= len(names))
    return next((table for table in likely if _covers_others(table, tables)), None)


def _covers_others(table: Store, tables: Sequence[Store]) -> bool:
    """Whether it lists most of what the others list, or the others themselves. Small sums fit by chance."""
    own, others = set(_first_column(table).cells), [each for each in tables if each is not table]
    listed = {cell for each in others for cell in _first_column(each).cells}
    titles = {each.info.sheet or each.info.heading for each in others}
    return any(2 * len(own & wanted) > len(wanted) for wanted in (listed, titles))


def _sum(table: Store, name: str) -> float:
    own = as_spelled_in(table.names(), name)
    values = table.column(own).values if own in table.names() else ()
    return sum(value for value in values if isinstance(value, int | float))


def _joined_periods(stores: Sequence[Store]) -> list[Joined]:
    """The sheets that have the same columns, and whose names differ only in their period."""
    by_pattern: dict[tuple[str, ...], list[Store]] = {}
    for store in stores:
        by_pattern.setdefault(_name_pattern(store.info.sheet), []).append(store)
    joined = []
    for pattern, sheets in by_pattern.items():
        layouts = [layout_of(store, is_alone=True) for store in sheets]
        [(usual, count)] = Counter(layouts).most_common(1)
        if count < 2 or spelling_of("sheet") in usual.columns or not _are_periods(pattern, sheets):
            continue
        parts = [store for store, own in zip(sheets, layouts, strict=True) if own.is_version_of(usual)]
        shared = "_".join(filter(str.isalnum, pattern)) or "sheets"
        labels = [part.info.sheet for part in parts]
        joined.append(Joined(sql_name(f"all {shared}"), parts, "sheet", labels))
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
    words = [word for store in sheets for word in re.findall(r"[^\W\d_]+", store.info.sheet.lower())]
    languages = [set(months_named(word)) for word in words if months_named(word)]
    return not languages or bool(set.intersection(*languages))
