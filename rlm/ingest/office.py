"""Tells Word documents from workbooks, which share their containers, and guards their unpacking."""

import io
import zlib
from zipfile import BadZipFile, ZipFile

from rlm.ingest import limits, sheets, word
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import Markdown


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
        raise limits.too_large("its decompressed size", limits.MAX_UNZIPPED_BYTES)
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise Unreadable("an encrypted archive; unpack it first")
    names = archive.namelist()
    if any(word.MAIN_PART.fullmatch(name) for name in names):
        word.write(archive, out)
    elif any(name.startswith("xl/") for name in names):
        sheets.inspect(archive, out)
        sheets.write(data, out)
    elif "mimetype" in names and archive.read("mimetype").endswith(b".spreadsheet"):
        sheets.write(data, out)
    else:
        raise Unreadable("an archive that is neither DOCX nor a workbook; unpack it, or export it as PDF")


def _write_compound_file(data: bytes, out: Markdown) -> None:
    """The container of Office before 2007, and of every encrypted Office file since."""
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise Unreadable("encrypted with a password; save a copy without one")
    if "WordDocument".encode("utf-16-le") in data:
        raise Unreadable("an old Word file (.doc); save it as DOCX")
    sheets.write(data, out)
