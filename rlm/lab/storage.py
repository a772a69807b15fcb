"""Reading and writing the lab's files, with one-line errors."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from rlm.errors import RLMError
from rlm.ingest.decoding import to_utf8
from rlm.ingest.limits import Unreadable

T = TypeVar("T")


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RLMError(f"{error.filename or path}: {error.strerror}.") from None
    except Unreadable as error:
        raise RLMError(f"{path}: {error}.") from None


@contextmanager
def format_errors(place: object) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        field = "".join(f"{part}: " for part in first["loc"][:1])
        raise RLMError(f"{place}: {field}{first['msg'].removeprefix('Value error, ')}.") from None
    except (ValueError, RecursionError) as error:
        raise RLMError(f"{place}: not valid JSON ({error}).") from None


def read_text(path: Path) -> str:
    with file_errors(path):
        return to_utf8(io.BytesIO(path.read_bytes()))[0].decode()


def parse_lines(path: Path, lines: Iterable[str], kind: TypeAdapter[T]) -> Iterator[T]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            with format_errors(f"{path}, line {number}"):
                record = kind.validate_python(json.loads(line))
            yield record


def read_records(path: Path, kind: TypeAdapter[T]) -> list[T]:
    """The records of an append-only JSON Lines file, without a last line that a crash cut short."""
    lines = read_text(path).split("\n")
    return list(parse_lines(path, lines if _is_json(lines[-1]) else lines[:-1], kind))


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def write_text(path: Path, text: str) -> None:
    with file_errors(path):
        path.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(data, indent=2) + "\n")


def write_lines(path: Path, records: Iterable[object]) -> None:
    write_text(path, "".join(json.dumps(record) + "\n" for record in records))


def sha256(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()
