"""The templates of a log's messages, and their variable parts as named columns."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from http import HTTPStatus
from itertools import pairwise
from typing import NamedTuple

from rlm_tools.logs.units import UsualUnits
from rlm_tools.tables.store import Store
from rlm_tools.tables.vectors import Coded, picked
from rlm_tools.values.dates import as_datetime
from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.units import DURATIONS, SIZES

GAP_COLUMN = "seconds_since_previous"
LEARNED_MESSAGES = 3000
MAX_TOKENS = 40
# A word is a variable once this many others stand in its place in messages that are otherwise equal.
WORDS_IN_A_SLOT = 3

_SLOT = "\0"
# Python 3.13 renamed the phrase of 422, which servers still send.
_STATUSES = {"422 Unprocessable Entity", *(f"{each.value} {each.phrase}" for each in HTTPStatus)}
_TOKEN = deferred_pattern(
    r"""[\w.-]+=(?:"[^"]*"|\S*)|"[^"]*"|(?<!\w)'[^']*'"""
    # After a request or a word for its outcome. Elsewhere, "200 OK" may be a count.
    r"""|(?:(?<=" )|(?<=Completed )|(?<=HTTP )|(?<=HTTP/1\.[01] ))"""
    rf"(?=[1-5]\d\d [A-Z])(?:{'|'.join(map(re.escape, sorted(_STATUSES)))})\b"
    r"|(?:\d+[dhm] )+[\d.]+[ms]\b"  # 7m 30s
    r"|/?\d+\.\d+\.\d+\.\d+(?=:\d)"  # an address, apart from its port
    r"|[^\s()\[\]{}<>]+"
)
_VARIABLE = deferred_pattern(r"""\d|^["'/]|\w@\w|://""")
_PAIR = deferred_pattern(r"([A-Za-z_][\w.-]*)=")
_NUMBER = deferred_pattern(r"[-+$€£]?\d[\d,]*(?:\.\d+)?")
_PORT = deferred_pattern(r"^:(?=\d+$)")
_ADDRESS = deferred_pattern(r"/?\d+\.\d+\.\d+\.\d+")
# What often stands beside a value in a message, but cannot name a column in SQL.
_RESERVED_NAMES = frozenset(
    """add case check commit default delete drop group index insert join limit order select set table
    transaction update values""".split()  # noqa: SIM905
)
_RESERVED = _RESERVED_NAMES | frozenset(
    """after all and as at before between by else exists for from in into is not null of on or over then to
    using via when where with""".split()  # noqa: SIM905
)
# These may name a column though its message lacks the word.
_OWN_NAMES = {"ip", "number", "value", "status", "port", *map(str.lower, DURATIONS | SIZES)}

Shape = tuple[str, ...]


class Template(NamedTuple):
    """`text` has `{name}` for each variable part, such as "took {took_ms} ms"."""

    text: str
    entries: int
    columns: tuple[str, ...]


def _split(message: str) -> list[str]:
    return _TOKEN.findall(message.partition("\n")[0])[:MAX_TOKENS]


def _masked(token: str) -> str:
    if pair := _PAIR.match(token):
        return pair[0]
    return _SLOT if _VARIABLE.search(token) else token


def _value(token: str) -> str:
    return token[:3] if token in _STATUSES else _PORT.sub("", token.rstrip(".,;:").strip("\"'"))


def _word(token: str) -> str:
    """The last plain word of a token, which can be part of a column's name."""
    words = re.findall(r"[^\W\d_]+", token.lower())
    return str(words[-1]) if words and not token.endswith("=") else ""


