"""PDF, rebuilt from the positions of its words: the order in which a file draws them means little."""

from collections import Counter
from contextlib import closing
from statistics import median
from typing import TYPE_CHECKING

import pypdfium2.raw as pdfium
from pypdfium2 import PdfDocument, PdfiumError, PdfObject, PdfPage

from rlm.ingest import limits, ocr
from rlm.ingest.grid import write_table
from rlm.ingest.limits import ENCRYPTED, Unreadable
from rlm.ingest.markdown import Markdown
from rlm.ingest.pdf.blocks import Page, blocks
from rlm.ingest.pdf.lines import PageLine, page_lines
from rlm.ingest.pdf.prose import Prose
from rlm.ingest.pdf.rows import rows_of
from rlm.ingest.pdf.words import Layer, Word, layers

if TYPE_CHECKING:
    from PIL.Image import Image

# A page is a scan if it has a picture and next to no text, or is mostly picture and bears only a stamp.
BARE_CHARS, STAMP_CHARS = 20, 300
A4_POINTS = 842


def write(data: bytes, out: Markdown) -> None:
    pages, scans, recognised = _read(data, out)
    if recognised:
        out.warnings.append(ocr.caution(f"{len(recognised)} page(s) ({_listed(recognised)})"))
    _check_has_text(pages, scans)
    unread = f"{len(scans)} scanned page(s) with no text layer ({_listed(scans)})"
    if scans and ocr.is_installed():
        out.notes.append(unread)
    elif scans:
        out.warnings.append(f"{unread}; {ocr.ADVICE}")
    write_pages(pages, out)


def _check_has_text(pages: list[Page], scans: list[int]) -> None:
    advice = "OCR recognised none" if ocr.is_installed() else ocr.ADVICE
    is_all_bare = len(scans) == len(pages) and all(_chars(page) < BARE_CHARS for page in pages)
    if scans and (is_all_bare or not any(pages)):
        raise Unreadable(f"a scanned PDF with no text layer; {advice}")
    if not any(pages):
        raise Unreadable(f"a PDF with no text; if it is scanned or drawn, {advice}")
    if _is_garbled([layer for page in pages for layer in page]):
        raise Unreadable(f"a PDF whose fonts do not say which letters they draw; {advice}")


def write_pages(pages: list[Page], out: Markdown) -> None:
    prose = Prose([line for page in pages for layer in page for line in layer])
    running: list[PageLine] = []
    for block, is_table in blocks(pages):
        if is_table:
            prose.write(running, out)
            running = []
            write_table(rows_of(block.lines, prose.join), out)
        else:
            running += block.lines
    prose.write(running, out)


def recognised_page(picture: "Image", number: int) -> Page:
    """OCR gives phrases with their places, which are then laid out as any page's words are."""
    phrases = ocr.recognise(picture)
    if not phrases:
        return []
    scale = A4_POINTS / max(picture.size)
    usual = median(phrase.bottom - phrase.top for phrase in phrases)
    words = []
    for text, left, top, right, bottom in phrases:
        # A box's height varies with its letters, so use the median unless it is far taller. Boxes are padded.
        height = bottom - top if bottom - top > 1.5 * usual else usual
        margin, baseline = min(height / 6, (right - left) / 4), (top + bottom) / 2 + height / 4
        left, right = scale * (left + margin), scale * (right - margin)
        words.append(Word(text, left, right, scale * baseline, scale * 0.75 * height, bold=False))
    return [page_lines(Layer(words, [], []), number)]


def _read(data: bytes, out: Markdown) -> tuple[list[Page], list[int], list[int]]:
    """The pages, the numbers of the scans that were not read, and those of the pages read by OCR."""
    pages: list[Page] = []
    scans, recognised = [], []
    try:
        with closing(PdfDocument(data)) as document:
            if len(document) > limits.MAX_PDF_PAGES:
                raise Unreadable(f"over the limit of {limits.MAX_PDF_PAGES:,} pages; split it")
            for number in range(1, len(document) + 1):
                with closing(document[number - 1]) as page:
                    found = [page_lines(layer, number) for layer in layers(page)]
                    is_scan = _is_scan(page, _chars(found))
                    if (is_scan or _is_drawn(page, found)) and (seen := _by_ocr(page, number, found)):
                        found = seen
                        recognised.append(number)
                    elif is_scan:
                        scans.append(number)
                    pages.append(found)
                out.on_progress()
    except PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Unreadable(ENCRYPTED) from error
        raise Unreadable("corrupt or truncated PDF") from error
    return pages, scans, recognised


def _is_scan(page: PdfPage, chars: int) -> bool:
    if chars >= STAMP_CHARS:
        return False
    areas = [_area(picture) for picture in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])]
    width, height = page.get_size()
    return bool(areas) and (chars < BARE_CHARS or sum(areas) > width * height / 3)


def _area(picture: PdfObject) -> float:
    """The picture's area on the page. A stamping program may wrap it in a form, whose scale counts too."""
    area, holder = 1.0, picture
    while holder is not None:
        a, b, c, d, *_ = holder.get_matrix().get()
        area, holder = area * abs(a * d - b * c), holder.container
    return area


def _is_drawn(page: PdfPage, found: Page) -> bool:
    """Whether the page may show text that cannot be extracted: outlines, or fonts with no character map."""
    return _is_garbled(found) if found else pdfium.FPDFPage_CountObjects(page.raw) > 0


def _by_ocr(page: PdfPage, number: int, found: Page) -> Page:
    """The page as OCR reads it. Empty unless that is clearly more than its own text, which is exact."""
    if not ocr.is_installed():
        return []
    seen = recognised_page(page.render(scale=ocr.SIDE_PIXELS / max(*page.get_size(), 1)).to_pil(), number)
    own = Counter("" if _is_garbled(found) else _text(found).replace(" ", ""))
    new = Counter(_text(seen).replace(" ", "")) - own
    return seen if new.total() > own.total() / 20 else []


def _text(page: Page) -> str:
    return "".join(line.text for layer in page for line in layer)


def _chars(page: Page) -> int:
    return len(_text(page))


def _is_garbled(page: Page) -> bool:
    text = _text(page)
    return 2 * text.count("\ufffd") > len(text)


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers[:10])) + (", ..." if len(numbers) > 10 else "")
