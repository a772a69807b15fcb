"""Reading a whole cell as a number. A cell allows spellings that would be unsafe in running text."""

import re
from unicodedata import normalize

from rlm_tools.values.clocks import read_clock
from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.locales import currency_named, scale_named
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
_FOOTNOTE_MARK = deferred_pattern(
    r"(?<=\S) ?\[\^?[a-z ]*\d*\](?=\[|$)|\^[a-h]$|(?<!\b10)(?<!\b2)(?:\^\d|(?<=[\d%)]) ?[⁰¹²³⁴-⁹ᵃᵇᶜᵈᵉ⁽⁾]+)$"
)
_NO_CENTS = deferred_pattern(r"(?<=\d)([.,:])[-–—]{1,2}(?!\d)")
_DEBIT_OR_CREDIT = deferred_pattern(r"(?i)(?<=[\d\s])([CD]R)\.?$")
_AFFIXES = deferred_pattern(
    r"(?P<sign>[-−(]?)(?P<before>[^\d\s(−+-]*)(?P<gap>\s?)"
    r"(?P<figure>[-−]?\d(?:[\d.,'’\s]*\d)?)(?P<space>\s?)(?P<after>[^\d\s)]*)(?P<close>\)?)"
)
# As in "98 kg (216 lb)" and "9.5 ± 1.0".
_TRAILING_REMARK = deferred_pattern(r"(?<=\S)(?: \([^()]*\)| ?± ?[\d.,]+ ?\S*)$")
_PART = deferred_pattern(r"(\d+(?:\.\d+)?) ?([a-zµ]+)[ ,]*")
_ISO_DURATION = deferred_pattern(r"P(?:\d+D)?T(?:[\d.]+[HMS])+")
_FRACTION = deferred_pattern(r"(\d+)(?: (\d\d?[/⁄][1-9]\d?)| ?([¼-¾⅐-⅞]))")
_FEET = deferred_pattern(r"(\d+) ?['’′] ?(\d\d?(?:\.\d+)?) ?(?:[\"”″]|'')")
_WORD_AFTER = deferred_pattern(r"(?<=\d) ?([^\s\d.,()$€£¥]+)\.?")
# How Excel saves a number of 12 digits or more to CSV, such as a bar code.
_ROUNDED = deferred_pattern(r"[1-9][.,]\d{4,5}E\+1[1-9]")


def read_number(text: str, mark: Mark | None = None) -> FoundNumber | None:
    if (plain := PLAIN.fullmatch(text)) and not (plain[1] and mark == ","):
        return FoundNumber(Exact(text) if plain[1] else int(text), 0, len(text))
    if len(text) > _LONGEST or not re.search(r"\d", text):
        return None
    text = _FOOTNOTE_MARK.sub("", text.translate(NARROW)).lstrip("'").rstrip("*†‡=")
    if dash := _NO_CENTS.search(text):  # "120,-", whose mark is the decimal one
        text, mark = text.replace(dash[0], ""), "." if dash[1] == "." else ","
    return _read_cleaned(text, mark)


def _read_cleaned(text: str, mark: Mark | None) -> FoundNumber | None:
    """Try each notation on a cell that has lost its footnote marks."""
    if side := _DEBIT_OR_CREDIT.search(text):
        found = _with_any_currency(text[: side.start()].strip(), mark)
        return found and found._replace(suffix=side[1].upper())
    if text.endswith("-"):  # ledgers put the minus last
        text = "-" + text[:-1]
    found = _with_any_currency(re.sub(r"(?<=[-−+(]) +| +(?=\))", "", text), mark)
    if found and _ROUNDED.fullmatch(text):
        return found._replace(doubt=f"{text!r} may be a long number whose last digits a spreadsheet dropped")
    return found or _with_fraction(text) or _compound(text) or _with_local_scale(text, mark)


