"""The longest pause between errors is from error to error, and not from whichever entry came before."""

from sqlglot import exp

from rlm.small.query.parsed import Query, conditions_of
from rlm.small.query.tables.sources import quoted
from rlm_tools.tables.messages import GAP_COLUMN

_OWN_GAP = f"seconds_between(LAG(time) OVER (ORDER BY time), time) AS {GAP_COLUMN}"


def measure_gaps_among_chosen(query: Query) -> None:
    for select in list(query.tree.find_all(exp.Select)):
        columns = [each for each in select.find_all(exp.Column) if each.parent_select is select]
        # A file's own column of that name holds what it holds.
        has_gap = any(each.name == GAP_COLUMN and not query.ref_of(each) for each in columns)
        conditions, source = conditions_of(select), select.args.get("from_")
        if not source or select.args.get("joins") or not has_gap:
            continue
        choosing = [each for each in conditions if _names(each).isdisjoint({"time", GAP_COLUMN})]
        if not choosing or not isinstance(source.this, exp.Table):
            continue
        select.set("where", None)
        select.where(*(each for each in conditions if each not in choosing), copy=False)
        kept = sorted(_names(select) - {GAP_COLUMN, *(each.alias for each in select.selects)})
        chosen = exp.select(*map(quoted, kept), _OWN_GAP).from_(source.this.copy()).where(*choosing)
        source.this.replace(chosen.subquery(source.this.alias_or_name))


def _names(node: exp.Expr) -> set[str]:
    return {column.name for column in node.find_all(exp.Column)}
