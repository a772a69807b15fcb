"""The words and ruled lines on a PDF page, with their positions. `y` grows down the page."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from ctypes import (
    PYFUNCTYPE,
    addressof,
    c_double,
    c_float,
    c_int,
    c_uint,
    c_ulong,
    c_void_p,
    cast,
    create_string_buffer,
)
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfPage, PdfTextPage

from rlm.ingest.markdown import with_caret

_RUN = re.compile(r"\S+")
_BOLD = re.compile(rb"bold|black|-medi|cmbx", re.I)
# In font sizes. The mean width of a letter is below this in most words.
_LETTER_WIDTH = 0.62
_SPELLINGS = dict.fromkeys(range(0x20), "\ufffd")
_SPELLINGS |= dict.fromkeys((0x02, 0xAD, 0xFFFE), "-")  # hyphens at a line's end
_SPELLINGS |= {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}  # ligatures


def _with_addresses(function: Any, result: Any, *more: Any) -> Any:
    """The same C function, taking plain addresses, which ctypes passes faster than typed pointers."""
    return cast(function, PYFUNCTYPE(result, c_void_p, c_int, *more))


_CODE_OF = _with_addresses(pdfium.FPDFText_GetUnicode, c_uint)
_OBJECT_OF = _with_addresses(pdfium.FPDFText_GetTextObject, c_void_p)
_BOX_OF = _with_addresses(pdfium.FPDFText_GetLooseCharBox, c_int, c_void_p)
_SIZE_OF = _with_addresses(pdfium.FPDFText_GetFontSize, c_double)
_MATRIX_OF = _with_addresses(pdfium.FPDFText_GetMatrix, c_int, c_void_p)
_FONT_OF = _with_addresses(pdfium.FPDFText_GetFontInfo, c_ulong, c_void_p, c_ulong, c_void_p)
_ORIGIN_OF = _with_addresses(pdfium.FPDFText_GetCharOrigin, c_int, c_void_p, c_void_p)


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
    for degrees, word in _Letters(page.get_textpage()).words():
        words[degrees].append(word)
    strokes = list(_strokes(page)) if words else []
    found = [Layer(each, *_rules(strokes, degrees)) for degrees, each in words.items()]
    return sorted(found, key=lambda layer: -len(layer.words))


class _TextStyle(NamedTuple):
    """What the letters of one text object share."""

    degrees: int
    size: float
    bold: bool


class _Letters:
    """Reads a page's words. A PDFium call costs a microsecond or more, so it skips letters where it can."""

    def __init__(self, page: PdfTextPage) -> None:
        self._page = page  # Kept alive, since it frees the handle when it is collected.
        self._handle = cast(page.raw, c_void_p).value
        self._box, self._x, self._y = (c_float * 4)(), c_double(), c_double()
        self._matrix, self._font = (c_float * 6)(), create_string_buffer(128)
        self._styles: dict[int | None, _TextStyle] = {}

    def words(self) -> Iterator[tuple[int, Word]]:
        for run in _RUN.finditer(self._text()):
            first, last = run.start(), run.end() - 1
            owner = _OBJECT_OF(self._handle, first)
            degrees, size, bold = self._style(first, owner)
            left, right, y = self._extent(first, degrees)
            if last > first:
                last_left, right, last_y = self._extent(last, degrees)
                # No wider than its letters could be, and drawn in one go: there is no gap inside.
                is_close = left < last_left and right - left <= size * (_LETTER_WIDTH * len(run[0]) + 0.2)
                if not (is_close and abs(y - last_y) < size / 4 and owner == _OBJECT_OF(self._handle, last)):
                    yield from self._letter_by_letter(run[0], first)
                    continue
            left, baseline = self._origin(first, degrees)
            yield degrees, Word(_spelled(run[0]), left, right, baseline, size, bold)

    def _text(self) -> str:
        """The page's text, with exactly one character for each of PDFium's character indexes."""
        count = self._page.count_chars()
        text = str(self._page.get_text_range()) if count else ""
        if len(text) == count:
            return text
        # `get_text_range` drops some characters and joins surrogate pairs, so ask for each one.
        codes = map(_CODE_OF, repeat(self._handle), range(count))
        return "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)

    def _letter_by_letter(self, run: str, start: int) -> Iterator[tuple[int, Word]]:
        """Splits a run by its letters' positions: cells and lines often follow each other with no space."""
        at = 0
        while at < len(run):
            degrees, size, bold = self._style(start + at, _OBJECT_OF(self._handle, start + at))
            origin, baseline = self._origin(start + at, degrees)
            last_left, right, last_y = self._extent(start + at, degrees)
            letters = run[at]
            while (at := at + 1) < len(run):
                left, end, y = self._extent(start + at, degrees)
                if not last_left - size / 2 <= left <= right + size / 2 or abs(y - last_y) > size / 2:
                    break
                if last_y - y > size / 4 and with_caret(run[at:]) != run[at:]:
                    letters += "^"
                letters += run[at]
                right, last_left, last_y = max(right, end), left, y
            yield degrees, Word(_spelled(letters), origin, right, baseline, size, bold)

    def _style(self, index: int, owner: int | None) -> _TextStyle:
        if owner is None or owner not in self._styles:
            _MATRIX_OF(self._handle, index, addressof(self._matrix))
            self._font.value = b""  # PDFium leaves the buffer unchanged if the font has no name.
            _FONT_OF(self._handle, index, addressof(self._font), len(self._font), None)
            size = _SIZE_OF(self._handle, index)
            self._styles[owner] = _text_style(self._font.value, size, *self._matrix[:4])
        return self._styles[owner]

    def _origin(self, index: int, degrees: int) -> tuple[float, float]:
        _ORIGIN_OF(self._handle, index, addressof(self._x), addressof(self._y))
        return _upright(self._x.value, self._y.value, degrees)

    def _extent(self, index: int, degrees: int) -> tuple[float, float, float]:
        """A letter's left edge, right edge and vertical centre."""
        _BOX_OF(self._handle, index, addressof(self._box))
        left, top, right, bottom = self._box[:]
        if not degrees:
            return left, right, -(top + bottom) / 2
        xs, ys = zip(*(_upright(x, y, degrees) for x in (left, right) for y in (top, bottom)), strict=True)
        return min(xs), max(xs), sum(ys) / 4


