"""A few lines of different shapes that share rare words with a question, found at a bounded cost."""

import math
from collections import Counter
from typing import NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.logs.templates import masked
from rlm_tools.text.words import STOP_WORDS, stem, words

SEARCHED_BYTES = 3_000_000
MAX_TERMS = 12
LINES_A_TERM = 2000
SHOWN_LINES = 12
LINES_A_SHAPE = 2


class Related(NamedTuple):
    """`lines` are corpus line numbers, best first, each with the position of its rarest shared word."""

    lines: list[tuple[int, int]]
    is_sampled: bool


def _term(word: str) -> bytes:
    """What the word's forms begin with: "cities" has the stem "citi", but "city" must be found too."""
    root = stem(word)
    return (root.removesuffix("i") if word.startswith(root[:-1]) and len(root) > 3 else word).encode()


def _find_terms(corpus: Corpus, terms: list[bytes], step: int) -> dict[bytes, dict[int, int]]:
    """For each term, the lines where it starts a word, with its position. Every `step`th block is read."""
    found: dict[bytes, dict[int, int]] = {term: {} for term in terms}
    for block in corpus.blocks[::step]:
        end = min(block.end, block.start + SEARCHED_BYTES)
        data = corpus.sources[block.source].data[block.start : end].lower()
        for term, places in found.items():
            line, counted, at = block.first, 0, data.find(term)
            while at >= 0 and len(places) < LINES_A_TERM:
                if not data[at - 1 : at].isalnum():
                    line, counted = line + data.count(b"\n", counted, at), at
                    places.setdefault(line, at - data.rfind(b"\n", 0, at) - 1)
                at = data.find(term, at + len(term))
    return found


def related_lines(corpus: Corpus, question: str) -> Related:
    terms = list(dict.fromkeys(_term(word) for word in words(question) if word not in STOP_WORDS))
    step = corpus.size // SEARCHED_BYTES + 1
    found = _find_terms(corpus, terms[:MAX_TERMS], step)
    scores: dict[int, float] = {}
    focus: dict[int, int] = {}
    for places in sorted(found.values(), key=len, reverse=True):
        focus |= places
        for line in places:
            scores[line] = scores.get(line, 0) + math.log(1 + LINES_A_TERM / len(places))
    shapes: Counter[str] = Counter()
    lines = []
    for line in sorted(scores, key=lambda each: (-scores[each], each))[: SHOWN_LINES * 10]:
        shapes[form := masked(corpus.line(line)[:300])] += 1
        if shapes[form] <= LINES_A_SHAPE:
            lines.append((line, focus[line]))
    return Related(lines[:SHOWN_LINES], step > 1)
