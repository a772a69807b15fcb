import json
from pathlib import Path

import pytest

from benchmarks.generators import scattered
from rlm.errors import RLMError
from rlm.lab.traces import read_trace
from rlm.models.failures import FatalModelError
from rlm.testing import Reply, ScriptedModel

COUNT = "```python\nFINAL(len(grep('jam')))\n```"
ABSENT = "```python\nif not grep('toner'):\n    FINAL(None)\n```"


def task(name, answer, **more):
    return {"id": name, "files": ["printer.log"], "question": "How many jams?", "answer": answer, **more}


def write_tasks(*tasks):
    Path("printer.log").write_text("paper jam\nready\npaper jam\n")
    Path("tasks.jsonl").write_text("".join(json.dumps(each) + "\n" for each in tasks))


def evaluate(rlm_cli, model, *flags):
    return rlm_cli("eval", "tasks.jsonl", "--out", "out", *flags, model=model)


def test_scores_by_skill_and_difficulty_with_one_model(rlm_cli):
    write_tasks(
        task("a", 2, skill="count", difficulty=1),
        task("b", 3, skill="count", difficulty=2),
        task("c", None, skill="absent", difficulty=2),
        task("../d", 7, skill="count", difficulty=2),
    )
    replies = [
        Reply(text, input_tokens=9000, cached_tokens=8700, output_tokens=20) for text in (COUNT, ABSENT)
    ]
    done = evaluate(rlm_cli, ScriptedModel([replies[0], *replies]))
    summary = json.loads(Path("out/summary.json").read_text())
    assert done.exit_code == 0
    assert "2 of 4 right, 2 wrong yet allowed (1 of them as not found), 0 declined" in done.stdout
    assert "2/4 b wrong: 2; expected 3 [300 uncached in, 20 out" in done.stderr
    assert summary["overall"]["median_uncached_tokens"] == 300
    assert {name: tally["right"] for name, tally in summary["by_skill"].items()} == {"absent": 1, "count": 1}
    assert {name: tally["tasks"] for name, tally in summary["by_difficulty"].items()} == {"1": 1, "2": 3}
    assert [read_trace(path)[0].result.value for path in sorted(Path("out/traces").iterdir())] == [
        None,
        2,
        2,
        None,
    ]
    assert rlm_cli.models_opened == 1


def test_resumes_after_a_stop_that_cut_a_line_short(rlm_cli):
    write_tasks(task("a", 2), task("b", 2))
    assert evaluate(rlm_cli, ScriptedModel([COUNT, FatalModelError("The server is down.")])).exit_code == 1
    with Path("out/results.jsonl").open("a") as file:
        file.write('{"version": 1, "ta')
    for calls in (1, 0):
        model = ScriptedModel([COUNT])
        assert json.loads(evaluate(rlm_cli, model, "--json").stdout)["overall"]["right"] == 2
        assert len(model.requests) == calls


def test_runs_again_what_failed_changed_or_is_asked_for(rlm_cli):
    def calls(*flags):
        model = ScriptedModel([COUNT])
        evaluate(rlm_cli, model, *flags)
        return len(model.requests)

    write_tasks(task("a", 2), task("b", 2))
    failed = evaluate(rlm_cli, ScriptedModel([RLMError("Refused."), COUNT]))
    assert (failed.exit_code, "a error: Refused." in failed.stderr) == (1, True)
    assert calls() == 1
    assert calls("--only", "b", "--redo") == 1
    Path("printer.log").write_text("jam\n")
    assert calls("--only", "a") == 1


def test_keeps_other_models_scores_apart(rlm_cli):
    write_tasks(task("a", 2))
    evaluate(rlm_cli, ScriptedModel([COUNT]))
    refused = evaluate(rlm_cli, ScriptedModel([COUNT], name="another"))
    assert (refused.exit_code, "name another --out" in refused.stderr) == (2, True)


def test_scores_a_generated_report(rlm_cli):
    scattered.generate(Path("."), ["200KB"], count=1)
    code = (
        "lines = grep('REVENUE_DATA')\nFINAL(sum(int(h.line.split('$')[1].replace(',', '')) for h in lines))"
    )
    assert (
        "1 of 1 right"
        in rlm_cli("eval", "tasks.jsonl", model=ScriptedModel([f"```python\n{code}\n```"])).stdout
    )


@pytest.mark.parametrize(
    ("tasks", "flags", "message"),
    [
        ([], [], "holds no tasks"),
        ([task("a", 2), task("a", 2)], [], "more than one task has the id 'a'"),
        ([task("a", 2), {"id": "b"}], [], "line 2: question: Field required"),
        ([task("a", "two", kind="number")], [], "is not an answer of the kind 'number'"),
        ([task("a", 2), task("b", 2, files=["gone.log"])], [], "no such file"),
        ([task("a", 2)], ["--only", "a,z"], "no task with the id 'z'"),
    ],
)
def test_bad_tasks_stop_before_any_call(rlm_cli, tasks, flags, message):
    write_tasks(*tasks)
    model = ScriptedModel([COUNT])
    done = evaluate(rlm_cli, model, *flags)
    assert done.exit_code in (1, 2)
    assert message in done.stderr.splitlines()[-1]
    assert not model.requests


def test_an_edited_profile_runs_the_tasks_again(rlm_cli):
    write_tasks(task("a", 2))
    for window in (9000, 20000):
        Path("own.toml").write_text(f"window = {window}\n")
        assert "(kept)" not in evaluate(rlm_cli, ScriptedModel([COUNT]), "--profile", "own.toml").stderr


def test_a_few_tasks_leave_the_summary_of_all(rlm_cli):
    write_tasks(task("a", 2), task("b", 2))
    for flags in ((), ("--only", "a")):
        evaluate(rlm_cli, ScriptedModel([COUNT]), *flags)
    assert json.loads(Path("out/summary.json").read_text())["overall"]["tasks"] == 2
