"""The tokens of a log's message, which of them vary, and what to call those."""

import re
from collections.abc import Sequence
from http import HTTPStatus

from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.units import DURATIONS, SIZES

SLOT = "\0"
MAX_TOKENS = 40

# Python 3.13 renamed the phrase of 422, which servers still send.
_STATUSES = {"422 Unprocessable Entity", *(f"{each.value} {each.phrase}" for each in HTTPStatus)}
TOKEN = deferred_pattern(
    r"""[\w.-]+=(?:"[^"]*"|[^\s)]*)|"[^"]*"|(?<!\w)'[^']*'"""
    # After a request or a word for its outcome. Elsewhere, "200 OK" may be a count.
    r"""|(?:(?<=" )|(?<=Completed )|(?<=HTTP )|(?<=HTTP/1\.[01] ))"""
    rf"(?=[1-5]\d\d [A-Z])(?:{'|'.join(map(re.escape, sorted(_STATUSES)))})\b"
    r"|(?:\d+[dhm] )+[\d.]+[ms]\b"  # 7m 30s
    r"|/?\d+\.\d+\.\d+\.\d+(?=:\d)"  # an address, apart from its port
    r"|[^\s()\[\]{}<>]+"
)
NUMBER = deferred_pattern(r"[-+$€£]?\d[\d,]*(?:\.\d+)?")
FIGURE = deferred_pattern(rf"(?:\d+[dhm] )*{NUMBER.pattern}(?:%|[A-Za-zµ]{{1,3}})?")
PORT = deferred_pattern(r"^:(?=\d+$)")
_VARIABLE = deferred_pattern(r"""\d|^["'/]|\w@\w|://""")
_PAIR = deferred_pattern(r"([A-Za-z_][\w.-]*)=")
# What a value is, where its looks tell.
_KINDS = {
    "ip": deferred_pattern(r"/?\d+\.\d+\.\d+\.\d+"),
    "duration": deferred_pattern(rf"(?:\d+[dhm] )*[\d.]+(?:{'|'.join(DURATIONS)})"),
    "size": deferred_pattern(r"[\d.]+[kKMGT]i?B"),
    "number": NUMBER,
    "email": deferred_pattern(r"[\w.+-]+@[\w-]+\.[\w.-]+"),
    "url": deferred_pattern(r"\w+://.+"),
    "path": deferred_pattern(r"/.*"),
    "host": deferred_pattern(r"[a-z][a-z\d-]*(?:\.[a-z][a-z\d-]*){2,}(?::\d+)?"),
}
# What often stands beside a value in a message, but cannot name a column in SQL.
_RESERVED_NAMES = frozenset(
    """add case check commit default delete drop group index insert join limit order select set table
    transaction update values""".split()  # noqa: SIM905
)
RESERVED = _RESERVED_NAMES | frozenset(
    """after all and as at before between by else exists for from in into is not null of on or over then to
    using via when where with""".split()  # noqa: SIM905
)
UNITS = set(map(str.lower, DURATIONS | SIZES))
# These may name a column though its message lacks the word.
OWN_NAMES = {*_KINDS, *UNITS, "value", "status", "port", "seconds"}

Shape = tuple[str, ...]


def masked(token: str) -> str:
    if pair := _PAIR.match(token):
        return pair[0]
    return SLOT if _VARIABLE.search(token) else token


def value_of(token: str) -> str:
    return token[:3] if token in _STATUSES else PORT.sub("", token.rstrip(".,;:").strip("\"'"))


def name_of(shape: Shape, tokens: Sequence[str], at: int) -> str:
    """For the variable part at this place, from the words beside it or else from its looks."""
    if tokens[at] in _STATUSES:
        return "status"
    if at and _KINDS["ip"].fullmatch(tokens[at - 1]) and tokens[at].startswith(":"):
        return "port"
    kinds = [_kind(token) if each == SLOT else "" for each, token in zip(shape, tokens, strict=True)]
    kind = kinds[at]
    is_set_off = not at or shape[at - 1].endswith((",", ";"))
    before = "" if is_set_off else word_of(shape[at - 1])
    label = before if before not in RESERVED else ""
    # In "order 17 failed", the word before tells what 17 is. In "after 17 tries", the one behind does.
    if before in _RESERVED_NAMES:
        return f"{before}_{kind}"
    is_followed = at + 1 < len(shape) and NUMBER.fullmatch(tokens[at]) and not tokens[at].endswith(",")
    after = word_of(shape[at + 1]) if is_followed else ""
    if after and after not in RESERVED and (not label or _is_measure(shape, at + 1)):
        return f"{label}_{after}" if label else {"s": "seconds"}.get(after, after)
    if label:
        return label
    is_telling = kind not in ("number", "value") and kinds.index(kind) == at
    return kind if is_telling or not before else f"{before}_{kind}"


def is_vague(name: str) -> bool:
    """Whether it does not tell what its values are."""
    return "value" in name.split("_")


def word_of(token: str) -> str:
    """The last plain word of a token, which can be part of a column's name."""
    words = re.findall(r"[^\W\d_]+", token.lower())
    return str(words[-1]) if words and not token.endswith("=") and token.lower() != "none" else ""


def _kind(token: str) -> str:
    value = value_of(token)
    return next((kind for kind, looks in _KINDS.items() if looks.fullmatch(value)), "value")


def _is_measure(shape: Shape, at: int) -> bool:
    """A unit, a plural or a currency. Three capitals before a value are that value's label."""
    word = word_of(shape[at])
    is_currency = len(word) == 3 and shape[at].isupper() and shape[at + 1 : at + 2] != (SLOT,)
    return word in UNITS or is_currency or (len(word) > 3 and word.endswith("s"))
