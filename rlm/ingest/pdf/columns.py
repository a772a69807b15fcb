"""The columns that the pieces of a table's lines form, and the column of each piece."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter

from rlm.ingest.pdf.lines import PageLine
from rlm.ingest.pdf.words import Word

Span = tuple[float, float]
_LEFT, _RIGHT = itemgetter(0), itemgetter(1)


def columns_of(body: list[PageLine], header: Sequence[PageLine] = ()) -> list[Span]:
    """Each column's span. Lines with the most pieces come first; a piece in just one column widens it."""
    columns: list[Span] = []
    for line in sorted(body, key=lambda line: -len(line.pieces)):
        if not _enclosing_columns(line, columns):
            columns = _widened(columns, line)
    for line in header:
        if len(line.pieces) > len(columns):  # Some column has a name and no values.
            new = [(piece.left, piece.right) for piece in line.pieces if not touched(piece, columns)]
            columns = sorted(columns + new)
    return columns


def _widened(columns: list[Span], line: PageLine) -> list[Span]:
    all_hits = [touched(piece, columns) for piece in line.pieces]
    widened = list(columns)
    for piece, hits in zip(line.pieces, all_hits, strict=True):
        if not hits:
            widened.append((piece.left, piece.right))
        elif len(hits) == 1 and all_hits.count(hits) == 1:
            left, right = columns[hits[0]]
            widened[hits[0]] = (min(left, piece.left), max(right, piece.right))
    return sorted(widened)


def _enclosing_columns(line: PageLine, columns: list[Span]) -> list[int]:
    """The column of each piece, if each lies wholly in a column of its own (the usual case). Else empty."""
    found, at, count = [], 0, len(columns)
    for piece in line.pieces:
        while at < count and columns[at][1] < piece.right:
            at += 1
        if at == count or piece.left < columns[at][0]:
            return []
        found.append(at)
        at += 1
    return found


def fits(line: PageLine, columns: list[Span]) -> bool:
    if _enclosing_columns(line, columns):
        return True
    all_hits = [touched(piece, columns) for piece in line.pieces]
    return all(len(hits) == 1 for hits in all_hits) and len(set(all_hits)) == len(all_hits)


def touched(piece: Word, columns: list[Span]) -> range:
    """The indexes of the columns that the piece overlaps. `columns` must be sorted."""
    return range(bisect_right(columns, piece.left, key=_RIGHT), bisect_left(columns, piece.right, key=_LEFT))


def overlap(left: float, right: float, span: Span) -> float:
    """The width that the two spans share. If they are apart, it is minus the distance between them."""
    return min(right, span[1]) - max(left, span[0])


def columns_of_pieces(line: PageLine, columns: list[Span]) -> list[range]:
    """Each piece's columns. One that touches none, like a left-aligned name, gets the nearest free one."""
    in_order = [range(at, at + 1) for at in range(len(columns))]
    if within := _enclosing_columns(line, columns):
        return [in_order[at] for at in within]
    placed = [touched(piece, columns) for piece in line.pieces]
    is_full = len(placed) == len(columns)
    if is_full and all(hits in (own, range(0)) for hits, own in zip(placed, in_order, strict=True)):
        return in_order
    for at, piece in enumerate(line.pieces):
        if not placed[at]:
            free = _free_columns(placed, at, len(columns))
            nearest = max(free, key=lambda each: overlap(piece.left, piece.right, columns[each]))
            placed[at] = in_order[nearest]
    return placed


def _free_columns(placed: list[range], at: int, count: int) -> range:
    """The columns between those of the neighbours of piece `at`, or all if there are none between."""
    after = placed[at - 1].stop if at else 0
    before = next((hits.start for hits in placed[at:] if hits), count)
    return range(after, before) or range(count)
