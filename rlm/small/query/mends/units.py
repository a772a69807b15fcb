"""Puts a figure of the question into the unit that a column's name gives."""

import re

from sqlglot import exp

from rlm.small.query.parsed import BY_SIZE, Query
from rlm.small.query.tables.sources import ColumnRef
from rlm_tools.text.words import split_words
from rlm_tools.values.numbers import find_numbers, scaled
from rlm_tools.values.units import family_of

_COMPARISONS = (exp.EQ, *BY_SIZE, exp.Between)
_KEEP_THE_UNIT = (exp.Min, exp.Max, exp.Sum, exp.Avg)
_NEXT_WORD = re.compile(r"[ -]?([^\W\d]+)\b")
_WITHIN_RANGE = re.compile(r" ?[-–] ?| \w+ ")


def convert_units(query: Query, question: str) -> None:
    """Asked for "over 5 kg", `mass_g > 5` becomes `mass_g > 5000`."""
    asked = _units_asked(question)
    for comparison in query.tree.find_all(*_COMPARISONS):
        left = comparison.this
        ref = query.ref_of(left.this if isinstance(left, _KEEP_THE_UNIT) else left)
        if not ref or ref.field.type != "number":
            continue
        for constant in [each for each in comparison.iter_expressions() if each.is_number]:
            figure = float(constant.to_py())
            unit = asked.get(figure, "")
            own = _unit_in_name(ref, like=unit)
            sizes = family_of([own, unit])
            if sizes and sizes[own] != sizes[unit]:
                converted = f"{scaled(figure, sizes[unit], sizes[own]):.10g}"
                constant.replace(exp.Literal.number(converted))
                query.converted.add(abs(figure))
                query.assumptions.append(f"{constant.sql()} {unit} was taken as {converted} {own}.")


def _unit_in_name(ref: ColumnRef, like: str) -> str:
    """The last word of `mass_g`. Empty for `calls_per_day` and `hour_of_day`, where that is not the unit."""
    *name, last = split_words(ref.field.header) or [""]
    if not name or "per" in name or any(family_of([word, like]) for word in name):
        return ""
    # Beside `temp_max`, `temp_min` is no time in minutes.
    headers = (split_words(field.header) for field in ref.source.fields.values())
    return "" if last == "min" and [*name, "max"] in headers else last


def _units_asked(question: str) -> dict[float, str]:
    """The unit after each figure. A figure that stands twice has none, since it may be two things."""
    units: dict[float, str] = {}
    next_start, next_unit = len(question), ""
    for found in reversed(find_numbers(question)):
        word = _NEXT_WORD.match(question, found.end)
        unit = found.unit or (word[1] if word else "")
        # The "in" of "over 200 in 2009" is no inch.
        if unit == "in" or not family_of([unit]):
            # In "3 to 5 kg", both ends have the unit.
            is_range = _WITHIN_RANGE.fullmatch(question[found.end : next_start])
            unit = next_unit if is_range else ""
        units[found.value] = "" if found.value in units else unit
        next_start, next_unit = found.start, unit
    return units
