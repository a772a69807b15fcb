"""What a model typed into the result of an SQL query."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rlm.provenance.origin import Role, Typed

_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?!\w)|\w+|\S""", re.I
)
_GIVING = frozenset({"select", "values"})
_SELECTING = frozenset({"from", "where", "group", "order", "limit", "partition", "rows"})
_COMPARING = frozenset({"=", "<", ">", "like", "between", "and"})
# Any argument of these may be the result. The later arguments of other functions are parameters.
_PICKING = frozenset({"", "coalesce", "ifnull", "iif", "max", "min", "values"})


def reads_no_table(pieces: list[str]) -> bool:
    """Whether the query that is put together from these texts has no FROM."""
    tokens = {token.lower() for piece in pieces for token in _TOKEN.findall(piece)}
    return bool(tokens & _GIVING) and "from" not in tokens


def divides(query: str) -> bool:
    """Whether the query takes a ratio or a mean. Dividing by 100 only changes a unit."""
    tokens = _TOKEN.findall(query.lower())
    return "avg" in tokens or any(
        token == "/" and after not in ("100", "100.0") for token, after in pairwise(tokens)
    )


def literals(query: str) -> Iterator[Typed]:
    """The constants in the result's columns. Those of conditions only select rows."""
    tokens = ["", *_TOKEN.findall(query), ""]
    # The clause and the function of each open bracket.
    clauses, functions = [""], [""]
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        word, before = token.lower(), before.lower()
        if word == "(":
            clauses.append(clauses[-1])
            functions.append("" if after.lower() in _GIVING else before)
        elif word == ")":
            clauses, functions = clauses[:-1] or [""], functions[:-1] or [""]
        elif word in _GIVING or (word, clauses[-1]) == ("then", "when"):
            clauses[-1] = "select"
        elif word in _SELECTING or (word, clauses[-1]) == ("when", "select"):
            clauses[-1] = word
        elif clauses[-1] != "select" or before in _COMPARING or _is_parameter(functions[-1], before):
            continue
        elif word[0] == "'":
            yield Typed(token[1:-1], "value")
        elif re.fullmatch(r"\.?\d[\d.]*(e[-+]?\d+)?", word) and 0 < float(word) < float("inf"):
            yield Typed(float(word), _role({before, after}))


def _is_parameter(function: str, before: str) -> bool:
    return function not in _PICKING and (before == "," or function in ("in", "substr", "strftime"))


def _role(neighbours: set[str]) -> Role:
    if neighbours & {"*", "/"}:
        return "factor"
    return "term" if neighbours & {"+", "-"} else "value"
