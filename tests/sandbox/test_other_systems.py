"""The paths that macOS and Windows take, reached by taking away what they lack. Neither is really run."""

import os
import sys
from types import SimpleNamespace

import pytest

from rlm.ingest.loader import Document, load
from rlm_sandbox import Sandbox, SandboxError, process
from rlm_tools.documents import shared

WITHOUT = {
    "darwin": """
import resource
def setrlimit(kind, limits, real=resource.setrlimit):
    if kind == resource.RLIMIT_AS:
        raise ValueError("current limit exceeds maximum limit")
    real(kind, limits)
resource.setrlimit = setrlimit
""",
    "win32": "del confine.resource, signal.setitimer, signal.SIGKILL, os.uname, os.fork",
}
MAIN = (
    "import os, signal, sys\nfrom rlm_sandbox import confine, worker\nsys.platform = {!r}\n{}\nworker.main()"
)


@pytest.fixture(params=WITHOUT)
def system(request, monkeypatch):
    command = (*process._COMMAND[:-1], MAIN.format(request.param, WITHOUT[request.param]))
    monkeypatch.setattr(process, "_COMMAND", command)
    for module in (process, shared):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform=request.param, path=sys.path))
    monkeypatch.delattr(os, "memfd_create", raising=False)
    monkeypatch.setattr(shared, "SHARED_FROM_BYTES", 1)
    return request.param


@pytest.fixture
def corpus(system):
    return load(Document("port,fee\nOslo,5\nRiga,7\n", "fees.csv")).corpus


def test_cells_run_and_are_stopped(system, corpus):
    with Sandbox(corpus) as sandbox:
        assert sandbox.walls == ["language", "process"]
        assert sandbox.run("FINAL([table().sum('fee'), len(grep('Oslo'))])").value == [12, 1]
        assert "not available" in sandbox.run("import os").error
        stopped = sandbox.run("while True: pass", timeout=0.2)
        assert "TimeoutError" in stopped.error and (stopped.restarted or system == "darwin")
        assert sandbox.run("FINAL(len(context.split()))").value == 3


def test_the_host_watches_the_memory_that_the_system_does_not_cap(corpus):
    with Sandbox(corpus, memory_mb=64) as sandbox:
        result = sandbox.run("import time\nkept = [b'x' * 2**20 * 200]\ntime.sleep(25)")
        assert "MemoryError" in result.error and "64 MB" in result.error
        assert sandbox.run("FINAL(1)").value == 1


def test_isolation_that_is_required_says_what_to_use(corpus):
    with pytest.raises(SandboxError, match="container"), Sandbox(corpus, require_isolation=True) as sandbox:
        sandbox.start()
