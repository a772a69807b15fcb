"""Writes the event stream as JSON Lines."""

import json
from pathlib import Path
from typing import Self

from rlm.errors import RLMError, UsageError
from rlm.events import Event

_TRACE_START = b'{"id": 1, "parent": null, '


class TraceWriter:
    """A listener that flushes every event, so that the trace of a crashed run still opens."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            if _holds_other_data(path):
                raise UsageError(f"{path} exists and is not a trace: name another file for the trace.")
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("wb", buffering=0)
        except OSError as error:
            raise self._failure(error) from None

    def __call__(self, event: Event) -> None:
        try:
            self._file.write(json.dumps(event.model_dump()).encode() + b"\n")
        except OSError as error:
            raise self._failure(error) from None

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _failure(self, error: OSError) -> RLMError:
        return RLMError(f"Cannot write the trace {self._path}: {error.strerror}.")


def _holds_other_data(path: Path) -> bool:
    """Guards input files: `--trace` with its value forgotten would overwrite the first of them."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_TRACE_START)) not in (b"", _TRACE_START)
