"""Writes values/locale_data.json from CLDR (through Babel) and tzdata: python tools/make_locale_data.py

Babel opens a file for each locale, which takes seconds, and which the sandbox could not do at all.
"""

import json
import re
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width
from zoneinfo import ZoneInfo

from babel import Locale
from babel.core import get_global
from babel.localedata import exists
from babel.numbers import get_territory_currencies

TARGET = Path(__file__).parent / "rlm_tools" / "values" / "locale_data.json"
# Currencies and zones as they stood on this day, so that the output does not depend on when it is made.
DAY = datetime(2025, 1, 15)


def official_locales() -> list[tuple[Locale, str]]:
    """Each territory with each of its official languages."""
    found = []
    for territory, languages in sorted(get_global("territory_languages").items()):
        for language, facts in sorted(languages.items()):
            name = next(filter(exists, (f"{language}_{territory}", language)), None)
            if name and facts["official_status"] in ("official", "de_facto_official"):
                found.append((Locale.parse(name), territory))
    return found


def months(locales: list[tuple[Locale, str]]) -> dict[str, list[str]]:
    """For each language, twelve texts of the words for a month."""
    words: defaultdict[str, list[set[str]]] = defaultdict(lambda: [set() for _ in range(12)])
    for locale, _ in locales:
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in locale.months[context][width].items():
                    word = name.casefold().removesuffix(".")
                    if len(word) > 2 and not any(char.isdigit() or char in " .’'-" for char in word):
                        words[locale.language][number - 1].add(word)
    return {name: [" ".join(sorted(each)) for each in year] for name, year in words.items() if all(year)}


def weekdays(locales: list[tuple[Locale, str]]) -> dict[str, list[str]]:
    """For each language, one text of the words for the days of the week."""
    words = defaultdict(set)
    for locale, _ in locales:
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                names = (name.casefold().removesuffix(".") for name in locale.days[context][width].values())
                words[locale.language].update(name for name in names if len(name) > 1 and " " not in name)
    return {language: [" ".join(sorted(names))] for language, names in words.items() if names}


def scales(locales: list[tuple[Locale, str]]) -> dict[str, list[int]]:
    """The power of ten that a word such as "Mio." or "万" stands for, where all languages agree on it."""
    powers = defaultdict(set)
    for locale, _ in locales:
        for width in ("short", "long"):
            for patterns in locale.compact_decimal_formats[width].values():
                for size, pattern in patterns.items():
                    if found := re.fullmatch(r"(0+)\s?([^\s0]+?)\.?", pattern.pattern.replace("'", "")):
                        powers[found[2].casefold()].add(len(size) - len(found[1]))
    return {word: list(each) for word, each in powers.items() if len(each) == 1 and _is_safe(word, *each)}


def _is_safe(word: str, power: int) -> bool:
    """A letter or two could be a unit or a code. "bln" is 10^12 in CLDR, but 10^9 to many who write it."""
    return east_asian_width(word[0]) == "W" or (len(word) > 2 and power < 12)


def currencies(locales: list[tuple[Locale, str]]) -> dict[str, list[str]]:
    """For each code, sign or name of one word, the currencies that it stands for at home."""
    meanings = defaultdict(set)
    for locale, territory in locales:
        for code in get_territory_currencies(territory, DAY.date()):
            names = locale._data["currency_names_plural"].get(code, {}).values()
            for sign in (code, locale.currency_symbols.get(code, code), *names):
                if " " not in sign and (sign := sign.strip(".\u200b\u200e\u200f")):
                    meanings[sign].add(code)
    return {sign: sorted(codes) for sign, codes in meanings.items()}


def zones() -> dict[str, list[int]]:
    """For each abbreviation, its offsets in minutes. That of the most zones comes first."""
    uses: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for key in sorted((files("tzdata") / "zones").read_text().split()):
        with files("tzdata").joinpath("zoneinfo", *key.split("/")).open("rb") as file:
            zone = ZoneInfo.from_file(file)
        for day in (DAY, DAY + timedelta(days=182)):
            name, offset = zone.tzname(day), zone.utcoffset(day)
            if name and name.isalpha() and name.isupper() and offset is not None:
                uses[name][offset // timedelta(minutes=1)] += 1
    return {name: [offset for offset, _ in counts.most_common()] for name, counts in uses.items()}


def locale_data() -> str:
    locales = official_locales()
    parts: dict[str, dict[str, list[Any]]] = {
        "months": months(locales),
        "weekdays": weekdays(locales),
        "scales": scales(locales),
    }
    parts |= {"currencies": currencies(locales), "zones": zones()}
    blocks = []
    for title, part in parts.items():
        lines = (json.dumps({key: part[key]}, ensure_ascii=False)[1:-1] for key in sorted(part))
        blocks.append(f'"{title}": {{\n' + ",\n".join(lines) + "\n}")
    return "{\n" + ",\n".join(blocks) + "\n}\n"


if __name__ == "__main__":
    TARGET.write_text(locale_data(), encoding="utf-8")
