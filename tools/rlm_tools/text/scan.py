"""Find the lines that match a pattern: with Hyperscan where it can be used, else line by line."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, compress, count, islice

import hyperscan
import regex

from rlm_tools.documents.corpus import BLOCK_BYTES, Corpus, stretches
from rlm_tools.documents.shared import SharedBytes
from rlm_tools.tables.vectors import Vector
from rlm_tools.text.byte_pattern import Sure, byte_pattern

# Below this, compiling for Hyperscan costs more than it saves.
FAST_FROM_BYTES = 100_000
# So much is scanned at a time, so that a limit or a signal can end the scan.
_STRETCH_BYTES = 1_000_000


def matching_lines(
    corpus: Corpus,
    pattern: regex.Pattern[str],
    source: int | Sequence[int] | None = None,
    limit: int | None = None,
) -> Sequence[int]:
    """The numbers of the matching lines of the corpus or of some sources, in order. At most `limit`."""
    if source is None:
        source = range(len(corpus.sources))
    sources = [source] if isinstance(source, int) else source
    fast = _compile(pattern) if corpus.size >= FAST_FROM_BYTES else None
    if fast is None:
        found = (n for index in sources for n in lines_one_by_one(corpus, pattern, *corpus.span(index)))
        return array("q", islice(found, limit))
    database, sure = fast
    # Scratch space serves one scan at a time, and callers may be threads.
    scratch = hyperscan.Scratch(database)
    ends: dict[int, Sequence[int]] = {}
    for index in sources:
        if limit == 0:
            break
        ends[index] = _line_ends(corpus.sources[index].data, pattern, database, scratch, sure, limit)
        if limit is not None:
            limit -= len(ends[index])
    return _LinesByEnd(corpus, ends)


def lines_one_by_one(corpus: Corpus, pattern: regex.Pattern[str], first: int, last: int) -> Iterator[int]:
    for start, lines in corpus.batches(first, last):
        yield from compress(count(start), map(pattern.search, lines))


@lru_cache(maxsize=32)
def _compile(pattern: regex.Pattern[str]) -> tuple[hyperscan.Database, Sure] | None:
    rewritten = byte_pattern(pattern)
    if rewritten is None:
        return None
    database = hyperscan.Database()
    try:
        database.compile([rewritten.expression.encode()], flags=hyperscan.HS_FLAG_MULTILINE)
    except hyperscan.error:
        return None
    return database, rewritten.sure


def _line_ends(
    data: bytes | SharedBytes,
    pattern: regex.Pattern[str],
    database: hyperscan.Database,
    scratch: hyperscan.Scratch,
    sure: Sure,
    limit: int | None,
) -> Sequence[int]:
    """The offset just past each matching line."""
    ends = array("q")
    reported: list[int] = []

    def note(_id: int, _start: int, end: int, _flags: int, _context: object) -> None:
        reported.append(start + end)

    def matches(end: int) -> bool:
        line = data[data.rfind(b"\n", 0, end - 1) + 1 : end]
        return (trust_ascii and line.isascii()) or bool(pattern.search(line[:-1].decode()))

    trust_ascii = sure is Sure.ASCII_LINES
    for start, stop in stretches(data, _STRETCH_BYTES):
        database.scan(memoryview(data)[start:stop], note, scratch=scratch)  # type: ignore[type-var]
        ends.fromlist(reported if sure is Sure.ALL else list(filter(matches, reported)))
        reported.clear()
        if limit is not None and len(ends) >= limit:
            return ends[:limit]
    # Hyperscan reports at line ends, so it cannot report a last line that has none.
    if data and not data.endswith(b"\n") and pattern.search(data[data.rfind(b"\n") + 1 :].decode()):
        ends.append(len(data))
    return ends


class _LinesByEnd(Vector[int]):
    """Line numbers, each worked out from its byte offset only when it is asked for."""

    def __init__(self, corpus: Corpus, ends: dict[int, Sequence[int]]) -> None:
        self._corpus = corpus
        self._ends = list(ends.items())
        self._before = list(accumulate(map(len, ends.values()), initial=0))

    def __len__(self) -> int:
        return self._before[-1]

    def at(self, index: int) -> int:
        part = bisect_right(self._before, index) - 1
        source, ends = self._ends[part]
        return self._corpus.line_of_byte(source, ends[index - self._before[part]] - 1)

    def __iter__(self) -> Iterator[int]:
        for source, ends in self._ends:
            data = self._corpus.sources[source].data
            n = known = 0
            for end in ends:
                if known and end - known < BLOCK_BYTES:  # Counting on from a near match is quicker.
                    n += data.count(b"\n", known - 1, end - 1)
                else:
                    n = self._corpus.line_of_byte(source, end - 1)
                known = end
                yield n
