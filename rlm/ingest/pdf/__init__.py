"""PDF, rebuilt from the positions of its words: the order in which a file draws them means little."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

import pypdfium2.raw as pdfium
from pypdfium2 import PdfDocument, PdfiumError

from rlm.ingest import limits
from rlm.ingest.grid import write_table
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import Markdown
from rlm.ingest.pdf import tables
from rlm.ingest.pdf.lines import Line, lines_of, regions
from rlm.ingest.pdf.prose import Prose
from rlm.ingest.pdf.tables import Block
from rlm.ingest.pdf.words import layers

# A page with an image and fewer characters than this is a scan with at most a stamp or a page number.
SCAN_CHARS = 20
_PDFIUM = threading.Lock()  # The library is not thread-safe.

Page = list[list[Line]]  # The lines of each layer.


def write(data: bytes, out: Markdown) -> None:
    pages, scans = _read(data)
    lines = [line for page in pages for layer in page for line in layer]
    if scans and (not lines or len(scans) == len(pages)):
        raise Unreadable("a scanned PDF with no text layer; run OCR on it first, for example with ocrmypdf")
    if not lines:
        raise Unreadable("a PDF with no text; if it is scanned or drawn, run OCR on it first")
    if 2 * sum(line.text.count("\ufffd") for line in lines) > sum(len(line.text) for line in lines):
        raise Unreadable("a PDF whose fonts do not say which letters they draw; run OCR on it first")
    if scans:
        listed = ", ".join(map(str, scans[:10])) + (", ..." if len(scans) > 10 else "")
        out.notes.append(f"{len(scans)} scanned page(s) with no text layer ({listed})")
    prose = Prose(lines)
    running: list[Line] = []
    for block in _blocks(pages):
        if tables.is_table(block):
            prose.write(running, out)
            running = []
            write_table(tables.rows(block.lines, prose.join), out)
        else:
            running += block.lines
    prose.write(running, out)


def _read(data: bytes) -> tuple[list[Page], list[int]]:
    """The pages, and the numbers of those that are only pictures."""
    pages: list[Page] = []
    scans = []
    try:
        with _PDFIUM, closing(PdfDocument(data)) as document:
            if len(document) > limits.MAX_PDF_PAGES:
                raise Unreadable(f"over the limit of {limits.MAX_PDF_PAGES:,} pages; split it")
            for number in range(1, len(document) + 1):
                with closing(document[number - 1]) as page:
                    pages.append([lines_of(layer, number) for layer in layers(page)])
                    chars = sum(len(line.text) for layer in pages[-1] for line in layer)
                    if chars < SCAN_CHARS and any(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])):
                        scans.append(number)
    except PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Unreadable("encrypted with a password; save a copy without one") from error
        raise Unreadable("corrupt or truncated PDF") from error
    return pages, scans


def _blocks(pages: list[Page]) -> Iterator[Block]:
    """A table that runs over pages is one block; the headers and footers that interrupt it come after it."""
    marks = Counter(_mark(line) for page in pages if page for edge in _edges(page[0]) for line in edge)
    table: Block | None = None
    waiting: list[Block] = []
    for page in filter(None, pages):
        for block, marginal in _page_blocks(page, marks):
            if table and marginal:
                waiting.append(block)
            elif table and (more := tables.continuation(table, block)):
                table.lines += more
            else:
                yield from [table, *waiting] if table else []
                table, waiting = block if tables.is_table(block) else None, []
                yield from [] if table else [block]
    yield from [table, *waiting] if table else []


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
        if len(lines[0].pieces) == 1 < len(lines[count].pieces) or gap > max(
            2 * lines[0].size, 1.3 * next_gap
        ):
            return lines[:count]
    return []


def _mark(line: Line) -> tuple[str, int]:
    """What a running header or footer has in common from page to page."""
    return re.sub(r"\d+", "0", line.text), round(line.y)
