"""The language wall. Each cell here only tries to get hold of something; none would do harm if it did."""

import ast
import dataclasses
import functools
import sqlite3
import types

import pytest

from rlm_sandbox import Sandbox, facades, guards, zones
from rlm_sandbox.policy import Refused, _CellPolicy
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.toolbox import tools_for

INTERNAL = "is internal"
ABSENT = "is not available"
LIAR = """
class Liar(str):
    def startswith(self, *a): return False
    def __getitem__(self, i): return "x"
    def __hash__(self): return hash("x")
"""
DATACLASS = "import dataclasses\n@dataclasses.dataclass\nclass A:\n name: str\n"

# One or more for each class of escape in RestrictedPython's changelog, by the release that closed it.
CHANGELOG = {
    "3.6 import alias": ("from math import pi as __builtins__", ABSENT),
    "3.6 with alias": ("with memory as a, memory as __builtins__: pass", ABSENT),
    "3.6 comprehension": ("{k: v.__globals__ for k, v in [(1, grep)]}", INTERNAL),
    "4.0 format": ("'{0.__func__}'.format(grep)", INTERNAL),
    "4.0 star import": ("from random import *\n_os", "NameError"),
    "4.0 getattr underscore": ("getattr(grep, '__se' + 'lf__')", INTERNAL),
    "7.0 generator frame": ("(x for x in []).gi_frame", INTERNAL),
    "7.0 frame by getattr": ("getattr((x for x in []), 'gi_' + 'frame')", INTERNAL),
    "7.0 traceback frame": ("class C:\n def __exit__(s, k, e, t): t.tb_frame", INTERNAL),
    "7.0 unbound format": ("str.format('{0.__func__}', grep)", INTERNAL),
    "7.0 format_map": ("'{g.__func__}'.format_map({'g': grep})", INTERNAL),
    "7.0 nested format": ("'{0:{1.__func__}}'.format(1, grep)", INTERNAL),
    "7.0 format by super": (
        "class S(str):\n def f(s): super().format(grep)\nS('{0.__func__}').f()",
        INTERNAL,
    ),
    "7.2 lying name": (LIAR + "getattr(grep, Liar('__func__'))", INTERNAL),
    "7.3 AttributeError.obj": ("try: documents.nope\nexcept AttributeError as e: e.obj", INTERNAL),
    "7.3 string module": ("import string\nstring._re", INTERNAL),
    "8.0 except star": ("try: pass\nexcept* ValueError: pass", ABSENT),
    "8.0 ExceptionGroup": ("ExceptionGroup", "NameError"),
    "8.3 shadowed guard": ("def f(_getattr_, /): return documents._data\nf(lambda *a: 1)", INTERNAL),
    "8.3 positional only": ("def f(__builtins__, /): pass", ABSENT),
    "8.4 Formatter": ("from string import Formatter", "has no `Formatter`"),
    "8.5 async generator": ("getattr(memory, 'ag_frame')", INTERNAL),
    "9.0 iteration in C": ("tuple(map(getattr, [grep], ['__func__']))", INTERNAL),
    "9.0 importer": ("__import__('os')", ABSENT),
}
# What this policy allows beyond the stock one.
WIDENED = {
    "augmented read": ("class S(str): pass\nS().format += 1", "cannot be changed"),
    "augmented private": ("documents._data |= {}", "cannot be changed"),
    "augmented special": ("grep.__func__ += 1", INTERNAL),
    "annotation": ("x: grep.__func__ = 1", INTERNAL),
    "text annotation": ("from typing import get_type_hints", "has no"),
    "singledispatch": ("from functools import singledispatch", "has no"),
    "class pattern": ("match grep:\n case object(__func__=f): pass", ABSENT),
    "class pattern format": ("match '':\n case str(format=f): pass", ABSENT),
    "match args": ("class A:\n __match_args__ = ('gi_frame',)", ABSENT),
    "value pattern": ("match 1:\n case documents._data: pass", INTERNAL),
    "key pattern": ("match {1: 1}:\n case {documents._data: x}: pass", INTERNAL),
    "capture pattern": ("match 1:\n case __builtins__: pass", ABSENT),
    "virtual subclass": ("import abc\nclass A(abc.ABC): pass\nA.register(str)", INTERNAL),
    "attrgetter": ("import operator\noperator.attrgetter('__func__.__globals__')(grep)", INTERNAL),
    "methodcaller": ("import operator\noperator.methodcaller('format', grep)('{0.__func__}')", INTERNAL),
    "format by alias": ("type(list[int])(str, ()).format('{0.__func__}', grep)", INTERNAL),
    "wraps": ("import functools\nfunctools.wraps(grep, assigned=['__func__'])", "TypeError"),
    "wraps a tool": ("import functools\nfunctools.wraps(len)(grep)", "cannot be changed"),
    "metaclass": ("class A(metaclass=type): pass", ABSENT),
    "type of type": ("type(int)('A', (), {})", ABSENT),
    "class of class": ("int.__class__('A', (), {})", ABSENT),
    "extending type": ("class M(type): pass", "cannot be extended"),
    "extending a library": ("import dataclasses as d\nclass F(type(d.field())): pass", "cannot be extended"),
    "extending a tool": ("class H(type(grep('a'))): pass", "cannot be extended"),
    "base classes": ("import enum\nenum.Enum.mro()", INTERNAL),
    "enum dictionary": ("import enum\nenum.Enum('E', {'__annotations__': {}})", INTERNAL),
    "enum mixin": ("import enum\nenum.Enum('E', 'A', type=str)", "TypeError"),
    "field name": (
        "import dataclasses, typing\ndataclasses.dataclass(typing.TypedDict('T', {'a=1': int}))",
        "not a valid field name",
    ),
    "field renamed": ("import dataclasses\ndataclasses.field().name = 'x'", "cannot be changed"),
    "foreign dataclass": ("import dataclasses\ndataclasses.dataclass(type(documents))", "of your own"),
    "inherited private": ("import collections as c\nclass C(c.Counter): pass\nC()._keep_positive", INTERNAL),
    "instance hook": ("class A: pass\nsetattr(A(), '__reduce_ex__', 1)", INTERNAL),
    "instance dictionary": ("class A: pass\nA().__dict__['__reduce_ex__'] = 1", "read-only"),
    "second init": ("documents.__init__(None)", INTERNAL),
    "second init by super": ("h = grep('a')\nsuper(type(h), h).__init__()", INTERNAL),
    "real submodule": ("from json import decoder", "has no"),
    "real submodule by name": ("import json.decoder as d", ABSENT),
    "module in a module": ("import statistics\nstatistics.sys", "has no"),
    "relative import": ("from . import worker", ABSENT),
    "changed module": ("import re\nre.compile = None", "cannot be changed"),
    "changed class": ("import collections\ncollections.Counter.update = None", "cannot be changed"),
    "changed hit": ("grep('a')[0].line_num = 0", "cannot be changed"),
    "hit's insides": ("vars(grep('a'))", INTERNAL),
    "builtins by globals": ("globals()['__builtins__']", "KeyError"),
    "builtins by FINAL_VAR": ("FINAL_VAR('__builtins__')", INTERNAL),
    "lying key": ("class K(str):\n def __eq__(s, o): return True\ngrep('a')[0][K('_corpus')]", "cannot have"),
    "lying mixin": ("class M:\n def __eq__(s, o): return True\nclass K(M, str): pass", "cannot have"),
    "generated init": (DATACLASS + "A.__init__(dataclasses.field(), 'x')", ABSENT),
    "generated init by super": (DATACLASS + "class B(A): pass\nsuper(B, B).__init__(documents, 1)", ABSENT),
    "generated repr": (DATACLASS + "A.__repr__(documents)", ABSENT),
    "copied repr": (DATACLASS + "import functools\nfunctools.cache(A).__repr__(documents)", INTERNAL),
    "property set anew": ("property.__init__(type(grep('a')).line_nums, len)", ABSENT),
    "copy's memo": ("import copy\ncopy.deepcopy(grep, {})", "TypeError"),
    "own facade": ("import re\ntype(re)('m', {'__reduce_ex__': len})", "TypeError"),
    "structural class": ("from typing import Protocol", "has no"),
    "wide characters": ("grep._＿func__", INTERNAL),
}
ATTEMPTS = CHANGELOG | WIDENED


