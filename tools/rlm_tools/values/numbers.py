"""Numbers and money as people write them."""

import math
import re
from collections.abc import Iterable, Iterator
from decimal import Context, Decimal
from functools import reduce
from typing import Literal, NamedTuple

from rlm_tools.values.dates import find_dates
from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.locales import scale_named
from rlm_tools.values.spelled import find_scaled

Mark = Literal[".", ","]

_WIDE = Context(prec=100, traps=[])
_QUICK_SUM_FROM = 100
_MINUS = ("-", "−", "–")
_SCALES = {"k": 3, "thousand": 3, "m": 6, "mm": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
_SCALES |= {"t": 12, "tn": 12, "trillion": 12}
CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[¤€£¥฿₠-₿]"
    r"|(?<![A-Za-z])(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|SEK|NOK|DKK|PLN|BRL|MXN|ZAR)(?![A-Za-z])"
)
SYMBOLS = {"USD": "$", "US$": "$", "dollar": "$", "EUR": "€", "euro": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_UNIT = (
    r"[nuµμm]?s|secs?|mins?|hrs?|[hdx]|[kKMGT]i?B|[kmg]b|[KMG]i|[kMG]bps|[kmc]?m|mi|ft|[km]?g|lbs?|oz"
    r"|m?[lL]|[kMG]?(?:Wh?|Hz)|°[CF]?|px|pt|B"
)
_NUMBER = deferred_pattern(
    rf"""(?:(?<!\w)(?P<open>\())?(?:(?<![\w%)])(?P<sign>[-−–+]))?
    (?:(?P<before>{CURRENCY})\s{{0,3}}(?P<inner>[-−(])?|(?<![\w.]))
    (?P<digits>(?>
        [1-9]\d{{0,2}}(?:[ \u00a0\u202f\u2009'’]\d{{3}}(?!\d))+(?:[.,]\d+)? | \d+(?:[.,]\d+)* | \.\d+
    ))
    (?P<exponent>[eE][-+]?\d{{1,2}}(?!\d))?
    (?P<close>\))?
    (?:(?P<scale>\s?(?i:thousand|million|billion|trillion|bn|mn|tn)
        |MM|[kKMBT]|(?(before)(?:[mb]|\ [KMB])|(?!)))(?!\w))?
    (?:\s?(?P<percent>%|percent\b|per\ cent\b)
      |(?(before)(?!)|\s?(?P<after>{CURRENCY}|dollars?\b|euros?\b)(?!\s?\d))
      |\ ?(?P<unit>{_UNIT})(?![\w'’]))?
    (?(close)|(?P<last>\))?)(?!\w)""",
    re.VERBOSE,
)
# Chinese, Japanese and Korean put no space round a number.
_UNSPACED = deferred_pattern("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]")
_LOCAL_SCALE = deferred_pattern(
    rf"\s?(?P<word>[^\W\d]{{3,}}|[kKM](?=€))\.?\s?(?P<currency>{CURRENCY})(?!\s?\d)"
)
STATED_SCALE = deferred_pattern(
    r"(?i)(?<!\d )(?<!per )\b(?:in ?)?(thousand|million|billion)s?\b|[$£€'’](000)\b|[$£€] ?(m|bn)\b"
)
# As in "thousands of customers".
_MANY = deferred_pattern(rf"(?i)(?<!in )\b\w+s of (?!U\.?S|dollars|euros|pounds|{CURRENCY})")
_WORD_BY_CURRENCY = deferred_pattern(
    rf"(?<!\d )\b([^\W\d]{{3,}})\.? ?(?:{CURRENCY})|(?:{CURRENCY}) (?:in )?([^\W\d]{{3,}})"
    r"|(?<![\d百千])([千万萬亿億])[元円]"
)
# The parts of Chinese, Japanese and Korean dates and times.
_TIME_PART = deferred_pattern(r"\d{4}[年년]|\d\d?[月월](?: ?\d\d?[日号일])?|\d\d?[時时点]\d\d?分")
_GROUPED = {
    ".": deferred_pattern(r"(?:\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"),
    ",": deferred_pattern(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"),
}
NARROW = {ord(wide): narrow for wide, narrow in zip("．，－％＄￥٫٬", ".,-%$¥.,", strict=True)}
NARROW |= {ord("０") + digit: str(digit) for digit in range(10)}
_SPACING = deferred_pattern(r"[\s'’]")
_SPELLED = deferred_pattern(
    r"(?i)\b(?:one|two|three|four|five|six|seven|eight|nine|hundred|thousand"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty) $"
)
_RANGE_SEPARATOR = deferred_pattern(r" ?[-–—] ?| to | and ")
PLAIN = deferred_pattern(r"-?\d{1,30}(\.\d+)?")
# Figures that name something: addresses, paths, clock times, phone numbers, codes joined by hyphens.
_IDENTIFIERS = deferred_pattern(
    r"""(?<![\w.-])(?:
        \w+://\S+ | /[\w./-]+ | [\w.+-]{1,64}@[\w.-]+ | [0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4,12}){4}
        | \d{1,3}(?:\.\d{1,3}){2}\.(?:\d\d?|[01]\d\d|2[0-5]\d)(?:[:/]\d+)?(?!,?\d|\.\d)
        | \d\d?(?::\d\d)+(?:[.,]\d+)? | \(\d{3}\)\ ?\d{3}-\d{4} | \d+(?:-\d+){2,}
        | (?!(?:USD|EUR|GBP)[-\d])[^\W\d]\w*(?:[-./]+\w+)+ | \d+[a-fA-F]\w+(?:-\w+)+
    )""",
    re.VERBOSE,
)


class Exact(float):
    """A float that adds as the decimal that it prints as, so that `0.1 + 0.2` is `0.3`."""

    __slots__ = ()

    def __add__(self, other: float) -> float:
        if not isinstance(other, int | float):
            return NotImplemented
        return Exact(_WIDE.add(_decimal(self), _decimal(other)))

    __radd__ = __add__

    def __sub__(self, other: float) -> float:
        return self + -other

    def __rsub__(self, other: float) -> float:
        return Exact(-self) + other


def _decimal(number: float) -> Decimal:
    return Decimal(number) if isinstance(number, int) else Decimal(repr(number))


def _simplest(number: Decimal) -> float:
    return int(number) if number.is_finite() and number == number.to_integral_value() else Exact(number)


def exact_sum(numbers: Iterable[float]) -> float:
    listed = list(numbers)
    if len(listed) > _QUICK_SUM_FROM and (quick := _quick_sum(listed)) is not None:
        return quick
    fractions = reduce(_WIDE.add, (_decimal(n) for n in listed if not isinstance(n, int)), Decimal())
    return _simplest(_WIDE.add(fractions, sum(n for n in listed if isinstance(n, int))))


def _quick_sum(numbers: list[float]) -> float | None:
    """The shortest decimal within the error of a binary sum, unless that error could reach the cents."""
    error = sum(map(abs, numbers)) * 2**-52
    if not error < 1e-3:
        return None
    total = math.fsum(numbers)
    near = (rounded for places in range(18) if abs((rounded := round(total, places)) - total) <= error)
    return _simplest(_decimal(next(near, total)))


def scaled(number: float, times: int, over: int) -> float:
    return _simplest(_WIDE.divide(_WIDE.multiply(_decimal(number), times), over))


class FoundNumber(NamedTuple):
    """`value` is an int where it is whole; 12% is 12. `doubt` says what had to be assumed.

    `suffix` is a scale's letter, or a ledger's DR or CR. A column may reinterpret it, as 3M among sizes.
    """

    value: float
    start: int
    end: int
    currency: str | None = None
    unit: str | None = None
    doubt: str | None = None
    suffix: str = ""


def decimal_mark(texts: Iterable[str]) -> Mark | None:
    """The decimal mark that most unambiguous figures use, such as "," for 1.234,5. None on a tie."""
    lead = 0
    for text in texts:
        for figure in re.findall(r"(?<![\w.,])\d+(?:[.,]\d+)+", text):
            if not _IDENTIFIERS.fullmatch(figure):
                lead += bool(_GROUPED["."].fullmatch(figure)) - bool(_GROUPED[","].fullmatch(figure))
    if not lead:
        return None
    return "." if lead > 0 else ","


def find_numbers(text: str, mark: Mark | None = None) -> list[FoundNumber]:
    """Every quantity in `text`. Digits in dates, times, addresses, versions and identifiers are none."""
    text = text.translate(NARROW)
    spaced = text if text.isascii() else _UNSPACED.sub(";", text)
    hidden = [match.span() for match in _IDENTIFIERS.finditer(spaced)]
    hidden += [(each.start, each.end) for each in find_dates(text)]
    east_asian: list[FoundNumber] = []
    if spaced != text:
        for start, end, values in find_scaled(text):
            east_asian.append(FoundNumber(_simplest(_decimal(round(values[-1], 2))), start, end))
            hidden.append((start, end))
        hidden += [match.span() for match in _TIME_PART.finditer(text)]
    visible = _masked(spaced, hidden)
    mark = mark or decimal_mark([visible])
    plain = (number for match in _NUMBER.finditer(visible) for number in _in_prose(match, mark))
    found = [_with_scale_word(number, text) for number in plain]
    return sorted(found + east_asian, key=lambda number: number.start)


def stated_scales(text: str) -> set[int]:
    """The powers of ten that a heading such as "in thousands", "Mio. €" or "万元" gives to its figures."""
    text = _MANY.sub("", text)
    english = {_SCALES.get("".join(parts).lower(), 3) for parts in STATED_SCALE.findall(text)}
    words = {"".join(parts).lower() for parts in _WORD_BY_CURRENCY.findall(text)} - {"min"}  # Azeri for 1,000
    return english | set(filter(None, map(scale_named, words)))


def _masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "_" * (end - start)
    return "".join(characters)


def _with_scale_word(number: FoundNumber, text: str) -> FoundNumber:
    """As in "2,5 Mio. €" and "740 k€". Without a currency, the word may be of another language."""
    after = None if number.unit or number.suffix else _LOCAL_SCALE.match(text, number.end)
    if not after or not (power := scale_named(after["word"]) or _SCALES.get(after["word"].lower())):
        return number
    currency = SYMBOLS.get(after["currency"], after["currency"])
    return number._replace(value=scaled(number.value, 10**power, 1), end=after.end(), currency=currency)


def _in_prose(match: re.Match[str], mark: Mark | None) -> Iterator[FoundNumber]:
    """Settle what running text leaves open: brackets that are only an aside, and figures side by side."""
    digits, text = match["digits"], match.string
    before, after = text[max(0, match.start() - 2) : match.start()], text[match.end() : match.end() + 2]
    is_money = bool(match["before"] or match["after"])
    spaced = " " in digits and not is_money
    in_series = spaced and bool(re.fullmatch(r'[\d"] ', before) or re.fullmatch(r" \d", after))
    found = None if in_series else _read(match, mark)
    if not found:
        yield from _side_by_side(match)
        return
    if spaced and re.fullmatch(r"\d+ [1-9]\d\d", digits):
        found = found._replace(doubt=f"{digits!r} was read as one number, but may be two")
    if _is_bracketed(match) and not match["sign"] and match["inner"] != "(" and not match["scale"]:
        found = _in_brackets(found, match)
    yield _as_low_end(found, match, mark)


def _side_by_side(match: re.Match[str]) -> Iterator[FoundNumber]:
    """The figures of "3,17,4" or "1 200 300 45". A sign is the first one's."""
    for part in re.finditer(r"[^, ]+", match["digits"]):
        if PLAIN.fullmatch(part[0]):
            value, start = _simplest(Decimal(part[0])), match.start("digits") + part.start()
            if match["sign"] == "-" and not part.start():
                value = -value
            yield FoundNumber(value, start, start + len(part[0]))


def _as_low_end(low: FoundNumber, match: re.Match[str], mark: Mark | None) -> FoundNumber:
    """A range may name its scale only at its high end, as "$5-$10 million" does."""
    text = match.string
    if match["scale"] or not (separator := _RANGE_SEPARATOR.match(text, match.end())):
        return low
    if not (other := _NUMBER.match(text, separator.end())) or not other["scale"]:
        return low
    high = _read(other, mark)
    if not high or not _could_be_range(low, high, currency_leads=bool(other["before"])):
        return low
    is_between = text[max(0, low.start - 8) : low.start].lower() == "between "
    if separator[0] == " and " and not is_between:
        return low
    shown = text[low.start : high.end]
    value = scaled(low.value, 10 ** _SCALES[other["scale"].strip().lower()], 1)
    if value > high.value:
        return low._replace(doubt=f"in {shown!r}, the first figure was read as written, but may lack a scale")
    is_sure = is_between or " " not in separator[0]
    doubt = None if is_sure else f"{shown!r} was read as a range from {value}, but may start at {low.value}"
    return low._replace(value=value, doubt=doubt or low.doubt)


def _could_be_range(low: FoundNumber, high: FoundNumber, currency_leads: bool) -> bool:
    if low.unit or high.unit or not 0 < low.value < 1000:
        return False
    # In "5 to 10 million euros", one currency at the end serves both.
    return high.currency in (None, low.currency) or not (low.currency or currency_leads)


def _in_brackets(found: FoundNumber, match: re.Match[str]) -> FoundNumber:
    """Decide whether "(500)" is an accountant's negative figure or a remark in a sentence."""
    digits, text = match["digits"], match.string
    before, aside = text[max(0, match.start() - 10) : match.start()], found._replace(value=abs(found.value))
    if re.fullmatch(r"(19|20)\d\d", digits) or match["unit"] or (match["last"] and not match["percent"]):
        return aside
    if re.fullmatch(r" [^\W\d]", text[match.end() : match.end() + 2]):
        if found.currency or match["percent"]:
            return aside._replace(doubt=f"{match[0]!r} was read as an aside, but may be negative")
        if len(digits) < 3 or _SPELLED.search(before):
            return aside
    elif not re.search(r"[a-z] $", before):
        return found
    return found._replace(doubt=f"{match[0]!r} was read as negative, but may be an aside")


def _is_bracketed(match: re.Match[str]) -> bool:
    return bool((match["open"] or match["inner"] == "(") and (match["close"] or match["last"]))


def whole_number(text: str, mark: Mark | None = None) -> FoundNumber | None:
    """The number that is all of `text`."""
    match = _NUMBER.fullmatch(text)
    return _read(match, mark) if match else None


def _read(match: re.Match[str], mark: Mark | None) -> FoundNumber | None:
    digits = _SPACING.sub("", match["digits"])
    fitting = _possible_marks(digits)
    if not fitting or len(digits) > 60:
        return None
    chosen = mark if mark in fitting else fitting[0]
    plain = digits.replace(",", "") if chosen == "." else digits.replace(".", "").replace(",", ".")
    currency, scale, unit = _affixes(match, digits)
    value = Decimal(plain + (match["exponent"] or "")).scaleb(_SCALES.get(scale.lower(), 0), _WIDE)
    number, doubt = _simplest(value.copy_negate() if _is_negative(match) else value), None
    if mark is None and len(fitting) == 2 and "." in digits and currency and not scale:
        doubt = f"{match[0]!r} was read as {number}, but its point may mark thousands"
    return FoundNumber(number, *_span(match), currency, unit, doubt, scale if len(scale) == 1 else "")


def _possible_marks(digits: str) -> list[str]:
    """The decimal marks with which these digits are well formed: both for "1,234"."""
    return [mark for mark, form in _GROUPED.items() if form.fullmatch(digits)]


def _affixes(match: re.Match[str], digits: str) -> tuple[str | None, str, str | None]:
    """The currency, the scale and the unit."""
    currency = match["before"] or match["after"]
    scale = (match["scale"] or "").strip()
    if currency:
        currency = SYMBOLS.get(currency.removesuffix("s"), currency)
    elif scale == "B" and digits.isdigit():
        return None, "", "B"  # bytes, not billions
    return currency, scale, "%" if match["percent"] else match["unit"]


def _is_negative(match: re.Match[str]) -> bool:
    has_minus = match["sign"] in _MINUS or match["inner"] in _MINUS
    return has_minus or (_is_bracketed(match) and not match["sign"])


def _span(match: re.Match[str]) -> tuple[int, int]:
    """Without a bracket that has no partner."""
    if _is_bracketed(match):
        return match.span()
    return match.start() + bool(match["open"]), match.end() - match[0].endswith(")")
