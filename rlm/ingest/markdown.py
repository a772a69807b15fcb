"""The Markdown that every converted format is written as, with the origin of each line."""

from collections.abc import Sequence
from unicodedata import normalize

from rlm_tools.source import Origin

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff\xad\0"))


def one_line(text: str) -> str:
    return " ".join((text if text.isascii() else normalize("NFC", text.translate(_INVISIBLE))).split())


def reads_as_title(text: str) -> bool:
    """Whether a line that stands out in bold or large type is short enough to be a heading."""
    return len(text) <= 120 and not text.endswith((".", ",", ";")) and sum(map(str.isalpha, text)) > 2


class Markdown:
    """Set `origin` before writing; its `first` is filled in here. `notes` name what could not be read."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.origins: list[Origin] = []
        self.notes: list[str] = []
        self.origin: Origin | None = None
        self._names: Sequence[str] = ()

    def heading(self, text: str, level: int) -> None:
        if text := one_line(text):
            self._block(f"{'#' * min(level, 6)} {text}")

    def paragraph(self, text: str) -> None:
        if text := one_line(text):
            # Text that happens to begin like a heading or a table row must not become one.
            self._block(f"\\{text}" if text.startswith(("# ", "## ", "|")) else text)

    def code(self, lines: Sequence[str]) -> None:
        self._block("```")
        if self.origin and self.origin.line:
            self.origins.append(self.origin._replace(first=len(self.lines) + 1, step=1))
        self.lines += lines
        self._line("```")

    def header(self, names: Sequence[str]) -> None:
        self._names = names
        self._block(_pipe_row(names))
        self.lines.append(_pipe_row(["---"] * len(names)))

    def header_just_above(self) -> Sequence[str]:
        """The header of the last table, if at most one paragraph has come since."""
        recent = self.lines[-3:]
        near = any(line.startswith("|") for line in recent) and not recent[-1].startswith("#")
        return self._names if near else ()

    def row(self, cells: Sequence[str]) -> None:
        self._line(_pipe_row(cells))

    def _line(self, text: str) -> None:
        self.lines.append(text)
        if self.origin and not self._follows_last_origin(self.origin):
            self.origins.append(self.origin._replace(first=len(self.lines)))

    def _block(self, text: str) -> None:
        if self.lines:
            self.lines.append("")
        self._line(text)

    def _follows_last_origin(self, origin: Origin) -> bool:
        if not self.origins:
            return False
        last = self.origins[-1]
        if last.line and last.step:
            return False
        row = last.row and last.row + len(self.lines) - last.first
        return (origin.line, origin.page, origin.sheet, origin.row) == (last.line, last.page, last.sheet, row)


def _pipe_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join([cell.replace("|", "\\|") for cell in cells]) + " |"
