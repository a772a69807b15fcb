"""Runs a format's converter, or takes its result from a cache that is keyed by content."""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal

from rlm.config import cache_dir
from rlm.ingest import limits
from rlm.ingest.markdown import Markdown
from rlm_tools.source import Origin, Source

CACHE_VERSION = 1


def convert(name: str, data: bytes, form: Literal["html", "office", "pdf"]) -> tuple[Source, list[str]]:
    if len(data) > limits.MAX_CONVERTED_BYTES:
        raise limits.too_large("for a file that needs converting, its size", limits.MAX_CONVERTED_BYTES)
    entry = cache_dir() / "converted" / f"{hashlib.sha256(data).hexdigest()}-{form}.json"
    with suppress(OSError, ValueError, KeyError, TypeError):  # A missing or damaged entry is made anew.
        stored = json.loads(entry.read_bytes())
        if stored["version"] == _version():
            origins = tuple(Origin(*origin) for origin in stored["origins"])
            return Source(name, stored["text"].encode(), "markdown", origins), list(stored["notes"])
    out = Markdown()
    # Each converter needs a library that is slow to import.
    import_module(f"rlm.ingest.{form}").write(data, out)
    text = "".join(f"{line}\n" for line in out.lines)
    with suppress(OSError):  # A cache that cannot be written only costs time.
        _store(entry, {"version": _version(), "text": text, "origins": out.origins, "notes": out.notes})
    return Source(name, text.encode(errors="replace"), "markdown", tuple(out.origins)), out.notes


@cache
def _version() -> str:
    """Changes with the converters' code, so that no entry outlives a fix."""
    code = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    return f"{CACHE_VERSION}-{hashlib.sha256(code).hexdigest()[:16]}"


def _store(entry: Path, content: dict[str, object]) -> None:
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=entry.parent, delete=False) as file:
        file.write(json.dumps(content))
    os.replace(file.name, entry)
