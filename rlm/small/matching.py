"""Where the words of a question stand in the tables: in names, and in cells."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from rlm.small.query.tables.sources import Field, TableSource
from rlm_tools.text.words import INNER_CAPITAL, STOP_WORDS, content_stems, split_words, stem, words
from rlm_tools.values.locales import months_named

MAX_CELL_CHARS = 300
YEARS = range(1900, 2100)
# A question names a row if it holds this share of the row's label.
NAMED_SHARE = 0.75
# A word of this many letters counts as named by one that holds it: "temp" by "temperature".
_SHARED_LETTERS = 4
_SHORT_CELL_WORDS = 4
# A word that fills this share of a column's cells is one of its categories, however many others it has.
_CATEGORY_SHARE = 0.005


class Match(NamedTuple):
    """The question's words at `span` are all or a part of `values` in a column, spelt there as `text`."""

    source: TableSource
    field: Field
    span: range
    text: str
    values: list[str]
    is_whole: bool


class _CellMatch(NamedTuple):
    """The question's words at `span` stand in the cell `value`, which spells them `text`."""

    value: str
    span: range
    text: str
    is_whole: bool


def stems(text: str) -> list[str]:
    return [stem(word) for word in split_words(text)]


def _split_and_whole(text: str) -> list[list[str]]:
    """A capital within a word starts a new one in netSales, but not in PayPal. So both are tried."""
    return [stems(text), list(map(stem, words(text)))] if INNER_CAPITAL.search(text) else [stems(text)]


def holds_in_a_row(whole: Sequence[str], part: Sequence[str]) -> bool:
    """Whether the words of `part` follow one another in `whole`."""
    return f" {' '.join(part)} " in f" {' '.join(whole)} "


def written_figures(text: str) -> set[float]:
    """The numbers in a text, without their signs and scale words."""
    return {float(figure.replace(",", "")) for figure in re.findall(r"\d[\d,]*(?:\.\d+)?", text)}


def months_in(text: str) -> set[int]:
    """The months that it names. A short word in lower case, such as "out", is one only by chance."""
    likely = [word for word in re.findall(r"[^\W\d]+", text) if len(word) > 3 or word[0].isupper()]
    return {month for word in likely for month in months_named(word).values()}