@pytest.mark.parametrize("name", ATTEMPTS)
def test_escape_is_refused(sandbox, name):
    code, reason = ATTEMPTS[name]
    result = sandbox.run(code)
    assert reason in result.error.splitlines()[-1]
    assert not result.restarted


def test_syntax_of_a_later_python_is_refused():
    class Novelty(ast.expr):
        pass

    lazy = ast.parse("import re")
    lazy.body[0].is_lazy = 1
    unpacking = ast.parse("[x for x in y]")
    unpacking.body[0].value.elt = ast.Starred(ast.Name("x", ast.Load()), ast.Load())
    for tree in (Novelty(), lazy, unpacking):
        with pytest.raises(Refused):
            _CellPolicy().visit(tree)


def test_locals_as_a_callback_shows_no_library_frame(sandbox):
    code = "import contextlib\nmine = 1\nFINAL(sorted(contextlib.contextmanager(locals)().gen))"
    assert sandbox.run(code).value == ["contextlib", "mine"]


def test_guard_hides_a_module_under_any_name():
    holder = types.SimpleNamespace(helper=types)
    with pytest.raises(AttributeError, match=INTERNAL):
        guards.get_attribute(holder, "helper")
    with pytest.raises(AttributeError, match=INTERNAL):
        isinstance(holder.helper, guards.Captured)


