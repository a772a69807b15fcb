"""Ordinary Python prints what CPython prints."""

import contextlib
import io
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

CASES = Path(__file__).parent / "cases"
RECORDED = [json.loads(line) for line in (CASES / "python.jsonl").read_text().splitlines()]
SNIPPETS = dict(re.findall(r"(?ms)^# (\w+)\n(.*?)(?=^# |\Z)", (CASES / "snippets.txt").read_text("utf-8")))


def cpython(code, context=""):
    """What the code prints, and the name of the error that ends it."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            exec(code, {"__name__": "__main__", "context": context})
        except Exception as error:
            return output.getvalue(), type(error).__name__
    return output.getvalue(), None


@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case["name"])
def test_recorded_case(sandbox, case):
    result = sandbox.run(case["code"])
    assert (result.stdout, result.error) == (case["stdout"], None)


@pytest.mark.parametrize("name", SNIPPETS)
def test_snippet(sandbox, corpus, name):
    code = SNIPPETS[name] + "pass"  # a script shows no last value
    result = sandbox.run(code)
    assert result.error is None
    assert (result.stdout, None) == cpython(code, corpus.text)


# Every operand passes through `see`, so the output shows what was evaluated, how often and in what order.
PRELUDE = """
def see(value):
    print(value)
    return value
class Box:
    n, _m = 1, 2
    def __repr__(self): return f"Box({self.n}, {self._m})"
a, total, box, xs = 1, 2, Box(), [3, 4, 5]
"""
TARGETS = st.sampled_from(["a", "total", "box.n", "see(box)._m", "xs[see(0)]", "see(xs)[a % 4]"])


def filled(templates, **parts):
    return st.builds(
        lambda template, **values: template.format(**values), st.sampled_from(templates), **parts
    )


EXPRESSIONS = st.recursive(
    TARGETS | st.integers(-2, 3).map(str),
    lambda inner: filled(
        [
            "see({x})",
            "({x} + {y})",
            "({x} // {y})",
            "({x} and {y})",
            "({x} < {y} <= see(2))",
            "({x} if {y} else see(0))",
            "({x}).real",
            "max(*[{x}], {y}, **{{}})",
            "sum([{x} for _ in range(2) if {y}])",
            "(lambda _v={x}: _v - {y})()",
            "len('{{0.imag}}{{1:3}}'.format({x}, {y}))",
        ],
        x=inner,
        y=inner,
    ),
    max_leaves=4,
)
STATEMENTS = filled(
    [
        "{t} = {u} = {x}",
        "{t} += {x}",
        "{t} %= {x}",
        "{t}: int = {x}",
        "rest = {t}, {u} = {x}, {y}",
        "{t}, *rest = see([{x}, {y}])",
        "for {t}, {u} in [({x}, {y})]: see(a)",
        "try: {t} = {x} // {y}\nexcept ZeroDivisionError: see('zero')\nfinally: see({u})",
        "match {x}, box:\n case box.n, _: see('same')\n case int(a), Box(n=1 | 2): see(a)\n case _: see({y})",
    ],
    t=TARGETS,
    u=TARGETS,
    x=EXPRESSIONS,
    y=EXPRESSIONS,
)


def test_generated_programs_agree_with_cpython(sandbox):
    @settings(max_examples=150, derandomize=True, deadline=None, database=None)
    @given(st.lists(STATEMENTS, min_size=1, max_size=4))
    def agree(statements):
        code = "\n".join([PRELUDE, *statements, "print(a, total, box, xs)"])
        result = sandbox.run(code)
        kind = result.error and result.error.splitlines()[-1].partition(":")[0]
        assert (result.stdout, kind) == cpython(code)

    agree()


@pytest.mark.parametrize(
    ("code", "shown"), [("1\n'a' * 2", "'aa'\n"), ("print(1)", "1\n"), ("x = 1", ""), ("None", ""), ("", "")]
)
def test_last_bare_expression_is_shown(sandbox, code, shown):
    result = sandbox.run(code)
    assert (result.stdout, result.error) == (shown, None)


def test_traceback_has_the_cells_lines_and_none_of_ours(sandbox):
    sandbox.run("import json\ndef parse(text):\n    return json.loads(text)")
    result = sandbox.run("print('before')\nparse('{')")
    assert (result.stdout, result.error_line) == ("before\n", 2)
    assert result.error.splitlines()[:-1] == [
        "Traceback (most recent call last):",
        "  line 2: parse('{')",
        "  line 3 of an earlier cell, in parse: return json.loads(text)",
    ]
    assert result.error.splitlines()[-1].startswith("JSONDecodeError: Expecting property name")


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("open('report.txt')", "`context`"),
        ("import pandas as pd", "table()"),
        ("import subprocess", "Use: abc, ast, base64"),
        ("from io import open", "`context`"),
        ("import re\nre.purge()", "It has: A, ASCII"),
        ("FINAL(1, 2)", "TypeError: FINAL() takes 1 positional"),
        ("eval('1')", "json.loads"),
        ("re.findall('a', context)", "Add `import re`"),
        ("lines = 1\nline", "Did you mean `lines`?"),
        ("context.splitline()", "Did you mean `splitlines`?"),
        ("async def f(): pass", "plain functions"),
        ("x = 1\nx.__class__.__mro__", "public attributes"),
        ("type('A', (), {})", "class statement"),
        ("context += 'x'", "variable of your own"),
        ("x = 1\nif x\n  pass", "SyntaxError: expected ':'"),
    ],
)
def test_refusal_says_what_to_write(sandbox, code, advice):
    result = sandbox.run(code)
    assert advice in result.error
    assert code.splitlines()[result.error_line - 1] in result.error
