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
    """Each x that may lie between columns: just left of where lines of prose begin, or right of their ends."""
    if sum(_is_caseless(piece) or _ends_long_sentence(piece) for piece in pieces) < 4:
        return []  # Too few lines continue a sentence for `_are_columns` to hold.
    wordy = list(filter(_is_wordy, pieces))
    starts = Counter(round(piece.left) for piece in wordy)
    ends = Counter(round(piece.right) for piece in wordy)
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
    ends = [at for at, line in enumerate(band) if line.pieces[-1].left > x and _is_wordy(line.pieces[-1])]
    if not ends:
        return len(band)
    for at in range(ends[-1] + 1, len(band)):
        above, line = band[at - 1], band[at]
        if above.y - band[ends[-1]].y > 3 * above.size:
            break
        if line.y - above.y > 1.8 * above.size and (line.bold or line.size > 1.15 * above.size):
            # More prose below it shows that the left column goes on.
            return len(band) if sum(_is_wordy(each.pieces[0]) for each in band[at:]) > 1 else at
    return len(band)


def _count_byline(band: list[PageLine]) -> int:
    """The number of lines above the columns that are short texts side by side, such as a paper's authors."""
    for count, (line, below) in enumerate(pairwise(band[:8]), 1):
        if len(line.pieces) < 2:
            break
        if below.y - line.y > 1.8 * line.size:
            return 0 if any(map(_is_wordy, band[0].pieces)) else count
    return 0


def _are_columns(left: list[PageLine], right: list[PageLine]) -> bool:
    """Whether both sides are prose, or one is long prose and the other as wide. A table has a terse side."""
    flows = sorted(
        (_flowing([line.pieces[-1] for line in left]), _flowing([line.pieces[0] for line in right]))
    )
    widths = sorted(
        max(line.right for line in side) - min(line.left for line in side) for side in (left, right)
    )
    return flows[0] >= 2 or (flows[1] >= 6 and widths[0] > 0.7 * widths[1])


def _flowing(pieces: list[Word]) -> int:
    """How many of the pieces fill their column's width and continue on the next line, as prose does."""
    wordy = [piece.right - piece.left for piece in pieces if _is_wordy(piece)]
    if 3 * len(wordy) < len(pieces):
        return 0
    full = 0.85 * median(wordy)
    return sum(
        _is_wordy(piece) and piece.right - piece.left >= full and _runs_on(piece, after)
        for piece, after in pairwise(pieces)
    )


def _runs_on(piece: Word, after: Word) -> bool:
    new_sentence = _ends_long_sentence(piece) and after.text[0].isupper()
    return after.y - piece.y < 2.2 * piece.size and (_is_caseless(after) or new_sentence)


def _ends_long_sentence(piece: Word) -> bool:
    return piece.text[-1] == "." and piece.right - piece.left > 16 * piece.size


def _is_caseless(piece: Word) -> bool:
    return piece.text[0].isalpha() and not piece.text[0].isupper()


def _is_wordy(piece: Word) -> bool:
    is_long = piece.right - piece.left > 9 * piece.size
    return is_long and (piece.text.count(" ") >= 3 or not piece.text.isascii())
