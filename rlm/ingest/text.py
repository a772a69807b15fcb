"""Bytes in any common encoding to UTF-8 with "\\n" line ends.

All work is done in chunks, because a whole file as one `str` can take four times its size.
"""

import codecs
import io
import re
from unicodedata import normalize

from rlm.ingest.limits import Unreadable

CHUNK = 1 << 16
UTF8, WESTERN = "utf-8-sig", "Windows-1252"
# With every code page allowed, a short Western file is often taken for a rare one.
ENCODINGS = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1250 cp1251
cp1252 cp1253 cp1254 cp1255 cp1256 koi8-r mac-roman cp932 euc-jp gb18030 big5 cp949"""


def to_utf8(data: bytes) -> bytes:
    is_utf8 = _is_utf8(data)
    # In UTF-8, 0xCC begins the accents that macOS writes apart from their letter, where no search finds them.
    if is_utf8 and b"\r" not in data and b"\xcc" not in data and not data.startswith(codecs.BOM_UTF8):
        return data
    recoded = io.BytesIO()
    # A byte that means nothing in the encoding stays visible, as in "\xff".
    with io.TextIOWrapper(io.BytesIO(data), UTF8 if is_utf8 else _encoding(data), "backslashreplace") as text:
        while chunk := text.read(CHUNK) + text.readline(CHUNK):
            encoded = chunk.encode(errors="replace")
            recoded.write(normalize("NFC", encoded.decode()).encode() if b"\xcc" in encoded else encoded)
    return recoded.getvalue()


def _is_utf8(data: bytes) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), CHUNK):
            decoder.decode(data[start : start + CHUNK], final=start + CHUNK >= len(data))
    except UnicodeDecodeError:
        return False
    return not _is_full_of_zeros(data)


def _is_full_of_zeros(data: bytes) -> bool:
    """True of UTF-16 and of binary formats, but not of a log with a stray zero byte."""
    return data.count(0, 0, 1024) > max(1, min(len(data), 1024) / 20)


def _encoding(data: bytes) -> str:
    import chardet  # Slow to import, and most files are UTF-8.

    start = 0
    if not _is_full_of_zeros(data):  # Only what is not ASCII tells one code page from another.
        start = next(at for at in range(0, len(data), CHUNK) if not data[at : at + CHUNK].isascii())
    sample = data[start : start + 2 * CHUNK].replace(b"\x1b[", b"")
    as_utf8 = sample.decode(errors="replace")
    if not _is_full_of_zeros(data) and 2 * as_utf8.count("\ufffd") < len(re.findall(r"[^\0-\x7f]", as_utf8)):
        return UTF8  # Logs hold lines that were cut in the middle of a character.
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=ENCODINGS.split())
    scores = {guess["encoding"]: guess["confidence"] for guess in guesses}
    if (
        WESTERN in scores
    ):  # A few accented names fit several code pages, and this one is by far the commonest.
        scores[WESTERN] = 2 * scores[WESTERN] + 0.01
    encoding = max(scores, key=scores.__getitem__)
    if encoding is None:
        raise Unreadable("binary data, not text or a supported format")
    return encoding
