"""Ways in which code gives a value that its writer did not mean."""

import ast
from collections.abc import Sequence

from rlm.job.draft import Cell
from rlm.provenance.calls import MUTATORS
from rlm.repl.source import calls_of, names_bound, names_read, parse, parse_error
from rlm.review.policy import Finding

_PARSERS = {"int", "float", "Decimal", "number", "numbers", "money"}


def find_slip(cells: Sequence[Cell]) -> Finding | None:
    """What is wrong with the way that the last cell came by its value, if anything."""
    *earlier, cell = cells
    tree, value = _tree(cell), cell.result.value
    if names := _unfinished(earlier) & names_read(tree) - names_bound(tree):
        text = f"The code that was computing {', '.join(sorted(names))} failed before it finished."
        return Finding("fault", text, "unfinished")
    handlers = [node for node in ast.walk(tree) if isinstance(node, ast.ExceptHandler)]
    if any(_gives_constant(handler.body, cell) for handler in handlers):
        return Finding("fault", "The code failed, and the answer came from its `except`.", "fallback")
    if isinstance(value, str) and not value.strip():
        return Finding("fault", "The answer is empty.", "blank")
    # A model that gives a suspicious value a second time is believed.
    is_repeated = any(other.result.final and other.result.value == value for other in earlier)
    return None if is_repeated else _suspicious_value(cells, tree)


def _suspicious_value(cells: Sequence[Cell], tree: ast.Module) -> Finding | None:
    cell, value = cells[-1], cells[-1].result.value
    variables = {name for one in cells for statement in _tree(one).body for name in _changed(statement)}
    if isinstance(value, str) and value in variables and _gives_constant(tree.body, cell):
        return Finding("fault", f'"{value}" is the name of a variable, not its value.', "variable")
    if value == 0 and not isinstance(value, bool) and _adds_parsed_figures(tree):
        return Finding("fault", "The figures add up to 0, which mostly means that nothing matched.", "zero")
    return None


def _tree(cell: Cell) -> ast.Module:
    return ast.Module([], []) if parse_error(cell.code) else parse(cell.code)


def _gives_constant(statements: Sequence[ast.stmt], cell: Cell) -> bool:
    return any(
        isinstance(statement, ast.Expr)
        and statement.lineno == cell.result.final_line
        and any(call.args and isinstance(call.args[0], ast.Constant) for call in calls_of(statement, "FINAL"))
        for statement in statements
    )


def _adds_parsed_figures(tree: ast.Module) -> bool:
    terms = [call.args[0] for call in calls_of(tree, "sum") if call.args]
    terms = [term.elt if isinstance(term, ast.GeneratorExp | ast.ListComp) else term for term in terms]
    terms += [node.value for node in ast.walk(tree) if isinstance(node, ast.AugAssign)]
    adds = any(not isinstance(term, ast.Constant | ast.Compare | ast.BoolOp) for term in terms)
    return adds and bool(names_read(tree) & _PARSERS)


def _unfinished(cells: Sequence[Cell]) -> set[str]:
    """Names that hold a partial or stale result, since the cell that was computing them failed."""
    names: set[str] = set()
    for cell in cells:
        for statement in _tree(cell).body:
            if not cell.result.error or (statement.end_lineno or 0) < (cell.result.error_line or 0):
                names -= _changed(statement) | names_bound(statement)
            elif not isinstance(statement, ast.FunctionDef):
                names |= _changed(statement)
    return names


def _changed(statement: ast.stmt) -> set[str]:
    """The variables that a statement assigns or fills."""
    names = set()
    for node in ast.walk(statement):
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)])
                | ast.AugAssign(target=ast.Name(id=name))
                | ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
            ):
                names.add(name)
            case ast.Attribute(ast.Name(name), method) if method in MUTATORS:
                names.add(name)
    # `memory` exists to keep the finished part of the work of a failed cell.
    return names - {"memory"}
