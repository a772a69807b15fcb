"""The Markdown that every converted format is written as, with the origin of each line."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from unicodedata import normalize

from rlm_tools.documents.source import LineOrigin

_INVISIBLE = re.compile("[\u200b\ufeff\xad\0]")
_FIGURE = re.compile(r"\W*\d[\d.,' ]*\W*")
_THOUSANDS = re.compile(r"\d{3}(?!\d)")
_EXPONENT_OR_MARK = re.compile(r"\s*(?:[-+−–]?\d|[a-h]\s*$)")
_EXAMPLE_CHARS = 40
_DEEPEST_ITEM = 8


def one_line(text: str) -> str:
    return " ".join((text if text.isascii() else normalize("NFC", _INVISIBLE.sub("", text))).split())


def cell_text(text: str) -> str:
    """The text on one line. Numbers on two lines get a semicolon, or 120 above 250 would read as 120 250."""
    if "\n" not in text:
        return one_line(text)
    lines = list(filter(None, map(one_line, text.split("\n"))))
    pieces = lines[:1]
    for above, line in pairwise(lines):
        are_figures = _FIGURE.fullmatch(above) and _FIGURE.fullmatch(line)
        pieces += ["; " if are_figures or (above[-1].isdigit() and _THOUSANDS.match(line)) else " ", line]
    return "".join(pieces)


def with_caret(text: str) -> str:
    """Puts "^" before a superscript number or footnote letter, so that 10³ does not read as 103."""
    return f"^{text.lstrip()}" if _EXPONENT_OR_MARK.match(text) else text


def reads_as_title(text: str) -> bool:
    """Whether a line that stands out in bold or large type is short enough to be a heading."""
    return len(text) <= 120 and not text.endswith((".", ",", ";")) and sum(map(str.isalpha, text)) > 2


class Markdown:
    """Collects a converter's output. Set `origin` before writing a line; its `first` is filled in here.

    `notes` name what was not read, and `warnings` what could make an answer from the rest wrong.
    """

    def __init__(self, on_progress: Callable[[], object] = lambda: None) -> None:
        self.on_progress = on_progress
        self.lines: list[str] = []
        self.origins: list[LineOrigin] = []
        self.notes: list[str] = []
        self.warnings: list[str] = []
        # These three become the source's `TableHints`.
        self.numbers: set[str] = set()
        self.total_lines: list[int] = []
        self.hidden_lines: list[int] = []
        self._left_out: dict[str, list[str]] = {}
        self.origin: LineOrigin | None = None
        self._names: Sequence[str] = ()

    def leave_out(self, why: str, text: str) -> None:
        if text := one_line(text):
            self._left_out.setdefault(why, []).append(text[:_EXAMPLE_CHARS])

    def note_left_out(self) -> None:
        for why, texts in self._left_out.items():
            self.notes.append(f"{len(texts):,} {why} passage(s) left out, such as {texts[0]!r}")

    def heading(self, text: str, level: int) -> None:
        if text := one_line(text):
            self._block(f"{'#' * min(level, 6)} {text}")

    def paragraph(self, text: str, depth: int = 0) -> None:
        """`depth` indents an item of a list within a list."""
        if text := one_line(text):
            text = "  " * min(depth, _DEEPEST_ITEM) + text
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
        self._block(pipe_row(names))
        self.lines.append(pipe_row(["---"] * len(names)))

    def header_just_above(self) -> Sequence[str]:
        """The header of the last table, if at most one paragraph has come since."""
        recent = self.lines[-3:]
        near = any(line.startswith("|") for line in recent) and not recent[-1].startswith("#")
        return self._names if near else ()

    def row(self, cells: Sequence[str], is_total: bool = False, is_hidden: bool = False) -> None:
        self._line(pipe_row(cells))
        if is_total:
            self.total_lines.append(len(self.lines))
        if is_hidden:
            self.hidden_lines.append(len(self.lines))

    def _line(self, text: str) -> None:
        self.lines.append(text)
        if self.origin and not self._follows_last_origin(self.origin):
            self.origins.append(LineOrigin(len(self.lines), *self.origin[1:]))

    def _block(self, text: str) -> None:
        if self.lines:
            self.lines.append("")
        self._line(text)

    def _follows_last_origin(self, origin: LineOrigin) -> bool:
        if not self.origins:
            return False
        last = self.origins[-1]
        if last.line and last.step:
            return False
        row = last.row and last.row + len(self.lines) - last.first
        return (origin.line, origin.page, origin.sheet, origin.row) == (last.line, last.page, last.sheet, row)


def pipe_row(cells: Sequence[str]) -> str:
    joined = " | ".join(cells)
    if joined.count("|") >= len(cells):
        joined = " | ".join([cell.replace("|", "\\|") for cell in cells])
    return f"| {joined} |"
