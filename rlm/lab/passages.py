"""Cited text with the lines around it."""

import re
from collections.abc import Iterator

from pydantic import BaseModel

from rlm.records import Evidence
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import clip

CONTEXT_LINES = 2
CONTEXT_CHARS = 300


class CitedPassage(BaseModel):
    evidence: Evidence
    before: str = ""
    after: str = ""


def passage(evidence: Evidence, corpus: Corpus | None) -> CitedPassage:
    """The quote stands alone where there is no corpus, or the corpus does not have it at that place."""
    words = evidence.quote.split()
    if not corpus or not words or all(source.name != evidence.source for source in corpus.sources):
        return CitedPassage(evidence=evidence)
    quote = re.compile(r"\s+".join(map(re.escape, words)))
    first, last = corpus.span(evidence.source)
    for n in _lines_at(evidence, corpus):
        above = corpus.lines(max(first, n - CONTEXT_LINES), n - 1)
        below = corpus.lines(n, min(last, n + evidence.quote.count("\n") + CONTEXT_LINES))
        text = "\n".join(above + below)
        line_start = sum(len(line) + 1 for line in above)
        if found := quote.search(text, line_start):
            before, after = text[: found.start()].lstrip("\n"), text[found.end() :].rstrip()
            before = clip(before, around=len(before), width=CONTEXT_CHARS)
            return CitedPassage(evidence=evidence, before=before, after=clip(after, width=CONTEXT_CHARS))
    return CitedPassage(evidence=evidence)


def _lines_at(evidence: Evidence, corpus: Corpus) -> Iterator[int]:
    """The corpus lines at the cited place. A converted file may have many at one place."""
    first, last = corpus.span(evidence.source)
    if not corpus.sources[corpus.index_of(evidence.source)].origins:
        if 1 <= evidence.line <= last - first + 1:
            yield first + evidence.line - 1
        return
    opening = evidence.quote.split()[0]
    for n, line in corpus.numbered(first, last):
        if opening in line and corpus.place(n).line == evidence.line:
            yield n
