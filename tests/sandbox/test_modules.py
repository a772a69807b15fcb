"""The modules that a cell gets in a guarded form."""

import pytest

SOURCE = '''import ast
tree = ast.parse('def f(a):\\n  """Doc."""\\n  return g(a, [1])', "app.py")
'''


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("import tomllib\nFINAL(tomllib.loads('[a]\\nb = 2024-01-02'))", {"a": {"b": "2024-01-02"}}),
        (SOURCE + "FINAL([n.lineno for n in ast.walk(tree) if isinstance(n, ast.Call)])", [3]),
        (
            SOURCE + "f = tree.body[0]\nFINAL([ast.get_docstring(f), ast.unparse(f.body[1])])",
            ["Doc.", "return g(a, [1])"],
        ),
        (SOURCE + "class V(ast.NodeVisitor):\n def visit_Call(s, n): FINAL(n.func.id)\nV().visit(tree)", "g"),
        (SOURCE + "FINAL(ast.literal_eval(\"{'a': (1, 2)}\"))", {"a": [1, 2]}),
    ],
)
def test_source_and_settings_can_be_parsed(sandbox, code, value):
    result = sandbox.run(code)
    assert (result.error, result.value) == (None, value)


def test_time_zones_follow_their_rules(sandbox):
    result = sandbox.run("""
import copy
from datetime import datetime, UTC
from zoneinfo import ZoneInfo
oslo = ZoneInfo("Europe/Oslo")
times = [datetime(2024, 10, 27, hour, 30, tzinfo=UTC).astimezone(oslo) for hour in (0, 1)]
FINAL([*times, times[1].tzname(), copy.deepcopy(oslo) is ZoneInfo("Europe/Oslo")])""")
    assert result.value == ["2024-10-27 02:30:00+02:00", "2024-10-27 02:30:00+01:00", "CET", True]


@pytest.mark.parametrize("key", ["Mars/Olympus", "../zones", "__init__.py", ""])
def test_only_listed_zones_are_served(sandbox, key):
    assert "No time zone found" in sandbox.run(f"import zoneinfo\nzoneinfo.ZoneInfo({key!r})").error


def test_a_node_cannot_name_attributes_for_the_helpers_to_read(sandbox):
    forged = "import ast\nnode = ast.Name(id='a', _fields=('__class__',))\n"
    assert sandbox.run(forged + "FINAL(dict(ast.iter_fields(node)))").value == {"id": "a"}
    assert "give a tree" in sandbox.run(forged + "ast.dump(ast.Expr(node))").error
    assert "give a node" in sandbox.run("class N:\n _fields = ['__dict__']\nlist(ast.walk(N()))").error


def test_a_zone_never_hands_out_the_real_one(sandbox):
    code = "class Fake:\n def replace(s, tzinfo): print(tzinfo)\n"
    code += "import zoneinfo\nzoneinfo.ZoneInfo('UTC').fromutc(Fake())"
    assert "takes a datetime" in sandbox.run(code).error