def _with_fraction(text: str) -> FoundNumber | None:
    """Such as "1 1/2" or "2½". Alone, "3/4" is as likely a date or a score."""
    if not (parts := _FRACTION.fullmatch(text)):
        return None
    above, below = map(int, re.split("[/⁄]", normalize("NFKC", parts[2] or parts[3])))
    if above >= below:
        return None
    return FoundNumber(scaled(int(parts[1]) * below + above, 1, below), 0, len(text))


def _with_local_scale(text: str, mark: Mark | None) -> FoundNumber | None:
    """Such as "1,2 Mrd. €" or "3500万円"."""
    word = _WORD_AFTER.search(text)
    if not word or family_of([word[1].lower()]):
        return None
    # Chinese, Japanese and Korean leave no space before the currency.
    name = word[1] if word[1].isascii() or scale_named(word[1]) else word[1][0]
    if not (power := scale_named(name)):
        return None
    rest = text[word.start(1) + len(name) :].removeprefix(".")
    if rest[:1].isdigit() or not (found := _with_any_currency(text[: word.start()] + rest, mark)):
        return None
    value = scaled(found.value, 10**power, 1)
    if name.isascii() and not found.currency:  # The word may mean something else in another language.
        return found._replace(value=value, doubt=f"{text!r} was read as {value}")
    return found._replace(value=value)


def _with_any_currency(text: str, mark: Mark | None) -> FoundNumber | None:
    if found := whole_number(text, mark):
        return found
    parts = _AFFIXES.fullmatch(text)
    if not parts or bool(parts["before"]) == bool(parts["after"]):
        return None
    sign = parts["before"] or parts["after"]
    if not (currency := currency_named(sign)):
        return None
    if sign.isascii() and sign.isalpha() and sign[0].isupper() and not _is_written_as_money(parts):
        return None
    found = whole_number(f"{parts['sign']}¤{parts['figure']}{parts['close']}", mark)
    if found and found.doubt:
        found = found._replace(doubt=found.doubt.replace("¤", ""))
    return found and found._replace(currency=SYMBOLS.get(currency, currency))


def _is_written_as_money(parts: re.Match[str]) -> bool:
    """Some currencies are written as letters, but "R100", "Q 1" and "TOP 10" are labels."""
    if re.search(r"[.,]\d\d$", parts["figure"]):
        return True
    if parts["before"][1:].islower() and re.search(r"[.,]\d{3}$", parts["figure"]):  # Rp160.000
        return True
    if len(parts["before"] or parts["after"]) == 1 or not (parts["gap"] or parts["space"]):
        return False
    return not parts["before"] or len(parts["figure"]) >= 3


def _compound(text: str) -> FoundNumber | None:
    """Such as "1h 30m", "PT1H30M", "6 lb 4 oz" or 5'11", in its last unit."""
    if feet := _FEET.fullmatch(text):
        text = f"{feet[1]} ft {feet[2]} in"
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


def read_quantity(text: str, mark: Mark | None = None, is_stopwatch: bool = False) -> FoundNumber | None:
    """For a text cell that is asked for as a number: also a figure before any word, or 1:30:00 in seconds."""
    text = text.replace("**", "")  # Markdown's bold
    if found := read_number(text, mark):
        return found
    if len(text) > _LONGEST:
        return None
    if clock := read_clock(text, is_stopwatch):
        return clock
    if (aside := _TRAILING_REMARK.search(text)) and (found := read_quantity(text[: aside.start()], mark)):
        return found._replace(doubt=f"of {text!r}, only the first figure was read")
    parts = _AFFIXES.fullmatch(_FOOTNOTE_MARK.sub("", text))
    if not parts or parts["before"] or not parts["after"]:
        return None
    if not parts["space"] and parts["after"].isascii() and not family_of([parts["after"]]):
        return None  # "12A" and "2nd" are labels
    found = whole_number(parts["sign"] + parts["figure"] + parts["close"], mark)
    return found and found._replace(unit=_usual_spelling(parts["after"]))


def _usual_spelling(unit: str) -> str:
    """A word such as "Hours" in lower case. In a short symbol, the case tells one unit from another."""
    if len(unit) > 2 and not family_of([unit]) and family_of([unit.lower()]):
        return unit.lower()
    return unit
