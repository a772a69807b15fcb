"""Bytes in any common encoding to UTF-8 with "\\n" line ends.

All work is done in chunks, because a whole file as one `str` can take four times its size.
"""

import codecs
import io
from unicodedata import normalize

CHUNK = 1 << 16
# With every code page allowed, a short Western file is often taken for a rare one. Above all, with
# Windows-1250 among them, "£5" is read as "Ł5" and "Muñoz" as "Muńoz".
ENCODINGS = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be
cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 koi8-r cp932 euc-jp gb18030 big5 cp949"""
# The first UTF-8 byte of a combining accent. macOS writes "é" as "e" plus one, and a search then misses it.
_COMBINING_ACCENT = b"\xcc"


def to_utf8(raw: io.BytesIO) -> tuple[bytes, str | None]:
    """The text and, unless it was UTF-8 already, the encoding that it was read in.

    Uses up `raw`. If nothing else holds its bytes, a large UTF-8 file is never copied.
    """
    if not _is_utf8(raw.getvalue()):
        import chardet  # Slow to import, and most files are UTF-8.

        encoding = chardet.detect(raw.getvalue(), include_encodings=ENCODINGS.split())["encoding"] or "utf-8"
        return _recoded(raw, encoding), encoding
    if _COMBINING_ACCENT in raw.getvalue():
        return _recoded(raw, "utf-8-sig"), None
    return _tidied_in_place(raw), None


def _is_utf8(data: bytes) -> bool:
    chunks = (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))
    try:
        # ASCII text in UTF-16 is valid UTF-8 too, but its first character has a zero byte.
        return 0 not in data[:2] and all(codecs.iterdecode(chunks, "utf-8"))
    except UnicodeDecodeError:
        return False


def _recoded(raw: io.BytesIO, encoding: str) -> bytes:
    recoded = io.BytesIO()
    # A byte that means nothing in the encoding stays visible, as in "\xff".
    with io.TextIOWrapper(raw, encoding, "backslashreplace") as text:
        while chunk := text.read(CHUNK) + text.readline(CHUNK):
            encoded = chunk.encode(errors="replace")
            if _COMBINING_ACCENT in encoded:
                encoded = normalize("NFC", encoded.decode()).encode()
            recoded.write(encoded)
    return recoded.getvalue()


def _tidied_in_place(text: io.BytesIO) -> bytes:
    """The text without a byte order mark or carriage returns, rewritten in its own buffer."""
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
