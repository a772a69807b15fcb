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
    file = io.BytesIO(packed)
    try:
        with gzip.GzipFile(fileobj=file) as stream:
            # A first pass keeps nothing, so a bomb is refused before it takes any memory.
            size = 0
            while chunk := stream.read(MB):
                size += len(chunk)
                _check_unpacked(size, file.tell())
            stream.rewind()
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise Unreadable(f"corrupt or truncated gzip file ({error})") from error


def _check_unpacked(size: int, packed_size: int) -> None:
    if size > limits.MAX_INPUT_BYTES:
        raise too_large("its decompressed size", limits.MAX_INPUT_BYTES)
    if size > max(limits.GZIP_FLOOR_BYTES, limits.MAX_GZIP_RATIO * packed_size):
        raise Unreadable(
            f"its decompressed size is over the limit of {limits.MAX_GZIP_RATIO} times the packed size; "
            "if you trust the file, unpack it first"
        )
