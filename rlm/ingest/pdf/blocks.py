"""The lines of all pages as blocks in reading order."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from rlm.ingest.pdf import tables
from rlm.ingest.pdf.lines import PageLine
from rlm.ingest.pdf.regions import regions
from rlm.ingest.pdf.tables import LineGroup

Page = list[list[PageLine]]  # The lines of each layer.


def blocks(pages: list[Page]) -> Iterator[tuple[LineGroup, bool]]:
    """Each block, and whether it is a table.

    A table that runs over pages is one block; the headers and footers that interrupt it come after it.
    """
    table: _OpenTable | None = None
    for block, is_marginal in _all_blocks([page for page in pages if page]):
        if table and table.takes(block, is_marginal):
            continue
        if table:
            yield from table.finished()
        # A lone line of cells is no table yet, but may head the rows on the next page.
        table = _OpenTable(block) if block.aligned else None
        if not table:
            yield block, False
    if table:
        yield from table.finished()


class _OpenTable:
    """A table that the next page may continue, and the margins and labels seen since its last row."""

    def __init__(self, block: LineGroup) -> None:
        self._block = block
        self._margins: list[LineGroup] = []
        self._labels: list[LineGroup] = []

    def takes(self, block: LineGroup, is_marginal: bool) -> bool:
        """Adds `block` to the table or holds it back for later. False if `block` ends the table."""
        if is_marginal:
            self._margins.append(block)
            return True
        more = tables.continuation(self._block, block)
        # Text above a repeated header is a new table's title, not the label of a group of rows.
        if more and (not self._labels or more == block.lines):
            self._block.lines += [line for label in self._labels for line in label.lines] + more
            self._labels = []
            return True
        if len(self._labels) < 2 and tables.is_label(self._block, block):
            self._labels.append(block)
            return True
        return False

    def finished(self) -> Iterator[tuple[LineGroup, bool]]:
        others = sorted(
            self._margins + self._labels, key=lambda block: (block.lines[0].page, block.lines[0].y)
        )
        return ((block, tables.is_table(block)) for block in (self._block, *others))


def _all_blocks(pages: list[Page]) -> Iterator[tuple[LineGroup, bool]]:
    counts = Counter(_signature(line) for page in pages for edge in _edges(page[0]) for line in edge)
    for page in pages:
        yield from _page_blocks(page, counts)


def _page_blocks(page: Page, counts: Counter[tuple[str, int]]) -> Iterator[tuple[LineGroup, bool]]:
    """Each block, and whether it is marginal: a running header or footer, or text in another direction."""
    lines, *others = page
    head, foot = (
        edge if any(counts[_signature(line)] > 1 for line in edge) else [] for edge in _edges(lines)
    )
    if head:
        yield LineGroup(_as_running(head, counts), aligned=False), True
    for region in regions(lines[len(head) : len(lines) - len(foot)]):
        yield from ((block, False) for block in tables.line_groups(region))
    if foot:
        yield LineGroup(_as_running(foot, counts), aligned=False), True
    for other in others:
        yield from ((block, True) for block in tables.line_groups(other))


def _as_running(edge: list[PageLine], counts: Counter[tuple[str, int]]) -> list[PageLine]:
    return [replace(line, is_running=counts[_signature(line)] > 1) for line in edge]


def _edges(lines: list[PageLine]) -> tuple[list[PageLine], list[PageLine]]:
    """The line or two at the head and at the foot of a page that are set off from the rest."""
    return _edge(lines), _edge(lines[::-1])[::-1]


def _edge(lines: list[PageLine]) -> list[PageLine]:
    for count in (1, 2):
        if len(lines) <= count or len(lines[count - 1].pieces) > 3:
            break
        gap = abs(lines[count].y - lines[count - 1].y)
        next_gap = abs(lines[count + 1].y - lines[count].y) if len(lines) > count + 1 else 0
        is_above_cells = len(lines[0].pieces) == 1 < len(lines[count].pieces)
        if is_above_cells or gap > max(2 * lines[0].size, 1.3 * next_gap):
            return lines[:count]
    return []


def _signature(line: PageLine) -> tuple[str, int]:
    """What a running header or footer keeps from page to page: its text apart from numbers, and its y."""
    return re.sub(r"\d+", "0", line.text), round(line.y)
