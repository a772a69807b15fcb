"""Finds tables among lines by how their pieces line up, and rebuilds their rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter
from statistics import median

from rlm.ingest.grid import MAX_HEADER_ROWS, Cell, Row, is_figure
from rlm.ingest.markdown import cell_text
from rlm.ingest.pdf.lines import LIST_MARK, Line
from rlm.ingest.pdf.words import Word
from rlm_tools.documents.source import Origin

Span = tuple[float, float]
_LEFT, _RIGHT = itemgetter(0), itemgetter(1)
Join = Callable[[Sequence[str]], str]


@dataclass
class Block:
    """Lines that belong together. If they are `aligned`, they may be a table or the rest of one."""

    lines: list[Line]
    aligned: bool


def blocks(lines: list[Line]) -> Iterator[Block]:
    start = at = 0
    while at < len(lines):
        if not _has_cells(lines[at]):
            at += 1
            continue
        end = _end_of_table(lines, at)
        columns = _columns(lines[at:end])
        while at > start and _is_upper_header(lines[at - 1], lines[at], columns):
            at -= 1
        if at > start:
            yield Block(lines[start:at], aligned=False)
        yield Block(lines[at:end], aligned=True)
        start = at = end
    if start < len(lines):
        yield Block(lines[start:], aligned=False)


def is_table(block: Block) -> bool:
    """Stretched spaces in justified prose do not line up from one line to the next."""
    rows = [line for line in block.lines if len(line.pieces) > 1]
    if not block.aligned or len(rows) < 2:
        return False
    columns = _columns(rows)
    fitting = sum(_fits(line, columns) for line in rows)
    return fitting >= max(2, 0.6 * len(rows)) and (
        len(rows) > 2 or any(map(_has_figure, rows)) or rows[1].ruled
    )


def continuation(table: Block, block: Block) -> list[Line]:
    """What `block`, on the next page, adds to `table`: nothing if its columns or its header differ."""
    if not block.aligned or block.lines[0].page != table.lines[-1].page + 1:
        return []
    repeated = 0
    for line, header in zip(block.lines[:MAX_HEADER_ROWS], table.lines, strict=False):
        if line.text != header.text or (repeated and _has_figure(line)):
            break
        repeated += 1
    lines = block.lines[repeated:]
    recent = table.lines[-100:]
    if not lines or (not repeated and _heads_figures(lines) and _has_figure(recent[-1])):
        return []
    columns = _columns([*table.lines[:MAX_HEADER_ROWS], *recent])
    fits = sum(_fits(line, columns) for line in lines) >= 0.7 * len(lines)
    return lines if repeated or (fits and 2 * len(_columns(lines)) > len(columns)) else []


def is_label(table: Block, block: Block) -> bool:
    """Whether `block` could be a row of `table` that names a group, and that a page break has cut off."""
    if block.aligned or len(block.lines) > 2:
        return False
    last, columns = table.lines[-1], _columns(table.lines[-100:])
    is_near = block.lines[0].page > last.page or block.lines[0].y - last.y < 3 * last.size
    return is_near and all(
        line.size < 1.15 * last.size and _touched(line.pieces[0], columns) == range(1) for line in block.lines
    )


def rows(lines: list[Line], join: Join) -> list[Row]:
    height = _header_height(lines)
    columns = _columns(lines[height:], lines[:height])
    found = [
        Row(_cells([line], columns, join), Origin(0, page=line.page), heads=True) for line in lines[:height]
    ]
    for group in _row_groups(lines[height:], columns):
        found.append(Row(_cells(group, columns, join), Origin(0, page=group[0].page)))
    return found


def _has_cells(line: Line) -> bool:
    mark = line.pieces[0].text
    return len(line.pieces) > 1 + bool(LIST_MARK.fullmatch(mark) or mark in ("-", "–", "o"))


def _has_figure(line: Line) -> bool:
    return any(is_figure(piece.text) for piece in line.pieces)


def _end_of_table(lines: list[Line], start: int) -> int:
    end = start + 1
    widest = lines[start]
    for at in range(start + 1, len(lines)):
        line, gap = lines[at], lines[at].y - lines[at - 1].y
        if gap > 3.5 * line.size or at - end > 6:
            break
        if _has_cells(line):
            if _begins_another(lines, start, end, at):
                break
            end = at + 1
            widest = max(widest, line, key=lambda each: len(each.pieces))
        elif sum(_overlap(line.left, line.right, (p.left, p.right)) > 0 for p in widest.pieces) > 1:
            break
        elif at == end and gap < 1.4 * line.size and not line.ruled and not line.text.startswith("*"):
            # The wrapped end of a cell, unless it is a note that begins under the first column.
            end += line.left > widest.pieces[0].right or line.text[0].islower()
    return end


def _begins_another(lines: list[Line], start: int, end: int, at: int) -> bool:
    """Words that are set off from the rows before them, and head figures or other columns."""
    if end - start < 3 or _has_figure(lines[at]) or lines[at].text[0].islower():
        return False
    recent = lines[max(start, end - 9) : end]
    pitch = median(below.y - above.y for above, below in pairwise(recent))
    if max(below.y - above.y for above, below in pairwise(lines[end - 1 : at + 1])) <= 1.4 * pitch:
        return False
    if any(map(_has_figure, recent)) and _heads_figures(lines[at : at + 9]):
        return True
    return not _fits(lines[at], _columns(recent))


def _heads_figures(lines: list[Line]) -> bool:
    """Whether the first line has words all along, where a later one has figures."""
    names = [(piece.left, piece.right) for piece in lines[0].pieces if any(map(str.isalnum, piece.text))]
    figures = (piece for line in lines[1:8] for piece in line.pieces if is_figure(piece.text))
    return not _has_figure(lines[0]) and any(_touched(piece, names) for piece in figures)


def _is_upper_header(line: Line, below: Line, columns: list[Span]) -> bool:
    near = (
        below.y - line.y < (2.4 if below.ruled else 1.7) * line.size
        and line.size <= 1.1 * below.size
        and not _has_figure(below)
    )
    boxed_off = below.ruled and below.left <= columns[0][1]
    return near and not boxed_off and line.left > columns[0][1]


def _header_height(lines: list[Line]) -> int:
    """The lines above the first figure, if that comes soon, down to a drawn line or the end of bold type."""
    top = lines[: MAX_HEADER_ROWS + 3]
    figures = next((at for at, line in enumerate(top) if _has_figure(line)), None)
    left = min(line.left for line in top)
    for at in range(1, len(top) if figures is None else figures + 1):
        ruled_off = any(rule.start <= left + top[at].size <= rule.end for rule in top[at].rules)
        if (ruled_off and any(map(_has_cells, top[:at]))) or (top[at - 1].bold and not top[at].bold):
            return at if figures is not None or at <= 3 else 0
    height = figures or 0
    # A label at the left, such as "Assets:", begins the body.
    while height > 1 and len(top[height - 1].pieces) == 1 and top[height - 1].left <= left + top[0].size:
        height -= 1
    return height


def _columns(body: list[Line], header: list[Line] | None = None) -> list[Span]:
    """The fullest lines found the columns; a piece that touches one column alone widens it."""
    columns: list[Span] = []
    for line in sorted(body, key=lambda line: -len(line.pieces)):
        if _lies_within(line, columns):
            continue
        touched = [_touched(piece, columns) for piece in line.pieces]
        new = []
        for piece, hits in zip(line.pieces, touched, strict=True):
            if not hits:
                new.append((piece.left, piece.right))
            elif len(hits) == 1 and touched.count(hits) == 1:
                left, right = columns[hits[0]]
                columns[hits[0]] = (min(left, piece.left), max(right, piece.right))
        columns = sorted(columns + new)
    for line in header or ():
        if len(line.pieces) > len(columns):  # Some column has a name and no values.
            new = [(piece.left, piece.right) for piece in line.pieces if not _touched(piece, columns)]
            columns = sorted(columns + new)
    return columns


def _lies_within(line: Line, columns: list[Span]) -> list[int]:
    """The column of each piece, if each lies whole in one of its own, as in most lines of a table."""
    found, at, count = [], 0, len(columns)
    for piece in line.pieces:
        while at < count and columns[at][1] < piece.right:
            at += 1
        if at == count or piece.left < columns[at][0]:
            return []
        found.append(at)
        at += 1
    return found


def _fits(line: Line, columns: list[Span]) -> bool:
    if _lies_within(line, columns):
        return True
    touched = [_touched(piece, columns) for piece in line.pieces]
    return all(len(hits) == 1 for hits in touched) and len(set(touched)) == len(touched)


def _touched(piece: Word, columns: list[Span]) -> range:
    """`columns` are in order."""
    return range(bisect_right(columns, piece.left, key=_RIGHT), bisect_left(columns, piece.right, key=_LEFT))


def _overlap(left: float, right: float, span: Span) -> float:
    """Negative for the distance between them."""
    return min(right, span[1]) - max(left, span[0])


def _row_groups(lines: list[Line], columns: list[Span]) -> list[list[Line]]:
    """Each row's lines: those between drawn lines or wide spaces, or else a line and its wrapped ends."""
    if sum(line.ruled for line in lines) >= max(2, len(lines) / 6):
        bands = _bands(lines, lambda _, line: line.ruled)
    else:
        bands = _bands(lines, lambda above, line: line.y - above.y > 1.5 * line.size)
        if len(bands) < 3 or not all(any(map(_has_figure, band)) for band in bands):
            return _wrapped(lines, columns)
    return [
        row
        for band in bands
        for row in (_wrapped(band, columns) if sum(map(_has_figure, band)) > 1 else [band])
    ]


