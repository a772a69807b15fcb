"""Words for dates, amounts and time zones, from CLDR and tzdata: see tools/make_locale_data.py."""

import json
import os
from collections import defaultdict
from functools import cache
from typing import Any

# Read now, since a confined process can open no file.
with open(os.path.join(os.path.dirname(__file__), "locale_data.json"), "rb") as _file:
    _DATA: dict[str, dict[str, list[Any]]] = json.load(_file)

# Minutes east of UTC. Where an abbreviation has several meanings, the commonest is first.
ZONES: dict[str, list[int]] = _DATA["zones"]
ENGLISH_MONTHS = {
    word: number for number, words in enumerate(_DATA["months"]["en"], 1) for word in words.split()
}


def currency_named(sign: str) -> str | None:
    """The code of the currency that `sign` stands for, or the sign itself if several share it."""
    sign = sign.removesuffix(".")
    codes = _DATA["currencies"].get(sign) or (sign.istitle() and _DATA["currencies"].get(sign.lower()))
    if not codes:
        return None
    return str(codes[0]) if len(codes) == 1 else sign.lower()


def currency_signs(name: str) -> list[str]:
    """The signs that stand for the currency with this code or name: "£" for GBP."""
    code = currency_named(name)
    signs = [sign for sign, codes in _DATA["currencies"].items() if code in codes]
    # A letter would be found within any word.
    return [sign for sign in signs if not (sign.isascii() and sign.isalpha())]


@cache
def _months() -> dict[str, dict[str, int]]:
    months: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for language, year in _DATA["months"].items():
        for number, words in enumerate(year, 1):
            for word in words.split():
                months[word][language] = number
    return dict(months)


def months_named(word: str) -> dict[str, int]:
    """The month that `word` names in each language that has it: "listopad" is Polish 11, Croatian 10."""
    return _months().get(word.casefold(), {})


@cache
def _weekdays() -> set[str]:
    return {word for (words,) in _DATA["weekdays"].values() for word in words.split()}


def names_a_weekday(word: str) -> bool:
    return word.casefold() in _weekdays()


def scale_named(word: str) -> int | None:
    """The power of ten that `word` stands for: 6 for "Mio", 4 for "万"."""
    powers = _DATA["scales"].get(word.casefold())
    return powers[0] if powers else None
