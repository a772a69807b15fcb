"""The words and values of a log message."""

import re
from http import HTTPStatus

from rlm_tools.logs.inline_json import without_objects
from rlm_tools.logs.pairs import PAIR_VALUE
from rlm_tools.values.deferred import deferred_pattern

MAX_TOKENS = 40
# Python 3.13 renamed the phrase of 422, which servers still send.
STATUSES = {"422 Unprocessable Entity", *(f"{each.value} {each.phrase}" for each in HTTPStatus)}
TOKEN = deferred_pattern(
    rf"""[A-Za-z_][\w.-]*+=(?:{PAIR_VALUE})|"(?:[^"\\]|\\.)*+"[.,;:]?|(?<!\w)'[^']*'[.,;:]?"""
    # An HTTP status is one token after a request, "Completed" or "HTTP". Elsewhere, "200 OK" may be a count.
    r"""|(?:(?<=" )|(?<=Completed )|(?<=HTTP )|(?<=HTTP/1\.[01] ))"""
    rf"(?=[1-5]\d\d [A-Z])(?:{'|'.join(map(re.escape, sorted(STATUSES)))})\b"
    r"|(?:\d+[dhm] ){1,4}[\d.]+[ms]\b"  # 7m 30s
    r"|(?<=port )\d++(?=:\d)"  # the 22 of "port 22:11"
    r"|/?\d+\.\d+\.\d+\.\d+(?=[:#]\d)|[^\W\d]++:(?=\d)"  # an address or a label, apart from its number
    r"|[^\s()\[\]{}<>]+"
)
NUMBER = deferred_pattern(r"[-+$€£]?\d+(?:,\d+)*(?:\.\d+)?")
PORT = deferred_pattern(r"^[:#](?=\d+[.,;:]?$)")
VARIABLE = deferred_pattern(r"""\d|^["'/]|\w@\w|://|^[a-z-]+\.[a-z-]+\.[a-z]+\W?$""")
_PAIR = deferred_pattern(r"([A-Za-z_][\w.-]*)=")
KINDS = {
    "ip": deferred_pattern(r"\d+\.\d+\.\d+\.\d+"),
    "number": deferred_pattern(rf"{NUMBER.pattern}(?:%|[^\W\d]{{1,3}})?"),
    "email": deferred_pattern(r"[^\s@]+@[^\s@.]+\.\S+"),
    "mac": deferred_pattern(r"(?:[0-9A-Fa-f]{2}:){5}[0-9A-Fa-f]{2}"),
    "url": deferred_pattern(r"\w+://\S+"),
    "path": deferred_pattern(r"(?:\w+:)?/\S*"),
    "version": deferred_pattern(r"(?:v|\d+:)?\d+\.\d+[-.+~]\d[\w.+~-]*"),
    "id": deferred_pattern(r"(?=(?:\D*+\d){3})\S+"),
}


def headline(message: str) -> str:
    """The first line and, if that ends in a colon, the one that it announces. JSON has its own columns."""
    line, _, rest = message.partition("\n")
    if rest and line.endswith(":"):
        return " ".join([line, rest.partition("\n")[0].strip()])
    return without_objects(line)


def tokens_of(message: str) -> list[str]:
    return TOKEN.findall(headline(message))[:MAX_TOKENS]


def key_of(token: str) -> str:
    """The key of a `key=value` token. Empty for any other token."""
    pair = "=" in token and _PAIR.match(token)
    return pair[1] if pair else ""


def value_of(token: str) -> str:
    if token in STATUSES:
        return token[:3]
    if key := key_of(token):
        token = token[len(key) + 1 :]
    value = PORT.sub("", token).removeprefix("=").rstrip(".,;:").strip("\"'")
    # Java writes an address as /10.0.0.1.
    return value[1:] if value[:1] == "/" and KINDS["ip"].fullmatch(value, 1) else value


def kind_of(value: str) -> str:
    return next((kind for kind, pattern in KINDS.items() if pattern.fullmatch(value)), "name")


def last_word(token: str) -> str:
    """The token's last run of letters, in lower case, for use in a column's name."""
    words = re.findall(r"[^\W\d_]+", token.lower())
    return str(words[-1]) if words else ""
