"""The statements that really ran, and the one script that gives their value again."""

import ast
import copy
import re
from collections.abc import Collection, Sequence
from textwrap import indent
from typing import NamedTuple

from rlm.job.draft import Cell
from rlm.provenance.calls import FILES, MUTATORS, READERS, called_name, root_name
from rlm.repl.source import names_read, parse, parse_error, variables_bound

_REFUSED = re.compile(r"^(NotAllowed|SyntaxError):", re.MULTILINE)
# Calls that change the state of a module.
_SETTERS = frozenset({"seed", "setcontext", "field_size_limit"})
_HARMLESS = (READERS | {"print", "len", "type", "repr", "str", "round", "most_common"}) - MUTATORS


class Step(NamedTuple):
    """A top-level statement of cell number `cell`. `cut` says that an error or a FINAL ended it part way."""

    cell: int
    node: ast.stmt
    text: str
    cut: bool


def is_final(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and called_name(node) in ("FINAL", "FINAL_VAR")


def steps_of(cells: Sequence[Cell]) -> list[Step]:
    """What ran, in order. The last step gave the answer."""
    steps: list[Step] = []
    for index, cell in enumerate(cells):
        result = cell.result
        if _never_ran(cell):
            continue
        body = parse(cell.code).body
        stop = result.error_line if result.error else result.final_line if result.final else None
        last = _stopped_in(body, stop, result.final)
        for at, node in enumerate(body[: last + 1]):
            cut = at == last and index < len(cells) - 1
            # A loop that ran out of time would do so again.
            if not cut or (_may_have_effects(node) and "TimeoutError" not in (result.error or "")):
                steps.append(Step(index, node, _text(cell.code, node), cut))
    return steps


def needed(steps: Sequence[Step], wanted: Collection[int]) -> list[int]:
    """The steps in `wanted`, and all earlier ones that share a variable with them, however indirectly.

    That keeps more than is needed, and so misses no change made through another name for the same object.
    """
    variables = {"memory"}.union(*(_lasting_variables(step.node) for step in steps))
    used = [_names_in(step.node) for step in steps]
    kept = {*wanted, *(at for at, step in enumerate(steps) if _configures_module(step.node, variables))}
    links = {at: _links(step.node, variables) for at, step in enumerate(steps)}
    while True:
        names = set().union(*(used[at] for at in kept))
        more = {at for at, own in links.items() if own & names}
        if more <= kept:
            return sorted(kept)
        kept |= more


def script(steps: Sequence[Step]) -> str:
    """One cell that does what these steps did in theirs."""
    parts: list[str] = []
    for cell in dict.fromkeys(step.cell for step in steps):
        own = [step for step in steps if step.cell == cell]
        # The sandbox restores its own names after each cell. One script has to do that itself.
        shadowed = sorted(set().union(*map(_shadowed_names, own))) if cell != steps[-1].cell else []
        parts += [f"original_{name} = {name}" for name in shadowed]
        parts += [_resumable(step) if step.cut else step.text for step in own]
        parts += [f"{name} = original_{name}" for name in shadowed]
    return "\n".join(parts)


def _never_ran(cell: Cell) -> bool:
    """Whether the parser or the sandbox's policy refused the cell, or its worker was lost."""
    result = cell.result
    if not result.error:
        return False
    refused = bool(_REFUSED.search(result.error)) and not (result.stdout or result.tool_uses)
    return refused or result.error_line is None or parse_error(cell.code) is not None


def _may_have_effects(node: ast.stmt) -> bool:
    """Whether a statement that was cut short may have changed something. An assignment has not."""
    if isinstance(node, ast.Expr):
        return not (is_final(node.value) or _only_prints(node))
    return hasattr(node, "body")


def _stopped_in(body: list[ast.stmt], line: int | None, final: bool) -> int:
    """The index of the statement in which a cell stopped, or the length of one that ran to its end."""
    if line is None:
        return len(body)
    at_line = [at for at, node in enumerate(body) if node.lineno <= line <= (node.end_lineno or line)]
    if not at_line:
        return len(body)
    if isinstance(definition := body[at_line[0]], ast.FunctionDef | ast.ClassDef):
        return len(body) - 1 if final else _first_user(body, definition.name)
    # Several statements may share the line.
    for at in at_line:
        if final and any(map(is_final, ast.walk(body[at]))):
            return at
    return at_line[-1]


def _first_user(body: list[ast.stmt], name: str) -> int:
    """The index of the first statement, definitions aside, that uses `name`. Without one, the last."""
    for at, node in enumerate(body):
        if not isinstance(node, ast.FunctionDef | ast.ClassDef) and name in _names_in(node):
            return at
    return len(body) - 1


def _text(code: str, node: ast.stmt) -> str:
    decorated = getattr(node, "decorator_list", None)
    return ast.unparse(node) if decorated else ast.get_source_segment(code, node) or ast.unparse(node)


def _names_in(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    return names_read(node) | variables_bound(node)


def _lasting_variables(node: ast.stmt) -> set[str]:
    """The variables that a statement binds, less those local to its comprehensions."""
    targets = [part.target for part in ast.walk(node) if isinstance(part, ast.comprehension)]
    return variables_bound(node).difference(*map(variables_bound, targets))


def _links(node: ast.stmt, variables: set[str]) -> set[str]:
    """The names through which a statement can affect another."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return _names_in(node)
    return set() if _only_prints(node) else _names_in(node) & variables


def _configures_module(node: ast.stmt, variables: set[str]) -> bool:
    """Whether a statement changes a module's state, such as the precision of decimals."""
    match node:
        case ast.Assign([ast.Attribute() as target]):
            return root_name(target) not in variables
        case ast.Expr(ast.Call() as call):
            return called_name(call) in _SETTERS
        case ast.ImportFrom(names=[ast.alias("*")]):
            return True
    return False


def _only_prints(node: ast.stmt) -> bool:
    """Whether a statement prints, and uses up or changes nothing as it does."""
    match node:
        case ast.Expr(ast.Call(ast.Name("print"))):
            called = {called_name(part) for part in ast.walk(node) if isinstance(part, ast.Call)}
            return called <= _HARMLESS
    return False


def _shadowed_names(step: Step) -> set[str]:
    defined = {step.node.name} if isinstance(step.node, ast.FunctionDef) else set()
    return (variables_bound(step.node) & (FILES | {"grep", "search"})) | (defined & READERS)


class _StopAtFinal(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        return ast.Raise(ast.Name("StopIteration", ast.Load())) if is_final(node.value) else node


def _resumable(step: Step) -> str:
    """A statement that stops where it stopped before, keeps what it had done, and lets the script go on."""
    body = ast.unparse(_StopAtFinal().visit(copy.deepcopy(step.node)))
    return f"try:\n{indent(body, '    ')}\nexcept Exception:\n    pass"
