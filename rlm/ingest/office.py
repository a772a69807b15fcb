"""Tells documents, slides and workbooks apart, which share their containers, and guards their unpacking."""

import io
import re
import zlib
from zipfile import BadZipFile, ZipFile

from rlm.ingest import limits, sheets
from rlm.ingest.limits import ENCRYPTED, Unreadable
from rlm.ingest.markdown import Markdown
from rlm.ingest.sheets import ods, xlsx

_WORD_PART = re.compile(r"word/document\d*\.xml")
# A compound file is recognised by its stream names. Outlook comes first: a message may embed the others.
_OLD_FORMATS = {
    "__substg1.0_": "an Outlook message (.msg); save it as text, HTML or PDF, and its attachments as files",
    "EncryptedPackage": ENCRYPTED,
    "WordDocument": "an old Word file (.doc); save it as DOCX",
    "PowerPoint Document": "an old PowerPoint file (.ppt); save it as PPTX",
}


def write(data: bytes, out: Markdown) -> None:
    if not data.startswith(b"PK"):
        _write_compound_file(data, out)
        return
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            _write_archive(archive, data, out)
    except (BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise Unreadable(f"corrupt or truncated file ({error})") from error


def _write_archive(archive: ZipFile, data: bytes, out: Markdown) -> None:
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_UNZIPPED_BYTES:
        raise limits.over_limit("its decompressed size", limits.MAX_UNZIPPED_BYTES)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise Unreadable("an encrypted archive; unpack it first")
    names = archive.namelist()
    # Each needs a library that is slow to import.
    if main_part := next(filter(_WORD_PART.fullmatch, names), None):
        from rlm.ingest import word

        word.write(archive, main_part, out)
    elif "ppt/presentation.xml" in names:
        from rlm.ingest import slides

        slides.write(data, out)
    elif any(name.startswith("xl/") for name in names):
        sheets.write(data, out, xlsx.read_facts(archive, out))
    elif "mimetype" in names and archive.read("mimetype").endswith(b".spreadsheet"):
        sheets.write(data, out, ods.read_facts(archive))
    else:
        raise Unreadable("neither DOCX, PPTX nor a workbook; export it as one of those, or as PDF")


def _write_compound_file(data: bytes, out: Markdown) -> None:
    """The container of Office before 2007, and of every encrypted Office file since."""
    for stream, what in _OLD_FORMATS.items():
        if stream.encode("utf-16-le") in data:
            raise Unreadable(what)
    if not any(stream.encode("utf-16-le") in data for stream in ("Workbook", "WORKBOOK", "Book", "BOOK")):
        raise Unreadable("binary data: a corrupt Office file, or one of a kind that rlm does not read")
    sheets.write(data, out)
