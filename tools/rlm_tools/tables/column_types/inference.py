"""Giving a column its type, from all of its cells together. Each different cell is read once."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from itertools import islice

from rlm_tools.logs.levels import level_name
from rlm_tools.tables.column_types.dates import as_dates, numbers_as_dates
from rlm_tools.tables.column_types.numbers import are_labels, as_numbers, count_uses, shown_mark
from rlm_tools.tables.columns import Column, ColumnFormat, Note, is_missing, text_value
from rlm_tools.tables.vectors import Coded, Mapped, even_sample
from rlm_tools.values.cell_dates import read_dates, shown_order
from rlm_tools.values.cell_numbers import read_number, read_quantity
from rlm_tools.values.clocks import are_stopwatch_times, pass_midnight
from rlm_tools.values.deferred import deferred_pattern

# Of the filled cells, this share has to be numbers or dates. The others are reported.
TYPED_SHARE = 0.75
_PROBED_CELLS = 200
_SAMPLED_CELLS = 500
_PAST_MIDNIGHT = Note("the times name no day and pass midnight, so their order is not that of the entries")
_LIKE_A_TIME = deferred_pattern(
    r"\D{0,12}\d\d?[-./] ?\d\d?[-./] ?\d{2,4},? \D{0,12}[0-2]?\d[:.h][0-5]\d(?:[:.]\d\d)?\D{0,12}"
)
_ONES = str.maketrans("23456789", "1" * 8)
# How exports keep a spreadsheet from dropping the zeros of 00501.
_KEPT_AS_TEXT = deferred_pattern(r"""^="(.*)"$|^'(\d{3,})$""")
_TIME_NAME = deferred_pattern(
    r"(?:(?i:time|date|epoch|stamp|created|updated|modified|expires|seen|login|unix|datum|fecha|дата|日期|日付|날짜)"
    r"|(?i:(?<![a-z])(?:ts|t|at|on|when|day|start|end))|(?<=[a-z])(?:At|On|Ts))(?i:[\W_]*(?:[mun]?s|utc|millis))?\W*$"
)


def read_column(name: str, cells: Sequence[str], form: ColumnFormat) -> Column:
    coded = Coded.of(cells)
    if name == "level" and form.is_log:
        return Column("text", list(map(level_name, coded.entries)), coded.entries).spread(coded.codes)
    uses = _count_filled(coded)
    if _are_seasons(uses):
        return text_column(coded)
    needed = max(1, TYPED_SHARE * sum(uses.values()))
    is_numeric = _most_are_numbers(uses, sum(uses.values()) - needed)
    is_time = names_a_time(name)
    if is_time and is_numeric and (dates := numbers_as_dates(coded, "date" in name.lower())):
        return dates
    if (is_time or not is_numeric) and (dates := _as_written_dates(coded, uses, needed, form)):
        return dates
    if is_numeric and not are_labels(name, list(uses)):
        return as_numbers(coded, form)
    if name == "time" and form.is_log:
        return _as_log_times(coded)
    return text_column(coded)._replace(notes=_unread_times(uses))


def _unread_times(cells: Collection[str]) -> tuple[Note, ...]:
    """A note if the cells are dates with times, in a form that is not known. As text they sort wrongly."""
    some = list(islice(cells, 20))
    if not some or not all(_LIKE_A_TIME.fullmatch(cell) for cell in some):
        return ()
    return (Note(f"times such as {some[0]!r} could not be read, so they are compared as text"),)


def _count_filled(cells: Coded[str]) -> dict[str, int]:
    """How often each value occurs. A formula that was never calculated says nothing of the type."""
    return {cell: n for cell, n in count_uses(cells).items() if not is_missing(cell) and cell[0] != "="}


def _as_written_dates(
    cells: Coded[str], uses: dict[str, int], needed: float, form: ColumnFormat
) -> Column | None:
    """None unless `needed` cells are dates. A sample is tried first, which rules out most text quickly."""
    commonest = sorted(uses, key=uses.__getitem__, reverse=True)
    if not read_dates([*commonest[:20], *even_sample(commonest, _PROBED_CELLS)], form.is_log)[0]:
        return None
    found, doubt = read_dates(uses, form.is_log, form.order)
    return as_dates(cells, found, doubt, form) if sum(uses[cell] for cell in found) >= needed else None


def _as_log_times(cells: Coded[str]) -> Column:
    text = text_column(cells)
    passes_midnight = pass_midnight([*sample_cells(text), *text.cells[-1:]])
    return text._replace(notes=(_PAST_MIDNIGHT,)) if passes_midnight else text


def names_a_time(name: str) -> bool:
    return bool(_TIME_NAME.search(name))


def _are_seasons(cells: Collection[str]) -> bool:
    """Such as 2008-09 and 2009-10, which would pass for months."""
    seasons = (re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", cell) for cell in cells)
    return len(cells) > 1 and all(each and int(each[2]) == (int(each[1]) + 1) % 100 for each in seasons)


def _most_are_numbers(uses: dict[str, int], spare: float) -> bool:
    read_code = cache(read_number)
    for cell, count in uses.items():
        # Codes such as A17 and A42 are many, so only one of each pattern is parsed.
        number = read_code(cell.translate(_ONES)) if cell[0].isalpha() else read_number(cell)
        if not number and not re.fullmatch(r"[\d.]+G", cell):
            spare -= count
            if spare < 0:
                return False
    return spare >= 0 and any(map(read_number, uses))


def text_column(cells: Coded[str]) -> Column:
    entries = cells.entries
    if any(_KEPT_AS_TEXT.fullmatch(cell) for cell in entries[:3]):
        entries = [_KEPT_AS_TEXT.sub(r"\1\2", cell) for cell in entries]
    values = list(map(text_value, entries)) if isinstance(entries, list) else Mapped(text_value, entries)
    return Column("text", values, entries).spread(cells.codes)


def numeric(column: Column) -> Column:
    """Whatever figures a column holds, for when it is summed or compared with a number."""
    if column.type == "number":
        return column
    read = partial(read_quantity, is_stopwatch=are_stopwatch_times(sample_cells(column)))
    return as_numbers(column.cells, ColumnFormat(), read)


def sample_cells(column: Column) -> list[str]:
    """An even sample of the cells, without the missing ones."""
    return [cell for cell in even_sample(column.cells, _SAMPLED_CELLS) if not is_missing(cell)]


def with_shared_conventions(form: ColumnFormat, columns: Iterable[Sequence[str]]) -> ColumnFormat:
    """`form` with the decimal mark and the order of dates that a table's columns show, if they agree."""
    marks, orders = set(), set()
    for cells in columns:
        entries = Coded.of(cells).entries
        some = [cell for cell in even_sample(entries, _PROBED_CELLS) if not is_missing(cell)]
        if not are_labels("", some):
            marks.add(shown_mark(some))
        orders.add(shown_order(some))
    known_marks, known_orders = list(filter(None, marks)), list(filter(None, orders))
    return form._replace(
        mark=form.mark or (known_marks[0] if len(known_marks) == 1 else None),
        order=known_orders[0] if len(known_orders) == 1 else None,
    )
