"""From a piece of text back to the lines that hold it."""

from collections.abc import Iterator, Sequence
from itertools import islice

import regex

from rlm_tools.documents.corpus import Corpus

_MAX_CANDIDATES = 2000


def matching_lines(corpus: Corpus, pattern: bytes, source: int | None = None) -> Iterator[range]:
    """The corpus lines of each match, ignoring case, and one match a line."""
    compiled = regex.compile(pattern, regex.IGNORECASE)
    for index in range(len(corpus.sources)) if source is None else [source]:
        data, position = corpus.sources[index].data, 0
        while position < len(data) and (match := compiled.search(data, position)):
            first, last = (corpus.line_of_byte(index, at) for at in (match.start(), match.end() - 1))
            yield range(first, last + 1)
            position = data.find(b"\n", match.end() - 1) + 1 or len(data)


def lines_with(corpus: Corpus, fields: Sequence[str]) -> Iterator[int]:
    """The lines that hold all fields of a record. A lone field must be the whole line."""
    is_whole = len(fields) == 1
    if not is_whole:
        # Skip fields with a quote or a backslash, which the file may have escaped.
        fields = [field for field in fields if field and not set('"\\') & set(field)]
    if not fields:
        return
    longest = regex.escape(max(fields, key=len).encode(errors="replace"))
    patterns = [regex.compile(rf"(?i)(?<!\w){regex.escape(field)}(?!\w)") for field in fields]
    for found in islice(matching_lines(corpus, longest), _MAX_CANDIDATES):
        line = corpus.line(found[0])
        if is_whole:
            holds = line.strip()[:200].strip().lower() == fields[0].strip().lower()
        else:
            holds = all(pattern.search(line) for pattern in patterns)
        if holds:
            yield found[0]
