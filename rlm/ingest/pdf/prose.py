"""Lines of a PDF to paragraphs and headings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rlm.ingest.markdown import Markdown, reads_as_title
from rlm.ingest.pdf.lines import LIST_MARK, SECTION_NUMBER, PageLine
from rlm_tools.documents.source import LineOrigin

_MIN_LINES_TO_JUDGE_HYPHENS = 100
_SENTENCE_ENDS = (".", "?", "!", ":")


class Prose:
    """Knows the whole document: the size of its body text, its line spacing and its hyphenated words."""

    def __init__(self, lines: Sequence[PageLine]) -> None:
        sizes: Counter[int] = Counter()
        for line in lines:
            sizes[round(line.size)] += len(line.text)
        body_size = sizes.most_common(1)[0][0]
        self._title_sizes = sorted((size for size in sizes if size > 1.15 * body_size), reverse=True)
        self._lines_of_size = Counter(round(line.size) for line in lines)
        large = filter(self._is_large, reversed(lines))
        levels = ((round(line.size), _numbered_level(line.text)) for line in large)
        self._numbered_levels = {size: level for size, level in levels if level}
        self._hyphenates = _hyphenates(lines)
        hyphenated = (line.text.lower() for line in lines if "-" in line.text)
        self._compounds = {word for text in hyphenated for word in re.findall(r"\b\w+-\w+", text)}
        self._pitch = _usual_pitch(lines)

    def write(self, lines: Sequence[PageLine], out: Markdown) -> None:
        paragraphs: list[list[PageLine]] = []
        for run in self._runs(lines):
            margin = max(line.right for line in run)
            if paragraphs and _crosses_columns(paragraphs[-1][-1], run[0]):
                paragraphs[-1].append(run[0])
            else:
                paragraphs.append([run[0]])
            for above, line in pairwise(run):
                if not self._continues(above, line, margin):
                    paragraphs.append([])
                paragraphs[-1].append(line)
        for paragraph in paragraphs:
            self._write_paragraph(paragraph, out)

    def join(self, parts: Sequence[str]) -> str:
        """Joins wrapped lines into one text."""
        return "".join(self._ready_to_join(part, after) for part, after in pairwise(parts)) + parts[-1]

    def _runs(self, lines: Sequence[PageLine]) -> Iterator[Sequence[PageLine]]:
        """Splits the lines into runs of one font size at the usual line spacing."""
        start = 0
        for at, (above, line) in enumerate(pairwise(lines), 1):
            is_next_line = 0 < line.y - above.y <= (self._pitch + 0.25) * line.size
            if not (is_next_line and _same_page_and_size(above, line)):
                yield lines[start:at]
                start = at
        if lines:
            yield lines[start:]

    def _continues(self, above: PageLine, line: PageLine, margin: float) -> bool:
        first_word, width = line.text.split()[0], above.right - above.left
        if LIST_MARK.fullmatch(first_word) or first_word == "-":
            return False
        # A line that had room for the next word was ended on purpose.
        had_room = margin - above.right > (0.6 * len(first_word) + 1) * line.size
        if had_room or above.bold != line.bold:
            return _runs_on(above, line) and margin - above.right < width / 2
        if self._is_large(line):
            return True
        if above.text.endswith(_SENTENCE_ENDS) and line.left - above.left > 0.8 * line.size:
            return False
        if _runs_on(above, line):
            return width > 9 * above.size
        # Lines that begin alike are records, as in a printed log or list.
        alike = first_word == above.text.split()[0] or (line.text[0].isdigit() and above.text[0].isdigit())
        return not alike and width > 14 * above.size

    def _write_paragraph(self, lines: Sequence[PageLine], out: Markdown) -> None:
        text = self.join([line.text for line in lines])
        out.origin = LineOrigin(0, page=lines[0].page)
        is_bold = all(line.bold for line in lines) and not lines[0].is_running
        if reads_as_title(text) and (self._is_large(lines[0]) or is_bold):
            out.heading(text, _numbered_level(text) or self._level(round(lines[0].size)))
        else:
            out.paragraph(text)

    def _level(self, size: int) -> int:
        """The heading level of a font size: 1 for the largest, then one deeper for each size that recurs."""
        if self._title_sizes and size == self._title_sizes[0]:
            return 1
        larger = sum(other > size and self._lines_of_size[other] > 1 for other in self._title_sizes[1:])
        return self._numbered_levels.get(size, 2 + larger)

    def _ready_to_join(self, text: str, after: str) -> str:
        """`text` with a space added before `after`, or without a final hyphen that only broke a word."""
        head, tail = re.search(r"\b(\w+)-$", text), re.match(r"\w+", after)
        if not (head and tail):
            return f"{text} "
        is_compound = f"{head[1]}-{tail[0]}".lower() in self._compounds
        may_be_one_word = head[1].isalpha() and tail[0].islower()
        return text[:-1] if self._hyphenates and may_be_one_word and not is_compound else text

    def _is_large(self, line: PageLine) -> bool:
        return round(line.size) in self._title_sizes


def _usual_pitch(lines: Sequence[PageLine]) -> float:
    """The most common distance between the lines of a paragraph, in font sizes."""
    pitches: Counter[float] = Counter()
    for above, below in pairwise(lines):
        pitch = (below.y - above.y) / below.size
        if below.text[0].islower() and 0.9 < pitch < 2.6:
            pitches[round(pitch, 1)] += 1
    return pitches.most_common(1)[0][0] if pitches else 1.2


def _numbered_level(text: str) -> int | None:
    number = text.split()[0]
    is_numbered = SECTION_NUMBER.fullmatch(number) and number[0].isdigit()
    return 2 + number.rstrip(".").count(".") if is_numbered else None


def _hyphenates(lines: Sequence[PageLine]) -> bool:
    """Whether the document hyphenates words at line ends.

    It does if many lines end in a hyphen, or a word so broken is whole elsewhere. Short texts are assumed to.
    """
    text = "\n".join(line.text for line in lines).lower()
    broken = [head + tail for head, tail in re.findall(r"\b([^\W\d]+)-\n([^\W\d]+)", text)]
    if len(lines) < _MIN_LINES_TO_JUDGE_HYPHENS or len(broken) > len(lines) / 25:
        return True
    return bool(broken) and not set(re.findall(r"\w+", text)).isdisjoint(broken)


def _same_page_and_size(above: PageLine, line: PageLine) -> bool:
    return line.page == above.page and abs(line.size - above.size) <= 0.1 * line.size


def _runs_on(above: PageLine, line: PageLine) -> bool:
    return line.text[0].islower() and not above.text.endswith(_SENTENCE_ENDS)


def _crosses_columns(above: PageLine, line: PageLine) -> bool:
    return _same_page_and_size(above, line) and line.y < above.y and _runs_on(above, line)
