"""Looks up the figures, names and quotes that the model typed into its answer."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import regex
from pydantic import JsonValue

from rlm.provenance.locate import matches
from rlm.provenance.origin import Origin
from rlm.review.figures import Figure, asked_values, follows, readings, values_in
from rlm.review.lookup import find_quote, holder, source_named
from rlm.review.mentions import Mention, mentions
from rlm.review.operands import Operands
from rlm.review.replies import sentences
from rlm.review.seen import Seen, Support, same_day
from rlm_tools.values.dates import find_dates

MARK = " [unverified]"
_MAX_STATEMENTS = 200


@dataclass
class Statement:
    """A sentence of a text or an item of a list, with what it rests on. `typed` is False if code gave it."""

    text: str
    supports: list[Support] = field(default_factory=list)
    typed: bool = False

    @property
    def lines(self) -> list[int]:
        return list(dict.fromkeys(n for support in self.supports for n in support.lines))


class Grounding:
    """`marked` is the value with a mark on each of `figures`. Those, and `names`, stand nowhere.

    `given` are figures that need no source of their own, as long as the answer has some other.
    """

    def __init__(
        self, seen: Seen, question: str, origin: Origin, value: JsonValue, given: Collection[float] = ()
    ) -> None:
        self.statements: list[Statement] = []
        self.figures: list[str] = []
        self.names: list[str] = []
        self.misquotes: list[str] = []
        # The figures that were read or computed. A date or a code counts as 0.
        self.sound: list[float] = []
        self.only_given: list[str] = []
        self._looked_up: set[str] = set()
        self._seen, self._question, self._given = seen, question, given
        self._texts = [one.value for one in origin.typed if isinstance(one.value, str) and not one.is_operand]
        self._written = {one.value for text in self._texts for m in mentions(text) for one in m.figures}
        self._texts = [text.casefold() for text in self._texts]
        numbers = [one for one in origin.typed if not isinstance(one.value, str)]
        self._numbers = {abs(float(one.value)) for one in numbers if one.role == "value"}
        if origin.sites:
            self._numbers.discard(1)
        # A constant of the arithmetic is judged as that, also where the text repeats it.
        self._free = {0, *asked_values(question), *(float(one.value) for one in numbers if one.is_operand)}
        self.marked = self._check(value) if origin.typed else self._statement(value, look_up=False)
        is_computed = not any(statement.typed for statement in self.statements)
        self.operands = Operands(seen, question, origin)
        self.operands.check(self.supports, is_computed)

    @property
    def supports(self) -> list[Support]:
        return [*(support for one in self.statements for support in one.supports), *self.operands.supports]

    def _check(self, value: JsonValue) -> JsonValue:
        if isinstance(value, list) and value:
            return [self._statement(item) for item in value]
        if not (isinstance(value, str) and (parts := sentences(value, whole_quotes=True))):
            return self._statement(value)
        marked, rest = "", value
        for sentence in parts:
            before, _, rest = rest.partition(sentence)
            marked += f"{before}{self._statement(sentence)}"
        return marked + rest

    def _statement(self, value: JsonValue, look_up: bool = True) -> JsonValue:
        statement = Statement(_as_text(value))
        marked = self._walk(value, statement) if look_up else value
        if statement.typed and any(map(str.isalpha, statement.text)):
            statement.supports += self._seen.sources(statement.text, statement.lines)
        if statement.typed or len(self.statements) < _MAX_STATEMENTS:
            self.statements.append(statement)
        return marked

    def _walk(self, value: JsonValue, statement: Statement) -> JsonValue:
        if isinstance(value, dict):
            return {key: self._walk(item, statement) for key, item in value.items()}
        if isinstance(value, list):
            return [self._walk(item, statement) for item in value]
        if isinstance(value, str):
            return self._text(value, statement)
        if value is None or isinstance(value, bool):
            return value
        if not self._is_typed_number(abs(value)):
            self.sound.append(abs(value))
            return value
        statement.typed = True
        return value if self._figure(str(value), [Figure.of(value)], statement) else f"{value}{MARK}"

    def _text(self, text: str, statement: Statement) -> str:
        folded = text.casefold()
        if any(folded in typed for typed in self._texts):
            statement.typed = True
            if support := self._seen.copied(text, self._near(statement)):
                statement.supports.append(support)
                self.sound += values_in(text)
                return text
        elif not (self._numbers or any(typed.strip() in folded for typed in self._texts)):
            self.sound += [0] if any(map(str.isdigit, text)) else []
            return text
        found = mentions(text, self._question)
        self.sound += [one.figures[0].value for one in found if one.figures and not self._is_typed(one)]
        figures = [one for one in found if one.kind in ("figure", "date") and self._is_typed(one)]
        # Those that were read go first, since the others may be worked out from them.
        unread = [one for one in figures if not self._is_read(one, statement)]
        for one in {one.text: one for one in found}.values():
            if one.kind not in ("figure", "date") and self._is_typed(one):
                self._word(one, statement)
        for end in reversed([one.end for one in unread if not self._follows(one, text, statement)]):
            end += text[end : end + 1] == "%"
            text = text[:end] + MARK + text[end:]
        return text

    def _is_typed_number(self, number: float) -> bool:
        return any(number == typed or (typed % 1 and abs(number - typed) <= 0.5) for typed in self._numbers)

    def _is_typed(self, mention: Mention) -> bool:
        if figures := mention.figures:
            return any(one.value in self._written or self._is_typed_number(one.value) for one in figures)
        return any(mention.text.casefold() in typed for typed in self._texts)

    def _is_read(self, mention: Mention, statement: Statement) -> bool:
        near, figures = self._near(statement), mention.figures
        statement.typed = True
        if figures:
            support = next(filter(None, (self._seen.figure(figure, near) for figure in figures)), None)
        else:
            support = self._seen.find(holder(mention.text), near)
            support = support or self._seen.find(same_day(mention.text), near)
        if support:
            statement.supports.append(support)
            self.sound.append(figures[0].value if figures else 0)
        return support is not None

    def _follows(self, mention: Mention, text: str, statement: Statement) -> bool:
        before, after = text[: mention.start], text[mention.end :]
        if figures := mention.figures:
            # The day of "4 March" or "3月4日".
            by_name = regex.match(r"\.? ?[\p{Lu}\p{Lo}]", after) or regex.search(r"\p{Lu}\w+ $", before)
            if by_name and any(figures[0].value in (day.day, day.month) for day in self._seen.dates):
                return True
            return self._figure(mention.text, figures, statement, after.lstrip().startswith(("%", "％")))
        if holder(mention.text)(self._question) or same_day(mention.text)(self._question):
            return True
        # A range, a fraction or a time of day.
        parts = regex.split("[-/:,]", regex.sub(":(00|59)", "", mention.text))
        if mention.kind == "figure" and all(map(readings, parts)):
            founded = [self._figure(part, readings(part), statement) for part in parts]
            return all(founded)
        if places := find_quote(self._seen.corpus, mention.text):
            statement.supports.append(Support([places[0][0]]))
            return True
        self.figures.append(mention.text)
        return False

    def _figure(self, text: str, figures: list[Figure], statement: Statement, percent: bool = False) -> bool:
        seen, near, percent = self._seen, self._near(statement), percent or "%" in self._question
        for figure in figures:
            if support := seen.figure(figure, near):
                break
            if figure.value in self._free or (self.sound[1:] and follows(figure, [self.sound[-4:]], percent)):
                return True
            if support := seen.worked_out(figure, percent) or seen.line_number(figure):
                break
            if support := seen.unseen(figure, f"{self._question} {statement.text}"):
                break
        if support:
            statement.supports.append(support)
            self.sound.append(figure.value)
            return True
        is_given = any(figure.value in self._given for figure in figures)
        (self.only_given if is_given else self.figures).append(text)
        return is_given

    def _word(self, mention: Mention, statement: Statement) -> None:
        corpus, text = self._seen.corpus, mention.text
        statement.typed = True
        if mention.kind == "place" and (line := self._line_at(text)):
            statement.supports.append(Support([line]))
        elif support := self._seen.find(holder(text), self._near(statement)):
            statement.supports.append(support)
            self.sound += [0] if mention.kind == "code" else []
        elif holder(text)(self._question) or source_named(corpus, text) is not None:
            return
        elif mention.kind not in ("quote", "place"):
            if text not in self._looked_up and not self._is_known(text):
                self.names.append(text)
            self._looked_up.add(text)
        elif places := find_quote(corpus, text):
            statement.supports.append(Support([places[0][0]]))
        else:
            self.misquotes.append(f'The {mention.kind} "{text[:200]}" is not in the files.')

    def _line_at(self, place: str) -> int | None:
        name, _, lines = place.rpartition(":")
        if (source := source_named(self._seen.corpus, name)) is None:
            return None
        return self._seen.corpus.line_at(source, int(lines.partition("-")[0]))

    def _is_known(self, name: str) -> bool:
        """Whether the question, the files or their names have it, perhaps with another ending."""
        seen = self._seen
        if any(map(str.isdigit, name)):
            # FY2023 and p99 only put letters before a figure.
            number = regex.fullmatch(r"\p{L}{1,3}(\d{2,4})", name)
            if number and (int(number[1]) in self._free or seen.figure(Figure.of(number[1]), name)):
                return True
            return bool(find_quote(seen.corpus, name))
        if any(
            month.value.month == day.month for month in find_dates(f"1 {name} 2000") for day in seen.dates
        ):
            return True
        root = name[: max(5, len(name) - 2)] if name.isalpha() else name
        # The files are searched as bytes, where only ASCII has cases.
        cases = {root} if root.isascii() else {root, root.lower(), root.capitalize(), root.upper()}
        forms = "|".join(map(regex.escape, cases))
        pattern = rf"(?:{forms})(?<![a-z](?:{forms}))[a-z]{{0,{len(name) - len(root) + 1}}}(?![a-z])"
        titles = " ".join([self._question, *(source.name for source in seen.corpus.sources)])
        return bool(regex.search(pattern, titles, regex.I)) or any(matches(seen.corpus, pattern.encode()))

    def _near(self, statement: Statement) -> str:
        return statement.text if len(statement.text.split()) > 3 else f"{self._question} {statement.text}"


def leaves(value: JsonValue) -> Iterator[float | str]:
    """The numbers and texts in a value. Keys are labels, not findings."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield value


def _as_text(value: JsonValue) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    return ", ".join(map(_as_text, value)) if isinstance(value, list) else str(value)
