"""The templates of a log's messages, and their variable parts as named columns."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice, pairwise
from typing import NamedTuple

from rlm_tools.logs.parts import (
    FIGURE,
    MAX_TOKENS,
    NUMBER,
    OWN_NAMES,
    PORT,
    RESERVED,
    SLOT,
    TOKEN,
    UNITS,
    Shape,
    is_vague,
    masked,
    name_of,
    value_of,
    word_of,
)
from rlm_tools.logs.units import UsualUnits
from rlm_tools.tables.store import Store
from rlm_tools.tables.vectors import Coded, picked
from rlm_tools.values.dates import as_datetime
from rlm_tools.values.deferred import deferred_pattern

GAP_COLUMN = "seconds_since_previous"
EXCEPTION_COLUMN = "exception"
LEARNED_MESSAGES = 6000
# A word is a variable once this many others stand in its place in messages that are otherwise equal.
WORDS_IN_A_SLOT = 3
# The first word mostly tells what happened, so it takes more.
_FIRST_WORDS_IN_A_SLOT = 4
# So many words before a colon tell what happened. What follows is a detail of it.
_WORDS_OF_EVENT = 3
# The line of a stack trace that names its exception: Java's first, and Python's last.
_EXCEPTION = deferred_pattern(r"\n([A-Za-z_][\w.$]*)(?::.*)?(?=\n\s+at )|\n +.*\n([A-Za-z_][\w.]*)(?::.*)?$")


class Template(NamedTuple):
    """`text` has `{name}` for each variable part, such as "took {took_ms} ms". `pattern` is for LIKE."""

    text: str
    entries: int
    columns: tuple[str, ...]
    shape: Shape
    pattern: str
    example: str


class Templates:
    """Learns from an even sample, so that a log has the same columns wherever it is read."""

    def __init__(self, log: Store) -> None:
        self._taken = {name.lower() for name in log.names()}
        messages = list(dict.fromkeys(log.sample("message").cells))
        sample = messages[:: len(messages) // LEARNED_MESSAGES + 1]
        rows = list(map(_split, sample))
        self._units = UsualUnits(rows)
        examples = {tuple(map(masked, self._units.converted(row))): row for row in rows}
        shapes = set(examples)
        self._word_slots = _word_slots(shapes)
        # A name that varies after "user" in one message is no fixed text after "user" in another.
        pairs = {shape[at - 1 : at + 1] for shape in shapes for at in self._slots(shape) if at}
        self._slot_words = {pair for pair in pairs if pair[0] != SLOT}
        self._events = _events({self._with_slots(shape): row for shape, row in examples.items()})
        self._shapes: dict[Shape, Shape] = {}
        self._names: dict[Shape, dict[str, int]] = {}
        self._borrowed = self._match_names(sample)

    def parts(self, message: str) -> dict[str, str]:
        """The variable parts of a message, by column."""
        shape, tokens = self._read(message)
        parts = {name: value_of(tokens[at]) for name, at in self._columns(shape, tokens).items()}
        if EXCEPTION_COLUMN not in self._taken and (exception := _EXCEPTION.search(message.rstrip())):
            parts[EXCEPTION_COLUMN] = exception[1] or exception[2]
        return parts

    def shape_of(self, message: str) -> Shape:
        return self._read(message)[0]

    def of(self, messages: Iterable[str]) -> list[Template]:
        """The templates of these messages, commonest first."""
        groups: defaultdict[Shape, list[str]] = defaultdict(list)
        for message in messages:
            groups[self.shape_of(message)].append(message)
        found = [self._template(shape, group) for shape, group in groups.items()]
        return sorted(found, key=lambda template: -template.entries)

    def word_needed_for(self, name: str) -> str:
        """A column is mostly named after a word of its messages, so the others need not be taken apart."""
        word = name.partition("_")[0]
        if word == EXCEPTION_COLUMN:
            return "\n"
        return "" if word in {*OWN_NAMES, "reason"} or name in self._borrowed else word.removesuffix("s")

    def _slots(self, shape: Shape) -> set[int]:
        return {at for at, opened in _opened(shape) if opened in self._word_slots}

    def _with_slots(self, shape: Shape) -> Shape:
        known = tuple(
            SLOT if at and shape[at - 1 : at + 1] in self._slot_words else token
            for at, token in enumerate(shape)
        )
        slots = self._slots(shape) | self._slots(known)
        return tuple(SLOT if at in slots else token for at, token in enumerate(known))

    def _read(self, message: str) -> tuple[Shape, list[str]]:
        """Its shape and tokens. The detail after an event's colon is one token."""
        tokens = self._units.converted(_split(message))
        written = tuple(map(masked, tokens))
        if written not in self._shapes:
            shape = self._with_slots(written)
            end = next((at for at in range(1, len(shape)) if shape[:at] in self._events), 0)
            self._shapes[written] = (*shape[:end], SLOT) if end else shape
        shape = self._shapes[written]
        if shape[:-1] in self._events:
            line = message.partition("\n")[0]
            detail = next(islice(TOKEN.finditer(line), len(shape) - 1, None))
            tokens[len(shape) - 1 :] = [line[detail.start() :].strip()]
        return shape, tokens

    def _columns(self, shape: Shape, tokens: Sequence[str]) -> dict[str, int]:
        """Where each variable part stands, by its name."""
        if shape not in self._names:
            names: dict[str, int] = {}
            for at in (at for at, token in enumerate(shape) if token == SLOT):
                name = base = name_of(shape, tokens, at)
                if shape[:at] in self._events and not word_of(shape[at - 1]):
                    name = base = "reason"
                copy = 1
                while name in names or name in self._taken:
                    copy += 1
                    name = f"{base}_{copy}"
                names[name] = at
            self._names[shape] = names
        return self._names[shape]

    def _match_names(self, messages: Sequence[str]) -> set[str]:
        """Give one name to one kind of value. Returns those that a message has taken from another."""
        values: defaultdict[tuple[Shape, str], set[str]] = defaultdict(set)
        for message in messages:
            shape, tokens = self._read(message)
            for name, at in self._columns(shape, tokens).items():
                values[shape, name].add(value_of(tokens[at]))
        texts = {part: own for part, own in values.items() if not any(map(FIGURE.fullmatch, own))}
        figures = {name for (_, name), own in values.items() if all(map(FIGURE.fullmatch, own))}
        named: defaultdict[str, set[str]] = defaultdict(set)
        for (_, name), own in texts.items():
            if name not in figures and not is_vague(name):
                named[name] |= own
        borrowed = set()
        for (shape, name), own in texts.items():
            names = self._names[shape]
            # In "refused for {for_value}", the part is a user if other messages call the same values so.
            alike = [
                other
                for other, theirs in named.items()
                if is_vague(name) and 2 * len(own & theirs) > min(len(own), len(theirs)) > 1
            ]
            # A text would keep the figures of that name from being added up.
            better = alike[0] if alike else f"{name}_name" if name in figures else name
            if better not in names:
                self._names[shape] = {better if each == name else each: at for each, at in names.items()}
                borrowed.update(alike[:1])
        return borrowed

    def _template(self, shape: Shape, messages: Sequence[str]) -> Template:
        rows = [self._read(message)[1] for message in dict.fromkeys(messages)]
        # The unit is shown that the column is in.
        shown = dict(enumerate(rows[0]))
        for at, token in enumerate(shape):
            if _is_key(token):
                shown[at] = f"{token}{{{token[:-1]}}}"
        columns, fixed = [], list(shape)
        for name, at in self._columns(shape, rows[0]).items():
            # A name such as "sha256" has a digit, but does not vary.
            if len(messages) == 1 or len({row[at] for row in rows}) > 1 or NUMBER.match(rows[0][at]):
                mark = rows[0][at][len(rows[0][at].rstrip(",;:")) :]
                shown[at] = f":{{{name}}}" if PORT.match(rows[0][at]) else f"{{{name}}}{mark}"
                columns.append(name)
            elif masked(rows[0][at]) != SLOT:
                fixed[at] = rows[0][at]
        line = messages[0].partition("\n")[0]
        if shape[:-1] in self._events:
            line = line[: line.rindex(rows[0][-1])] + "detail"
        places = iter(range(len(line)))
        text = TOKEN.sub(lambda token: shown.get(next(places), token[0]), line)
        if any(EXCEPTION_COLUMN in self.parts(message) for message in messages[:50]):
            columns.append(EXCEPTION_COLUMN)
        return Template(text, len(messages), tuple(columns), shape, _pattern(fixed, line), messages[0])


