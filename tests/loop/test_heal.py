import pytest

from rlm.repl.heal import heal
from rlm.repl.heal.fstrings import to_format_calls

LIVE = {"FINAL", "context", "grep", "sizes"}


def value_of(code):
    """These cells are the tests' own, so they run in this process."""
    answers = []
    exec(code, {"FINAL": answers.append, "context": "a b", "grep": str.split, "sizes": [1, 2, 3]})
    return answers[0]


SLIPS = {
    "colons": "def f(x)  # double\n    return 2 * x\nif f(1) > 5\n    n = 0\nelse\n    n = 6\nFINAL(n)",
    "colon after a slice": "n = 1\nfor x in sizes[1:]\n    n += x\nFINAL(n)",
    "colon after try": "try\n    FINAL(6)\nexcept ValueError\n    pass",
    "two brackets": "FINAL(sum([x for x in sizes",
    "bracket before a comment": "n = sum(sizes  # all of them\nFINAL(n)",
    "bracket in a head": "n = 0\nfor x in sorted(sizes:\n    n += x\nFINAL(n)",
    "bracket and colon": "n = 0\nfor x in sorted(sizes\n    n += x\nFINAL(n)",
    "bracket over lines": "n = sum(\n    x for x in sizes\nFINAL(n)",
    "bracket in a block": "n = 0\nfor x in sizes:\n    n += int(x\n    n += 0\nFINAL(n)",
    "inner bracket": "FINAL(sum([x for x in sizes))",
    "wrong bracket": "FINAL(sum(sizes])",
    "surplus bracket": "FINAL(sum(sizes))))",
    "open string": 'FINAL(int("6))',
    "indented": "    n = 6\n    FINAL(n)",
    "stray indent": "n = 6\n  FINAL(n)",
    "unindented block": "n = 0\nfor x in sizes:\nn += x\nFINAL(n)",
    "tabs": "if sizes:\n\tn = 6\n    FINAL(n)",
    "curly quotes": "FINAL(int(“6”))",
    "hard space": "n\u00a0= 6\nFINAL(n)",
    "prompts": ">>> n = sum(sizes)\n>>> n\n6\n>>> FINAL(n)",
    "escaped line breaks": "n = 6\\nFINAL(n)",
    "entities": "FINAL(6 if 1 &lt; 2 else 0)",
    "markdown escapes": "all\\_sizes = 6\nFINAL(all\\_sizes)",
    "pip": "!pip install pandas\nFINAL(6)",
    "print statement": 'print "n", 1\nFINAL(6)',
    "assignment as a test": "if len(sizes) = 3:\n    FINAL(6)",
    "sentence": "n = 6\nNow give the answer:\nFINAL(n)",
    "else if": "if not sizes:\n    pass\nelse if sizes:\n    FINAL(6)",
    "declarations": "let n = 0;\nvar m = 6; // don't change\nFINAL(n + m);",
    "comments": "// add up\nn = 13 // 2\nFINAL(n)",
    "trailing comment": "n = 6 // the sum\nFINAL(n)",
    "operators": "if (sizes !== null && !false || 1 === 2):\n    FINAL(6)",
    "increment": "n = 5\nn++\nFINAL(n)",
    "arrow": "FINAL(sum(map(x => x, sizes)))",
    "template": "const n = 6\nFINAL(int(`${n}`))",
    "regex literal": "const found = re.findall(/\\D/g, 'abcdef');\nFINAL(found.length)",
    "braces": "let n = 0;\nfor (const x of sizes) {\n"
    "  if (x > 2) {\n    n += 4;\n  } else {\n    n++;\n  }\n}\nFINAL(n);",
    "counting loop": "let n = 0;\nfor (let i = 0; i < 4; i++) {\nn += i;\n}\nFINAL(n);",
    "function": "function f(x) {\n  const d = {\n    'n': x\n  };\n  return d['n'];\n}\nFINAL(f(6));",
    "constants": "FINAL(6 if true and null is None else 0)",
    "methods": "xs = []\nxs.push(' 6 '.trim())\nFINAL(parseInt(xs[0]) if xs.includes('6') else 0)",
    "length": 'found = grep("a b c")\nconsole.log(f"é {found.length}")\nFINAL(found.length + context.length)',
    "array methods": "FINAL(sizes.filter(x => x > 2).map(x => 2 * x).reduce((a, b) => a + b, 0))",
    "ternary": "const n = len(sizes) === 3 ? 6 : 0;\nFINAL(n > 0 ? n : 1)",
    "braces on one line": "let n = 0;\nfor (const x of sizes) { n += x; }\nFINAL(n);",
    "own FINAL": "def FINAL(x):\n    print(x)\nFINAL(6)",
    "FINAL as a statement": "FINAL sum(sizes)",
    "Math": "FINAL(Math.max(1, Math.floor(6.5)))",
    "return": "return sum(sizes)",
    "await": "FINAL(await sum(sizes))",
    "other engine": "final_answer(6)",
    "assigned answer": "FINAL = 6",
    "module": "FINAL(json.loads('6'))",
    "member": "FINAL(Counter('aaaaaa')['a'])",
    "datetime class": "FINAL(datetime.strptime('06', '%d').day)",
    "datetime module": "FINAL(datetime.date(2000, 1, 6).day)",
    "unused imports": "import os, re\nfrom numpy import array\nFINAL(len(re.findall('.', 'abcdef')))",
    "only import in a block": "if sizes:\n    import requests\nFINAL(6)",
    "imported tool": "from tools import grep, FINAL\nFINAL(len(grep('a b c d e f')))",
    "is a literal": "FINAL(6 if context[:] + 'x' is 'a bx' else 0)",
}


