"""Rewrite a regular expression for Hyperscan, which scans UTF-8 bytes and knows no Unicode rules.

The rewritten pattern never misses a matching line, but may report too many. The characters that each atom
matches are found by running `regex` on them, so that the two engines cannot disagree.
"""

import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import regex

# The only letters outside ASCII that equal an ASCII one when case is ignored.
ODD_LETTERS = "İıſ\u212a"
# Running on to the line end makes one report a line, however many matches the line holds.
_REST_OF_LINE = r"[^\n]*\n"
_ASCII = "".join(chr(code) for code in range(128) if code != 10)
_LAST_CASED = 0x1F000
_MAX_REPEAT = 120  # Larger counts take Hyperscan longer to compile than a scan saves.
_KNOWN_FLAGS = regex.IGNORECASE | regex.UNICODE | regex.VERSION0 | regex.MULTILINE | regex.DOTALL
_ESCAPE = r"\\(?:[dDsSwWnrtfv]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[pP]\{[\w=]+\}|[^0-9A-Za-z])"
_TOKEN = re.compile(
    rf"""(?P<atom>\[\^?\]?+(?:{_ESCAPE}|[^\]\[\\])*\]|{_ESCAPE}|[^\\\[(){{|*+?^$])
    |(?P<repeat>[*+?]|\{{\d+(?:,\d*)?\}})\??(?![+*?{{])
    |(?P<look>\(\?<?[=!])
    |(?P<open>\((?:\?:|\?P?<\w+>|(?![?*])))
    |(?P<boundary>\\[bB])
    |(?P<same>[)|^$])""",
    re.VERBOSE | re.ASCII,
)
_UNICODE_CLASS = re.compile(r"\\[dDsSwWpPxu]")


class Sure(IntEnum):
    """Which of the lines that Hyperscan reports are certain to match."""

    NONE = 0
    ASCII_LINES = 1
    ALL = 2


class BytePattern(NamedTuple):
    expression: str
    sure: Sure


# Replaces an assertion that Hyperscan cannot test, so every reported line has to be checked again.
_DROPPED = BytePattern("(?:)", Sure.NONE)


def byte_pattern(pattern: regex.Pattern[str]) -> BytePattern | None:
    """None if the pattern uses more than characters, classes, groups, repeats and assertions."""
    tokens = _tokens(re.sub(r"^\(\?[ims]+\)", "", pattern.pattern))
    if tokens is None or pattern.flags & ~_KNOWN_FLAGS:
        return None
    parts: list[str] = []
    opened: list[tuple[str, int]] = []
    sure, rest = Sure.ALL, _REST_OF_LINE
    if tokens[-1:] == [("same", "$")] and ("same", "|") not in tokens:
        tokens, rest = tokens[:-1], r"\n"
    for at, (kind, text) in enumerate(tokens):
        if (part := _translated(tokens, at, pattern.flags)) is None:
            return None
        if kind in ("open", "look"):
            opened.append((kind, len(parts)))
        elif text == ")":
            opener, start = opened.pop()
            if opener == "look":
                del parts[start:]
                part = _DROPPED
        parts.append(part.expression)
        sure = min(sure, part.sure)
    return BytePattern(f"(?:{''.join(parts)}){rest}", sure)


def _translated(tokens: list[tuple[str, str]], at: int, flags: int) -> BytePattern | None:
    """One token for Hyperscan. None for a repeat that is too large."""
    kind, text = tokens[at]
    if kind == "atom":
        return _atom(text, flags)
    if kind == "repeat" and any(int(count) > _MAX_REPEAT for count in re.findall(r"\d+", text)):
        return None
    if text == r"\b" and _beside_ascii_letter(tokens, at):
        return BytePattern(text, Sure.ASCII_LINES)
    if kind == "boundary" or text == "$":
        return _DROPPED
    return BytePattern("(?:" if kind in ("open", "look") else text, Sure.ALL)


def _any_of(characters: list[str]) -> str:
    """An expression for the UTF-8 form of any of the characters."""
    return "|".join("".join(rf"\x{byte:02x}" for byte in char.encode()) for char in characters)


def _tokens(source: str) -> list[tuple[str, str]] | None:
    tokens: list[tuple[str, str]] = []
    at = 0
    while at < len(source):
        found = _TOKEN.match(source, at)
        if not found or not found.lastgroup:
            return None
        tokens.append((found.lastgroup, found[found.lastgroup]))
        at = found.end()
    return tokens


def _atom(atom: str, flags: int) -> BytePattern:
    """An expression for one character of a line."""
    members = regex.compile(atom, flags).findall
    if len(atom) == 1 and not atom.isascii():
        forms = members(_ASCII + _cased_range()) if ord(atom) < _LAST_CASED else [atom]
        return BytePattern(f"(?:{_any_of(forms)})", Sure.ALL)
    narrow = "".join(rf"\x{ord(char):02x}" for char in members(_ASCII))
    odd = members(ODD_LETTERS)
    # A lead byte and what follows it: any character outside ASCII.
    or_wide = rf"(?:[{narrow}\xc0-\xff][\x80-\xbf]*)"
    if not atom.isascii() or _UNICODE_CLASS.search(atom) or not narrow:
        return BytePattern(or_wide, Sure.ASCII_LINES)
    if members("é"):
        return BytePattern(or_wide, Sure.ALL if len(odd) == len(ODD_LETTERS) else Sure.ASCII_LINES)
    return BytePattern(f"(?:[{narrow}]|{_any_of(odd)})" if odd else f"[{narrow}]", Sure.ALL)


def _beside_ascii_letter(tokens: list[tuple[str, str]], at: int) -> bool:
    """Next to a letter or digit with only ASCII forms, every Unicode word boundary is an ASCII one."""

    def is_letter(index: int) -> bool:
        text = tokens[index][1] if 0 <= index < len(tokens) else ""
        repeated = index + 1 < len(tokens) and tokens[index + 1][0] == "repeat"
        return text.isascii() and text.isalnum() and text not in "IKSiks" and not repeated

    return is_letter(at - 1) or is_letter(at + 1)


@cache
def _cased_range() -> str:
    return "".join(map(chr, [*range(128, 0xD800), *range(0xE000, _LAST_CASED)]))
