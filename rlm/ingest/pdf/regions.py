"""The lines of a page as regions in reading order, where prose is set in columns."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from rlm.ingest.pdf.lines import PageLine, one_side
from rlm.ingest.pdf.words import Word


def regions(lines: list[PageLine]) -> Iterator[list[PageLine]]:
    """Columns of prose come one after the other; whatever spans them stays in its place."""
    pending = [lines]
    while pending:
        region = pending.pop()
        split = _split_at_gutter(region)
        if split:
            pending += reversed(split)
        elif region:
            yield region


def _split_at_gutter(lines: list[PageLine]) -> list[list[PageLine]]:
    """What stands above the tallest pair of columns, the left one, the right one, and what stands below."""
    best: list[list[PageLine]] = []
    height = 0
    for x in _possible_gutters([piece for line in lines for piece in line.pieces]):
        for first, last in _clear_bands(lines, x):
            first += _count_byline(lines[first:last])
            last = first + _height_of_columns(lines[first:last], x)
            if last - first <= height:
                continue
            band = lines[first:last]
            left, right = one_side(band, x, left=True), one_side(band, x, left=False)
            if left and right and _are_columns(left, right):
                best, height = [lines[:first], left, right, lines[last:]], len(band)
    return best


def _possible_gutters(pieces: list[Word]) -> list[int]:
    """Each x that may lie between columns: just before where prose lines begin, or after where they end."""
    if sum(_starts_uncapitalised(piece) or _ends_long_sentence(piece) for piece in pieces) < 4:
        return []  # Too few lines continue a sentence for `_are_columns` to hold.
    prose = list(filter(_is_prose, pieces))
    starts = Counter(round(piece.left) for piece in prose)
    ends = Counter(round(piece.right) for piece in prose)
    return sorted(x - 2 for x in starts if starts[x] > 1) + sorted(x + 2 for x in ends if ends[x] > 4)


def _clear_bands(lines: list[PageLine], x: float) -> Iterator[tuple[int, int]]:
    """The runs of lines in which neither text nor a drawn line crosses `x`."""
    first = 0
    for at, line in enumerate(lines):
        if any(piece.left < x < piece.right for piece in line.pieces):
            yield first, at
            first = at + 1
        elif any(rule.start < x < rule.end for rule in line.rules):
            yield first, at
            first = at
    yield first, len(lines)


def _height_of_columns(band: list[PageLine], x: float) -> int:
    """How many lines of `band` are in columns. A heading below the end of both columns is left out."""
    ends = [at for at, line in enumerate(band) if line.pieces[-1].left > x and _is_prose(line.pieces[-1])]
    if not ends:
        return len(band)
    for at in range(ends[-1] + 1, len(band)):
        above, line = band[at - 1], band[at]
        if above.y - band[ends[-1]].y > 3 * above.size:
            break
        if line.y - above.y > 1.8 * above.size and (line.bold or line.size > 1.15 * above.size):
            # More prose below it shows that the left column goes on.
            return len(band) if sum(_is_prose(each.pieces[0]) for each in band[at:]) > 1 else at
    return len(band)


def _count_byline(band: list[PageLine]) -> int:
    """The number of lines above the columns that are short texts side by side, such as a paper's authors."""
    for count, (line, below) in enumerate(pairwise(band[:8]), 1):
        if len(line.pieces) < 2:
            break
        if below.y - line.y > 1.8 * line.size:
            return 0 if any(map(_is_prose, band[0].pieces)) else count
    return 0


def _are_columns(left: list[PageLine], right: list[PageLine]) -> bool:
    """Whether both sides are prose, or one is long prose and the other as wide. A table has a terse side."""
    left_flow = _count_flowing([line.pieces[-1] for line in left])
    right_flow = _count_flowing([line.pieces[0] for line in right])
    narrow, wide = sorted(
        max(line.right for line in side) - min(line.left for line in side) for side in (left, right)
    )
    return min(left_flow, right_flow) >= 2 or (max(left_flow, right_flow) >= 6 and narrow > 0.7 * wide)


def _count_flowing(pieces: list[Word]) -> int:
    """How many of the pieces fill their column's width and continue on the next line, as prose does."""
    prose = [piece.right - piece.left for piece in pieces if _is_prose(piece)]
    if 3 * len(prose) < len(pieces):
        return 0
    full = 0.85 * median(prose)
    return sum(
        _is_prose(piece) and piece.right - piece.left >= full and _runs_on(piece, after)
        for piece, after in pairwise(pieces)
    )


def _runs_on(piece: Word, after: Word) -> bool:
    new_sentence = _ends_long_sentence(piece) and after.text[0].isupper()
    return after.y - piece.y < 2.2 * piece.size and (_starts_uncapitalised(after) or new_sentence)


def _ends_long_sentence(piece: Word) -> bool:
    return piece.text[-1] == "." and piece.right - piece.left > 16 * piece.size


def _starts_uncapitalised(piece: Word) -> bool:
    return piece.text[0].isalpha() and not piece.text[0].isupper()


def _is_prose(piece: Word) -> bool:
    is_long = piece.right - piece.left > 9 * piece.size
    return is_long and (piece.text.count(" ") >= 3 or not piece.text.isascii())
