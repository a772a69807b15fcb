"""Finds the passages that bear on a question: by its words, and by its meaning where the words fail."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from rlm.config.options import cache_dir
from rlm.job.job import Job
from rlm.models.bert import Encoder, Floats
from rlm.models.encoders import EMBEDDER, RERANKER, encoder
from rlm.subcalls.asking import announcer
from rlm_tools.results.tool_use import record_nothing
from rlm_tools.text.outline import Outline
from rlm_tools.text.passages import Passage, passages
from rlm_tools.text.ranking import PASSAGE_CHARS, Ranker

VECTORS_VERSION = 1
RATED_PASSAGES = 16
# About a minute on two cores, once. Of a larger text, the best passages by words are embedded.
EMBEDDED_BYTES = 250_000
_EMBEDDED_OF_LARGE_TEXT = 100
_LINES_A_STEP = 20_000
_FOLLOWING_LINES = 100
# The reranker's rating from which a passage likely holds the answer.
LIKELY = 0.0


class RankedPassages(NamedTuple):
    """Best first. `is_rated` says that their scores are the reranker's."""

    passages: list[Passage]
    is_rated: bool


class Finder:
    """Uses the search models if they are on the disk, or may be downloaded."""

    def __init__(self, job: Job) -> None:
        self._corpus, self._notify = job.corpus, announcer(job)
        self._outline = Outline(job.corpus, record_nothing)
        self._ranker = Ranker(job.corpus, self._outline)

    def best(self, question: str, sources: Sequence[int] | None = None) -> RankedPassages:
        by_words = self._ranker.best(question, _EMBEDDED_OF_LARGE_TEXT, sources)[0]
        reranker = encoder(RERANKER, self._notify)
        rated = _rated(reranker, question, by_words[:RATED_PASSAGES])
        if reranker and rated and rated[0].score >= LIKELY:
            return RankedPassages(rated, is_rated=True)
        is_small = self._corpus.size <= EMBEDDED_BYTES
        pool = list(self.passages(sources)) if is_small else by_words
        embedder = encoder(EMBEDDER, self._notify) if pool else None
        if not embedder:
            return RankedPassages(rated, is_rated=bool(reranker))
        closeness = self._vectors(embedder, list(map(_titled, pool))) @ embedder.embed([question])[0]
        closest = [pool[at] for at in np.argsort(-closeness)[: RATED_PASSAGES // 2]]
        by_meaning = _rated(reranker, question, closest, keep_order=True)
        # The reranker knows only English, so its low ratings do not overrule the embedder.
        mixed = [each for each in chain.from_iterable(zip_longest(rated, by_meaning)) if each is not None]
        mixed.sort(key=lambda each: bool(reranker) and each.score < LIKELY)
        unique = {(each.line_num, each.text): each for each in mixed}
        return RankedPassages(list(unique.values()), is_rated=bool(reranker))

    def passages(self, sources: Sequence[int] | None = None) -> Iterator[Passage]:
        """All of them, in order."""
        for index in range(len(self._corpus.sources)) if sources is None else sources:
            first, last = self._corpus.span(index)
            # A step at a time, since few callers want all of a large file.
            for start in range(first, last + 1, _LINES_A_STEP):
                lines = range(start, min(start + _LINES_A_STEP, last + 1))
                yield from passages(self._corpus, self._outline, lines, PASSAGE_CHARS)

    def following(self, passage: Passage) -> Passage | None:
        """The passage that starts on a later line of the same section."""
        last = self._corpus.span(self._corpus.source_index(passage.line_num))[1]
        lines = range(passage.end_line + 1, min(passage.end_line + _FOLLOWING_LINES, last) + 1)
        after = next(passages(self._corpus, self._outline, lines, PASSAGE_CHARS), None)
        return after if after and after.section_line == passage.section_line else None

    def _vectors(self, embedder: Encoder, texts: Sequence[str]) -> Floats:
        digest = hashlib.sha256("\0".join([EMBEDDER, *texts]).encode(errors="replace")).hexdigest()
        path = cache_dir() / f"vectors-v{VECTORS_VERSION}" / f"{digest[:32]}.npy"
        with suppress(OSError, ValueError, EOFError):
            kept: Floats = np.load(path)
            return kept
        if self._notify and len(texts) > _EMBEDDED_OF_LARGE_TEXT:
            self._notify(f"Indexing {len(texts):,} passages by meaning, once.")
        vectors = embedder.embed(texts)
        # A full disk costs time, not the answer.
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            np.save(path, vectors)
        return vectors


def _titled(passage: Passage) -> str:
    return f"{passage.section}: {passage.text}" if passage.section else passage.text


def _rated(
    reranker: Encoder | None, question: str, found: Sequence[Passage], keep_order: bool = False
) -> list[Passage]:
    rated = list(map(copy, found))
    if not reranker:
        return rated
    for passage in rated:
        passage.score = round(reranker.rate(question, _titled(passage)), 2)
    return rated if keep_order else sorted(rated, key=lambda passage: -passage.score)
