"""Cut text into passages at its most natural boundaries."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import regex

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import Found
from rlm_tools.text.outline import Outline
from rlm_tools.text.sentences import sentence_end

_PARAGRAPH = re.compile(r"\n[ \t]*\n")
# The next line opens a table row, a list item, a JSON record or a log entry.
_RECORD = re.compile(r"\n(?=[|\[{]|[ \t]*[-*•] |\d{6}|\d+[-/:.]\d+[-/:.]\d|[A-Z][a-z]{2} +\d+ \d)")
_LINE = re.compile(r"\n")
_SPACE = re.compile(r"\s")
_CSV_HEADER_WITHIN = 10
_MAX_HEADER_CHARS = 600

# Where a passage may end, the best first.
Boundaries = tuple[re.Pattern[str] | regex.Pattern[str], ...]


class Passage(Found, str):
    """Text from lines `line_num` to `end_line`. If it starts within a table, the header row comes first."""

    _fields = ("text", "line_num", "end_line", "source", "source_line", "section", "score")
    end_line: int
    source: str
    section: str | None
    section_line: int | None = None
    score = 0.0
    _label: str

    def packed(self) -> dict[str, Any]:
        """As plain data, for another process to `unpack`."""
        return {"text": self.text, "attributes": vars(self)}

    @classmethod
    def unpack(cls, packed: Mapping[str, Any]) -> "Passage":
        passage = cls(packed["text"])
        vars(passage).update(packed["attributes"])
        return passage

    @property
    def text(self) -> str:
        return str.__str__(self)

    @property
    def line_nums(self) -> range:
        return range(self.line_num, self.end_line + 1)

    def __repr__(self) -> str:
        section = f", {self.section}" if self.section else ""
        return f"[{self._label}{section}]\n{self.text}"


def passages(
    corpus: Corpus, outline: Outline, lines: range, size: int, across_sections: bool = False
) -> Iterator[Passage]:
    """Passages of at most `size` characters, a header row aside, from lines of one source."""
    if not lines:
        return
    index = corpus.source_index(lines.start)
    source = corpus.sources[index]
    boundaries: Boundaries = (_LINE, _SPACE)
    if source.kind in ("text", "markdown"):
        boundaries = (_PARAGRAPH, _RECORD, sentence_end(), _LINE, _SPACE)
    headers = _Headers(corpus, index)
    for part in [lines] if across_sections else _by_section(outline, index, lines):
        text = "\n".join(corpus.lines(part.start, part.stop - 1))
        n = part.start
        for piece in _cut(text, size, boundaries):
            if body := piece.strip():
                first = n + piece.count("\n", 0, piece.index(body[0]))
                header = headers.above(first)
                passage = Passage(f"{header}\n{body}" if header else body)
                passage.line_num, passage.end_line = first, first + body.count("\n")
                passage.source, passage.section = source.name, None
                if section := outline.section_at(first):
                    passage.section, passage.section_line = section.title, section.line_num
                passage.source_line = corpus.place(first).line
                label = corpus.label(first, passage.end_line)
                passage._label = label if len(corpus.sources) > 1 else f"{source.name}, {label}"
                yield passage
            n += piece.count("\n")


def _by_section(outline: Outline, source: int, lines: range) -> list[range]:
    sections = outline.of(source)
    low = bisect_right(sections, lines.start, key=lambda section: section.line_num)
    high = bisect_left(sections, lines.stop, key=lambda section: section.line_num)
    starts = [section.line_num for section in sections[low:high]]
    return [range(start, stop) for start, stop in pairwise([lines.start, *starts, lines.stop])]


def _cut(text: str, size: int, boundaries: Boundaries) -> Iterator[str]:
    start = 0
    while len(text) - start > size:
        end = start + _last_boundary(text[start : start + size + 20], size, boundaries)
        yield text[start:end]
        start = end
    yield text[start:]


def _last_boundary(window: str, size: int, boundaries: Boundaries) -> int:
    """Where to cut: at a paragraph's end in the second half, or else at a lesser boundary after an eighth."""
    for boundary in boundaries:
        earliest = size // 2 if boundary is _PARAGRAPH else size // 8
        if ends := [found.end() for found in boundary.finditer(window, earliest) if found.end() <= size]:
            return ends[-1]
    return size


class _Headers:
    """The header rows of one source's tables. Asked in rising order, it reads each line once."""

    def __init__(self, corpus: Corpus, source: int) -> None:
        self._corpus = corpus
        self._first, last = corpus.span(source)
        self._is_csv = corpus.sources[source].kind == "csv"
        self._asked = self._header = 0
        if self._is_csv:
            # A title above the header fills fewer cells than the header does.
            top = range(self._first, min(self._first + _CSV_HEADER_WITHIN, last + 1))
            cells = {n: len(re.findall(r'"[^"]*"|[^,;\t|"]+', corpus.line(n))) for n in top}
            self._header = next(n for n in top if 2 * cells[n] > max(cells.values()) or n == top[-1])

    def above(self, n: int) -> str:
        """The header of the table in which line `n` is a row, or nothing."""
        if not self._is_csv:
            if not self._corpus.line(n).startswith("|"):
                return ""
            top = n
            while top > max(self._first, self._asked) and self._corpus.line(top - 1).startswith("|"):
                top -= 1
            if top != self._asked:
                self._header = top
            self._asked = n
        return self._corpus.line(self._header)[:_MAX_HEADER_CHARS] if n > self._header else ""
