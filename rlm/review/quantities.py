"""Figures with their currency, scale and unit: which restate their evidence, and which change it."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import regex

from rlm.review.figures import DIGITS, Figure, readings
from rlm.review.quotes import find_quote
from rlm.review.seen import cells_of, header_line, line_text
from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.headers.kinds import has_number
from rlm_tools.values.dates import as_datetime, comparable, find_dates
from rlm_tools.values.locales import currency_signs, scale_named
from rlm_tools.values.numbers import CURRENCY, SYMBOLS, find_numbers, stated_scales
from rlm_tools.values.units import family_of

_NEXT_WORD = regex.compile(r"[ -](\pL{3,})")
# Such as "1 hour and 35 minutes".
_MEASURES = regex.compile(r"(?:(?P<amount>\d[\d,]{0,15}(?:\.\d{1,9})?)[ -]?(?P<unit>\pL+),? ?(?:and )?)+")
# In a column's name, as in price_eur, a currency may be in lower case.
_NAMED_CURRENCY = regex.compile(rf"{CURRENCY}|(?i:(?<=[_(])(?:{CURRENCY})|dollar|\beuro(?=s?\b))")
_PERIODS = {"day", "week", "month", "year"}
_MONTHS = {"month": 1, "months": 1, "year": 12, "years": 12}
_MAX_QUANTITIES = 500
# Among more than this, nearly any short figure is some span or conversion.
_MAX_LINES, _MAX_MOMENTS = 12, 4
_LINES_OF_CAPTION, _LINES_OF_PROSE = 6, 200


class Quantity(NamedTuple):
    """`unit` is its currency, its unit or else the word after it.

    It `has_scale` if it says "million" or the like. With that, or as a plain sum of money, `scale_known` is
    true. A bare 5,340 may be in thousands, and "R$ 310 mil" is.
    """

    text: str
    figure: Figure
    unit: str
    has_scale: bool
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
        figure = Figure.rounded(value) if value >= 1000 else Figure.of(value)
        yield Quantity(shown, figure, unit, has_scale, has_scale or is_plain_sum)


def converted_from(corpus: Corpus, text: str, at: int, lines: Sequence[int]) -> list[int]:
    """Those of `lines` that give the measure at `at` in another unit, or as the time between them."""
    if not (run := next((one for one in _MEASURES.finditer(text) if one.start() <= at < one.end()), None)):
        return []
    parts = [(readings(amount), unit) for amount, unit in zip(*run.capturesdict().values(), strict=True)]
    for used, value, unit in _measures(corpus, lines[:_MAX_LINES]):
        own = [(read[0], name) for read, name in parts if read and _sizes([name, unit])]
        if own and (sizes := _sizes([unit, *(name for _, name in own)])):
            last, name = own[-1]
            excess = value * sizes[unit] - sum(figure.value * sizes[name] for figure, name in own)
            # The last part may be rounded or, of a time, cut off.
            if -0.5 <= excess / sizes[name] * 10**last.decimals < (1 if "s" in sizes else 0.5001):
                return used
    return []


def _sizes(units: Sequence[str]) -> dict[str, int] | None:
    return _MONTHS if _MONTHS.keys() >= set(units) else family_of(units)


def scaled_from(corpus: Corpus, written: str, lines: Sequence[int]) -> list[int]:
    """The first of `lines` that has the first figure of `written`, in its own scale or its heading's."""
    own = next(quantities(written), None)
    if not own or not own.has_scale or own.figure.digits < 2:
        return []
    for n in lines[:_MAX_LINES]:
        for one in quantities(line_text(corpus, n)):
            if any(
                own.figure.rounds(one.figure.value * 10**power) for power in _powers(corpus, n, one) or [0]
            ):
                return [n]
    return []


def _measures(corpus: Corpus, lines: Sequence[int]) -> Iterator[tuple[list[int], float, str]]:
    texts = {n: line_text(corpus, n) for n in lines}
    for n, text in texts.items():
        for one in quantities(text):
            yield [n], one.figure.value, "metres" if one.unit == "m" else one.unit  # and not minutes
    moments = [(n, one.value) for n, text in texts.items() for one in find_dates(text)]
    for (first, one), (second, other) in combinations(moments[:_MAX_MOMENTS], 2):
        start, end = map(as_datetime, comparable([one, other])[0])
        yield [first, second], abs((end - start).total_seconds()), "s"


