"""What a cell leaves behind: its output, notes and touches, each of bounded size."""

from collections.abc import Callable

from rlm_sandbox.protocol import OUTPUT_END_CHARS, Message
from rlm_sandbox.tracebacks import clip
from rlm_tools.touch import MAX_TOUCHED_LINES, Touch

_MAX_NOTES = 20
_MAX_TOUCHES = 1000


class Journal:
    """Also serves as `sys.stdout`. The first lines go to the host at once, to outlast a hard kill."""

    def __init__(self, send_output: Callable[[str], None]) -> None:
        self._send_output = send_output
        self._sent = 0
        self._unsent = 0
        self._pending: list[str] = []
        self._pending_chars = 0
        self._notes: dict[str, None] = {}
        self._notes_dropped = 0
        self._touches: list[Touch] = []
        self._further: dict[str, Touch] = {}

    def write(self, text: str) -> None:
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

    def flush(self) -> None:
        """Lines are sent as they end; `print(flush=True)` needs only that this exists."""

    def _trim(self) -> str:
        tail = "".join(self._pending)[-OUTPUT_END_CHARS:]
        self._unsent += max(self._pending_chars - len(tail), 0)
        self._pending, self._pending_chars = [tail], len(tail)
        return tail

    def note(self, text: str) -> None:
        text = clip(text)
        if len(self._notes) < _MAX_NOTES:
            self._notes[text] = None
        elif text not in self._notes:
            self._notes_dropped += 1

    def record(self, touch: Touch) -> None:
        """Past the limit, as when a loop calls a tool for each line, a tool's touches merge into one."""
        if len(self._touches) < _MAX_TOUCHES:
            self._touches.append(touch._replace(summary=clip(touch.summary)))
            return
        merged = self._further.get(touch.tool) or Touch(touch.tool, "further uses", (), 0)
        lines = merged.lines + tuple(touch.lines[: MAX_TOUCHED_LINES - len(merged.lines)])
        self._further[touch.tool] = Touch(touch.tool, merged.summary, lines, merged.total + touch.total)

    def report(self) -> Message:
        dropped = [f"{self._notes_dropped:,} more notes are left out."] if self._notes_dropped else []
        return {
            "tail": self._trim(),
            "omitted": self._unsent,
            "notes": [*self._notes, *dropped],
            "touches": [*self._touches, *self._further.values()],
        }
