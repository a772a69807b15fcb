"""Finds the cited lines of which a figure is a conversion: to another unit or scale, or to a span of time."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import regex

from rlm.review.figures import readings
from rlm.review.quantities import heading_powers, quantities
from rlm.review.seen import line_text
from rlm_tools.documents.corpus import Corpus
from rlm_tools.values.dates import as_datetime, comparable, find_dates
from rlm_tools.values.units import family_of

# Such as "1 hour and 35 minutes".
_MEASURES = regex.compile(r"(?:(?P<amount>\d[\d,]{0,15}(?:\.\d{1,9})?)[ -]?(?P<unit>\pL+),? ?(?:and )?)+")
_MONTHS = {"month": 1, "months": 1, "year": 12, "years": 12}
# Among more than this, nearly any short figure is some span or conversion.
_MAX_LINES, _MAX_MOMENTS = 12, 4


def converted_from(corpus: Corpus, text: str, at: int, lines: Sequence[int]) -> list[int]:
    """Those of `lines` that give the measure at `at` in another unit, or as the time between them."""
    if not (run := next((one for one in _MEASURES.finditer(text) if one.start() <= at < one.end()), None)):
        return []
    parts = [(readings(amount), unit) for amount, unit in zip(*run.capturesdict().values(), strict=True)]
    for used, value, unit in _measures(corpus, lines[:_MAX_LINES]):
        own = [(read[0], name) for read, name in parts if read and _sizes([name, unit])]
        if own and (sizes := _sizes([unit, *(name for _, name in own)])):
            last, name = own[-1]
            said = sum(figure.value * sizes[name] for figure, name in own)
            excess, step = value * sizes[unit] - said, sizes[name] / 10**last.decimals
            # People cut a time off, as in "9 minutes" for 9:40, where they would round a size.
            if abs(excess) <= step / 2 or ("s" in sizes and 0 < excess < min(step, said / 5)):
                return used
    return []


def _sizes(units: Sequence[str]) -> dict[str, int] | None:
    return _MONTHS if _MONTHS.keys() >= set(units) else family_of(units)


def _measures(corpus: Corpus, lines: Sequence[int]) -> Iterator[tuple[list[int], float, str]]:
    texts = {n: line_text(corpus, n) for n in lines}
    for n, text in texts.items():
        for one in quantities(text):
            yield [n], one.figure.value, "metres" if one.unit == "m" else one.unit  # and not minutes
    moments = [(n, one.value) for n, text in texts.items() for one in find_dates(text)]
    for (first, earlier), (second, later) in combinations(moments[:_MAX_MOMENTS], 2):
        start, end = map(as_datetime, comparable([earlier, later])[0])
        yield [first, second], abs((end - start).total_seconds()), "s"


def scaled_from(corpus: Corpus, written: str, lines: Sequence[int]) -> list[int]:
    """The first of `lines` that has the first figure of `written`, in its own scale or its heading's."""
    own = next(quantities(written), None)
    if not own or not own.has_scale or own.figure.digits < 2:
        return []
    for n in lines[:_MAX_LINES]:
        for one in quantities(line_text(corpus, n)):
            powers = heading_powers(corpus, n, one) or {0}
            if any(own.figure.rounds(one.figure.value * 10**power) for power in powers):
                return [n]
    return []