def _bands(lines: list[Line], parted: Callable[[Line, Line], bool]) -> list[list[Line]]:
    bands = [lines[:1]]
    for above, line in pairwise(lines):
        if line.page != above.page or parted(above, line):
            bands.append([])
        bands[-1].append(line)
    return bands


def _wrapped(lines: list[Line], columns: list[Span]) -> list[list[Line]]:
    groups = [lines[:1]]
    for above, line in pairwise(lines):
        row = groups[-1]
        runs_on = line.text[0].islower() and not row[0].text[0].islower()
        if _has_figure(line):
            filled = above.right > columns[0][1] - 4 * line.size and above.text.count(" ") > 4
            begun = all(len(each.pieces) == 1 for each in row) and not above.text.endswith(":")
            joins = begun and (runs_on or filled)
        else:
            joins = (runs_on or line.left > columns[0][1]) and len(line.pieces) < len(columns)
        if joins and 0 < line.y - above.y < 1.6 * line.size:
            row.append(line)
        else:
            groups.append([line])
    return groups


def _cells(lines: list[Line], columns: list[Span], join: Join) -> list[Cell]:
    parts: dict[int, list[str]] = {}
    last: dict[int, int] = {}
    for line in lines:
        for piece, hits in zip(line.pieces, _placed(line, columns), strict=True):
            parts.setdefault(hits[0], []).append(piece.text)
            last[hits[0]] = hits[-1]
    return [Cell(_joined(parts[first], join), first, last[first]) for first in sorted(parts)]


def _joined(parts: list[str], join: Join) -> str:
    if len(parts) == 1:
        return parts[0]
    return cell_text("\n".join(parts)) if all(map(is_figure, parts)) else join(parts)


def _placed(line: Line, columns: list[Span]) -> list[range]:
    """The columns of each piece. A name set to the left of figures set to the right touches none."""
    in_order = [range(at, at + 1) for at in range(len(columns))]
    if within := _lies_within(line, columns):
        return [in_order[at] for at in within]
    placed = [_touched(piece, columns) for piece in line.pieces]
    if len(placed) == len(columns) and all(
        hits in (own, range(0)) for hits, own in zip(placed, in_order, strict=True)
    ):
        return in_order
    for at, piece in enumerate(line.pieces):
        if not placed[at]:
            after = placed[at - 1].stop if at else 0
            before = next((hits.start for hits in placed[at:] if hits), len(columns))
            free = range(after, before) or range(len(columns))
            placed[at] = in_order[
                max(free, key=lambda each: _overlap(piece.left, piece.right, columns[each]))
            ]
    return placed
