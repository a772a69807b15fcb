"""Answers, reserved names, tool uses and host functions."""

import time

import pytest

from rlm_sandbox import Failed, HostFunctionError, Sandbox, SandboxError, ValueWithUse
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.results.plain import plain
from rlm_tools.results.tool_use import ToolUse
from rlm_tools.toolbox import tools_for


@pytest.mark.parametrize(
    ("code", "value", "line"),
    [
        ("FINAL({'n': 2.0, 's': {1}})", {"n": 2, "s": [1]}, 1),
        ("FINAL(None)", None, 1),
        ("x = 3\nFINAL_VAR('x')", 3, 2),
        ("try:\n FINAL(1)\nexcept:\n FINAL(2)\nfinally:\n FINAL(3)\n1 / 0", 1, 2),
        ("FINAL('\\ud800')", "?", 1),
    ],
)
def test_final_ends_the_cell(sandbox, code, value, line):
    result = sandbox.run(code)
    assert (result.final, result.value, result.final_line, result.error) == (True, value, line, None)
    assert not sandbox.run("1").final


@pytest.mark.parametrize(
    "code", ["FINAL(float('nan'))", "FINAL(len)", "FINAL_VAR('nope')", "FINAL('x' * 17 * 2**20)"]
)
def test_what_is_no_answer_is_an_error(sandbox, code):
    result = sandbox.run(code)
    assert (result.final, result.error_line, result.restarted) == (False, 1, False)


def test_variables_survive_an_error_and_exit(sandbox):
    assert sandbox.run("x = 1\n1 / 0").error_line == 2
    assert sandbox.run("x += 1\nexit()\nx = 0").error is None
    assert sandbox.run("x").stdout == "2\n"
    assert {"x", "grep", "context", "FINAL"} <= set(sandbox.names)


@pytest.mark.parametrize(
    "code",
    [
        "context = 'x'",
        "documents = {}",
        "memory = None",
        "grep = None",
        "def count(x): return 0",
        "FINAL = 1",
    ],
)
def test_reserved_names_come_back_with_a_note(sandbox, corpus, code):
    assert "is reserved" in sandbox.run(code).notes[0]
    result = sandbox.run("FINAL([context, list(documents), memory, len(grep('crane')), count('crane')])")
    assert result.value == [corpus.text, ["report.txt"], [], 3, 4]


def test_documents_cannot_be_changed(sandbox, corpus):
    for code in ("documents['report.txt'] = ''", "documents.clear()", "del context"):
        assert sandbox.run(code).error
    assert sandbox.run("FINAL(documents)").value == {"report.txt": corpus.text}


def test_variable_named_like_a_tool_lasts_and_the_tool_still_works(sandbox):
    assert sandbox.run("count = count('crane')").notes == ()
    assert sandbox.run("FINAL([count, count('pump')])").value == [4, 2]


def test_several_documents_arrive_whole():
    sources = [Source("a", "é😀\n".encode()), Source("empty", b""), Source("b", b"two")]
    with Sandbox(Corpus(sources)) as sandbox:
        result = sandbox.run("FINAL([context, documents])")
    assert result.value == ["é😀\ntwo", {"a": "é😀\n", "empty": "", "b": "two"}]


def test_tools_give_behind_the_walls_what_they_give_outside(corpus):
    rows = "".join(f"2020-01-{n % 28 + 1:02},é{n:04},{n}.5\n" for n in range(500))
    both = Corpus([*corpus.sources, Source("t.csv", f"day,item,qty\n{rows}".encode(), "csv")])
    calls = [
        "len(grep(r'\\w+ failed|É0+7,')), count('the crane'), count_tokens('some words')",
        "fuzzy_search('presure', 1), search('failing cranes', 1), outline(), len(chunks(5000))",
        "dates('May 7, 2007'), money('$1.5M'), table('t.csv').group('day', 'qty', 'mean', per='month')",
        "sql('select count(*) from (select distinct item, day from t order by item desc)')",
    ]
    with Sandbox(both) as sandbox:
        for call in calls:
            assert sandbox.run(f"FINAL([{call}])").value == plain(eval(f"[{call}]", tools_for(both)))


