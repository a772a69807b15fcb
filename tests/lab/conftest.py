import pytest
from click.testing import CliRunner

from rlm.cli import main


@pytest.fixture
def rlm_cli(monkeypatch, tmp_path):
    """Runs the command line in an empty folder, with `model` in place of the embedded one."""
    monkeypatch.chdir(tmp_path)

    def run(*args, model=None):
        def open_embedded(*_):
            assert model, "this command must need no model"
            run.models_opened += 1
            return model

        monkeypatch.setattr("rlm.models.resolve.open_embedded", open_embedded)
        return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)

    run.models_opened = 0
    return run
