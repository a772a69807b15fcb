import json
import shutil
from pathlib import Path

import pytest

from rlm.errors import RLMError
from rlm.lab.task import load_task
from rlm.testing import ScriptedModel
from tests.lab.example import ANSWER, CORPUS, TASK, ExampleModel

FILES = {
    *("task.yaml", "documents.jsonl", "plan.json", "worker_results.jsonl", "evidence_cards.jsonl"),
    *("final_answer.md", "verification.json", "policy_decision.json", "trace.jsonl"),
    *("run.json", "drafts.jsonl", "passages.jsonl"),
}
HEAD = "id: 7\ntitle: Cost\nquestion: What did the repair cost?\n"


@pytest.fixture
def run(rlm_cli):
    def record(out, mode="long-context", model=None, task=TASK, corpus=CORPUS):
        flags = ["--task", task, "--corpus", corpus, "--mode", mode, "--out", out]
        return rlm_cli("run", *flags, model=model or ExampleModel())

    return record


def read(path):
    return json.loads(Path(path).read_text())


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def compared(rlm_cli, *folders):
    return json.loads(rlm_cli("compare", *folders, "--json").stdout)


@pytest.mark.parametrize("mode", ["repl", "long-context", "recursive"])
def test_a_run_is_recorded_whole_and_replays_with_no_model(rlm_cli, run, mode):
    assert run("a", mode).exit_code == 0
    assert {path.name for path in Path("a").iterdir()} == FILES
    assert ANSWER in Path("a/final_answer.md").read_text()
    assert read("a/policy_decision.json")["decision"] == "allow"
    assert bool(read_lines("a/evidence_cards.jsonl")) == (mode == "recursive")
    figures = compared(rlm_cli, "a", "a")["runs"][0]
    assert (figures["trace_completeness"], figures["claim_support_rate"]) == (1, 1)
    assert figures["evidence_coverage"] == pytest.approx(1 / 3)

    trace = Path("a/trace.jsonl").read_bytes()
    again = rlm_cli("trace", "a", "--replay")
    assert (again.exit_code, ANSWER in again.stdout, "matches" in again.stderr) == (0, True, True)
    assert Path("a/trace.jsonl").read_bytes() == trace


def test_a_held_back_answer_keeps_both_rounds_and_is_only_a_draft(rlm_cli, run):
    assert run("a", model=ExampleModel(supports=False)).exit_code == 4
    assert [each["round"] for each in read("a/verification.json")["rounds"]] == [1, 2]
    assert [ANSWER in draft["text"] for draft in read_lines("a/drafts.jsonl")] == [True, True]
    assert ANSWER not in Path("a/final_answer.md").read_text()
    assert compared(rlm_cli, "a", "a")["runs"][0]["unsupported_claims"] == 1


def test_figures_are_those_of_the_first_draft_if_the_revision_comes_to_nothing(rlm_cli, run):
    model = ExampleModel()
    rejection = {"claims": [{"text": ANSWER, "supported": False}], "verdict": "partial"}
    run("a", "repl", ScriptedModel([model.reply("Write code."), json.dumps(rejection), ""]))
    assert [each["verdict"] for each in read("a/verification.json")["rounds"]] == ["partial", "fail"]
    assert read("a/verification.json")["verdict"] == "partial"
    assert compared(rlm_cli, "a", "a")["runs"][0]["claim_support_rate"] == 0


def test_the_model_sees_constraints_and_nothing_that_gives_the_answer_away(run):
    fields = (
        "constraints: Be brief\nsuccess_criteria: [HINT]\nevaluation_questions: [HINT]\nexpected_answer: HINT"
    )
    Path("task.yaml").write_text(HEAD + fields)
    model = ExampleModel()
    run("a", model=model, task="task.yaml")
    assert "Be brief" in model.prompts[0]
    assert "HINT" not in "".join(model.prompts)


def test_coverage_is_not_guessed_from_capped_evidence(rlm_cli, run):
    Path("corpus").mkdir()
    Path("corpus/a.txt").write_text("repair\n" * 500)
    Path("corpus/b.txt").write_text("nothing\n")
    Path("task.yaml").write_text(HEAD + "relevant_sources: [a, b]")
    run("a", "repl", ScriptedModel(["```python\nFINAL(len(grep('repair')))\n```"]), "task.yaml", "corpus")
    figures = compared(rlm_cli, "a", "a")["runs"][0]
    assert (figures["status"], figures["evidence_coverage"]) == ("answered", None)


