"""How tools, builtins and operators pass on the origins of their operands."""

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from rlm import subcalls
from rlm.review.origin import Origin, Site, union
from rlm.review.sql_literals import literals, reads_no_table
from rlm_tools.corpus import Corpus
from rlm_tools.toolbox import Toolbox

FILES = frozenset({"context", "documents"})
SUB_CALLS = frozenset(subcalls.NAMES)
# These read whatever they are handed, so they ground nothing by themselves.
TEXT_TOOLS = frozenset({"numbers", "money", "dates", "number", "total", "count_tokens"})
READERS = frozenset(Toolbox(Corpus([])).functions()) - TEXT_TOOLS
SEARCHES = frozenset({"grep", "count", "fuzzy_search", "search", "sql", "occurrences"})
PATTERN_FIRST = frozenset({"findall", "finditer", "search", "match", "fullmatch", "split", "sub"})
MUTATORS = frozenset(
    {
        "append",
        "appendleft",
        "add",
        "extend",
        "insert",
        "update",
        "setdefault",
        "subtract",
        "write",
        "writerow",
    }
)

_PARSERS = TEXT_TOOLS | {"int", "float", "Decimal", "Fraction"}
_SUMS = frozenset({"sum", "fsum", "mean", "fmean", "median", "prod", "stdev", "pstdev", "variance"})
# Every argument of these may become a part of the result.
_COLLECTORS = frozenset({"max", "min", "next", "dict", "zip", "chain", "format", "join", "union"})
# The last argument of these is a default or a replacement.
_SUBSTITUTES = frozenset({"get", "pop", "setdefault", "replace", "getattr"})
# These hand typed data on unchanged.
_KEEPERS = (
    _COLLECTORS | _SUBSTITUTES | {"list", "tuple", "set", "sorted", "items", "values", "keys", "enumerate"}
)
_RANDOM = frozenset({"random", "randint", "randrange", "uniform", "gauss", "hash", "id"})


def called_name(call: ast.Call) -> str:
    """`f` for `f(...)` and for `x.f(...)`."""
    if isinstance(call.func, ast.Attribute):
        return call.func.attr
    return call.func.id if isinstance(call.func, ast.Name) else ""


def root_name(node: ast.AST) -> str | None:
    """`x` for `x`, `x[k].y` and `x.get(k)`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call | ast.Starred):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def call_origin(
    site: Site,
    call: ast.Call,
    receiver: Origin,
    args: Sequence[Origin],
    keywords: Mapping[str, Origin],
    user_tools: Collection[str],
) -> Origin:
    """The origin of what a call returns, for any function that the model did not write itself."""
    name = called_name(call)
    operands = [*args, *keywords.values()]
    selected = union(*(operand.as_parameter() for operand in operands))
    if isinstance(call.func, ast.Name):
        scope = union(*args[1:2], keywords.get("within", Origin()))
        if (
            name in ("grep", "count")
            and not scope.sites
            and any(isinstance(item.value, str) for item in scope.typed)
        ):
            return scope
        if name == "sql":
            return _query_origin(site, union(*operands))
        if name in READERS or name in user_tools or (name in TEXT_TOOLS and not operands):
            return Origin(read=True, sites=selected.sites | {site})
        if name in SUB_CALLS:
            return Origin(read=selected.read, guessed=not selected.read, sites=selected.sites).at(site)
    if name in _RANDOM:
        return Origin(guessed=True)
    if name == "compile":
        return selected
    if name == "range":
        return selected if selected.sites else union(*args).as_role("label")
    if name in PATTERN_FIRST and root_name(call.func) in ("re", "regex"):
        args = args[1:]

    # A table has methods named like the builtins, whose argument is a column.
    if name[:1].isupper() or (
        name in _COLLECTORS | _SUMS and (not receiver.sites or name in ("format", "union"))
    ):
        data = [*args, *(origin for key, origin in keywords.items() if key not in ("key", "reverse"))]
    elif name in _SUBSTITUTES:
        data = [*args[1:]]
    elif name in ("round", "abs", "int", "float", "str"):
        data = [*args[:1]]
    elif receiver.sites or selected.sites:
        data = [operand for operand in args if operand.sites]
    else:
        data = [*args[:1], *keywords.values()] if not receiver.typed else []
    # A compiled pattern is a parameter of the text that it is run on.
    if name in PATTERN_FIRST and selected.sites:
        receiver = receiver.as_parameter()
    result = union(receiver, selected, *data)
    if name in _PARSERS or (name == "map" and call.args and root_name(call.args[0]) in _PARSERS):
        result = result.as_role("term", text_too=True)
    elif name in _SUMS or name == "timedelta" or not (result.sites or name in _KEEPERS):
        result = result.as_role("term")
    return result.at(site)


def _query_origin(site: Site, query: Origin) -> Origin:
    texts = [(item.value, item.cell) for item in query.typed if isinstance(item.value, str)]
    if reads_no_table([text for text, _ in texts]):
        return Origin(read=query.read, guessed=not query.read, sites=query.sites).at(site)
    typed = frozenset(item for text in texts for item in literals(*text))
    return Origin(read=True, typed=typed, sites=query.sites | {site})


def operator_origin(op: ast.operator, nodes: tuple[ast.AST, ast.AST], left: Origin, right: Origin) -> Origin:
    """The origin of `left op right`."""
    if isinstance(op, ast.Add):
        return (left | right).as_role("term")
    if isinstance(op, ast.Sub):
        # Header lines left out of a count, and the rest of a percentage.
        sides = (_without(left, 100), _without(right, 2, 100))
        return union(*sides).as_role("term")
    if isinstance(op, ast.Mod) and any(isinstance(item.value, str) for item in left.typed):
        return left | right
    if isinstance(op, ast.Pow | ast.Mod) or _is_sequence(nodes[0]):
        return left | right.as_parameter()
    if isinstance(op, ast.Div | ast.FloorDiv):
        # A mean of a few values.
        return (left | _without(right, *range(2, 13))).as_role("factor")
    return (left | right).as_role("factor") if isinstance(op, ast.Mult) else left | right


def _without(origin: Origin, *constants: int) -> Origin:
    kept = (item for item in origin.typed if len(origin.typed) > 1 or item.value not in constants)
    return replace(origin, typed=frozenset(kept))


def _is_sequence(node: ast.AST) -> bool:
    return isinstance(node, ast.List) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
