"""A file's bytes, within the limits."""

import io
import os
import stat
import sys
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from rlm.ingest import limits
from rlm.ingest.limits import MB, Unreadable, over_limit
from rlm.ingest.walk import STDIN

SQLITE_START = b"SQLite format 3\0"


def read(path: Path) -> bytes:
    try:
        return _drain(sys.stdin.buffer) if str(path) == STDIN else _read_file(path)
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from error


def _read_file(path: Path) -> bytes:
    with path.open("rb") as file:
        # A regular file's size was checked beforehand; a pipe has none.
        data = file.read() if stat.S_ISREG(path.stat().st_mode) else _drain(file)
    return _with_journal(path, data) if data.startswith(SQLITE_START) else data


def _with_journal(path: Path, database: bytes) -> bytes:
    """A database in use keeps its latest changes in a file beside it. SQLite merges them, in a copy."""
    beside = {ending: Path(os.path.realpath(path) + ending) for ending in ("-wal", "-journal")}
    journals = {end: each for end, each in beside.items() if each.is_file() and not each.is_symlink()}
    if not any(journal.stat().st_size for journal in journals.values()):
        return database
    import shutil  # These three are slow to import.
    import sqlite3
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "copy")).write_bytes(database)
        for ending, journal in journals.items():
            shutil.copyfile(journal, f"{copy}{ending}")
        try:
            with closing(sqlite3.connect(copy)) as db:
                db.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.Error as error:
            raise Unreadable(f"a damaged SQLite database ({error})") from error
        return copy.read_bytes()


def _drain(stream: BinaryIO) -> bytes:
    collected = io.BytesIO()
    while chunk := stream.read(MB):
        collected.write(chunk)
        if collected.tell() > limits.MAX_INPUT_BYTES:
            raise over_limit("the input", limits.MAX_INPUT_BYTES)
    return collected.getvalue()
