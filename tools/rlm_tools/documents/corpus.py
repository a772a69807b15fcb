"""All loaded files as one run of numbered lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from rlm_tools.documents.globs import matching_names
from rlm_tools.documents.shared import SharedBytes
from rlm_tools.documents.source import Place, Source

BLOCK_BYTES = 16_384


class Block(NamedTuple):
    """Whole lines of one source: its bytes `start` to `end`, which begin with corpus line `first`."""

    source: int
    start: int
    end: int
    first: int


# The number of bytes and of lines in each block of one source.
BlockSizes = list[tuple[int, int]]


def stretches(data: bytes | SharedBytes, size: int) -> Iterator[tuple[int, int]]:
    """The start and end of each run of whole lines, of about `size` bytes."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + size) + 1 or len(data)
        yield start, end
        start = end


def _block_sizes(source: Source) -> BlockSizes:
    sizes = []
    for start, end in stretches(source.data, BLOCK_BYTES):
        # Taking line ends out is three times as quick as counting them. The last byte always ends a line.
        line_count = end - start - len(source.data[start : end - 1].replace(b"\n", b""))
        sizes.append((end - start, line_count))
    return sizes


class Corpus:
    """Lines count from 1 over all sources in order.

    Only blocks are indexed, not lines, so that the index costs next to no time or memory.
    `cache` is a folder in which the columns of large tables may be kept. `block_sizes` are those of
    another corpus of the same sources, which saves going through them again.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        cache: Path | None = None,
        block_sizes: list[BlockSizes] | None = None,
    ) -> None:
        self.sources, self.cache = tuple(sources), cache
        self.block_sizes = block_sizes or list(map(_block_sizes, self.sources))
        self.size = sum(len(source.data) for source in self.sources)
        self.blocks: list[Block] = []
        self._source_firsts = [1]
        self._source_blocks = [0]
        first = 1
        for index, sizes in enumerate(self.block_sizes):
            start = 0
            for size, lines in sizes:
                self.blocks.append(Block(index, start, start + size, first))
                start, first = start + size, first + lines
            self._source_firsts.append(first)
            self._source_blocks.append(len(self.blocks))
        self.line_count = first - 1
        self._block_firsts = [block.first for block in self.blocks]
        self._block_starts = [block.start for block in self.blocks]
        self._last_read: tuple[int, list[str]] = (0, [])

    @cached_property
    def text(self) -> str:
        """All sources, each starting on a line of its own."""
        parts = [source.data for source in self.sources if source.data]
        if len(parts) == 1:
            return parts[0].decode()
        ended = [piece for part in parts[:-1] for piece in (part, b"" if part.endswith(b"\n") else b"\n")]
        return b"".join(ended + parts[-1:]).decode()

    def line(self, n: int) -> str:
        """Line `n`, without its line end."""
        first, lines = self._last_read
        if not first <= n < first + len(lines):
            block = self.blocks[self.block_at(n)]
            first, lines = self._last_read = block.first, self.block_lines(block)
        return lines[n - first]

    def lines(self, first: int, last: int) -> list[str]:
        """Lines `first` to `last`, inclusive, as far as they exist."""
        return [line for _, lines in self.batches(first, last) for line in lines]

    def batches(self, first: int, last: int) -> Iterator[tuple[int, list[str]]]:
        """The same lines a block at a time, each batch with the number of its first line."""
        first, last = max(first, 1), min(last, self.line_count)
        if first > last:
            return
        for block in self.blocks[self.block_at(first) : self.block_at(last) + 1]:
            start = max(first, block.first)
            yield start, self.block_lines(block)[start - block.first : last - block.first + 1]

    def numbered(self, first: int, last: int) -> Iterator[tuple[int, str]]:
        """The same lines one by one, each with its number."""
        for start, lines in self.batches(first, last):
            yield from enumerate(lines, start)

    def place(self, n: int) -> Place:
        """Where line `n` stands in its file."""
        index = self.source_index(n)
        return self.sources[index].place(n - self._source_firsts[index] + 1)

    def cite(self, first: int, last: int | None = None) -> str:
        """Such as "src/app.py:12" or "src/app.py:12-30": by the file's own lines, as an editor counts."""
        start, end = self.place(first), self.place(last or first)
        if end.source != start.source:
            return f"{start.source}:{start.line}-{end.source}:{end.line}"
        if end.line != start.line:
            return f"{start.source}:{start.line}-{end.line}"
        return f"{start.source}:{start.line}"

    def line_at(self, source: int, own_line: int) -> int | None:
        """The first line that came from this line of a file, as `cite` counts them."""
        lines = self.line_nums(source)
        if self.sources[source].origins:
            return next((n for n in lines if self.place(n).line == own_line), None)
        return lines[own_line - 1] if 1 <= own_line <= len(lines) else None

    def line_holding(self, text: str) -> int | None:
        """The first line on which exactly this text stands."""
        wanted = text.encode(errors="replace")
        for index, source in enumerate(self.sources):
            if (at := source.data.find(wanted, 0)) >= 0:
                return self.line_of_byte(index, at)
        return None

    def label(self, first: int, last: int | None = None) -> str:
        """Lines as a tool prints them: "line 12" of a lone file, else their file and its own lines."""
        numbers = str(first) if last is None else f"{first}-{last}"
        if len(self.sources) == 1:
            return f"line {numbers}" if last is None else f"lines {numbers}"
        # One line of a converted file, such as minified HTML, may become many lines, so give both numbers.
        if self.place(first).line != first - self.span(self.source_index(first))[0] + 1:
            return f"{self.cite(first, last)} (line_num {numbers})"
        return self.cite(first, last)

    def source_at(self, n: int) -> Source:
        return self.sources[self.source_index(n)]

    def source_index(self, n: int) -> int:
        return self.blocks[self.block_at(n)].source

    def span(self, source: str | int) -> tuple[int, int]:
        """The first and last line of a source, given by name or index."""
        index = source if isinstance(source, int) else self.index_of(source)
        return self._source_firsts[index], self._source_firsts[index + 1] - 1

    def line_nums(self, source: str | int) -> range:
        first, last = self.span(source)
        return range(first, last + 1)

    def index_of(self, name: str) -> int:
        """The source with this name, or else the only one whose name holds it."""
        name = name if name in self._indexes else name.removeprefix("./")
        if name in self._indexes:
            return self._indexes[name]
        # "db.py" is not "mongodb.py", though "report.txt" may be "AnnualReport.txt".
        start = r"(?:(?<![a-z])|(?=[A-Z]))" if re.search(r"\w\.\w+$", name) else ""
        near = [known for known in self._indexes if re.search(f"{start}(?i:{re.escape(name)})", known)]
        # "app.py" means "src/app.py" rather than "tests/test_app.py".
        near = [known for known in near if known.endswith(f"/{name}")] or near
        if len(near) == 1:
            return self._indexes[near[0]]
        choices = near or list(self._indexes)
        listed = ", ".join(map(repr, choices[:8])) + (", ..." if len(choices) > 8 else "")
        raise ValueError(f"{name!r} does not name one file. Use one of: {listed}")

    def indexes_of(self, wanted: str) -> list[int]:
        """The sources that a name, a glob or a folder stands for, in order."""
        if wanted in self._indexes:
            return [self._indexes[wanted]]
        return matching_names(list(self._indexes), wanted) or [self.index_of(wanted)]

    def sample(self, k: int, source: str | int | None = None) -> list[tuple[int, str]]:
        """Up to `k` evenly spread lines with their numbers, the first and the last among them."""
        first, last = (1, self.line_count) if source is None else self.span(source)
        k = min(k, last - first + 1)
        picked = (first + step * (last - first) // max(k - 1, 1) for step in range(k))
        return [(n, self.line(n)) for n in picked]

    def block_at(self, n: int) -> int:
        """The index of the block that holds line `n`."""
        if not 1 <= n <= self.line_count:
            raise IndexError(f"there is no line {n}: lines run from 1 to {self.line_count}")
        return bisect_right(self._block_firsts, n) - 1

    def block_span(self, index: int) -> range:
        """The lines of a block."""
        stop = self.blocks[index + 1].first if index + 1 < len(self.blocks) else self.line_count + 1
        return range(self.blocks[index].first, stop)

    def block_text(self, block: Block) -> str:
        return self.sources[block.source].data[block.start : block.end].decode()

    def block_lines(self, block: Block) -> list[str]:
        return self.block_text(block).removesuffix("\n").split("\n")

    def line_of_byte(self, source: int, offset: int) -> int:
        """The number of the line that holds a byte of a source. A line end belongs to the line before it."""
        low, high = self._source_blocks[source : source + 2]
        block = self.blocks[bisect_right(self._block_starts, offset, low, high) - 1]
        return block.first + self.sources[source].data.count(b"\n", block.start, offset)

    def char_offset(self, n: int) -> int:
        """Where line `n` starts in `text`."""
        index = self.block_at(n)
        before = self.block_lines(self.blocks[index])[: n - self.blocks[index].first]
        return self._block_chars[index] + sum(map(len, before)) + len(before)

    @cached_property
    def char_count(self) -> int:
        """`len(text)`, without building the text."""
        if not self.blocks:
            return 0
        return self._block_chars[-2] + len(self.block_text(self.blocks[-1]))

    @cached_property
    def _block_chars(self) -> list[int]:
        texts = map(self.block_text, self.blocks)
        return list(accumulate((len(text) + (not text.endswith("\n")) for text in texts), initial=0))

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return {source.name: index for index, source in enumerate(self.sources)}
