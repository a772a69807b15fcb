"""Looks up the figures, names and quotes that the model typed into its answer."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import regex
from pydantic import JsonValue

from rlm.provenance.origin import Origin
from rlm.review.figures import values_in, worked_out_from
from rlm.review.mentions import Mention, mentions
from rlm.review.quotes import find_quote, has_name, has_quote, source_named
from rlm.review.replies import sentences
from rlm.review.seen import Seen, Support

MARK = " [unverified]"
_MAX_COMPUTED_STATEMENTS = 200
_MAX_COPIED_CHARS = 1000
_PERCENT = ("%", "％", "٪")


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
    """`marked` is the value with a mark on each of `figures`. Those and `names` stand nowhere."""

    def __init__(self, seen: Seen, origin: Origin, value: JsonValue) -> None:
        self.statements: list[Statement] = []
        self.figures: list[str] = []
        self.names: list[str] = []
        self.misquotes: list[str] = []
        # Places that exist, but that the model never looked at.
        self.unseen_places: list[str] = []
        # The figures that were read or computed. A date or an identifier counts as 0.
        self.supported: list[float] = []
        self.only_given: list[str] = []
        self._seen = seen
        texts = [one.value for one in origin.typed if isinstance(one.value, str) and not one.is_operand]
        numbers = [one for one in origin.typed if not isinstance(one.value, str)]
        self._texts = [text.casefold() for text in texts]
        self._written = {one.value for text in texts for mention in mentions(text) for one in mention.figures}
        self._numbers = {abs(float(one.value)) for one in numbers if one.role == "value"}
        if origin.sites:
            self._numbers.discard(1)
        # A constant of the arithmetic is judged as that, also where the text repeats it.
        self._free = {0, *seen.asked, *(float(one.value) for one in numbers if one.is_operand)}
        self.marked = self._split(value) if origin.typed else self._statement(value)

    @property
    def supports(self) -> list[Support]:
        return [support for statement in self.statements for support in statement.supports]

    def _split(self, value: JsonValue) -> JsonValue:
        if isinstance(value, list) and value:
            items = [self._statement(item) for item in value]
            # Among items that code found, a typed one passes for a find, so even a common word is a name.
            added = [one.text for one in self.statements if one.typed and not one.supports]
            if len(added) < len(value) / 2 and not self.names:
                self.names += [
                    text for text in added if text.isalpha() and not has_name(self._seen.corpus, text)
                ]
            return items
        if not (isinstance(value, str) and (parts := sentences(value, whole_quotes=True))):
            return self._statement(value)
        marked, rest = "", value
        for sentence in parts:
            before, _, rest = rest.partition(sentence)
            marked += f"{before}{self._statement(sentence)}"
        return marked + rest

    def _statement(self, value: JsonValue) -> JsonValue:
        statement = Statement(_as_text(value))
        marked = self._walk(value, statement)
        if statement.typed and any(map(str.isalpha, statement.text)):
            statement.supports += self._seen.sources(statement.text, statement.lines)
        if statement.typed or len(self.statements) < _MAX_COMPUTED_STATEMENTS:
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
            self.supported.append(abs(value))
            return value
        marked = self._look_up(str(value), [Mention.of(value)], statement)
        return marked if MARK in marked else value

    def _text(self, text: str, statement: Statement) -> str:
        folded = text.casefold()
        if any(folded in typed for typed in self._texts):
            statement.typed = True
            if support := self._copied(text, statement):
                statement.supports.append(support)
                self.supported += values_in(text)
                return text
        elif not (self._numbers or any(typed.strip() in folded for typed in self._texts)):
            if any(map(str.isdigit, text)):
                self.supported.append(0)
            return text
        found = mentions(text, self._seen.question)
        self.supported += [one.figures[0].value for one in found if one.figures and not self._is_typed(one)]
        return self._look_up(text, list(filter(self._is_typed, found)), statement)

    def _copied(self, text: str, statement: Statement) -> Support | None:
        """Where a whole text was copied from. It may wrap from a cited line to the next."""
        if not any(map(str.isalpha, text)) or len(text) > _MAX_COPIED_CHARS:
            return None
        seen = self._seen
        if support := seen.find(partial(has_quote, quote=text), self._near(statement)):
            return support
        cited = (n for row in seen.cited for n in row.lines)
        wrapped = [n for n in cited if has_quote("\n".join(seen.corpus.lines(n - 1, n + 2)), text)]
        return Support(wrapped[:1]) if wrapped else None

    def _is_typed_number(self, number: float) -> bool:
        return any(number == typed or (typed % 1 and abs(number - typed) <= 0.5) for typed in self._numbers)

    def _is_typed(self, mention: Mention) -> bool:
        if figures := mention.figures:
            return any(one.value in self._written or self._is_typed_number(one.value) for one in figures)
        return any(mention.text.casefold() in typed for typed in self._texts)

    def _look_up(self, text: str, typed: list[Mention], statement: Statement) -> str:
        """The text with its marks. What was read goes first, since the rest may be worked out from it."""
        unread, ends = [], []
        for mention in typed:
            statement.typed = True
            if mention.kind != "place" and (support := self._seen.mention(mention, self._near(statement))):
                self._accept(mention, support, statement)
            else:
                unread.append(mention)
        for mention in unread:
            if mention.kind not in ("figure", "date"):
                self._word(mention, statement)
            elif not self._follows(mention, text, statement):
                self.figures.append(mention.text)
                ends.append(mention.end + text.startswith(_PERCENT, mention.end))
        for end in reversed(ends):
            text = text[:end] + MARK + text[end:]
        return text

    def _accept(self, mention: Mention, support: Support, statement: Statement) -> None:
        statement.supports.append(support)
        if mention.figures or any(map(str.isdigit, mention.text)):
            self.supported.append(mention.figures[0].value if mention.figures else 0)

    def _follows(self, mention: Mention, text: str, statement: Statement) -> bool:
        """Whether a figure or a date that no row holds is supported in another way."""
        seen = self._seen
        if not mention.figures:
            if places := find_quote(seen.corpus, mention.text):
                statement.supports.append(Support([places[0][0]]))
            if places or mention.stands_in(seen.question):
                return True
            # The ends of a range, the parts of a fraction, or the hour of "14:00".
            parts = regex.sub("[-/]", " ; ", mention.text)
            if parts == mention.text:
                parts = regex.sub(":(00|59)$", "", parts)
            if mention.kind == "date" or parts == mention.text:
                return False
            return all(
                seen.mention(part, statement.text) or self._follows(part, parts, statement)
                for part in mentions(parts)
            )
        is_percent = text[mention.end :].lstrip().startswith(_PERCENT) or "%" in seen.question
        stated = [*self.supported[-4:], *sorted(seen.asked)[:1]] if self.supported else []
        for figure in mention.figures:
            if figure.value in self._free or (stated[1:] and worked_out_from(figure, [stated], is_percent)):
                return True
            if support := seen.worked_out(figure, is_percent) or seen.line_number(figure):
                self._accept(mention, support, statement)
                return True
        if is_given := any(figure.value in seen.given for figure in mention.figures):
            self.only_given.append(mention.text)
        return is_given

    def _word(self, mention: Mention, statement: Statement) -> None:
        """A place, or a name or a quote that no row holds."""
        seen, text = self._seen, mention.text
        if mention.kind == "place" and (line := self._line_at(text)):
            statement.supports.append(Support([line]))
            if not seen.has_line(line):
                self.unseen_places.append(text)
        elif mention.stands_in(seen.question):
            return
        elif mention.kind == "name":
            if not (text in self.names or has_name(seen.corpus, text)):
                self.names.append(text)
        elif places := find_quote(seen.corpus, text):
            statement.supports.append(Support([places[0][0]]))
        else:
            self.misquotes.append(f'The {mention.kind} "{text[:200]}" is not in the files.')

    def _line_at(self, place: str) -> int | None:
        name, _, lines = place.rpartition(":")
        if (source := source_named(self._seen.corpus, name)) is None:
            return None
        return self._seen.corpus.line_at(source, int(lines.partition("-")[0]))

    def _near(self, statement: Statement) -> str:
        """A statement of a few words says little without its question."""
        is_sentence = len(statement.text.split()) > 3
        return statement.text if is_sentence else f"{self._seen.question} {statement.text}"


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
