"""The unit of a batch: one file in, one row out, on a thread here or on a worker elsewhere."""

import hashlib
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlm.api import Session
from rlm.config.options import Settings
from rlm.errors import Cancelled, RLMError, UsageError
from rlm.ingest.walk import expand
from rlm.job.schema import Schema
from rlm.models.failures import FatalModelError
from rlm.models.protocol import Model
from rlm.records import Result

ROW_VERSION = 1
FAILED = "error"
# These errors would hit every other file too, so they end the batch.
FATAL = (FatalModelError, UsageError, Cancelled)

Row = dict[str, Any]


def list_files(paths: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Each file's name by its real path, and what was left out. A missing file stays, to get its own row."""
    files: dict[str, str] = {}
    skipped: list[str] = []
    for path in paths:
        if path == "-":
            raise UsageError("A batch reads files and folders, not standard input.")
        found, left_out = expand([path]) if os.path.isdir(path) else ([Path(path)], [])
        skipped += left_out
        for file in found:
            files.setdefault(os.path.realpath(file), str(file))
    return files, skipped


def digest(path: str) -> str | None:
    """The file's hash, by which a later run sees that it has changed. None if it cannot be read."""
    try:
        if not os.path.isfile(path):
            return None
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


@dataclass(frozen=True)
class Work:
    """All that a worker needs besides the file. It is pickled for a cluster, and holds no API key."""

    question: str
    settings: Settings
    model: Model
    folder: str
    schema: Schema | None = None

    def answer(self, file: str, cancel: threading.Event | None = None) -> Row:
        path = os.path.join(self.folder, file)
        sha256 = digest(path)
        tag = hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
        settings = self.settings.with_trace_tag(f"{Path(file).name[:50]}-{tag}")
        with Session.from_settings(path, settings, model=self.model, cancel=cancel) as session:
            result = session.ask(self.question, self.schema)
        return self._row(file, result.model_dump(), error=None, sha256=sha256)

    def failure(self, file: str, error: BaseException) -> Row:
        blank = Result(status="stuck", decision="deny").model_dump() | {"status": FAILED}
        message = str(error) if isinstance(error, RLMError) else f"{type(error).__name__}: {error}"
        return self._row(file, blank, error=message, sha256=None)

    def _row(self, file: str, result: Row, **more: str | None) -> Row:
        return {"version": ROW_VERSION, "file": file, **result, **more, "question": self.question}
