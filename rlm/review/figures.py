"""When a figure that a model wrote is the same as one that it read, or follows from such figures."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations, permutations
from typing import NamedTuple

from rlm.review.origin import Typed
from rlm_tools.dates import find_dates
from rlm_tools.numbers import find_numbers
from rlm_tools.words import NUMBER_WORDS, words

FIGURE = re.compile(
    r"(?<![\w.])(?<!\d:)(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d\d?\b)?(?![.:]?\d)"
)
_SCALES = (1e3, 1e6, 1e9, 1e-3, 1e-6, 1e-9)
_MAGNITUDES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_NUMBER_WORD = rf"(?:{'|'.join([*NUMBER_WORDS, *_MAGNITUDES])})\b"
_SPELLED = re.compile(rf"\b{_NUMBER_WORD}(?:[\s-]+(?:and[\s-]+)?{_NUMBER_WORD}){{0,12}}", re.IGNORECASE)
_MULTIPLES = {"twice": 2, "double": 2, "half": 0.5, "triple": 3, "quarter": 4, "dozen": 12}
# Of time, length, area, mass, volume, temperature, pressure, energy and data. Each also counts inverted.
_UNIT_FACTORS = (
    *(7, 12, 24, 30, 30.44, 52, 60, 168, 365, 365.25, 1440, 3600, 86_400, 604_800, 3_600_000, 86_400_000),
    *(2.54, 25.4, 30.48, 0.3048, 0.9144, 39.37, 1.609344, 1609.344, 1.852, 5280, 1760, 3.6, 10.7639, 2.47105),
    *(16, 28.3495, 453.592, 2.20462, 2204.62, 3.78541, 4.54609, 1.8, 14.5038, 4.184, 8),
    *(1024**power for power in range(1, 5)),
)
# Starts of counters and searches, and the offsets of temperature scales.
_PLAIN_TERMS = frozenset({0, 1, 32, 273.15, 459.67})
# What formulas are made of: offsets and rounding, and halves, thirds and quarters.
_FORMULA_CONSTANTS = {"term": (0.5, 2), "factor": (0.25, 0.5, 0.75, 2, 3, 4)}
_EPSILON = 1e-6
_MAX_COMBINED = 10


class Figure(NamedTuple):
    """A number without its sign, and how many decimals it was written with."""

    value: float
    decimals: int

    @classmethod
    def of(cls, written: str | float) -> "Figure":
        number = Decimal(str(written).replace(",", ""))
        return cls(abs(float(number)), max(0, -int(number.normalize().as_tuple().exponent)))

    @property
    def digits(self) -> str:
        """The significant digits."""
        return re.sub(r"\D", "", f"{self.value:.{self.decimals}f}").strip("0")

    def __str__(self) -> str:
        return f"{self.value:.{self.decimals}f}"

    def restates(self, other: float) -> bool:
        """Whether this is `other`, perhaps rounded, in thousands or millions, or as a percentage."""
        if math.isclose(self.value, other):
            return True
        if len(self.digits) < 2:
            return False
        scales = (1, *_SCALES, *([100] if other < 1 else []), *([0.01] if self.value < 1 else []))
        return any(abs(self.value - other * scale) <= 0.5001 * 10**-self.decimals for scale in scales)

    def is_result(self, result: float) -> bool:
        """The same for one of many possible results, which a short figure could hit by chance."""
        if len(self.digits) > 2:
            return self.restates(result)
        if len(self.digits) < 2:
            return math.isclose(self.value, result)
        shortened = (round(result, self.decimals), result / 1e3, result / 1e6, result / 1e9)
        return any(math.isclose(self.value, one) for one in shortened)

    def is_on_line(self, value: float) -> bool:
        """The same for a number on a line of the source. A short figure must be exact, in whatever unit."""
        if len(self.digits) > 2:
            return self.restates(value)
        larger = (1e3, 1e6) if value >= 100 or value % 1 else ()
        scales = (1, 1e-3, 1e-6, 1e-9, *larger, *([0.01] if self.value < 1 else []))
        return any(math.isclose(self.value, value * scale) for scale in scales)


def written_in(text: str) -> list[Figure]:
    return [Figure.of(match[0]) for match in FIGURE.finditer(text) if len(match[0]) < 100]


def values_in(text: str) -> set[float]:
    """Every reading of every number: "1.5 million" is 1.5 and 1,500,000. Of a date, only the year."""
    spelled = {value for phrase in _SPELLED.findall(text) for value in _spelled(words(phrase))}
    read = {abs(float(number.value)) for number in find_numbers(text)}
    for date in reversed(find_dates(text)):
        text = f"{text[: date.start]} {date.value.year} {text[date.end :]}"
    return {figure.value for figure in written_in(text)} | read | spelled


def spelled_in(text: str) -> dict[str, Figure]:
    """The numbers in words, from thirteen on. Smaller ones mostly count what a sentence lists."""
    phrases = (phrase for phrase in _SPELLED.findall(text) if words(phrase)[0] in NUMBER_WORDS)
    values = {phrase: max(_spelled(words(phrase))) for phrase in phrases}
    return {phrase: Figure.of(value) for phrase, value in values.items() if value > 12}


def _spelled(phrase: Sequence[str]) -> Iterator[int]:
    """The value of each number word, since "five and six" are two numbers, and then of all together."""
    large = small = 0
    for word in phrase:
        if word in NUMBER_WORDS:
            small += NUMBER_WORDS[word]
            yield NUMBER_WORDS[word]
        elif word == "hundred":
            small = (small or 1) * 100
        elif word in _MAGNITUDES:
            large, small = large + (small or 1) * _MAGNITUDES[word], 0
    # A lone "million" follows a figure, and is none itself.
    if len(phrase) > 1 or not large:
        yield large + small


def digits_pattern(figure: Figure) -> bytes:
    """Matches wherever the figure might be written, whatever its separators."""
    if not figure.digits:
        return rb"(?<!\d)0"
    return rb"(?<![1-9])" + rb"(?:[.,' ]|\xc2\xa0|\xe2\x80\xaf)?".join(
        bytes([d]) for d in figure.digits.encode()
    )


def is_plain_term(value: float) -> bool:
    return value in _PLAIN_TERMS or _is_sentinel(value)


def _is_sentinel(value: float) -> bool:
    return bool(re.fullmatch("9{4,}", f"{value:.0f}"))


def is_formula_constant(item: Typed) -> bool:
    """Whether a number that was added or multiplied is too plain to be made-up data."""
    if isinstance(item.value, str) or item.role not in _FORMULA_CONSTANTS:
        return False
    size = abs(item.value)
    return size in _FORMULA_CONSTANTS[item.role] or size <= _EPSILON or _is_sentinel(size)


def asked_values(question: str) -> set[float]:
    """The numbers of a question, and the fractions that its percentages and percentiles stand for."""
    percents = re.findall(r"(?:\b[pP](?=\d\d\b)|\b(?=[\d.]+ ?(?:%|per ?cent)))(\d+(?:\.\d+)?)", question)
    return values_in(question) | {float(value) for one in percents for value in (one, Decimal(one) / 100)}


def is_conversion(factor: float, question: str) -> bool:
    """Whether multiplying by this converts a unit, or applies a rate that the question gives."""
    if factor == 0 or math.log10(factor).is_integer():
        return True
    asked = asked_values(question) | {value for word, value in _MULTIPLES.items() if word in question.lower()}
    rates = [rate for value in asked for rate in (value, value / 100, 1 + value / 100, 1 - value / 100)]
    degrees = [5, 9] if re.search("fahrenheit|celsius|°", question, re.IGNORECASE) else []
    known = [*_UNIT_FACTORS, *rates, *degrees]
    if factor == int(factor):
        return factor in known or 1 / factor in known
    return any(math.isclose(one, other, rel_tol=0.006) for one in (factor, 1 / factor) for other in known)


def worked_out(lines: Sequence[str], ratios: bool) -> Iterator[float]:
    """What a reader can work out from some lines: their count, and sums, means, differences and `ratios`."""
    rows = [row for line in lines if (row := [abs(float(number.value)) for number in find_numbers(line)])]
    if len(lines) > 1:
        yield len(lines)
    for at in range(-min(map(len, rows), default=0), min(map(len, rows), default=0)):
        total = sum(row[at] for row in rows)
        yield from (total, total / len(rows))
    values = [value for row in rows for value in row]
    if len(values) <= _MAX_COMBINED:
        yield sum(values)
        yield from (sum(some) for size in (2, 3) for some in combinations(values, size))
        for one, other in permutations(filter(None, values), 2):
            yield from (abs(one - other), one * other)
            if ratios:
                yield from (one / other, 100 * abs(one - other) / other)
                yield from (100 * one / other, 100 * one / (one + other))
