"""Compares a figure's currency, scale and unit with those in its evidence. Its digits are checked apart."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from rlm.review.figures import DIGITS, Figure, readings
from rlm.review.quotes import find_quote
from rlm.review.seen import header_line, line_text
from rlm_tools.documents.corpus import Corpus
from rlm_tools.values.locales import currency_signs, scale_named
from rlm_tools.values.numbers import CURRENCY, SYMBOLS, find_numbers, stated_scales
from rlm_tools.values.units import family_of

_NEXT_WORD = regex.compile(r" (\pL{3,})")
# In a column's name, as in price_eur, a currency may be in lower case.
_NAMED_CURRENCY = regex.compile(rf"{CURRENCY}|(?i:(?<=[_(])(?:{CURRENCY})|dollar|\beuro(?=s?\b))")
_PERIODS = {"day", "week", "month", "year"}
_MAX_QUANTITIES = 100
_LINES_OF_CAPTION, _LINES_OF_PROSE = 6, 200


class Quantity(NamedTuple):
    """`unit` is its currency, its unit or else the word after it. Its magnitude may not be `scale_known`:
    a bare 5,340 may be in thousands, and "310 mil" is.
    """

    text: str
    figure: Figure
    unit: str
    scale_known: bool


def quantities(text: str) -> Iterator[Quantity]:
    for number in find_numbers(text)[:_MAX_QUANTITIES]:
        written, value = text[number.start : number.end], abs(float(number.value))
        word = match[1] if (match := _NEXT_WORD.match(text, number.end)) else ""
        if not number.unit and (power := scale_named(word)):
            value, written, word = value * 10**power, f"{written} {word}", ""
        digits = [one.value for part in regex.findall(DIGITS, written) for one in readings(part)]
        has_scale = value > max(digits, default=value)
        is_plain_sum = bool(number.currency) and (value >= 1000 or not word)
        unit = number.currency or number.unit or word
        shown = f"{written} {word}" if word and unit == word else written
        yield Quantity(shown, Figure.rounded(value), unit, has_scale or is_plain_sum)


def changed_quantities(corpus: Corpus, answer: str, lines: Sequence[int]) -> Iterator[tuple[str, str]]:
    """Pairs such as "45 weeks" and "45 days", where no line has the answer's figure as the answer has it."""
    said = [one for one in quantities(answer) if one.unit or one.scale_known]
    found = [(n, one) for n in lines for one in quantities(line_text(corpus, n))] if said else []
    for own in said:
        alike = [(n, one) for n, one in found if _has_same_digits(own.figure, one.figure)]
        differ = (_units_differ(own, one) or _scales_differ(own, one, corpus, n) for n, one in alike)
        if alike and all(differ) and not find_quote(corpus, own.text):
            yield own.text, alike[0][1].text


def _has_same_digits(own: Figure, other: Figure) -> bool:
    return any(own.rounds(other.value * 1000.0**power) for power in range(-3, 4))


def _units_differ(own: Quantity, other: Quantity) -> bool:
    if own.figure.value != other.figure.value:
        return False
    if sizes := family_of([own.unit, other.unit]):
        return not 0.9 < sizes[own.unit] / sizes[other.unit] < 1.1  # People write MB for MiB.
    return len({own.unit.removesuffix("s"), other.unit.removesuffix("s")} & _PERIODS) == 2


def _scales_differ(own: Quantity, other: Quantity, corpus: Corpus, n: int) -> bool:
    """A figure in a table has the scale of its heading, if that is known. One in prose may have it too."""
    powers = stated_scales(_heading(corpus, n))
    is_known = bool(powers) if header_line(corpus, n) else other.scale_known
    is_same = any(own.figure.rounds(other.figure.value * 10**power) for power in (0, *powers))
    return own.scale_known and is_known and not is_same


def _heading(corpus: Corpus, n: int) -> str:
    """What may give the unit of line `n`: its table's caption and first rows, or the text above it."""
    first = corpus.span(corpus.source_index(n))[0]
    if top := header_line(corpus, n):
        lines = [*range(max(first, top - _LINES_OF_CAPTION), min(n, top + _LINES_OF_CAPTION)), n]
    else:
        lines = list(range(max(first, n - _LINES_OF_PROSE), n + 1))
    return "\n".join(line_text(corpus, each) for each in lines)


def changed_currencies(corpus: Corpus, answer: str, question: str, lines: Sequence[int]) -> list[str]:
    """The answer's sums in a currency that its evidence lacks, if that names any."""
    sums = [one for one in quantities(answer) if _currencies(one.unit) - _currencies(question)]
    texts = (_heading(corpus, n) if header_line(corpus, n) else line_text(corpus, n) for n in lines)
    named = _currencies("\n".join(texts)) if sums else set()
    others = [one.text for one in sums if named and named.isdisjoint(_currencies(one.unit))]
    return [text for text in others if not find_quote(corpus, text)]


def _currencies(text: str) -> set[str]:
    """Their signs. "$" stands for every currency that is written with it."""
    return set(map(_sign, _NAMED_CURRENCY.findall(text)))


def _sign(currency: str) -> str:
    sign = SYMBOLS.get(currency.upper()) or SYMBOLS.get(currency.lower()) or currency.upper()
    if sign.isalpha():
        sign = next(iter(currency_signs(sign)), sign)
    return "$" if "$" in sign else sign
