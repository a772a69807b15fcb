"""Code that parses, but uses the names and methods of another language or another engine."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from rlm.repl.heal.edits import replace_nodes
from rlm.repl.source import names_bound, parse
from rlm_sandbox import MODULES

MAX_NESTING = 8

_NAMES = {
    "true": "True",
    "false": "False",
    "null": "None",
    "undefined": "None",
    "none": "None",
    "nil": "None",
    "parseFloat": "float",
    "parseInt": "int",
    "Number": "float",
    "String": "str",
    "xrange": "range",
    "final": "FINAL",
    "Final": "FINAL",
    "final_answer": "FINAL",
    "FINAL_ANSWER": "FINAL",
}
_FUNCTIONS = {
    "console.log": "print",
    "console.error": "print",
    "JSON.stringify": "json.dumps",
    "JSON.parse": "json.loads",
    "Math.max": "max",
    "Math.min": "min",
    "Math.abs": "abs",
    "Math.floor": "math.floor",
    "Math.ceil": "math.ceil",
    "Math.sqrt": "math.sqrt",
    "Math.round": "round",
    "Object.keys": "list",
    "Array.from": "list",
}
# By name and number of arguments. {0} is the object, and the arguments follow.
_METHODS = {
    ("push", 1): "{0}.append({1})",
    ("trim", 0): "{0}.strip()",
    ("toLowerCase", 0): "{0}.lower()",
    ("toUpperCase", 0): "{0}.upper()",
    ("toString", 0): "str({0})",
    ("startsWith", 1): "{0}.startswith({1})",
    ("endsWith", 1): "{0}.endswith({1})",
    ("replaceAll", 2): "{0}.replace({1}, {2})",
    ("includes", 1): "({1} in {0})",
    ("map", 1): "list(map({1}, {0}))",
    ("filter", 1): "list(filter({1}, {0}))",
    ("forEach", 1): "list(map({1}, {0}))",
    ("reduce", 2): "reduce({1}, {0}, {2})",
}
_PRINTED_ANSWERS = {("FINAL(", ")"), ("<<<FINAL>>>", "<<<END>>>")}
_GIVES_SEQUENCE = re.compile(
    r"(?:.*\.)?(?:grep|fuzzy_search|search|list|sorted|split|splitlines|findall|filter|map)"
)

Edit = tuple[ast.expr | ast.stmt, str]


def mend_foreign_names(
    code: str, live_names: Collection[str], earlier: Sequence[str]
) -> tuple[str, list[str]]:
    """Each pass rewrites the outermost names, which uncovers those inside them."""
    notes = []
    for _ in range(MAX_NESTING):
        try:
            tree = parse(code)
            edits = list(_ForeignNames(code, tree, live_names, earlier).edits(tree, in_function=False))
        except (SyntaxError, RecursionError):
            break
        if not edits:
            break
        notes += [f"wrote {_brief(text)} for {_brief(ast.unparse(node))}" for node, text in edits]
        code = replace_nodes(code, edits)
    return code, notes


def _brief(code: str) -> str:
    code = " ".join(code.split())
    return code if len(code) <= 40 else f"{code[:18]}...{code[-18:]}"


class _ForeignNames:
    def __init__(
        self, code: str, tree: ast.Module, live_names: Collection[str], earlier: Sequence[str]
    ) -> None:
        self._code = code
        self._own = names_bound(tree) | set(live_names)
        self._sequences = {"context"}
        for cell in (*map(parse, earlier), tree):
            self._sequences -= names_bound(cell)
            for node in ast.walk(cell):
                if isinstance(node, ast.Assign) and self._is_sequence(node.value):
                    self._sequences.add(ast.unparse(node.targets[0]))

    def edits(self, parent: ast.AST, in_function: bool) -> Iterator[Edit]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.expr | ast.stmt) and (text := self._rewrite(node, in_function)):
                yield node, text
            # Before Python 3.12, the places of the nodes inside an f-string are unreliable.
            elif not isinstance(node, ast.JoinedStr) or node.lineno == node.end_lineno:
                yield from self.edits(
                    node, in_function or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
                )

    def _rewrite(self, node: ast.AST, in_function: bool) -> str | None:
        match node:
            case ast.Name(id=name, ctx=ast.Load()) if name not in self._own:
                return _NAMES.get(name)
            case ast.Attribute(value=ast.Name(id=owner), attr=name) if f"{owner}.{name}" in _FUNCTIONS:
                return None if owner in self._own else _FUNCTIONS[f"{owner}.{name}"]
            # On anything else, `length` may be a field of the user's data.
            case ast.Attribute(value=owner, attr="length", ctx=ast.Load()):
                if self._is_sequence(owner):
                    return f"len({self._text(owner)})"
            case ast.Call(func=ast.Attribute(value=owner, attr=name), args=args, keywords=[]):
                own = name in self._own or ast.unparse(owner) in MODULES
                if (form := _METHODS.get((name, len(args)))) and not own:
                    return form.format(*map(self._operand, (owner, *args)))
            case ast.Call(func=ast.Name(id="FINAL_VAR"), args=[ast.Name(id=name) | ast.Constant(str(name))]):
                return f"FINAL({name})" if name.isidentifier() else None
            case ast.Call(ast.Name("FINAL"), [], [ast.keyword("answer" | "result", value)]):
                return f"FINAL({self._operand(value)})"
            case ast.Call(
                ast.Name("print"),
                [
                    ast.JoinedStr(
                        [ast.Constant(str(head)), ast.FormattedValue(value), ast.Constant(str(tail))]
                    )
                ],
            ) if (head.strip(), tail.strip()) in _PRINTED_ANSWERS:
                return f"FINAL({ast.unparse(value)})"
            case ast.Assign(targets=[ast.Name(id="FINAL")], value=value):
                return f"FINAL({self._operand(value)})"
            case ast.FunctionDef(name="FINAL", decorator_list=[]):
                return "pass"
            case ast.Return(value=ast.expr() as value) if not in_function:
                return f"FINAL({self._operand(value)})"
            case ast.Await(value=value) if not in_function:
                return self._operand(value)
        return None

    def _text(self, node: ast.AST) -> str:
        return ast.get_source_segment(self._code, node) or ast.unparse(node)

    def _operand(self, node: ast.expr) -> str:
        plain = isinstance(node, ast.Name | ast.Constant | ast.Call | ast.Attribute | ast.Subscript)
        return self._text(node) if plain else f"({self._text(node)})"

    def _is_sequence(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Call):
            return bool(_GIVES_SEQUENCE.fullmatch(ast.unparse(node.func)))
        return (
            isinstance(node, ast.List | ast.ListComp | ast.Constant) or ast.unparse(node) in self._sequences
        )
