"""Tells a file's format, by its content first and its name second, and makes a source of it."""

import csv
import io
import re
from dataclasses import replace
from pathlib import PurePath

from rlm.ingest import compression, ocr
from rlm.ingest.conversion.convert import ConvertedFormat, convert
from rlm.ingest.conversion.process import Converter
from rlm.ingest.decoding import to_utf8
from rlm.ingest.json_text import json_source
from rlm.ingest.limits import MAX_CONVERTED_BYTES, Unreadable
from rlm.ingest.read import SQLITE_START
from rlm_tools.documents.source import Source

HEAD_BYTES = 8192
FORMAT_OF_SUFFIX = {
    suffix: form
    for form, suffixes in {
        "markdown": ".md .markdown .mdx",
        "csv": ".csv .tsv .tab .psv",
        "json": ".json .geojson .har .ipynb",
        "jsonl": ".jsonl .ndjson",
        "html": ".html .htm .xhtml",
    }.items()
    for suffix in suffixes.split()
}
# Programs export web pages and delimited text under these names, so the content decides.
VAGUE_SUFFIXES = {"", ".txt", ".dat", ".data", ".xls", ".doc"}
DOCUMENT_SUFFIXES = {".pdf", ".docx", ".xlsx", ".xlsm", ".xlsb", ".ods", ".pptx"}
DOCUMENT_SUFFIXES |= {".parquet", ".arrow", ".feather"}
DATABASE_SUFFIXES = {".db", ".db3", ".sqlite", ".sqlite3"}

_HTML = re.compile(
    rb"\s*(?:<\?xml[^>]*>\s*|<!--(?:(?!-->).)*-->\s*)*<(?:!doctype html|html|table)\b", re.I | re.S
)
_PICTURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|RIFF....WEBP", re.S)
_COLUMNAR = re.compile(rb"PAR[1E](?=.{0,99}[\0-\x08\x15])|ARROW1\0\0|\xff{4}...\0", re.S)
_EXCEL_XML = b'<?mso-application progid="Excel.Sheet"?>'
_JSON = re.compile(rb'\s*(?:\[\s*)*(?:\{\s*"|\[\s*"[^"\n]*"\s*,|\[\s*\[)')


def from_file(name: str, data: bytes, converter: Converter) -> tuple[Source, list[str]]:
    """The source, and notes on whatever part of the file could not be read."""
    if form := _converted_form(name, data):
        return convert(name, data, form, converter)
    if data.startswith(SQLITE_START):
        from rlm.ingest.databases.sqlite import read_sqlite  # Arrow is slow to import.

        return read_sqlite(name, data)
    if _COLUMNAR.match(data):
        from rlm.ingest.databases.columnar import read_columnar

        return read_columnar(name, data)
    _check_may_be_text(_suffix(name), data[:HEAD_BYTES])
    raw, data = io.BytesIO(data), b""  # Drop this reference, so that `to_utf8` need not copy.
    text, encoding = to_utf8(raw)
    if encoding and b"\0" in text[:HEAD_BYTES]:
        raise Unreadable("binary data, not text or a supported format")
    source, notes = from_text(name, text, converter)
    if _EXCEL_XML in text[:HEAD_BYTES]:
        notes.append("an XML workbook of Excel 2003, read as text; save it as XLSX to have its tables")
    if warning := _raw_text_warning(name, text):
        source = replace(source, warnings=(warning,))
        notes.append(warning)
    return source, _encoding_notes(encoding) + notes


def _raw_text_warning(name: str, text: bytes) -> str | None:
    if text.startswith(rb"{\rtf"):
        return "an RTF file, read with all its markup; save it as DOCX"
    if _is_mailbox(name, text) and len(text) > MAX_CONVERTED_BYTES:
        return "a mailbox too large to decode, read as it is stored; split it"
    return None


def _converted_form(name: str, data: bytes) -> ConvertedFormat | None:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "office"
    if data.startswith(b"%PDF-") or (_suffix(name) == ".pdf" and b"%PDF-" in data[:1024]):
        return "pdf"
    if _suffix(name) == ".eml" or (_is_mailbox(name, data) and len(data) <= MAX_CONVERTED_BYTES):
        return "mail"
    return "picture" if _PICTURE.match(data) and ocr.is_installed() else None


def _is_mailbox(name: str, data: bytes) -> bool:
    return _suffix(name) == ".mbox" and data.startswith(b"From ")


def _check_may_be_text(suffix: str, head: bytes) -> None:
    if suffix in DATABASE_SUFFIXES and re.search(rb"[\0-\x08]", head):
        raise Unreadable("binary data: an encrypted or damaged database, or one that is not SQLite")
    if _PICTURE.match(head):
        raise Unreadable(f"binary data, a picture; {ocr.ADVICE}")
    if suffix in DOCUMENT_SUFFIXES:
        raise Unreadable(f"empty, corrupt or not a real {suffix} file")


def _encoding_notes(encoding: str | None) -> list[str]:
    if encoding == "utf-8":
        return ["some bytes are not UTF-8, and are shown as in \\xff"]
    if not encoding or encoding.lower().startswith("utf"):
        return []
    return [f"not UTF-8, so it was read as {encoding}, a guess; to be sure, save it as UTF-8"]


def from_text(name: str, data: bytes, converter: Converter) -> tuple[Source, list[str]]:
    suffix = _suffix(name)
    form = _sniff(data[:HEAD_BYTES]) if suffix in VAGUE_SUFFIXES else FORMAT_OF_SUFFIX.get(suffix)
    match form:
        case "html":
            return convert(name, data, form, converter)
        case "json" | "jsonl":
            return json_source(name, data, lines=form == "jsonl"), []
        case "markdown" | "csv":
            return Source(name, data, form), []
    return Source(name, data), []


def _suffix(name: str) -> str:
    path = PurePath(name.lower())
    suffix = PurePath(path.stem).suffix if path.suffix in compression.SUFFIXES else path.suffix
    return "" if suffix[1:].isdigit() else suffix


def _sniff(head: bytes) -> str | None:
    if _HTML.match(head):
        return "html"
    if _JSON.match(head):
        return "json"
    text = head.decode(errors="ignore")
    whole_lines = text if len(head) < HEAD_BYTES else text.rpartition("\n")[0]
    return "csv" if any(_is_delimited(whole_lines, separator) for separator in ",\t;|") else None


def _is_delimited(text: str, separator: str) -> bool:
    """Whether rows of equal width follow a header or 4+ bare values. Logs and prose with commas fail this."""
    rows = [row for row in csv.reader(io.StringIO(text), delimiter=separator) if row]
    titles = next((count for count, row in enumerate(rows[:5]) if len(row) > 1), 0)
    rows = rows[titles:]
    if len(rows) < 3 or sum(map(bool, rows[0])) < 2 or any(len(row) != len(rows[0]) for row in rows[1:-1]):
        return False
    if len(rows[0]) > 3 and all(re.fullmatch(r"[\w.+-]*", cell) for cell in rows[0]):
        return True
    return all(re.fullmatch(r"[^\W\d][^:=!?]{0,40}|(?:19|20)\d\d|[#%]?", name) for name in rows[0])
