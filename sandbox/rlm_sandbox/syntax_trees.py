"""A cell's `ast`: it can parse and inspect source code, but not run it.

The real helpers read whichever attributes a node's `_fields` names, and a cell can make a node that names
any. So these read only the fields of the node's class, and hand the real ones only trees that they checked.
"""

import _ast
import ast
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

_NODES = {name: kind for name, kind in vars(_ast).items() if isinstance(kind, type)}
_KINDS = frozenset(_NODES.values())
_LEAVES = frozenset({str, bytes, int, float, complex, bool, type(None), type(...)})


def parse(source: str, filename: str = "", mode: str = "exec") -> ast.AST:
    """`filename` is ignored: to report a syntax error, Python would read that file."""
    return ast.parse(str.__str__(source), mode=str.__str__(mode))


def iter_fields(node: Any) -> Iterator[tuple[str, Any]]:
    if type(node) not in _KINDS:
        raise TypeError(f"give a node from ast.parse(), not {type(node).__name__}")
    return ((name, getattr(node, name)) for name in type(node)._fields if hasattr(node, name))


def iter_child_nodes(node: ast.AST) -> Iterator[ast.AST]:
    for _, value in iter_fields(node):
        yield from (item for item in (value if type(value) is list else [value]) if type(item) in _KINDS)


def walk(node: ast.AST) -> Iterator[ast.AST]:
    waiting = deque([node])
    while waiting:
        node = waiting.popleft()
        waiting.extend(iter_child_nodes(node))
        yield node


class NodeVisitor:
    def visit(self, node: ast.AST) -> Any:
        name = type(node).__name__ if type(node) in _KINDS else ""
        return getattr(self, f"visit_{name}", self.generic_visit)(node)

    def generic_visit(self, node: ast.AST) -> None:
        for child in iter_child_nodes(node):
            self.visit(child)


def _check(*values: object) -> None:
    waiting = list(values)
    while waiting:
        value: Any = waiting.pop()
        if type(value) is list:
            waiting += value
        elif type(value) in _KINDS and all(type(name) is str and name[:1] != "_" for name in vars(value)):
            waiting += vars(value).values()
        elif type(value) not in _LEAVES:
            raise TypeError(f"give a tree from ast.parse(), which holds no {type(value).__name__} like this")


def _checked(helper: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: object, **kwargs: object) -> Any:
        _check(*args, *kwargs.values())
        return helper(*args, **kwargs)

    return call


_REAL_HELPERS = (ast.dump, ast.get_docstring, ast.get_source_segment, ast.literal_eval, ast.unparse)
MEMBERS: dict[str, Any] = {
    **_NODES,
    **{own.__name__: own for own in (parse, iter_fields, iter_child_nodes, walk, NodeVisitor)},
    **{helper.__name__: _checked(helper) for helper in _REAL_HELPERS},
}
