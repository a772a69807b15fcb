"""What a model may retype: the question, the lines that it cites, and output that came from the files."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import NamedTuple

import regex

from rlm.provenance.locate import lines_with
from rlm.provenance.origin import Origin, union
from rlm.review.days import Day, durations_between, find_days, lone_numbers
from rlm.review.figures import Figure, numbers_in, values_in, without_figures, worked_out_from
from rlm.review.mentions import Mention
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import SHOWN_ITEMS
from rlm_tools.tables.headers import find_header
from rlm_tools.tables.headers.kinds import filled
from rlm_tools.tables.readers.dialects import dialect_of

MAX_ROW_CHARS = 20_000
# A reader does not add up more rows than this, and almost any short figure occurs in them by chance.
FEW_ROWS = 60
# Tracing a row back to its line can take a pass over the files.
_MAX_TRACED = 12
_MAX_SOURCES = 4
_WEEK = 7
# How much of a CSV file shows its separator and its header.
_HEAD_LINES, _HEAD_CHARS = 20, 5000
_UNSPACED = r"\p{Han}\p{Hira}\p{Kana}\p{Thai}"
_WORD = regex.compile(rf"\d+(?:[.,]\d+)*|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+", regex.V1)
_PAIR = regex.compile(rf"[{_UNSPACED}]{{2}}")
_NUMBERED = regex.compile(r"^\W*(?:line |\S+:)?\d+[-\s:|\])]+")


class Support(NamedTuple):
    """The backing for a claim: source `lines`, or else `output` that the code of `origin` computed."""

    lines: Sequence[int] = ()
    origin: Origin = Origin()
    output: str = ""
    is_line_number: bool = False

    @property
    def leads_to_files(self) -> bool:
        return bool(self.lines or self.origin.sites or self.origin.read)


@dataclass(eq=False)
class SeenLine:
    """A cited line, or a row of output.

    `lines_read` has the start of each line that its cell's tools read, and `typed` the literals that the
    cell printed. `is_one_of_many` says that the output had more than `FEW_ROWS`.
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
            # If several lines begin alike, the line number printed in the row picks one.
            numbered = [n for n in lines if n in values_in(self.text)]
            return numbered if len(lines) > len({self.lines_read[n] for n in lines}) and numbered else lines
        for text in dict.fromkeys([self.text.strip(), _NUMBERED.sub("", self.text).strip()]):
            is_figure = text.replace(".", "").isdigit()
            if len(text) > 4 and not is_figure and (line := self.corpus.line_holding(text[:200])):
                return [line]
        # A row of a printed table.
        fields = [cell.strip() for cell in self.text.split(" | ")]
        return list(islice(lines_with(self.corpus, fields), 1)) if len(fields) > 1 else []

    @cached_property
    def computed(self) -> str:
        """The row less what the model typed, and less the numbers of its lines."""
        text = self.text
        numbers: list[float] = [*self.lines, *(self.corpus.place(n).line for n in self.lines)]
        for item in sorted(self.typed, key=len, reverse=True):
            text = regex.sub(rf"(?i)(?<![\w.,]){regex.escape(item)}(?![.,]?\w)", " ", text)
            numbers += values_in(item)
        return without_figures(text, numbers)


