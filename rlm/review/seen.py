"""What a model may retype: the question, the lines that it cites, and output that came from the files."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import NamedTuple

import regex

from rlm.provenance.locate import lines_with
from rlm.provenance.origin import Origin, union
from rlm.review.figures import Figure, numbers_in, values_in, without, worked_out_from
from rlm.review.mentions import Mention
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import SHOWN_ITEMS
from rlm_tools.tables.readers.dialects import dialect_of, filled

MAX_ROW_CHARS = 20_000
# More rows than this are more than a reader adds up, and hold nearly any short figure somewhere.
FEW_ROWS = 60
# Tracing a row back to its line can take a pass over the files.
_MAX_TRACED = 12
_MAX_SOURCES = 4
# How much of a CSV file shows its separator and its header.
_HEAD_LINES, _HEAD_CHARS = 20, 5000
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


@dataclass(eq=False)
class SeenLine:
    """A cited line, or a row of output.

    `lines_read` has the start of each line that its cell's tools read, and `typed` what the cell printed of
    its own. `is_one_of_many` says that the output had more than `FEW_ROWS`.
    """

    corpus: Corpus
    text: str
    lines_read: dict[int, str] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    typed: Sequence[str] = ()
    is_one_of_many: bool = False

    @cached_property
    def words(self) -> frozenset[str]:
        return word_starts(self.text)

    @cached_property
    def lines(self) -> list[int]:
        """The source lines that the row shows."""
        if lines := [n for n, start in self.lines_read.items() if start in self.text]:
            # Of lines that begin alike, the row's number tells which is meant.
            numbered = [n for n in lines if n in values_in(self.text)]
            return numbered if len(lines) > len({self.lines_read[n] for n in lines}) and numbered else lines
        for text in dict.fromkeys([self.text.strip(), _NUMBERED.sub("", self.text).strip()]):
            is_figure = text.replace(".", "").isdigit()
            if len(text) > 4 and not is_figure and (line := self.corpus.line_holding(text[:200])):
                return [line]
        # A row of a printed table.
        fields = [cell.strip() for cell in self.text.split(" | ")]
        return list(islice(lines_with(self.corpus, fields), 1)) if fields[1:] else []

    @cached_property
    def computed(self) -> str:
        """The row less what the model typed, and less the numbers of its lines."""
        text = self.text
        numbers: list[float] = [*self.lines, *(self.corpus.place(n).line for n in self.lines)]
        for item in sorted(self.typed, key=len, reverse=True):
            text = regex.sub(rf"(?i)(?<![\w.,]){regex.escape(item)}(?![.,]?\w)", " ", text)
            numbers += values_in(item)
        return without(text, numbers)


class Seen:
    """`outputs` has the rows of each cell, the latest first. `briefed` are rows of the first prompt.

    `given` are figures that a sentence may use without a source, such as those that code filtered by.
    """

    def __init__(
        self,
        corpus: Corpus,
        question: str,
        cited: Sequence[int],
        outputs: Sequence[list[SeenLine]] = (),
        briefed: Sequence[SeenLine] = (),
        given: Collection[float] = (),
    ) -> None:
        self.corpus, self.question, self.outputs, self.given = corpus, question, outputs, given
        # The 95 of "p95" is asked too.
        self.asked = values_in(question) | values_in(regex.sub(r"\p{LC}", " ", question))
        self.cited = [_row_of(corpus, n) for n in cited]
        self._groups = [self.cited, *outputs]
        self._briefed = briefed

    def find(
        self, holds: Callable[[str], object], near: str, counts: Callable[[SeenLine], bool] = lambda row: True
    ) -> Support | None:
        """The latest row that `holds` is true of. Of several, the one that is most like the text `near`."""
        # A statement of a few words says little without its question.
        near = near if len(near.split()) > 3 else f"{self.question} {near}"
        wanted = word_starts(near)
        for group in (*self._groups, self._briefed):
            rows = [row for row in group if holds(row.text)]
            rows.sort(key=lambda row: -len(row.words & wanted))
            for row in filter(counts, rows[:_MAX_TRACED]):
                if lines := [n for n in row.lines if holds(line_text(self.corpus, n))]:
                    return Support(closest(self.corpus, lines, near)[:1], row.origin)
                if holds(row.computed):
                    return Support((), row.origin, row.text)
        return None

    def mention(self, mention: Mention, near: str) -> Support | None:
        """Among many lines, a short figure counts only beside a word of `near` or of the question."""
        is_short = any(figure.digits < 4 for figure in mention.figures)
        wanted = word_starts(f"{self.question} {near}")

        def is_no_chance(row: SeenLine) -> bool:
            return not (is_short and row.is_one_of_many and row.lines) or telling(row.words & wanted) > 0

        return self.find(mention.stands_in, near, is_no_chance)

    def constant(self, figure: Figure) -> Support | None:
        """A 7 stands somewhere in any text. It counts if it was cited, searched for or printed by itself."""

        def is_singled_out(row: SeenLine) -> bool:
            if figure.digits > 2:
                return True
            return bool(row.lines_read) if row.lines else not any(map(str.isalpha, row.computed))

        return self.find(lambda text: figure.value in values_in(text), self.question, is_singled_out)

    def line_number(self, figure: Figure) -> Support | None:
        rows = [row for group in self.outputs for row in group if figure.value in values_in(row.text)]
        for row in [*self.cited, *rows[:_MAX_TRACED]]:
            for n in row.lines:
                if figure.value in (n, self.corpus.place(n).line):
                    return Support([n], is_line_number=True)
        return None

    def worked_out(self, figure: Figure, is_percent: bool, sentence: str, known: list[int]) -> Support | None:
        """A count, sum, difference or share of the sentence's own line, the cited lines or a short output."""
        alike = (n for one in self.sources(sentence, ()) for n in one.lines)
        own = [[_row_of(self.corpus, n)] for n in known[:2] or islice(alike, 1)]
        for group in (group for group in (*own, *self._groups) if 0 < len(group) <= FEW_ROWS):
            lines = list(dict.fromkeys(n for row in group for n in row.lines))
            # The caption of a printed table is none of its rows.
            body = [row for row in group if " | " in row.text] or group
            texts = [" ; ".join(cells_of(self.corpus, n)) for n in lines] or [row.computed for row in body]
            # A tool prints only so many of its finds, and says how many there are.
            if figure.value == len(lines) > 1 and len(lines) != SHOWN_ITEMS:
                return Support(lines, origin_of(group))
            if used := worked_out_from(figure, list(map(numbers_in, texts)), is_percent):
                if lines:
                    return Support([lines[at] for at in used], origin_of(group))
                return Support((), origin_of(group), "\n".join(row.text for row in group))
        return None

    def has_line(self, n: int) -> bool:
        start = line_text(self.corpus, n)[:60]
        return any(start in row.text for group in (*self._groups, self._briefed) for row in group)

    def sources(self, sentence: str, known: Sequence[int]) -> Iterator[Support]:
        """The few rows that hold most of a sentence's words, beyond those on the lines already `known`."""
        words = word_starts(sentence)
        wanted = words.difference(*(word_starts(line_text(self.corpus, n)) for n in known))
        cited = [row for row in self.cited if telling(row.words & words)]
        rows = [row for row in cited or chain(*self.outputs) if telling(row.words & wanted)]
        spread = Counter(word for row in rows for word in row.words & words)
        found = 0
        for _ in range(_MAX_TRACED):
            # Beside a better source, one word in common is chance.
            least = 2 if found or known else 1
            rows = [
                row for row in rows if telling(row.words & wanted) and telling(row.words & words) >= least
            ]
            if not rows or found == _MAX_SOURCES:
                return
            # A word on few rows says most.
            best = max(rows, key=lambda row: sum(len(word) / spread[word] for word in row.words & wanted))
            rows.remove(best)
            if best.lines or telling(word_starts(best.computed) & wanted):
                lines = closest(self.corpus, best.lines, sentence)[:1]
                yield Support(lines, best.origin, "" if lines else best.text)
                found, wanted = found + 1, wanted - best.words


