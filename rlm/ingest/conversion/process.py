"""Starts the converting process, and ends it when a file takes too much memory or time."""

import json
import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from rlm.ingest import limits
from rlm.ingest.limits import MB, Unreadable

# Most files are done before the first poll, so watching them costs nothing.
_POLL_SECONDS = 0.2
_CRASHED = "its reader crashed; the file is damaged, or needs more memory than there is"


class Converter:
    """One process converts every file of a load. It starts on first use, and again after a crash or kill."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, form: str, data: bytes) -> dict[str, Any]:
        process = self._process = self._process or _start()
        lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_exchange, args=(process, form, data, lines), daemon=True).start()
        try:
            reply: dict[str, Any] = json.loads(_wait(process, lines, len(data)))
        except BaseException:
            self.close()
            raise
        if "error" in reply:
            raise Unreadable(reply["error"])
        return reply

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # Closing flushes to a pipe that is broken by then.
                process.kill()
            process.wait()


def _start() -> "subprocess.Popen[bytes]":
    # The process must find rlm and the libraries where this one did, and nothing in the working directory.
    paths = [str(Path(__file__).parents[3]), *filter(os.path.isabs, sys.path)]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "rlm.ingest.conversion.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"},
    )


def _exchange(
    process: "subprocess.Popen[bytes]", form: str, data: bytes, lines: "queue.SimpleQueue[bytes]"
) -> None:
    """Sends the file, then queues each progress line and last the reply, or b"" if the process died."""
    assert process.stdin and process.stdout
    try:
        process.stdin.write(f"{form} {len(data)}\n".encode())
        process.stdin.write(data)
        process.stdin.flush()
        while (line := process.stdout.readline()) == b"\n":
            lines.put(line)
    except (OSError, ValueError):
        line = b""
    lines.put(line if line.endswith(b"\n") else b"")


def _wait(process: "subprocess.Popen[bytes]", lines: "queue.SimpleQueue[bytes]", size: int) -> bytes:
    """The worker's reply. Raises if the worker goes over its limit of memory or time.

    Memory is polled, since only Linux enforces a cap. Time is CPU time, so a busy machine fails no file.
    """
    max_bytes = limits.CONVERTER_BYTES + limits.CONVERTER_BYTES_PER_BYTE * size
    max_seconds = limits.CONVERTER_SECONDS + limits.CONVERTER_SECONDS_PER_MB * size / MB
    step_began = None
    next_poll = time.monotonic() + _POLL_SECONDS
    while True:
        with suppress(queue.Empty):
            line = lines.get(timeout=_POLL_SECONDS)
            if not line:
                raise Unreadable(_CRASHED)
            if line != b"\n":
                return line
            step_began = None
        if time.monotonic() < next_poll:
            continue
        next_poll = time.monotonic() + _POLL_SECONDS
        memory, seconds = _usage(process.pid)
        if step_began is None:
            step_began = seconds
        if memory > max_bytes:
            raise limits.over_limit("the memory that reading it takes", max_bytes)
        if seconds - step_began > max_seconds:
            raise Unreadable(f"reading it takes over the limit of {max_seconds:.0f} s; split it")


def _usage(pid: int) -> tuple[int, float]:
    import psutil  # Slow to import, and this happens while waiting anyway.

    try:
        started = psutil.Process(pid)
        # On Windows, a virtual environment's python.exe only launches the real one.
        family = [started, *started.children()] if sys.platform == "win32" else [started]
        memory = sum(each.memory_info().rss for each in family)
        return memory, sum(sum(each.cpu_times()[:2]) for each in family)
    except psutil.Error:  # It has just died, which the pipe will tell.
        return 0, 0.0
