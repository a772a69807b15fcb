"""Reducing a column to one value."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from rlm_tools.values.numbers import exact_sum, scaled


def percentile(values: Sequence[float], rank: float, between: bool = True) -> float:
    """`rank` runs from 0 to 100. Unless `between`, the result is one of the values."""
    if not 0 <= rank <= 100:
        raise ValueError(f"a percentile lies between 0 and 100, not at {rank}")
    ordered = sorted(values)
    if not between:
        return ordered[max(math.ceil(round(rank * len(ordered) / 100, 9)) - 1, 0)]
    low, share = divmod(round(rank * 10**6) * (len(ordered) - 1), 10**8)
    if not share:
        return ordered[low]
    return exact_sum([scaled(ordered[low], 10**8 - share, 10**8), scaled(ordered[low + 1], share, 10**8)])


def _variance(values: Sequence[float]) -> float | None:
    """The sample variance, as spreadsheets and databases give it."""
    if len(values) < 2:
        return None
    mean = math.fsum(values) / len(values)
    return math.fsum((float(value) - mean) ** 2 for value in values) / (len(values) - 1)


def _count_distinct(values: Sequence[object]) -> int:
    return len({value.casefold() if isinstance(value, str) else value for value in values})


REDUCERS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "count": len,
    "distinct": _count_distinct,
    "sum": exact_sum,
    "mean": lambda values: scaled(exact_sum(values), 1, len(values)),
    "median": lambda values: percentile(values, 50),
    "min": min,
    "max": max,
    "variance": _variance,
    "stddev": lambda values: (variance := _variance(values)) and math.sqrt(variance),
}
