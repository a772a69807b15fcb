"""Runs a format's converter, or takes its result from a cache that is keyed by content."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

from rlm.config.options import cache_dir
from rlm.ingest import limits, ocr
from rlm.ingest.conversion.process import Converter
from rlm.ingest.conversion.worker import conversion
from rlm_tools.atomic import write_atomically
from rlm_tools.documents.source import LineOrigin, Source, TableHints

# HTML cannot unpack to more than it is, so a small page is not worth starting a process for.
IN_PROCESS_BYTES = limits.MB

ConvertedFormat = Literal["html", "mail", "office", "pdf", "picture"]


def convert(name: str, data: bytes, form: ConvertedFormat, converter: Converter) -> tuple[Source, list[str]]:
    if len(data) > limits.MAX_CONVERTED_BYTES:
        raise limits.over_limit("for a file that needs converting, its size", limits.MAX_CONVERTED_BYTES)
    entry = cache_dir() / "converted" / f"{hashlib.sha256(data).hexdigest()}-{form}.json"
    version = f"{_version()}-ocr" if form in ("pdf", "picture") and ocr.is_installed() else _version()
    with suppress(OSError, ValueError, KeyError, TypeError):  # A missing or damaged entry is made anew.
        stored = json.loads(entry.read_bytes())
        if stored["version"] == version:
            return _source(name, stored)
    is_harmless = form == "html" and len(data) <= IN_PROCESS_BYTES
    converted = conversion(form, data) if is_harmless else converter.run(form, data)
    with suppress(OSError):  # A cache that cannot be written only costs time.
        write_atomically(entry, json.dumps({"version": version, **converted}).encode())
    return _source(name, converted)


def _source(name: str, converted: dict[str, Any]) -> tuple[Source, list[str]]:
    origins = tuple(map(LineOrigin._make, converted["origins"]))
    text, warnings = converted["text"].encode(errors="replace"), tuple(converted["warnings"])
    stated = TableHints._make(map(frozenset, converted["stated"]))
    return Source(name, text, "markdown", origins, warnings, stated), [*converted["notes"], *warnings]


@cache
def _version() -> str:
    """Changes with the converters' code, so that no entry outlives a fix."""
    from rlm_tools import values
    from rlm_tools.tables import headers

    folders = [Path(__file__).parents[1], *(Path(package.__path__[0]) for package in (headers, values))]
    code = b"".join(file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.py")))
    return hashlib.sha256(code).hexdigest()[:16]
