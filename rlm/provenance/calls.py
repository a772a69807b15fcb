"""How tools, builtins and operators pass on the origins of their operands."""

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from rlm import subcalls
from rlm.provenance.origin import Origin, Role, Site, union
from rlm.provenance.sql_literals import divides, literals, reads_no_table
from rlm_tools.documents.corpus import Corpus
from rlm_tools.toolbox import tools_for

FILES = frozenset({"context", "documents"})
SUB_CALLS = frozenset(subcalls.NAMES)
# These parse only their arguments, so calling one does not show that the files were read.
VALUE_TOOLS = frozenset({"numbers", "money", "dates", "number", "total", "count_tokens"})
READERS = frozenset(tools_for(Corpus([]))) - VALUE_TOOLS - {"chart"}
# The functions of `re`, whose first argument is a pattern.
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

_Keywords = Mapping[str, Origin]
_PARSERS = VALUE_TOOLS | {"int", "float", "Decimal", "Fraction"}
_SUMS = frozenset({"sum", "fsum", "mean", "fmean", "median", "prod", "stdev", "pstdev", "variance"})
# Every argument of these may become a part of the result.
_COLLECTORS = frozenset({"max", "min", "next", "dict", "zip", "chain", "format", "join", "union"})
# The last argument of these is a default or a replacement.
_SUBSTITUTES = frozenset({"get", "pop", "setdefault", "replace", "getattr"})
# These hand typed data on unchanged.
_PASS_THROUGH = (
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
    keywords: _Keywords,
    user_tools: Collection[str],
) -> Origin:
    """The origin of what a call returns, for any function that the model did not write itself."""
    name = called_name(call)
    if isinstance(call.func, ast.Name) and (origin := _tool_origin(site, name, args, keywords, user_tools)):
        return origin
    selected = _as_parameters(args, keywords)
    if name in _RANDOM:
        return Origin(guessed=True)
    if name == "compile":
        return selected
    if name == "range":
        return selected if selected.sites else union(*args).as_role("label")
    if name in PATTERN_FIRST and root_name(call.func) in ("re", "regex"):
        args = args[1:]
    data = _data_arguments(name, receiver, args, keywords, bool(selected.sites))
    # A compiled pattern is a parameter of the text that it is run on.
    if name in PATTERN_FIRST and selected.sites:
        receiver = receiver.as_parameter()
    return _with_role(call, union(receiver, selected, *data)).at(site)


def _tool_origin(
    site: Site, name: str, args: Sequence[Origin], keywords: _Keywords, user_tools: Collection[str]
) -> Origin | None:
    """For a tool or a sub-call. None for any other function."""
    selected = _as_parameters(args, keywords)
    if name == "chart":
        return union(*args[:1], keywords.get("table", Origin())).at(site)
    if name == "sql":
        return _query_origin(site, union(*args, *keywords.values()))
    if name in READERS or name in user_tools or (name in VALUE_TOOLS and not (args or keywords)):
        return Origin(read=True, sites=selected.sites | {site})
    if name in SUB_CALLS:
        return Origin(read=selected.read, guessed=not selected.read, sites=selected.sites).at(site)
    return None


def _as_parameters(args: Sequence[Origin], keywords: _Keywords) -> Origin:
    return union(*(origin.as_parameter() for origin in [*args, *keywords.values()]))


def _data_arguments(
    name: str, receiver: Origin, args: Sequence[Origin], keywords: _Keywords, has_read: bool
) -> Sequence[Origin]:
    """The arguments that may become a part of the result. `has_read` says that one came from the files."""
    # A table has methods named like the builtins, whose argument is a column.
    is_builtin = not receiver.sites or name in ("format", "union")
    if name[:1].isupper() or (name in _COLLECTORS | _SUMS and is_builtin):
        return [*args, *(origin for key, origin in keywords.items() if key not in ("key", "reverse"))]
    if name in _SUBSTITUTES:
        return args[1:]
    if name in ("round", "abs", "int", "float", "str"):
        return args[:1]
    if receiver.sites or has_read:
        return [operand for operand in args if operand.sites]
    return [] if receiver.typed else [*args[:1], *keywords.values()]


def _with_role(call: ast.Call, result: Origin) -> Origin:
    """Typed values are data once they are parsed or summed as a list, and terms in other arithmetic."""
    name = called_name(call)
    if name in _PARSERS or (name == "map" and call.args and root_name(call.args[0]) in _PARSERS):
        return result.as_role("data", text_too=True)
    if name in _SUMS and not any(isinstance(arg, ast.GeneratorExp | ast.ListComp) for arg in call.args):
        return result.as_role("data")
    if name in _SUMS or name == "timedelta" or not (result.sites or name in _PASS_THROUGH):
        return result.as_role("term")
    return result


def _query_origin(site: Site, query: Origin) -> Origin:
    texts = [item.value for item in query.typed if isinstance(item.value, str)]
    if reads_no_table(texts):
        return Origin(read=query.read, guessed=not query.read, sites=query.sites).at(site)
    typed = frozenset(item for text in texts for item in literals(text))
    return Origin(read=True, typed=typed, sites=query.sites | {site}, divides=any(map(divides, texts)))


def operator_origin(op: ast.operator, left_node: ast.AST, left: Origin, right: Origin) -> Origin:
    """The origin of `left op right`."""
    if isinstance(op, ast.Add | ast.Sub):
        return _operand(left, "term") | _operand(right, "term")
    if isinstance(op, ast.Mod) and any(isinstance(item.value, str) for item in left.typed):
        return left | right
    if _is_sequence(left_node):
        # The count in `"#" * 20` is only layout, as in a bar of a chart.
        return left | Origin(sites=right.sites)
    if isinstance(op, ast.Pow | ast.Mod):
        return left | right.as_parameter()
    if isinstance(op, ast.Mult | ast.Div | ast.FloorDiv):
        by_hundred = not right.sites and [item.value for item in right.typed] == [100]
        is_ratio = not isinstance(op, ast.Mult) and not by_hundred
        return _operand(left, "factor") | _operand(right, "factor") | Origin(divides=is_ratio)
    return left | right


def _operand(origin: Origin, role: Role) -> Origin:
    """One parsed figure, such as Decimal("1.5"), is a constant like any other."""
    if not origin.sites and [item.role for item in origin.typed] == ["data"]:
        return replace(origin, typed=frozenset(item._replace(role=role) for item in origin.typed))
    return origin.as_role(role)


def _is_sequence(node: ast.AST) -> bool:
    return isinstance(node, ast.List) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