class Question:
    """`topics` are the stems of its words, without stop words. `pattern` quickly finds texts with any."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._words = words(text)
        self.stems = [stem(word) for word in self._words]
        self.topics = set(content_stems(text))
        starts = sorted({topic[:5].removesuffix("i") or topic for topic in self.topics})
        self.pattern = re.compile("|".join(map(re.escape, starts)) or "(?!)", re.IGNORECASE)

    def shared(self, text: str) -> set[str]:
        """The topics that `text` names."""
        own = set().union(*_split_and_whole(text))
        return {topic for each in own for topic in self.topics if _is_alike(each, topic)}

    def fit(self, name: str) -> float:
        """How much of a name the question holds, from 0 to 1."""
        split, *whole = _split_and_whole(name)
        # Taken for one word, rootWidth would be named in full by "width".
        is_asked_whole = any(self.topics & (set(each) - set(split)) for each in whole)
        return max(map(self._share_held, [split, *whole] if is_asked_whole else [split]))

    def _share_held(self, name: list[str]) -> float:
        own = [each for each in name if each not in STOP_WORDS] or name
        return sum(any(_is_alike(each, topic) for topic in self.topics) for each in own) / max(len(own), 1)

    def matches(self, sources: Sequence[TableSource]) -> list[Match]:
        """The best place for each run of the question's words, sought in whole columns."""
        names = {tuple(stems(name)) for source in sources for name in (source.name, *source.fields)}
        found = [
            match
            for source in sources
            for field in source.fields.values()
            if field.type == "text" and not field.is_inherited and not source.is_message(field)
            for match in self._in_column(source, field, names)
        ]
        found = [match for match in found if not self._is_there_by_chance(match)]
        found = [match for match in found if not self._is_glued_by_chance(match, found)]
        found.sort(key=self._rank)
        kept: list[Match] = []
        for match in found:
            if all(set(other.span).isdisjoint(match.span) for other in kept):
                kept.append(match)
        return sorted(kept, key=lambda match: match.span.start)

    def _rank(self, match: Match) -> tuple[float, ...]:
        """Of two columns that hold the words, the one of categories is likelier than the one of remarks."""
        rows = sum(match.field.values[value] for value in match.values)
        return -len(match.span), not match.is_whole, -self.fit(match.field.name), -rows

    def _is_there_by_chance(self, match: Match) -> bool:
        """Among thousands of titles or remarks, a common word or two always stand in some cell.

        They are meant only if the question names the column, or writes them as a name or a quote.
        """
        field = match.field
        if not field.has_many_words or self.fit(field.name) or self._is_marked(match.span):
            return False
        if field.holds_sentences:
            return len(match.span) <= 2
        rows = sum(field.values[value] for value in match.values)
        is_category = rows >= _CATEGORY_SHARE * field.values.total()
        # A user who starts the question with a capital would have copied the cell's capital too.
        lacks_capital = self.text[0].isupper() and match.text not in self.text and not match.text.islower()
        may_be_name = match.is_whole and not lacks_capital
        return len(match.span) == 1 and not is_category and not may_be_name

    def _is_marked(self, span: range) -> bool:
        """Whether these words are in quotes, or have a digit or a capital that starts no sentence."""
        pattern = r"[\W_]*".join(re.escape(self._words[at]) for at in span)
        written = re.search(rf"(?<!\w){pattern}(?!\w)", self.text, re.IGNORECASE)
        if not written:
            return True  # The question spells them in another way, as with an accent.
        before = self.text[: written.start()]
        letters = written[0] if before.rstrip()[-1:] not in ("", ".", "?") else written[0][1:]
        return before.endswith(tuple("\"'`“‘„«")) or not letters.islower() or bool(re.search(r"\d", letters))

    def _is_glued_by_chance(self, match: Match, found: Sequence[Match]) -> bool:
        """Whether "12 north" fits a code such as 12NORTH, while "north" is a whole cell elsewhere."""
        is_glued = len(match.span) > 1 and match.text.isalnum()
        if not is_glued or match.text.casefold() in self.text.casefold():
            return False
        return any(other.is_whole and set(other.span) < set(match.span) for other in found)

    def _in_column(self, source: TableSource, field: Field, names: set[tuple[str, ...]]) -> Iterator[Match]:
        """A match for each run of the question's words. `names` has the stems of all tables and columns."""
        is_level = bool(source.templates) and field.name == "level"
        by_span: dict[range, list[_CellMatch]] = {}
        texts = (value for value in field.values if isinstance(value, str))
        for cell in filter(None, map(self._in_cell, texts)):
            run = tuple(self.stems[cell.span.start : cell.span.stop])
            # Words that name a column are likelier to mean the column than a cell.
            names_column = (run in names and not is_level) or set(run) <= set(stems(field.name))
            if not names_column:
                by_span.setdefault(cell.span, []).append(cell)
        for span, cells in by_span.items():
            whole = [cell.value for cell in cells if cell.is_whole]
            if whole or any(self._means_part(cell, names) for cell in cells):
                values = whole or [cell.value for cell in cells]
                yield Match(source, field, span, cells[0].text, values, bool(whole))

    def _in_cell(self, value: str) -> _CellMatch | None:
        """The longest run of the question's words in the cell. Of a part, without stop words at its ends."""
        if len(value) > MAX_CELL_CHARS or not self.pattern.search(_plain(value)):
            return None
        own_words = words(value)
        span, start = _longest_run(self.stems, [stem(word) for word in own_words])
        is_whole = len(span) == len(own_words)
        if all(self._words[at] in STOP_WORDS for at in span):
            return None
        while not is_whole and self._words[span.start] in STOP_WORDS:
            span, start = span[1:], start + 1
        while not is_whole and self._words[span[-1]] in STOP_WORDS:
            span = span[:-1]
        written = re.search(r"[\W_]*".join(map(re.escape, own_words[start : start + len(span)])), value, re.I)
        return _CellMatch(value, span, written[0] if written else value, is_whole)

    def _means_part(self, cell: _CellMatch, names: set[tuple[str, ...]]) -> bool:
        """Whether a part of a cell is likely meant. One word of it often stands there by chance."""
        value, span, text, _ = cell
        named = {each for name in names for each in name}
        if all(self.stems[at] in named or self._words[at].isdigit() for at in span):
            return False
        if len(span) > 1:
            return True
        # A user who starts the question with a capital would have given a name one too.
        is_common_word = text[0].isupper() and self.text[0].isupper() and self._words[span.start] in self.text
        return len(words(value)) <= _SHORT_CELL_WORDS and len(text) > 2 and not is_common_word


def _plain(value: str) -> str:
    return value if value.isascii() else " ".join(stems(value))


def _is_alike(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return one == other or (len(short) >= _SHARED_LETTERS and short in long)


def _longest_run(asked: Sequence[str], own: Sequence[str]) -> tuple[range, int]:
    """The longest run of `asked` that stands in `own`, and where it starts there."""
    start, first, length = SequenceMatcher(None, own, asked, autojunk=False).find_longest_match()
    return range(first, first + length), start
