"""Loads paths and documents as one corpus."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from rlm.errors import RLMError
from rlm.ingest import limits
from rlm.ingest.formats import from_file, from_text
from rlm.ingest.limits import Unreadable, too_large
from rlm.ingest.read import read
from rlm.ingest.text import to_utf8
from rlm.ingest.walk import Found, find
from rlm_tools.corpus import Corpus
from rlm_tools.shared import share
from rlm_tools.source import Source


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


def load(source: Input | Sequence[Input]) -> Loaded:
    """Load files, folders and "-" (standard input) in the order given, and then documents.

    A file that was named and cannot be read is an error; one met in a folder is skipped.
    """
    inputs = list(source) if isinstance(source, list | tuple) else [source]
    items, skipped = _find(inputs)
    _check_total(sum(map(_size, items)))
    sources: list[Source] = []
    total = 0
    for item, name in zip(items, _distinct_names(items), strict=True):
        try:
            loaded, notes = _load_one(item)
        except Unreadable as error:
            if isinstance(item, Document) or item.named:
                raise RLMError(f"{name}: {error}") from error
            skipped.append(f"{name}: {error}")
            continue
        except MemoryError:
            raise RLMError(f"{name}: not enough memory to load it; split it or load a part") from None
        # The buffer must be the text's only holder, or `share` could not free it.
        text, loaded = io.BytesIO(loaded.data), replace(loaded, data=b"")
        loaded = replace(loaded, name=name, data=share(text))
        sources.append(loaded)
        skipped += [f"{name}: {note}" for note in notes]
        total += len(loaded.data)
        _check_total(total)
    if not any(re.search(rb"\S", each.data) for each in sources):
        why = f" ({len(skipped):,} skipped, such as {skipped[0]})" if skipped else ""
        what = f"{sources[0].name}: the file is empty" if len(sources) == 1 else "found no text to read"
        raise RLMError(what + why)
    return Loaded(Corpus(sources), skipped)


def _find(inputs: Sequence[object]) -> tuple[list[Found | Document], list[str]]:
    paths = []
    for given in inputs:
        if isinstance(given, str | os.PathLike):
            paths.append(given)
        elif not isinstance(given, Document) or not isinstance(given.text, str):
            raise RLMError(f"a source is a path or a Document of text, not {type(given).__name__}")
    files, skipped = find(paths)
    return [*files, *(given for given in inputs if isinstance(given, Document))], skipped


def _load_one(item: Found | Document) -> tuple[Source, list[str]]:
    if isinstance(item, Document):
        return from_text(item.name, to_utf8(io.BytesIO(item.text.encode(errors="replace"))))
    return from_file(item.name, read(item.path))


def _size(item: Found | Document) -> int:
    if isinstance(item, Document):
        return len(item.text)
    with suppress(OSError):  # Reading it will name the cause.
        return item.path.stat().st_size
    return 0


def _check_total(size: int) -> None:
    if size > limits.MAX_INPUT_BYTES:
        raise RLMError(str(too_large(f"the input of {size // limits.MB:,} MB", limits.MAX_INPUT_BYTES)))


def _distinct_names(items: Sequence[Found | Document]) -> Iterator[str]:
    """Short names where they are unique, then paths, then numbered names."""
    uses = Counter(item.name for item in items)
    taken: Counter[str] = Counter()
    for item in items:
        name = str(item.path) if isinstance(item, Found) and uses[item.name] > 1 else item.name
        # A file's name need not be valid text, and it is later written as JSON.
        name = name.encode(errors="backslashreplace").decode()
        taken[name] += 1
        yield name if taken[name] == 1 else f"{name} ({taken[name]})"
