import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from rlm.cli import main
from rlm.cli.display import show_result
from rlm.models.profiles import profile_for
from rlm.records import Alternative, Result
from rlm.testing import ScriptedModel
from tests.support.scripts import ANSWER, QUESTION, SUM, TEXT, TOTAL, fenced

ASK = ("ask", QUESTION, "store.txt")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("store.txt").write_text(TEXT)


@pytest.fixture
def script(monkeypatch):
    """Stand a scripted model in for whichever one a command asks for."""

    def play(*replies):
        model = ScriptedModel(replies)
        monkeypatch.setattr("rlm.models.roles.resolve_model", lambda *_: (model, profile_for(model.name)))
        return model

    return play


def rlm(*arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, prog_name="rlm", **options)


def test_the_answer_alone_goes_to_stdout(script):
    script(ANSWER)
    done = rlm(*ASK)
    assert (done.exit_code, done.stdout) == (0, f"{TOTAL}\n")
    assert "store.txt:2: SACKS_BARLEY" in done.stderr


def test_verbose_shows_repairs_code_and_output(script):
    script(fenced("print(context.split()[0].upper()"), ANSWER)
    done = rlm("ask", QUESTION, "-", "--verbose", input=TEXT)
    assert done.stdout == f"{TOTAL}\n"
    assert all(part in done.stderr for part in ("repair: added )", ".upper())", "| SEED"))


@pytest.mark.parametrize(
    ("replies", "status", "exit_code"),
    [
        ([fenced('print(grep("rye"))'), "FINAL(None)"], "not_found", 3),
        (["Hmm."], "stuck", 3),
        ([fenced("print(context)"), "FINAL(98765)"], "answered", 4),
    ],
)
def test_exit_status_without_an_allowed_answer(script, replies, status, exit_code):
    script(*replies)
    done = rlm(*ASK)
    assert (done.exit_code, done.stdout) == (exit_code, "")
    script(*replies)
    assert json.loads(rlm(*ASK, "--json").stdout)["status"] == status


@pytest.mark.parametrize(
    ("arguments", "exit_code", "told"),
    [
        (("ask", QUESTION, "missing.txt"), 1, "missing.txt"),
        (("ask", QUESTION, "empty.txt"), 1, "empty"),
        (("ask", QUESTION, "binary.dat"), 1, "binary"),
        (("ask", QUESTION), 2, "PATH"),
        ((*ASK, "--max-turns", "0"), 2, "max_turns"),
        ((*ASK, "--mode", "fast"), 2, "--mode"),
        ((*ASK, "--schema", "store.txt"), 2, "schema"),
        ((*ASK, "--trace", "store.txt"), 2, "not a trace"),
        (("chat", "-"), 2, "stdin"),
        (("aks",), 2, "aks"),
    ],
)
def test_bad_input_ends_in_one_line(script, arguments, exit_code, told):
    script(ANSWER)
    Path("empty.txt").touch()
    Path("binary.dat").write_bytes(bytes(range(256)) * 8)
    done = rlm(*arguments)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (exit_code, "", 1)
    assert told in done.stderr


def test_a_documents_escape_sequences_and_markup_stay_text(script):
    Path("store.txt").write_text("Keeper: \x1b[2J[bold]Ines[/x]\n")
    script(fenced('print(context)\nFINAL(grep("Keeper")[0].line)'))
    done = rlm(*ASK, "--verbose", color=True)
    assert "\x1b[2J" not in done.stdout + done.stderr
    assert "[bold]Ines[/x]" in done.stdout


def test_dry_run_calls_nothing(script):
    model = script(ANSWER)
    done = rlm(*ASK, "--dry-run")
    assert (done.exit_code, model.requests) == (0, [])
    assert QUESTION in done.stdout


def test_schema_file(script):
    script(ANSWER, fenced(f"FINAL([{SUM}])"))
    Path("schema.json").write_text('{"type": "array"}')
    assert json.loads(rlm(*ASK, "--schema", "schema.json").stdout) == [TOTAL]


def test_exec_goes_on_after_a_failed_cell():
    done = rlm("exec", "store.txt", "--json", "-c", "n = 2\nprint(n)", "-c", "n / 0", "-c", "FINAL(n)")
    first, second, third = json.loads(done.stdout)
    assert done.exit_code == 1
    assert list(first) == ["stdout", "error", "value", "seconds"]
    assert (first["stdout"], first["error"], first["value"], third["value"]) == ("2\n", None, None, 2)
    assert "ZeroDivisionError" in second["error"]


def test_the_code_of_a_result_replays_under_exec(script):
    script(fenced(f"n = {SUM}\nprint(n)"), fenced("n / 0"), "FINAL_VAR(n)")
    code = json.loads(rlm(*ASK, "--json").stdout)["code"]
    assert json.loads(rlm("exec", "store.txt", "--json", "-c", code).stdout)[0]["value"] == TOTAL


def test_chat_keeps_variables(script):
    script(fenced(f"n = {SUM}\nFINAL(n)"), "FINAL(n * 2)")
    done = rlm("chat", "store.txt", input=f"{QUESTION}\n\nAnd twice that?\nexit\nNever asked?\n")
    assert (done.exit_code, done.stdout) == (0, f"{TOTAL}\n{2 * TOTAL}\n")


@pytest.mark.parametrize(("typed", "offered"), [("rlm ch", "chat"), ("rlm ask --max-tu", "--max-turns")])
def test_completion(typed, offered):
    words = {"_RLM_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert rlm(env=words).stdout.split() == [f"plain,{offered}"]
    assert "_RLM_COMPLETE" in rlm("completion", "zsh").stdout


def test_help_loads_no_engine():
    command = [sys.executable, "-X", "importtime", "-m", "rlm", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "ask" in done.stdout
    assert not any(name in done.stderr for name in ("pydantic", "rich", "litellm", "rlm.api"))


def test_ctrl_c_ends_in_one_line_and_leaves_no_worker():
    command = [sys.executable, "-m", "rlm", "exec", "store.txt", "-c", "print(1)", "-c", "while True: pass"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background ignores SIGINT, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "1\n"
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("rlm: Interrupted.\n", 130)
    assert workers and not psutil.wait_procs(workers, timeout=5)[1]


def test_a_warning_is_shown_and_strict_holds_the_answer_back(script):
    script(fenced(f"FINAL({SUM} * 7)"))
    done = rlm(*ASK)
    assert (done.exit_code, done.stdout) == (0, f"{TOTAL * 7}\n")
    assert "Warning: An assumption of the model, not from the files: 7." in done.stderr
    assert len(json.loads(rlm(*ASK, "--json").stdout)["warnings"]) == 1
    held = rlm(*ASK, "--strict")
    assert (held.exit_code, held.stdout) == (4, "")
    assert held.stderr.count(str(TOTAL * 7)) == held.stderr.count("An assumption") == 1


def test_a_held_back_draft_is_shown_once_without_advice_for_the_model(script):
    script(fenced("print(context)"), 'FINAL("The keeper has 98765 sacks.")')
    done = rlm(*ASK)
    assert done.stderr.count("The keeper has") == 1 and "FINAL" not in done.stderr


def test_the_readings_of_a_held_back_answer_are_listed(capsys):
    readings = [Alternative(value=value, method=f"ran query {value}", code="") for value in (12, 30)]
    show_result(
        Result(status="answered", decision="revise", draft="12", alternatives=readings), as_json=False
    )
    assert " ".join(capsys.readouterr().err.split()).endswith("1. 12 ran query 12 2. 30 ran query 30")
