"""A model's query, and what checking it against the tables has found."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from rlm.small.query.tables.sources import ColumnRef, Field, TableSource, quoted

BY_SIZE = (exp.GT, exp.GTE, exp.LT, exp.LTE)
_TRUTHS = (exp.Predicate, exp.Connector, exp.Not, exp.LogicalAnd, exp.LogicalOr)


def conditions_of(select: exp.Select) -> list[exp.Expr]:
    """The parts of its WHERE that all have to hold."""
    if not (where := select.args.get("where")):
        return []
    return list(where.this.flatten(unnest=False)) if isinstance(where.this, exp.And) else [where.this]


def clauses_of(query: exp.Query) -> set[str]:
    """The parser's names for the clauses that it has."""
    return {name for name, clause in query.args.items() if clause}


def identifier(name: str) -> exp.Identifier:
    return exp.parse_identifier(quoted(name))


def call_of(function: str, *arguments: exp.Expr | None) -> exp.Expr:
    """A call that is written out as it is given. `exp.func` would translate it."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def results_of(node: exp.Expr | None) -> list[exp.Expr]:
    """What a CASE or an IIF may give."""
    if isinstance(node, exp.Case):
        results = [node.args.get("default"), *(each.args["true"] for each in node.args["ifs"])]
    else:
        results = [node.args["true"], node.args.get("false")] if isinstance(node, exp.If) else []
    return [each for each in results if each]


def is_not_null(column: exp.Expr) -> exp.Expr:
    return column.is_(exp.null()).not_()


def is_negated(comparison: exp.Expr) -> bool:
    return isinstance(comparison, exp.NEQ) or bool(comparison.args.get("negate"))


class Labelling(NamedTuple):
    """A model labels `field` first, into the new `column`. `items` selects its cells, if not all matter."""

    source: TableSource
    field: Field
    labels: list[str]
    column: str
    items: exp.Select | None = None


@dataclass
class Query:
    tree: exp.Query
    sources: list[TableSource] = field(default_factory=list)
    # Tables and columns that the files lack.
    missing: list[str] = field(default_factory=list)
    # Conditions, such as "city = 'Atlantis'", whose text stands in no cell of their column.
    unmatched: list[str] = field(default_factory=list)
    # The unmatched conditions that surely have no row, so that a count of 0 is an answer.
    ruled_out: list[str] = field(default_factory=list)
    # Columns that the query uses, and that the log messages it picks seem to lack.
    lacking: list[str] = field(default_factory=list)
    # Mends that may have changed what was meant, in words for the user.
    assumptions: list[str] = field(default_factory=list)
    # For a share: what speaks against its part and its whole belonging together.
    doubts: list[str] = field(default_factory=list)
    # Figures of the question that the query now gives in a column's unit.
    converted: set[float] = field(default_factory=set)

    labelling: Labelling | None = None
    # Set if the query selects only a column of dates, or its MIN or MAX.
    dates: ColumnRef | None = None
    # What each column in the tree refers to, by the key in its node's `meta["ref"]`.
    refs: dict[int, ColumnRef] = field(default_factory=dict)

    def ref_of(self, node: object) -> ColumnRef | None:
        return self.refs.get(node.meta.get("ref", 0)) if isinstance(node, exp.Column) else None

    def ref_of_extreme(self, node: exp.Expr) -> ColumnRef | None:
        """Like `ref_of`, but also looks inside MIN(x) and MAX(x)."""
        return self.ref_of(node.this if isinstance(node, exp.Min | exp.Max) else node)

    def bound(self, column: exp.Column, source: TableSource, field: Field) -> exp.Column:
        """Record that `column` refers to `field` of `source`, and give it back."""
        column.meta["ref"] = len(self.refs) + 1
        self.refs[column.meta["ref"]] = ColumnRef(source, field)
        return column

    @property
    def method(self) -> str:
        if not self.labelling:
            return self.text
        column, labels = self.labelling.field, self.labelling.labels
        return f"the model labelled each {column.header} as {' or '.join(labels)}; {self.text}"

    @property
    def text(self) -> str:
        return self.tree.sql("sqlite")

    @property
    def selected(self) -> list[exp.Expr]:
        """What it selects, without aliases."""
        return [each.unalias() for each in self.tree.selects]

    @property
    def is_yes_or_no(self) -> bool:
        return len(self.selected) == 1 and isinstance(self.selected[0].unnest(), _TRUTHS)

    @property
    def decimals(self) -> int | None:
        """How many it rounds its first column to, if it does."""
        if not isinstance(rounding := self.selected[0], exp.Round):
            return None
        decimals = rounding.args.get("decimals") or exp.Literal.number(0)
        return int(decimals.name) if decimals.name.isdecimal() else None

    @property
    def counts_rows(self) -> bool:
        return [each.sql() for each in self.selected] == ["COUNT(*)"]

    @property
    def lists_unnamed_totals(self) -> bool:
        """Whether it is a UNION of bare totals. Without ALL, that sorts them and drops repeats."""
        if not isinstance(self.tree, exp.Union) or not self.tree.args.get("distinct"):
            return False
        return len(self.tree.selects) == 1 and bool(self.tree.selects[0].find(exp.AggFunc))

    @property
    def echoes_condition(self) -> bool:
        """Whether it selects no more than the text that it seeks, as `SELECT a ... WHERE a = 'x'` does."""
        if not isinstance(self.tree, exp.Select) or len(self.tree.selects) != 1:
            return False
        selected, tests = self.selected[0], conditions_of(self.tree)
        if len(tests) != 1 or not isinstance(tests[0], exp.EQ) or not isinstance(selected, exp.Column):
            return False
        return bool(tests[0].this == selected and tests[0].expression.is_string)

    def restates(self, other: "Query") -> bool:
        if self.labelling:
            return other.labelling is not None and self.labelling.field is other.labelling.field
        return self._lists_rows_of(other) or self._lacks_groups_of(other)

    def _lacks_groups_of(self, other: "Query") -> bool:
        """Whether this gives the figure for every group, as `other` does, but not the groups' names."""
        own, theirs = ([each.sql() for each in query.selected] for query in (self, other))
        if own != theirs[1:] or not self.tree.args.get("group") or self.tree.args.get("limit"):
            return False
        clauses = {*self.tree.args, *other.tree.args} - {"expressions", "order"}
        return all(self.tree.args.get(name) == other.tree.args.get(name) for name in clauses)

    def _lists_rows_of(self, other: "Query") -> bool:
        """Whether this lists or counts the rows of which `other` asks if there are any."""
        asks_for_any = [each.sql("sqlite") for each in other.selected] == ["COUNT(*) > 0"]
        if self.is_yes_or_no or not asks_for_any:
            return False
        return self._rows_sought() is not None and self._rows_sought() == other._rows_sought()

    def _rows_sought(self) -> str | None:
        """Its FROM and WHERE, if it only picks rows by a condition."""
        clauses = clauses_of(self.tree) - {"expressions", "limit"}
        if clauses != {"from_", "where"}:
            return None
        return " ".join(self.tree.args[name].sql("sqlite") for name in ("from_", "where"))
