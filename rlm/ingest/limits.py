"""The limits of input, and the errors that a single file can raise."""

from rlm.errors import RLMError

MB = 1 << 20
MAX_INPUT_BYTES = 2048 * MB
MAX_FILES = 50_000
MAX_JSON_DEPTH = 200
# Files that are converted are parsed into trees many times their size.
MAX_CONVERTED_BYTES = 256 * MB
MAX_UNZIPPED_BYTES = 512 * MB
MAX_PDF_PAGES = 10_000
MAX_TABLE_CELLS = 20_000_000
MAX_TABLE_COLUMNS = 2_000
MAX_EMPTY_PARAGRAPHS = 100_000
# Logs shrink about 20 times and a gzip bomb 1,000 times. Below the floor, any ratio is allowed.
MAX_PACKING_RATIO = 500
UNPACKED_FLOOR_BYTES = 256 * MB
MAX_ARCHIVE_DEPTH = 3
# Memory and CPU time for converting one file: a base, plus a rate by size. Each page restarts the clock.
CONVERTER_BYTES, CONVERTER_BYTES_PER_BYTE = 1024 * MB, 60
CONVERTER_SECONDS, CONVERTER_SECONDS_PER_MB = 60, 10

ENCRYPTED = "encrypted with a password; save a copy without one"


class Unreadable(RLMError):
    """Why one file cannot be loaded. The message leaves out the file's name."""


def max_unpacked(packed_size: int) -> int:
    return max(UNPACKED_FLOOR_BYTES, MAX_PACKING_RATIO * packed_size)


def over_limit(what: str, limit: int) -> Unreadable:
    return Unreadable(f"{what} is over the limit of {limit // MB:,} MB; split it or load a part")


def as_unreadable(error: BaseException) -> Unreadable:
    """Any error as a one-line reason. Libraries raise errors of every kind for a damaged file."""
    if isinstance(error, Unreadable):
        return error
    if isinstance(error, MemoryError):
        return Unreadable("not enough memory to load it; split it or load a part")
    detail = " ".join(f"{type(error).__name__}: {error}".split())
    return Unreadable(f"corrupt, or of a form that rlm cannot read ({detail[:200]})")
