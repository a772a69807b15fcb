"""Runs one cell after another inside the worker."""

import contextlib
import mmap
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from rlm_sandbox import tracebacks
from rlm_sandbox.citations import cited_lines
from rlm_sandbox.facades import cell_builtins
from rlm_sandbox.guards import CELL_FILE_PREFIX, checked_name
from rlm_sandbox.journal import Journal
from rlm_sandbox.namespace import Namespace
from rlm_sandbox.policy import compile_cell
from rlm_sandbox.protocol import (
    MAX_VALUE_BYTES,
    MAX_VALUE_DEPTH,
    Channel,
    Message,
    encode,
    is_portable,
    untag_failed,
)
from rlm_sandbox.results import Failed, HostFunctionError
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import Found
from rlm_tools.results.plain import plain
from rlm_tools.results.tool_use import ToolUse
from rlm_tools.results.tool_warnings import CutTie, ToolAdvice, ToolWarning
from rlm_tools.tables.from_host import HostTables
from rlm_tools.text.tools import MEANING_SEARCH
from rlm_tools.toolbox import tools_for

# Held back from the cells, so that one which fills the memory can still be reported.
_RESERVE_BYTES = 16 * 2**20


class _Ended(BaseException):
    """Unwinds a cell that has called `FINAL` or is out of time."""


