"""What a model may retype: the lines that it cites, and the output of code that read the files."""

import datetime
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import regex

from rlm.provenance.locate import lines_with, matches
from rlm.provenance.origin import Origin, union
from rlm.review.figures import Figure, follows, numbers_in, values_in, without
from rlm.review.lookup import holder
from rlm_tools.documents.corpus import Corpus
from rlm_tools.values.dates import find_dates

_MAX_ROW_CHARS = 20_000
_MAX_ADDED_ROWS = 60
# Tracing a row back to its line can take a pass over the files.
_MAX_TRACED = 12
_MAX_SOURCES = 4
_MAX_COPIED_CHARS = 1000
_MAX_CANDIDATES = 200
_MAX_RARE = 20
_UNSPACED = r"\p{Han}\p{Hira}\p{Kana}\p{Thai}"
_WORD = regex.compile(rf"\d+(?:[.,]\d+)*|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+", regex.V1)
_PAIR = regex.compile(rf"[{_UNSPACED}]{{2}}")
_NUMBERED = regex.compile(r"^\W*(?:line |\S+:)?\d+[-\s:|\])]+")


class Support(NamedTuple):
    """What bears something out: source `lines`, or else `output` that the code of `origin` computed."""

    lines: Sequence[int] = ()
    origin: Origin = Origin()
    output: str = ""
    is_line_number: bool = False


@dataclass
class Row:
    """A cited line, or a row of output. `touched` has the start of each line that its cell's tools read.

    `typed` is what the cell printed of its own, and `invented` says that it did sums on made-up figures.
    """

    corpus: Corpus
    text: str
    touched: dict[int, str]
    origin: Origin = field(default_factory=Origin)
    typed: Sequence[float | str] = ()
    invented: bool = False

    @cached_property
    def values(self) -> set[float]:
        return values_in(self.text[:_MAX_ROW_CHARS])

    @cached_property
    def words(self) -> frozenset[str]:
        return word_starts(self.text[:_MAX_ROW_CHARS])

    @cached_property
    def lines(self) -> list[int]:
        """The source lines that the row shows."""
        if lines := [n for n, start in self.touched.items() if start in self.text]:
            # Of lines that begin alike, the row's number tells which is meant.
            numbered = [n for n in lines if n in self.values]
            return numbered if len(lines) > len({self.touched[n] for n in lines}) and numbered else lines
        for text in dict.fromkeys([self.text.strip(), _NUMBERED.sub("", self.text).strip()]):
            is_figure = text.replace(".", "").isdigit()
            if len(text) > 4 and not is_figure and (line := self.corpus.line_holding(text[:200])):
                return [line]
        # A row of a printed table.
        fields = [cell.strip() for cell in self.text.split(" | ")]
        return list(islice(lines_with(self.corpus, fields), 1)) if fields[1:] else []

    @cached_property
    def computed(self) -> str:
        """The row less its source lines, their numbers, and what the model typed."""
        text = "" if self.invented else self.text[:_MAX_ROW_CHARS]
        numbers = [abs(item) for item in self.typed if not isinstance(item, str)]
        for n in self.lines:
            text = text.replace(self.corpus.line(n).strip(), " ")
            numbers += [n, self.corpus.place(n).line]
        for item in sorted((item.strip() for item in self.typed if isinstance(item, str)), key=len)[::-1]:
            if item.isalnum():
                text = regex.sub(rf"(?i)(?<!\w){item}(?!\w)", " ", text)
            elif any(map(str.isalnum, item)):
                text = text.replace(item, " ")
            numbers += values_in(item)
        return without(text, numbers)


