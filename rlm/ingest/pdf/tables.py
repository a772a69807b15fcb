"""Finds tables among lines by how their pieces line up."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from rlm.ingest.grid.rows import is_figure
from rlm.ingest.pdf.columns import Span, columns_of, fits, overlap, touched
from rlm.ingest.pdf.lines import PageLine, has_cells, holds_figure
from rlm_tools.tables.headers.levels import MOST_LEVELS


@dataclass
class LineGroup:
    """Lines that belong together. If they are `aligned`, they may be a table or the rest of one."""

    lines: list[PageLine]
    aligned: bool


def line_groups(lines: list[PageLine]) -> Iterator[LineGroup]:
    start = at = 0
    while at < len(lines):
        if not has_cells(lines[at]):
            at += 1
            continue
        end = _end_of_table(lines, at)
        columns = columns_of(lines[at:end])
        while at > start and _is_upper_header(lines[at - 1], lines[at], columns):
            at -= 1
        if at > start:
            yield LineGroup(lines[start:at], aligned=False)
        yield LineGroup(lines[at:end], aligned=True)
        start = at = end
    if start < len(lines):
        yield LineGroup(lines[start:], aligned=False)


def is_table(block: LineGroup) -> bool:
    """Whether the gaps line up from line to line, which the stretched spaces of justified prose do not."""
    rows = [line for line in block.lines if len(line.pieces) > 1]
    if not block.aligned or len(rows) < 2:
        return False
    columns = columns_of(rows)
    fitting = sum(fits(line, columns) for line in rows)
    if fitting < max(2, 0.6 * len(rows)):
        return False
    return len(rows) > 2 or any(map(holds_figure, rows)) or rows[1].ruled


def continuation(table: LineGroup, block: LineGroup) -> list[PageLine]:
    """What `block`, on the next page, adds to `table`: nothing if its columns or its header differ."""
    if not block.aligned or block.lines[0].page != table.lines[-1].page + 1:
        return []
    if repeated := _count_repeated_header(table.lines, block.lines):
        return block.lines[repeated:]
    recent = table.lines[-100:]
    if _heads_figures(block.lines) and holds_figure(recent[-1]):
        return []
    columns = columns_of([*table.lines[:MOST_LEVELS], *recent])
    mostly_fits = sum(fits(line, columns) for line in block.lines) >= 0.7 * len(block.lines)
    return block.lines if mostly_fits and 2 * len(columns_of(block.lines)) > len(columns) else []


def _count_repeated_header(table: list[PageLine], lines: list[PageLine]) -> int:
    count = 0
    for line, header in zip(lines[:MOST_LEVELS], table, strict=False):
        if line.text != header.text or (count and holds_figure(line)):
            break
        count += 1
    return count


def is_label(table: LineGroup, block: LineGroup) -> bool:
    """Whether `block` could be a row of `table` that names a group, and that a page break has cut off."""
    if block.aligned or len(block.lines) > 2:
        return False
    last, columns = table.lines[-1], columns_of(table.lines[-100:])
    is_near = block.lines[0].page > last.page or block.lines[0].y - last.y < 3 * last.size
    return is_near and all(
        line.size < 1.15 * last.size and touched(line.pieces[0], columns) == range(1) for line in block.lines
    )


def _end_of_table(lines: list[PageLine], start: int) -> int:
    end = start + 1
    widest = lines[start]
    for at in range(start + 1, len(lines)):
        line, gap = lines[at], lines[at].y - lines[at - 1].y
        if gap > 3.5 * line.size or at - end > 6:
            break
        if has_cells(line):
            if _begins_another(lines, start, end, at):
                break
            end = at + 1
            widest = max(widest, line, key=lambda each: len(each.pieces))
        elif sum(overlap(line.left, line.right, (p.left, p.right)) > 0 for p in widest.pieces) > 1:
            break
        elif at == end and gap < 1.4 * line.size and _is_wrapped_cell(line, widest):
            end += 1
    return end


def _is_wrapped_cell(line: PageLine, widest: PageLine) -> bool:
    """Whether a line just below a row is the rest of a cell, and not a note that begins in column one."""
    if line.ruled or line.text.startswith("*"):
        return False
    return line.left > widest.pieces[0].right or line.text[0].islower()


def _begins_another(lines: list[PageLine], start: int, end: int, at: int) -> bool:
    """Whether line `at` heads a new table: words after a gap, above numbers or in different columns."""
    if end - start < 3 or holds_figure(lines[at]) or lines[at].text[0].islower():
        return False
    recent = lines[max(start, end - 9) : end]
    pitch = median(below.y - above.y for above, below in pairwise(recent))
    if max(below.y - above.y for above, below in pairwise(lines[end - 1 : at + 1])) <= 1.4 * pitch:
        return False
    if any(map(holds_figure, recent)) and _heads_figures(lines[at : at + 9]):
        return True
    return not fits(lines[at], columns_of(recent))


def _heads_figures(lines: list[PageLine]) -> bool:
    """Whether the first line has no numbers, and one of its words stands above a number."""
    names = [(piece.left, piece.right) for piece in lines[0].pieces if any(map(str.isalnum, piece.text))]
    figures = (piece for line in lines[1:8] for piece in line.pieces if is_figure(piece.text))
    return not holds_figure(lines[0]) and any(touched(piece, names) for piece in figures)


def _is_upper_header(line: PageLine, below: PageLine, columns: list[Span]) -> bool:
    near = (
        below.y - line.y < (2.4 if below.ruled else 1.7) * line.size
        and line.size <= 1.1 * below.size
        and not holds_figure(below)
    )
    boxed_off = below.ruled and below.left <= columns[0][1]
    return near and not boxed_off and line.left > columns[0][1]
