"""Bytes in any encoding to UTF-8 with "\\n" line ends."""

import codecs
import io

from charset_normalizer import from_bytes

from rlm.ingest.limits import Unreadable

# Small enough that the text decoded from it stays in the processor's cache.
CHUNK = 1 << 16


def to_utf8(data: bytes) -> bytes:
    """Works in chunks, because a whole file as one `str` can take four times its size."""
    if not _is_utf8(data):
        best = from_bytes(data).best()
        if best is None:
            raise Unreadable("binary data, not text or a supported format")
        data = best.output()
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _is_utf8(data: bytes) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), CHUNK):
            decoder.decode(data[start : start + CHUNK], final=start + CHUNK >= len(data))
    except UnicodeDecodeError:
        return False
    return b"\0" not in data[:CHUNK]
