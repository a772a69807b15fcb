"""Other databases' functions for dates and times, as those that `sql()` has. A model mixes all dialects."""

from sqlglot import exp

_PERIODS = {
    "year": "%Y",
    "month": "%Y-%m",
    "day": "%Y-%m-%d",
    "hour": "%Y-%m-%d %H:00",
    "minute": "%Y-%m-%d %H:%M",
}
_WEEKDAY = ("dow", "isodow", "dayofweek", "weekday")
_SPAN_UNITS = ("day", "hour", "minute", "second")


def as_sqlite_times(tree: exp.Query) -> None:
    """The parser would write some of them out with another meaning, and others as SQLite lacks them."""
    for call in reversed(list(tree.find_all(exp.Func))):
        if own := _formatted(call) or _part(call) or _difference(call):
            call.replace(own)


def span(later: exp.Expr, earlier: exp.Expr, unit: str) -> exp.Expr:
    """With its sign, which tells early from late."""
    days = exp.func("julianday", later) - exp.func("julianday", earlier)
    if unit == "day":
        return exp.paren(days)
    # Not as days times a factor, which would pass for an assumption of the model.
    length = exp.cast(exp.func(f"{unit}s_between", later, earlier), "REAL")
    return exp.case().when(days < 0, -length).else_(length)


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def _formatted(call: exp.Func) -> exp.Expr | None:
    """Each dialect has its own letters for the parts of a time."""
    if isinstance(call, exp.DateTrunc | exp.TimestampTrunc):
        form = _PERIODS.get(call.text("unit").lower())
        return _call("strftime", exp.Literal.string(form), call.this) if form else None
    if isinstance(call, exp.ToChar) and call.args.get("format"):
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
    if isinstance(between := time.unnest(), exp.Sub) and name in ("epoch", "day"):
        return span(between.left, between.right, "second" if name == "epoch" else "day")
    if name not in _WEEKDAY:
        return _call(name, time)
    if isinstance(call.parent, exp.Predicate) and any(
        each.is_number for each in call.parent.iter_expressions()
    ):
        raise ValueError("databases number the days of the week differently, so a day has to be named")
    return _call("DAYNAME", time)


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
    return span(later, earlier, unit)


def _unit(node: exp.Expr) -> str:
    return node.name.lower().removesuffix("s")


def _as_operand(node: exp.Expr) -> exp.Expr:
    """The parser takes a third argument for a unit, whether it is a column or a date."""
    if not isinstance(node, exp.Var):
        return node
    return exp.Literal.string(node.name) if node.name[:4].isdigit() else exp.column(node.name.lower())
