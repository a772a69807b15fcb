"""Bytes in any common encoding to UTF-8 with "\\n" line ends.

All work is done in chunks, because a whole file as one `str` can take four times its size.
"""

import codecs
import io
import re

from rlm.ingest.limits import Unreadable

CHUNK = 1 << 16
# With every code page allowed, a short Western file is often taken for a rare one.
ENCODINGS = """utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1250 cp1251 cp1252 cp1253
cp1254 cp1255 cp1256 koi8-r mac-roman cp932 euc-jp gb18030 big5 cp949"""


def to_utf8(data: bytes) -> bytes:
    start = _first_foreign_chunk(data)
    if start is None and b"\r" not in data and not data.startswith(codecs.BOM_UTF8):
        return data
    encoding = "utf-8-sig" if start is None else _encoding(data[max(start - CHUNK, 0) : start + 2 * CHUNK])
    recoded = io.BytesIO()
    # A byte that means nothing in the encoding stays visible, as in "\xff".
    with io.TextIOWrapper(io.BytesIO(data), encoding, errors="backslashreplace") as text:
        while chunk := text.read(CHUNK):
            recoded.write(chunk.encode(errors="replace"))
    return recoded.getvalue()


def _first_foreign_chunk(data: bytes) -> int | None:
    """Where the data stops being UTF-8 text."""
    if b"\0" in data[:1024]:
        return 0
    decoder = codecs.getincrementaldecoder("utf-8")()
    for start in range(0, len(data), CHUNK):
        try:
            decoder.decode(data[start : start + CHUNK], final=start + CHUNK >= len(data))
        except UnicodeDecodeError:
            return start
    return None


def _encoding(sample: bytes) -> str:
    import chardet  # Slow to import, and most files are UTF-8.

    as_utf8 = sample.decode(errors="replace")
    if 0 < 3 * as_utf8.count("\ufffd") < len(re.findall(r"[^\0-\x7f]", as_utf8)):
        return "utf-8-sig"  # Logs hold lines that were cut in the middle of a character.
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=ENCODINGS.split())
    # A few accented names fit several code pages about as well, and the Western one is by far the commonest.
    best = max(
        guesses, key=lambda guess: guess["confidence"] * (3 if guess["encoding"] == "Windows-1252" else 1)
    )
    encoding = best["encoding"]
    if encoding is None:
        raise Unreadable("binary data, not text or a supported format")
    return "utf-8-sig" if encoding == "ascii" else encoding