def test_a_used_folder_is_never_overwritten(run):
    Path("a").mkdir()
    Path("a/notes.txt").write_text("mine")
    assert run("a").exit_code == 2
    assert [path.name for path in Path("a").iterdir()] == ["notes.txt"]


def test_a_failed_run_is_recorded_and_compares_as_not_available(rlm_cli, run):
    assert run("a", model=ScriptedModel([RLMError("No route.")])).exit_code == 1
    assert {path.name for path in Path("a").iterdir()} == FILES
    assert "No route." in rlm_cli("trace", "a").stdout
    assert "| Claim support rate | n/a | n/a |" in rlm_cli("compare", "a", "a", "--markdown").stdout
    assert compared(rlm_cli, "a", "a")["runs"][0]["trace_completeness"] == pytest.approx(2 / 6)


def test_compare_warns_of_each_difference_but_the_mode(rlm_cli, run):
    shutil.copytree(CORPUS, "changed")
    Path("changed/survey.md").write_text("Withdrawn.\n")
    Path("task.yaml").write_text(HEAD + "expected_answer: 48200")
    run("a")
    run("b", "recursive")
    run("c", model=ExampleModel(name="another"), task="task.yaml", corpus="changed")
    assert compared(rlm_cli, "a", "b")["warnings"] == []
    shown = rlm_cli("compare", "a", "c")
    assert all(words in shown.stderr for words in ("tasks differ", "survey.md", "models differ"))
    assert ["Correctness", "n/a", "right"] in [line.split() for line in shown.stdout.splitlines()]


def test_a_replay_refuses_changed_files(rlm_cli, run):
    shutil.copytree(CORPUS, "corpus")
    run("a", corpus="corpus")
    Path("corpus/survey.md").write_text("Withdrawn.\n")
    assert "corpus has changed" in rlm_cli("trace", "a", "--replay").stderr
    assert "no reply for" in rlm_cli("trace", "a/trace.jsonl", "--replay", "--corpus", "corpus").stderr
    assert rlm_cli("trace", "a", "--replay", "--corpus", CORPUS).exit_code == 0


def test_a_replay_tells_when_the_result_differs(rlm_cli, run):
    run("a")
    *events, finish = read_lines("a/trace.jsonl")
    finish["result"]["answer"] = "Nothing."
    Path("a/trace.jsonl").write_text("".join(json.dumps(event) + "\n" for event in [*events, finish]))
    again = rlm_cli("trace", "a", "--replay")
    assert (again.exit_code, "differs from the recorded run in: answer" in again.stderr) == (1, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a task"),
        ("id: a\ntitle: b\n", "question: Field required"),
        ("id: a\ntitle: b: c\n", "line 2: not valid YAML"),
        (HEAD + "relevant_sources: [minutes.md]", "'minutes.md' is not in the corpus"),
    ],
)
def test_a_bad_task_gets_one_line_and_no_folder(run, text, message):
    Path("task.yaml").write_text(text)
    done = run("a", task="task.yaml")
    [line] = done.stderr.splitlines()
    assert (done.exit_code, message in line, Path("a").exists()) == (1, True, False)


def test_a_task_is_read_as_it_was_typed(tmp_path):
    fields = "Constraints:\n  - Tone: plain\nexpected_answer: [no, 2024-01-31]\nrelevant_sources: Survey\n"
    (tmp_path / "task.yaml").write_text(HEAD + fields, encoding="utf-16", newline="\r\n")
    task = load_task(tmp_path / "task.yaml")
    assert (task.id, task.constraints, task.expected_answer) == ("7", ["Tone: plain"], ["no", "2024-01-31"])
    assert task.relevant_among(["march/survey.md", "invoice.md"]) == {"march/survey.md"}


def test_a_recorded_run_allows_no_unsupported_claim(rlm_cli):
    class Naming(ExampleModel):
        def reply(self, prompt):
            return super().reply(prompt).replace("groups[0])", "groups[0] + ', paid by Oulu')")

    asked = rlm_cli("ask", "What did it cost?", CORPUS, model=Naming())
    recorded = rlm_cli("run", "--task", TASK, "--corpus", CORPUS, "--out", "run", model=Naming())
    assert (asked.exit_code, recorded.exit_code) == (0, 4)
    assert "Oulu" in asked.stderr and "Oulu" in recorded.stderr
