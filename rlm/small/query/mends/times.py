"""Mends what a query does with dates and times, which SQLite keeps as text."""

import calendar
import re

from sqlglot import exp

from rlm.small.matching import YEARS
from rlm.small.query.mends.time_dialects import span
from rlm.small.query.parsed import BY_SIZE, Query, call_of
from rlm.small.query.tables.sources import Field
from rlm_tools.values.cell_dates import read_dates

# How to cut a time down to the part that a constant of this form gives.
_TIME_PARTS = {
    r"\d{4}": "%Y",
    r"\d{4}-\d\d": "%Y-%m",
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"\d{4}-\d\d-\d\d \d\d:\d\d": "%Y-%m-%d %H:%M",
    r"\d\d:\d\d": "%H:%M",
    r"\d\d:\d\d:\d\d": "%H:%M:%S",
}
# The functions that give one part of a time as a number, with strftime's letter for it.
_NUMBERED = {"YEAR": "%Y", "QUARTER": "%q", "MONTH": "%m", "DAY": "%d", "HOUR": "%H", "MINUTE": "%M"}
_FORMS = _NUMBERED | {"MONTHNAME": "%B", "DAYNAME": "%A"}
# The function that gives a part by its name. A model takes day(t) for the day of the week too.
_NAMED = {"%A": "DAYNAME", "%w": "DAYNAME", "%d": "DAYNAME", "%B": "MONTHNAME", "%m": "MONTHNAME"}


def mend_dates(comparison: exp.Expr, constants: list[exp.Literal], field: Field) -> None:
    for constant in constants:
        if not re.match(r"\d+(?:[-:]|$)", constant.name) and (read := read_dates([constant.name])[0]):
            constant.set("this", str(read[constant.name]))
        # Twenty seconds past nine is after nine, though it is within that minute.
        if isinstance(comparison, exp.GT) and re.search(r"(?:^| )\d\d:\d\d$", constant.name):
            constant.set("this", f"{constant.name}:00")
    form, *others = {_form_of(constant) for constant in constants}
    is_coarser = field.has_times or len(form) < len("%Y-%m-%d")
    if form and not others and is_coarser:
        comparison.set("this", call_of("strftime", exp.Literal.string(form), comparison.this.copy()))
        for constant in constants:
            constant.set("is_string", True)


def _form_of(constant: exp.Literal) -> str:
    return next((form for pattern, form in _TIME_PARTS.items() if re.fullmatch(pattern, constant.name)), "")


def compare_whole_dates(query: Query) -> None:
    """As text, '2024-04' comes before '2024-04-01', so a period bounded by days would lose a month."""
    for call in list(query.tree.find_all(exp.TimeToStr)):
        (form, time), constants = part_taken(call), _compared_with(call)
        is_bounded = isinstance(call.parent, (*BY_SIZE, exp.Between))
        forms = {_form_of(each) for each in constants} - {""}
        if time and is_bounded and form in _TIME_PARTS.values() and len(forms) == 1:
            [wanted] = forms
            if wanted.startswith(form) and _ends_on_first_day(call.parent, form):
                for each in constants:
                    each.set("this", each.name[: _length_of(form)])
            elif wanted.startswith(form) or form.startswith(wanted):
                call.set("format", exp.Literal.string(wanted))


def _ends_on_first_day(comparison: exp.Expr | None, form: str) -> bool:
    """Whether the upper bound is a period's first day: months "up to 2024-06-01" include all June."""
    if not isinstance(comparison, exp.Between | exp.LTE):
        return False
    last = comparison.args.get("high") or comparison.expression
    return last.is_string and bool(re.fullmatch(r"(?:-01)*(?: 00:00)?", last.name[_length_of(form) :]))


def _length_of(form: str) -> int:
    return len(form.replace("%Y", "YYYY"))