@pytest.mark.parametrize("code", SLIPS.values(), ids=SLIPS)
def test_a_slip_is_repaired(code):
    healed = heal(code, LIVE)
    assert healed.problem is None
    assert healed.repairs
    assert value_of(healed.code) == 6


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("FINAL(12,500)", 12500),
        ("FINAL(1,000,050)", 1000050),
        ("FINAL($1,200.50)", "$1,200.50"),
        ("FINAL(Ines of the day shift)", "Ines of the day shift"),
        ('const s = "let a === b && true // c"; FINAL(s)', "let a === b && true // c"),
    ],
)
def test_an_answer_keeps_its_meaning(code, value):
    assert value_of(heal(code, LIVE).code) == value


@pytest.mark.parametrize(
    "code",
    [
        "from collections import Counter",
        'print("true", "console.log(x)")  # null',
        "true = 1\nprint(true)",
        "n = 7 // len(sizes)",
        "import functools\nfunctools.reduce(max, sizes)",
        "print(max(sizes).length, sizes[0].length)",
        "class Stack:\n    def push(self, x):\n        return x\nStack().push(1)",
        "import pandas\nprint(pandas)",
    ],
)
def test_sound_code_is_left_alone(code):
    assert heal(code, LIVE) == (code, [], None)


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("print(sizez)", "Undefined name `sizez`. Did you mean `sizes`?"),
        ("print(date)", "Undefined name `date`"),
        ("FINAL(sum(sizes) +)", "line 1"),
        ("const a = 1\nb = = 2", "Syntax error"),
        ("n = sum sizes) + 1", "Syntax error"),
        ("n = 0\nfor x in sizes:\nn += x\nn += 1\nFINAL(n)", "indented block"),
        ("x = \0", "Syntax error"),
        ("(" * 5000, "Syntax error"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_what_remains_is_reported_and_nothing_is_changed(code, told):
    healed = heal(code, LIVE)
    assert told in healed.problem
    assert healed.code == code


def test_length_follows_what_earlier_cells_assigned():
    assert heal("sizes.length", LIVE, ["sizes = grep('a')"]).code == "len(sizes)"
    assert heal("sizes.length", LIVE, ["sizes = grep('a')", "sizes = Box(3)"]).code == "sizes.length"


@pytest.mark.parametrize("piece", ['f"{', "f'{a[", '"\\'])
def test_a_reply_that_repeats_an_opening_is_read_once(piece):
    code = piece * 200_000  # Read to its end from each opening, this would take hours.
    assert to_format_calls(code) == code
