"""Finds figures whose digits are right, but whose currency, scale or unit differs from their source's."""

from collections.abc import Iterator, Sequence

import regex

from rlm.review.conversions import converted_from
from rlm.review.figures import Figure
from rlm.review.quantities import Quantity, heading, heading_powers, quantities
from rlm.review.quotes import find_quote
from rlm.review.seen import header_line, line_text
from rlm_tools.documents.corpus import Corpus
from rlm_tools.values.locales import currency_signs
from rlm_tools.values.numbers import CURRENCY, SYMBOLS, stated_scales
from rlm_tools.values.units import family_of

# In a column's name, as in price_eur, a currency may be in lower case.
_NAMED_CURRENCY = regex.compile(rf"{CURRENCY}|(?i:(?<=[_(])(?:{CURRENCY})|dollar|\beuro(?=s?\b))")
_MAX_SOUGHT = 12
_PERIODS = {"day", "week", "month", "year"}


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
        if not alike or not all(differ) or converted_from(corpus, own.text, 0, lines):
            continue
        n, other = alike[0]
        places = find_quote(corpus, own.text)
        if not places or n in places[0]:
            powers = heading_powers(corpus, n, other) if header_line(corpus, n) else set()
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
    powers = heading_powers(corpus, n, other)
    is_in_table = not other.has_scale and header_line(corpus, n) is not None
    if not (own.scale_known and (powers if is_in_table else other.scale_known)):
        return False
    # A heading's scale is not meant for small sums, such as earnings per share.
    if may_be_bare or not is_in_table or other.figure.value < 1000:
        powers.add(0)
    return not any(own.figure.rounds(other.figure.value * 10**power) for power in powers)


def changed_currencies(corpus: Corpus, answer: str, question: str, lines: Sequence[int]) -> list[str]:
    """The answer's sums in a currency that its evidence lacks, if that names any."""
    sums = [one for one in quantities(answer) if _currencies(one.unit) - _currencies(question)]
    texts = (heading(corpus, n) if header_line(corpus, n) else line_text(corpus, n) for n in lines)
    named = _currencies("\n".join(texts)) if sums else set()
    sums = [one for one in sums if named and named.isdisjoint(_currencies(one.unit))]
    # The word after a figure may name its currency, as in "900 pounds".
    found = (one for n in (lines if sums else ()) for one in quantities(line_text(corpus, n)))
    in_words = {one.figure.value for one in found if one.unit and not _currencies(one.unit)}
    others = [one.text for one in sums if one.figure.value not in in_words]
    # One that stands in the files shows that they do have this currency.
    return [] if any(find_quote(corpus, text) for text in others[:_MAX_SOUGHT]) else others


def _currencies(text: str) -> set[str]:
    """Their signs. "$" stands for every currency that is written with it."""
    return set(map(_sign, _NAMED_CURRENCY.findall(text)))


def _sign(currency: str) -> str:
    sign = SYMBOLS.get(currency.upper()) or SYMBOLS.get(currency.lower()) or currency.upper()
    if sign.isalpha():
        sign = next(iter(currency_signs(sign)), sign)
    return "$" if "$" in sign else sign
