"""Words to lines, and the lines of a page to regions in reading order."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median

from rlm.ingest.grid import CURRENCY_SIGNS
from rlm.ingest.pdf.words import Layer, Rule, Word

# In font sizes: a wider gap than this is no space between words.
WIDE_GAP = 0.8
LIST_MARK = re.compile(r"[•◦▪■●○‣∙·*†‡\ue000-\uf8ff]|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]|\[\w+\]")
SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z])(?:\.\d+)*\.?")


@dataclass(frozen=True)
class Line:
    """`pieces` are runs of words with wide gaps or drawn lines between them. `rules` lie just above."""

    pieces: list[Word]
    page: int
    y: float
    size: float
    rules: Sequence[Rule] = ()

    @cached_property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)

    @property
    def left(self) -> float:
        return self.pieces[0].left

    @property
    def right(self) -> float:
        return self.pieces[-1].right

    @property
    def bold(self) -> bool:
        return all(piece.bold for piece in self.pieces)

    @property
    def ruled(self) -> bool:
        """Whether a drawn line parts this line from the one above, from its first piece on."""
        return any(rule.start <= self.left + self.size <= rule.end for rule in self.rules)


def lines_of(layer: Layer, page: int) -> list[Line]:
    rows = _rows(layer.words)
    return _with_rules([_line(_pieces(row, layer.down), page) for row in rows], layer.across)


def regions(lines: list[Line]) -> Iterator[list[Line]]:
    """Columns of prose come one after the other; whatever spans them stays in its place."""
    pending = [lines]
    while pending:
        region = pending.pop()
        split = _split_at_gutter(region)
        if split:
            pending += reversed(split)
        elif region:
            yield region


def _rows(words: Sequence[Word]) -> list[list[Word]]:
    rows: list[list[Word]] = []
    anchor = words[0]
    for word in sorted(words, key=attrgetter("y")):
        small, large = (word.size, anchor.size) if word.size < anchor.size else (anchor.size, word.size)
        drop = word.y - anchor.y
        if not rows or drop > 0.45 * large or drop > 0.72 * small:
            rows.append([])
            anchor = word
        elif word.size > anchor.size:
            anchor = word
        rows[-1].append(word)
    return [sorted(row, key=attrgetter("left")) for row in rows]


def _pieces(row: list[Word], down: list[Rule]) -> list[Word]:
    walls = [rule.at for rule in down if rule.start <= row[0].y - row[0].size / 3 <= rule.end]
    pieces, before = row[:1], row[0]
    for word in row[1:]:
        if word.text == before.text and word.left - before.left < word.size / 5:
            continue  # Printed twice to look bold.
        last = pieces[-1]
        walled = bool(walls) and bisect_left(walls, last.right - 1) != bisect_left(walls, word.left + 1)
        gap = (word.left - last.right) / max(word.size, before.size)
        apart = walled or (gap > WIDE_GAP and gap > _widest_space(last, word))
        if last.text in CURRENCY_SIGNS and not walled:
            pieces[-1] = word._replace(text=last.text + word.text, left=last.left)
        elif apart or (word.text in CURRENCY_SIGNS and before.text.rstrip(")")[-1:].isdigit()):
            pieces.append(word)
        else:
            longer = word if len(word.text) > len(last.text) else last
            text = f"{last.text} {word.text}"
            pieces[-1] = Word(text, last.left, word.right, longer.y, longer.size, last.bold and word.bold)
        before = word
    return pieces


def _widest_space(last: Word, word: Word) -> float:
    """A bullet or a section's number stands well off from its text, and is no column."""
    if LIST_MARK.fullmatch(last.text) and not word.text[0].isdigit():
        return 2
    if last.bold and word.bold and word.text[0].isalpha() and SECTION_NUMBER.fullmatch(last.text):
        return 1.5
    return WIDE_GAP


def _line(pieces: list[Word], page: int) -> Line:
    longest = max(pieces, key=lambda piece: len(piece.text))
    return Line(pieces, page, longest.y, longest.size)


def _with_rules(lines: list[Line], across: list[Rule]) -> list[Line]:
    cuts = [bisect_left(across, line.y, key=lambda rule: rule.at) for line in lines]
    return [replace(line, rules=across[a:b]) for line, a, b in zip(lines, [0, *cuts], cuts, strict=False)]


def _split_at_gutter(lines: list[Line]) -> list[list[Line]]:
    """What stands above the tallest pair of columns, the left one, the right one, and what stands below."""
    pieces = [piece for line in lines for piece in line.pieces]
    if sum(_is_caseless(piece) or _ends_long_sentence(piece) for piece in pieces) < 4:
        return []  # Too little runs on from line to line for `_are_columns`.
    wordy = list(filter(_is_wordy, pieces))
    starts, ends = sorted(round(piece.left) for piece in wordy), sorted(round(piece.right) for piece in wordy)
    gutters = [x - 2 for x, same in groupby(starts) if len(list(same)) > 1]
    gutters += [x + 2 for x, same in groupby(ends) if len(list(same)) > 4]
    best: list[list[Line]] = []
    height = 0
    for x in gutters:
        for first, last in _clear_bands(lines, x):
            first += _count_byline(lines[first:last])
            if last - first > height:
                left, right = _side(lines[first:last], x, left=True), _side(lines[first:last], x, left=False)
                if left and right and _are_columns(left, right):
                    best, height = [lines[:first], left, right, lines[last:]], last - first
    return best


def _clear_bands(lines: list[Line], x: float) -> Iterator[tuple[int, int]]:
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


def _count_byline(band: list[Line]) -> int:
    """Short lines side by side, set off above the columns, such as a paper's authors."""
    for count, (line, below) in enumerate(pairwise(band[:8]), 1):
        if len(line.pieces) < 2:
            break
        if below.y - line.y > 1.8 * line.size:
            return 0 if any(map(_is_wordy, band[0].pieces)) else count
    return 0


def _side(lines: list[Line], x: float, *, left: bool) -> list[Line]:
    """Lines are formed anew, since the baselines of two columns need not agree."""
    pieces = [piece for line in lines for piece in line.pieces if (piece.left < x) == left]
    rules = [rule for line in lines for rule in line.rules if (rule.start < x) == left]
    return _with_rules([_line(row, lines[0].page) for row in _rows(pieces)], rules) if pieces else []


def _are_columns(left: list[Line], right: list[Line]) -> bool:
    """Prose on both sides, or much prose beside something as wide. In a table, one side is terse."""
    flows = sorted(
        (_flowing([line.pieces[-1] for line in left]), _flowing([line.pieces[0] for line in right]))
    )
    widths = sorted(
        max(line.right for line in side) - min(line.left for line in side) for side in (left, right)
    )
    return flows[0] >= 2 or (flows[1] >= 6 and widths[0] > 0.7 * widths[1])


def _flowing(pieces: list[Word]) -> int:
    """How many of the pieces fill their column and run on into the next one."""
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
    return piece.right - piece.left > 9 * piece.size and (
        piece.text.count(" ") >= 3 or not piece.text.isascii()
    )
