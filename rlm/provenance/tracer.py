"""Follows the data flow of the code that ran, to learn where the answer and the output came from."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from rlm.job.draft import Cell
from rlm.provenance.calls import (
    FILES,
    MUTATORS,
    READERS,
    call_origin,
    called_name,
    operator_origin,
    root_name,
)
from rlm.provenance.flow import Flow
from rlm.provenance.origin import Origin, Site, Typed, union
from rlm.provenance.script import Step, is_final, steps_of
from rlm.repl.source import variables_bound

_Function = ast.FunctionDef | ast.Lambda
_FIELD = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[-+\d.]*[a-z%]")
_MAX_CALL_DEPTH = 4
# A number this large stands for infinity, as at the start of a search for a minimum.
_INFINITY = 1e100
# A loop is traced twice, so that data can flow from one round to the next. To bound the work, loops
# nested deeper than this are traced once.
_MAX_REPEATED_LOOPS = 4


def trace(cells: Sequence[Cell], user_tools: Collection[str]) -> Flow:
    steps, tracer = steps_of(cells), _Tracer(user_tools)
    for index, step in enumerate(steps):
        tracer.run(index, step)
    return Flow(cells, steps, tracer.answer, dict(tracer.printed), frozenset(tracer.sites))


class _Tracer:
    def __init__(self, user_tools: Collection[str]) -> None:
        self.answer = Origin()
        self.printed: defaultdict[int, list[Origin]] = defaultdict(list)
        self.sites: set[Site] = set()
        self._user_tools = user_tools
        self._names: dict[str, Origin] = {}
        self._aliases: dict[str, str] = {}
        self._functions: dict[str, _Function] = {}
        # The origin of the tests that decide whether the current statement runs.
        self._control = Origin()
        # What each function being traced has returned so far, the innermost last.
        self._returned: list[Origin] = []
        self._step = self._cell = self._loops = self._comprehensions = 0

    def run(self, index: int, step: Step) -> None:
        if step.cell != self._cell:
            # The sandbox restores its own names between cells.
            self._names = {name: origin for name, origin in self._names.items() if name not in FILES}
            self._functions = {name: node for name, node in self._functions.items() if name not in READERS}
            self.answer = self._control = Origin()
        self._step, self._cell = index, step.cell
        if isinstance(step.node, ast.Expr) and not is_final(step.node.value):
            shown = self._value(step.node.value)
            if not (isinstance(step.node.value, ast.Call) and called_name(step.node.value) in MUTATORS):
                self.printed[self._step].append(shown)
        else:
            self._statement(step.node)

    def _block(self, body: Sequence[ast.stmt]) -> None:
        for node in body:
            self._statement(node)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, value)
            case ast.AugAssign(target, op, value):
                self._bind(target, self._operation(target, op, value))
            case ast.FunctionDef(name):
                self._functions[name] = node
            case ast.ClassDef():
                self._block(node.body)
            case ast.Return(ast.expr() as value) if self._returned:
                self._returned[-1] |= self._value(value) | self._control
            case ast.If(test, body, orelse):
                self._branches(node, self._value(test), [body, orelse])
            case ast.Match(subject, cases):
                origin = self._value(subject)
                self._names |= {name: origin for case in cases for name in variables_bound(case.pattern)}
                self._branches(node, origin, [[], *(case.body for case in cases)])
            case ast.Try(body, handlers, orelse, finalbody):
                self._block(body)
                tried = union(
                    *(self._names.get(name, Origin()) for part in body for name in variables_bound(part))
                )
                self._branches(node, tried.as_parameter(), [orelse, *(handler.body for handler in handlers)])
                self._block(finalbody)
            case ast.For() | ast.While():
                self._loop(node)
            case ast.With(items, body):
                for item in items:
                    self._assign(item.optional_vars or ast.Tuple([]), item.context_expr)
                self._block(body)
            case ast.Expr(value):
                self._value(value)

    def _branches(self, node: ast.stmt, test: Origin, bodies: Sequence[Sequence[ast.stmt]]) -> None:
        """Trace each alternative from the same state, and merge what they assign."""
        outer, before = self._control, self._names
        self._control |= test.as_condition()
        merged: dict[str, Origin] = {}
        for body in bodies:
            self._names = dict(before)
            self._block(body)
            for name, origin in self._names.items():
                merged[name] = origin if merged.get(name, origin) is origin else merged[name] | origin
        self._names = merged
        # After a branch that can jump, the rest of the block also depends on the test.
        jumps = (ast.Return, ast.Continue, ast.Break)
        if not any(isinstance(part, jumps) or is_final(part) for part in ast.walk(node)):
            self._control = outer

    def _loop(self, node: ast.For | ast.While) -> None:
        outer = self._control
        self._loops += 1
        for _ in range(2 if self._loops <= _MAX_REPEATED_LOOPS else 1):
            if isinstance(node, ast.For):
                test = self._at(node, self._value(node.iter))
                self._bind(node.target, test, alias=node.iter)
            else:
                test = self._value(node.test)
            self._branches(node, test.as_parameter(), [node.body, []])
        self._loops -= 1
        self._block(node.orelse)
        if not any(isinstance(part, ast.Return) or is_final(part) for part in ast.walk(node)):
            self._control = outer

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name) and isinstance(value, ast.Lambda):
            self._functions[target.id] = value
        elif (
            isinstance(target, ast.Tuple)
            and isinstance(value, ast.Tuple)
            and len(target.elts) == len(value.elts)
        ):
            for part, origin in zip(target.elts, [self._value(part) for part in value.elts], strict=True):
                self._bind(part, origin)
        else:
            self._bind(target, self._value(value), alias=value)

    def _bind(self, target: ast.expr, origin: Origin, alias: ast.expr | None = None) -> None:
        match target:
            case ast.Name(name):
                self._names[name] = origin | self._control
                if alias is not None:
                    self._aliases[name] = (root_name(alias) or name) if _may_share(alias) else name
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    self._bind(part, origin, alias)
            case ast.Starred(part):
                self._bind(part, origin)
            case ast.Subscript(_, key):
                self._mutate(target, origin | self._value(key).as_role("label", text_too=True))
            case _:
                self._mutate(target, origin)

    def _mutate(self, target: ast.expr, origin: Origin) -> None:
        if name := root_name(target):
            for changed in {name, self._aliases.get(name, name)} - FILES:
                self._names[changed] = self._names.get(changed, Origin()) | origin | self._control

    def _value(self, node: ast.AST | None) -> Origin:
        match node:
            case None | ast.Constant(bool() | 0):
                return Origin()
            case ast.Constant(1) if self._loops or self._comprehensions:
                # Adding 1 for each item is counting, so that 1 is not an assumed constant.
                return Origin()
            case ast.Constant(str(text)):
                return self._typed(text)
            case ast.Constant(number) if isinstance(number, int | float) and number < _INFINITY:
                return self._typed(number)
            case ast.Name(name) if name in self._names:
                return self._names[name]
            case ast.Name(name) if name in FILES or name in READERS:
                self.sites.add(site := Site(self._step, node))
                return Origin(read=True, sites=frozenset({site}))
            case ast.Call():
                return self._call(node)
            case ast.BinOp(ast.Constant(2 | 10 as base), ast.Pow(), ast.Constant(int(power))) if power < 100:
                return self._typed(2**power if base == 2 else 10**power)
            case ast.BinOp(ast.Constant(str(template)), ast.Mod(), values):
                return self._template(template) | self._value(values)
            case ast.Attribute(ast.Constant(str(template)), "format"):
                return self._template(template)
            case ast.BinOp(left, op, right):
                return self._operation(left, op, right)
            case ast.Compare(left, _, others):
                return self._comparison(node, [self._value(side) for side in [left, *others]])
            case ast.IfExp(test, body, orelse):
                return self._value(test).as_condition() | self._value(body) | self._value(orelse)
            case ast.Subscript(base, key):
                sites = frozenset(site for site in self._value(key).sites if not _is_length(site.node))
                return self._at(node, self._value(base) | Origin(sites=sites))
            case ast.Attribute(base):
                return self._at(node, self._value(base))
            case ast.Dict(keys, values):
                labels = union(*map(self._value, keys)).as_role("label", text_too=True)
                return union(labels, *map(self._value, values))
            case ast.FormattedValue(value):
                return self._value(value)
            case ast.NamedExpr(target, value):
                self._assign(target, value)
                return self._value(target)
            case ast.Yield(value) | ast.YieldFrom(value) if self._returned:
                self._returned[-1] |= self._value(value) | self._control
                return Origin()
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Lambda():
                return self._trace_function(node, [], {})
        return union(*map(self._value, ast.iter_child_nodes(node)))

    def _typed(self, value: float | str) -> Origin:
        return Origin(typed=frozenset({Typed(value, "value")}))

    def _operation(self, left: ast.expr, op: ast.operator, right: ast.expr) -> Origin:
        return operator_origin(op, left, self._value(left), self._value(right))

    def _comparison(self, node: ast.AST, sides: list[Origin]) -> Origin:
        if not any(side.sites for side in sides):
            return union(*sides).as_role("term")
        return self._at(node, union(*(side.as_parameter() for side in sides)))

    def _at(self, node: ast.AST, origin: Origin) -> Origin:
        if origin.sites:
            self.sites.add(Site(self._step, node))
        return origin.at(Site(self._step, node))

    def _template(self, text: str) -> Origin:
        """What shows of a format string is the text between its fields."""
        return union(*map(self._typed, _FIELD.split(text)))

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Origin:
        own = {name for generator in node.generators for name in variables_bound(generator.target)}
        before, tests = dict(self._names), Origin()
        self._comprehensions += 1
        for generator in node.generators:
            items = self._value(generator.iter)
            self._bind(generator.target, items)
            tests |= union(items, *map(self._value, generator.ifs)).as_condition()
        if isinstance(node, ast.DictComp):
            made = self._value(ast.Dict([node.key], [node.value]))
        else:
            made = self._value(node.elt)
        self._restore(own, before)
        self._comprehensions -= 1
        return self._at(node, made | tests)

    def _call(self, call: ast.Call) -> Origin:
        name = called_name(call)
        constants = [arg.value for arg in call.args if isinstance(arg, ast.Constant)]
        if name in ("date", "datetime") and len(constants) == len(call.args) >= 3:
            day = "-".join(str(part).zfill(2) for part in constants[:3])
            return self._typed(day).as_role("term", text_too=True)
        receiver = Origin() if isinstance(call.func, ast.Name) else self._value(call.func)
        args = [self._value(arg) for arg in call.args]
        keywords = {keyword.arg or "": self._value(keyword.value) for keyword in call.keywords}
        if is_final(call):
            named = [self._names.get(str(key), Origin()) for key in constants if name == "FINAL_VAR"]
            keywords.pop("cite", None)
            self.answer = union(self.answer, self._control, *(named or args), *keywords.values())
            return Origin()
        if name in ("print", "pprint"):
            self.printed[self._step] += [arg | self._control for arg in args]
            return Origin()
        if name in self._functions:
            return self._at(call, self._call_own(call, receiver, args, keywords))
        return self._call_library(call, receiver, args, keywords)

    def _call_library(
        self, call: ast.Call, receiver: Origin, args: list[Origin], keywords: dict[str, Origin]
    ) -> Origin:
        """A call of a tool, a builtin or any other function that the model did not write."""
        name = called_name(call)
        if name in MUTATORS:
            added = union(*(args[1:] if name == "insert" else args), *keywords.values())
            self._mutate(call.func, self._at(call, added))
        elif name in ("heappush", "insort") and args:
            self._mutate(call.args[0], union(*args))
        origin = call_origin(Site(self._step, call), call, receiver, args, keywords, self._user_tools)
        for arg in call.args:
            handed = self._functions.get(arg.id) if isinstance(arg, ast.Name) else arg
            if isinstance(handed, _Function):
                origin |= self._trace_function(handed, [origin] * len(handed.args.args), {})
        if isinstance(call.func, ast.Name) and name not in READERS and not origin.read:
            origin |= self._names.get(name, Origin())
        self.sites |= origin.sites
        return origin

    def _call_own(
        self, call: ast.Call, receiver: Origin, args: list[Origin], keywords: dict[str, Origin]
    ) -> Origin:
        """A call of a function or method that the model wrote, which may change what it is handed."""
        handed = list(call.args)
        if isinstance(call.func, ast.Attribute):
            handed, args = [call.func.value, *handed], [receiver, *args]
        return self._trace_function(self._functions[called_name(call)], args, keywords, handed)

    def _trace_function(
        self,
        function: _Function,
        args: list[Origin],
        keywords: dict[str, Origin],
        handed: Sequence[ast.expr] = (),
    ) -> Origin:
        """What `function` returns. `handed` are the argument expressions, whose variables it may change."""
        if len(self._returned) >= _MAX_CALL_DEPTH:
            return union(*args)
        spec = function.args
        positional = [arg.arg for arg in [*spec.posonlyargs, *spec.args]]
        declarations = [part for part in ast.walk(function) if isinstance(part, ast.Global | ast.Nonlocal)]
        shared = {name for declaration in declarations for name in declaration.names}
        before, aliases, outer = dict(self._names), dict(self._aliases), self._control
        parameters = dict.fromkeys(variables_bound(spec), union(*args[len(positional) :]))
        parameters |= zip(reversed(positional), map(self._value, reversed(spec.defaults)), strict=False)
        self._names |= parameters | dict(zip(positional, args, strict=False)) | keywords
        for name, node in zip(positional, handed, strict=False):
            self._aliases[name] = root_name(node) or name
        self._returned.append(Origin())
        self._block(function.body if isinstance(function.body, list) else [ast.Return(function.body)])
        same = {name for name, node in zip(positional, handed, strict=False) if root_name(node) == name}
        self._restore(variables_bound(function) - shared - same, before)
        self._aliases, self._control = aliases, outer
        return self._returned.pop()

    def _restore(self, local: Collection[str], before: dict[str, Origin]) -> None:
        for name in local:
            self._names.pop(name, None)
        self._names |= {name: before[name] for name in local if name in before}


def _is_length(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and called_name(node) == "len"


def _may_share(node: ast.expr) -> bool:
    """Whether changing the value of `node` may change the variable that it was taken from."""
    if isinstance(node, ast.Call):
        return called_name(node) in ("get", "setdefault", "values", "items")
    return isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
