"""The number that is the whole of a cell. A cell allows spellings that would be unsafe in running text."""

import re

from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.locales import currency_named
from rlm_tools.values.numbers import (
    NARROW,
    PLAIN,
    SYMBOLS,
    Exact,
    FoundNumber,
    Mark,
    exact_sum,
    scaled,
    whole_number,
)
from rlm_tools.values.units import family_of

_LONGEST = 80
_NOTE_MARK = deferred_pattern(
    r"(?<=\S) ?\[[a-z ]*\d*\](?=\[|$)|(?<!\b10)(?<!\b2)(?:\^\d|(?<=[\d%)]) ?[⁰¹²³⁴-⁹ᵃᵇᶜᵈᵉ⁽⁾]+)$"
)
_NO_CENTS = deferred_pattern(r"(?<=\d)([.,:])[-–—]{1,2}(?!\d)")
_SIDE = deferred_pattern(r"(?i)(?<=[\d\s])([CD]R)\.?$")
_AFFIXES = deferred_pattern(
    r"(?P<sign>[-−(]?)(?P<before>[^\d\s(−+-]*)(?P<gap>\s?)"
    r"(?P<figure>[-−]?\d(?:[\d.,'’\s]*\d)?)(?P<space>\s?)(?P<after>[^\d\s)]*)(?P<close>\)?)"
)
_PART = deferred_pattern(r"(\d+(?:\.\d+)?) ?([a-zµ]+)[ ,]*")
_ISO_DURATION = deferred_pattern(r"P(?:\d+D)?T(?:[\d.]+[HMS])+")
_CLOCK = deferred_pattern(r"(-?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


def read_number(text: str, mark: Mark | None = None) -> FoundNumber | None:
    if (plain := PLAIN.fullmatch(text)) and not (plain[1] and mark == ","):
        return FoundNumber(Exact(text) if plain[1] else int(text), 0, len(text))
    if len(text) > _LONGEST or not re.search(r"\d", text):
        return None
    text = _NOTE_MARK.sub("", text.translate(NARROW)).lstrip("'").rstrip("*†‡")
    if dash := _NO_CENTS.search(text):  # "120,-", whose mark is the decimal one
        text, mark = text.replace(dash[0], ""), "." if dash[1] == "." else ","
    if side := _SIDE.search(text):
        found = _with_any_currency(text[: side.start()].strip(), mark)
        return found and found._replace(suffix=side[1].upper())
    if text.endswith("-"):  # ledgers put the minus last
        text = "-" + text[:-1]
    return _with_any_currency(re.sub(r"(?<=[-−(]) +| +(?=\))", "", text), mark) or _compound(text)


def _with_any_currency(text: str, mark: Mark | None) -> FoundNumber | None:
    if found := whole_number(text, mark):
        return found
    parts = _AFFIXES.fullmatch(text)
    if not parts or bool(parts["before"]) == bool(parts["after"]):
        return None
    sign = parts["before"] or parts["after"]
    if not (currency := currency_named(sign)):
        return None
    if sign.isascii() and sign.isalpha() and sign[0].isupper():
        # "R100", "Q 1" and "TOP 10" are labels: letters are money only beside a figure written as money.
        has_cents = bool(re.search(r"[.,]\d\d$", parts["figure"]))
        is_apart = bool(parts["gap"] or parts["space"])
        if not has_cents and (
            len(sign) == 1 or not is_apart or (parts["before"] and len(parts["figure"]) < 3)
        ):
            return None
    found = whole_number(f"{parts['sign']}¤{parts['figure']}{parts['close']}", mark)
    if found and found.doubt:
        found = found._replace(doubt=found.doubt.replace("¤", ""))
    return found and found._replace(currency=SYMBOLS.get(currency, currency))


def _compound(text: str) -> FoundNumber | None:
    """Such as "1h 30m", "PT1H30M" or "6 lb 4 oz", in its last unit."""
    is_iso = bool(_ISO_DURATION.fullmatch(text))
    if is_iso:
        text = text[1:].replace("T", "").lower()
    parts = _PART.findall(text)
    if len(parts) < (1 if is_iso else 2) or _PART.sub("", text):
        return None
    if not (family := family_of([unit for _, unit in parts])):
        return None
    last = parts[-1][1]
    value = exact_sum(scaled(float(figure), family[unit], family[last]) for figure, unit in parts)
    return FoundNumber(value, 0, len(text), unit=last)


def read_quantity(text: str, mark: Mark | None = None) -> FoundNumber | None:
    """For a text cell that is asked for as a number: also a figure before any word, or 1:30:00 in seconds."""
    if found := read_number(text, mark):
        return found
    if len(text) > _LONGEST:
        return None
    if clock := _CLOCK.fullmatch(text):
        first, second = int(clock[2]), int(clock[3])
        sign = -1 if clock[1] else 1
        if clock[4]:
            seconds = exact_sum([first * 3600 + second * 60, float(clock[4])])
            return FoundNumber(sign * seconds, 0, len(text), unit="s", doubt="times were read as seconds")
        doubt = f"{text!r} was read as hours and minutes, and is given in seconds"
        return FoundNumber(sign * (first * 3600 + second * 60), 0, len(text), unit="s", doubt=doubt)
    parts = _AFFIXES.fullmatch(text)
    if not parts or parts["before"] or not parts["after"]:
        return None
    if not parts["space"] and parts["after"].isascii() and not family_of([parts["after"]]):
        return None  # "12A" and "2nd" are labels
    found = whole_number(parts["sign"] + parts["figure"] + parts["close"], mark)
    return found and found._replace(unit=parts["after"])
