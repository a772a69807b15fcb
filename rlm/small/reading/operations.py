"""Calculations that a model only has to name. Writing one out, it miscopies figures or swaps them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rlm.small.matching import stems, written_figures
from rlm_tools.values.dates import find_dates

_EXTREMES = {"highest": "max", "lowest": "min"}
# What a model writes in place of the names that it was taught.
_OTHER_NAMES = {"increase": "change", "mean": "average", "higher": "highest", "lower": "lowest"}
_NAME = re.compile(r"(?:percentage )?[a-z]+")
_FURTHER_STEP = re.compile(r"[+*/%]| - |percent|change|difference|average|increase", re.IGNORECASE)
_YEARS = range(1000, 3000)


class NamedFigure(NamedTuple):
    label: str
    value: float

    def __str__(self) -> str:
        return f"{self.label} ({self.value:,})"


class Operation(NamedTuple):
    """`expression` may need the statements in `steps`."""

    expression: str
    method: str
    steps: str = ""
    doubts: Sequence[str] = ()
    gives_label: bool = False
    warnings: Sequence[str] = ()


def operation(name: str, figures: Sequence[NamedFigure], asked: Sequence[str] = ()) -> Operation | None:
    """None if `name` is no operation on that many figures. `asked` has the stems of the question."""
    if len(figures) < 2:
        return None
    listed, values = ", ".join(map(str, figures)), [figure.value for figure in figures]
    if name not in dict(figures):
        name = _taught_name(name)
    if extreme := _extreme(name, dict(figures)):
        steps = f"figures = {dict(figures)!r}\n"
        return Operation(
            f"{extreme}(figures, key=figures.get)", f"compared {listed}", steps, gives_label=True
        )
    if name == "average":
        mean = f"round(statistics.mean({values}), 4)"
        return Operation(mean, f"calculated the mean of {listed}", "import statistics\n")
    if len(figures) != 2:
        return None
    if name == "difference":
        gap = f"round({max(values)} - {min(values)}, 4)"
        return Operation(gap, f"calculated the difference between {figures[0]} and {figures[1]}")
    if name == "ratio":
        return _ratio(figures[0], figures[1], asked)
    if name in ("change", "percentage change"):
        return _change(name, *figures)
    return None


def _taught_name(written: str) -> str:
    """A model may go on after the name, as in "average margin", but "average change" is another sum."""
    name = _NAME.match(written.lower())
    if not name or _FURTHER_STEP.search(written, name.end()):
        return ""
    return " ".join(_OTHER_NAMES.get(word, word) for word in name[0].split())


def _extreme(name: str, figures: dict[str, float]) -> str | None:
    """`max` or `min`, for "highest" or "lowest", or for the label of such a figure."""
    if name in figures:
        return {min(figures.values()): "min", max(figures.values()): "max"}.get(figures[name])
    return _EXTREMES.get(name)


def _ratio(one: NamedFigure, other: NamedFigure, asked: Sequence[str]) -> Operation | None:
    """A model lists figures in the table's order, so the question has to show which is divided by which."""
    first, second = set(stems(one.label)), set(stems(other.label))
    order = [word in first for word in asked if word in first ^ second]
    if len(set(order)) < 2:
        return None
    top, bottom = (one, other) if order[0] else (other, one)
    return Operation(f"round({top.value} / {bottom.value}, 4)", f"calculated the ratio of {top} to {bottom}")


def _change(name: str, one: NamedFigure, other: NamedFigure) -> Operation:
    times = _times(one.label, other.label)
    old, new = (other, one) if times and times[0] > times[1] else (one, other)
    doubts = [] if times else [f'"{old.label}" is taken to come before "{new.label}".']
    change = f"{new.value} - {old.value}"
    warnings = []
    if name != "change":
        change = f"({change}) / {old.value} * 100"
        # Reports put costs in brackets, and say that one which doubles has grown by 100%.
        if old.value < 0:
            warnings.append(f"The percentage is of a negative figure, {old}, so a rise has a minus sign.")
    method = f"calculated the {name} from {old} to {new}"
    return Operation(f"round({change}, 4)", method, doubts=doubts, warnings=warnings)


def _times(one: str, other: str) -> tuple[float, float] | None:
    """Two numbers in the labels' order of time: by their dates, years, or the one number that differs."""
    # Read together, so that both have the same order of day and month.
    days = [found.value.toordinal() for found in find_dates(f"{one}; {other}")]
    if len(days) == len(set(days)) == 2:
        return days[0], days[1]
    numbers = [written_figures(label) for label in (one, other)]
    years = [{number for number in each if number in _YEARS} for each in numbers]
    for first, second in (years, numbers):
        if len(first - second) == len(second - first) == 1:
            return min(first - second), min(second - first)
    return None