@lru_cache(maxsize=256)
def _text_style(font: bytes, size: float, a: float, b: float, c: float, d: float) -> _TextStyle:
    degrees = round(math.degrees(math.atan2(b, a)) / 15) * 15 % 360
    return _TextStyle(degrees, max(abs(size) * math.hypot(c, d), 1.0), bool(_BOLD.search(font)))


def _spelled(letters: str) -> str:
    if letters.isascii() and letters.isprintable():
        return letters
    # PDFium gives a character above U+FFFF as a surrogate pair.
    return letters.translate(_SPELLINGS).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _upright(x: float, y: float, degrees: int) -> tuple[float, float]:
    if not degrees:
        return x, -y
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return x * cos + y * sin, x * sin - y * cos


def _strokes(page: PdfPage) -> Iterator[tuple[float, float, float, float]]:
    """The bounds of thin lines, and of the four sides of outlined boxes."""
    fill, outlined = c_int(), c_int()
    bounds = [c_float() for _ in range(4)]
    for index in range(pdfium.FPDFPage_CountObjects(page.raw)):
        path = pdfium.FPDFPage_GetObject(page.raw, index)
        is_path = pdfium.FPDFPageObj_GetType(path) == pdfium.FPDF_PAGEOBJ_PATH
        if not is_path or not pdfium.FPDFPageObj_GetBounds(path, *bounds):
            continue
        left, bottom, right, top = (side.value for side in bounds)
        pdfium.FPDFPath_GetDrawMode(path, fill, outlined)
        if min(right - left, top - bottom) <= 3:
            yield left, bottom, right, top
        elif outlined.value and pdfium.FPDFPath_CountSegments(path) in (4, 5):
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
