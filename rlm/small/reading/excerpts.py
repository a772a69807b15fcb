"""The text that a small model is given to read: passages, and the tables that they touch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from rlm.small.matching import NAMED_SHARE, Question
from rlm.small.reading.report_table import ReportCell, ReportRow, ReportTable
from rlm_tools.documents.corpus import Corpus
from rlm_tools.text.passages import Passage
from rlm_tools.text.sentences import split_sentences

TABLE_CHARS = 560
_LONG_ROWS = 30


@dataclass
class Excerpt:
    """`lines` are corpus line numbers, each with its text as the model sees it."""

    lines: list[tuple[int, str]] = field(default_factory=list)
    title: str = ""
    title_line: int | None = None
    # Of a table: the cells shown, and what it says of the size of its figures, such as "in thousands".
    cells: list[ReportCell] = field(default_factory=list)
    scale: str = ""
    # By line, of the rows that have both a label and cells.
    labels: dict[int, str] = field(default_factory=dict)
    header_lines: list[int] = field(default_factory=list)
    has_named_row: bool = False
    is_long: bool = False

    @property
    def is_table(self) -> bool:
        return bool(self.cells)

    @property
    def is_partial(self) -> bool:
        """Whether rows that are not shown may fit the question as well as these."""
        return self.is_long and not self.has_named_row

    @property
    def text(self) -> str:
        return " ".join(text for _, text in self.lines)

    def __str__(self) -> str:
        if self.is_table:
            return "\n".join([f"[{self.title or 'Table'}]", *(text for _, text in self.lines)])
        return f"[{self.title}] {self.text}" if self.title else self.text

    def shortened(self, question: Question, room: int) -> "Excerpt":
        """Prose with only the sentences that share most words with the question."""
        texts = [text for _, text in self.lines]
        sentences = [(self.lines[at][0], text) for at, text in split_sentences(texts)]
        kept: list[tuple[int, str]] = []
        for n, text in sorted(sentences, key=lambda sentence: -len(question.shared(sentence[1]))):
            if kept and len(text) > room:
                break
            kept.append((n, text))
            room -= len(text)
        return replace(self, lines=sorted(kept, key=sentences.index))


def excerpts_of(
    corpus: Corpus, found: Iterable[Passage], question: Question, table_chars: int = TABLE_CHARS
) -> Iterator[Excerpt]:
    """A passage's prose, and each table that it touches. No table comes twice."""
    seen: set[int] = set()
    for passage in found:
        texts = passage.text.split("\n")[-len(passage.line_nums) :]
        prose = Excerpt(title=passage.section or (passage.source if len(corpus.sources) > 1 else ""))
        prose.title_line = passage.section_line
        for n, text in zip(passage.line_nums, texts, strict=False):
            if not corpus.line(n).startswith("|"):
                if any(map(str.isalnum, text)) and text.strip("# ") != prose.title:
                    prose.lines.append((n, " ".join(text.split())))
            elif n not in seen:
                table = ReportTable(corpus, n)
                seen.update(table.span)
                if rows := table.nearest_rows(question, table_chars):
                    yield _table_excerpt(table, rows, passage.section or "", question)
        if prose.lines:
            yield prose


def _table_excerpt(table: ReportTable, rows: list[ReportRow], section: str, question: Question) -> Excerpt:
    title = table.title if section in table.title else f"{section} {table.title}"
    return Excerpt(
        [(row.line, row.text) for row in rows],
        title.strip(),
        cells=[cell for row in rows for cell in row.cells],
        scale=table.scale,
        labels={row.line: row.label for row in rows if row.label and row.cells},
        header_lines=table.header_lines,
        has_named_row=any(question.fit(row.label) >= NAMED_SHARE for row in rows),
        is_long=len(table.span) > max(_LONG_ROWS, 2 * len(rows)),
    )
