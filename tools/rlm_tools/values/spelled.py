"""Numbers that are written out: in English words, or in the numerals of Chinese and Japanese."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from rlm_tools.text.words import NUMBER_WORDS
from rlm_tools.values.deferred import deferred_pattern

_VALUES = NUMBER_WORDS | {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_WORD = rf"(?:{'|'.join(_VALUES)})\b"
_NUMERALS = "一二三四五六七八九十"
_MAGNITUDES = "百千万萬亿億"
_SPELLED = deferred_pattern(
    rf"(?ai:\b(?=(?:{'|'.join(NUMBER_WORDS)}|hundred|thousand)\b){_WORD}(?:[\s-]+(?:and[\s-]+)?{_WORD}){{0,12}})"
    rf"|(?:[{_NUMERALS}]|[0-9]{{1,12}}(?:\.[0-9]+)?[{_MAGNITUDES}])[零{_NUMERALS}{_MAGNITUDES}]{{0,20}}"
)
_KOREAN = str.maketrans("백천만억", "百千万亿")
_DIGITS = r"[0-9][0-9,]{0,20}(?:\.[0-9]+)?"
# A space may come before the magnitude, but not after a year.
_SCALED = deferred_pattern(rf"(?<![0-9A-Za-z.,])(?:{_DIGITS}(?:(?<!(?:19|20)\d\d) )?[{_MAGNITUDES}]+)+[0-9]*")


class Spelled(NamedTuple):
    """`values` has each part, since "five and six" are two numbers, and last all of them together."""

    start: int
    end: int
    values: list[float]


def find_spelled(text: str) -> list[Spelled]:
    found = []
    for match in _SPELLED.finditer(text):
        parts = [_value(part) for part in re.findall(r"[0-9.]+|[a-z]+|\w", match[0].lower()) if part != "and"]
        small = [part for part in parts if part < 100 and part != 10]
        found.append(Spelled(match.start(), match.end(), [*small, _combined(parts)]))
    return found


def find_scaled(text: str) -> list[Spelled]:
    """Digits with characters for their magnitude, such as 3万5000 or 5천만."""
    found = []
    for match in _SCALED.finditer(text.translate(_KOREAN)):
        parts = re.findall(r"[0-9.]+|\w", match[0].replace(",", ""))
        sign = -1 if re.search(r"(?<![\d万亿])[-−]$", text[max(0, match.start() - 2) : match.start()]) else 1
        found.append(Spelled(match.start(), match.end(), [sign * _with_magnitudes(parts)]))
    return found


def _with_magnitudes(parts: Sequence[str]) -> float:
    """A magnitude multiplies the number before it, and the smaller groups before that: 5千万 is 5000万."""
    groups: list[float] = []
    for part in parts:
        value = _value(part)
        if not part.isascii():
            scaled = groups.pop()
            while groups and groups[-1] < value:
                scaled += groups.pop()
            value *= scaled
        groups.append(value)
    return sum(groups)


def _value(part: str) -> float:
    if part in _VALUES:
        return _VALUES[part]
    return float(part) if part[0].isascii() else unicodedata.numeric(part)


def _combined(parts: Sequence[float]) -> float:
    """A power of ten multiplies the smaller parts before it: four, ten, five is 45."""
    groups: list[float] = []
    for part in parts:
        smaller = 0.0
        if part in (10, 100, 10**3, 10**4, 10**6, 10**8, 10**9):
            while groups and groups[-1] < part:
                smaller += groups.pop()
        groups.append(part * (smaller or 1))
    return sum(groups)
