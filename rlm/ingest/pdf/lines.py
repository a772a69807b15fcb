"""Groups words into lines, and splits each line into pieces at wide gaps and vertical rules."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

from rlm.ingest.grid.rows import CURRENCY_SIGNS, is_figure
from rlm.ingest.markdown import with_caret
from rlm.ingest.pdf.words import Layer, Rule, Word

# In font sizes: a wider gap than this is no space between words.
WIDE_GAP = 0.8
LIST_MARK = re.compile(r"[•◦▪■●○‣∙·*†‡\ue000-\uf8ff]|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]|\[\w+\]")
SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z])(?:\.\d+)*\.?")


@dataclass(frozen=True)
class PageLine:
    """`pieces` are runs of words with wide gaps or drawn lines between them. `rules` lie just above."""

    pieces: list[Word]
    page: int
    y: float
    size: float
    rules: Sequence[Rule] = ()
    # Whether it is a running header or footer, repeated on other pages.
    is_running: bool = False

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
        """Whether a rule is drawn between this line and the one above, over the start of its first piece."""
        return self.is_ruled_from(self.left)

    def is_ruled_from(self, left: float) -> bool:
        return any(rule.start <= left + self.size <= rule.end for rule in self.rules)


def has_cells(line: PageLine) -> bool:
    """Whether the line has several pieces, not counting a bullet or list number."""
    mark = line.pieces[0].text
    is_list_item = LIST_MARK.fullmatch(mark) or mark in ("-", "–", "o")
    return len(line.pieces) > (2 if is_list_item else 1)


def holds_figure(line: PageLine) -> bool:
    return any(is_figure(piece.text) for piece in line.pieces)


def page_lines(layer: Layer, page: int) -> list[PageLine]:
    rows = _rows(_with_scripts_joined(layer.words))
    return _with_rules([_line(_pieces(row, layer.down), page) for row in rows], layer.across)


def _with_scripts_joined(words: Sequence[Word]) -> list[Word]:
    """Joins superscripts and subscripts (short, small and off the baseline) to the word before them."""
    joined = list(words[:1])
    for word in words[1:]:
        last = joined[-1]
        is_small = word.size < 0.85 * last.size and len(word.text) <= 3
        rise = (last.y - word.y) / last.size
        if is_small and 0.1 < abs(rise) < 0.7 and abs(word.left - last.right) < 0.35 * last.size:
            text = last.text + (with_caret(word.text) if rise > 0 else word.text)
            joined[-1] = last._replace(text=text, right=word.right)
        else:
            joined.append(word)
    return joined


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
    """Joins the words of a line, except across a wide gap or a vertical rule. "$" joins the next word."""
    xs = _borders(row[0], down)
    pieces, before = row[:1], row[0]
    for word in row[1:]:
        if word.text == before.text and word.left - before.left < word.size / 5:
            continue  # Printed twice to look bold.
        last = pieces[-1]
        divided = bool(xs) and bisect_left(xs, last.right - 1) != bisect_left(xs, word.left + 1)
        gap = (word.left - last.right) / max(word.size, before.size)
        apart = divided or (gap > WIDE_GAP and gap > _widest_space(last, word))
        if last.text in CURRENCY_SIGNS and not divided:
            pieces[-1] = word._replace(text=last.text + word.text, left=last.left)
        elif apart or (word.text in CURRENCY_SIGNS and before.text.rstrip(")")[-1:].isdigit()):
            pieces.append(word)
        else:
            pieces[-1] = _joined(last, word)
        before = word
    return pieces


def _borders(word: Word, down: list[Rule]) -> list[float]:
    """The x of each vertical rule that crosses the word's line."""
    return [rule.at for rule in down if rule.start <= word.y - word.size / 3 <= rule.end]


def _joined(last: Word, word: Word) -> Word:
    longer = word if len(word.text) > len(last.text) else last
    text = f"{last.text} {word.text}"
    return Word(text, last.left, word.right, longer.y, longer.size, last.bold and word.bold)


def _widest_space(last: Word, word: Word) -> float:
    """The widest gap, in font sizes, that is still a space. It is wider after a bullet or section number."""
    if LIST_MARK.fullmatch(last.text) and not word.text[0].isdigit():
        return 2
    if last.bold and word.bold and word.text[0].isalpha() and SECTION_NUMBER.fullmatch(last.text):
        return 1.5
    return WIDE_GAP


def _line(pieces: list[Word], page: int) -> PageLine:
    longest = max(pieces, key=lambda piece: len(piece.text))
    return PageLine(pieces, page, longest.y, longest.size)


def _with_rules(lines: list[PageLine], across: list[Rule]) -> list[PageLine]:
    cuts = [bisect_left(across, line.y, key=lambda rule: rule.at) for line in lines]
    return [replace(line, rules=across[a:b]) for line, a, b in zip(lines, [0, *cuts], cuts, strict=False)]


def one_side(lines: list[PageLine], x: float, *, left: bool) -> list[PageLine]:
    """The text on one side of `x`, regrouped into lines, since two columns need not share baselines."""
    pieces = [piece for line in lines for piece in line.pieces if (piece.left < x) == left]
    rules = [rule for line in lines for rule in line.rules if (rule.start < x) == left]
    return _with_rules([_line(row, lines[0].page) for row in _rows(pieces)], rules) if pieces else []
