"""What can be computed from the chosen rows. The model picks it as SQL, which small models know best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rlm.repl.guided.program import FIRST, Call
from rlm.repl.guided.view import Field

_SQL = {"sum": "SUM", "mean": "AVG", "median": "MEDIAN", "max": "MAX", "min": "MIN"}


@dataclass(frozen=True)
class Head:
    """`how` reduces `measure` (or counts rows). With `order`, the answer is the first `key` in that order.

    `how` is a reducer, "count", "percent" (of all rows), "kinds" (how many differ), "span" or "values".
    """

    how: str
    measure: Field | None = None
    key: Field | None = None
    order: str | None = None

    @property
    def fields(self) -> list[Field]:
        return [field for field in (self.measure, self.key) if field]

    @property
    def is_lookup(self) -> bool:
        return self.how == "values" and not self.key

    @property
    def sql(self) -> str:
        name = self.measure.alias if self.measure else "*"
        forms = {"count": "COUNT(*)", "kinds": f"COUNT(DISTINCT {name})", "values": name}
        forms |= {"percent": "100 * COUNT(*) / all_rows", "span": name}
        computed = forms.get(self.how) or f"{_SQL[self.how]}({name})"
        if not self.key:
            return f"SELECT {computed} FROM t"
        grouping = "" if self.how == "values" else f" GROUP BY {self.key.alias}"
        return f"SELECT {self.key.alias} FROM t{grouping} ORDER BY {computed} {self.order} LIMIT 1"

    @property
    def calls(self) -> list[Call]:
        if self.key:
            ranked, by, named = self.ranking
            return [
                *ranked,
                Call("top" if self.order == "DESC" else "bottom", (by,)),
                Call("values", (named,)),
                FIRST,
            ]
        if not self.measure:
            return [Call("count")]
        if self.measure.kind in ("gap", "span"):
            return [Call("gaps", (self.measure.column,)), Call(self.how.replace("span", "sum"), ("seconds",))]
        if self.measure.kind == "period":
            days = Call("group", (self.measure.column, None, "count", self.measure.alias))
            last = (
                Call("count")
                if self.how == "kinds"
                else Call("distinct" if self.how == "values" else self.how, ("key",))
            )
            return [days, last]
        if self.how == "kinds":
            return [Call("group", (self.measure.column,)), Call("count")]
        return [Call("distinct" if self.how == "values" else self.how, (self.measure.column,))]

    @property
    def ranking(self) -> tuple[list[Call], str, str]:
        """The calls that give the rows to rank, the column to rank by, and the column that names them."""
        assert self.key
        measure = self.measure.column if self.measure else None
        if self.how == "values" and measure and self.key.kind != "period":
            return [], measure, self.key.column
        how = {"DESC": "max", "ASC": "min"}[self.order or ""] if self.how == "values" else self.how
        per = (self.key.alias,) if self.key.kind == "period" else ()
        args = (self.key.column, measure, how, *per) if measure or per else (self.key.column,)
        return [Call("group", args)], "value", "key"


def heads(fields: Sequence[Field], unique: Field | None) -> Iterator[Head]:
    """Every head that the fields' types allow. The `unique` field is not grouped by."""
    yield from (Head("count"), Head("percent"))
    for field in fields:
        if field.kind in ("number", "gap"):
            yield from (Head(how, field) for how in _SQL)
        if field.kind == "date":
            yield from (Head(how, field) for how in ("max", "min"))
        if field.kind == "span":
            yield Head("span", field)
        elif field.kind != "gap":
            yield from (Head(how, field) for how in ("values", "kinds"))
    for key in (field for field in fields if field.kind not in ("gap", "span")):
        for order in ("DESC", "ASC"):
            if key != unique:
                yield Head("count", None, key, order)
            for measure in fields:
                if measure.column != key.column and measure.kind in ("number", "date"):
                    grouped = measure.kind == "number" and key != unique
                    yield from (
                        Head(how, measure, key, order)
                        for how in ("values", "sum", "mean")[: 3 if grouped else 1]
                    )
