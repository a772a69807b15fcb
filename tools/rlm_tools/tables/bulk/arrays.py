"""Arrow's arrays of text: cutting them from bytes, grouping them, and handing them on."""

import io
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rlm_tools.tables.bulk.numpy_arrays import as_array
from rlm_tools.tables.vectors import Texts

# Up to this many different cells, each is read by itself.
FEW_TEXTS = 3000
_UNSEEN_STARTS = (b"\x1b", b"\0", "\u200b".encode(), "\ufeff".encode(), "\u00a0".encode())


def buffers_of(texts: Any) -> tuple[Any, Any]:
    """The bytes of an Arrow array of strings, and the offset of each string in them."""
    _, offsets, data = texts.buffers()
    offsets = np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


class CompressedTexts:
    """Keeps the strings' lengths, since their offsets would not compress, and can outweigh the text."""

    def __init__(self, texts: Any) -> None:
        one_array = texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()
        data, offsets = buffers_of(one_array.fill_null("") if texts.null_count else one_array)
        lengths = np.diff(offsets)
        self._lengths = lengths.astype(np.min_scalar_type(lengths.max(initial=0)))
        self._data = pa.compress(data, "lz4", asbytes=True)

    def unpacked(self) -> Any:
        offsets = np.zeros(len(self._lengths) + 1, np.int32)
        np.cumsum(self._lengths, dtype=np.int32, out=offsets[1:])
        data = pa.decompress(self._data, int(offsets[-1]), "lz4")
        return pa.Array.from_buffers(pa.string(), len(self._lengths), [None, pa.py_buffer(offsets), data])


def as_texts(parts: list[Any]) -> Sequence[str]:
    """Arrow arrays of strings as one sequence that needs no Arrow. It may empty `parts`, to save memory."""
    if sum(map(len, parts)) <= FEW_TEXTS:
        return [text for part in parts for text in part.to_pylist()]
    data, offsets = io.BytesIO(), array("I", [0])
    while parts:
        chars, starts = buffers_of(parts.pop(0))
        offsets += as_array("I", starts[1:].astype(np.int64) + data.tell())
        data.write(chars)
    return Texts(data.getvalue(), offsets)


def line_offsets(text: bytes) -> Any:
    """Where each line starts, and then where the last one ends."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
    rest = [] if text.endswith(b"\n") else [len(text)]
    return np.concatenate([[0], ends, rest]).astype(np.int32)


def has_invisible(text: bytes) -> bool:
    """Whether it has invisible characters that `tidy` removes. A search for one byte first is far quicker."""
    return any(start[0] in text and start in text for start in _UNSEEN_STARTS)


def slices(data: bytes | memoryview, starts: Any, ends: Any, kind: Any = None) -> Any:
    """The parts of `data` from each of `starts` to each of `ends`, which rise and do not overlap."""
    offsets = np.stack([starts, ends], axis=1).astype(np.int32).ravel()
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    every = pa.Array.from_buffers(kind or pa.string(), max(len(offsets) - 1, 0), buffers)
    return every.take(np.arange(0, len(offsets), 2))


def group_codes(keys: Any) -> tuple[Any, Any]:
    """For an Arrow array, the number of each item's group, and the position of each group's first item."""
    codes = keys.dictionary_encode().indices.to_numpy()
    # Groups are numbered as they first occur, so each begins where the greatest number so far rises.
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