def test_tool_uses_are_those_of_the_cell(sandbox):
    tool_uses = sandbox.run("def size(): return len(context) + len(context)\ngrep('crane')").tool_uses
    assert [(tool_use.tool, tool_use.lines, tool_use.total) for tool_use in tool_uses] == [
        ("grep", (7, 11, 13), 3)
    ]
    assert [tool_use.tool for tool_use in sandbox.run("size(), len(documents)").tool_uses] == [
        "context",
        "documents",
    ]
    assert sandbox.run("context = 'mine'\nlen(context)").tool_uses == ()


def test_many_tool_uses_merge_and_keep_their_total(sandbox):
    tool_uses = sandbox.run("for _ in range(1200): locate_line(1, 2)").tool_uses
    assert len(tool_uses) == 1001
    assert sum(tool_use.total for tool_use in tool_uses) == 2400


def test_tool_warning_becomes_a_note_each_time(sandbox):
    for _ in range(2):
        assert sandbox.run("total(['5', 'none here'])").notes


def test_host_function_takes_and_gives_json(sandbox):
    result = sandbox.run("FINAL(echo((1, 2), key={3}))", {"echo": lambda *args, **kwargs: [args, kwargs]})
    assert result.value == [[[1, 2]], {"key": [3]}]


def test_section_as_an_argument_is_its_text(sandbox):
    code = "s = outline()[1]\nFINAL([ask([s]) == [s.text], len(s.text) > 100])"
    assert sandbox.run(code, {"ask": lambda items: items}).value == [True, True]


def test_saving_memory_does_not_use_up_a_generator(sandbox):
    sandbox.run("memory.append({'rest': (n for n in range(2))})")
    assert sandbox.run("list(memory[0]['rest'])").stdout == "[0, 1]\n"


def test_host_function_is_offered_for_one_cell_only(sandbox):
    sandbox.run("kept = ask", {"ask": lambda: 1})
    assert "NameError" in sandbox.run("ask()").error
    assert "not available in this cell" in sandbox.run("kept()").error


def test_host_function_may_not_take_a_tools_name(sandbox):
    with pytest.raises(SandboxError, match="`grep`"):
        sandbox.run("1", {"grep": lambda: 1})


def test_host_functions_time_does_not_count(sandbox):
    assert sandbox.run("wait()\nFINAL(1)", {"wait": lambda: time.sleep(0.5)}, timeout=0.3).final


def test_calling_the_host_forever_still_times_out(sandbox):
    assert "TimeoutError" in sandbox.run("while True: ask()", {"ask": lambda: 1}, timeout=0.1).error


def test_host_function_error_can_be_caught_in_the_cell(sandbox):
    def refuse(prompt):
        raise HostFunctionError("too long")

    assert sandbox.run("try: ask(1)\nexcept Exception as e: print(e)", {"ask": refuse}).stdout == "too long\n"
    assert "ask() missing 1 required" in sandbox.run("ask()", {"ask": refuse}).error


def test_other_exception_ends_the_cell_and_leaves_the_worker_usable(sandbox):
    with pytest.raises(ZeroDivisionError):
        sandbox.run("x = 1\ntry: ask()\nexcept: x = 2", {"ask": lambda: 1 / 0})
    assert sandbox.run("x").stdout == "1\n"


def test_a_host_functions_use_is_recorded_with_real_lines_only(sandbox):
    result = sandbox.run("ask()", {"ask": lambda: ValueWithUse("yes", ToolUse("ask", "read", (2, 999), 2))})
    assert (result.stdout, result.tool_uses) == ("'yes'\n", (ToolUse("ask", "read", (2,), 2),))


def test_failed_slot_is_noted_and_is_no_data(sandbox):
    functions = {"ask": lambda: ["yes", Failed("overloaded")]}
    result = sandbox.run("r = ask()\nbool(r[1]), isinstance(r[1], str), r[1].reason", functions)
    assert result.stdout == "(False, False, 'overloaded')\n"
    assert result.notes == ("1 of the results of ask() failed: overloaded",)
    assert sandbox.run("FINAL(r)").error
