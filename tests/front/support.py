import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from click.testing import CliRunner

from rlm.cli import main
from rlm.models.protocol import Reply
from tests.support.scripts import ANSWER


def rlm(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, prog_name="rlm")


def write_stores(count):
    """Files whose answers differ, and those answers by file."""
    Path("stores").mkdir()
    answers = {f"stores/{n:02}.txt": 1000 + 7 * n for n in range(count)}
    for name, answer in answers.items():
        Path(name).write_text(f"Seed store\nSACKS_BARLEY: {answer - 450}\nSACKS_OATS: 450\n")
    return answers


def sandbox_workers():
    found = []
    for child in psutil.Process().children():
        try:
            if "rlm_sandbox.worker" in " ".join(child.cmdline()):
                found.append(child)
        except psutil.NoSuchProcess:
            continue
    return found


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@dataclass
class GatedModel:
    """Can be pickled. It marks each call in a folder, and answers once the file `open` is there."""

    folder: Path
    name = "gated"

    def complete(self, request):
        (self.folder / f"call-{psutil.Process().pid}-{time.monotonic_ns()}").touch()
        wait_until((self.folder / "open").exists)
        return Reply(ANSWER)
