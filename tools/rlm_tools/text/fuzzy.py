"""Find the lines most like a query that may be misspelt."""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from typing import NamedTuple

import regex
from rapidfuzz import fuzz, process

from rlm_tools.documents.corpus import Corpus
from rlm_tools.text.scan import matching_lines
from rlm_tools.text.words import STOP_WORDS, words

EVERY_LINE_BYTES = 2_000_000
EVERY_LINE_COUNT = 50_000
MAX_QUERY_CHARS = 1_000
_LINES_A_PIECE = 1_000
_MAX_PIECES = 24
_SHORTLIST = 200
# The same words in another order are a good match, but a worse one than the phrase itself.
_REORDERED = 0.95


class Likeness(NamedTuple):
    score: float
    line_num: int
    span: slice


def best_lines(corpus: Corpus, query: str, limit: int) -> list[Likeness]:
    """The best first; of equals, the earliest."""
    query = " ".join(query.lower().split())
    if not 0 < len(query) <= MAX_QUERY_CHARS:
        raise ValueError(f"give a query of 1 to {MAX_QUERY_CHARS} characters")
    lines = {n: line.lower() for n, line in _candidates(corpus, query) if line.strip()}
    size = max(limit, _SHORTLIST)
    shortlist = {n for n, _ in nlargest(size, lines.items(), key=lambda item: _phrase_score(query, item[1]))}
    terms = set(words(query))
    shortlist.update(nlargest(size, lines, key=lambda n: sum(term in lines[n] for term in terms)))
    ranked = sorted((_likeness(query, n, lines[n]) for n in shortlist), key=lambda x: (-x.score, x.line_num))
    return [likeness for likeness in ranked[:limit] if likeness.score]


def _phrase_score(query: str, line: str) -> float:
    # partial_ratio looks for the shorter string in the longer, and so would give the line "a" full marks.
    return fuzz.partial_ratio(query, line) if len(line) > len(query) else fuzz.ratio(query, line)


def _likeness(query: str, line_num: int, line: str) -> Likeness:
    score = max(_phrase_score(query, line), _REORDERED * _word_score(query, line))
    aligned = fuzz.partial_ratio_alignment(query, line) if len(line) > len(query) else None
    span = slice(aligned.dest_start, aligned.dest_end) if aligned else slice(0, len(line))
    return Likeness(round(score, 1), line_num, span)


def _word_score(query: str, line: str) -> float:
    """How much of the query's words the line holds, in any order."""
    terms, present = words(query), set(words(line))
    found = ((term, process.extractOne(term, present, scorer=fuzz.ratio, score_cutoff=70)) for term in terms)
    return sum(len(term) * best[1] for term, best in found if best) / max(sum(map(len, terms)), 1)


def _candidates(corpus: Corpus, query: str) -> Iterable[tuple[int, str]]:
    """In a large corpus, the first lines that hold each piece of the query: a typo spoils only some."""
    if corpus.size <= EVERY_LINE_BYTES and corpus.line_count <= EVERY_LINE_COUNT:
        return corpus.numbered(1, corpus.line_count)
    found: set[int] = set()
    for piece in list(dict.fromkeys(_pieces(query)))[:_MAX_PIECES]:
        pattern = regex.compile(regex.escape(piece), regex.IGNORECASE)
        found.update(matching_lines(corpus, pattern, limit=_LINES_A_PIECE))
    return [(n, corpus.line(n)) for n in sorted(found)] or corpus.sample(_LINES_A_PIECE)


def _pieces(query: str) -> Iterator[str]:
    """The query, its longest words, then ever shorter overlapping parts."""
    yield query
    yield from sorted((word for word in query.split() if word not in STOP_WORDS), key=len, reverse=True)[:6]
    size = len(query)
    while size > 3:
        size = max(size // 2, 3)
        yield from (query[start : start + size] for start in range(0, len(query) - size, size // 2))
        yield query[-size:]