@dataclass
class Seen:
    """`outputs` has the rows of each cell, the latest first. `briefed` are rows of the first prompt.

    `given` are figures that a sentence may use without a source, and `filters` the constants that code
    filtered by, whose dates need none either.
    """

    corpus: Corpus
    question: str
    cited_lines: Sequence[int] = ()
    outputs: Sequence[list[SeenLine]] = ()
    briefed: Sequence[SeenLine] = ()
    given: Collection[float] = ()
    filters: str = ""

    def __post_init__(self) -> None:
        # The question's figures, including the 95 of "p95".
        self.asked = values_in(self.question) | values_in(regex.sub(r"\p{LC}", " ", self.question))
        self.cited = [_row_of(self.corpus, n) for n in self.cited_lines]
        self._groups = [self.cited, *self.outputs]

    def find(
        self, holds: Callable[[str], object], near: str, accept: Callable[[SeenLine], bool] = lambda row: True
    ) -> Support | None:
        """The most recently seen row that passes `holds`. Of several, the one most like the text `near`."""
        # A statement of a few words says little without its question.
        near = near if len(near.split()) > 3 else f"{self.question} {near}"
        wanted = word_starts(near)
        for group in (*self._groups, self.briefed):
            rows = [row for row in group if holds(row.text)]
            rows.sort(key=lambda row: -len(row.words & wanted))
            for row in filter(accept, rows[:_MAX_TRACED]):
                if lines := [n for n in row.lines if holds(line_text(self.corpus, n))]:
                    return Support(closest(self.corpus, lines, near)[:1], row.origin)
                if holds(row.computed):
                    return Support((), row.origin, row.text)
        return None

    def mention(self, mention: Mention, near: str) -> Support | None:
        """Among many lines, a short figure counts only beside a word of `near` or of the question."""
        is_short = any(figure.digits < 4 for figure in mention.figures)
        wanted = keywords(f"{self.question} {near}")

        def is_relevant(row: SeenLine) -> bool:
            return not (is_short and row.is_one_of_many and row.lines) or bool(row.words & wanted)

        return self.find(mention.stands_in, near, is_relevant)

    def constant(self, figure: Figure) -> Support | None:
        """A short constant such as 7 counts only if it was cited, found by a tool or printed on its own."""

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
        own = known[:2] or islice((n for one in self.sources(sentence, ()) for n in one.lines), 1)
        for group in (*([_row_of(self.corpus, n)] for n in own), *self._groups):
            if 0 < len(group) <= FEW_ROWS and (support := self._worked_out_in(group, figure, is_percent)):
                return support
        return None

    def _worked_out_in(self, group: list[SeenLine], figure: Figure, is_percent: bool) -> Support | None:
        lines = lines_of(group)
        # The figure may count the lines, unless a tool cut its list short at that length.
        if figure.value == len(lines) > 1 and len(lines) != SHOWN_ITEMS:
            return Support(lines, origin_of(group))
        if lines:
            numbers = [numbers_in(" ; ".join(cells_of(self.corpus, n))) for n in lines]
            used = worked_out_from(figure, numbers, is_percent)
            return Support([lines[at] for at in used], origin_of(group)) if used else None
        # Skip the caption of a printed table.
        body = [row for row in group if " | " in row.text] or group
        if worked_out_from(figure, [numbers_in(row.computed) for row in body], is_percent):
            return Support((), origin_of(group), "\n".join(row.text for row in group))
        return None

    def may_lead_to(self, day: Day) -> bool:
        """Whether a date may be the "tomorrow" or the "36 months later" of a cited line."""
        texts = [self.question, *(row.text for row in self.cited[:_MAX_TRACED])] if self.cited else []
        numbers = {number for text in texts for number in lone_numbers(text)}
        gaps = [durations_between(day, one.day) for text in texts for one in find_days(text)]
        return any(max(each) <= _WEEK or each & numbers for each in gaps if each)

    def has_line(self, n: int) -> bool:
        start = line_start(self.corpus, n)
        return any(start in row.text for group in (*self._groups, self.briefed) for row in group)

    def sources(self, sentence: str, known: Sequence[Support]) -> Iterator[Support]:
        """The few rows that hold most of a sentence's words, beyond those on the lines of what is `known`."""
        words, long_words = word_starts(sentence), keywords(sentence)
        wanted = words.difference(*(word_starts(line_text(self.corpus, n)) for n in lines_of(known)))
        cited = [row for row in self.cited if row.words & long_words]
        rows = [row for row in cited or chain(*self.outputs) if row.words & long_words & wanted]
        found, row_counts = 0, Counter(word for row in rows for word in row.words & words)
        for _ in range(_MAX_TRACED):
            # Once there is a better source, a single shared word is probably chance.
            least = 2 if found or known else 1
            still_wanted = long_words & wanted
            rows = [row for row in rows if row.words & still_wanted and len(row.words & long_words) >= least]
            if not rows or found == _MAX_SOURCES:
                return
            # Long words that few rows have weigh most.
            best = max(rows, key=lambda row: sum(len(word) / row_counts[word] for word in row.words & wanted))
            rows.remove(best)
            if best.lines or word_starts(best.computed) & still_wanted:
                lines = closest(self.corpus, best.lines, sentence)[:1]
                yield Support(lines, best.origin, "" if lines else best.text)
                found, wanted = found + 1, wanted - best.words


def _row_of(corpus: Corpus, n: int) -> SeenLine:
    return SeenLine(corpus, line_text(corpus, n), {n: line_start(corpus, n)})


def lines_of(items: Iterable[Support | SeenLine]) -> list[int]:
    return list(dict.fromkeys(n for item in items for n in item.lines))


def origin_of(rows: Sequence[SeenLine]) -> Origin:
    return union(*{row.origin for row in rows})


def line_text(corpus: Corpus, n: int) -> str:
    return corpus.line(n).strip()[:MAX_ROW_CHARS]


def line_start(corpus: Corpus, n: int) -> str:
    return line_text(corpus, n)[:60]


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
    """The row that names the columns of the table that line `n` is in."""
    first, top = corpus.span(corpus.source_index(n))[0], n
    if corpus.source_at(n).kind == "csv":
        head = _head(corpus, n)
        rows = [row for row in _dialect(head).rows(head, first) if filled(row[1])]
        if rows and (header := find_header([cells for _, cells in rows])).end > header.top:
            top, _ = max(rows[header.top : header.end - header.descriptions], key=lambda row: filled(row[1]))
    else:
        while top > first and corpus.line(top - 1).startswith("|"):
            top -= 1
    return top if top < n else None


def _head(corpus: Corpus, n: int) -> tuple[str, ...]:
    first, last = corpus.span(corpus.source_index(n))
    return tuple(line[:_HEAD_CHARS] for line in corpus.lines(first, min(last, first + _HEAD_LINES)))


# Cached, since every cited row of a file needs the same dialect.
_dialect = lru_cache(maxsize=8)(dialect_of)


def closest(corpus: Corpus, lines: Sequence[int], near: str) -> list[int]:
    """The lines, sorted so that those sharing most words with `near` come first."""
    wanted = word_starts(near)
    return sorted(lines, key=lambda n: -len(wanted & word_starts(line_text(corpus, n))))


@lru_cache(maxsize=64)
def word_starts(text: str) -> frozenset[str]:
    """Words cut to five letters, which stands in for stems in any language.

    A script without spaces gives its pairs of characters, padded to weigh as much as a word.
    """
    words = {word if word[0].isdigit() else word.casefold()[:5] for word in _WORD.findall(text)}
    return frozenset(words | {f"{pair}  " for pair in _PAIR.findall(text, overlapped=True)})


def keywords(text: str) -> frozenset[str]:
    """The `word_starts` that are too long for two texts to share by chance."""
    return frozenset(word for word in word_starts(text) if len(word) > 3)
