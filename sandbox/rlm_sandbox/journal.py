"""What a cell leaves behind: its output, notes and tool uses, each of bounded size."""

import sys
from collections.abc import Callable
from itertools import islice
from types import CodeType, FrameType

from rlm_sandbox.protocol import OUTPUT_END_CHARS, Message
from rlm_sandbox.results import Caveat, Position
from rlm_sandbox.tracebacks import MESSAGE_CHARS
from rlm_tools.results.found import clip
from rlm_tools.results.tool_use import MAX_RECORDED_LINES, ToolUse

_MAX_NOTES = 20
_MAX_CAVEATS_A_POSITION = 8
_MAX_TOOL_USES = 1000


class Journal:
    """Also serves as `sys.stdout`. The first lines go to the host at once, to outlast a hard kill."""

    def __init__(self, send_output: Callable[[str], None], filename: str = "") -> None:
        self._send_output = send_output
        self._filename = filename
        self._positions: dict[tuple[CodeType, int], Position] = {}
        self._caveats: dict[Position, dict[Caveat, None]] = {}
        self._printers: list[tuple[int, int]] = []
        self._rows = 0
        self._sent = 0
        self._unsent = 0
        self._pending: list[str] = []
        self._pending_chars = 0
        self._notes: dict[str, None] = {}
        self._notes_dropped = 0
        self._tool_uses: list[tuple[ToolUse, Position]] = []
        self._further: dict[tuple[str, Position], ToolUse] = {}

    def write(self, text: str) -> None:
        if text and self._sent < OUTPUT_END_CHARS:
            self._note_printer(text)
        self._pending.append(text)
        self._pending_chars += len(text)
        room = OUTPUT_END_CHARS - self._sent
        if room and ("\n" in text or self._pending_chars >= room):
            joined = "".join(self._pending)
            head, tail = joined[:room], joined[room:]
            self._pending, self._pending_chars = [tail], len(tail)
            self._sent += len(head)
            self._send_output(head)
        if self._pending_chars > 2 * OUTPUT_END_CHARS:
            self._trim()

    def _note_printer(self, text: str) -> None:
        """Which top-level line of the cell is printing, from which row of the output on."""
        frame: FrameType | None = sys._getframe()
        line = 0
        while frame:
            line = frame.f_lineno if frame.f_code.co_filename == self._filename else line
            frame = frame.f_back
        if not self._printers or self._printers[-1][1] != line:
            self._printers.append((self._rows, line or 0))
        self._rows += text.count("\n")

    def flush(self) -> None:
        """Lines are sent as they end; `print(flush=True)` needs only that this exists."""

    def _trim(self) -> str:
        tail = "".join(self._pending)[-OUTPUT_END_CHARS:]
        self._unsent += max(self._pending_chars - len(tail), 0)
        self._pending, self._pending_chars = [tail], len(tail)
        return tail

    def note(self, text: str) -> None:
        text = clip(text, width=MESSAGE_CHARS)
        if len(self._notes) < _MAX_NOTES:
            self._notes[text] = None
        elif text not in self._notes:
            self._notes_dropped += 1

    def warn(self, text: str, failed_slots: bool = False, is_tie: bool = False) -> None:
        """A note that could change the value of the code that is running."""
        self.note(text)
        position = self.position()
        caveats = self._caveats.setdefault(position, {})
        if len(caveats) < _MAX_CAVEATS_A_POSITION:
            caveats[Caveat(clip(text, width=MESSAGE_CHARS), position, failed_slots, is_tie)] = None

    def position(self) -> Position:
        """The innermost code of this cell that is running."""
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code.co_filename != self._filename:
            frame = frame.f_back
        if frame is None:
            return (0, 0, 0, 0)
        key = (frame.f_code, frame.f_lasti)
        if key not in self._positions:
            # An instruction takes two bytes.
            line, end_line, column, end_column = next(islice(key[0].co_positions(), key[1] // 2, None))
            self._positions[key] = (line or 0, column or 0, end_line or 0, end_column or 0)
        return self._positions[key]

    def record(self, tool_use: ToolUse) -> None:
        """Past the limit, as when a loop calls a tool for each line, a tool's uses merge into one."""
        position = self.position()
        if len(self._tool_uses) < _MAX_TOOL_USES:
            self._tool_uses.append(
                (tool_use._replace(summary=clip(tool_use.summary, width=MESSAGE_CHARS)), position)
            )
            return
        key = (tool_use.tool, position)
        merged = self._further.get(key) or ToolUse(tool_use.tool, "further uses", (), 0)
        lines = merged.lines + tuple(tool_use.lines[: MAX_RECORDED_LINES - len(merged.lines)])
        self._further[key] = merged._replace(lines=lines, total=merged.total + tool_use.total)

    def report(self) -> Message:
        dropped = [f"{self._notes_dropped:,} more notes are left out."] if self._notes_dropped else []
        return {
            "tail": self._trim(),
            "omitted": self._unsent,
            "notes": [*self._notes, *dropped],
            # Who printed the rows after these is not known.
            "printers": [*self._printers, (self._rows + 1, 0)],
            "caveats": [caveat for caveats in self._caveats.values() for caveat in caveats],
            "tool_uses": [*self._tool_uses, *((tool_use, at) for (_, at), tool_use in self._further.items())],
        }
