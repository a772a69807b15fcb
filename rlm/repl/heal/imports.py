"""Adds the imports that a cell forgot, and drops those that would fail for nothing."""

import ast
import builtins
from collections.abc import Collection

from rlm.repl.heal.edits import replace_nodes
from rlm.repl.source import names_bound, names_read, parse
from rlm_sandbox import MODULES

# Names that models use bare, and that leave no doubt about their module.
_MEMBERS = {
    "collections": "Counter defaultdict OrderedDict deque namedtuple",
    "dataclasses": "dataclass",
    "datetime": "date timedelta timezone",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "functools": "reduce partial lru_cache",
    "io": "StringIO",
    "itertools": "chain groupby islice combinations permutations accumulate pairwise zip_longest",
    "math": "sqrt ceil floor fsum",
    "operator": "itemgetter attrgetter",
    "statistics": "mean median stdev pstdev",
    "typing": "Any Dict List NamedTuple Optional Tuple Union",
}
_HOMES = {name: module for module, names in _MEMBERS.items() for name in names.split()}
_IN_DATETIME_MODULE = {"datetime", "date", "time", "timedelta", "timezone", "UTC"}


def add_imports(code: str, live_names: Collection[str]) -> tuple[str, list[str]]:
    tree = parse(code)
    missing = names_read(tree) - names_bound(tree) - set(live_names) - set(dir(builtins))
    statements = [statement for name in sorted(missing) if (statement := _import_for(name, tree))]
    return "\n".join([*statements, code]), [f"added `{statement}`" for statement in statements]


def _import_for(name: str, tree: ast.Module) -> str | None:
    """An undefined `date` or `mean` that is neither called nor dotted is a variable that the model forgot."""
    attributes, called = set(), False
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id=owner)) if owner == name:
                attributes.add(node.attr)
            case ast.Call(func=ast.Name(id=function)) if function == name:
                called = True
    if name == "datetime" and not attributes & _IN_DATETIME_MODULE:
        return "from datetime import datetime"
    if name in MODULES and attributes:
        return f"import {name}"
    if _HOMES.get(name) in MODULES and (called or attributes or name[0].isupper() or name == "dataclass"):
        return f"from {_HOMES[name]} import {name}"
    return None


def drop_imports(code: str, live_names: Collection[str]) -> tuple[str, list[str]]:
    """An unavailable import goes if the cell does not use it, or if it names a tool that is there anyway."""
    tree = parse(code)
    needed = names_read(tree) - set(live_names)
    edits, notes = [], []
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        kept = []
        for alias in node.names:
            module = alias.name if isinstance(node, ast.Import) else node.module or ""
            if module in MODULES or module.partition(".")[0] in MODULES or names_bound(alias) & needed:
                kept.append(alias)
            else:
                notes.append(f"dropped the import of {alias.name}, which is neither available nor needed")
        if len(kept) < len(node.names):
            node.names = kept
            edits.append((node, ast.unparse(node) if kept else "pass"))
    return replace_nodes(code, edits).removeprefix("pass\n"), notes
