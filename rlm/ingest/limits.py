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
# Logs shrink about 20 times and a gzip bomb 1,000 times. Below the floor, any ratio is allowed.
MAX_GZIP_RATIO = 500
GZIP_FLOOR_BYTES = 256 * MB


class Unreadable(RLMError):
    """Why one file cannot be loaded. The message leaves out the file's name."""


def too_large(what: str, limit: int) -> Unreadable:
    return Unreadable(f"{what} is over the limit of {limit // MB:,} MB; split it or load a part")
