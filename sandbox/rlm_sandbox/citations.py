"""The lines that `FINAL(value, cite=...)` names."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import MAX_RECORDED_LINES

_PLACE = re.compile(r"(?:(.+):)?(\d{1,9})(?:-(\d{1,9}))?")
_HOW = "Cite hits, rows, passages or line numbers, as in FINAL(value, cite=[12, 40])"


def cited_lines(cite: object, corpus: Corpus) -> list[int]:
    """A citation of what does not exist is an error of the cell, so that its writer can mend it."""
    lines = list(dict.fromkeys(islice(_lines(cite, corpus), MAX_RECORDED_LINES)))
    for line in lines:
        if not 1 <= line <= corpus.line_count:
            raise ValueError(f"there is no line {line} to cite: lines run from 1 to {corpus.line_count}")
    return lines


def _lines(cite: object, corpus: Corpus) -> Iterator[int]:
    if cite is None:
        return
    if isinstance(cite, int):
        yield int(cite)
    elif isinstance(lines := getattr(cite, "line_nums", None), list | tuple | range):
        yield from map(int, lines)
    elif isinstance(cite, Iterable) and not isinstance(cite, str | Mapping):
        for item in cite:
            yield from _lines(item, corpus)
    elif isinstance(line := getattr(cite, "line_num", None), int):
        yield int(line)
    elif isinstance(cite, str):
        yield from _lines_of(cite, corpus)
    else:
        raise TypeError(f"a {type(cite).__name__} names no line. {_HOW}")


def _lines_of(text: str, corpus: Corpus) -> range:
    """Of a place such as "app.py:12-14", or of a line as plain Python has it, without its number."""
    place = _PLACE.fullmatch(text)
    if place and (not place[1] or any(source.name.endswith(place[1]) for source in corpus.sources)):
        first = corpus.line_at(corpus.index_of(place[1]), int(place[2])) if place[1] else int(place[2])
        if first is not None:
            return range(first, first + max(int(place[3] or 0) - int(place[2]), 0) + 1)
    elif text.strip() and (line := corpus.line_holding(text.strip())):
        return range(line, line + 1)
    raise ValueError(f"{text[:80]!r} is not in the files. {_HOW}")
