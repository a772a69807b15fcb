"""The tools that read figures and dates in any text, hit or row."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from numbers import Number
from typing import NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import Found, clip
from rlm_tools.results.tool_use import Recorder, ToolUse
from rlm_tools.results.tool_warnings import warn
from rlm_tools.tables.readers.dialects import split_line
from rlm_tools.tables.row import Row
from rlm_tools.tables.vectors import even_sample
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.dates import comparable, find_dates
from rlm_tools.values.numbers import FoundNumber, Mark, decimal_mark, exact_sum, find_numbers
from rlm_tools.values.units import on_one_scale


class _InputLine(NamedTuple):
    """One line of a tool's input, with its corpus line if that is known."""

    text: str
    line_num: int | None = None
    mark: Mark | None = None


class NumberTools:
    def __init__(self, corpus: Corpus, record: Recorder) -> None:
        self._corpus, self._record = corpus, record

    def numbers(self, x: object, after: str | None = None) -> list[float]:
        """All numbers in a text, a hit or many, such as $1,250, (40), 2.5M or 12%. Not ids or dates."""
        return self._values("numbers", self._every_figure(x, after))

    def money(self, x: object, after: str | None = None) -> list[float]:
        """Like `numbers`, but only amounts with a currency."""
        amounts = [(piece, each) for piece, each in self._every_figure(x, after) if each.currency]
        return self._values("money", amounts)

    def number(self, x: object, after: str | None = None) -> float:
        """The one number in `x`, or the one that follows the label `after`."""
        found = self._one_a_line(x, after)
        if len({figure.value for _, figure in found}) > 1:
            warn(f"{len(found)} lines hold a number, and the first was taken: {clip(found[0][0].text)!r}")
        return self._values("number", found[:1])[0]

    def total(self, x: object, after: str | None = None) -> float:
        """The exact sum of one number a line: the only one, or the one that follows the label `after`."""
        found = self._one_a_line(x, after)
        self._record_figures("total", "summed", found)
        values, _, notes = on_one_scale([figure for _, figure in found])
        for note in notes:
            warn(note)
        return exact_sum(values)

    def dates(self, x: object) -> list[date]:
        """All dates and times in a text, a hit or a list of them, in any common spelling."""
        pieces = list(self._pieces(x))
        # As one text, so that a 25/12 on one line settles the order of day and month on all.
        text = "\0".join(piece.text.replace("\0", " ") for piece in pieces)
        found = find_dates(text) or find_dates(text, epochs=True)
        values, zone_note = comparable([each.value for each in found])
        if doubts := [each.doubt for each in found if each.doubt]:
            warn(doubts[0])
        if zone_note:
            warn(zone_note)
        dated, at, index = [], 0, 0
        for each in found:
            index, at = index + text.count("\0", at, each.start), each.start
            dated.append(pieces[index])
        self._record_use("dates", "read 1 date" if len(values) == 1 else f"read {len(values)} dates", dated)
        return values

    def _pieces(self, x: object) -> Iterator[_InputLine]:
        if isinstance(x, Found):
            lines = x.text.split("\n")
            numbered = len(lines) == len(x.line_nums)
            for at, line in enumerate(lines):
                yield self._line(line, x.line_num + at if numbered else x.line_num)
        elif isinstance(x, Row):
            yield self._line(self._corpus.line(x.line_num), x.line_num)
        elif isinstance(x, Iterable) and not isinstance(x, str | bytes):
            for item in x.values() if isinstance(x, Mapping) else x:
                yield from self._pieces(item)
        elif isinstance(x, Number):
            yield _InputLine(str(x), mark=".")
        elif x is not None:
            yield from map(_InputLine, str(x).split("\n"))

    def _line(self, text: str, line_num: int) -> _InputLine:
        """In a CSV line, the comma between two figures is no part of either."""
        is_delimited = self._corpus.source_at(line_num).kind == "csv"
        return _InputLine(" | ".join(split_line(text)) if is_delimited else text, line_num)

    def _figures(self, x: object, after: str | None) -> list[tuple[_InputLine, list[FoundNumber]]]:
        pieces = [piece for piece in self._pieces(x) if piece.text.strip()]
        mark = decimal_mark(piece.text for piece in even_sample(pieces, 2000) if not piece.mark)
        label = after and _label(after)
        found = []
        for piece in pieces:
            if label:
                ends = [match.end() for match in label.finditer(piece.text)]
                figures = _following(ends, find_numbers(piece.text, mark), piece.text) if ends else []
            else:
                whole = None if " " in piece.text else read_number(piece.text, piece.mark or mark)
                figures = [whole] if whole else find_numbers(piece.text, mark)
            found.append((piece, figures))
        return found

    def _every_figure(self, x: object, after: str | None) -> list[tuple[_InputLine, FoundNumber]]:
        return [(piece, each) for piece, figures in self._figures(x, after) for each in figures]

    def _one_a_line(self, x: object, after: str | None) -> list[tuple[_InputLine, FoundNumber]]:
        lines = self._figures(x, after)
        which = f"number after {after!r}" if after else "number"
        found = []
        for piece, figures in lines:
            if len(figures) > 1 and not after:
                figures = [_only_amount(piece, figures)]
            found += [(piece, figure) for figure in figures]
        if not found:
            example = f", such as {clip(lines[0][0].text)!r}" if lines else ""
            raise ValueError(f"there is no {which} in these {len(lines)} lines{example}")
        _warn_of_uneven_lines(lines, which, is_labelled=bool(after))
        return found

    def _values(self, tool: str, found: list[tuple[_InputLine, FoundNumber]]) -> list[float]:
        self._record_figures(tool, "read", found)
        for doubt in [figure.doubt for _, figure in found if figure.doubt][:3]:
            warn(doubt)
        return [figure.value for _, figure in found]

    def _record_figures(self, tool: str, verb: str, found: list[tuple[_InputLine, FoundNumber]]) -> None:
        noun = "number" if len(found) == 1 else "numbers"
        self._record_use(tool, f"{verb} {len(found)} {noun}", [piece for piece, _ in found])

    def _record_use(self, tool: str, summary: str, pieces: list[_InputLine]) -> None:
        """Plain text may come from anywhere, so only hits and rows count as read from the files."""
        if lines := list(dict.fromkeys(piece.line_num for piece in pieces if piece.line_num)):
            self._record(ToolUse.of(tool, summary, lines, narrows=True))


