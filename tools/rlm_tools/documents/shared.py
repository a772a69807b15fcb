"""One unchangeable copy of a large text, which the engine and its sandboxes all read."""

import io
import mmap
import os
import sys
import weakref
from typing import Self

SHARED_FROM_BYTES = 16 * 2**20
_STEP_BYTES = 2**20


class SharedBytes(mmap.mmap):
    """Reads like `bytes`. A process that inherits `descriptor` maps the same memory by passing it here."""

    descriptor: int

    def __new__(cls, descriptor: int) -> Self:
        shared = super().__new__(cls, descriptor, 0, access=mmap.ACCESS_READ)
        shared.descriptor = descriptor
        weakref.finalize(shared, os.close, descriptor)
        return shared

    def count(self, part: bytes, start: int = 0, end: int | None = None) -> int:
        return self[start:end].count(part)

    def endswith(self, suffix: bytes) -> bool:
        return self[len(self) - len(suffix) :] == suffix

    def decode(self) -> str:
        return str(self, "utf-8")

    def __contains__(self, part: bytes) -> bool:  # type: ignore[override]
        return self.find(part) >= 0

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (self[:],)


def share(data: bytes | io.BytesIO) -> bytes | SharedBytes:
    """Move a large text to sealed shared memory. Where there is none, each process will need a copy.

    A buffer is emptied from its end as it is copied, so that two whole copies never exist.
    """
    text = io.BytesIO(data) if isinstance(data, bytes) else data
    size = text.seek(0, os.SEEK_END)
    if sys.platform != "linux" or size < SHARED_FROM_BYTES:
        return text.getvalue()
    import fcntl  # Not on Windows.

    try:
        descriptor = os.memfd_create("rlm", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
    except (AttributeError, OSError):  # Some builds of Python, and some containers, have no memfd.
        return text.getvalue()
    with open(descriptor, "wb") as memory:
        for start in reversed(range(0, size, _STEP_BYTES)):
            memory.seek(start)
            memory.write(text.getbuffer()[start:])
            text.truncate(start)
        memory.flush()
        fcntl.fcntl(memory, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK)
        return SharedBytes(os.dup(descriptor))
