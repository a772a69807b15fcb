"""What a model typed into the result of an SQL query."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rlm.provenance.origin import Role, Typed

_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?!\w)|\w+|\S""", re.I
)
_RESULT_CLAUSES = frozenset({"select", "values"})
_OTHER_CLAUSES = frozenset({"from", "where", "group", "order", "limit", "partition", "rows"})
_COMPARISONS = frozenset({"=", "<", ">", "like", "between", "and"})
# Any argument of these may be the result. The later arguments of other functions are parameters.
_PICKING_FUNCTIONS = frozenset({"", "coalesce", "ifnull", "iif", "max", "min", "values"})


def reads_no_table(pieces: list[str]) -> bool:
    """Whether the query that is put together from these texts has no FROM."""
    tokens = {token.lower() for piece in pieces for token in _TOKEN.findall(piece)}
    return bool(tokens & _RESULT_CLAUSES) and "from" not in tokens


def divides(query: str) -> bool:
    """Whether the query takes a ratio or a mean. Dividing by 100 only changes a unit."""
    tokens = _TOKEN.findall(query.lower())
    return "avg" in tokens or any(
        token == "/" and after not in ("100", "100.0") for token, after in pairwise(tokens)
    )


def literals(query: str) -> Iterator[Typed]:
    """The constants in the result's columns. Those of conditions only select rows."""
    for before, token, after in _result_tokens(query):
        if token[0] == "'":
            yield Typed(token[1:-1], "value")
        elif re.fullmatch(r"\.?\d[\d.]*(e[-+]?\d+)?", token.lower()) and 0 < float(token) < float("inf"):
            yield Typed(float(token), _role({before, after}))


def _result_tokens(query: str) -> Iterator[tuple[str, str, str]]:
    """Each token that may become part of a result column, with the tokens before and after it."""
    tokens = ["", *_TOKEN.findall(query), ""]
    # The clause and the function of each open bracket.
    clauses, functions = [""], [""]
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        word, before = token.lower(), before.lower()
        if word == "(":
            clauses.append(clauses[-1])
            functions.append("" if after.lower() in _RESULT_CLAUSES else before)
        elif word == ")":
            clauses, functions = clauses[:-1] or [""], functions[:-1] or [""]
        elif word in _RESULT_CLAUSES or (word, clauses[-1]) == ("then", "when"):
            clauses[-1] = "select"
        elif word in _OTHER_CLAUSES or (word, clauses[-1]) == ("when", "select"):
            clauses[-1] = word
        elif clauses[-1] == "select" and not _is_parameter(functions[-1], before):
            yield before, token, after


def _is_parameter(function: str, before: str) -> bool:
    if before in _COMPARISONS:
        return True
    return function not in _PICKING_FUNCTIONS and (before == "," or function in ("in", "substr", "strftime"))


def _role(neighbours: set[str]) -> Role:
    if neighbours & {"*", "/"}:
        return "factor"
    return "term" if neighbours & {"+", "-"} else "value"
