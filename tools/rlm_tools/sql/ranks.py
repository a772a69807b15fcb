"""Warning of a LIMIT that cuts through a tie, or whose first row is first only because of a NULL."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rlm_tools.results.tool_warnings import CutTie, advise, warn
from rlm_tools.sql.functions import aggregate_calls
from rlm_tools.sql.syntax import QueryClauses, Select, Token, Tokens, split, text_of, tokenize, word_at
from rlm_tools.sql.tracing import clauses_after_from, merges_rows

_ROWS_BEYOND = 50
ResultRow = tuple[Any, ...]


class Ranking(NamedTuple):
    """A query's order: its `terms` as expressions, and the rows that it keeps."""

    terms: list[str]
    kept: slice

    @classmethod
    def of(cls, query: QueryClauses) -> "Ranking | None":
        bounds = _bounds(query.limit)
        if not query.order or not bounds or len(query.selects) > 1:
            return None
        size, skipped = bounds
        terms = [_expression(term, query.selects[0]) for term in split(query.order)]
        return cls(terms, slice(skipped, skipped + size)) if size and all(terms) else None

    @property
    def columns(self) -> str:
        return "".join(f", {term}" for term in self.terms)

    @property
    def limit(self) -> str:
        """Far enough to see what the query's own limit cut off."""
        return str(self.kept.stop + _ROWS_BEYOND)

    def query(self, query: QueryClauses) -> str:
        select = query.selects[0]
        distinct = "DISTINCT " if merges_rows(query) else ""
        columns = distinct + text_of(select.clauses["select"]) + self.columns
        source = text_of(select.clauses["from"]) + clauses_after_from(select)
        return f"SELECT {columns} FROM {source} ORDER BY {text_of(query.order)} LIMIT {self.limit}"

    def check(self, shown: Sequence[ResultRow], keys: Sequence[ResultRow]) -> None:
        """`shown` has each row's selected columns and `keys` its ORDER BY values, up to `limit` rows."""
        inside = range(len(keys))[self.kept]
        if not inside:
            return
        if keys[inside[0]][0] is None and any(key[0] is not None for key in keys):
            warn(f"{_listed(shown[inside[0]])} came first only because it has no value to be ordered by")
            advise("add IS NOT NULL to leave such rows out")
        elif tie := self._cut_tie(inside[0], shown, keys) or self._cut_tie(inside[-1], shown, keys):
            warn(tie, CutTie)

    def _cut_tie(self, edge: int, shown: Sequence[ResultRow], keys: Sequence[ResultRow]) -> str | None:
        """What to say if a row that ties with row `edge` is cut off, and the tied rows are not all alike."""
        tied = [row for row, key in enumerate(keys) if caseless(key) == caseless(keys[edge])]
        cut = [shown[row] for row in tied if not self.kept.start <= row < self.kept.stop]
        if not cut or len({caseless(shown[row]) for row in tied}) == 1:
            return None
        other = next((row for row in cut if caseless(row) != caseless(shown[edge])), cut[0])
        count = f"{len(tied)} or more" if tied[-1] + 1 == int(self.limit) else len(tied)
        return f"{count} rows tie at {_listed(keys[edge])}, and {_listed(other)} is left out"


def _bounds(limit: Tokens) -> tuple[int, int] | None:
    """How many rows a LIMIT keeps and how many it skips, if it says so in plain numbers."""
    numbers = [int(token.text) for token in limit if isinstance(token.literal, int)]
    if len(limit) == len(numbers) == 1:
        return numbers[0], 0
    if len(limit) == 3 and len(numbers) == 2 and limit[1].word in ("offset", ","):
        first, second = numbers
        return (first, second) if limit[1].word == "offset" else (second, first)
    return None


def caseless(row: ResultRow) -> ResultRow:
    return tuple(value.casefold() if isinstance(value, str) else value for value in row)


def _listed(row: ResultRow) -> str:
    return ", ".join(str(value)[:40] for value in row[:3])


def as_ranked(query: QueryClauses) -> QueryClauses:
    """`SELECT name, MAX(x)` rewritten with `ORDER BY x DESC LIMIT 1`. Any other query is given back."""
    select = query.selects[0]
    calls = [list(aggregate_calls(column)) for column in select.columns]
    if len(query.selects) > 1 or "group" in select.clauses or "from" not in select.clauses:
        return query
    if len(calls) < 2 or sum(map(len, calls)) != 1:
        return query
    name, arguments = next(each[0] for each in calls if each)
    if name not in ("min", "max"):
        return query
    bare = ", ".join(text_of(column) for column, each in zip(select.columns, calls, strict=True) if not each)
    order = f"{text_of(arguments)} {'DESC' if name == 'max' else 'NULLS LAST'}"
    plain = Select(clauses=select.clauses | {"select": tokenize(bare)})
    return QueryClauses(query.with_tables, [plain], tokenize(order), [Token("1")])


def _expression(term: Tokens, select: Select) -> str:
    """An ORDER BY term as an expression to select: without its direction, and with aliases spelled out."""
    end = next((at for at, token in enumerate(term) if token.word in ("asc", "desc", "nulls")), len(term))
    term, columns = term[:end], [_without_alias(column) for column in select.columns]
    if len(term) == 1 and isinstance(position := term[0].literal, int):
        is_known = all(column[-1].text != "*" for column, _ in columns[:position])
        return text_of(columns[position - 1][0]) if is_known else ""
    aliased = {alias: column for column, alias in columns if alias}
    return text_of(aliased.get(term[0].name or "", term) if len(term) == 1 else term)


def _without_alias(column: Tokens) -> tuple[Tokens, str | None]:
    if word_at(column, len(column) - 2) == "as":
        return column[:-2], column[-1].name
    ends_operand = len(column) > 1 and (
        column[-2].inner is not None or len(column) == 2 or column[-2].word == "end"
    )
    if ends_operand and column[-1].name and column[-1].word != "end" and column[0].word not in ("-", "not"):
        return column[:-1], column[-1].name
    return column, None
