"""The cell that compares the figures. A model that writes this itself swaps them, or drops a step."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from rlm.small.comparing.direction import Direction
from rlm.small.comparing.sides import Figure, value_of
from rlm.small.comparing.times import in_order_of_time
from rlm.small.query.answer_kinds import Comparison

# Enough for any figure, and few enough to hide the noise of binary fractions.
_DECIMALS = 8


class Arithmetic(NamedTuple):
    """`formula` has {0}, {1} and so on for the `figures`."""

    formula: str
    figures: Sequence[Figure]
    method: str
    warnings: Sequence[str] = ()
    hold_reason: str | None = None
    # The formula in SQL, without rounding.
    in_sql: str = ""


def cell_for(arithmetic: Arithmetic) -> str:
    lines = [f"    {each.name!r}: {value_of(each.query)}," for each in arithmetic.figures]
    value = arithmetic.formula.format(*(f"figures[{each.name!r}]" for each in arithmetic.figures))
    return "\n".join(["figures = {", *lines, "}", f"FINAL({value})"])


def query_for(arithmetic: Arithmetic) -> str | None:
    """A comparison of two as one query, which the model can vary for a follow-up."""
    if len(arithmetic.figures) > 2:
        return None
    queries = [f"({each.query.text})" for each in arithmetic.figures]
    names = [exp.Literal.string(each.name).sql("sqlite") for each in arithmetic.figures]
    return f"SELECT {arithmetic.in_sql.format(*queries, names=names)}"


def extreme(direction: Direction, figures: Sequence[Figure]) -> Arithmetic:
    """The name with the highest or the lowest figure."""
    pick, word, sign = (max, "highest", ">") if direction == "higher" else (min, "lowest", "<")
    values, listed = [figure.value for figure in figures], ", ".join(map(str, figures))
    tie = f"There is a tie: {listed}." if values.count(pick(values)) > 1 else None
    formula = f"{pick.__name__}(figures, key=figures.get)"
    in_sql = f"CASE WHEN {{0}} {sign} {{1}} THEN {{names[0]}} ELSE {{names[1]}} END"
    return Arithmetic(formula, figures, f"took the {word} of {listed}", hold_reason=tie, in_sql=in_sql)


def amount(
    wanted: Comparison, direction: Direction, figures: Sequence[Figure], decimals: int | None
) -> Arithmetic:
    first, second = figures
    if wanted == "ratio":
        exact = _ratio(first, second)
    elif wanted in ("change", "percent change"):
        exact = _change(wanted, direction, first, second)
    else:
        exact = _difference(wanted, direction, first, second)
    rounded = f"round({exact.formula}, {_DECIMALS if decimals is None else decimals})"
    return exact._replace(formula=rounded, in_sql=exact.formula)


def _ratio(top: Figure, bottom: Figure) -> Arithmetic:
    """A ratio under 1 is the only sign of a question that names its base first."""
    is_small = 0 < top.value < bottom.value
    warnings = [f"This is {top} divided by {bottom}, not the other way round."] if is_small else []
    return Arithmetic("1.0 * {0} / {1}", [top, bottom], f"divided {top} by {bottom}", warnings)


def _difference(wanted: Comparison, direction: Direction, one: Figure, base: Figure) -> Arithmetic:
    if direction == "neither" and wanted == "difference":
        return Arithmetic("abs({0} - {1})", [one, base], f"calculated the gap between {one} and {base}")
    method = f"calculated how far {one} is {'below' if direction == 'lower' else 'above'} {base}"
    result = _subtraction(wanted, direction, one, base, method)
    if direction == "neither":
        return result._replace(warnings=[*result.warnings, f"The percentage is of {base}."])
    if not _is_as_said(direction, one, base):
        return result._replace(hold_reason=f"{one} is not {direction} than {base}.")
    return result


def _change(wanted: Comparison, direction: Direction, first: Figure, second: Figure) -> Arithmetic:
    """It runs from the earlier time to the later one, in whichever order they are named."""
    old, new, is_sure = in_order_of_time(first, second)
    method = f"calculated the {'fall' if direction == 'lower' else 'change'} from {old} to {new}"
    result = _subtraction(wanted, direction, new, old, method)
    if direction == "lower" and not _is_as_said(direction, new, old):
        return result._replace(hold_reason=f"There is no fall from {old} to {new}.")
    warnings = list(result.warnings)
    if direction == "higher" and not _is_as_said(direction, new, old):
        warnings.append(f"There is no rise from {old} to {new}.")
    if not is_sure:
        warnings.append(f'"{old.name}" is taken to come before "{new.name}".')
    return result._replace(warnings=warnings)


def _subtraction(
    wanted: Comparison, direction: Direction, one: Figure, base: Figure, method: str
) -> Arithmetic:
    """Asked how much less, one answers without a minus sign."""
    formula = "{1} - {0}" if direction == "lower" else "{0} - {1}"
    if not wanted.startswith("percent"):
        return Arithmetic(formula, [one, base], method)
    warnings = [f"The percentage is of a negative figure, {base}."] if base.value < 0 else []
    return Arithmetic(f"100.0 * ({formula}) / abs({{1}})", [one, base], f"{method}, in percent", warnings)


def _is_as_said(direction: Direction, one: Figure, base: Figure) -> bool:
    """If not, the question's premise is false, or the model has mistaken the direction."""
    return one.value >= base.value if direction == "higher" else one.value <= base.value
