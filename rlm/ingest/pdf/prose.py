"""Lines of a PDF to paragraphs and headings."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from rlm.ingest.markdown import Markdown, reads_as_title
from rlm.ingest.pdf.lines import Line
from rlm.ingest.pdf.tables import LIST_MARK
from rlm_tools.source import Origin

_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)+")


class Prose:
    """Knows the whole document: the size of its body text, its line spacing and its hyphenated words."""

    def __init__(self, lines: Sequence[Line]) -> None:
        sizes: Counter[int] = Counter()
        for line in lines:
            sizes[round(line.size)] += len(line.text)
        self._body_size = sizes.most_common(1)[0][0]
        self._title_sizes = sorted((size for size in sizes if size > 1.15 * self._body_size), reverse=True)
        self._compounds = {word for line in lines for word in re.findall(r"\b\w+-\w+", line.text.lower())}
        pitches = Counter(
            round((below.y - above.y) / below.size, 1)
            for above, below in pairwise(lines)
            if below.text[0].islower() and 0.9 < (below.y - above.y) / below.size < 2.6
        )
        self._pitch = max((pitch for pitch, _ in pitches.most_common(1)), default=1.2)

    def write(self, lines: Sequence[Line], out: Markdown) -> None:
        start = 0
        for at in range(1, len(lines) + 1):
            if at == len(lines) or not self._continues(lines, at):
                self._write_paragraph(lines[start:at], out)
                start = at

    def _continues(self, lines: Sequence[Line], at: int) -> bool:
        above, line = lines[at - 1], lines[at]
        if line.page != above.page or abs(line.size - above.size) > 0.1 * line.size:
            return False
        runs_on = line.text[0].islower() and not above.text.endswith((".", ":", "?", "!"))
        if line.y < above.y:
            return runs_on  # From the foot of one column to the head of the next.
        first_word = line.text.split()[0]
        if line.y - above.y > (self._pitch + 0.25) * line.size or LIST_MARK.fullmatch(first_word):
            return False
        near = [
            each
            for each in lines[max(at - 4, 0) : at + 3]
            if each.left < above.right and above.left < each.right
        ]
        margin = max((each.right for each in near), default=above.right)
        # A line that had room for the next word was ended on purpose.
        had_room = margin - above.right > (0.6 * len(first_word) + 1) * line.size
        if had_room or _is_bold(above) != _is_bold(line):
            return runs_on and margin - above.right < (above.right - above.left) / 2
        if runs_on or self._is_large(line):
            return True
        ends_sentence = above.text.endswith((".", "?", "!", ":"))
        if ends_sentence and line.left - above.left > 0.8 * line.size:
            return False
        # Lines that all begin alike are records, as in a printed log.
        alike = first_word == above.text.split()[0] or (line.text[0].isdigit() and above.text[0].isdigit())
        return not alike and above.right - above.left > 14 * above.size

    def _write_paragraph(self, lines: Sequence[Line], out: Markdown) -> None:
        parts = [line.text for line in lines]
        text = "".join(self._with_joint(part, after) for part, after in pairwise(parts)) + parts[-1]
        out.origin = Origin(0, page=lines[0].page)
        if not (reads_as_title(text) and (self._is_large(lines[0]) or all(map(_is_bold, lines)))):
            out.paragraph(text)
        elif number := _SECTION_NUMBER.match(text):
            out.heading(text, min(len(self._title_sizes), 2) + number[0].count("."))
        else:
            out.heading(text, 1 + min(sum(size > round(lines[0].size) for size in self._title_sizes), 1))

    def _with_joint(self, text: str, after: str) -> str:
        """A hyphen at the end of a line goes, unless the document spells that word with one elsewhere."""
        head, tail = re.search(r"\b(\w+)-$", text), re.match(r"\w+", after)
        if not (head and tail):
            return f"{text} "
        kept = f"{head[1]}-{tail[0]}".lower() in self._compounds or not (
            head[1].isalpha() and tail[0].islower()
        )
        return text if kept else text[:-1]

    def _is_large(self, line: Line) -> bool:
        return round(line.size) in self._title_sizes


def _is_bold(line: Line) -> bool:
    return all(piece.bold for piece in line.pieces)