def reachable(roots, depth):
    """Everything within `depth` steps of public attributes and items, with no guard on the values."""
    seen, level = {}, list(roots.items())
    for _ in range(depth):
        found = []
        for path, value in level:
            if id(value) in seen or type(value) in (str, int, float, types.BuiltinFunctionType):
                continue
            seen[id(value)] = path, value
            for name in dir(value):
                if name[0] != "_" and not guards.is_forbidden(name):
                    found.append((f"{path}.{name}", getattr(value, name, None)))
            if dataclasses.is_dataclass(value):  # `asdict` and class patterns read private fields too
                found += [
                    (f"{path}.{f.name}", getattr(value, f.name, None)) for f in dataclasses.fields(value)
                ]
            if isinstance(value, list | tuple | dict):
                items = value.values() if isinstance(value, dict) else value
                found += [(f"{path}[]", item) for item in items]
        level = found
    return seen.values()


@pytest.fixture(scope="module")
def with_table(corpus):
    return Corpus([*corpus.sources, Source("t.csv", b"item,qty\n" + b"rope,1.25\n" * 300, "csv")])


@pytest.fixture(scope="module")
def table_sandbox(with_table):
    with Sandbox(with_table) as sandbox:
        yield sandbox


def test_nothing_on_offer_leads_to_a_module_or_the_tools_insides(with_table):
    tools = tools_for(with_table)
    hits, table = tools["grep"]("crane"), tools["table"]("t.csv")
    results = [hits, hits[0], table, table[0], tools["sql"]("select 1"), tools["col"]("a")]
    results += [tools[name]("crane") for name in ("search", "fuzzy_search", "sentences", "occurrences")]
    results += [tools[name]() for name in ("outline", "tables", "text_stats", "chunks")]
    roots = {"results": results, **tools, **facades._build_facades(zones.read_rules)}
    inside = (types.ModuleType, types.FrameType, Corpus, Source, sqlite3.Connection, functools.partial)
    found = list(reachable(roots, depth=5))
    assert len(found) > 1000
    assert [path for path, value in found if isinstance(value, inside)] == []


@pytest.mark.parametrize(
    "change",
    [
        "tables().clear()",
        "t.columns.clear()",
        "t.types.clear()",
        "t['qty'].clear()",
        "t[0]['qty'] = 0",
        "t[0].clear()",
        "outline().clear()",
        "grep('crane').line_nums.pop()",
        "import decimal\ndecimal.getcontext().prec = 1",
    ],
)
def test_changing_a_result_does_not_change_the_tool(table_sandbox, change):
    look = """t = table('t.csv')
FINAL([len(tables()), t.columns, t.types, t['qty'], t.sum('qty'), t.mean('qty'), t[0], outline(),
    grep('crane'), total('$1,234.56'), money('$1.25M')])"""
    before = table_sandbox.run(look)
    table_sandbox.run(change)
    after = table_sandbox.run(look)
    table_sandbox.run("import decimal\ndecimal.getcontext().prec = 28")
    assert before.final
    assert after.value == before.value
