"""A file's bytes, unpacked and within the limits."""

import gzip
import io
import stat
import sys
import zlib
from pathlib import Path
from typing import BinaryIO

from rlm.ingest import limits
from rlm.ingest.limits import MB, Unreadable, too_large
from rlm.ingest.walk import STDIN


def read(path: Path) -> bytes:
    try:
        data = _drain(sys.stdin.buffer) if str(path) == STDIN else _read_file(path)
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from error
    return _gunzip(data) if data.startswith(b"\x1f\x8b") else data


def _read_file(path: Path) -> bytes:
    with path.open("rb") as file:
        # A regular file's size was checked beforehand; a pipe has none.
        return file.read() if stat.S_ISREG(path.stat().st_mode) else _drain(file)


def _drain(stream: BinaryIO) -> bytes:
    collected = io.BytesIO()
    while chunk := stream.read(MB):
        collected.write(chunk)
        if collected.tell() > limits.MAX_INPUT_BYTES:
            raise too_large("the input", limits.MAX_INPUT_BYTES)
    return collected.getvalue()


def _gunzip(packed: bytes) -> bytes:
    limit = min(limits.MAX_INPUT_BYTES, max(limits.GZIP_FLOOR_BYTES, len(packed) * limits.MAX_GZIP_RATIO))
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
            # Seeking unpacks without keeping, so a bomb is refused before it takes any memory.
            size = stream.seek(limit + 1)
            if size > limit:
                raise too_large("its decompressed size", limit)
            stream.rewind()
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise Unreadable(f"corrupt or truncated gzip file ({error})") from error