def changed_quantities(corpus: Corpus, answer: str, question: str, lines: Sequence[int]) -> Iterator[str]:
    """A sentence for each figure that the lines have only in another way: "45 weeks" for "45 days"."""
    said = [one for one in quantities(answer) if one.unit or one.scale_known]
    found = [(n, one) for n in lines for one in quantities(line_text(corpus, n))] if said else []
    may_be_bare = bool(stated_scales(f"{question}\n{answer}"))
    for own in said:
        alike = [(n, one) for n, one in found if _has_same_digits(own.figure, one.figure)]
        differ = (
            _units_differ(own, one) or _scales_differ(own, one, corpus, n, may_be_bare) for n, one in alike
        )
        if not alike or not all(differ):
            continue
        if converted_from(corpus, own.text, 0, lines):
            continue
        n, other = alike[0]
        places = find_quote(corpus, own.text)
        if not places or n in places[0]:
            powers = _powers(corpus, n, other) if header_line(corpus, n) else set()
            times = f", in units of {10 ** max(powers):,}" if powers else ""
            yield f'The answer says "{own.text}", but its source has "{other.text}"{times}.'


def _has_same_digits(own: Figure, other: Figure) -> bool:
    return any(own.rounds(other.value * 1000.0**power) for power in range(-3, 4))


def _units_differ(own: Quantity, other: Quantity) -> bool:
    if own.figure.value != other.figure.value:
        return False
    if sizes := family_of([own.unit, other.unit]):
        return not 0.9 < sizes[own.unit] / sizes[other.unit] < 1.1  # People write MB for MiB.
    if len(_currencies(own.unit) | _currencies(other.unit)) == 2:
        return True
    return len({own.unit.removesuffix("s"), other.unit.removesuffix("s")} & _PERIODS) == 2


def _scales_differ(own: Quantity, other: Quantity, corpus: Corpus, n: int, may_be_bare: bool) -> bool:
    """A figure in a table has the scale of its heading, if that is known. One in prose may have it too."""
    powers = _powers(corpus, n, other)
    is_in_table = not other.has_scale and header_line(corpus, n) is not None
    if not (own.scale_known and (powers if is_in_table else other.scale_known)):
        return False
    # A heading's scale is not meant for small sums, such as those a share.
    if may_be_bare or not is_in_table or other.figure.value < 1000:
        powers.add(0)
    return not any(own.figure.rounds(other.figure.value * 10**power) for power in powers)


def _powers(corpus: Corpus, n: int, figure: Quantity) -> set[int]:
    """The powers of ten that a heading gives to a figure of line `n`."""
    return set() if figure.has_scale else stated_scales(_heading(corpus, n, figure.text))


def _heading(corpus: Corpus, n: int, figure: str = "") -> str:
    """What may give the unit of line `n`: the text above it, or its table's caption and header.

    Of the header, only the corner and the name of the `figure`'s column count.
    """
    first = corpus.span(corpus.source_index(n))[0]
    if not (top := header_line(corpus, n)):
        return "\n".join(line_text(corpus, each) for each in range(max(first, n - _LINES_OF_PROSE), n + 1))
    caption = [line_text(corpus, each) for each in range(max(first, top - _LINES_OF_CAPTION), top)]
    below = (cells_of(corpus, each) for each in range(top + 1, min(n, top + _LINES_OF_CAPTION)))
    remarks = [" ".join(cells) for cells in below if not has_number(cells)]
    corner, *names = cells_of(corpus, top)
    own = [name for name, cell in zip(names, cells_of(corpus, n)[1:], strict=False) if figure in cell]
    return "\n".join([*caption, corner, *own, *remarks, line_text(corpus, n)])


def changed_currencies(corpus: Corpus, answer: str, question: str, lines: Sequence[int]) -> list[str]:
    """The answer's sums in a currency that its evidence lacks, if that names any."""
    sums = [one for one in quantities(answer) if _currencies(one.unit) - _currencies(question)]
    texts = (_heading(corpus, n) if header_line(corpus, n) else line_text(corpus, n) for n in lines)
    named = _currencies("\n".join(texts)) if sums else set()
    sums = [one for one in sums if named and named.isdisjoint(_currencies(one.unit))]
    # The word after a figure may name its currency, as in "900 pounds".
    found = (one for n in (lines if sums else ()) for one in quantities(line_text(corpus, n)))
    in_words = {one.figure.value for one in found if one.unit and not _currencies(one.unit)}
    others = [one.text for one in sums if one.figure.value not in in_words]
    # One that stands in the files shows that they do have this currency.
    return [] if any(find_quote(corpus, text) for text in others[:_MAX_LINES]) else others


def _currencies(text: str) -> set[str]:
    """Their signs. "$" stands for every currency that is written with it."""
    return set(map(_sign, _NAMED_CURRENCY.findall(text)))


def _sign(currency: str) -> str:
    sign = SYMBOLS.get(currency.upper()) or SYMBOLS.get(currency.lower()) or currency.upper()
    if sign.isalpha():
        sign = next(iter(currency_signs(sign)), sign)
    return "$" if "$" in sign else sign
