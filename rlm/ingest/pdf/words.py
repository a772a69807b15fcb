"""The words and ruled lines on a PDF page, with their positions. `y` grows down the page."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from ctypes import c_double, c_int, create_string_buffer
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfPage, PdfTextPage

_LINE_END_HYPHENS = {0x02, 0xAD, 0xFFFE}


class Word(NamedTuple):
    """`y` is the baseline, and `size` the font's."""

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool


class Rule(NamedTuple):
    """A drawn line that lies at `at` on one axis, and runs from `start` to `end` on the other."""

    at: float
    start: float
    end: float


class Layer(NamedTuple):
    """All text that runs in one direction, turned upright, with the lines drawn across and down it."""

    words: list[Word]
    across: list[Rule]
    down: list[Rule]


def layers(page: PdfPage) -> list[Layer]:
    """The main text first. A slanted watermark or a note up the margin stays out of its way."""
    words: dict[int, list[Word]] = defaultdict(list)
    for degrees, word in _words(page.get_textpage()):
        words[degrees].append(word)
    strokes = list(_strokes(page)) if words else []
    found = [Layer(each, *_rules(strokes, degrees)) for degrees, each in words.items()]
    return sorted(found, key=lambda layer: -len(layer.words))


def _words(text: PdfTextPage) -> Iterator[tuple[int, Word]]:
    handle, box = text.raw, pdfium.FS_RECTF()
    letters: list[str] = []
    degrees, word, right = 0, Word("", 0, 0, 0, 0, False), 0.0
    last_left = last_y = 0.0
    for index in range(text.count_chars()):
        letter = _letter(pdfium.FPDFText_GetUnicode(handle, index))
        if letter:
            pdfium.FPDFText_GetLooseCharBox(handle, index, box)
            left, end, y = _extent(box, degrees)
        # Cells and lines often follow each other with no space between them.
        if letters and (
            not letter
            or not last_left - word.size / 2 <= left <= right + word.size / 2
            or abs(y - last_y) > word.size / 2
        ):
            yield degrees, word._replace(text=_spelled(letters), right=right)
            letters = []
        if letter:
            if not letters:
                degrees, word = _begin_word(handle, index)
                left, end, y = _extent(box, degrees)
                right = end
            elif letter.isdigit() and last_y - y > word.size / 4:
                letters.append("^")  # A footnote mark must not become a figure's last digit.
            letters.append(letter)
            right, last_left, last_y = max(right, end), left, y
    if letters:
        yield degrees, word._replace(text=_spelled(letters), right=right)


def _letter(code: int) -> str:
    """Empty for a space."""
    if code in _LINE_END_HYPHENS:
        return "-"
    letter = chr(code) if code <= 0x10FFFF else "\ufffd"
    if letter.isspace():
        return ""
    if code < 0x20:
        return "\ufffd"
    return unicodedata.normalize("NFKC", letter) if "\ufb00" <= letter <= "\ufb06" else letter


def _spelled(letters: list[str]) -> str:
    """PDFium hands over a character beyond the basic plane as two halves."""
    return "".join(letters).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _begin_word(handle: Any, index: int) -> tuple[int, Word]:
    matrix, x, y, font = pdfium.FS_MATRIX(), c_double(), c_double(), create_string_buffer(128)
    pdfium.FPDFText_GetMatrix(handle, index, matrix)
    pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
    pdfium.FPDFText_GetFontInfo(handle, index, font, len(font), None)
    degrees = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360
    size = abs(pdfium.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
    left, baseline = _upright(x.value, y.value, degrees)
    bold = any(mark in font.value.lower() for mark in (b"bold", b"black", b"-medi", b"cmbx"))
    return degrees, Word("", left, left, baseline, max(size, 1.0), bold)


def _extent(box: Any, degrees: int) -> tuple[float, float, float]:
    """Left, right and middle height."""
    if not degrees:
        return box.left, box.right, -(box.top + box.bottom) / 2
    xs, ys = zip(
        *(_upright(x, y, degrees) for x in (box.left, box.right) for y in (box.top, box.bottom)), strict=True
    )
    return min(xs), max(xs), sum(ys) / 4


def _upright(x: float, y: float, degrees: int) -> tuple[float, float]:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return x * cos + y * sin, x * sin - y * cos


def _strokes(page: PdfPage) -> Iterator[tuple[float, float, float, float]]:
    """The bounds of thin lines, and of the four sides of outlined boxes."""
    fill, outlined = c_int(), c_int()
    for path in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = path.get_bounds()
        pdfium.FPDFPath_GetDrawMode(path.raw, fill, outlined)
        if min(right - left, top - bottom) <= 3:
            yield left, bottom, right, top
        elif outlined.value and pdfium.FPDFPath_CountSegments(path.raw) in (4, 5):
            yield from ((left, y, right, y) for y in (bottom, top))
            yield from ((x, bottom, x, top) for x in (left, right))


def _rules(strokes: list[tuple[float, float, float, float]], degrees: int) -> tuple[list[Rule], list[Rule]]:
    across, down = [], []
    for left, bottom, right, top in strokes:
        (x0, y0), (x1, y1) = _upright(left, bottom, degrees), _upright(right, top, degrees)
        if abs(x1 - x0) > 6 > abs(y1 - y0):
            across.append(Rule((y0 + y1) / 2, min(x0, x1), max(x0, x1)))
        elif abs(y1 - y0) > 6 > abs(x1 - x0):
            down.append(Rule((x0 + x1) / 2, min(y0, y1), max(y0, y1)))
    return sorted(across), sorted(down)