class Seen:
    """`groups` are the cited lines and each cell's output, the latest first."""

    def __init__(
        self,
        corpus: Corpus,
        cited: Sequence[int],
        outputs: Sequence[list[Row]] = (),
        has_looked: bool = False,
    ) -> None:
        self.corpus = corpus
        self._has_looked = has_looked
        self.cited = [line_row(corpus, n) for n in cited]
        self.groups = [self.cited, *outputs]

    def find(self, holds: Callable[[str], object], near: str) -> Support | None:
        """The row that `holds` is true of. Of several, the one that is most like the text `near`."""
        return next(self._supports(lambda row: holds(row.text), holds, near), None)

    def copied(self, text: str, near: str) -> Support | None:
        """Where a whole text was copied from. It may wrap from a cited line to the next."""
        holds = holder(text)
        if not any(map(str.isalpha, text)) or len(text) > _MAX_COPIED_CHARS:
            return None
        if support := self.find(holds, near):
            return support
        cited = [n for row in self.cited[:_MAX_TRACED] for n in row.lines]
        wrapped = [n for n in cited if holds("\n".join(self.corpus.lines(n - 1, n + 2)))]
        return Support(wrapped[:1]) if wrapped else None

    @cached_property
    def dates(self) -> list[datetime.date]:
        return [one.value for group in self.groups for row in group for one in find_dates(row.text[:200])]

    def figure(self, figure: Figure, near: str) -> Support | None:
        def holds(text: str) -> bool:
            return any(map(figure.restates, values_in(text)))

        return next(self._supports(lambda row: any(map(figure.restates, row.values)), holds, near), None)

    def unseen(self, figure: Figure, near: str) -> Support | None:
        """A line that no output showed. In a long file any guess stands somewhere, so it must have a word of
        `near` that few lines have.
        """
        digits = "[.,' ]?".join(str(figure).replace(".", "")).encode()
        found = islice(matches(self.corpus, rb"(?<![\d.,])" + digits + rb"(?!\d)"), _MAX_CANDIDATES)
        lines = closest(self.corpus, [place[0] for place in found] if self._has_looked else [], near)
        for row in (line_row(self.corpus, n) for n in lines[:_MAX_SOURCES]):
            shared = [word for word in row.words & word_starts(near) if len(word) > 3 and word[0].isalpha()]
            pattern = "(?m)^" + "".join(f"(?=.*{word.strip()})" for word in shared) + "."
            is_rare = shared and not any(islice(matches(self.corpus, pattern.encode()), _MAX_RARE, None))
            if is_rare and figure.value in row.values:
                return Support(row.lines)
        return None

    def constant(self, figure: Figure, near: str) -> Support | None:
        """A 7 stands somewhere in any text. It counts if it was cited, searched for or printed by itself."""

        def is_singled_out(row: Row) -> bool:
            if figure.value not in row.values:
                return False
            if row.lines:
                return figure.digits > 2 or bool(row.touched)
            return figure.digits > 2 or not any(map(str.isalpha, row.computed))

        return next(self._supports(is_singled_out, lambda text: figure.value in values_in(text), near), None)

    def line_number(self, figure: Figure) -> Support | None:
        rows = [row for group in self.groups[1:] for row in group if figure.value in row.values]
        for row in [*self.cited, *rows[:_MAX_TRACED]]:
            for n in row.lines:
                if figure.value in (n, self.corpus.place(n).line):
                    return Support([n], is_line_number=True)
        return None

    def worked_out(self, figure: Figure, percent: bool) -> Support | None:
        """A sum, a difference or a share of the figures on the cited lines, or in one short output."""
        for group in self.groups:
            if not group or len(group) > _MAX_ADDED_ROWS:
                continue
            origin, lines = origin_of(group), list(dict.fromkeys(n for row in group for n in row.lines))
            if lines:
                rows = [numbers_in(self.corpus.line(n)[:_MAX_ROW_CHARS]) for n in lines]
                if figure.value == len(lines) > 1 or follows(figure, rows, percent):
                    return Support(lines, origin)
            elif follows(figure, [numbers_in(row.computed) for row in group], percent):
                return Support((), origin, "\n".join(row.text for row in group))
        return None

    def sources(self, sentence: str, known: Sequence[int] = ()) -> list[Support]:
        """The few rows that hold most of a sentence's words, beyond those on the lines already `known`."""
        words = wanted = word_starts(sentence)
        for n in known:
            wanted = wanted - line_row(self.corpus, n).words
        rows = [row for group in self.groups for row in group if _telling(row.words & wanted)]
        spread = Counter(word for row in rows for word in row.words & words)
        found: list[Support] = []
        for _ in range(_MAX_TRACED):
            # Beside a better source, one word in common is chance.
            least = 2 if found or known else 1
            rows = [
                row for row in rows if _telling(row.words & wanted) and _telling(row.words & words) >= least
            ]
            if not rows or len(found) >= _MAX_SOURCES:
                break
            # A cited row comes before any other, and a word on few rows says most.
            pool = [row for row in rows if any(row is cited for cited in self.cited)] or rows
            best = max(pool, key=lambda row: sum(len(word) / spread[word] for word in row.words & wanted))
            rows = [row for row in rows if row is not best]
            if best.lines or _telling(word_starts(best.computed) & wanted):
                found.append(self._support(best, best.lines, sentence))
                wanted = wanted - best.words
        return found

    def _supports(
        self, in_row: Callable[[Row], object], holds: Callable[[str], object], near: str
    ) -> Iterator[Support]:
        wanted = word_starts(near)
        for group in self.groups:
            rows = sorted(group, key=lambda row: -len(row.words & wanted))
            for row in [row for row in rows if row.text and in_row(row)][:_MAX_TRACED]:
                if lines := [n for n in row.lines if holds(self.corpus.line(n)[:_MAX_ROW_CHARS])]:
                    yield self._support(row, lines, near)
                elif holds(row.computed):
                    yield Support((), row.origin, row.text)

    def _support(self, row: Row, lines: Sequence[int], near: str) -> Support:
        if not lines:
            return Support((), row.origin, row.text)
        return Support(closest(self.corpus, lines, near)[:1], row.origin)


def origin_of(rows: Sequence[Row]) -> Origin:
    return union(*{row.origin for row in rows})


def line_row(corpus: Corpus, n: int) -> Row:
    text = corpus.line(n).strip()
    return Row(corpus, text, {n: text[:60]})


def closest(corpus: Corpus, lines: Sequence[int], near: str) -> list[int]:
    """The lines, those that share most words with `near` first."""
    wanted = word_starts(near)
    return sorted(lines, key=lambda n: -len(wanted & word_starts(corpus.line(n)[:_MAX_ROW_CHARS])))


def same_day(written: str) -> Callable[[str], bool]:
    """A test for a date or a time in any spelling. "May 2021" is any day of that month."""
    width = 7 if regex.fullmatch(r"\D+\d{4}", written) else 10
    wanted = [str(one.value)[:width] for one in find_dates(written)]
    if regex.fullmatch(r"\d\d?(:\d\d)+", written):
        wanted = [f" {written}", f" 0{written}"]

    def holds(text: str) -> bool:
        days = " ".join([text, *(str(one.value) for one in find_dates(text))] if wanted else [])
        return any(day in days for day in wanted)

    return holds


@lru_cache(maxsize=64)
def word_starts(text: str) -> frozenset[str]:
    """Words cut to five letters, which stands in for stems in any language.

    A script without spaces gives its pairs of characters, padded to weigh as much as a word.
    """
    words = {word if word[0].isdigit() else word.casefold()[:5] for word in _WORD.findall(text)}
    return frozenset(words | {f"{pair}  " for pair in _PAIR.findall(text, overlapped=True)})


def _telling(shared: frozenset[str]) -> int:
    """How many of these words are too long to be in common by chance."""
    return sum(len(word) > 3 for word in shared)
