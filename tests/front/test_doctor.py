import json
from pathlib import Path

import pytest
from huggingface_hub import HfApi, constants

from rlm.cli import doctor_checks as doctor
from rlm.models.embedded.catalog import DEFAULT, converted_path
from rlm.models.failures import FatalModelError
from rlm.models.profiles import profile_for
from rlm.testing import ScriptedModel
from rlm_sandbox import Sandbox
from tests.front.support import rlm


@pytest.fixture(autouse=True)
def no_hub(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(HfApi, "model_info", lambda *_, **__: pytest.fail("The doctor asked the hub."))


def examine(*flags):
    run = rlm("doctor", "--json", *flags)
    return run.exit_code, {finding["subject"]: finding for finding in json.loads(run.stdout)}


@pytest.mark.parametrize("flags", [(), ("--model", "hf:some/model")])
def test_a_model_that_is_not_downloaded_is_a_warning(flags):
    run = rlm("doctor", *flags)
    assert run.exit_code == 0 and "not downloaded yet" in run.stdout and "language, process" in run.stdout


@pytest.mark.parametrize(("start", "state", "status"), [(b"GGUF", "ok", 0), (b"<htm", "failed", 1)])
def test_the_cached_default_is_found_and_looked_at(start, state, status):
    path = converted_path(DEFAULT)
    path.parent.mkdir()
    path.write_bytes(start + bytes(2_000_000))
    exit_code, found = examine()
    assert (exit_code, found["model"]["state"]) == (status, state)
    assert "models 2 MB" in found["cache"]["detail"]


@pytest.mark.parametrize(
    ("reply", "words"), [("OK", "replies"), (FatalModelError("Start the server."), "Start the")]
)
def test_a_served_model_is_called_once(monkeypatch, reply, words):
    model = ScriptedModel([reply])
    monkeypatch.setattr(doctor, "resolve_model", lambda *_: (model, profile_for(model.name)))
    exit_code, found = examine("--model", "openai/mock")
    assert words in found["model"]["detail"] and len(model.requests) == 1
    assert exit_code == (reply != "OK")


def test_a_missing_wall_and_a_broken_cache_each_get_a_remedy(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("RLM_CACHE_DIR", "file/cache")
    monkeypatch.setattr(Sandbox, "walls", ["language", "process", "rlimits", "seccomp"])
    exit_code, found = examine()
    assert exit_code == 1 and "RLM_CACHE_DIR" in found["cache"]["remedy"]
    assert found["sandbox"]["state"] == "warning" and "Landlock" in found["sandbox"]["remedy"]


def test_a_hub_model_is_not_fetched_when_a_server_is_named_too():
    exit_code, found = examine("--model", "hf:some/model", "--api-base", "http://localhost:1/v1")
    assert exit_code == 0 and "not downloaded yet" in found["model"]["detail"]
