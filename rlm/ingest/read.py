"""A file's bytes, within the limits."""

import io
import stat
import sys
from pathlib import Path
from typing import BinaryIO

from rlm.ingest import limits
from rlm.ingest.limits import MB, Unreadable, too_large
from rlm.ingest.walk import STDIN


def read(path: Path) -> bytes:
    try:
        return _drain(sys.stdin.buffer) if str(path) == STDIN else _read_file(path)
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from error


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
