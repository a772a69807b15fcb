"""The templates of a log's messages, and their variable parts as named columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import filterfalse, pairwise
from random import Random
from typing import NamedTuple

from rlm_tools.logs.part_names import (
    RESERVED,
    Slot,
    free_name,
    group_slots,
    part_columns,
    slots_of,
    usual_kind,
)
from rlm_tools.logs.shapes import TAIL, WORDS_IN_A_SLOT, Shape, Shapes, is_variable, word_before
from rlm_tools.logs.tokens import KINDS, NUMBER, PORT, TOKEN, headline, key_of, kind_of, tokens_of, value_of
from rlm_tools.logs.units import UsualUnits
from rlm_tools.tables.column_types.inference import read_column
from rlm_tools.tables.columns import Column, ColumnFormat
from rlm_tools.tables.store import Joined, Store
from rlm_tools.tables.vectors import Coded, even_sample
from rlm_tools.values.dates import as_datetime
from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.units import DURATIONS, SIZES

GAP_COLUMN = "seconds_since_previous"
LEARNED_MESSAGES = 6000
# The parts of rarer shapes are named by their own words alone.
_COMPARED_SHAPES = 150
_SHOWN_ROWS = 50
# A figure that is the same in this many messages is a code, such as an error's number.
_ROWS_OF_CONSTANT = 5
_EXCEPTION = deferred_pattern(r"\n[ \t]*+(?:[a-z_][\w$]*+\.)*+(\w+(?:Exception|Error))(?=:|$|\n)")
# A column may have one of these names although the word is not in its messages.
_KIND_NAMES = (*KINDS, "name", "detail", "value", "exception", "status", "port")
_OWN_NAMES = {*_KIND_NAMES, *map(str.lower, DURATIONS | SIZES)}


class Template(NamedTuple):
    """`text` has `{name}` for each variable part, such as "took {took_ms} ms". `rows` are its messages."""

    text: str
    entries: int
    columns: tuple[str, ...]
    rows: Sequence[int]
    shape: Shape


def sample_step(count: int) -> int:
    """How many of a log's entries each sampled one stands for."""
    return count // LEARNED_MESSAGES + 1


def sampled_rows(count: int) -> list[int]:
    """Spread over the log, but unevenly, since every nth entry can fall in step with a pattern in it."""
    step, chance = sample_step(count), Random(0)
    return [chance.randrange(start, min(start + step, count)) for start in range(0, count, step)]


class Templates:
    """Learns from an even sample, so that a log has the same columns wherever it is read."""

    def __init__(self, log: Store) -> None:
        messages = log.column("message").cells
        sample = [messages[row] for row in sampled_rows(len(messages))]
        # SQL takes `user` and `USER` for one column, the first.
        self._fields = {name.lower(): name for name in reversed(log.names())}
        self._exception = free_name("exception", "name", self._fields, ())
        self._units = UsualUnits(map(tokens_of, sample))
        tokens = {message: self._tokens(message) for message in sample}
        self._shapes = Shapes(tokens.values())
        self._shapes.learn_values(_known_words(self._groups(tokens)))
        self._names = part_columns(self._groups(tokens), self._fields)

    def _tokens(self, message: str) -> list[str]:
        return self._units.converted(tokens_of(message))

    def _groups(self, messages: dict[str, list[str]]) -> list[list[Slot]]:
        by_shape: defaultdict[Shape, list[str]] = defaultdict(list)
        for message, tokens in messages.items():
            by_shape[self._shapes.of(tokens)].append(message)
        slots = []
        for shape in sorted(by_shape, key=lambda each: -len(by_shape[each]))[:_COMPARED_SHAPES]:
            first = by_shape[shape][0]
            for slot in slots_of(shape, messages[first], first):
                slot.values = {_part(shape, messages[message], slot.at) for message in by_shape[shape]}
                slot.is_constant = len(slot.values) == 1 < len(by_shape[shape])
                if shape[slot.at] != TAIL:
                    slot.kind = usual_kind(map(kind_of, even_sample(sorted(slot.values), 20)))
                slots.append(slot)
        return group_slots(slots)

    def _columns(self, shape: Shape, tokens: list[str], message: str) -> dict[str, int]:
        """The position of each variable part among the tokens, by the name of its column."""
        if shape not in self._names:
            self._names |= part_columns([[slot] for slot in slots_of(shape, tokens, message)], self._fields)
        return self._names.setdefault(shape, {})

    def parts(self, message: str) -> dict[str, str]:
        """The variable parts of a message, by column."""
        tokens = self._tokens(message)
        shape = self._shapes.of(tokens)
        parts = {name: _part(shape, tokens, at) for name, at in self._columns(shape, tokens, message).items()}
        if "\n" in message and (thrown := _EXCEPTION.search(message)):
            parts[self._exception] = thrown[1]
        return parts

    def prefilter(self, name: str) -> re.Pattern[str]:
        """A pattern that every message with the part `name` matches. The others need not be parsed."""
        word = name.partition("_")[0]
        words = {"" if word in _OWN_NAMES else word.removesuffix("s")}
        for shape, names in self._names.items():
            if name in names:
                words.add(max(filterfalse(is_variable, shape), key=len, default="").lower())
        return re.compile("|".join(map(re.escape, words)))

    def of(self, messages: Sequence[str]) -> list[Template]:
        """The templates of these messages, commonest first."""
        groups: defaultdict[Shape, list[int]] = defaultdict(list)
        for row, message in enumerate(messages):
            groups[self._shapes.of(self._tokens(message))].append(row)
        found = []
        for shape, rows in groups.items():
            examples = [messages[row] for row in even_sample(rows, _SHOWN_ROWS)]
            text, columns = self._written(shape, examples)
            found.append(Template(text, len(rows), columns, rows, shape))
        return sorted(found, key=lambda template: -template.entries)

    def _written(self, shape: Shape, messages: Sequence[str]) -> tuple[str, tuple[str, ...]]:
        rows = list(map(self._tokens, messages))
        # The converted tokens are shown, so that a unit in the text is the column's unit.
        shown, columns = dict(enumerate(rows[0])), []
        line = headline(messages[0])
        for name, at in self._columns(shape, rows[0], line).items():
            if _varies([_part(shape, row, at) for row in rows]):
                shown[at] = _placeholder(rows[0][at], name)
                columns.append(name)
                if shape[at] == TAIL:
                    line = line[: list(TOKEN.finditer(line))[at].end()]
        places = iter(range(len(line)))
        text = TOKEN.sub(lambda token: shown.get(next(places), token[0]), line)
        if thrown := {found[1] for found in map(_EXCEPTION.search, messages) if found}:
            named = thrown.pop() if len(thrown) == 1 else f"{{{self._exception}}}"
            return f"{text} ... {named}", (*columns, self._exception)
        return text, tuple(columns)


