"""Zip and tar archives as folders. They are read in memory, so a member's name is never used as a path."""

import io
import re
import stat
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rlm.ingest.limits import Unreadable

if TYPE_CHECKING:
    from tarfile import TarFile, TarInfo
    from zipfile import ZipFile, ZipInfo

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
# A folder of source code may hold .jar or .whl files, which nobody means to have read.
_ARCHIVE_NAME = re.compile(r"\.(?:zip|tar(?:\.\w+)?|tgz|tbz2?|txz|tzst)$", re.I)
_OFFICE_PART = re.compile(r"word/document\d*\.xml|xl/workbook\.(?:xml|bin)|ppt/presentation\.xml")
_LINK = "a link, not followed"


class Member(NamedTuple):
    """A file in an archive. `left_out` is why it is not to be read, if there is a reason."""

    name: str
    size: int
    read: Callable[[], bytes]
    left_out: str | None


def is_named_as_archive(name: str) -> bool:
    return bool(_ARCHIVE_NAME.search(name))


def members(data: bytes) -> Iterator[Member] | None:
    """The archive's files. None if `data` is no archive, or is an Office document, which is a zip too."""
    if data.startswith((b"ustar\0", b"ustar  \0"), 257):
        return _of_tar(data)
    if not data.startswith(ZIP_SIGNATURES):
        return None
    from zipfile import BadZipFile, ZipFile  # Slow to import, like tarfile.

    try:
        archive = ZipFile(io.BytesIO(data))
    except BadZipFile as error:
        raise Unreadable(f"corrupt or truncated file ({error})") from error
    names = archive.namelist()
    if any(map(_OFFICE_PART.fullmatch, names)) or {"mimetype", "content.xml"} <= set(names):
        return None
    files = (info for info in archive.infolist() if not info.filename.endswith(("/", "\\")))
    return (
        _member(each.filename, each.file_size, partial(_unzip, archive, each), _why_left_out(each))
        for each in files
    )


def _member(path: str, size: int, read: Callable[[], bytes], left_out: str | None) -> Member:
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".", "..")]
    is_hidden = any(part.startswith(".") for part in parts)
    return Member("/".join(parts) or "unnamed", size, read, "hidden" if is_hidden else left_out)


def _why_left_out(info: "ZipInfo") -> str | None:
    from zipfile import ZIP_DEFLATED, ZIP_STORED

    if stat.S_ISLNK(info.external_attr >> 16):
        return _LINK
    if info.flag_bits & 1:
        return "encrypted with a password; unpack it first"
    # zipfile puts no bound on what the other methods unpack to.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return "packed with a method other than zip's usual one; unpack it first"
    return None


def _unzip(archive: "ZipFile", info: "ZipInfo") -> bytes:
    with archive.open(info) as member:
        # The read is bounded, because a member may be far larger than it declares.
        return member.read(info.file_size + 1)


def _of_tar(data: bytes) -> Iterator[Member]:
    import tarfile

    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for info in archive:
                if not info.isdir():
                    fault = _LINK if info.issym() or info.islnk() else "not a regular file"
                    read = partial(_untar, archive, info)
                    yield _member(info.name, info.size, read, None if info.isfile() else fault)
            # tarfile takes a damaged header for the end, which a block of zeros should mark.
            if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("it breaks off")
    except tarfile.TarError as error:
        raise Unreadable(f"corrupt or truncated tar file ({error})") from error


def _untar(archive: "TarFile", info: "TarInfo") -> bytes:
    member = archive.extractfile(info)
    return member.read() if member else b""
