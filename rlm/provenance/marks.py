"""Finds the lines that plain Python used.

Tools record their own lines. For loops and regexes, the code runs again with added calls ("marks") that
record each item that it keeps.
"""

import ast
import copy
import re
from collections.abc import Collection, Iterator, Sequence
from textwrap import indent
from typing import cast

from pydantic import TypeAdapter, ValidationError

from rlm.job.job import Job
from rlm.provenance.calls import FILES, MUTATORS, called_name
from rlm.provenance.locate import lines_with
from rlm.provenance.origin import Site
from rlm.provenance.script import Step, is_final, script
from rlm.repl.source import parse, variables_bound
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import ToolUse

# The kinds of mark: all items of a loop, a line that passed a test, a match, and items picked out.
LOOP, TEST, SCAN, PICK = "loop", "test", "scan", "pick"
_REGEX_SCANS = frozenset({"findall", "finditer", "search", "match"})
_SCANS = _REGEX_SCANS | {"count", "find", "index", "partition", "split", "startswith", "endswith"}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)
_END_INDEX = re.compile(r"0|-1|:\d+|-\d+:")
_MAX_MISSES = 5
_MAX_TEST_CHARS = 80
# For each mark: its kind, its summary, how many lines it met, and the first as line numbers or as fields.
_REPORT = TypeAdapter(list[tuple[str, str, int, list[int | list[str]]]])
# Runs in the sandbox, before the marked steps.
_PRELUDE = r"""
import re as rlm_re
memory = []
rlm_marks = {}

def rlm_fields(item, depth=2):
    item = list(item.values()) if isinstance(item, dict) else item
    if depth and isinstance(item, (list, tuple)):
        return [field for part in item[:30] for field in rlm_fields(part, depth - 1)][:30]
    return [item]

def rlm_mark(kind, summary, *items, loop=None):
    entry = rlm_marks.setdefault((kind, summary, loop), [kind, summary, 0, []])
    entry[2] += 1
    if entry[2] > 100:
        return
    parts = []
    for item in items:
        if hasattr(item, "line_num"):
            # A row of a join or a group has a list of lines behind it.
            behind = getattr(item, "line_nums", None)
            lines = behind if behind and isinstance(behind, list) else [item.line_num]
            entry[2] += len(lines) - 1
            entry[3] += lines
            return
        parts += rlm_fields(item)
    texts = [part.strip() for part in parts if isinstance(part, str)]
    entry[3].append([text[:200] for text in texts if "\n" not in text])

def rlm_scan(owner, name, result, args):
    if isinstance(owner, str) and args and isinstance(args[0], str):
        label, text = args[0], owner
    elif isinstance(owner, rlm_re.Pattern):
        label, text = owner.pattern, args[0]
    elif hasattr(owner, "compile") and name != "split":
        label, text = getattr(args[0], "pattern", args[0]), args[1]
    else:
        return result
    if "\n" not in text:
        if result and name not in ("find", "index", "partition", "split", "finditer"):
            rlm_mark("test", f'lines matching "{label}"', text)
        return result
    if isinstance(owner, str):
        pattern = rlm_re.compile(rlm_re.escape(label))
    else:
        pattern = owner if isinstance(owner, rlm_re.Pattern) else owner.compile(args[0], *args[2:3])
    last = -1
    for match in pattern.finditer(text) if any(char.isalnum() for char in label) else ():
        start = text.rfind("\n", 0, match.end() - len(match[0].lstrip())) + 1
        if start != last:
            rlm_mark("scan", f'lines matching "{label}"', text[start : start + 400].split("\n")[0])
        last = start
        if name not in ("findall", "finditer", "count", "split", "in"):
            break
    return result

def rlm_call(owner, name, *args, **keywords):
    result = getattr(owner, name)(*args, **keywords)
    return rlm_scan(owner, name, result, [*args, *keywords.values()])

def rlm_in(part, whole):
    return rlm_scan(whole, "in", part in whole, [part])

def rlm_extreme(name, item):
    rlm_mark("pick", f"the line with the {name}imum", item)
    return item

def rlm_ranked(picked, is_several):
    for item in picked if is_several else [picked]:
        rlm_mark("pick", "lines at one end of a ranking", item)
    return picked

def rlm_finish(*args, **keywords):
    FINAL(list(rlm_marks.values()))
"""


