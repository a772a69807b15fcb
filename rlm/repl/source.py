"""Looks at Python source without running it."""

import ast
import threading
import warnings

# Some releases of CPython keep one depth counter for all threads, and raise SystemError if two parse at once.
_PARSING = threading.RLock()


def parse(code: str) -> ast.Module:
    """Raises SyntaxError for all that the parser refuses, such as a null byte or endless nesting."""
    # The parser would print its warnings about a model's code on the user's terminal.
    warnings.filterwarnings("ignore", module="<cell>")
    try:
        with _PARSING:
            return ast.parse(code, "<cell>")
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "too deeply nested") from None


def parse_error(code: str) -> SyntaxError | None:
    try:
        parse(code)
    except SyntaxError as error:
        return error
    return None


def names_read(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and type(node.ctx) is ast.Load}


def variables_bound(node: ast.AST) -> set[str]:
    """Every variable, parameter, function and class that `node` binds, at any depth."""
    names = set()
    for part in ast.walk(node):
        match part:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                names.add(name)
    return names


def names_bound(tree: ast.AST) -> set[str]:
    """The same, and what it imports."""
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.alias))
    return variables_bound(tree) | {node.asname or node.name.partition(".")[0] for node in imports}


def calls_of(tree: ast.AST, name: str) -> list[ast.Call]:
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name
    ]
