"""Files in `v1` were written by the first release, with a scripted model. Every later one must open them."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import rlm
from rlm.cli import main
from rlm.config.loading import load_settings
from rlm.models.profiles import profile_for
from rlm.testing import ScriptedModel
from tests.support.scripts import fenced

QUESTION = "How many sacks were ground?"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in a copy of the stored files, and checks that no model was needed."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "v1", tmp_path / "v1"))
    model = ScriptedModel(["unused"])
    monkeypatch.setattr("rlm.models.resolve.open_embedded", lambda *_: model)

    def run(*words):
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert (result.exit_code, model.requests) == (0, []), result.output
        return result.stdout

    return run


@pytest.mark.parametrize("stored", ["trace.jsonl", "run"])
def test_a_trace_and_a_run_folder_open(cli, stored):
    assert "430" in cli("trace", stored)
    cli("trace", stored, "--html", "page.html")
    assert "Sacks ground: 430" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "words",
    [
        "run",
        "trace.jsonl --corpus mill.txt",
        "turns.jsonl --corpus mill.txt",
        "small.jsonl --corpus sacks.csv",
    ],
)
def test_a_trace_replays_although_the_prompts_have_changed(cli, words):
    assert cli("trace", *words.split(), "--replay") == "430\n"


@pytest.mark.parametrize(
    ("trace", "message"),
    [
        ("trace.jsonl", "differs from the recorded run in: answer, value"),
        # Its sub-call was asked of the old line, and the reply to that must not stand for the new one.
        ("turns.jsonl", "has no reply for"),
    ],
)
def test_such_a_replay_still_fails_on_changed_files(cli, trace, message):
    Path("mill.txt").write_text("Sacks ground: 12\n")
    done = CliRunner().invoke(main, ["trace", trace, "--replay", "--corpus", "mill.txt"])
    assert done.exit_code == 1 and message in done.stderr.splitlines()[-1]


def test_a_kept_reply_is_not_paid_for_again(cli, monkeypatch):
    monkeypatch.setenv("RLM_CACHE_DIR", "cache")
    model = ScriptedModel([fenced('FINAL(int(llm_query("Copy the figure: " + grep("ground")[0].line)))')])
    assert rlm.analyze(QUESTION, "mill.txt", model, cache=True).value == 430
    assert len(model.requests) == 1


def test_run_folders_are_compared(cli):
    assert "right" in cli("compare", "run", "run")


@pytest.mark.parametrize("stored", ["batch.jsonl", "batch.csv"])
def test_a_finished_batch_resumes_with_its_rows(cli, stored):
    before = Path(stored).read_text()
    cli("batch", QUESTION, "mill.txt", "--out", stored)
    assert Path(stored).read_text() == before


def test_an_eval_folder_keeps_its_scores(cli):
    [score] = json.loads(cli("eval", "tasks.jsonl", "--out", "eval", "--json"))["results"]
    assert (score["outcome"], score["answer"]) == ("right", "430")


def test_a_config_and_a_profile_load(cli):
    Path("settings.toml").rename("rlm.toml")
    assert load_settings().limits.max_turns == 5
    profile = profile_for("any", "profile.toml")
    assert (profile.is_small, profile.window) == (True, 4096)
