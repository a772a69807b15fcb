"""Looks up the figures, names and quotes that the model typed into its answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

import regex
from pydantic import JsonValue

from rlm.provenance.origin import Origin
from rlm.review.conversions import converted_from, scaled_from
from rlm.review.days import Day, find_days, lone_months, lone_numbers
from rlm.review.figures import values_in, worked_out_from
from rlm.review.literals import Literals
from rlm.review.mentions import Mention, mentions
from rlm.review.names import has_initials, has_name, is_name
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
    A "block" is set like a quote, but may not be meant as one.

    `supported` has the figures that were read or computed; a date or an identifier counts as 0.
    """

    def __init__(self, seen: Seen, origin: Origin, value: JsonValue) -> None:
        self.statements: list[Statement] = []
        self.missing: defaultdict[str, list[str]] = defaultdict(list)
        self.supported: list[float] = []
        # The figures that stand on a line as they are, each with that line.
        self.copied: list[tuple[str, int]] = []
        self.seen = seen
        # Whether a missing date may follow from what was read.
        self.may_be_relative = False
        self._literals = Literals(origin)
        # Figures that need no source here. The constants of arithmetic are left to `Operands`.
        self._exempt = {0, *seen.asked, *self._literals.operands}
        if any(map(_has_letters, leaves(value))):
            self._exempt |= {*seen.given, *self._literals.durations(), *_ranks(str(value))}
        parts = _parts_of(value) if origin.typed else []
        for part in parts or [value]:
            self._check_statement(part)
        if isinstance(value, list):
            self._check_added_items(len(value))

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

    def _check_statement(self, part: JsonValue) -> None:
        statement = Statement(_as_text(part))
        for leaf in leaves(part):
            self._look_up(str(leaf), self._typed_in(leaf, statement), statement)
        if statement.typed and _has_letters(statement.text):
            statement.supports += self.seen.sources(statement.text, statement.supports)
        if statement.typed or len(self.statements) < _MAX_COMPUTED_STATEMENTS:
            self.statements.append(statement)

    def _check_added_items(self, items: int) -> None:
        """An item typed into a mostly computed list looks like a result, so any word is checked as a name."""
        added = [one for one in self.statements if one.typed and not one.supports]
        if 2 * len(added) >= items:
            return
        for one in added:
            if one.text.isalpha():
                self._search_files(Mention("name", one.text, 0, 0), one)

    def _typed_in(self, leaf: float | str, statement: Statement) -> list[Mention]:
        """The mentions to look up in a number or a text. Computed values and copied rows need no check."""
        if not isinstance(leaf, str):
            if self._literals.has_number(abs(leaf)):
                return [Mention.of(leaf)]
            self.supported.append(abs(leaf))
            return []
        if self._literals.has_text(leaf):
            statement.typed = True
            return [] if self._was_copied(leaf, statement) else self._mentions_typed_in(leaf)
        if self._literals.may_be_part_of(leaf):
            return self._mentions_typed_in(leaf)
        if any(map(str.isdigit, leaf)):
            self.supported.append(0)
        return []

    def _was_copied(self, text: str, statement: Statement) -> bool:
        if not _has_letters(text) or len(text) > _MAX_COPIED_CHARS:
            return False
        if row := self.seen.find(partial(has_quote, quote=text), statement.text):
            statement.supports.append(row)
            self.supported += values_in(text)
        return bool(row)

    def _mentions_typed_in(self, text: str) -> list[Mention]:
        typed = []
        for one in mentions(text):
            if not self._literals.has_mention(one):
                self.supported += [figure.value for figure in one.figures[:1]]
            elif one.kind != "word":
                typed.append(one)
            elif is_name(one.text, text, one.start, self.seen.question):
                typed.append(one._replace(kind="name"))
        return typed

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
        # Arithmetic gives nearly anything, so only the plain and the fullest reading are tried.
        for figure in dict.fromkeys([*mention.figures[:1], *mention.figures[-1:]]):
            if any(worked_out_from(figure, [pair], is_percent) for pair in pairs):
                self._accept(mention, statement, Support())
                return True
            support = self.seen.worked_out(figure, is_percent, statement.text, statement.lines)
            if support := support or self.seen.line_number(figure):
                self._accept(mention, statement, support)
                return True
        corpus, cited, at = self.seen.corpus, self.seen.cited_lines, mention.start
        lines = converted_from(corpus, text, at, cited) or scaled_from(corpus, text[at : at + 40], cited)
        if lines:
            self._accept(mention, statement, Support(lines))
        return bool(lines)

    def _search_files(self, mention: Mention, statement: Statement) -> None:
        """The last resort, for anything but a figure: almost any number occurs somewhere in a file."""
        corpus, text = self.seen.corpus, mention.text
        if mention.kind == "place" and self._is_real_place(mention, statement):
            return
        if mention.stands_in(self.seen.question):
            return
        if mention.kind == "name":
            if not (has_name(corpus, text) or any(has_initials(row.text, text) for row in self.seen.cited)):
                self.missing["name"].append(text)
        elif not mention.figures and (places := find_quote(corpus, text)):
            statement.supports.append(Support([places[0][0]]))
        elif mention.kind == "date" and mention.day:
            self._check_unread_date(mention, mention.day, statement)
        elif mention.kind == "quote" and self._may_be_no_quote(mention, statement):
            self.missing["block"].append(text)
            self._look_up(text, [one for one in mentions(text) if one.figures], statement)
        else:
            self.missing[mention.kind].append(text)

    def _may_be_no_quote(self, mention: Mention, statement: Statement) -> bool:
        """It may be the model's own note, or a phrase that it searched for in vain."""
        is_block = statement.text.startswith(">") and mention.start == 0
        return is_block or mention.stands_in(self.seen.filters)

    def _is_real_place(self, mention: Mention, statement: Statement) -> bool:
        if not (line := line_at(self.seen.corpus, mention.text)):
            return self._was_read(mention, statement)
        statement.supports.append(Support([line]))
        if not self.seen.has_line(line):
            self.missing["unseen"].append(mention.text)
        return True

    def _check_unread_date(self, mention: Mention, day: Day, statement: Statement) -> None:
        """Its month may stand apart from its day, such as in a heading above "on the 21st"."""
        seen, near = self.seen, statement.text
        number = None if day.year else seen.find(lambda text: day.day in lone_numbers(text), near)
        if number and seen.find(lambda text: day.month in lone_months(text), near):
            self._accept(mention, statement, number)
        # A date that code filtered by is no claim, unless it is all that the answer says.
        elif not (self.supported and mention.stands_in(seen.filters)):
            self.missing["figure"].append(mention.text)
            self.may_be_relative |= bool(number) or seen.may_lead_to(day)


def leaves(value: JsonValue) -> Iterator[float | str]:
    """The numbers and texts in a value. Keys are labels, not findings."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield value


def _parts_of(value: JsonValue) -> Sequence[JsonValue]:
    if isinstance(value, str):
        return sentences(value, whole_quotes=True)
    return value if isinstance(value, list) else []


def _has_letters(leaf: float | str) -> bool:
    return isinstance(leaf, str) and any(map(str.isalpha, leaf))


def _ranks(text: str) -> list[int]:
    """The first column of a table, if it only numbers the rows."""
    numbers = list(map(int, _RANK.findall(text)))
    return numbers if numbers == list(range(1, len(numbers) + 1)) else []


def _as_text(value: JsonValue) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    return ", ".join(map(_as_text, value)) if isinstance(value, list) else str(value)
