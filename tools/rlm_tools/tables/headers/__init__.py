"""Finds the header among the first rows of a table, in every format."""

from collections import Counter
from collections.abc import Collection
from itertools import count
from typing import NamedTuple

from rlm_tools.tables.headers.descriptions import count_descriptions, descriptions_note
from rlm_tools.tables.headers.kinds import Row, Rows, filled, heads_figures, is_header, padded
from rlm_tools.tables.headers.levels import (
    MOST_LEVELS,
    count_groups_above,
    count_levels,
    fills_the_corner,
)
from rlm_tools.tables.headers.names import full_names, left_out, short_names
from rlm_tools.tables.headers.pivots import find_label_names
from rlm_tools.tables.headers.start import ROWS_COMPARED, first_row

SEARCHED_ROWS = 100


class Layout(NamedTuple):
    """What a converted file tells of its rows, by position.

    They are `marked` as a header, or are `plain` like a record. Those in `merged` have a cell that spans
    columns, and its text stands in each of them.
    """

    marked: Collection[int] = ()
    merged: Collection[int] = ()
    plain: Collection[int] = ()


class Header(NamedTuple):
    """The header is the rows from `top` up to `end`, which are none if they are equal. Titles stand above.

    The last `descriptions` of them hold units or the like. `caption` is what the names leave out of the rest.
    """

    names: list[str]
    top: int
    end: int
    descriptions: int = 0
    caption: str = ""
    notes: tuple[str, ...] = ()


def find_header(rows: Rows, layout: Layout | None = None, at: int | None = None) -> Header:
    """`rows` are not empty. `at` is the row of names, if that is known. A name may be empty or repeated.

    With a `layout`, the names take in every row of the header, since the converted text keeps only one.
    Without, they take in only what tells them apart.
    """
    table = padded(rows)
    margin = min((row.index(next(filter(None, row))) for row in table if filled(row) > 1), default=0)
    table = [_without_margin(row, margin) for row in table]
    is_known = at is not None
    if at is None:
        at = min([first_row(table, _usual_width(rows)), *(layout.marked if layout else ())])
    header = _header_of(table[: at + ROWS_COMPARED + MOST_LEVELS], at, layout, is_known)
    return header._replace(names=[*[""] * margin, *header.names])


def _usual_width(rows: Rows) -> int:
    """That of the widest rows, apart from one or two that a stray separator made longer."""
    counts = Counter(map(len, rows))
    least = min(3, max(counts.values()))
    return max(width for width, times in counts.items() if times >= least)


def _without_margin(row: list[str], margin: int) -> list[str]:
    """A table may have empty columns to its left. A title that stands in them moves to its first column."""
    return [" ".join(row[: margin + 1]).strip(), *row[margin + 1 :]]


def _header_of(rows: Rows, at: int, layout: Layout | None, is_known: bool) -> Header:
    """The header that row `at` is part of, unless that row is a record."""
    marked, merged, plain = layout or Layout()
    top = at - count_groups_above(rows, at, merged, takes_all=layout is not None)
    stated_end = next(n for n in count(at) if n not in marked)
    if labels_at := find_label_names(rows[top:], stated_end - top):
        return _pivot_header(rows, top, top + labels_at, layout)
    if not (is_known or at in marked or _holds_names(rows[at], rows[at + 1 :], at in plain)):
        return Header([""] * len(rows[at]), at, at)
    merged = {n - top for n in merged}
    end = top + count_levels(rows[top:], max(stated_end, at + 1) - top, merged)
    levels = rows[top:end]
    names = full_names(levels, merged) if layout else short_names(levels)
    while layout and _joins_the_names(names, rows[end:]):
        names, end = full_names([names, rows[end]], merged=[0]), end + 1
    descriptions = count_descriptions(names, rows[end:])
    notes = [descriptions_note(rows[end : end + descriptions])] if descriptions else []
    caption = " ".join(left_out(levels, names))
    return Header(names, top, end + descriptions, descriptions, caption, tuple(notes))


def _holds_names(row: Row, below: Rows, is_plain: bool) -> bool:
    # Names that are figures show only by the empty corner above the rows' labels.
    if not row[0] and all(row[1:]) and below and all(other[0] for other in below):
        return True
    return heads_figures(row, below) if is_plain else is_header(row, below)


def _joins_the_names(names: Row, rows: Rows) -> bool:
    """Whether the first of `rows` holds units or a second line of the names."""
    if len(rows) > 1 and fills_the_corner(names, rows[0], rows[1:]):
        return True
    return count_descriptions(names, rows) > 0 and not rows[0][0]


def _pivot_header(rows: Rows, top: int, labels_at: int, layout: Layout | None) -> Header:
    labels = list(filter(None, rows[labels_at]))
    levels = [row[len(labels) - 1 :] for row in rows[top:labels_at]]
    _, *heads = full_names(levels) if layout else short_names(levels)
    names = [*labels, *heads]
    notes = []
    # Under a row with a label, this could also be a record without values.
    if levels[-1][0]:
        notes.append(f'"{labels[-1]}" stands alone under the header, and is taken for a column\'s name')
    return Header(names, top, labels_at + 1, 0, " ".join(left_out(levels, names)), tuple(notes))
