"""The text that a small model is given to read: passages, and tables cut down to the rows that matter."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from rlm.repl.writers.matching import Question
from rlm_tools.documents.corpus import Corpus
from rlm_tools.text.passages import Passage
from rlm_tools.values.cell_numbers import read_number

TABLE_CHARS = 800
_CAPTION_CHARS = 160
_HEADER_ROWS = 4
_TABLE_ROWS = 400
_SCALE = re.compile(r"(?i)\b(?:in )?(?:thousand|million|billion)s?\b|[$£€'’]000\b|[$£€] ?(?:m|bn)\b")


@dataclass
class Excerpt:
    """`lines` are corpus line numbers, each with its text as the model sees it."""

    lines: list[tuple[int, str]] = field(default_factory=list)
    title: str = ""
    is_table: bool = False
    # What a table says of the size of its figures, such as "in thousands".
    scale: str = ""
    header_rows: int = 0

    def contradicts(self, label: str, figure: float) -> bool:
        """Whether `label` heads a column of this table, and the figure stands only under other heads."""
        rows = [[cell.strip() for cell in text.split("|")] for _, text in self.lines]
        body = rows[self.header_rows :]
        columns = {
            at for cells in body for at, cell in enumerate(cells) if at and figure in written_figures(cell)
        }
        for heads in rows[: self.header_rows]:
            own = [heads[at] if at < len(heads) else "" for at in columns]
            if (
                own
                and any(label in head for head in heads[1:])
                and all(head and label not in head for head in own)
            ):
                return True
        return False

    def __str__(self) -> str:
        if self.is_table:
            return "\n".join(filter(None, [self.title, *(text for _, text in self.lines)]))
        body = " ".join(text for _, text in self.lines)
        return f"[{self.title}] {body}" if self.title else body


def excerpts_of(
    corpus: Corpus, found: Iterable[Passage], question: Question, table_chars: int = TABLE_CHARS
) -> Iterator[Excerpt]:
    """A passage's prose, and each table that it touches. No table comes twice."""
    seen: set[int] = set()
    for passage in found:
        texts = passage.text.split("\n")[-len(passage.line_nums) :]
        prose = Excerpt(title=passage.section or (passage.source if len(corpus.sources) > 1 else ""))
        for n, text in zip(passage.line_nums, texts, strict=False):
            if not corpus.line(n).startswith("|"):
                if text.strip() and text.strip("# ") != prose.title:
                    prose.lines.append((n, " ".join(text.split())))
            elif n not in seen:
                rows = _table_at(corpus, n)
                seen.update(rows)
                yield table_excerpt(corpus, rows, question, table_chars)
        if prose.lines:
            yield prose


def _table_at(corpus: Corpus, n: int) -> range:
    low, high = corpus.span(corpus.source_index(n))
    first = last = n
    while first > low and corpus.line(first - 1).startswith("|"):
        first -= 1
    while last < high and corpus.line(last + 1).startswith("|"):
        last += 1
    return range(first, last + 1)


def table_excerpt(corpus: Corpus, span: range, question: Question, room: int) -> Excerpt:
    rows = {
        n: _cells(line)
        for n, line in corpus.numbered(span.start, span.stop - 1)
        if re.search(r"[^-|: ]", line)
    }
    numbers = list(rows)
    body_at = next((at for at, n in enumerate(numbers[:_HEADER_ROWS]) if at and _has_figures(rows[n])), 1)
    header, body = numbers[:body_at], numbers[body_at:]
    # A row with only a label heads the rows below it.
    headings, heading = {}, None
    for n in body:
        heading = heading if any(rows[n][1:]) else n
        headings[n] = heading
    if len(body) > _TABLE_ROWS:
        body = [n for n in body if question.pattern.search(" ".join(rows[n]))][:_TABLE_ROWS]

    def relevance(n: int) -> float:
        above = rows[headings[n] or n][0]
        return len(question.shared(" ".join([above, *rows[n]]))) + question.fit(rows[n][0])

    texts = {n: " | ".join(cells).strip().rstrip("| ") for n, cells in rows.items()}
    shown = set(header)
    for n in sorted(body, key=lambda n: -relevance(n)):
        wider = shown | {n, headings[n] or n}
        if sum(len(texts[each]) for each in wider) <= room or shown == set(header):
            shown = wider
    low = corpus.span(corpus.source_index(span.start))[0]
    before = [
        line.strip("# ") for line in corpus.lines(max(low, span.start - 4), span.start - 1) if line.strip()
    ]
    caption = " ".join(line for line in before[-2:] if not line.startswith("|"))
    scale = _SCALE.search(" ".join([*(texts[n] for n in header), caption[-_CAPTION_CHARS:]]))
    title = caption if len(caption) <= _CAPTION_CHARS else caption[-_CAPTION_CHARS:].partition(" ")[2]
    return Excerpt(
        [(n, texts[n]) for n in sorted(shown)], title, True, scale[0] if scale else "", len(header)
    )


def written_figures(text: str) -> set[float]:
    """Without their signs and scale words."""
    return {float(figure.replace(",", "")) for figure in re.findall(r"\d[\d,]*(?:\.\d+)?", text)}


def _cells(line: str) -> list[str]:
    cells = [" ".join(cell.split()) for cell in re.split(r"(?<!\\)\|", line.strip()[1:].removesuffix("|"))]
    # Accountants' brackets become a sign, which is harder to overlook.
    return [
        re.sub(r"^\$? ?\(\$? ?([\d.,]+) ?(%?)\)( ?%)?$", r"-\1\2\3", cell).removeprefix("$").strip()
        for cell in cells
    ]


def _has_figures(cells: Sequence[str]) -> bool:
    """A row of years is a header."""
    return any(read_number(cell) and not re.fullmatch(r"(19|20)\d\d", cell) for cell in cells[1:])
