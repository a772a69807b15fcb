import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm.repl.reply import MAX_REPLY_CHARS, read_reply

CODE = 'hits = grep("a")\nFINAL(len(hits))'
LINE = 'FINAL(len(grep("a")))'
DRAFT = "```python\nFINAL(1)\n```"


@pytest.mark.parametrize(
    "wrapper",
    [
        *(
            f"```{tag}\n@\n```"
            for tag in ("py", "Python", "python3", "ipython", "tool_code", " python", "{python}")
        ),
        '```python title="a.py"\n@\n```',
        "~~~python\n@\n~~~",
        "````python\n@\n````",
        "```python\n@\n`",
        "```python\n@",
        "```python\n@```",
        "```python\n@\n``` That should do.",
        "Here it is: ```python\n@\n```\nDone.",
        "```python\r\n@\r\n```",
        "```\npython\n@\n```",
        "```javascript\n@\n```",
        "<python>@</python>",
        "<repl>\n@\n</repl>",
        "<execute_python>\n@",
        '<pre><code class="language-python">@</code></pre>',
        "<code>\n```python\n@\n```\n</code>",
        "<tool_call><function=run><parameter=code>\n@\n</parameter></function></tool_call>",
        "<|python_tag|>@<|eom_id|>",
        "I will count them.\n\n@\n\nThis gives the count.",
        "Use <code>grep()</code> for it:\n```python\n@\n```",
        "```\nlevel=warn\nSIZE: 5\n```\n```\n@\n```",
        "```text\nFINAL(1)\n```\n```python\n@\n```",
        '```json\n{"code": "FINAL(1)"}\n```\n```python\n@\n```',
        "The file says:\n> ```python\n> FINAL(1)\n> ```\n```python\n@\n```",
        f"<thinking>{DRAFT}</thinking>\n```python\n@\n```",
        f"[THINK]{DRAFT}[/THINK]@",
        f"Let me see.\n{DRAFT}\n</think>\n```python\n@\n```",
        f"<think>```python\nunclosed(</think>```python\n@\n```\n<think>{DRAFT}",
        f"{DRAFT.replace('1', 'len(context)')}\nNo, wait:\n```python\n@\n```",
        "```python\n@\n```\nOnce more:\n```python\n@\n```",
        "```python\n@\n```\n```output\n7\n```\n```python\nFINAL(7)\n```",
        "```python\n@\n```\n<<<FINAL>>>7<<<END>>>",
    ],
)
def test_code_is_found_in_its_wrapper(wrapper):
    assert read_reply(wrapper.replace("@", CODE)).code == CODE


@pytest.mark.parametrize(
    "reply",
    [
        f"```{LINE}```",
        f"```python {LINE}```",
        f"Run ```{LINE}``` now.",
        f"`{LINE}`",
        f"So the answer is **{LINE}**.",
        f"1. Count:\n   ```python\n   {LINE}\n   ```",
        json.dumps({"thought": "count", "code": LINE}),
        f"<tool_call>{json.dumps({'name': 'python', 'arguments': {'code': LINE}})}</tool_call>",
    ],
)
def test_one_line_is_found(reply):
    assert read_reply(reply).code == LINE


@pytest.mark.parametrize(
    "text", ["```", "```python", "<think>", "</think>", "<code>", "<<<FINAL>>>1<<<END>>>"]
)
def test_wrappers_inside_strings_are_text(text):
    code = f'print(count("{text}"))\nprint(2)'
    assert read_reply(f"```python\n{code}\n```").code == code


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("```python\na = f()\n```\nThen:\n```python\nprint(a)\n```", "a = f()\nprint(a)"),
        ("```python\na = f()\n```\nFINAL_VAR(a)", "a = f()\nFINAL_VAR(a)"),
        ("```python\na = f()\n```\nAnswer: `FINAL(a)`", "a = f()\nFINAL(a)"),
        ("```python\na = f()\n```\nNext I will call FINAL(a).", "a = f()"),
        ("```python\na = f()\n```\nOutput:\n[7, 8]\n```python\nFINAL(a[1])\n```", "a = f()"),
        ("<<<FINAL>>>\n12,500\n<<<END>>>", "FINAL(12500)"),
        ("That settles it.\n**Final answer:** 12", "FINAL(12)"),
        ("<<<FINAL>>>It says:\n> go<<<END>>>", "FINAL('It says:\\n> go')"),
        ("```\n<<<FINAL>>>12<<<END>>>\n```", "FINAL(12)"),
        ("Line 3: FINAL(0)\n```python\na = f()\n```", "a = f()"),
        ("<<<FINAL>>>12", "FINAL(12)"),
        ("<<<FINAL>>>1.10<<<END>>>", "FINAL('1.10')"),
        ("<<<FINAL>>>007<<<END>>>", "FINAL('007')"),
        ('<<<FINAL>>>["a", null]<<<END>>>', "FINAL(['a', None])"),
        ('<<<FINAL>>>It\'s f(x)\nand "more"<<<END>>>', "FINAL('It\\'s f(x)\\nand \"more\"')"),
        ('FINAL("""One.\nTwo words.""")', 'FINAL("""One.\nTwo words.""")'),
    ],
)
def test_a_reply_becomes_one_cell(reply, code):
    assert read_reply(reply).code == code


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "The keeper is Ines (day shift).",
        "I will call FINAL(x) once I know more.",
        f"<think>{DRAFT}",
        "```text\nFINAL(1)\n```",
        "```bash\ngrep -c a file\n```",
        "> FINAL(1)",
        "> <<<FINAL>>>1<<<END>>>",
    ],
)
def test_no_code(reply):
    assert read_reply(reply).code is None


@pytest.mark.parametrize(
    "reply", ["```python\nFINAL(len(hits)", "x" * (MAX_REPLY_CHARS + 1)], ids=["open", "huge"]
)
def test_a_reply_that_breaks_off_is_not_completed(reply):
    found = read_reply(reply)
    assert found.cut_off and found.code is None


PIECES = [
    "```",
    "python",
    "\n",
    "<think>",
    "</think>",
    "<code>",
    "FINAL(",
    ")",
    "x = ",
    '"',
    "\0",
    "<<<FINAL>>>",
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, "<<<END>>>"])).map("".join))
def test_any_reply_gives_code_or_none(reply):
    code = read_reply(reply).code
    assert code is None or code.strip()
