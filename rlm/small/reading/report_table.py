"""A table in a report, with each cell beside its column's head: a small model miscounts columns."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rlm.small.matching import Question
from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.headers import SEARCHED_ROWS, Layout, find_header
from rlm_tools.tables.headers.kinds import has_number, padded
from rlm_tools.tables.headers.names import left_out, short_names
from rlm_tools.text.sentences import split_sentences
from rlm_tools.values.numbers import STATED_SCALE

_CAPTION_CHARS = 160
_COMPARED_ROWS = 400
# Rows that share few words with the question may take this share of the room.
_SPARE_SHARE = 0.7
_AMOUNT = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")


class ReportCell(NamedTuple):
    head: str
    text: str


class ReportRow(NamedTuple):
    """`groups` are the rows above that have only a label, such as "31 May 2024" and then "Assets:"."""

    line: int
    label: str
    cells: list[ReportCell]
    groups: tuple["ReportRow", ...] = ()

    @property
    def text(self) -> str:
        cells = "; ".join(f"{cell.head}: {cell.text}" if cell.head else cell.text for cell in self.cells)
        return " | ".join(filter(None, [self.label, cells]))


class ReportTable:
    """The Markdown table that line `n` is part of."""

    def __init__(self, corpus: Corpus, n: int) -> None:
        self.span = _table_at(corpus, n)
        lines = corpus.numbered(self.span.start, self.span.stop - 1)
        rows = [(n, _cells(line)) for n, line in lines if re.search(r"[^-|: ]", line)]
        top = [cells for _, cells in rows[:SEARCHED_ROWS] or [(n, [""])]]
        body_at, self._heads = _header(top)
        self._body, self.header_lines = rows[body_at:], [n for n, _ in rows[:body_at]]
        over_figures = left_out([row[1:] for row in top[:body_at]], self._heads)
        remarks = [*over_figures, *(label for label, *_ in top[:body_at] if label)]
        caption = _caption(corpus, self.span.start)
        self.title = " ".join(filter(None, [caption, *remarks]))
        # The scale may also stand beside the first heading.
        headings = [cell for row in top[body_at : body_at + 1] if not has_number(row) for cell in row]
        scale = STATED_SCALE.search(" ".join([*remarks, *self._heads, caption, *headings]))
        self.scale = scale[0] if scale else ""

    def nearest_rows(self, question: Question, room: int) -> list[ReportRow]:
        """Those that share most words with the question and fit the room, in their own order."""
        rows = list(self._rows())
        if len(rows) > _COMPARED_ROWS:
            rows = [row for row in rows if question.pattern.search(row.text)][:_COMPARED_ROWS]

        # A last row without a label is the total.
        shown = {row.line: row for row in rows[-1:] if not row.label}
        relevance = {row.line: _relevance(row, question) for row in rows}
        rows.sort(key=lambda row: -relevance[row.line])
        used = 0
        for rank, row in enumerate(rows):
            used += len(row.text)
            is_near = relevance[row.line] > relevance[rows[0].line] / 2
            if rank > 1 and used > room * (1 if is_near else _SPARE_SHARE):
                break
            shown |= {each.line: each for each in (row, *row.groups)}
        return [shown[line] for line in sorted(shown)]

    def _rows(self) -> Iterator[ReportRow]:
        groups: tuple[ReportRow, ...] = ()
        for n, (label, *texts) in self._body:
            heads = [*self._heads, *[""] * len(texts)]
            # The head may stand above a cell that holds only the currency.
            for at in range(1, len(texts)):
                if not heads[at] and not texts[at - 1] and any(self._heads[at - 1 : at]):
                    heads[at] = heads[at - 1]
            cells = [ReportCell(head, text) for head, text in zip(heads, texts, strict=False) if text]
            if not texts:
                yield ReportRow(n, "", [ReportCell("", label)])
            elif not cells:
                # Of two such rows together, the first heads the groups that follow too.
                is_inner = bool(groups) and groups[-1].line == n - 1
                groups = (*(groups[-1:] if is_inner else groups[:-1]), ReportRow(n, label, []))
            else:
                yield ReportRow(n, label, cells, groups)


def _relevance(row: ReportRow, question: Question) -> float:
    words = [*(group.label for group in row.groups), row.label, *(cell.text for cell in row.cells)]
    return len(question.shared(" ".join(words))) + question.fit(row.label)


def _header(rows: Sequence[list[str]]) -> tuple[int, list[str]]:
    """The number of its rows, and the head of each column after the labels."""
    # Markdown has no table without a header, so a report may begin one with a record.
    if any(map(_AMOUNT.fullmatch, rows[0][1:])):
        return 0, []
    end = find_header(rows, Layout(), at=0).end
    # A row that says the same of all columns, such as their scale, is a remark.
    heads = [row for row in padded(rows[:end]) if len(row) < 3 or len(set(row[1:]) - {""}) > 1]
    return end, short_names(heads)[1:] if heads else []


def _table_at(corpus: Corpus, n: int) -> range:
    low, high = corpus.span(corpus.source_index(n))
    first = last = n
    while first > low and corpus.line(first - 1).startswith("|"):
        first -= 1
    while last < high and corpus.line(last + 1).startswith("|"):
        last += 1
    return range(first, last + 1)


def _caption(corpus: Corpus, first: int) -> str:
    """The heading or the sentence that leads into the table."""
    low = corpus.span(corpus.source_index(first))[0]
    above = [line.strip("# ") for line in corpus.lines(max(low, first - 3), first - 1) if line.strip("# ")]
    if not above or above[-1].startswith("|"):
        return ""
    *_, (_, sentence) = split_sentences(above[-1:])
    is_heading = len(sentence) < _CAPTION_CHARS / 2 and not sentence.endswith(".")
    if not (is_heading or sentence.endswith(":") or STATED_SCALE.search(sentence)):
        return ""
    return sentence if len(sentence) <= _CAPTION_CHARS else sentence[-_CAPTION_CHARS:].partition(" ")[2]


def _cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.replace("**", "").replace("−", "-").strip()[1:].removesuffix("|"))
    return [_plain(" ".join(cell.split())) for cell in cells]


def _plain(cell: str) -> str:
    # Accountants' brackets become a sign, which is harder to overlook. The closing one may have its own cell.
    cell = re.sub(r"^[$€£]? ?\([$€£]? ?([\d.,]+) ?(%?)\)?( ?%)?$", r"-\1\2\3", cell)
    return "" if cell == ")" else re.sub(r"^\$(?!['’]?000)", "", cell).strip()
