"""The output file of a batch, which is also its record of what is finished."""

import csv
import hashlib
import os
import shutil
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Self

from filelock import FileLock, Timeout

from rlm.batch.formats import Format
from rlm.batch.work import FAILED, ROW_VERSION, Row, digest
from rlm.config.options import cache_dir
from rlm.errors import RLMError, UsageError


def outcome(row: Row) -> str:
    if row["status"] == FAILED:
        return "failed"
    if row["status"] == "answered":
        return "answered" if row["decision"] == "allow" else "held back"
    return "without an answer"


class Ledger:
    """Opening a ledger drops the rows of `files` that failed, reached a limit or have changed since.

    `finished` gives the outcome of each of `files` that needs no more work, by its real path.
    """

    def __init__(self, path: Path, form: Format, question: str, files: Container[str]) -> None:
        self._name, self._path = path, Path(os.path.realpath(path))
        self._form, self._question = form, question
        self.finished: dict[str, str] = {}
        with self._write_errors(), ExitStack() as resources:
            if self._path.exists() and not self._path.is_file():
                raise UsageError(f"{path} is not a regular file: leave out --out to write to stdout.")
            key = hashlib.sha256(os.fsencode(self._path)).hexdigest()
            resources.enter_context(FileLock(cache_dir() / "locks" / key, blocking=False))
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()
            self._rewrite(files)
            self._file = resources.enter_context(self._open(self._path, "a"))
            self._resources = resources.pop_all()

    def add(self, row: Row) -> None:
        with self._write_errors():
            self._file.write(self._form.text(row))
            self._file.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._write_errors():
            self._resources.close()

    def _rewrite(self, files: Container[str]) -> None:
        fresh = self._path.with_name(f".{self._path.name}.new")
        try:
            with self._open(self._path, "r") as old, self._open(fresh, "w") as new:
                shutil.copymode(self._path, fresh)
                new.write(self._form.header)
                new.writelines(text for row, text in self._form.read(old) if self._keeps(row, files))
                new.flush()
                os.fsync(new.fileno())
            fresh.replace(self._path)
        except (ValueError, KeyError, TypeError, csv.Error):
            raise UsageError(
                f"{self._name} exists and is not a batch's output in this format: name another file."
            ) from None
        finally:
            fresh.unlink(missing_ok=True)

    def _keeps(self, row: Row, files: Container[str]) -> bool:
        if int(row["version"]) != ROW_VERSION:
            raise UsageError(f"{self._name} was written by another version of rlm: name another file.")
        if row["question"] != self._question:
            raise UsageError(
                f"{self._name} answers another question, {row['question']!r}: name another file."
            )
        path = os.path.realpath(row["file"])
        if path not in files:
            return True
        if row["status"] in (FAILED, "budget") or digest(path) not in (row["sha256"], None):
            return False
        self.finished[path] = outcome(row)
        return True

    def _open(self, path: Path, mode: str) -> IO[str]:
        # A file's name need not be valid text, and a crash can cut a character in two.
        return path.open(mode, encoding=self._form.encoding, errors="surrogateescape", newline="")

    @contextmanager
    def _write_errors(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise RLMError(f"Another batch is writing {self._name}.") from None
        except OSError as error:
            raise RLMError(f"Cannot write {error.filename or self._name}: {error.strerror}.") from None
