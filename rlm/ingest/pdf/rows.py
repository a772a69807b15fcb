"""Rebuilds a table's rows from its lines, of which a row may take several."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median

from rlm.ingest.grid.rows import GridCell, GridRow, is_figure
from rlm.ingest.markdown import cell_text
from rlm.ingest.pdf.columns import Span, columns_of, columns_of_pieces
from rlm.ingest.pdf.lines import PageLine, has_cells, holds_figure
from rlm.ingest.pdf.merged import with_labels_repeated
from rlm_tools.documents.source import LineOrigin
from rlm_tools.tables.headers.levels import MOST_LEVELS

Join = Callable[[Sequence[str]], str]


def rows_of(lines: list[PageLine], join: Join) -> list[GridRow]:
    height = _header_height(lines)
    columns = columns_of(lines[height:], lines[:height])
    found = [
        GridRow(_cells([line], columns, join), LineOrigin(0, page=line.page), is_header=True)
        for line in lines[:height]
    ]
    for group in _row_groups(with_labels_repeated(lines[height:], columns), columns):
        found.append(GridRow(_cells(group, columns, join), LineOrigin(0, page=group[0].page)))
    return found


def _header_height(lines: list[PageLine]) -> int:
    """The number of header lines: up to a rule or the end of bold type, or else up to an early number."""
    top = lines[: MOST_LEVELS + 3]
    figures = next((at for at, line in enumerate(top) if holds_figure(line)), None)
    left = min(line.left for line in top)
    for at in range(1, len(top) if figures is None else figures + 1):
        if _ends_header(top, at, left):
            return at if figures is not None or at <= 3 else 0
    height = figures or 0
    # A label at the left, such as "Assets:", begins the body.
    while height > 1 and len(top[height - 1].pieces) == 1 and top[height - 1].left <= left + top[0].size:
        height -= 1
    return height


def _ends_header(top: list[PageLine], at: int, left: float) -> bool:
    """Whether a drawn line below cells, or the end of bold type, comes just before the line `at`."""
    if top[at - 1].bold and not top[at].bold:
        return True
    return top[at].is_ruled_from(left) and any(map(has_cells, top[:at]))


def _row_groups(lines: list[PageLine], columns: list[Span]) -> list[list[PageLine]]:
    """The lines of each row: those between rules or wide gaps, or else a line and its continuations."""
    if sum(line.ruled for line in lines) >= max(2, len(lines) / 6):
        bands = _bands(lines, lambda _, line: line.ruled)
    else:
        bands = _bands(lines, lambda above, line: line.y - above.y > 1.5 * line.size)
        if len(bands) < 3 or not all(any(map(holds_figure, band)) for band in bands):
            return _wrapped(lines, columns)
    groups = []
    for band in bands:
        holds_several_rows = sum(map(holds_figure, band)) > 1
        groups += _wrapped(band, columns) if holds_several_rows else [band]
    return groups


def _bands(lines: list[PageLine], parted: Callable[[PageLine, PageLine], bool]) -> list[list[PageLine]]:
    bands = [lines[:1]]
    for above, line in pairwise(lines):
        if line.page != above.page or parted(above, line):
            bands.append([])
        bands[-1].append(line)
    return bands


def _wrapped(lines: list[PageLine], columns: list[Span]) -> list[list[PageLine]]:
    groups = [lines[:1]]
    row_gap = median([line.y - above.y for above, line in pairwise(lines) if len(line.pieces) > 1] or [0])
    for above, line in pairwise(lines):
        # In a widely set table, a cell's second line begins right under its first, and nearer than a row.
        lefts = [piece.left for piece in groups[-1][0].pieces[1:]]
        is_under = len(line.pieces) == 1 and any(abs(left - line.left) < 1 for left in lefts)
        reach = 1.6 * line.size
        if is_under:
            reach = max(reach, min(2.2 * line.size, 0.9 * row_gap))
        if 0 < line.y - above.y < reach and _continues_row(groups[-1], line, columns):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _continues_row(row: list[PageLine], line: PageLine, columns: list[Span]) -> bool:
    above, end_of_labels = row[-1], columns[0][1]
    runs_on = line.text[0].islower() and not row[0].text[0].islower()
    if not holds_figure(line):  # the wrapped end of a cell
        return (runs_on or line.left > end_of_labels) and len(line.pieces) < len(columns)
    # A long label may have its figures on its last line.
    is_only_label = all(len(each.pieces) == 1 for each in row) and not above.text.endswith(":")
    fills_column = above.right > end_of_labels - 4 * line.size and above.text.count(" ") > 4
    return is_only_label and (runs_on or fills_column)


def _cells(lines: list[PageLine], columns: list[Span], join: Join) -> list[GridCell]:
    parts: dict[int, list[str]] = {}
    last: dict[int, int] = {}
    for line in lines:
        for piece, hits in zip(line.pieces, columns_of_pieces(line, columns), strict=True):
            parts.setdefault(hits[0], []).append(piece.text)
            last[hits[0]] = hits[-1]
    return [GridCell(_joined(parts[first], join), first, last[first]) for first in sorted(parts)]


def _joined(parts: list[str], join: Join) -> str:
    if len(parts) == 1:
        return parts[0]
    return cell_text("\n".join(parts)) if all(map(is_figure, parts)) else join(parts)
