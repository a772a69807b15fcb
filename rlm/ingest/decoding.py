"""Bytes in any common encoding to UTF-8 with "\\n" line ends.

All work is done in chunks, because a whole file as one `str` can take four times its size.
"""

import codecs
import io
from collections.abc import Iterator
from unicodedata import normalize

from rlm.ingest.limits import Unreadable

CHUNK = 1 << 16
# With every code page allowed, a short Western file is often taken for a rare one.
ENCODINGS = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1250 cp1251
cp1252 cp1253 cp1254 cp1255 cp1256 koi8-r mac-roman cp932 euc-jp gb18030 big5 cp949"""
# In UTF-8 this byte begins the accents that macOS writes apart from their letter, where no search finds them.
_LOOSE_ACCENT = b"\xcc"


def to_utf8(raw: io.BytesIO) -> tuple[bytes, str | None]:
    """The text, and its encoding if that had to be guessed.

    Uses up `raw`. If nothing else holds its bytes, a large UTF-8 file is never copied.
    """
    is_utf8 = _is_utf8(raw.getvalue())
    if is_utf8 and _LOOSE_ACCENT not in raw.getvalue():
        return _tidied_in_place(raw), None
    encoding = "utf-8-sig" if is_utf8 else _encoding(raw.getvalue())
    recoded = io.BytesIO()
    # A byte that means nothing in the encoding stays visible, as in "\xff".
    with io.TextIOWrapper(raw, encoding, "backslashreplace") as text:
        while chunk := text.read(CHUNK) + text.readline(CHUNK):
            encoded = chunk.encode(errors="replace")
            recoded.write(
                normalize("NFC", encoded.decode()).encode() if _LOOSE_ACCENT in encoded else encoded
            )
    return recoded.getvalue(), None if encoding.lower().startswith("utf") else encoding


def _tidied_in_place(text: io.BytesIO) -> bytes:
    """Without a byte order mark or carriage returns."""
    has_mark = text.getvalue().startswith(codecs.BOM_UTF8)
    if has_mark or b"\r" in text.getvalue():
        text.seek(len(codecs.BOM_UTF8) if has_mark else 0)
        written = 0
        while chunk := text.read(CHUNK) + text.readline():
            read = text.tell()
            text.seek(written)
            written += text.write(chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
            text.seek(read)
        text.truncate(written)
    return text.getvalue()


def _chunks(data: bytes) -> Iterator[bytes]:
    return (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))


def _is_utf8(data: bytes) -> bool:
    if data.count(0, 0, 1024) > max(1, min(len(data), 1024) / 20):
        return False  # UTF-16 can pass for it, but is full of zeros.
    try:
        return all(codecs.iterdecode(_chunks(data), "utf-8"))
    except UnicodeDecodeError:
        return False


def _encoding(data: bytes) -> str:
    import chardet  # Slow to import, and most files are UTF-8.

    # It weighs only the start of what it is given, where ASCII tells it nothing and colour codes look binary.
    start = next((at for at in range(0, len(data), 256) if not data[at : at + 256].isascii()), 0)
    sample = data[start : start + CHUNK].replace(b"\x1b[", b"")
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=ENCODINGS.split())
    # A "£" or a few accented names fit several code pages, of which the Western one is by far the commonest.
    best = max(guesses, key=lambda g: (g["confidence"] + 0.01) * (1 + (g["encoding"] == "Windows-1252")))
    if best["encoding"] is None:
        raise Unreadable("binary data, not text or a supported format")
    return best["encoding"]
