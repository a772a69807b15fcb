"""Calculations that a model only has to name. Writing one out, it miscopies figures or swaps them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rlm.small.matching import stems, written_figures
from rlm.small.reading.figures import NamedFigure, periods_asked
from rlm_tools.values.dates import find_dates

_EXTREMES = {"highest": "max", "lowest": "min"}
# What a model writes in place of the names that it was taught.
_OTHER_NAMES = {"increase": "change", "mean": "average", "higher": "highest", "lower": "lowest"}
_OTHER_NAMES |= {"larger": "highest", "largest": "highest", "smaller": "lowest", "smallest": "lowest"}
_OTHER_NAMES |= {"percent": "percentage", "%": "percentage"}
_NAME = re.compile(r"(?:(?:percentage|percent|%) )?[a-z]+")
_FURTHER_STEP = re.compile(r"[+*/%]| - |percent|change|difference|average|increase", re.IGNORECASE)
_YEARS = range(1000, 3000)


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
        if name in ("sum", "total"):
            return Operation(f"round(sum({values}), 4)", f"calculated the sum of {listed}")
        name = _usual_name(name)
    if extreme := _extreme(name, dict(figures)):
        return _comparison(extreme, figures, asked)
    if name == "average":
        mean = f"round(statistics.mean({values}), 4)"
        return Operation(mean, f"calculated the mean of {listed}", "import statistics\n")
    if len(figures) > 2:  # A model may copy the whole row.
        figures = [figure for figure in figures if set(stems(figure.label)) <= set(asked)]
    return _of_two(name, figures[0], figures[1], asked) if len(figures) == 2 else None


def _comparison(extreme: str, figures: Sequence[NamedFigure], asked: Sequence[str]) -> Operation:
    """The label of the highest or lowest figure. `extreme` is "max" or "min"."""
    short = periods_asked([figure.label for figure in figures], asked)
    by_label = {short.get(label, label): value for label, value in figures}
    values = [figure.value for figure in figures]
    best = max(values) if extreme == "max" else min(values)
    doubts = [f"Several have the figure {best:,}."] if values.count(best) > 1 else []
    method, steps = f"compared {', '.join(map(str, figures))}", f"figures = {by_label!r}\n"
    return Operation(f"{extreme}(figures, key=figures.get)", method, steps, doubts, gives_label=True)


def _of_two(name: str, one: NamedFigure, other: NamedFigure, asked: Sequence[str]) -> Operation | None:
    if name == "difference":
        gap = f"round({max(one.value, other.value)} - {min(one.value, other.value)}, 4)"
        return Operation(gap, f"calculated the difference between {one} and {other}")
    if name == "ratio":
        return _ratio(one, other, asked)
    if name in ("change", "percentage change"):
        return _change(name, one, other)
    return None


def _usual_name(written: str) -> str:
    """The operation's usual name: "average" for "mean margin". "" for two steps, as "average change"."""
    name = _NAME.match(written.lower())
    if not name:
        return ""
    rest = written[name.end() :]
    if _FURTHER_STEP.search(rest.replace("%", "") if " " in name[0] else rest):
        return ""
    return " ".join(_OTHER_NAMES.get(word, word) for word in name[0].split())


def _extreme(name: str, figures: dict[str, float]) -> str | None:
    """`max` or `min`, for "highest" or "lowest", or for the label of such a figure."""
    if name in figures:
        return {min(figures.values()): "min", max(figures.values()): "max"}.get(figures[name])
    return _EXTREMES.get(name)


def _in_order_asked(one: NamedFigure, other: NamedFigure, asked: Sequence[str]) -> list[NamedFigure]:
    """The two in the question's order, not the table's. Empty unless it has a word for each."""
    first, second = set(stems(one.label)), set(stems(other.label))
    telling = [word for word in asked if word in first ^ second]
    # In "revenue from services to total revenue", a word that stands twice does not tell.
    for words in ([word for word in telling if telling.count(word) == 1], telling):
        if len({word in first for word in words}) == 2:
            return [one, other] if words[0] in first else [other, one]
    return []


def _ratio(one: NamedFigure, other: NamedFigure, asked: Sequence[str]) -> Operation | None:
    if not (ordered := _in_order_asked(one, other, asked)):
        return None
    top, bottom = ordered
    return Operation(f"round({top.value} / {bottom.value}, 4)", f"calculated the ratio of {top} to {bottom}")


def _change(name: str, one: NamedFigure, other: NamedFigure) -> Operation:
    times = times_of(one.label, other.label)
    old, new = (other, one) if times and times[0] > times[1] else (one, other)
    doubts = [] if times else [f'"{old.label}" is taken to come before "{new.label}".']
    change = f"{new.value} - {old.value}"
    warnings = []
    if name == "change" and old.value < 0 and new.value < 0:
        warnings.append(
            "Both figures are negative. Taken as a cost or a loss, the change has the other sign."
        )
    if name != "change":
        change = f"({change}) / {old.value} * 100"
        # Reports put costs in brackets, and say that one which doubles has grown by 100%.
        if old.value < 0:
            warnings.append(f"The percentage is of a negative figure, {old}, so a rise has a minus sign.")
    method = f"calculated the {name} from {old} to {new}"
    return Operation(f"round({change}, 4)", method, doubts=doubts, warnings=warnings)


def times_of(one: str, other: str) -> tuple[float, float] | None:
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
