"""When a figure that a model wrote is one that it read, or follows from such figures."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import combinations, permutations
from typing import NamedTuple

import regex

from rlm_tools.values.dates import find_dates
from rlm_tools.values.numbers import find_numbers
from rlm_tools.values.spelled import find_spelled

DIGITS = r"\d+(?:[.,'’٫٬\u00a0\u202f]\d+)*"
# Digits that are glued to a cased letter, as in p99, belong to a name. In other scripts no space is needed.
_FIGURE = regex.compile(rf"(?<![\p{{LC}}\d_]|\d[.:]){DIGITS}(?:e[-+]?\d\d?\b)?(?![.:]?\d)")
_MARKED = {
    ".": regex.compile(r"(?:\d+|\d{1,3}(?:,\d\d)*(?:,\d{3})+)(?:\.\d+)?(?:e[-+]?\d\d?)?"),
    ",": regex.compile(r"(?:\d+|\d{1,3}(?:\.\d{3})+)(?:,\d+)?"),
}
_LARGEST = Decimal("1e100")
_MAX_CHARS = 60
_MAX_COMBINED = 10
_MAX_SHORT_RATIO = 4


class Figure(NamedTuple):
    """A number without its sign, and how many decimals it was written with: -9 in "21 billion"."""

    value: float
    decimals: int

    @classmethod
    def of(cls, written: str | float) -> "Figure":
        number = min(abs(Decimal(written if isinstance(written, int) else str(written))), _LARGEST)
        return cls(float(number), max(0, -int(number.normalize().as_tuple().exponent)))

    @property
    def digits(self) -> int:
        """How many digits are significant. The fewer, the likelier a match by chance."""
        return len(str(self).replace(".", "").strip("0"))

    def __str__(self) -> str:
        if self.value > 2**53:
            return f"{self.value:g}"
        return f"{self.value:.{max(self.decimals, 0)}f}"

    def restates(self, other: float) -> bool:
        """Whether this is `other`, perhaps rounded, in thousands or millions, or as a percentage."""
        scales = [1, 1e-3, 1e-6, 1e-9]
        if other < 1:
            scales.append(100)
        if self.value < 1:
            scales.append(0.01)
        if self.digits > 1:
            scales += [1e3, 1e6, 1e9]
        if any(math.isclose(self.value, other * scale) for scale in scales):
            return True
        if self.digits < 2:
            return False
        if self.digits == 2 and not self.decimals:
            # Rounded and in another unit too, a short whole number would match nearly anything.
            scales = [1, 100] if other < 1 else [1]
        return any(abs(self.value - other * scale) <= 0.5001 * 10**-self.decimals for scale in scales)


def readings(written: str) -> list[Figure]:
    """1,250 is one figure in London and another in Berlin, and nothing here says which is meant."""
    if len(written) > _MAX_CHARS:
        return []
    bare = regex.sub(r"['’٬\s]", "", written.replace("٫", "."))
    bare = "".join(str(unicodedata.decimal(char, char)) for char in bare)
    return [
        Figure.of(bare.replace("," if mark == "." else ".", "").replace(",", "."))
        for mark, form in _MARKED.items()
        if form.fullmatch(bare)
    ]


def numbers_in(text: str) -> list[float]:
    """The quantities of a line in order, one reading each."""
    spaced = regex.sub(r"\p{Lo}", " ", text)
    return [abs(float(number.value)) for number in find_numbers(spaced) if abs(number.value) < _LARGEST]


def values_in(text: str) -> set[float]:
    """Every reading of every number: "1.5 million" is 1.5 and 1,500,000. Of a date, only the year."""
    values = {*numbers_in(text), *(value for found in find_spelled(text) for value in found.values)}
    for date in reversed(find_dates(text)):
        text = f"{text[: date.start]} {date.value.year} {text[date.end :]}"
    for match in _FIGURE.finditer(text):
        found = readings(match[0])
        # In a record such as "Ada,4,100" the commas part the fields.
        if not found or regex.search(r"\S,$", text[max(0, match.start() - 2) : match.start()]):
            found += [figure for part in match[0].split(",") for figure in readings(part)]
        values.update(figure.value for figure in found)
    return values


def asked_values(question: str) -> set[float]:
    """The same, and the figures within names such as p95."""
    return values_in(question) | {float(one) for one in regex.findall(r"[0-9]+(?:\.[0-9]+)?", question)}


def without(text: str, values: Iterable[float]) -> str:
    """`text` less the figures that give any of `values`."""
    known = list(values)

    def blank(match: regex.Match[str]) -> str:
        given = any(figure.restates(value) for figure in readings(match[0])[:1] for value in known)
        return " " if given else match[0]

    return _FIGURE.sub(blank, text)


def follows(figure: Figure, rows: Sequence[Sequence[float]], percent: bool) -> bool:
    """Whether a reader could work the figure out from the numbers of a few rows.

    Among the ratios of a few numbers is nearly every short whole number, so one needs a % sign to count.
    """
    is_exact = figure.digits < 3 and figure.decimals <= 0 and not percent
    most = _MAX_COMBINED if figure.digits > 2 else _MAX_SHORT_RATIO
    ratios = not is_exact and sum(map(len, rows)) <= most
    for result in _results([row for row in rows if row], ratios):
        if is_exact and any(math.isclose(figure.value * scale, result) for scale in (1, 1e3, 1e6, 1e9)):
            return True
        if not is_exact and figure.restates(result):
            return True
    return False


def _results(rows: Sequence[Sequence[float]], ratios: bool) -> Iterator[float]:
    width = min(map(len, rows), default=0)
    for at in range(-width, width):
        total = sum(row[at] for row in rows)
        yield from (total, total / len(rows))
    values = [value for row in rows for value in row]
    if len(values) <= _MAX_COMBINED:
        yield from (sum(some) for size in (2, 3, len(values)) for some in combinations(values, size))
        for one, other in permutations(filter(None, values), 2):
            yield from (abs(one - other), one * other)
            if ratios:
                yield from (one / other, 100 * abs(one - other) / other)
                yield from (100 * one / other, 100 * one / (one + other))
