"""Reasons to send an answer back to the model while it can still do better. Review has the last word."""

import ast
from collections.abc import Sequence

from rlm.draft import Cell
from rlm.job import Job
from rlm.repl.cells import answer_text
from rlm.repl.prompt import feedback_text
from rlm.repl.source import calls_of, names_bound, names_read, parse
from rlm.schema import mismatch
from rlm_tools.toolbox import tool_docs

_DOCUMENT_NAMES = {"context", "documents"}
_PARSERS = {"int", "float", "Decimal", "number", "numbers", "money"}


def objection(job: Job, cells: Sequence[Cell]) -> str | None:
    """Why the answer in the last of this question's `cells` cannot stand, if it cannot."""
    *earlier, answering = job.conversation.cells
    value = answering.result.value
    if unfinished := _unfinished(earlier) & names_read(_tree(answering)) - names_bound(_tree(answering)):
        return feedback_text("unfinished", names=sorted(unfinished))
    # A follow-up may build on what earlier questions read, but those never searched for its answer.
    if not any(_reads(cell, job) for cell in (cells if value is None else job.conversation.cells)):
        return feedback_text("unread")
    if _is_blind(answering) and not any(_reads(cell, job) for cell in earlier):
        return feedback_text("blind")
    if _is_fallback(answering):
        return feedback_text("fallback")
    if _names_a_variable(answering, earlier):
        return feedback_text("variable", name=value)
    if _is_sum_of_nothing(answering, cells[:-1]):
        return feedback_text("zero")
    if isinstance(value, str) and not value.strip():
        return feedback_text("blank")
    if value is not None and (faults := mismatch(value, job.schema, job.schema_class)):
        return feedback_text("schema", faults=faults)
    return None


def _tree(cell: Cell) -> ast.Module:
    try:
        return parse(cell.code)
    except SyntaxError:
        return ast.Module([], [])


def _finished(statement: ast.stmt, cell: Cell) -> bool:
    return not cell.result.error or (statement.end_lineno or 0) < (cell.result.error_line or 0)


def _reads(cell: Cell, job: Job) -> bool:
    """Whether the cell looked at the documents, and anything came of it."""
    tree, touches = _tree(cell), cell.result.touches
    if cell.result.error and not cell.result.stdout:
        tree, touches = ast.Module([step for step in tree.body if _finished(step, cell)], []), ()
    readers = [*(doc.name for doc in tool_docs()), *job.tools]
    return bool(
        touches or names_read(tree) & _DOCUMENT_NAMES or any(calls_of(tree, name) for name in readers)
    )


def _typed_answer(statements: Sequence[ast.stmt], cell: Cell) -> bool:
    """Whether one of the statements is the call of FINAL that ended the cell, and holds a mere constant."""
    return any(
        isinstance(statement, ast.Expr)
        and statement.lineno == cell.result.final_line
        and any(call.args and isinstance(call.args[0], ast.Constant) for call in calls_of(statement, "FINAL"))
        for statement in statements
    )


def _is_blind(cell: Cell) -> bool:
    """A constant, typed before the output beside it could be seen, which that output does not bear out."""
    value, output = cell.result.value, cell.result.stdout
    if not _typed_answer(_tree(cell).body, cell):
        return False
    if value is None:
        # Plain Python leaves no count of what it found, so there any word in the output may be a find.
        by_hand = names_read(_tree(cell)) & _DOCUMENT_NAMES and any(map(str.isalpha, output))
        return bool(by_hand) or any(touch.total for touch in cell.result.touches)
    if isinstance(value, str):
        return value not in output
    return answer_text(value) not in output.split()


def _is_fallback(cell: Cell) -> bool:
    """A constant given in `except`, in the place of an answer that failed."""
    handlers = (node for node in ast.walk(_tree(cell)) if isinstance(node, ast.ExceptHandler))
    return any(_typed_answer(handler.body, cell) for handler in handlers)


def _names_a_variable(cell: Cell, earlier: Sequence[Cell]) -> bool:
    """FINAL("total") mostly means FINAL(total). A model that insists is believed."""
    value = cell.result.value
    if not isinstance(value, str) or any(other.result.value == value for other in earlier):
        return False
    variables = {
        name for one in (*earlier, cell) for statement in _tree(one).body for name in _changed(statement)
    }
    return value in variables and _typed_answer(_tree(cell).body, cell)


def _is_sum_of_nothing(cell: Cell, earlier: Sequence[Cell]) -> bool:
    """Parsed figures that add up to 0 mostly mean that a pattern missed. A model that insists is believed."""
    tree, value = _tree(cell), cell.result.value
    if value != 0 or isinstance(value, bool) or any(other.result.value == 0 for other in earlier):
        return False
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
            if _finished(statement, cell):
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
                | ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" | "add" | "update")
            ):
                names.add(name)
    # It is there to keep what a failed cell had finished.
    return names - {"memory"}
