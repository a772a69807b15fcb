"""RestrictedPython's policy, widened to everyday Python.

Syntax that neither it nor this file knows stays refused. The helpers that rewritten code calls have names
like `<get>`, which no source text can spell and so none can shadow.
"""

import ast
from types import CodeType
from typing import Any, NoReturn

from RestrictedPython import RestrictingNodeTransformer

from rlm_sandbox import guards

# Names whose value is made only when a cell asks for it.
LAZY_NAMES = frozenset({"context", "documents"})
# Tools that are named like everyday variables. Such a variable lasts, and a call still reaches the tool.
SHARED_NAMES = frozenset(
    {"chunks", "count", "dates", "money", "number", "numbers", "outline", "sql", "table", "tables", "total"}
    | {"chart", "headings", "occurrences", "sentences"}
)
_SPECIAL_NAMES = guards.SPECIAL_METHODS | {"__name__", "__doc__", "__slots__", "__all__"}
_NO_ASYNC = "async code is not available here. Write plain functions and loops."
_INSTEAD = {
    "AsyncFor": _NO_ASYNC,
    "AsyncFunctionDef": _NO_ASYNC,
    "AsyncWith": _NO_ASYNC,
    "Await": _NO_ASYNC,
    "TryStar": "`except*` is not available here. Write a plain `except`.",
}


class Refused(SyntaxError):
    """Valid Python that a cell may not use."""


def compile_cell(code: str, filename: str) -> CodeType:
    """Guarded code for a cell, which also shows the value of a last bare expression."""
    tree = _CellPolicy().visit(ast.parse(code, filename))
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        last.value = _helper("show", last, last.value)
    compiled: CodeType = compile(ast.fix_missing_locations(tree), filename, "exec", dont_inherit=True)
    return compiled


def _helper(name: str, place: ast.AST, *arguments: ast.expr | str) -> ast.Call:
    nodes = [ast.Constant(item) if isinstance(item, str) else item for item in arguments]
    return ast.copy_location(ast.Call(ast.Name(f"<{name}>", ast.Load()), nodes, []), place)


class _CellPolicy(RestrictingNodeTransformer):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._class_name = ""
        self._pattern_values: list[ast.stmt] = []

    def error(self, node: ast.AST, info: str) -> NoReturn:
        raise Refused(info, (None, getattr(node, "lineno", None), None, None))

    def not_allowed(self, node: ast.AST) -> NoReturn:
        kind = type(node).__name__
        self.error(node, _INSTEAD.get(kind, f"{kind} is not available here. Use simpler syntax."))

    def check_name(self, node: ast.AST, name: str | None, allow_magic_methods: bool = False) -> None:
        if name and guards.is_special(name) and name not in _SPECIAL_NAMES:
            self.error(node, f"`{name}` is not available here. Use ordinary names, methods and imports.")

    def _allow(self, node: ast.AST) -> Any:
        return self.node_contents_visit(node)

    # Items and iteration need no guard: a container holds only what a cell may have.
    guard_iter = visit_Assign = visit_AugAssign = visit_AnnAssign = visit_Subscript = visit_With = _allow
    visit_Module = visit_Nonlocal = visit_TypeAlias = visit_match_case = _allow
    visit_MatchOr = visit_MatchSequence = visit_MatchSingleton = _allow

    def _allow_binding(self, node: Any) -> Any:
        self.check_name(node, node.name)
        return self._allow(node)

    visit_MatchAs = visit_MatchStar = visit_TypeVar = visit_TypeVarTuple = visit_ParamSpec = _allow_binding

    def check_import_names(self, node: ast.Import | ast.ImportFrom) -> Any:
        """`import *` is safe here, because a facade has public names only."""
        if getattr(node, "is_lazy", False):
            self.error(node, "A lazy import is not available here. Write a plain import.")
        for alias in node.names:
            self.check_name(node, alias.asname or alias.name)
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        self.check_name(node, node.id)
        if node.id in LAZY_NAMES and isinstance(node.ctx, ast.Load):
            return _helper("read", node, node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self._allow(node)
        if isinstance(node.func, ast.Name) and node.func.id in SHARED_NAMES:
            node.func = _helper("callee", node.func, node.func, node.func.id)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        name = node.attr
        if guards.is_forbidden(name):
            self.error(node, guards.refusal(name))
        if self._class_name and name.startswith("__") and not name.endswith("__"):
            name = node.attr = f"_{self._class_name}{name}"  # as the compiler would mangle it
        self._allow(node)
        if not isinstance(node.ctx, ast.Load):
            node.value = _helper("writable", node.value, node.value, name)
        elif name not in guards.UNCHECKED:
            return _helper("get", node, node.value, name)
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.ClassDef:
        """Bases and keywords are checked when the class is built."""
        self.check_name(node, node.name)
        body, node.body = node.body, []
        self._allow(node)
        outer, self._class_name = self._class_name, node.name.lstrip("_")
        node.body = self._allow(ast.Module(body, [])).body
        self._class_name = outer
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        """No handler may swallow the end of the cell, be it a timeout or `FINAL`."""
        self._allow_binding(node)
        node.body.insert(0, ast.copy_location(ast.Expr(_helper("unless_ended", node)), node))
        return node

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        outer, self._pattern_values = self._pattern_values, []
        self._allow(node)
        values, self._pattern_values = self._pattern_values, outer
        return [*values, node]

    def _pattern_value(self, node: ast.expr) -> ast.expr:
        """A pattern can hold no call, so `a.b` becomes `<n>.value`, which makes the guarded call."""
        if not isinstance(node, ast.Attribute):
            if isinstance(node, ast.Name):
                self.check_name(node, node.id)
            return node
        holder = f"<{self.gen_tmp_name()}>"
        no_arguments = ast.arguments(posonlyargs=[], args=[], kwonlyargs=[], kw_defaults=[], defaults=[])
        deferred = _helper("defer", node, ast.Lambda(no_arguments, self.visit(node)))
        self._pattern_values.append(
            ast.copy_location(ast.Assign([ast.Name(holder, ast.Store())], deferred), node)
        )
        return ast.copy_location(ast.Attribute(ast.Name(holder, ast.Load()), "value", ast.Load()), node)

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.MatchValue:
        node.value = self._pattern_value(node.value)
        return node

    def visit_MatchMapping(self, node: ast.MatchMapping) -> ast.MatchMapping:
        self.check_name(node, node.rest)
        node.keys = [self._pattern_value(key) for key in node.keys]
        node.patterns = [self.visit(pattern) for pattern in node.patterns]
        return node

    def visit_MatchClass(self, node: ast.MatchClass) -> ast.MatchClass:
        for name in node.kwd_attrs:
            if name.startswith("_") or name in guards.ALWAYS_CHECKED or guards.is_forbidden(name):
                self.error(node, f"`{name}` is not available in a class pattern. Test it with `if` instead.")
        node.cls = self._pattern_value(node.cls)
        node.patterns = [self._captured(pattern) for pattern in node.patterns]
        node.kwd_patterns = [self._captured(pattern) for pattern in node.kwd_patterns]
        return node

    def _captured(self, pattern: ast.pattern) -> ast.pattern:
        checked = ast.MatchClass(ast.Name("<captured>", ast.Load()), [self.visit(pattern)], [], [])
        return ast.copy_location(checked, pattern)
