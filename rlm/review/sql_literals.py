"""What a model typed into the result of an SQL query."""

import re
from collections.abc import Iterator

from rlm.review.origin import Role, Typed

_TOKEN = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`|\d+(?:\.\d*)?(?:e[-+]?\d+)?(?!\w)|\w+|\S""", re.I)
_GIVING = frozenset({"select", "values"})
_SELECTING = frozenset({"from", "where", "group", "order", "limit", "partition", "rows"})
_COMPARING = frozenset({"=", "<", ">", "like", "between", "and"})
# Up to this, a number within an expression is a count of decimals, a position or a bucket.
_MAX_PARAMETER = 12


def reads_no_table(pieces: list[str]) -> bool:
    """Whether the query that is put together from these texts has no FROM."""
    tokens = {token.lower() for piece in pieces for token in _TOKEN.findall(piece)}
    return bool(tokens & _GIVING) and "from" not in tokens


def literals(query: str, cell: int) -> Iterator[Typed]:
    """The constants in the result's columns. Those of conditions only select rows."""
    tokens = ["", *_TOKEN.findall(query), ""]
    clauses = [""]  # One for each open bracket.
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        word, before = token.lower(), before.lower()
        if word == "(":
            clauses.append(clauses[-1])
        elif word == ")":
            clauses = clauses[:-1] or [""]
        elif word in _GIVING or (word, clauses[-1]) == ("then", "when"):
            clauses[-1] = "select"
        elif word in _SELECTING or (word, clauses[-1]) == ("when", "select"):
            clauses[-1] = word
        elif clauses[-1] != "select" or before in _COMPARING:
            continue
        elif word[0] == "'":
            yield Typed(token[1:-1], "value", cell)
        elif re.fullmatch(r"[\d.]+(e[-+]?\d+)?", word) and word[0] != ".":
            number = float(word)
            if _MAX_PARAMETER < number < float("inf") or number % 1 > 0 or before == "select":
                yield Typed(number, _role(number, {before, after}), cell)


def _role(number: float, neighbours: set[str]) -> Role:
    if neighbours & {"*", "/"}:
        return "factor"
    # 100 less a percentage is the rest of it.
    return "term" if neighbours & {"+", "-"} and number != 100 else "value"