def _pattern(shape: Sequence[str], line: str) -> str:
    """The fixed words. What follows a figure may be another unit, or a plural."""
    pieces, end, before = [], 0, ""
    for at, (token, found) in enumerate(zip(shape, TOKEN.finditer(line), strict=False)):
        if found.start() > end or at:
            pieces.append(" " if at and line[end : found.start()] == " " else "%")
        word = word_of(token) if NUMBER.fullmatch(before) else ""
        if token == SLOT or word in UNITS:
            pieces.append("%")
        elif word and (before == "1" or (len(word) > 3 and word.endswith("s"))):
            pieces.append(token.rstrip(".,;:").removesuffix("s") + "%")
        else:
            pieces.append(f"{token}%" if _is_key(token) else token)
        end, before = found.end(), found[0]
    return re.sub(r"%[% ]*%", "%", "".join(pieces) + "%")


def _split(message: str) -> list[str]:
    return TOKEN.findall(message.partition("\n")[0])[:MAX_TOKENS]


def _is_key(token: str) -> bool:
    return len(token) > 1 and token.endswith("=")


def _opened(shape: Shape) -> Iterator[tuple[int, Shape]]:
    """The shape with each of its words left open."""
    words = sum(token != SLOT for token in shape)
    for at, token in enumerate(shape):
        if not _is_key(token) and (words >= 3 or (at and len(shape) >= 3)):
            yield at, (*shape[:at], "", *shape[at + 1 :])


