"""Where the files or the question give no year, a model makes one up, or takes all years together."""

import re

from sqlglot import exp

from rlm.small.query.mends.times import part_taken
from rlm.small.query.parsed import Query
from rlm.small.query.tables.sources import Field
from rlm_tools.text.words import words
from rlm_tools.values.dates import NO_YEAR
from rlm_tools.values.locales import months_named

_MONTH = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])")
# Such as 2024, 3/5, Q2, 2nd or 4月.
_PERIOD_IN_FIGURES = re.compile(r"\d{4}|\d[-/.]|\d[^\W\d]|[^\W\d]\d")
# What date() and strftime() are parsed to.
_FORMATTING = (exp.Date, exp.TimeToStr, exp.TsOrDsToTimestamp)


def note_merged_years(query: Query) -> None:
    """Warn if `month(day) = 3` or the like takes the March of several years together."""
    parts = [(call, *part_taken(call)) for call in query.tree.find_all(exp.Func)]
    has_year = any(re.match(r"(?:19|20)\d\d(?!\d)", each.name) for each in query.tree.find_all(exp.Literal))
    if has_year or any("%Y" in form for _, form, _ in parts):
        return
    for call, form, time in parts:
        ref = query.ref_of(time.this if isinstance(time, exp.Date) else time)
        is_used = call.find_ancestor(exp.Predicate) or query.tree.find(exp.Group)
        if form not in ("%m", "%B", "%q") or not is_used or not ref or ref.field.type != "date":
            continue
        months = _months_taken(call, form, ref.field)
        if len(months) > len({month for _, month in months}):
            years = f"{min(months)[0]} to {max(months)[0]}"
            query.assumptions.append(
                f'"{ref.field.header}" runs from {years}, and the years were taken together.'
            )
            return


def _months_taken(call: exp.Func, form: str, field: Field) -> set[tuple[int, int]]:
    """The column's years and months: all, or those that `month(day) = 3` picks."""
    months = {(day.year, day.month) for day in field.values}
    if form == "%m" and isinstance(call.parent, exp.EQ) and call.parent.expression.name.isdecimal():
        return {(year, month) for year, month in months if month == int(call.parent.expression.name)}
    return months


def mend_made_up_years(query: Query, question: str) -> None:
    """Move dates whose year the model made up to the year that the files cover."""
    for field, constants in _dates_by_column(query).items():
        written = sorted(each.name for each in constants)
        if _names_no_year(field):
            year = _stand_in_year(written[0], field)
        elif year := _year_of_named_day(written, field, question):
            query.assumptions.append(f'The day was taken to be in {year}, when "{field.header}" has it.')
        if year:
            # They move together, so that a period over a new year keeps its length.
            for each in constants:
                each.set("this", f"{int(each.name[:4]) - int(written[0][:4]) + year}{each.name[4:]}")


def note_dates_out_of_range(query: Query, question: str) -> None:
    """A period in which the column has no date gives an answer of 0 only if the question names a period."""
    is_named = bool(_PERIOD_IN_FIGURES.search(question)) or any(map(months_named, words(question)))
    for field, constants in _dates_by_column(query).items():
        first, last = str(min(field.values)), str(max(field.values))
        for constant in constants:
            if (test := constant.parent) and _is_out_of_range(constant, test, first, last):
                query.unmatched.append(test.sql("sqlite"))
                if is_named:
                    query.ruled_out.append(test.sql("sqlite"))


def _is_out_of_range(constant: exp.Literal, test: exp.Expr, first: str, last: str) -> bool:
    if test.find_ancestor(exp.Not) or test.args.get("negate"):
        return False
    day = constant.name[:10]
    is_start = constant.arg_key == "low" or isinstance(test, exp.GT | exp.GTE | exp.EQ)
    is_end = constant.arg_key == "high" or isinstance(test, exp.LT | exp.LTE | exp.EQ)
    return (is_start and day > last[: len(day)]) or (is_end and day < first[: len(day)])


def _dates_by_column(query: Query) -> dict[Field, list[exp.Literal]]:
    dates: dict[Field, list[exp.Literal]] = {}
    for constant in query.tree.find_all(exp.Literal):
        if not isinstance(constant.parent, exp.Predicate) or not _MONTH.match(constant.name):
            continue
        compared = constant.parent.this
        while _only_formats(compared):
            compared = compared.this
        if (ref := query.ref_of(compared)) and ref.field.type == "date":
            dates.setdefault(ref.field, []).append(constant)
    return dates


def _only_formats(node: exp.Expr) -> bool:
    """With a further argument, such as '+2 years', date() and strftime() give another date."""
    return isinstance(node, _FORMATTING) and set(filter(node.args.get, node.args)) <= {"this", "format"}


def _names_no_year(field: Field) -> bool:
    cells = field.sampled_column.cells
    return min(field.sample).year == NO_YEAR and not any(str(NO_YEAR) in cell for cell in cells)


def _stand_in_year(earliest: str, field: Field) -> int | None:
    if int(earliest[:4]) in (NO_YEAR, NO_YEAR + 1):
        return None
    month, first, last = int(earliest[5:7]), min(field.values), max(field.values)
    # Where the dates run on past a new year, an early month is nearer to their end.
    is_next_year = last.year > first.year and month - last.month < first.month - month
    return NO_YEAR + 1 if is_next_year else NO_YEAR


def _year_of_named_day(written: list[str], field: Field, question: str) -> int | None:
    """The only year in which the column covers a day that the question names without one."""
    first, last = min(map(str, field.values))[:10], max(map(str, field.values))[:10]
    years = range(int(first[:4]), int(last[:4]) + 1)
    if any(int(each[:4]) in years for each in written) or not _names_day_alone(question, written):
        return None
    covered = [year for year in years if first <= f"{year}{written[0][4:10]}" <= last]
    return covered[0] if len(covered) == 1 else None


def _names_day_alone(question: str, written: list[str]) -> bool:
    """Whether it has the first date's day of the month, and no figure that could be that date's year."""
    figures = [figure.zfill(2) for figure in re.findall(r"\d+", question)]
    year, day = written[0][:4], written[0][8:10]
    if day not in figures or any(re.match(r"(?:1[89]|20)\d\d", figure) for figure in figures):
        return False
    # The 23 of "23 May" is accounted for, and that of "1.5.23" is not.
    for part in {part for each in written for part in each[5:10].split("-")} & set(figures):
        figures.remove(part)
    return year[2:] not in figures
