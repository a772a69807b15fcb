import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.front.support import rlm

ROOT = Path(__file__).parents[2]
COMMANDS = re.findall(r"^rlm (exec .*)", (ROOT / "docs/tables.md").read_text(encoding="utf-8"), re.M)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_of_the_manual_runs(command, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/files", tmp_path / "files"))
    done = rlm(*shlex.split(command))
    assert done.exit_code == 0, done.output
    assert done.stdout.strip() not in ("", "0", "[]")
