"""Tells whether a figure that a model wrote matches one that it read, or follows from those."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import regex

from rlm_tools.values.dates import find_dates
from rlm_tools.values.numbers import find_numbers
from rlm_tools.values.spelled import find_spelled

DIGITS = r"\d+(?:[.,'’٫٬\u00a0\u202f]\d+)*"
# Digits that are glued to a cased letter, as in p99, belong to a name. In other scripts no space is needed.
_FIGURE = regex.compile(rf"(?<![\p{{LC}}\d_]|\d[.:]){DIGITS}(?:e[-+]?\d\d?\b)?(?![.:]?\d)")
_BY_DECIMAL_MARK = {
    ".": regex.compile(r"(?:\d+|\d{1,3}(?:,\d\d)*(?:,\d{3})+)(?:\.\d+)?(?:e[-+]?\d\d?)?"),
    ",": regex.compile(r"(?:\d+|\d{1,3}(?:\.\d{3})+)(?:,\d+)?"),
}
_LARGEST = Decimal("1e100")
_MAX_CHARS = 60
_MAX_PAIRED = 10
_MAX_COLUMNS = 3


class Figure(NamedTuple):
    """A number without its sign, and how many decimals it was written with: -9 in "21 billion"."""

    value: float
    decimals: int

    @classmethod
    def of(cls, written: str | float) -> "Figure":
        number = min(abs(Decimal(written if isinstance(written, int) else str(written))), _LARGEST)
        exponent = (number if isinstance(written, str) else number.normalize()).as_tuple().exponent
        return cls(float(number), max(0, -int(exponent)))

    @classmethod
    def rounded(cls, value: float) -> "Figure":
        """A number whose last zeros may come from rounding."""
        return cls(abs(value), -int(Decimal(f"{value:.15g}").normalize().as_tuple().exponent))

    @property
    def digits(self) -> int:
        """How many digits are significant. The fewer, the likelier a match by chance."""
        if self.decimals > 0:
            return len(f"{self.value:.{self.decimals}f}".replace(".", "").lstrip("0"))
        return len(str(self).replace(".", "").strip("0"))

    def __str__(self) -> str:
        return f"{self.value:.15g}"

    def equals(self, other: float) -> bool:
        """Whether this is `other`, perhaps in thousands, millions or billions."""
        return any(math.isclose(self.value * 1000**n, other) for n in range(4))

    def rounds(self, other: float) -> bool:
        return bool(abs(self.value - other) <= 0.5001 * 10**-self.decimals)

    def restates(self, other: float) -> bool:
        """Whether this is `other` in another unit or as a percentage, or, if long enough, rounded."""
        scales = [1.0, 100.0] if other < 1 else [1.0]
        units = [0.01] if self.value < 1 else []
        if self.digits > 1:
            units += [1e-3, 1e-6, 1e-9, 1e3, 1e6, 1e9]
        if self.equals(other) or any(math.isclose(self.value, other * scale) for scale in scales + units):
            return True
        if self.digits > 2 or self.decimals:
            scales += units
        return self.digits > 1 and any(self.rounds(other * scale) for scale in scales)


def readings(written: str) -> list[Figure]:
    """The values that a written number can have: "1,250" is 1250 in English and 1.25 in German."""
    if len(written) > _MAX_CHARS:
        return []
    bare = regex.sub(r"['’٬\s]", "", written.replace("٫", "."))
    bare = "".join(str(unicodedata.decimal(char, char)) for char in bare)
    return [
        Figure.of(bare.replace("," if mark == "." else ".", "").replace(",", "."))
        for mark, form in _BY_DECIMAL_MARK.items()
        if form.fullmatch(bare)
    ]


def numbers_in(text: str) -> list[float]:
    """The quantities of a line in order, one reading each."""
    # In a script without spaces, any letter but a magnitude parts a number from its neighbours.
    spaced = regex.sub(r"[^\P{Lo}百千万萬亿億백천만억]", " ", text)
    return [abs(float(number.value)) for number in find_numbers(spaced) if abs(number.value) < _LARGEST]


@lru_cache(maxsize=4096)
def values_in(text: str) -> frozenset[float]:
    """Every reading of every number: "1.5 million" is 1.5 and 1,500,000. Of a date, only the year."""
    spelled = find_spelled(regex.sub(r"(?<=\d),(?=\d{3})", "", text))
    values = {*numbers_in(text), *(value for found in spelled for value in found.values)}
    for date in reversed(find_dates(text)):
        text = f"{text[: date.start]} {date.value.year} {text[date.end :]}"
    for match in _FIGURE.finditer(text):
        found = readings(match[0])
        # In a record such as "Ada,4,100" the commas separate fields.
        if not found or regex.search(r"\S,$", text[max(0, match.start() - 2) : match.start()]):
            found += [figure for part in match[0].split(",") for figure in readings(part)]
        values.update(figure.value for figure in found)
    return frozenset(values)


def without_figures(text: str, values: Iterable[float]) -> str:
    """`text` less the figures that give any of `values`."""
    known = list(values)

    def blank(match: regex.Match[str]) -> str:
        given = any(figure.restates(value) for figure in readings(match[0])[:1] for value in known)
        return " " if given else match[0]

    return _FIGURE.sub(blank, text)


def states_figure(text: str, figures: Sequence[Figure]) -> bool:
    """Whether a number in `text` matches any of these readings of one figure."""
    if scaled := [figure for figure in figures if figure.decimals < 0]:
        # "21 billion" must not match "21 million", so drop the numbers in any other scale.
        for number in reversed(find_numbers(text)):
            value, digits = abs(number.value), _FIGURE.findall(text[number.start : number.end])
            unscaled = max((one.value for part in digits for one in readings(part)), default=0)
            if value >= 1000 * unscaled > 0 and not any(figure.rounds(value) for figure in scaled):
                text = f"{text[: number.start]} {text[number.end :]}"
    return any(figure.restates(value) for figure in figures for value in values_in(text))


def worked_out_from(figure: Figure, rows: Sequence[Sequence[float]], is_percent: bool) -> list[int]:
    """The indexes of the rows that give the figure: from two of their numbers, or as a total or a mean."""
    # A short whole number matches too easily by chance, so it must be exact.
    is_short = figure.digits < 3 and figure.decimals <= 0 and not is_percent
    gives = figure.equals if is_short else figure.restates
    numbers = [(value, at) for at, row in enumerate(rows) for value in row if value]
    # A large number copied in the wrong scale would otherwise pass as its own sum with a tiny one.
    if not is_short and any(gives(value) and value >= 1000 for value, _ in numbers):
        return []
    # A share is mostly that of one row in another, within a column.
    for group in (numbers, *(_last_columns(rows) if is_percent else ())):
        if pair := _pair_giving(figure, group, is_short):
            return pair
    return list(range(len(rows))) if any(map(gives, _totals(rows))) else []


def _last_columns(rows: Sequence[Sequence[float]]) -> list[list[tuple[float, int]]]:
    """Each number with the index of its row."""
    filled = [(row, at) for at, row in enumerate(rows) if row]
    width = min([_MAX_COLUMNS, *(len(row) for row, _ in filled)])
    return [[(row[-n], at) for row, at in filled if row[-n]] for n in range(1, width + 1)]


def _pair_giving(figure: Figure, numbers: Sequence[tuple[float, int]], is_short: bool) -> list[int]:
    """Some pair among many numbers gives nearly any figure, so then only exact sums and differences count."""
    are_few = len(numbers) <= 3 * max(1, figure.digits - 1)
    gives = figure.restates if are_few and not is_short else figure.equals
    for (one, first), (other, second) in permutations(numbers if len(numbers) <= _MAX_PAIRED else [], 2):
        results = [one * other] if one * other >= 100 else []
        if not is_short:
            results += [one * other / 100, one / other, 100 * one / other, 100 * abs(one / other - 1)]
        if gives(one + other) or gives(abs(one - other)) or (are_few and any(map(figure.rounds, results))):
            return sorted({first, second})
    return []


def _totals(rows: Sequence[Sequence[float]]) -> list[float]:
    """The grand total, and each column's sum and mean. Uneven rows are lined up from either end."""
    filled = [row for row in rows if row]
    width = min(map(len, filled), default=0)
    sums = [sum(row[column] for row in filled) for column in range(-width, width)]
    return [sum(map(sum, filled)), *sums, *(one / len(filled) for one in sums)] if filled else []
