"""The sentences of a text that hold figures, as tokens that can be compared."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix
from typing import NamedTuple

import regex

from rlm.small.matching import YEARS
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import record_nothing
from rlm_tools.tables.text_tables import TextTables
from rlm_tools.text.scan import matching_lines
from rlm_tools.text.words import STOP_WORDS, stem, unaccented, words
from rlm_tools.values.dates import find_dates
from rlm_tools.values.locales import scale_named
from rlm_tools.values.numbers import FoundNumber, find_numbers

# How many lines are compared: those of the rarest words. A common word tells no series from the rest.
COMPARED_LINES = 5000
SENTENCE_TOKENS = 60

# The keys of tokens that may differ within one wording. No word has such a key.
MONEY, PERCENT, NUMBER = FIGURES = ("<money>", "<percent>", "<number>")
DATE, CODE = "<date>", "<code>"

_TOKEN = regex.compile(r"\d+|[\p{L}\p{M}]+|\S")
_NEXT_WORD = regex.compile(r" (\p{Lu}\pL{2,}|\pL{6,})")
# In lower case, a short name of a month is likelier an English word, such as "set" or "out".
_MONTH = r"(?:\p{Lu}\pL{2,}|\pL{4,})"
_DAY_AND_WORD = regex.compile(rf"(?<![\w.,$€£])\d\d?\.? {_MONTH}|\b{_MONTH} \d\d?(?![.,]?\w)")


class SentencePart(NamedTuple):
    """`key` is the text in lower case, or else its kind."""

    key: str
    start: int
    end: int


@dataclass(frozen=True)
class FigureSentence:
    text: str
    tokens: tuple[SentencePart, ...]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(token.key for token in self.tokens)

    def written(self, places: range) -> str:
        """The text of a run of tokens."""
        return self.text[self.tokens[places[0]].start : self.tokens[places[-1]].end] if places else ""


def anchors_of(text: str) -> list[str]:
    """The start that each word shares with its stem, to find its other forms too. Skips stop words."""
    starts = []
    for word in words(text):
        if word.isalpha() and word not in STOP_WORDS:
            shared = commonprefix([unaccented(word), stem(word)])  # noqa: RUF071
            starts.append(word[: len(shared)] or word)
    return sorted(set(starts))


def rare_anchors(corpus: Corpus, anchors: Sequence[str]) -> list[str]:
    """The rarest first, and as many as keep their lines few enough to compare."""
    lines = {
        anchor: matching_lines(corpus, regex.compile(anchor, regex.IGNORECASE), limit=COMPARED_LINES + 1)
        for anchor in anchors
    }
    kept: list[str] = []
    compared: set[int] = set()
    for anchor in sorted(filter(lines.get, lines), key=lambda anchor: len(lines[anchor])):
        compared.update(lines[anchor])
        if len(compared) <= COMPARED_LINES:
            kept.append(anchor)
    return kept


def statements_with(corpus: Corpus, anchors: Sequence[str]) -> list[FigureSentence]:
    """In the order of the text, with repeats."""
    texts = TextTables(corpus, record_nothing).sentences("|".join(anchors))["text"] if anchors else []
    with_digits = (str(text) for text in texts if re.search(r"\d", str(text)))
    found = (
        FigureSentence(text, _tokens(text)) for text in with_digits if not text.startswith(("|", "# ", "##"))
    )
    return [
        each for each in found if len(each.tokens) <= SENTENCE_TOKENS and set(FIGURES).intersection(each.keys)
    ]


def is_year(figure: str) -> bool:
    return figure.isdecimal() and int(figure) in YEARS


def _tokens(text: str) -> tuple[SentencePart, ...]:
    plain = (SentencePart(CODE if m[0].isdigit() else m[0].lower(), *m.span()) for m in _TOKEN.finditer(text))
    kept: list[SentencePart] = []
    # Of two that overlap, the earlier kind wins.
    for token in (*_dates_and_figures(text), *plain):
        if all(token.end <= other.start or other.end <= token.start for other in kept):
            kept.append(token)
    return tuple(sorted(kept, key=lambda token: token.start))


def _dates_and_figures(text: str) -> list[SentencePart]:
    dates, numbers = find_dates(text), find_numbers(text)
    # "On 12 May 1200 visitors came" has a figure, and no year.
    if suspect := [date for date in dates if date.value.year not in YEARS or not numbers]:
        masked = text
        for _, start, end, _ in suspect:
            masked = masked[:start] + regex.sub(r"\pL", "x", masked[start:end]) + masked[end:]
        if numbers := find_numbers(masked):
            dates = [date for date in dates if date not in suspect]
    tokens = [SentencePart(DATE, date.start, date.end) for date in dates]
    # In a sentence with no other figure, the 12 of "April 12" may be April's figure and not a day.
    if sum(not is_year(text[each.start : each.end]) for each in numbers) > 1:
        tokens += _days(text)
    return [*tokens, *(_figure(text, number) for number in numbers)]


def _days(text: str) -> Iterator[SentencePart]:
    """Dates without a year."""
    for found in _DAY_AND_WORD.finditer(text, overlapped=True):
        if any(date.start == 0 for date in find_dates(f"{found[0]} 2000")):
            yield SentencePart(DATE, *found.span())


def _figure(text: str, number: FoundNumber) -> SentencePart:
    # Brackets that may be an aside belong to the wording.
    inset = int(text[number.start] == "(" and (number.value > 0 or bool(number.doubt)))
    end = number.end - inset
    # A scale in another language, which a cell may have and running text may not.
    if (word := _NEXT_WORD.match(text, end)) and scale_named(word[1]):
        end = word.end()
    return SentencePart(_kind(number), number.start + inset, end)


def _kind(number: FoundNumber) -> str:
    if number.currency:
        return MONEY
    return PERCENT if number.unit == "%" else NUMBER
