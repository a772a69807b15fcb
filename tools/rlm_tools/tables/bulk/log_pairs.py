"""The values of one `key=` in all lines of a piece of a log."""

import re
from collections.abc import Callable
from typing import Any

import pyarrow.compute as pc

from rlm_tools.logs.entries import ALIASES
from rlm_tools.logs.pairs import PAIR_VALUE

_BEFORE_KEY = r"\s,;(\[{|"


def logfmt_column(name: str, lines: Any, text: bytes) -> Any:
    if name == "line":
        return lines

    def role(name: str) -> Any:
        keys = [key for key in (name, *ALIASES.get(name, ())) if f"{key}=".encode() in text]
        found = [_pair(lines, key, text) for key in keys]
        if name == "message":
            found.append(lines)
        return pc.coalesce(*found) if found else None

    return with_pair(name, role(name.removesuffix(" 2")), text, lambda: [role("message")])


def with_pair(name: str, own: Any, text: bytes, texts: Callable[[], list[Any]]) -> Any:
    """A field of the format, else the first `key=value` in `texts`. "key 2" is that pair if both differ."""
    key = name.removesuffix(" 2")
    if key == "level" or f"{key}=".encode() not in text:
        return own if key == name else None
    pair = pc.coalesce(*(_pair(each, key, text) for each in texts()))
    if own is None:
        return pair if key == name else None
    has_own = pc.not_equal(own.fill_null(""), "")
    if key == name:
        return pc.if_else(has_own, own, pair)
    return pc.if_else(pc.and_(has_own, pc.not_equal(own, pair)), pair, "")


def _pair(texts: Any, key: str, text: bytes) -> Any:
    """`texts` are parts of `text`, in which it is quicker to see how careful the search has to be."""
    is_quoted = any(quote in text and b"=" + quote in text for quote in (b'"', b"'"))
    name = re.escape(key)
    before = rf"(?:^|=?[{_BEFORE_KEY}])"
    if is_quoted:
        # Earlier pairs are passed over whole, since a quoted value may hold what looks like another.
        before = r"""^(?:[^=]|="(?:[^"\\]|\\.)*"|='[^']*'|=+[^"'=])*?""" + before
    elif not re.search(rf"{name}=(?<=[^{_BEFORE_KEY}]{name}=)".encode(), text):
        before = ""
    found = pc.extract_regex(texts, rf"{before}{name}=(?P<value>{PAIR_VALUE})")
    values = pc.struct_field(found, "value")
    if not is_quoted:
        return values
    inner = pc.replace_substring(pc.utf8_slice_codeunits(values, 1, -1), '\\"', '"')
    return pc.if_else(pc.match_substring_regex(values, "^(?:\".*\"|'.*')$"), inner, values)
