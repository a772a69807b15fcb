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


def names_bound(tree: ast.AST) -> set[str]:
    """Every name that the code assigns, defines, imports or takes as a parameter, in any scope."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case (
                ast.Name(id=name, ctx=ast.Store())
                | ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.arg(arg=name)
            ):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
    return names


def calls_of(tree: ast.AST, name: str) -> list[ast.Call]:
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name
    ]