class Interpreter:
    """The host's stop signal takes effect only while `_stoppable`, so that it never tears a message."""

    def __init__(self, channel: Channel, corpus: Corpus, memory_mb: int, memory: str | None) -> None:
        self._channel = channel
        self._corpus = corpus
        self._memory_mb = memory_mb
        self._cells: dict[str, str] = {}
        self._filename = ""
        self._journal = Journal(self._send_output)
        self._offered: list[str] = []
        self._answer: Message | None = None
        self._stoppable = self._stopped = False
        self._reserve = mmap.mmap(-1, _RESERVE_BYTES)
        builtins = cell_builtins(self._fetch_zone)
        builtins.update({"<show>": _show, "<unless_ended>": self._unless_ended})
        self._namespace = Namespace(builtins, corpus, self._record, memory)
        tools = tools_for(corpus, self._record, HostTables(self._ask_for_table), self._search_by_meaning)
        self._namespace.reserve(tools)
        self._namespace.reserve(
            {
                "FINAL": _named("FINAL", lambda value, *, cite=None: self._final(value, cite)),
                "FINAL_VAR": _named("FINAL_VAR", lambda name: self._final_variable(name)),
            }
        )
        signal.signal(signal.SIGINT, self._on_stop_signal)
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", ToolWarning)
        warnings.showwarning = lambda message, *where, **more: self._note(message)

    @property
    def reserved_names(self) -> list[str]:
        return sorted(self._namespace.reserved)

    def run(self, code: str, functions: list[str], timeout: float) -> Message:
        """The fields of the cell's `done` message."""
        self._begin(code, functions)
        failure = self._attempt(lambda: exec(compile_cell(code, self._filename), self._namespace.variables))
        error, error_line = self._explain(failure, timeout)
        report = self._journal.report()
        saved: list[str | None] = []
        if unsaved := self._attempt(lambda: saved.append(self._namespace.save_memory())):
            reason = unsaved if type(unsaved) is ValueError else "it is too large or too deeply nested"
            report["notes"].append(f"A restart would lose the latest changes to `memory`: {reason}.")
        report["notes"] += self._namespace.restore()
        return {
            **report,
            **(self._answer or {"final": False, "value": None, "final_line": None, "cited": []}),
            "error": error,
            "error_line": error_line,
            "variables": self._namespace.variable_names(),
            "memory": saved[0] if saved else None,
        }

    def _begin(self, code: str, functions: list[str]) -> None:
        self._filename = f"{CELL_FILE_PREFIX}{len(self._cells) + 1}>"
        self._cells[self._filename] = code
        sys.stdout = self._journal = Journal(self._send_output, self._filename)
        self._answer = None
        self._stopped = False
        if self._reserve.closed:
            with contextlib.suppress(OSError):
                self._reserve = mmap.mmap(-1, _RESERVE_BYTES)
        if functions != self._offered:
            self._namespace.release(self._offered)
            self._offered = functions
            self._namespace.reserve({name: self._host_function(name) for name in self._offered})

    def _attempt(self, action: Callable[[], object]) -> BaseException | None:
        """Do something that may run a cell's code, and return what it raised."""
        try:
            try:
                self._stoppable = True
                action()
            finally:
                self._stoppable = False
        except BaseException as error:
            self._stoppable = False
            if isinstance(error, MemoryError):
                self._reserve.close()
            return error
        return None

    def _explain(self, failure: BaseException | None, timeout: float) -> tuple[str | None, int | None]:
        if self._answer or (failure is None and not self._stopped):
            return None, None
        lines = [
            f"TimeoutError: the cell ran past its limit of {timeout:g} s. Variables are kept. "
            "Check that loops end, avoid nested repeats such as (a+)+ in a pattern, or grep() first."
        ]
        if failure is None:
            return lines[0], None
        if isinstance(failure, MemoryError):
            lines.append(
                f"MemoryError: the cell needs more than the {self._memory_mb:,} MB allowed. "
                "Work line by line or with grep(), and `del` large variables."
            )
        elif type(failure) is SystemExit and not self._stopped and failure.code in (None, 0):
            return None, None
        elif not self._stopped:
            self._attempt(
                lambda: lines.append(tracebacks.error_summary(failure, self._namespace.all_names()))
            )
        trace, line = tracebacks.locate(failure, self._cells, self._filename)
        return trace + lines[-1], line

    def _on_stop_signal(self, number: int, frame: object) -> None:
        if self._stoppable:
            self._stop()

    def _stop(self) -> NoReturn:
        self._stopped = True
        raise _Ended

    def _unless_ended(self) -> None:
        if self._stopped or self._answer:
            raise _Ended

    @contextlib.contextmanager
    def _talking(self) -> Iterator[Channel]:
        """A signal that is ignored meanwhile is not lost: the host repeats it."""
        stoppable, self._stoppable = self._stoppable, False
        try:
            yield self._channel
        finally:
            self._stoppable = stoppable

    def _send_output(self, text: str) -> None:
        if self._stoppable:  # a generator that is collected between cells may print too
            with self._talking() as channel:
                channel.send("output", text=text)

    def _fetch_zone(self, name: str) -> str | None:
        if not self._stoppable:  # between cells the host is not listening
            return None
        with self._talking() as channel:
            channel.send("zone", name=name)
            rules: str | None = channel.receive()["rules"]
        return rules

    def _ask_for_table(self, wanted: str, table: int, name: str, row: int) -> object:
        if not self._stoppable:
            raise ValueError("a table cannot be read between cells")
        with self._talking() as channel:
            channel.send("table", wanted=wanted, table=table, name=name, row=row)
            try:
                served = channel.receive_object()
            except Exception:  # out of memory, with half a reply in the pipe
                os._exit(1)
        if served is None:
            self._stop()
        value, error, seconds = served
        if error:
            raise ValueError(error)
        if seconds > 0 and sys.platform != "win32":  # the timer that ends a busy orphan
            left = signal.setitimer(signal.ITIMER_PROF, 0)[0]
            signal.setitimer(signal.ITIMER_PROF, left + seconds)
        return value

    def _record(self, tool_use: ToolUse) -> None:
        self._journal.record(tool_use)

    def _note(self, message: Warning | str) -> None:
        if isinstance(message, ToolAdvice):
            self._journal.note(str(message))
        else:
            self._journal.warn(str(message), is_tie=isinstance(message, CutTie))

    def _search_by_meaning(self, query: str, sources: list[int] | None) -> Any:
        return (
            self._host_function(MEANING_SEARCH)(query, sources) if MEANING_SEARCH in self._offered else None
        )

    def _host_function(self, name: str) -> Callable[..., object]:
        def call(*args: object, **kwargs: object) -> object:
            self._unless_ended()
            if name not in self._offered or not self._stoppable:
                raise HostFunctionError(f"{name}() is not available in this cell.")
            arguments = _portable(_with_texts({"args": args, "kwargs": kwargs}), f"The arguments of {name}()")
            with self._talking() as channel:
                channel.send("call", name=name, **arguments)
                reply = channel.receive()
            if reply["kind"] == "abort":
                self._stop()
            if reply["kind"] == "raise":
                raise HostFunctionError(reply["message"])
            if reply["tool_use"]:
                self._record(ToolUse(*reply["tool_use"]))
            failed: list[Failed] = []
            value = untag_failed(reply["value"], failed)
            if failed:
                text = f"{len(failed):,} of the results of {name}() failed: {failed[0].reason}"
                self._journal.warn(text, failed_slots=True)
            return value

        return _named(name, call)

    def _final(self, value: object, cite: object = None) -> NoReturn:
        """End the run with this answer. None means that the files do not hold one."""
        self._unless_ended()
        self._answer = {
            "final": True,
            "value": _portable(value, "The answer"),
            "final_line": self._journal.position()[0] or None,
            "cited": cited_lines(cite, self._corpus),
        }
        raise _Ended

    def _final_variable(self, name: object) -> NoReturn:
        """End the run with the value of the variable of this name."""
        self._final(self._namespace.look_up(checked_name(name)) if isinstance(name, str) else name)


def _named(name: str, function: Callable[..., object]) -> Callable[..., object]:
    """So that a wrong call is reported under the name that the cell used."""
    function.__name__ = function.__qualname__ = name
    return function


def _show(value: object) -> None:
    if value is not None:
        print(repr(value))


def _with_texts(value: object) -> object:
    """As an argument, a section stands for its whole text; as an answer, only for its title."""
    if isinstance(value, Found):
        return value.text
    if isinstance(value, dict):
        return {key: _with_texts(item) for key, item in value.items()}
    return [_with_texts(item) for item in value] if isinstance(value, list | tuple | Iterator) else value


def _portable(value: object, what: str) -> Any:
    """`value` as JSON that the host will accept."""
    converted = plain(value)
    if not is_portable(converted):
        raise ValueError(
            f"{what} may not hold NaN or infinity, nor nest deeper than {MAX_VALUE_DEPTH} levels."
        )
    if len(encode(converted)) > MAX_VALUE_BYTES:
        raise ValueError(f"{what} may not be larger than {MAX_VALUE_BYTES // 2**20} MB. Pass less at once.")
    return converted