def _row_of(corpus: Corpus, n: int) -> SeenLine:
    return SeenLine(corpus, line_text(corpus, n), {n: line_text(corpus, n)[:60]})


def origin_of(rows: Sequence[SeenLine]) -> Origin:
    return union(*{row.origin for row in rows})


def line_text(corpus: Corpus, n: int) -> str:
    return corpus.line(n).strip()[:MAX_ROW_CHARS]


def cells_of(corpus: Corpus, n: int) -> list[str]:
    """The cells of a table's row. Any other line is one cell."""
    row = line_text(corpus, n)
    if row.startswith("|"):
        return [cell.strip() for cell in row.strip("|").split("|")]
    if corpus.source_at(n).kind != "csv":
        return [row]
    _, cells = next(_dialect(_head(corpus, n)).rows([row], n))
    return [cell.strip() for cell in cells]


def header_line(corpus: Corpus, n: int) -> int | None:
    """The first row of the table that line `n` is in, without which its cells mean nothing."""
    first, top = corpus.span(corpus.source_index(n))[0], n
    if corpus.source_at(n).kind == "csv":
        head = _head(corpus, n)
        # A title fills few cells. The corner above the rows' labels may be empty.
        widths = {at: filled(cells[1:]) + any(cells) for at, cells in _dialect(head).rows(head, first)}
        top = next((at for at, width in widths.items() if 2 * width > max(widths.values())), n)
    else:
        while top > first and corpus.line(top - 1).startswith("|"):
            top -= 1
    return top if top < n else None


def _head(corpus: Corpus, n: int) -> tuple[str, ...]:
    first, last = corpus.span(corpus.source_index(n))
    return tuple(line[:_HEAD_CHARS] for line in corpus.lines(first, min(last, first + _HEAD_LINES)))


# Each cited row of a file asks for the same one.
_dialect = lru_cache(maxsize=8)(dialect_of)


def closest(corpus: Corpus, lines: Sequence[int], near: str) -> list[int]:
    """The lines, those that share most words with `near` first."""
    wanted = word_starts(near)
    return sorted(lines, key=lambda n: -len(wanted & word_starts(line_text(corpus, n))))


@lru_cache(maxsize=64)
def word_starts(text: str) -> frozenset[str]:
    """Words cut to five letters, which stands in for stems in any language.

    A script without spaces gives its pairs of characters, padded to weigh as much as a word.
    """
    words = {word if word[0].isdigit() else word.casefold()[:5] for word in _WORD.findall(text)}
    return frozenset(words | {f"{pair}  " for pair in _PAIR.findall(text, overlapped=True)})


def telling(shared: frozenset[str]) -> int:
    """How many of these words are too long to be in common by chance."""
    return sum(len(word) > 3 for word in shared)