def has_marks(steps: Sequence[Step], sites: Collection[Site]) -> bool:
    """Whether the code has a loop, a search or a pick that `marked_lines` could mark."""
    loops = (ast.For, *_COMPREHENSIONS)
    has_loops = any(isinstance(node, loops) or _is_scan(node) or _is_extreme(node) for _, node in sites)
    return has_loops or bool(_ranking_ends(sites, steps))


def marked_lines(job: Job, steps: Sequence[Step], sites: Collection[Site]) -> list[ToolUse]:
    """Run the steps inside a function, where they change no variable of the run, and see what `sites` use."""
    copies: dict[int, object] = {}
    nodes = [copy.deepcopy(step.node, copies) for step in steps]
    wanted = {id(copies[id(site.node)]) for site in sites if id(site.node) in copies}
    marker = _Marker(wanted, {id(copies.get(id(node))) for node in _ranking_ends(sites, steps)})
    marked = [
        step._replace(node=cast(ast.stmt, marker.visit(node)))
        for step, node in zip(steps, nodes, strict=True)
    ]
    body = parse(script([step._replace(text=ast.unparse(step.node)) for step in marked]))
    # A name that the steps assign would otherwise be unbound until they do.
    own = sorted(variables_bound(body) & (FILES | set(job.sandbox.names)) - {"memory"})
    function = parse(f"def rlm_replay({', '.join(f'{name}={name}' for name in own)}):{indent(_PRELUDE, ' ')}")
    assert isinstance(function.body[0], ast.FunctionDef)
    function.body[0].body += _Finisher().visit(body).body
    try:
        report = _REPORT.validate_python(job.sandbox.run(f"{ast.unparse(function)}\nrlm_replay()").value)
    except ValidationError:
        return []
    tool_uses = (
        ToolUse(kind, summary, tuple(sorted(set(_locate(job.corpus, items)))), total, kind in (TEST, PICK))
        for kind, summary, total, items in report
    )
    return [tool_use for tool_use in tool_uses if tool_use.lines]


def _is_scan(node: ast.AST) -> bool:
    if isinstance(node, ast.Compare):
        return len(node.ops) == 1 and isinstance(node.ops[0], ast.In)
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _SCANS


def _is_extreme(node: ast.AST) -> bool:
    """Whether this picks one item by a key, as `max(rows, key=...)` does."""
    match node:
        case ast.Call(ast.Name("max" | "min"), [_], [_, *_]):
            return True
    return False


def _ranking_ends(sites: Collection[Site], steps: Sequence[Step]) -> list[ast.Subscript]:
    """Such as `sorted(rows)[:3]`, or `rows[0]` after `rows.sort()`."""
    calls = [node for step in steps for node in ast.walk(step.node) if isinstance(node, ast.Call)]
    rankings = {ast.unparse(call) for call in calls if called_name(call) == "sorted"}
    rankings |= {
        ast.unparse(call.func).removesuffix(".sort") for call in calls if called_name(call) == "sort"
    }
    picks = [node for _, node in sites if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load)]
    return [
        node
        for node in picks
        if ast.unparse(node.value) in rankings and _END_INDEX.fullmatch(ast.unparse(node.slice))
    ]


def _helper(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(args), [])


def _mark(targets: Sequence[ast.expr], tests: Sequence[str]) -> ast.Call:
    # `row['city'] == 'Oslo'` reads better as `city = 'Oslo'`.
    test = re.sub(r"\b\w+\['([^']+)'\]", r"\1", " and ".join(tests)).replace(" == ", " = ")
    if len(test) > _MAX_TEST_CHARS:
        test = f"{test[:_MAX_TEST_CHARS]}…"
    summary = f"lines where {test}" if test else "lines"
    items = [ast.Name(name, ast.Load()) for target in targets for name in sorted(variables_bound(target))]
    mark = _helper("rlm_mark", ast.Constant(PICK if tests else LOOP), ast.Constant(summary), *items)
    # Two loops with the same summary are counted apart.
    mark.keywords = [ast.keyword("loop", ast.Constant(id(targets[0])))]
    return mark


