"""The host against workers that misbehave, and what it tells a worker."""

import io
import json
import sys

import psutil
import pytest

from rlm_sandbox import Sandbox, SandboxError, process
from rlm_sandbox.protocol import MAX_MESSAGE_BYTES, Channel, ChannelError

READY = {"kind": "ready", "walls": ["language", "process"], "names": ["grep"]}
DONE = {"kind": "done", "tail": "", "omitted": 0, "final": True, "value": 1, "notes": [], "tool_uses": []}
DONE |= {"variables": [], "error": None, "error_line": None, "final_line": 1, "memory": None}
DONE |= {"cited": [], "caveats": [], "printers": []}


def frame(message):
    payload = message if isinstance(message, bytes) else json.dumps(message).encode()
    return len(payload).to_bytes(8) + payload


def receive(data):
    return Channel(io.BytesIO(data), io.BytesIO()).receive_checked("done")


@pytest.fixture
def fake_worker(monkeypatch):
    def install(*messages):
        data = b"".join(map(frame, messages))
        script = f"import os, time; os.write(1, {data!r}); time.sleep(60)"
        monkeypatch.setattr(process, "_COMMAND", (sys.executable, "-S", "-c", script))

    return install


def test_valid_message_is_accepted_without_lone_surrogates():
    assert receive(frame(DONE | {"tail": "\ud800"})) == DONE | {"tail": "?"}


@pytest.mark.parametrize(
    "data",
    [
        (MAX_MESSAGE_BYTES + 1).to_bytes(8),
        frame(DONE)[:-1],
        frame(b"\xff"),
        frame(b"[" * 100_000),
        frame([]),
        frame(READY),
        frame({"kind": ["done"]}),
        frame({"kind": "done"}),
        frame(DONE | {"omitted": True}),
        frame(DONE | {"value": [float("nan")]}),
        frame(DONE | {"value": json.loads("[" * 200 + "]" * 200)}),
        frame(DONE | {"tool_uses": [[["grep", "", ["1"], 1, False], [1, 0, 1, 5]]]}),
    ],
    ids=len,
)
def test_invalid_message_is_rejected(data):
    with pytest.raises(ChannelError):
        receive(data)


@pytest.mark.parametrize(
    "message",
    [
        b"junk",
        {"kind": "call", "name": "other", "args": [], "kwargs": {}},
        {"kind": "output", "text": "x" * 50_001},
    ],
    ids=["junk", "call", "flood"],
)
def test_worker_that_breaks_the_protocol_is_killed(corpus, fake_worker, message):
    fake_worker(READY, message, DONE)
    with Sandbox(corpus) as sandbox:
        sandbox.start()
        pid = sandbox.pid
        result = sandbox.run("1")
        assert (result.restarted, result.final) == (True, False)
        assert not psutil.pid_exists(pid)


def test_require_isolation_refuses_without_the_kernels_wall(corpus, fake_worker):
    fake_worker(READY, DONE)
    with Sandbox(corpus) as sandbox:
        assert sandbox.run("1").final
    with Sandbox(corpus, require_isolation=True) as sandbox:
        with pytest.raises(SandboxError, match="isolation is required"):
            sandbox.run("1")
        assert sandbox.pid is None


def test_failed_start_names_the_cause(corpus, monkeypatch):
    monkeypatch.setattr(process, "_COMMAND", (sys.executable, "-S", "-c", "import not_installed"))
    with pytest.raises(SandboxError, match="No module named 'not_installed'"):
        Sandbox(corpus).start()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_worker_has_no_keys_no_files_and_the_walls_that_it_claims(corpus, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    with Sandbox(corpus) as sandbox:
        sandbox.start()
        worker = psutil.Process(sandbox.pid)
        assert "SOME_API_KEY" not in worker.environ()
        assert (worker.open_files(), worker.num_fds(), worker.num_threads()) == ([], 5, 1)
        assert worker.rlimit(psutil.RLIMIT_CORE) == (0, 0)
        with open(f"/proc/{sandbox.pid}/status") as status:
            assert "seccomp" not in sandbox.walls or "Seccomp:\t2" in status.read()
