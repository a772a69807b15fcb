"""The lines of all pages as blocks in reading order."""

import re
from collections import Counter
from collections.abc import Iterator

from rlm.ingest.pdf import tables
from rlm.ingest.pdf.lines import Line, regions
from rlm.ingest.pdf.tables import Block

Page = list[list[Line]]  # The lines of each layer.


def blocks(pages: list[Page]) -> Iterator[tuple[Block, bool]]:
    """Each block, and whether it is a table.

    A table that runs over pages is one block; the headers and footers that interrupt it come after it.
    """
    marks = Counter(_mark(line) for page in pages if page for edge in _edges(page[0]) for line in edge)
    table: Block | None = None
    waiting: list[Block] = []
    labels: list[Block] = []
    for page in filter(None, pages):
        for block, marginal in _page_blocks(page, marks):
            if table and marginal:
                waiting.append(block)
                continue
            more = tables.continuation(table, block) if table else []
            if table and more and (not labels or more == block.lines):
                table.lines += [line for label in labels for line in label.lines] + more
                labels = []
            elif table and len(labels) < 2 and tables.is_label(table, block):
                labels.append(block)
            else:
                yield from _finished(table, waiting + labels)
                # A lone line of cells is no table yet, but may head the rows on the next page.
                table, waiting, labels = block if block.aligned else None, [], []
                if not table:
                    yield block, False
    yield from _finished(table, waiting + labels)


def _finished(table: Block | None, others: list[Block]) -> Iterator[tuple[Block, bool]]:
    others = sorted(others, key=lambda block: (block.lines[0].page, block.lines[0].y))
    return ((block, tables.is_table(block)) for block in ([table, *others] if table else []))


def _page_blocks(page: Page, marks: Counter[tuple[str, int]]) -> Iterator[tuple[Block, bool]]:
    """Each block, and whether it is marginal: a running header or footer, or text in another direction."""
    lines, *others = page
    head, foot = (edge if any(marks[_mark(line)] > 1 for line in edge) else [] for edge in _edges(lines))
    if head:
        yield Block(head, aligned=False), True
    for region in regions(lines[len(head) : len(lines) - len(foot)]):
        yield from ((block, False) for block in tables.blocks(region))
    if foot:
        yield Block(foot, aligned=False), True
    for other in others:
        yield from ((block, True) for block in tables.blocks(other))


def _edges(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """The line or two at the head and at the foot of a page that are set off from the rest."""
    return _edge(lines), _edge(lines[::-1])[::-1]


def _edge(lines: list[Line]) -> list[Line]:
    for count in (1, 2):
        if len(lines) <= count or len(lines[count - 1].pieces) > 3:
            break
        gap = abs(lines[count].y - lines[count - 1].y)
        next_gap = abs(lines[count + 1].y - lines[count].y) if len(lines) > count + 1 else 0
        is_above_cells = len(lines[0].pieces) == 1 < len(lines[count].pieces)
        if is_above_cells or gap > max(2 * lines[0].size, 1.3 * next_gap):
            return lines[:count]
    return []


def _mark(line: Line) -> tuple[str, int]:
    """What a running header or footer has in common from page to page."""
    return re.sub(r"\d+", "0", line.text), round(line.y)