def _part(shape: Shape, tokens: Sequence[str], at: int) -> str:
    return " ".join(tokens[at:]).rstrip(".") if shape[at] == TAIL else value_of(tokens[at])


def _varies(values: Sequence[str]) -> bool:
    """Whether a part deserves a column. A constant such as "sha256" has a digit, but does not."""
    if len(values) == 1 or len(set(values)) > 1:
        return True
    return len(values) < _ROWS_OF_CONSTANT and bool(NUMBER.match(values[0]))


def _placeholder(token: str, name: str) -> str:
    start = ""
    if key := key_of(token):
        start = f"{key}="
    elif token[0] == "=" or PORT.match(token):
        start = token[0]
    return f"{start}{{{name}}}{token[len(token.rstrip('.,;:')) :]}"


def _known_words(groups: Iterable[list[Slot]]) -> dict[str, set[str]]:
    """The words that a group's slots hold, by each word that stands before one of these slots."""
    known: defaultdict[str, set[str]] = defaultdict(set)
    for group in groups:
        words = {value for slot in group if slot.kind != "detail" for value in slot.values}
        if group[0].kind != "number" and len(words) >= WORDS_IN_A_SLOT:
            preceding = [slot.label if slot.key else word_before(slot.shape, slot.at) for slot in group]
            for before in {"", *preceding}:
                known[before] |= words
    return known


def _gaps(times: Sequence[date | None]) -> list[str]:
    """The seconds since the entry before in time. Entries from several threads or files are not sorted."""
    moments = sorted((as_datetime(time), row) for row, time in enumerate(times) if time)
    gaps = [""] * len(times)
    for (earlier, _), (later, row) in pairwise(moments):
        gaps[row] = f"{(later - earlier).total_seconds():f}".rstrip("0").rstrip(".")
    return gaps


def unlisted_cells(log: Store, name: str) -> Sequence[str]:
    """The cells of a column that a log's messages or times can give. Empty if there is no such column."""
    if name == GAP_COLUMN:
        return _gaps(log.column("time").values) if log.column("time").type == "date" else []
    if name in RESERVED or name != name.lower():
        return []
    templates, (messages, codes) = Templates(log), log.column("message").distinct()
    signs = templates.prefilter(name)
    cells = Coded.of(
        templates.parts(text).get(name, "") if signs.search(text.lower()) else "" for text in messages.cells
    )
    return cells.take(codes)


class JoinedLogs(Joined):
    """Names the parts of messages over all logs at once, since each log alone might name them differently."""

    def __init__(self, parts: Sequence[Store]) -> None:
        super().__init__("all_logs", parts)
        self._message_parts: dict[str, Column | None] = {}

    def has_unlisted(self, name: str) -> bool:
        return self._message_part(name) is not None or super().has_unlisted(name)

    def column(self, name: str) -> Column:
        return self._message_part(name) or super().column(name)

    def _message_part(self, name: str) -> Column | None:
        if name not in self._message_parts:
            self._message_parts[name] = None
            self.lines()
            if name != GAP_COLUMN and name not in self.names() and "message" in self.names():
                cells = Coded.of(unlisted_cells(self, name))
                if any(cells.entries):
                    self._message_parts[name] = read_column(name, cells, ColumnFormat())
        return self._message_parts[name]
