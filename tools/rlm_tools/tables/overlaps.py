"""Rows that stand in two of the files that are read as one table."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rlm_tools.documents.source import Source

_COMPARED_END = 4000
# This many different lines, each with a date or a time, do not follow one another twice by chance.
_COMPARED_LINES = 3
_MOMENT = re.compile(rb"\d[-/.:]\d\d?[-/.:]\d")


def overlap_remarks(sources: Sequence[Source]) -> list[str]:
    """A remark on a file that was downloaded twice, or on exports whose periods overlap."""
    seen: dict[tuple[int, bytes], Source] = {}
    for source in sources:
        end = _end_of(source)
        first = seen.setdefault((len(source.data), end), source)
        has_rows = b"\n" in end or len(source.data) > _COMPARED_END
        if first is not source and has_rows and first.data == source.data:
            return [f"{source.name} and {first.name} are the same, and both are counted"]
    # Only neighbours, so that the time stays in proportion to the files.
    for one, other in pairwise(sources):
        if _ends_within(one, other) or _ends_within(other, one):
            return [f"{one.name} and {other.name} overlap, and the rows that they share are counted twice"]
    return []


def _end_of(source: Source) -> bytes:
    return bytes(source.data[-_COMPARED_END:]).strip()


def _ends_within(source: Source, other: Source) -> bool:
    """Whether the last lines of `source` are also in `other`."""
    # The first piece is the header, or part of a line.
    last = _end_of(source).split(b"\n")[1:][-_COMPARED_LINES:]
    is_distinctive = len(set(last)) == _COMPARED_LINES and all(map(_MOMENT.search, last))
    return is_distinctive and b"\n".join(last) in other.data