def _only_amount(piece: _InputLine, figures: list[FoundNumber]) -> FoundNumber:
    """Among several numbers in a line any choice would be a guess, unless just one of them is money."""
    amounts = [figure for figure in figures if figure.currency]
    if len(amounts) != 1:
        raise ValueError(
            f"{clip(piece.text)!r} holds {len(figures)} numbers. Say which is meant with "
            'after="the words before it", or take them all with numbers()'
        )
    return amounts[0]


def _warn_of_uneven_lines(
    lines: list[tuple[_InputLine, list[FoundNumber]]], which: str, is_labelled: bool
) -> None:
    if bare := [clip(piece.text) for piece, figures in lines if not figures]:
        warn(f"{len(bare)} of {len(lines)} lines hold no {which} and were left out, such as {bare[0]!r}")
    if is_labelled and (crowded := [piece.text for piece, figures in lines if len(figures) > 1]):
        warn(f"{len(crowded)} lines hold more than one {which}, such as {clip(crowded[0])!r}")


def _label(after: str) -> re.Pattern[str]:
    after = after.strip()
    start = r"(?<![^\W_])" if after[:1].isalnum() else ""
    end = r"(?![^\W\d])" if after[-1:].isalpha() else ""
    return re.compile(start + r"[\s_]+".join(map(re.escape, after.split())) + end, re.IGNORECASE)


def _following(ends: list[int], figures: list[FoundNumber], text: str) -> list[FoundNumber]:
    """The numbers directly after a label or, if there are none, the first that comes later in its clause."""
    starts = [figure.start for figure in figures]
    nexts = [(end, figures[at]) for end in ends if (at := bisect_left(starts, end)) < len(figures)]
    direct = [figure for end, figure in nexts if not re.search(r"\w", text[end : figure.start])]
    if direct:
        return direct
    # "size=- time=3" has no size.
    return [figure for end, figure in nexts if not re.search(r"[=;]|\. ", text[end : figure.start])][:1]