def _word_slots(shapes: Iterable[Shape]) -> set[Shape]:
    words_at: defaultdict[Shape, set[str]] = defaultdict(set)
    for shape in shapes:
        for at, opened in _opened(shape):
            words_at[opened].add(shape[at])
    slots = {
        opened
        for opened, words in words_at.items()
        if len(words) >= (WORDS_IN_A_SLOT if opened[0] else _FIRST_WORDS_IN_A_SLOT)
        and (SLOT in words or sum(token != SLOT for token in opened) >= 3)
    }
    # After "for" or "by", two words are enough if one varies elsewhere, as the names of users do.
    varying = {word for opened in slots for word in words_at[opened]} - {SLOT}
    for opened, words in words_at.items():
        if len(words) > 1 and words & varying and opened[0] and opened[opened.index("") - 1] in RESERVED:
            slots.add(opened)
    return slots


def _events(examples: dict[Shape, list[str]]) -> set[Shape]:
    """The beginnings that tell what happened, and after whose colon the messages go on in other words."""
    endings: defaultdict[Shape, set[Shape]] = defaultdict(set)
    for shape, tokens in examples.items():
        for at in range(1, len(shape)):
            if tokens[at - 1].endswith(":") and sum(map(bool, map(word_of, shape[:at]))) >= _WORDS_OF_EVENT:
                endings[shape[:at]].add(shape[at:])
    return {event for event, own in endings.items() if _are_free_texts(own)}


def _are_free_texts(endings: set[Shape]) -> bool:
    """Those that begin alike, or differ in one word before their figures, are worth taking apart."""
    rests = {ending[1:] for ending in endings}
    return len({ending[:2] for ending in endings}) > 1 and (len(rests) > 1 or SLOT not in rests.pop())


def _gaps(times: Sequence[date | None]) -> list[str]:
    """In order of time, since entries from several threads or files do not stand in it."""
    moments = sorted((as_datetime(time), row) for row, time in enumerate(times) if time)
    gaps = [""] * len(times)
    for (earlier, _), (later, row) in pairwise(moments):
        gaps[row] = f"{(later - earlier).total_seconds():f}".rstrip("0").rstrip(".")
    return gaps


def further_cells(log: Store, name: str) -> Sequence[str]:
    """The cells of a column that a log's messages or times can give. Empty if there is no such column."""
    if name == GAP_COLUMN:
        return _gaps(log.column("time").values) if log.column("time").type == "date" else []
    if name in RESERVED or name != name.lower():
        return []
    templates, (messages, codes) = Templates(log), log.column("message").distinct()
    word = templates.word_needed_for(name)
    cells = Coded.of(
        templates.parts(text).get(name, "") if word in text.lower() else "" for text in messages.cells
    )
    return Coded(cells.entries, array("i", picked(cells.codes, codes)))