class _Marker(ast.NodeTransformer):
    """Marks the item of a loop wherever the loop makes use of it, and the matches of a search in the text."""

    def __init__(self, wanted: set[int], ranking_ends: set[int]) -> None:
        self._wanted, self._ranking_ends = wanted, ranking_ends

    def visit(self, node: ast.AST) -> ast.AST:
        if id(node) not in self._wanted:
            return self.generic_visit(node)
        if isinstance(node, _COMPREHENSIONS):
            tests = [ast.unparse(test) for generator in node.generators for test in generator.ifs]
            self.generic_visit(node)
            mark = _mark([generator.target for generator in node.generators], tests)
            node.generators[-1].ifs.append(ast.UnaryOp(ast.Not(), mark))
            return node
        if isinstance(node, ast.For):
            node.body = self._marked(node.body, node.target, [])
        self.generic_visit(node)
        return self._wrapped(node)

    def _wrapped(self, node: ast.AST) -> ast.AST:
        """A pick or a search, as a call of the prelude's function that does the same and marks its lines."""
        if isinstance(node, ast.Call) and _is_extreme(node):
            return _helper("rlm_extreme", ast.Constant(called_name(node)), node)
        if isinstance(node, ast.Subscript) and id(node) in self._ranking_ends:
            return _helper("rlm_ranked", node, ast.Constant(isinstance(node.slice, ast.Slice)))
        if isinstance(node, ast.Compare) and _is_scan(node):
            return _helper("rlm_in", node.left, node.comparators[0])
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and _is_scan(node):
            call = _helper("rlm_call", node.func.value, ast.Constant(node.func.attr), *node.args)
            call.keywords = node.keywords
            return call
        return node

    def _marked(self, body: list[ast.stmt], target: ast.expr, tests: list[str]) -> list[ast.stmt]:
        """A loop's body, with a mark at the first statement of each block that keeps something."""
        for at, node in enumerate(body):
            if _keeps(node) or (tests and at == len(body) - 1 and isinstance(node, ast.Assign)):
                # The mark goes after the statement, which may fail, unless the statement leaves the loop.
                leaves = isinstance(node, ast.Return | ast.Break) or any(map(is_final, ast.walk(node)))
                cut = at if leaves else at + 1
                return [*body[:cut], ast.Expr(_mark([target], tests)), *body[cut:]]
            tests = self._mark_nested(node, target, tests)
        return body

    def _mark_nested(self, node: ast.stmt, target: ast.expr, tests: list[str]) -> list[str]:
        """Mark the blocks inside a statement, and return the tests that hold after it."""
        if isinstance(node, ast.If):
            skips, otherwise = isinstance(node.body[-1], ast.Continue), [*tests, _negated(node.test)]
            node.body = self._marked(node.body, target, [*tests, ast.unparse(node.test)])
            node.orelse = self._marked(node.orelse, target, otherwise)
            return otherwise if skips else tests
        if isinstance(node, ast.Try):
            node.body = self._marked(node.body, target, tests)
        elif isinstance(node, ast.Match):
            for case in node.cases:
                case.body = self._marked(case.body, target, [*tests, ast.unparse(case.pattern)])
        elif isinstance(node, ast.For):
            node.body = self._marked(node.body, target, [*tests, f"there is any of {ast.unparse(node.iter)}"])
        return tests


def _negated(test: ast.expr) -> str:
    is_negative = isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)
    return ast.unparse(test).removeprefix("not ") if is_negative else f"not ({ast.unparse(test)})"


def _keeps(node: ast.stmt) -> bool:
    """Whether a statement keeps something of the current item: it appends, adds up, stores or answers."""
    match node:
        case ast.Expr(ast.Call() as call):
            return called_name(call) in MUTATORS or is_final(call)
        case ast.Assign([target], value):
            names = {part.id for part in ast.walk(value) if isinstance(part, ast.Name)}
            updates = variables_bound(target) & names
            return isinstance(target, ast.Subscript) or (bool(updates) and isinstance(value, ast.BinOp))
    return isinstance(node, ast.AugAssign | ast.Return | ast.Break)


class _Finisher(ast.NodeTransformer):
    """Fits a script into a function that ends by handing over the marks."""

    def visit_Name(self, node: ast.Name) -> ast.Name:
        return ast.Name("rlm_finish", ast.Load()) if node.id in ("FINAL", "FINAL_VAR") else node

    def visit_Global(self, node: ast.Global) -> ast.Nonlocal:
        return ast.Nonlocal(node.names)


def _locate(corpus: Corpus, items: Sequence[int | list[str]]) -> Iterator[int]:
    """The line of each item: the next one that is the item's text, or that holds all of its fields."""
    taken: set[int] = set()
    misses = 0
    for item in items:
        if isinstance(item, int):
            if 1 <= item <= corpus.line_count:
                yield item
        elif any(item) and misses < _MAX_MISSES:
            if line := next((n for n in lines_with(corpus, item) if n not in taken), 0):
                taken.add(line)
                yield line
            else:
                misses += 1
