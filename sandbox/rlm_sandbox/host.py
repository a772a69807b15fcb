"""The host's side of the sandbox. It trusts nothing that the worker says."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from rlm_sandbox.process import WorkerProcess
from rlm_sandbox.protocol import OUTPUT_END_CHARS, ROOM_PER_DOCUMENT_BYTE, ChannelError, Message
from rlm_sandbox.results import Caveat, CellResult, HostFunctionError, SandboxError, ValueWithUse
from rlm_sandbox.table_server import TableServer
from rlm_sandbox.zones import read_rules
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.shared import SharedBytes
from rlm_tools.documents.source import Source
from rlm_tools.results.tool_use import MAX_RECORDED_LINES, ToolUse

HostFunctions = Mapping[str, Callable[..., Any]]

MAX_CODE_CHARS = 1_000_000
_START_SECONDS = 120
_START_ATTEMPTS = 3
_NAMES_SHOWN = 30


@dataclass
class _Cell:
    """A cell in flight. `escaped` is an exception of a host function, kept until the cell has ended."""

    code: str
    functions: HostFunctions
    timeout: float
    output: list[str] = field(default_factory=list)
    output_chars: int = 0
    escaped: BaseException | None = None


def _descriptor(source: Source) -> int | None:
    """A large source lies in sealed shared memory, which the worker maps instead of copying."""
    return source.data.descriptor if isinstance(source.data, SharedBytes) else None


class Sandbox:
    """Runs cells one after another in one worker process, in which their variables last."""

    def __init__(
        self,
        corpus: Corpus,
        timeout: float = 30,
        memory_mb: int = 1024,
        require_isolation: bool = False,
        on_progress: Callable[[str], None] | None = None,
    ) -> None:
        """`on_progress` is told how far a large table has been read, every few seconds."""
        self._corpus = corpus
        self._timeout = timeout
        self._memory_mb = memory_mb
        self._require_isolation = require_isolation
        self._worker: WorkerProcess | None = None
        self._walls: list[str] = []
        self._tool_names: list[str] = []
        self._variables: list[str] = []
        self._saved_memory: str | None = None  # opaque: only a worker decodes it
        self._lock = threading.RLock()
        self._in_cell = False
        self._interrupted = False
        self._closed = False
        self._tables = TableServer(corpus, on_progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def walls(self) -> list[str]:
        """The walls that stand, of: language, process, rlimits, landlock, seccomp."""
        if not self._walls:
            self.start()
        return list(self._walls)

    @property
    def names(self) -> list[str]:
        """The tools, and the variables that the next cell will find."""
        if not self._tool_names:
            self.start()
        return sorted({*self._tool_names, *self._variables})

    @property
    def pid(self) -> int | None:
        """The worker's process id, while there is a worker."""
        worker = self._worker
        return worker.pid if worker else None

    def start(self) -> None:
        """Start the worker and hand it the documents, unless that is done."""
        with self._lock:
            self._started()

    def run(
        self, code: str, host_functions: HostFunctions | None = None, timeout: float | None = None
    ) -> CellResult:
        """Run one cell, which may call `host_functions`. Their time does not count towards `timeout`."""
        if len(code) > MAX_CODE_CHARS:
            return CellResult(error=f"The cell has more than {MAX_CODE_CHARS:,} characters. Write less code.")
        with self._lock:
            self._interrupted = False
            lost = None
            if self._worker and self._worker.exit_status is not None:
                lost = f"The sandbox died before this cell. {self._discard_worker()}"
            cell = _Cell(code, host_functions or {}, self._timeout if timeout is None else timeout)
            worker = self._started()
            if taken := cell.functions.keys() & self._tool_names:
                raise SandboxError(f"`{min(taken)}` is the name of a built-in tool. Give yours another name.")
            result = self._run(worker, cell)
        if cell.escaped:
            raise cell.escaped
        return replace(result, restarted=True, notes=(lost, *result.notes)) if lost else result

    def interrupt(self) -> None:
        """Stop the running cell as a timeout would. Any thread may call this."""
        self._interrupted = True
        self._tables.stop()
        if self._in_cell and (worker := self._worker):
            worker.expire()

    def close(self) -> None:
        """End the worker for good. Any thread may call this."""
        self._closed = True
        self._tables.stop()
        self._discard_worker()

    def _started(self) -> WorkerProcess:
        attempts = 0
        while not self._closed:
            if self._worker:
                return self._worker
            descriptors = map(_descriptor, self._corpus.sources)
            worker = self._worker = WorkerProcess([fd for fd in descriptors if fd is not None])
            weakref.finalize(self, worker.close)
            attempts += 1
            try:
                self._load(worker)
            except ChannelError as error:
                reason = worker.last_error_line()
                self._discard_worker()
                # A worker that died without a word was killed from outside; another may fare better.
                if reason or worker.out_of_time or attempts == _START_ATTEMPTS:
                    raise SandboxError(f"The sandbox could not start: {reason or error}") from error
            except BaseException:
                self._discard_worker()
                raise
        self._discard_worker()
        raise SandboxError("The sandbox is closed.")

    def _load(self, worker: WorkerProcess) -> None:
        sources = self._corpus.sources
        worker.start_clock(_START_SECONDS)
        worker.channel.send(
            "load",
            host_pid=os.getpid(),
            memory_mb=self._memory_mb,
            memory=self._saved_memory,
            sources=[
                (each.name, len(each.data), _descriptor(each), each.kind, each.origins) for each in sources
            ],
            block_sizes=self._corpus.block_sizes,
        )
        for source in sources:
            if not isinstance(source.data, SharedBytes):
                worker.channel.send_bytes(source.data)
        ready = worker.channel.receive_checked("ready")
        worker.stop_clock()
        if self._require_isolation and "seccomp" not in ready["walls"]:
            raise SandboxError(
                "Kernel isolation is required, but this system offers no seccomp filter "
                "(it needs Linux on x86-64 or ARM64): run rlm in a Linux container, or in WSL 2."
            )
        if "rlimits" not in ready["walls"]:
            worker.watch_memory(self._memory_mb * 2**20 + ROOM_PER_DOCUMENT_BYTE * self._corpus.size)
        self._walls, self._tool_names = ready["walls"], ready["names"]

    def _discard_worker(self) -> str:
        """Kill the worker, and say what goes with it."""
        worker, self._worker = self._worker, None
        if worker:
            worker.close()
        names, self._variables = self._variables, []
        shown = ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
        return (
            "It restarts with the documents, and with `memory` as the last finished cell left it. "
            f"All other variables, functions and imports are gone{': ' if names else ''}{shown}."
        )

    def _run(self, worker: WorkerProcess, cell: _Cell) -> CellResult:
        began = time.monotonic()
        self._in_cell = True
        try:
            done = self._converse(worker, cell)
        except ChannelError as error:
            loss = self._discard_worker()
            return CellResult(
                stdout="".join(cell.output),
                error=f"{self._cause_of_death(worker, cell, error)} {loss}",
                seconds=time.monotonic() - began,
                restarted=True,
            )
        except BaseException:  # such as Ctrl-C: the pipes may hold half a message
            self._discard_worker()
            raise
        finally:
            self._in_cell = False
        self._variables = done["variables"]
        if done["memory"] is not None:
            self._saved_memory = done["memory"]
        omitted = max(done["omitted"], 0)
        gap = f"\n[... {omitted:,} characters omitted ...]\n" if omitted else ""
        return CellResult(
            stdout="".join(cell.output) + gap + done["tail"][-OUTPUT_END_CHARS:],
            omitted=omitted,
            error="The cell was interrupted." if self._interrupted and done["error"] else done["error"],
            error_line=done["error_line"],
            final=done["final"],
            value=done["value"],
            final_line=done["final_line"],
            seconds=time.monotonic() - began,
            notes=tuple(done["notes"]),
            tool_uses=tuple(self._record_use(*fields) for fields, _ in done["tool_uses"]),
            positions=tuple(tuple(position) for _, position in done["tool_uses"]),
            printers=tuple(map(tuple, done["printers"])),
            cited=self._real_lines(done["cited"]),
            caveats=tuple(Caveat(text, tuple(at), *flags) for text, at, *flags in done["caveats"]),
        )

    def _converse(self, worker: WorkerProcess, cell: _Cell) -> Message:
        """Serve the worker until the cell is done."""
        self._allow(worker, cell.timeout)
        worker.channel.send("run", code=cell.code, functions=list(cell.functions), timeout=cell.timeout)
        self._tables.begin_cell()
        kinds = ("output", "call", "zone", "table", "done")
        while (message := worker.channel.receive_checked(*kinds))["kind"] != "done":
            if message["kind"] == "output":
                cell.output.append(message["text"])
                cell.output_chars += len(message["text"]) or 1
                if cell.output_chars > OUTPUT_END_CHARS:
                    raise ChannelError("the output is too long")
            elif message["kind"] == "zone":
                worker.channel.send("rules", rules=read_rules(message["name"]))
            elif message["kind"] == "table":
                remaining = worker.stop_clock()
                served = self._tables.serve(message) if remaining > 0 else None
                self._allow(worker, remaining + (served.seconds if served else 0))
                worker.channel.send_object(served and tuple(served))
            else:
                remaining = worker.stop_clock()
                kind, fields = self._call(cell, message, allowed=remaining > 0)
                self._allow(worker, remaining)
                worker.channel.send(kind, **fields)
        worker.stop_clock()
        return message

    def _allow(self, worker: WorkerProcess, seconds: float) -> None:
        worker.start_clock(seconds)
        if self._interrupted:
            worker.expire()

    def _call(self, cell: _Cell, call: Message, allowed: bool) -> tuple[str, Message]:
        if call["name"] not in cell.functions or cell.escaped:
            raise ChannelError("a call was not on offer")
        if not allowed or self._interrupted:
            return "abort", {}
        try:
            result = cell.functions[call["name"]](*call["args"], **call["kwargs"])
        except HostFunctionError as error:
            return "raise", {"message": str(error)}
        except BaseException as error:
            # With no frame below this one, the arguments did not fit: the cell's mistake.
            if isinstance(error, TypeError) and error.__traceback__ and not error.__traceback__.tb_next:
                return "raise", {"message": f"{call['name']}(){str(error).split('()', 1)[-1]}"}
            cell.escaped = error
            return "abort", {}
        value, tool_use = result if isinstance(result, ValueWithUse) else (result, None)
        return "return", {"value": value, "tool_use": tool_use}

    def _cause_of_death(self, worker: WorkerProcess, cell: _Cell, error: ChannelError) -> str:
        if self._interrupted or self._closed:
            return "The cell was interrupted, and the sandbox was stopped."
        if worker.out_of_memory:
            return f"MemoryError: the cell needs more than the {self._memory_mb:,} MB allowed."
        if worker.out_of_time:
            return (
                f"TimeoutError: the cell ran past its limit of {cell.timeout:g} s and would not stop, "
                "so the sandbox was killed. Do less work in one call."
            )
        return f"The sandbox crashed ({error}). Use less memory, and nest data and calls less deeply."

    def _record_use(self, tool: str, summary: str, lines: list[int], total: int, narrows: bool) -> ToolUse:
        real = self._real_lines(lines)
        return ToolUse(tool, summary, real, max(total, len(real)), narrows)

    def _real_lines(self, lines: list[int]) -> tuple[int, ...]:
        return tuple(line for line in lines[:MAX_RECORDED_LINES] if 1 <= line <= self._corpus.line_count)
