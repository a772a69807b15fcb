"""Rank passages by how well they answer a query (BM25)."""

import math
from collections import ChainMap, Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import regex

from rlm_tools.documents.corpus import Corpus
from rlm_tools.text.outline import Outline
from rlm_tools.text.passages import Passage, passages
from rlm_tools.text.scan import matching_lines
from rlm_tools.text.words import STOP_WORDS, content_stems, stem, words

PASSAGE_CHARS = 600
WHOLE_INDEX_BYTES = 3_000_000
_MAX_TERMS = 32
_BEST_BLOCKS = 40
_LINES_A_TERM = 5_000
_SATURATION = 0.9
_LENGTH_EFFECT = 0.3
_NUMBER_WEIGHT = 1.5
_BONUS = 0.3
_NEARBY_PASSAGES = 2


class _Indexed(NamedTuple):
    passage: Passage
    stems: list[str]
    counts: Counter[str]


class Ranker:
    """A small corpus is indexed once. In a large one, each query indexes the blocks that hold its terms."""

    def __init__(self, corpus: Corpus, outline: Outline) -> None:
        self._corpus = corpus
        self._outline = outline

    def best(
        self, query: str, limit: int, sources: Sequence[int] | None = None
    ) -> tuple[list[Passage], list[str]]:
        """The best passages, and the words of the query that were found nowhere."""
        asked = [word for word in words(query) if word not in STOP_WORDS][:_MAX_TERMS]
        if self._corpus.size <= WHOLE_INDEX_BYTES:
            entries, shares = self._whole_index, _shares(self._whole_index, asked)
        else:
            entries, shares = self._index_for(asked, sources)
        weights = {term: _weight(term, share) for term, share in shares.items() if share}
        if sources is not None:
            names = {self._corpus.sources[index].name for index in sources}
            entries = [entry for entry in entries if entry.passage.source in names]
        scored = sorted(_scores(entries, asked, weights), key=lambda item: -item[0])
        best = []
        for score, passage in scored[:limit]:
            best.append(copy(passage))
            best[-1].score = round(score, 2)
        return best, [word for word in asked if stem(word) not in weights]

    @cached_property
    def _whole_index(self) -> list[_Indexed]:
        return self._index(map(self._corpus.line_nums, range(len(self._corpus.sources))))

    def _index(self, spans: Iterable[range]) -> list[_Indexed]:
        entries = []
        for span in spans:
            for passage in passages(self._corpus, self._outline, span, PASSAGE_CHARS):
                shows_title = not passage.section or passage.section in passage.text
                stems = content_stems(passage.text if shows_title else f"{passage.section}\n{passage.text}")
                entries.append(_Indexed(passage, stems, Counter(stems)))
        return entries

    def _index_for(
        self, asked: list[str], sources: Sequence[int] | None
    ) -> tuple[list[_Indexed], dict[str, float]]:
        """The passages of the most promising blocks, and the share of all passages that hold each term."""
        corpus = self._corpus
        first = corpus.span(sources[0])[0] if sources else 1
        last = corpus.span(sources[-1])[1] if sources else corpus.line_count
        shares: dict[str, float] = {}
        by_block: dict[int, float] = {}
        by_line: dict[int, float] = {}
        for term, word in {stem(word): word for word in asked}.items():
            lines = list(matching_lines(corpus, _forms(word), sources, _LINES_A_TERM))
            scanned = (lines[-1] if len(lines) == _LINES_A_TERM else last) - first + 1
            estimate = len(lines) * PASSAGE_CHARS * corpus.line_count / corpus.size / max(scanned, 1)
            shares[term] = min(estimate, 1)
            weight = _weight(term, shares[term]) if lines else 0
            for n in lines:
                by_line[n] = by_line.get(n, 0) + weight
            for block in set(map(corpus.block_at, lines)):
                by_block[block] = by_block.get(block, 0) + weight
        # Terms that share a line count for more than terms that merely share a block.
        best_line = {corpus.block_at(n): by_line[n] for n in sorted(by_line, key=by_line.__getitem__)}
        chosen = sorted(by_block, key=lambda block: -by_block[block] - best_line[block])[:_BEST_BLOCKS]
        return self._index(map(corpus.block_span, sorted(chosen))), shares


def _shares(entries: list[_Indexed], asked: list[str]) -> dict[str, float]:
    """The share of the passages that hold each term."""
    total = max(len(entries), 1)
    return {term: sum(term in entry.counts for entry in entries) / total for term in map(stem, asked)}


def _forms(word: str) -> regex.Pattern[str]:
    """A pattern for the beginning that a word shares with its other forms."""
    if word[0].isdigit():
        return regex.compile(rf"(?<![0-9]){',?'.join(map(regex.escape, stem(word)))}(?![0-9])")
    # A stem's last letter may stand for another: "happi", "repli", "make".
    shared = stem(word)[:-1] if stem(word)[-1:] in ("i", "e") else stem(word)
    usable = len(shared) > 3 and word.startswith(shared)
    return regex.compile(regex.escape(shared if usable else word), regex.IGNORECASE)


def _weight(term: str, share: float) -> float:
    return math.log(1 + (1.05 - share) / share) * (_NUMBER_WEIGHT if term[0].isdigit() else 1)


def _scores(
    entries: list[_Indexed], asked: list[str], weights: dict[str, float]
) -> Iterator[tuple[float, Passage]]:
    """The BM25 score of each passage that holds a term, plus its bonuses."""
    pairs = set(pairwise(map(stem, asked)))
    usual_length = sum(len(entry.stems) for entry in entries) / max(len(entries), 1)
    for at, (passage, stems, counts) in enumerate(entries):
        if not (held := [term for term in weights if term in counts]):
            continue
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(stems) / usual_length)
        score = sum(
            weights[term] * counts[term] * (1 + _SATURATION) / (counts[term] + damping) for term in held
        )
        bonus = _exact_terms(entries[at], asked, pairs)
        close = _terms_close_to(at, entries)
        bonus += [term for term in weights if term not in counts and term in close]
        yield score + _BONUS * sum(weights.get(term, 0) for term in bonus), passage


def _exact_terms(entry: _Indexed, asked: list[str], pairs: set[tuple[str, str]]) -> list[str]:
    """The terms that a passage spells as the query does, then those side by side as in the query."""
    lowered = entry.passage.text.lower()
    spelled = [stem(word) for word in asked if word in lowered and stem(word) in entry.counts]
    return spelled + [term for pair in pairs.intersection(pairwise(entry.stems)) for term in pair]


def _terms_close_to(at: int, entries: list[_Indexed]) -> ChainMap[str, int]:
    """The terms of the passages around one, within its section."""
    own = entries[at].passage
    around = entries[max(at - _NEARBY_PASSAGES, 0) : at + _NEARBY_PASSAGES + 1]
    place = own.source, own.section
    return ChainMap(*(each.counts for each in around if (each.passage.source, each.passage.section) == place))
