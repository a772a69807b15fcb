"""The worker process as the host sees it: its start, its deadline and its end."""

import contextlib
import math
import os
import queue
import signal
import subprocess
import sys
import threading
import time

import rlm_tools
from rlm_sandbox.protocol import Channel
from rlm_sandbox.results import SandboxError

# How long a cell may take to heed the stop signal before its process is killed.
GRACE_SECONDS = 0.5
_TICK_SECONDS = 0.04
# Collecting garbage during the imports would only slow the start.
_MAIN = "import gc; gc.disable(); from rlm_sandbox.worker import main; main()"
_COMMAND = (sys.executable, "-P", "-S", "-c", _MAIN)


def _environment() -> dict[str, str]:
    """Only what the interpreter needs to start. Keys and other secrets stay with the host."""
    # The worker runs no `.pth` file, so an editable install has to be put on its path.
    roots = [os.path.dirname(os.path.dirname(file)) for file in (__file__, rlm_tools.__file__)]
    needed = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME")
    return {name: os.environ[name] for name in needed if name in os.environ} | {
        "PYTHONPATH": os.pathsep.join(path for path in (*sys.path, *roots) if os.path.isabs(path)),
        "PYTHONUTF8": "1",
        # A script gives the same value again only if sets keep their order and dates their zone.
        "PYTHONHASHSEED": "0",
        "TZ": "UTC0",
        "OPENBLAS_NUM_THREADS": "1",
    }


def _memory_of(pid: int) -> int:
    import psutil  # Slow to import, and Linux has no need of it.

    try:
        worker = psutil.Process(pid)
        # On Windows, a virtual environment's python.exe only launches the real one.
        return sum(each.memory_info().rss for each in (worker, *worker.children()))
    except psutil.Error:
        return 0


class WorkerProcess:
    """A worker, and a thread that signals it, and at last kills it, once its time is up."""

    def __init__(self, descriptors: list[int]) -> None:
        self._descriptors = descriptors
        self._deadline = math.inf
        self._deadline_lock = threading.Lock()  # so that no signal for one cell reaches the next
        self.out_of_time = self.out_of_memory = False
        self._most_memory = math.inf
        self._closed = threading.Event()
        started: queue.SimpleQueue[subprocess.Popen[bytes] | OSError] = queue.SimpleQueue()
        self._watchdog = threading.Thread(
            target=self._watch, args=(started,), name="rlm-sandbox", daemon=True
        )
        try:
            self._watchdog.start()
            process = started.get()
        except BaseException:
            self._closed.set()
            raise
        if isinstance(process, OSError):
            raise SandboxError(f"The sandbox could not start: {process}") from process
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._errors = process.stderr
        self.channel = Channel(process.stdout, process.stdin)

    def _watch(self, started: "queue.SimpleQueue[subprocess.Popen[bytes] | OSError]") -> None:
        # Linux kills the worker when the *thread* that started it ends, so it has to be this one.
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(
                _COMMAND,
                pass_fds=self._descriptors,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=_environment(),
                start_new_session=True,
            )
        except OSError as error:
            started.put(error)
            return
        started.put(process)
        with contextlib.suppress(OSError), process:  # closing flushes to a pipe that may be broken
            while not self._closed.wait(_TICK_SECONDS):
                if self._most_memory < math.inf and _memory_of(process.pid) > self._most_memory:
                    self.out_of_memory = True
                    process.kill()
                with self._deadline_lock:
                    late = time.monotonic() - self._deadline
                    if late > GRACE_SECONDS:
                        self.out_of_time = True
                        process.kill()
                    elif late > 0 and sys.platform != "win32":
                        process.send_signal(signal.SIGINT)
            process.kill()
            process.wait()

    def watch_memory(self, more_bytes: int) -> None:
        """For a system that enforces no cap: kill the worker once it has grown by this much."""
        self._most_memory = _memory_of(self.pid) + more_bytes

    def start_clock(self, seconds: float) -> None:
        with self._deadline_lock:
            self._deadline = time.monotonic() + seconds

    def stop_clock(self) -> float:
        """The seconds that were left."""
        with self._deadline_lock:
            left, self._deadline = self._deadline - time.monotonic(), math.inf
        return left

    def expire(self) -> None:
        """If the clock runs, time is up."""
        with self._deadline_lock:
            if self._deadline < math.inf:
                self._deadline = min(self._deadline, time.monotonic())

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def exit_status(self) -> int | None:
        """None while the worker lives; negative if a signal ended it."""
        return self._process.poll()

    def last_error_line(self) -> str:
        """The last line that a worker which failed to start wrote to stderr."""
        self._process.kill()
        try:
            lines = self._errors.read(2**16).decode(errors="replace").strip().splitlines()
        except ValueError:  # closed by another thread
            return ""
        return lines[-1] if lines else ""

    def close(self) -> None:
        """Kill the worker, reap it and close its pipes."""
        self._closed.set()
        if threading.current_thread() is not self._watchdog:  # the garbage collector may call from there
            self._watchdog.join()
