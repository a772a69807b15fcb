"""Counting and summing a large table without copying all of it.

Rows that agree in every column that a query looks at are merged into one, with their number and their sums.
The query then weighs each by that number. SQLite still filters, joins, groups and orders.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from rlm_tools.sql.copies import PLACE_COLUMNS, named_columns
from rlm_tools.sql.functions import WEIGHTED_AGGREGATES, aggregate_calls
from rlm_tools.sql.ranks import as_ranked
from rlm_tools.sql.syntax import (
    QUERY_WORDS,
    QueryClauses,
    Token,
    Tokens,
    all_tokens,
    quote,
    text_of,
    tokenize,
    word_at,
)
from rlm_tools.tables.preaggregated import WEIGHT, Preaggregated, count_name
from rlm_tools.tables.store import Store

# With any of these, a query could tell the rows of one group apart.
_PER_ROW = {*PLACE_COLUMNS, "rowid", "_rowid_", "oid", "random", "randomblob", "over", "filter", "natural"}
# An outer join may give a row that has none of the pre-aggregated table's.
_WEIGHT = f"coalesce({quote(WEIGHT)}, 1)"


class PreaggregatedQuery(NamedTuple):
    """`changes` pairs each new expression with the one that it replaces."""

    tokens: list[Token]
    stores: dict[str, Store]
    changes: list[tuple[str, str]]


def preaggregated_query(tokens: Tokens, stores: Mapping[str, Store]) -> PreaggregatedQuery | None:
    name = max(stores, key=lambda each: stores[each].info.size, default="")
    if not name or not stores[name].is_sampled or not _can_preaggregate(tokens, name):
        return None
    uses = _only_summed(tokens)
    columns = named_columns(stores[name], uses)
    elsewhere = {key for other in stores.keys() - {name} for key in named_columns(stores[other], uses)}
    shared = set(map(str.lower, elsewhere))
    keys = {column for key, column in columns.items() if not uses[key.lower()] or key.lower() in shared}
    summed = {key.lower(): column for key, column in columns.items() if column not in keys}
    if not (table := Preaggregated.of(stores[name], keys, set(summed.values()))):
        return None
    changes: list[tuple[str, str]] = []
    return PreaggregatedQuery(_weighed(tokens, summed, changes), {**stores, name: table}, changes)


def _can_preaggregate(tokens: Tokens, name: str) -> bool:
    """Whether it is one SELECT that reduces its rows, reads table `name` once, and can weigh every row."""
    first, *rest = all_tokens(tokens)
    if first.word != "select" or any(token.word in QUERY_WORDS or token.name in _PER_ROW for token in rest):
        return False
    query = QueryClauses.of(tokens)
    select = query.selects[0]
    if _times_read(select.clauses.get("from", []), name) != 1 or select.has_star:
        return False
    if as_ranked(query) is not query:  # `SELECT name, MAX(x)` picks a single row.
        return False
    calls = {call for call, _ in aggregate_calls(tokens)}
    is_reduced = bool(calls) or "group" in select.clauses or select.is_distinct
    return is_reduced and calls <= {*WEIGHTED_AGGREGATES, "count", "min", "max"}


def _times_read(source: Tokens, name: str) -> int:
    return sum(token.name == name and word_at(source, at + 1) != "." for at, token in enumerate(source))


def _lone_column(arguments: Tokens) -> str | None:
    is_lone = len(arguments) == 1 or (len(arguments) == 3 and arguments[1].text == ".")
    return arguments[-1].name if is_lone else None


def _only_summed(tokens: Tokens) -> dict[str, bool]:
    """For each name in the query, whether it is only ever summed or averaged."""
    uses: dict[str, bool] = {}
    for at, token in enumerate(tokens):
        if token.inner and word_at(tokens, at - 1) in ("sum", "avg") and (name := _lone_column(token.inner)):
            uses.setdefault(name, True)
        elif token.inner:
            uses |= {name: only and uses.get(name, True) for name, only in _only_summed(token.inner).items()}
        elif token.name is not None:
            uses[token.name] = False
    return uses


def _weighed(tokens: Tokens, summed: Mapping[str, str], changes: list[tuple[str, str]]) -> list[Token]:
    result: list[Token] = []
    for token in tokens:
        call = word_at(result, len(result) - 1)
        if token.inner is not None and (text := _weighed_call(call, token.inner, summed)):
            name = result.pop()
            changes.append((text, f"{name.text}{token}"))
            result += tokenize(name.gap + text)
        elif token.inner:
            result.append(replace(token, inner=tuple(_weighed(token.inner, summed, changes))))
        else:
            result.append(token)
    return result


def _weighed_call(call: str, arguments: Tokens, summed: Mapping[str, str]) -> str | None:
    written, column = text_of(arguments).strip(), summed.get(_lone_column(arguments) or "")
    if word_at(arguments, 0) == "distinct" or (column and call == "sum"):
        return None
    if column and call == "avg":
        return f"mean_of_sums({written}, {quote(count_name(column))})"
    if call == "count":
        weight = _WEIGHT if written in ("", "*") else f"(({written}) NOTNULL) * {_WEIGHT}"
        return f"coalesce(sum({weight}), 0)"
    return f"weighted_{call}({written}, {_WEIGHT})" if call in WEIGHTED_AGGREGATES else None
