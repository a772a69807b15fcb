"""Looks up the figures, names and quotes that the model typed into its answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

import regex
from pydantic import JsonValue

from rlm.provenance.origin import Origin
from rlm.review.days import Day, find_days
from rlm.review.figures import values_in, worked_out_from
from rlm.review.mentions import Mention, mentions
from rlm.review.names import has_name, is_name
from rlm.review.quotes import find_quote, has_quote, line_at
from rlm.review.replies import sentences
from rlm.review.seen import Seen, Support, line_text, lines_of

MARK = " [unverified]"
_MAX_COMPUTED_STATEMENTS = 200
_MAX_COPIED_CHARS = 1000
_MORE_DIGITS = regex.compile(r" \d{3}(?!\d)")
_RANK = regex.compile(r"(?m)^\| *(\d+) *\|")
_PERCENT = ("%", "％", "٪")


@dataclass
class Statement:
    """A sentence of a text or an item of a list, with what it rests on. `typed` is False if code gave it."""

    text: str
    supports: list[Support] = field(default_factory=list)
    typed: bool = False

    @property
    def lines(self) -> list[int]:
        return lines_of(self.supports)

    @property
    def outputs(self) -> list[str]:
        return list(dict.fromkeys(support.output for support in self.supports if support.output))


class Grounding:
    """`missing` lists what was not found, by kind. An "unseen" place exists, but the model never read it.
    A "block" stands after ">", and may be a quote or the model's own note.

    `supported` has the figures that were read or computed; a date or an identifier counts as 0.
    """

    def __init__(self, seen: Seen, origin: Origin, value: JsonValue) -> None:
        self.statements: list[Statement] = []
        self.missing: defaultdict[str, list[str]] = defaultdict(list)
        self.supported: list[float] = []
        # The figures that stand on a line as they are, each with that line.
        self.copied: list[tuple[str, int]] = []
        self.seen = seen
        # Whether a missing date may be a cited line's "tomorrow".
        self.may_be_relative = False
        texts = [one.value for one in origin.typed if isinstance(one.value, str) and not one.is_operand]
        numbers = [one for one in origin.typed if not isinstance(one.value, str)]
        self._typed_texts = [text.casefold() for text in texts]
        # Code that the model suggests has names of its own.
        self._typed_code = " ".join(regex.findall(r"(?s)```.*?```", " ".join(self._typed_texts)))
        written = [mention for text in texts for mention in mentions(text)]
        self._typed_figures = {one.value for mention in written for one in mention.figures}
        self._typed_mentions = {mention.text.casefold() for mention in written}
        self._typed_numbers = {abs(float(one.value)) for one in numbers if one.role == "value"}
        if origin.sites:
            self._typed_numbers.discard(1)
        # Figures that need no source here. The constants of arithmetic are left to `Operands`.
        self._exempt = {0, *seen.asked, *(float(one.value) for one in numbers if one.is_operand)}
        if any(isinstance(leaf, str) and any(map(str.isalpha, leaf)) for leaf in leaves(value)):
            self._exempt |= {*seen.given, *_durations(" ".join(texts)), *_ranks(str(value))}
        self._check_statements(value, origin)

    @property
    def supports(self) -> list[Support]:
        return [support for statement in self.statements for support in statement.supports]

    def marked(self, value: JsonValue) -> JsonValue:
        """The value with a mark on each unsupported figure."""
        figures = self.missing["figure"]
        if isinstance(value, dict):
            return {key: self.marked(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.marked, value))
        if not isinstance(value, str):
            return f"{value}{MARK}" if str(value) in figures else value
        for one in reversed(mentions(value) if figures else []):
            # Of "16 680", only the end is marked.
            if one.text in figures and not _MORE_DIGITS.match(value, one.end):
                end = one.end + value.startswith(_PERCENT, one.end)
                value = value[:end] + MARK + value[end:]
        return value

    def _check_statements(self, value: JsonValue, origin: Origin) -> None:
        parts: Sequence[JsonValue] = []
        if origin.typed and isinstance(value, list | str):
            parts = value if isinstance(value, list) else sentences(value, whole_quotes=True)
        for part in parts or [value]:
            statement = Statement(_as_text(part))
            for leaf in leaves(part):
                self._look_up(str(leaf), self._typed_in(leaf, statement), statement)
            if statement.typed and any(map(str.isalpha, statement.text)):
                statement.supports += self.seen.sources(statement.text, statement.supports)
            if statement.typed or len(self.statements) < _MAX_COMPUTED_STATEMENTS:
                self.statements.append(statement)
        # An item typed into a mostly computed list looks like a result, so check any word as a name.
        added = [one for one in self.statements if one.typed and not one.supports]
        if isinstance(value, list) and len(added) < len(value) / 2:
            for one in (one for one in added if one.text.isalpha()):
                self._search_files(Mention("name", one.text, 0, 0), one)

    def _typed_in(self, leaf: float | str, statement: Statement) -> list[Mention]:
        """The mentions to look up in a number or a text. Computed values and copied rows need no check."""
        if not isinstance(leaf, str):
            if self._is_typed_number(abs(leaf)):
                return [Mention.of(leaf)]
            self.supported.append(abs(leaf))
            return []
        if any(leaf.casefold() in typed for typed in self._typed_texts):
            statement.typed = True
            may_be_copied = any(map(str.isalpha, leaf)) and len(leaf) <= _MAX_COPIED_CHARS
            if may_be_copied and (row := self.seen.find(partial(has_quote, quote=leaf), statement.text)):
                statement.supports.append(row)
                self.supported += values_in(leaf)
                return []
        elif not (self._typed_numbers or any(typed in leaf.casefold() for typed in self._typed_mentions)):
            if any(map(str.isdigit, leaf)):
                self.supported.append(0)
            return []
        return self._mentions_typed_in(leaf)

    def _mentions_typed_in(self, text: str) -> list[Mention]:
        found = mentions(text)
        self.supported += [one.figures[0].value for one in found if one.figures and not self._is_typed(one)]
        return [
            one._replace(kind="name") if one.kind == "word" else one
            for one in filter(self._is_typed, found)
            if one.kind != "word" or is_name(one.text, text, one.start, self.seen.question)
        ]

    def _is_typed_number(self, number: float) -> bool:
        """Whether the model typed this number, or a fraction that rounds to it."""
        fractions = [typed for typed in self._typed_numbers if typed % 1]
        return number in self._typed_numbers or any(abs(number - typed) <= 0.5 for typed in fractions)

    def _is_typed(self, mention: Mention) -> bool:
        if values := [figure.value for figure in mention.figures]:
            return any(value in self._typed_figures or self._is_typed_number(value) for value in values)
        return any(mention.text.casefold() in typed for typed in self._typed_texts)

    def _look_up(self, text: str, typed: list[Mention], statement: Statement) -> None:
        """Try what the model read, then arithmetic on that, and last the whole of the files."""
        statement.typed |= bool(typed)
        left = [one for one in typed if one.kind == "place" or not self._was_read(one, statement)]
        # Twice, since a total may stand before its parts.
        for _ in range(2):
            for one in list(left):
                sound = [other for other in typed if other not in left and other.figures]
                if one.kind == "figure" and self._follows(one, text, statement, sound):
                    left.remove(one)
        for mention in left:
            self._search_files(mention, statement)

    def _was_read(self, mention: Mention, statement: Statement) -> bool:
        if not (support := self.seen.mention(mention, statement.text)):
            return False
        self._accept(mention, statement, support)
        if mention.figures:
            self.copied += [(mention.text, n) for n in support.lines]
        if mention.day and mention.day.year and not self._has_year(mention.day.year, support):
            self.missing["name"].append(str(mention.day.year))
        return True

    def _has_year(self, year: int, support: Support) -> bool:
        """A line may give a day without its year. That is then one of the files', or the next."""
        corpus = self.seen.corpus
        texts = [support.output, *(line_text(corpus, n) for n in support.lines)]
        if year in self.seen.asked or any(one.day.year == year for text in texts for one in find_days(text)):
            return True
        return has_name(corpus, str(year)) or has_name(corpus, str(year - 1))

    def _accept(self, mention: Mention, statement: Statement, support: Support) -> None:
        statement.supports.append(support)
        if mention.figures or any(map(str.isdigit, mention.text)):
            self.supported.append(mention.figures[0].value if mention.figures else 0)

    def _follows(self, mention: Mention, text: str, statement: Statement, sound: Sequence[Mention]) -> bool:
        """Whether a figure follows from the nearest `sound` ones, the last few supported ones, or rows."""
        is_percent = text[mention.end :].lstrip().startswith(_PERCENT) or "%" in self.seen.question
        stated = [*self.supported[-3:], *sorted(self.seen.asked)[:1]] if self.supported else []
        nearest = sorted(sound, key=lambda other: abs(other.start - mention.start))[:4]
        pairs = [*combinations(stated, 2), *combinations([other.figures[0].value for other in nearest], 2)]
        # The 21 of "21 billion" is not excused by a 21 million.
        scaled = [figure for figure in mention.figures if figure.decimals < 0]
        if any(figure.value in self._exempt for figure in scaled or mention.figures):
            return True
        for figure in mention.figures:
            if any(worked_out_from(figure, [pair], is_percent) for pair in pairs):
                self._accept(mention, statement, Support())
                return True
            support = self.seen.worked_out(figure, is_percent, statement.text, statement.lines)
            if support := support or self.seen.line_number(figure):
                self._accept(mention, statement, support)
                return True
        return False

    def _search_files(self, mention: Mention, statement: Statement) -> None:
        """The last resort, for anything but a figure: almost any number occurs somewhere in a file."""
        seen, text, kind = self.seen, mention.text, mention.kind
        if kind == "place" and (line := line_at(seen.corpus, text)):
            statement.supports.append(Support([line]))
            if not seen.has_line(line):
                self.missing["unseen"].append(text)
        elif mention.stands_in(seen.question) or (kind == "place" and self._was_read(mention, statement)):
            return
        elif kind == "date" and mention.day and (support := seen.date_worked_out(mention.day)):
            self._accept(mention, statement, support)
        elif kind != "name" and not mention.figures and (places := find_quote(seen.corpus, text)):
            statement.supports.append(Support([places[0][0]]))
        elif kind == "date" and mention.day:
            self._miss_date(mention, mention.day)
        elif kind == "quote" and statement.text.startswith(">") and mention.start == 0:
            self.missing["block"].append(text)
        elif not (kind == "name" and (text.casefold() in self._typed_code or has_name(seen.corpus, text))):
            self.missing[kind].append(text)

    def _miss_date(self, mention: Mention, day: Day) -> None:
        """A date that code filtered by is no claim, unless it is all that the answer says."""
        if not (self.supported and mention.stands_in(self.seen.filters)):
            self.missing["figure"].append(mention.text)
            self.may_be_relative |= self.seen.is_near_cited(day)


def leaves(value: JsonValue) -> Iterator[float | str]:
    """The numbers and texts in a value. Keys are labels, not findings."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield value


def _durations(text: str) -> set[int]:
    """The minutes between any two of the first few times of day in a text."""
    times = {60 * int(hour) + int(minute) for hour, minute in regex.findall(r"\b(\d\d?):(\d\d)", text)[:8]}
    return {abs(one - other) for one, other in combinations(times, 2)}


def _ranks(text: str) -> list[int]:
    """The first column of a table, if it only numbers the rows."""
    numbers = list(map(int, _RANK.findall(text)))
    return numbers if numbers == list(range(1, len(numbers) + 1)) else []


def _as_text(value: JsonValue) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    return ", ".join(map(_as_text, value)) if isinstance(value, list) else str(value)
