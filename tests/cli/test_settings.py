import pytest

from rlm.config.loading import load_settings
from rlm.config.options import Limits
from rlm.errors import UsageError


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "rlm.toml"


def test_flag_beats_variable_beats_file_beats_default(config, monkeypatch):
    config.write_text('model = "file"\nsub-model = "file"\nmax_turns = 3\n[limits]\ntimeout = 5', "utf-8-sig")
    monkeypatch.setenv("RLM_MODEL", "variable")
    monkeypatch.setenv("RLM_MAX_TURNS", "4")
    monkeypatch.setenv("RLM_HEAL", "no")
    monkeypatch.setenv("RLM_SUB_MODEL", "")
    settings = load_settings(model="flag", max_turns=None, limits=Limits(max_depth=2))
    assert (settings.model, settings.sub_model, settings.heal, settings.mode) == (
        "flag",
        "file",
        False,
        "repl",
    )
    assert settings.limits == Limits(max_turns=4, timeout=5, max_depth=2)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("max_turn = 3", "max_turn in rlm.toml. Did you mean max_turns?"),
        ("timeout = -1", "-1 for timeout in rlm.toml"),
        ("model = ", "Cannot read rlm.toml"),
        ("version = 2", "upgrade"),
    ],
)
def test_a_bad_file_names_the_cause(config, text, told):
    config.write_text(text)
    with pytest.raises(UsageError) as raised:
        load_settings()
    assert told in str(raised.value)


def test_a_bad_variable_is_named(config, monkeypatch):
    monkeypatch.setenv("RLM_MAX_TURNS", "many")
    with pytest.raises(UsageError, match="'many' for RLM_MAX_TURNS"):
        load_settings()
