"""Loads paths and documents as one corpus."""

import io
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from rlm.config.options import cache_dir
from rlm.errors import RLMError
from rlm.ingest import archives, limits
from rlm.ingest.compression import Allowance, Bomb, decompressed
from rlm.ingest.conversion.process import Converter
from rlm.ingest.decoding import to_utf8
from rlm.ingest.formats import DOCUMENT_SUFFIXES, from_file, from_text
from rlm.ingest.limits import Unreadable, as_unreadable, over_limit
from rlm.ingest.read import read
from rlm.ingest.walk import InputFile, find
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.shared import share
from rlm_tools.documents.source import Source


@dataclass(frozen=True)
class Document:
    """Text that is already in memory. The ending of `name` gives its format, as a file's would."""

    text: str
    name: str = "document"


class Loaded(NamedTuple):
    """`skipped` has a line, "name: reason", for each file or part of a file that was left out."""

    corpus: Corpus
    skipped: list[str]


Input = str | os.PathLike[str] | Document


class _File(NamedTuple):
    """A file on disk or in an archive. `path` is shown instead of `name` if two files share that name."""

    name: str
    path: str
    read: Callable[[], bytes]
    named: bool = False
    depth: int = 0


class _Outcome(NamedTuple):
    """The result of reading one file. If it was left out, `source` is None and `notes` say why."""

    name: str
    path: str
    source: Source | None
    notes: list[str]


def load(source: Input | Sequence[Input]) -> Loaded:
    """Load files, folders, archives and "-" (standard input) in the order given, and then documents.

    A file that was named and cannot be read is an error; one met in a folder or an archive is skipped.
    """
    inputs = list(source) if isinstance(source, list | tuple) else [source]
    items, skipped = _find(inputs)
    _check_total(sum(map(_size, items)))
    files: list[_Outcome] = []
    total = 0
    with closing(Converter()) as converter:
        for item in items:
            found = _read_item(item, converter)
            files += found
            total += sum(len(each.source.data) for each in found if each.source)
            _check_total(total)
    if len(files) > limits.MAX_FILES:
        raise RLMError(f"over the limit of {limits.MAX_FILES:,} files; name fewer archives")
    sources = []
    for file, name in zip(files, _distinct_names(files), strict=True):
        skipped += [f"{name}: {note}" for note in file.notes]
        if file.source:
            sources.append(replace(file.source, name=name))
    if not any(re.search(rb"\S", each.data) for each in sources):
        raise _no_text(inputs, sources, skipped)
    return Loaded(Corpus(sources, cache_dir()), skipped)


def _no_text(inputs: Sequence[object], sources: list[Source], skipped: list[str]) -> RLMError:
    if len(sources) == 1:
        message = f"{sources[0].name}: the file is empty"
    elif not sources and len(inputs) == 1:
        message = f"{_printable(str(inputs[0]))}: found no text to read"
    else:
        message = "found no text to read"
    if skipped:
        message += f" ({len(skipped):,} skipped, such as {skipped[0]})"
    return RLMError(message)


def _find(inputs: Sequence[object]) -> tuple[list[InputFile | Document], list[str]]:
    paths = []
    for given in inputs:
        if isinstance(given, str | os.PathLike):
            paths.append(given)
        elif not isinstance(given, Document) or not isinstance(given.text, str):
            raise RLMError(f"a source is a path or a Document of text, not {type(given).__name__}")
    files, skipped = find(paths)
    return [*files, *(given for given in inputs if isinstance(given, Document))], skipped


def _read_item(item: InputFile | Document, converter: Converter) -> list[_Outcome]:
    path = item.name if isinstance(item, Document) else str(item.path)
    try:
        if isinstance(item, Document):
            text, _ = to_utf8(io.BytesIO(item.text.encode(errors="replace")))
            source, notes = from_text(item.name, text, converter)
            return [_Outcome(item.name, path, replace(source, data=share(io.BytesIO(source.data))), notes)]
        file = _File(item.name, path, partial(read, item.path), item.named)
        return list(_read_file(file, Allowance(), converter))
    except Exception as error:
        if isinstance(item, Document) or item.named:
            raise RLMError(f"{_printable(item.name)}: {as_unreadable(error)}") from error
        return [_Outcome(item.name, path, None, [str(as_unreadable(error))])]


def _read_file(file: _File, allowance: Allowance, converter: Converter) -> Iterator[_Outcome]:
    # `held.pop()` hands over the only reference, so that a large text can be freed while it is converted.
    held = [decompressed(file.read(), allowance)]
    is_document = file.name.lower().endswith(tuple(DOCUMENT_SUFFIXES))
    members = None if is_document else archives.members(held[0])
    if members is not None:
        if not file.depth:
            allowance.refund(len(held[0]))
        yield from _read_archive(file, members, allowance, converter)
        return
    source, notes = from_file(file.name, held.pop(), converter)
    text, source = io.BytesIO(source.data), replace(source, data=b"")
    yield _Outcome(file.name, file.path, replace(source, data=share(text)), notes)


def _read_archive(
    archive: _File, members: Iterator[archives.Member], allowance: Allowance, converter: Converter
) -> Iterator[_Outcome]:
    if not archive.named and not archives.is_named_as_archive(archive.name):
        raise Unreadable("an archive, but not by its name; name it to have it read")
    if archive.depth == limits.MAX_ARCHIVE_DEPTH:
        raise Unreadable(f"an archive nested deeper than the limit of {limits.MAX_ARCHIVE_DEPTH}")
    for member in members:
        allowance.count_file()
        # As with a folder, an archive that the user named does not prefix its files' names.
        name = member.name if archive.named else f"{archive.name}/{member.name}"
        file = _File(name, f"{archive.path}/{member.name}", member.read, depth=archive.depth + 1)
        try:
            if member.left_out:
                raise Unreadable(member.left_out)
            allowance.spend(member.size)
            yield from list(_read_file(file, allowance, converter))
        except Bomb:
            raise
        except Exception as error:
            yield _Outcome(file.name, file.path, None, [str(as_unreadable(error))])


def _size(item: InputFile | Document) -> int:
    if isinstance(item, Document):
        return len(item.text)
    with suppress(OSError):  # Reading it will name the cause.
        return item.path.stat().st_size
    return 0


def _check_total(size: int) -> None:
    if size > limits.MAX_INPUT_BYTES:
        raise RLMError(str(over_limit(f"the input of {size // limits.MB:,} MB", limits.MAX_INPUT_BYTES)))


def _distinct_names(files: Sequence[_Outcome]) -> Iterator[str]:
    """Short names where they are unique, then paths, then numbered names."""
    uses = Counter(file.name for file in files)
    taken: Counter[str] = Counter()
    for file in files:
        name = _printable(file.path if uses[file.name] > 1 else file.name)
        taken[name] += 1
        yield name if taken[name] == 1 else f"{name} ({taken[name]})"


def _printable(name: str) -> str:
    """Escapes invalid characters and line ends, since a name goes into JSON and into one-line messages."""
    return name.encode(errors="backslashreplace").decode().replace("\n", "\\n")
