"""Other databases' functions for dates and times, as those that `sql()` has. A model mixes all dialects."""

import re

from sqlglot import exp

from rlm.small.query.parsed import call_of

_PERIODS = {
    "year": "%Y",
    "month": "%Y-%m",
    "day": "%Y-%m-%d",
    "hour": "%Y-%m-%d %H:00",
    "minute": "%Y-%m-%d %H:%M",
}
# PostgreSQL's forms that SQLite's strftime lacks.
_NAMED_FORMS = {"month": "monthname", "mon": "monthname", "day": "dayname", "dy": "dayname", "q": "quarter"}
_WEEKDAY = ("dow", "isodow", "dayofweek", "weekday")
_SPAN_UNITS = ("day", "hour", "minute", "second")


def as_sqlite_times(tree: exp.Query) -> None:
    """The parser would write some of them out with another meaning, and others as SQLite lacks them."""
    for call in reversed(list(tree.find_all(exp.Func))):
        if own := _formatted(call) or _part(call) or _difference(call):
            call.replace(own)


def span(later: exp.Expr, earlier: exp.Expr, unit: str) -> exp.Expr:
    """The time from `earlier` to `later` in `unit`s, negative if they are the other way round."""
    days = exp.func("julianday", later) - exp.func("julianday", earlier)
    if unit == "day":
        return exp.paren(days)
    # Not days times a factor, which `doubts.py` would report as a factor that the model made up.
    length = exp.cast(exp.func(f"{unit}s_between", later, earlier), "REAL")
    return exp.case().when(days < 0, -length).else_(length)


def _formatted(call: exp.Func) -> exp.Expr | None:
    """Each dialect has its own letters for the parts of a time."""
    if isinstance(call, exp.DateTrunc | exp.TimestampTrunc):
        form = _PERIODS.get(call.text("unit").lower())
        return call_of("strftime", exp.Literal.string(form), call.this) if form else None
    if isinstance(call, exp.ToChar) and call.args.get("format"):
        form = call.text("format")
        if name := _NAMED_FORMS.get(form.lower().removeprefix("fm")):
            return call_of(name, call.this)
        if not re.fullmatch(r"(?i)(?:YYYY|MM|DD|HH24|MI|SS|[-/.: ])+", form):
            raise ValueError(f"TO_CHAR cannot give the form {form!r}")
        return exp.maybe_parse(call.sql("postgres"), dialect="postgres")
    if _is_named(call, "date_format"):
        return exp.maybe_parse(call.sql("mysql"), dialect="mysql")
    return None


def _is_named(call: exp.Func, *names: str) -> bool:
    return isinstance(call, exp.Anonymous) and call.name.lower() in names and bool(call.expressions)


def _part(call: exp.Func) -> exp.Expr | None:
    if isinstance(call, exp.Extract):
        name, time = call.name.lower(), call.expression
    elif _is_named(call, "date_part", "datepart"):
        name, time = call.expressions[0].name.lower(), call.expressions[-1]
    elif _is_named(call, "weekday"):
        name, time = "weekday", call.expressions[0]
    elif isinstance(call, exp.DayOfWeek | exp.DayOfMonth):
        name, time = "weekday" if isinstance(call, exp.DayOfWeek) else "day", call.this
    else:
        return None
    between = time.unnest()
    if isinstance(between, exp.Sub) and name in ("epoch", "day") and not between.find(exp.Interval):
        return span(between.left, between.right, "second" if name == "epoch" else "day")
    if name not in _WEEKDAY:
        return call_of(name, time)
    if not _can_be_name(call):
        raise ValueError("databases number the days of the week differently, so a day has to be named")
    return call_of("DAYNAME", time)


def _can_be_name(call: exp.Func) -> bool:
    """Whether it is only shown, grouped by, or compared with names."""
    if isinstance(call.parent, exp.EQ | exp.NEQ | exp.In):
        others = [each for each in call.parent.iter_expressions() if each != call]
        return all(each.is_string and each.name.isalpha() for each in others)
    selected = call.parent if isinstance(call.parent, exp.Alias) else call
    uses = [each for each in call.root().find_all(exp.Column) if each.name == selected.alias]
    is_shown = selected.parent is call.root() or isinstance(selected.parent, exp.Group)
    return is_shown and all(isinstance(each.parent, exp.Group | exp.Ordered) for each in uses)


def _difference(call: exp.Func) -> exp.Expr | None:
    """Both DATEDIFF(later, earlier, unit) and DATEDIFF(unit, earlier, later) are in use."""
    if not isinstance(call, exp.DateDiff | exp.TimestampDiff):
        return None
    later, earlier, last = call.this, call.expression, call.args.get("unit")
    unit = _unit(last) if last else "day"
    if last and unit not in _SPAN_UNITS:
        unit, later = _unit(later), _as_operand(last)
    if unit not in _SPAN_UNITS:
        raise ValueError(f"{call.sql_name()} only gives days, hours, minutes or seconds")
    length = span(later, earlier, unit)
    # Elsewhere the fraction is kept, since a mean of whole units would come out too low.
    return exp.cast(length, "INT") if isinstance(call.parent, exp.EQ | exp.NEQ | exp.In) else length


def _unit(node: exp.Expr) -> str:
    return node.name.lower().removesuffix("s")


def _as_operand(node: exp.Expr) -> exp.Expr:
    """The parser takes a third argument for a unit, whether it is a column or a date."""
    if not isinstance(node, exp.Var):
        return node
    return exp.Literal.string(node.name) if node.name[:4].isdigit() else exp.column(node.name.lower())
