"""Turns a query of a log's kinds of message into one of the log itself."""

from sqlglot import exp

from rlm.small.matching import stems
from rlm.small.query.log_kinds import Kind
from rlm.small.query.log_view import LogView
from rlm.small.query.parsed import Query
from rlm.small.query.sources import Field, quoted
from rlm.small.query.texts import fits_like
from rlm.small.query.view import View
from rlm_tools.results.found import clip
from rlm_tools.tables.messages import EXCEPTION_COLUMN, GAP_COLUMN

_OWN_GAP = f"seconds_between(LAG(time) OVER (ORDER BY time), time) AS {GAP_COLUMN}"


def take_kinds(query: Query, view: View) -> None:
    taken = {each.alias.lower() for each in query.tree.find_all(exp.CTE)}
    taken |= {source.name.lower() for source in view.all_sources}
    kinds = {kind.name: (log, kind) for log in reversed(view.logs.values()) for kind in log.kinds.all}
    for table in list(query.tree.find_all(exp.Table)):
        name, select = table.name.lower(), table.parent_select
        if name in taken or not select:
            continue
        if name in kinds:
            _as_log(query, table, select, *kinds[name])
        elif kinds and ("_" in name or any(set(stems(name)) & set(stems(each)) for each in kinds)):
            # It would be taken for the whole log.
            raise ValueError(f"the log has no messages of the kind {name}")


def _condition(query: Query, log: LogView, kind: Kind, table: str | None) -> exp.Condition:
    if not kind.patterns:
        return exp.column(EXCEPTION_COLUMN, table).is_(exp.null()).not_()
    message, left_out = exp.column("message", table), []
    for other in log.kinds.overlapping(kind):
        if not kind.includes(other):
            left_out += other.patterns
        elif (
            note := f'The query also takes messages such as "{clip(other.examples[0])}".'
        ) not in query.assumptions:
            query.assumptions.append(note)
    return exp.and_(
        exp.or_(*map(message.like, kind.patterns)), *(message.like(each).not_() for each in left_out)
    )


def _as_log(query: Query, table: exp.Table, select: exp.Select, log: LogView, kind: Kind) -> None:
    if any(join.side in ("RIGHT", "FULL") for join in select.args.get("joins") or ()):
        raise ValueError("kinds of message can only be joined with JOIN or LEFT JOIN")
    name, columns = table.alias_or_name, list(select.find_all(exp.Column))
    qualified = [column for column in columns if column.table.lower() == name.lower()]
    plain = [column for column in columns if not column.table and column.parent_select is select]
    is_joined = bool(select.args.get("joins"))
    for column in (*qualified, *plain):
        if header := kind.columns.get(column.name.lower()):
            column.set("this", exp.parse_identifier(quoted(header)))
            if is_joined:
                column.set("table", exp.to_identifier(name))
    table.set("this", exp.parse_identifier(quoted(log.source.name)))
    alias = name if qualified or is_joined else None
    table.set("alias", exp.TableAlias(this=exp.to_identifier(alias)) if alias else None)
    condition = _condition(query, log, kind, alias)
    if isinstance(table.parent, exp.Join) and table.parent.args.get("on"):
        # In WHERE, it would undo a LEFT JOIN.
        table.parent.on(condition, copy=False)
    else:
        select.where(condition, *_conditions(select), append=False, copy=False)


def _conditions(select: exp.Select) -> list[exp.Expr]:
    """Those that all have to hold."""
    where = select.args.get("where")
    return _parts(where.this) if where else []


def _parts(condition: exp.Expr) -> list[exp.Expr]:
    inner = condition.unnest()
    return [*_parts(inner.left), *_parts(inner.right)] if isinstance(inner, exp.And) else [inner]


def mend_log_columns(query: Query, view: View) -> None:
    """A column that the chosen messages lack gives way to one of theirs that has the same values."""
    for select in query.tree.find_all(exp.Select):
        likes = next(filter(None, map(_message_patterns, _conditions(select))), [])
        place = query.place_of(likes[0].this) if likes and not select.args.get("joins") else None
        if place and place[0] in view.logs:
            _use_own_columns(select, query, view.logs[place[0]], [each.expression.name for each in likes])


def _message_patterns(condition: exp.Expr) -> list[exp.Expr]:
    options = list(condition.flatten()) if isinstance(condition, exp.Or) else [condition]
    are_likes = all(isinstance(each, exp.Like) and not each.args.get("negate") for each in options)
    return options if are_likes and all(each.this.name == "message" for each in options) else []


def _use_own_columns(select: exp.Select, query: Query, log: LogView, patterns: list[str]) -> None:
    own = log.kinds.headers(lambda text: any(fits_like(text.lower(), each.lower()) for each in patterns))
    foreign = log.kinds.headers() - own
    fields = [each for each in log.source.fields.values() if each.header in own and each.type == "text"]
    for column in select.find_all(exp.Column):
        place = query.place_of(column)
        if column.parent_select is not select or not place or place[1].header not in foreign:
            continue
        alike = [each for each in fields if _share_values(each, place[1])]
        if len(alike) == 1:
            column.set("this", exp.parse_identifier(quoted(alike[0].name)))
            query.places[column.meta["place"]] = log.source, alike[0]
        elif own and not log.source.store.is_sampled:
            raise ValueError(f"these messages have no {column.name}")


def _share_values(one: Field, other: Field) -> bool:
    few, many = sorted(
        ({str(value).strip("<>[]") for value in each.sample} for each in (one, other)), key=len
    )
    return len(few & many) > len(few) / 2


def measure_gaps_among_chosen(tree: exp.Query) -> None:
    """The longest pause between errors is from error to error, and not from whichever entry came before."""
    for select in list(tree.find_all(exp.Select)):
        columns = [each for each in select.find_all(exp.Column) if each.parent_select is select]
        if select.args.get("joins") or all(each.name != GAP_COLUMN for each in columns):
            continue
        choosing = [each for each in _conditions(select) if not _names(each) <= {"time", GAP_COLUMN}]
        if not choosing:
            continue
        others = [each for each in _conditions(select) if each not in choosing]
        select.set("where", None)
        select.where(*others, copy=False)
        kept = sorted(_names(select) - {GAP_COLUMN, *(each.alias for each in select.selects)})
        table = select.args["from_"].this
        chosen = exp.select(*map(quoted, kept), _OWN_GAP).from_(table.copy()).where(*choosing)
        table.replace(chosen.subquery(table.alias_or_name))


def ask_for_any(tree: exp.Query) -> None:
    """Asked whether something was ever logged, a model may count the entries instead."""
    is_plain = tree.args.get("where") and not tree.find(exp.Subquery, exp.Group, exp.Join)
    if is_plain and [each.unalias().sql() for each in tree.selects] == ["COUNT(*)"]:
        tree.select("COUNT(*) > 0", append=False, copy=False)


def event_left_out(query: Query, view: View) -> str | None:
    """The words with which the question names a kind of message, if the query takes all kinds alike."""
    named = _names(query.tree)
    used = view.question.shared(
        " ".join(each.name for each in query.tree.find_all(exp.Identifier, exp.Literal))
    )
    for log in view.logs.values():
        if log.source in query.sources and named.isdisjoint({"message", *log.kinds.headers()}):
            for kind in log.shown:
                if len(view.question.shared(kind.name) - used) > 1:
                    return " ".join(word for word in kind.name.split("_") if view.question.shared(word))
    return None


def _names(node: exp.Expr) -> set[str]:
    return {column.name for column in node.find_all(exp.Column)}