class Templates:
    """Learns from an even sample, so that a log has the same columns wherever it is read."""

    def __init__(self, log: Store) -> None:
        self._taken = {name.lower() for name in log.names()}
        messages = log.sample("message").cells
        sample = messages[:: len(messages) // LEARNED_MESSAGES + 1]
        self._units = UsualUnits(map(_split, sample))
        words_at: defaultdict[Shape, set[str]] = defaultdict(set)
        for shape in {tuple(map(_masked, self._tokens(message))) for message in sample}:
            for at, opened in self._opened(shape):
                words_at[opened].add(shape[at])
        self._word_slots = {opened for opened, words in words_at.items() if len(words) >= WORDS_IN_A_SLOT}
        self._shapes: dict[Shape, Shape] = {}
        self._names: dict[Shape, dict[str, int]] = {}

    def _tokens(self, message: str) -> list[str]:
        return self._units.converted(_split(message))

    @staticmethod
    def _opened(shape: Shape) -> list[tuple[int, Shape]]:
        """The shape with each of its words left open. The first word tells what happened, so it stays."""
        if sum(token != _SLOT for token in shape) < 3:
            return []
        return [
            (at, (*shape[:at], "", *shape[at + 1 :]))
            for at in range(1, len(shape))
            if not shape[at].endswith("=")
        ]

    def _shape(self, tokens: Sequence[str]) -> Shape:
        shape = tuple(map(_masked, tokens))
        if shape not in self._shapes:
            slots = {at for at, opened in self._opened(shape) if opened in self._word_slots}
            self._shapes[shape] = tuple(_SLOT if at in slots else token for at, token in enumerate(shape))
        return self._shapes[shape]

    def _columns(self, shape: Shape, tokens: Sequence[str]) -> dict[str, int]:
        """Where each variable part stands, under a name made of the words beside it."""
        if shape not in self._names:
            names: dict[str, int] = {}
            for at in (at for at, token in enumerate(shape) if token == _SLOT):
                name = base = _name(shape, tokens, at)
                copy = 1
                while name in names or name in self._taken:
                    copy += 1
                    name = f"{base}_{copy}"
                names[name] = at
            self._names[shape] = names
        return self._names[shape]

    def parts(self, message: str) -> dict[str, str]:
        """The variable parts of a message, by column."""
        tokens = self._tokens(message)
        return {name: _value(tokens[at]) for name, at in self._columns(self._shape(tokens), tokens).items()}

    def of(self, messages: Iterable[str]) -> list[Template]:
        """The templates of these messages, commonest first."""
        groups: defaultdict[Shape, list[str]] = defaultdict(list)
        for message in messages:
            groups[self._shape(self._tokens(message))].append(message)
        found = [self._template(shape, group) for shape, group in groups.items()]
        return sorted(found, key=lambda template: -template.entries)

    def _template(self, shape: Shape, messages: Sequence[str]) -> Template:
        rows = [self._tokens(message) for message in messages[:: len(messages) // 50 + 1]]
        # The unit is shown that the column is in.
        shown = dict(enumerate(rows[0]))
        shown |= {at: f"{token}{{{token[:-1]}}}" for at, token in enumerate(shape) if token.endswith("=")}
        columns = []
        for name, at in self._columns(shape, rows[0]).items():
            # A name such as "sha256" has a digit, but does not vary.
            if len(rows) == 1 or len({row[at] for row in rows}) > 1 or _NUMBER.match(rows[0][at]):
                shown[at] = f":{{{name}}}" if _PORT.match(rows[0][at]) else f"{{{name}}}"
                columns.append(name)
        places = iter(range(len(messages[0])))
        text = _TOKEN.sub(lambda token: shown.get(next(places), token[0]), messages[0].partition("\n")[0])
        return Template(text, len(messages), tuple(columns))


def _name(shape: Shape, tokens: Sequence[str], at: int) -> str:
    token = tokens[at]
    if token in _STATUSES:
        return "status"
    if at and _ADDRESS.fullmatch(tokens[at - 1]) and token.startswith(":"):
        return "port"
    before = _word(shape[at - 1]) if at else ""
    after = _word(shape[at + 1]) if at + 1 < len(shape) and _NUMBER.fullmatch(token) else ""
    words = [word for word in (before, after) if word and word not in _RESERVED]
    # In "order 17 failed", the word before tells what 17 is. In "after 17 tries", the one behind does.
    if words and before not in _RESERVED_NAMES:
        return "_".join(words)
    kind = "ip" if _ADDRESS.match(token) else "number" if _NUMBER.match(token) else "value"
    return f"{before}_{kind}" if before else kind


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
    if name in _RESERVED or name != name.lower():
        return []
    templates, (messages, codes) = Templates(log), log.column("message").distinct()
    # A column is named after a word of its messages, so the others need not be taken apart.
    word = name.partition("_")[0]
    word = "" if word in _OWN_NAMES else word.removesuffix("s")
    cells = Coded.of(
        templates.parts(text).get(name, "") if word in text.lower() else "" for text in messages.cells
    )
    return Coded(cells.entries, array("i", picked(cells.codes, codes)))
