"""What passes between the sandbox and its caller."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from rlm_tools.results.tool_use import ToolUse

# A piece of a cell's code: its first line and column, then its last line and column.
Position = tuple[int, int, int, int]


class SandboxError(Exception):
    """The sandbox cannot run at all. A cell that fails is a `CellResult` with an `error`."""


class HostFunctionError(Exception):
    """Raised by a host function, and raised again inside the cell, which may catch it."""


class Caveat(NamedTuple):
    """A note that could change a value, and the code that met it. `failed_slots` is for sub-calls."""

    text: str
    position: Position
    failed_slots: bool = False
    is_tie: bool = False


@dataclass(frozen=True)
class CellResult:
    """The outcome of one cell.

    `omitted` counts the characters cut from the middle of `stdout`, where a marker line stands for them.
    `final` says that the cell called `FINAL`, with `value`, on line `final_line`, citing lines `cited`.
    `notes` are all for the writer of the code, and `caveats` those of them that could change a value.
    `printers` are pairs of a row of `stdout`, from 0, and the top-level line that printed from there on.
    `positions` has, for each of `tool_uses`, the code that used the tool.
    `restarted` says that the worker was lost, and with it every variable but `memory`.
    """

    stdout: str = ""
    omitted: int = 0
    error: str | None = None
    error_line: int | None = None
    final: bool = False
    value: Any = None
    final_line: int | None = None
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    tool_uses: tuple[ToolUse, ...] = ()
    restarted: bool = False
    printers: tuple[tuple[int, int], ...] = ()
    cited: tuple[int, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    positions: tuple[Position, ...] = ()


class ValueWithUse(NamedTuple):
    """A host function's result, with a record of what it read."""

    value: Any
    tool_use: ToolUse


class Failed:
    """A slot of a host function's result that has no value.

    It is falsy, has none of the methods of a `str`, and cannot be part of an answer.
    """

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __bool__(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Failed) and other.reason == self.reason

    def __hash__(self) -> int:
        return hash(self.reason)

    def __repr__(self) -> str:
        return f"Failed({self.reason!r})"
