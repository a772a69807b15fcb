"""Unpacks gzip, bzip2, xz and zstd in memory, within what one file may grow to."""

import io
import re
import sys
from typing import IO, Any

from rlm.ingest import limits
from rlm.ingest.limits import MB, Unreadable

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")
_SIGNATURE = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)


class Bomb(Unreadable):
    """A file unpacks to too much. None of it is loaded, whichever of its members went over."""


class Allowance:
    """The budget of bytes and files that one file on disk may unpack to, nested archives included."""

    def __init__(self, packed_size: int = 0) -> None:
        self.packed_size = packed_size
        self._used = self._files = 0

    def count_file(self) -> None:
        self._files += 1
        if self._files > limits.MAX_FILES:
            raise Bomb(f"over the limit of {limits.MAX_FILES:,} files; unpack it and name a part")

    def spend(self, size: int) -> None:
        self._used += size
        if self._used > limits.MAX_INPUT_BYTES:
            raise Bomb(str(limits.over_limit("its decompressed size", limits.MAX_INPUT_BYTES)))
        if self._used > limits.max_unpacked(self.packed_size):
            raise Bomb(
                f"its decompressed size is over the limit of {limits.MAX_PACKING_RATIO} times "
                "the packed size; if you trust the file, unpack it first"
            )

    def refund(self, size: int) -> None:
        """Takes back the outermost archive's own bytes, since its members are counted one by one."""
        self._used = max(self._used - size, 0)


def decompressed(data: bytes, allowance: Allowance) -> bytes:
    """The unpacked bytes, or `data` itself if it is not compressed."""
    if not allowance.packed_size:  # The first call is for the file on disk.
        allowance.packed_size = len(data)
    found = _SIGNATURE.match(data)
    if not found or not found.lastgroup:
        return data
    kept, size, is_keeping = io.BytesIO(), 0, True
    try:
        with _open(found.lastgroup, packed := io.BytesIO(data)) as stream:
            while chunk := stream.read(MB):
                size += len(chunk)
                allowance.spend(len(chunk))
                # A likely bomb is only measured. If it stays within the limits, it is unpacked again.
                is_keeping = is_keeping and size <= 32 * MB + 100 * packed.tell()
                if is_keeping:
                    kept.write(chunk)
                else:  # Checking the ratio of the part read so far stops a bomb sooner.
                    Allowance(packed.tell()).spend(size)
            if is_keeping:
                return kept.getvalue()
            kept.close()
            stream.seek(0)
            return bytes(stream.read(size))
    except (Bomb, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own.
        raise Unreadable(f"corrupt or truncated {found.lastgroup} file ({error})") from error


def _open(method: str, packed: IO[bytes]) -> Any:
    """Imports each library on demand: Python can be built without some, and most runs need none."""
    if method == "gzip":
        import gzip

        return gzip.open(packed)
    if method == "bzip2":
        import bz2

        return bz2.open(packed)
    if method == "xz":
        import lzma

        return lzma.open(packed)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.open(packed)