def mend_time_parts(query: Query) -> None:
    """To SQLite, '03' is neither 3 nor 'March', and it has no names for days and months."""
    for call in list(query.tree.find_all(exp.Func)):
        form, time = part_taken(call)
        ref, constants = query.ref_of(time), _compared_with(call)
        if form == "%Y" and ref and all(value in YEARS for value in ref.field.sample):
            call.replace(time)
        elif form in _NAMED and _is_meant_by_name(call, form, query):
            call.replace(call_of(_NAMED[form], time))
            for constant in constants:
                constant.set("this", _name_in_full(constant.name, _NAMED[form]))
        elif form in ("%A", "%B") and constants:
            raise ValueError(f"{call.sql('sqlite')} gives a name, which can only equal another name")
        elif form in (*_NUMBERED.values(), "%w"):
            _match_digits(call, form, constants)


def _name_in_full(written: str, function: str) -> str:
    names = calendar.day_name if function == "DAYNAME" else calendar.month_name
    fitting = [name for name in names if name.startswith(written.title())]
    if len(fitting) != 1:
        raise ValueError(f"{function} never gives {written!r}")
    return fitting[0]


def _is_meant_by_name(call: exp.Func, form: str, query: Query) -> bool:
    """Names are only compared for equality, and never ordered."""
    if constants := _compared_with(call):
        return isinstance(call.parent, exp.EQ | exp.NEQ | exp.In) and constants[0].name.isalpha()
    if form == "%w":  # A weekday's number means nothing to a reader.
        return call.parent_select is query.tree and _is_ranked_result(call)
    return form in ("%A", "%B") and all(each.find(exp.AggFunc) for each in query.tree.find_all(exp.Ordered))


def _match_digits(call: exp.Func, form: str, constants: list[exp.Literal]) -> None:
    """strftime gives a text with leading zeros, and the other functions a number."""
    for constant in constants:
        if constant.is_number and not constant.is_int:
            continue
        if not constant.name.isdecimal():
            raise ValueError(f"{call.sql('sqlite')} gives a number, and not {constant.sql()}")
        text = exp.Literal.string(constant.name.zfill({"%Y": 4, "%w": 1}.get(form, 2)))
        constant.replace(text if isinstance(call, exp.TimeToStr) else exp.Literal.number(int(constant.name)))


def part_taken(call: exp.Func) -> tuple[str, exp.Expr | None]:
    """Its format for strftime, if it has one, and the time that it is given."""
    if isinstance(call, exp.TimeToStr):
        return call.text("format"), call.this.this if isinstance(call.this, exp.TsOrDsToTimestamp) else None
    if isinstance(call, exp.Anonymous):
        return _FORMS.get(call.name.upper(), ""), next(iter(call.expressions), None)
    return _FORMS.get(call.sql_name(), ""), call.this


def _compared_with(call: exp.Func) -> list[exp.Literal]:
    if not isinstance(call.parent, exp.Predicate) or isinstance(call.parent, exp.Like):
        return []
    return [each for each in call.parent.iter_expressions() if isinstance(each, exp.Literal)]


def _is_ranked_result(call: exp.Func) -> bool:
    """Whether it is selected, by a query that is ordered by a count or a sum and filters by no alias."""
    select, selected = call.parent_select, call.parent if isinstance(call.parent, exp.Alias) else call
    if not select or selected.parent is not select or not (order := select.args.get("order")):
        return False
    others = [column for column in select.find_all(exp.Column) if not column.find_ancestor(exp.Group)]
    return bool(order.find(exp.AggFunc)) and all(column.name != selected.alias for column in others)


def mend_time_differences(query: Query) -> None:
    """Subtract dates as dates. For `a - b`, SQLite would subtract only the years."""
    for node in reversed(list(query.tree.find_all(exp.Sub))):
        later, earlier = _time_field(node.left, query), _time_field(node.right, query)
        if later and earlier:
            unit = "second" if later.has_times or earlier.has_times else "day"
            node.replace(span(node.left, node.right, unit))


def _time_field(node: exp.Expr, query: Query) -> Field | None:
    node = node.unnest()
    if isinstance(node, exp.Select) and len(node.selects) == 1:
        node = node.selects[0]
    ref = query.ref_of_extreme(node)
    return ref.field if ref and ref.field.type == "date" else None
