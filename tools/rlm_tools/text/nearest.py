"""Suggesting words of the corpus in place of ones that it lacks."""

from collections import Counter
from functools import cached_property

from rapidfuzz import fuzz, process

from rlm_tools.documents.corpus import BLOCK_BYTES, Corpus
from rlm_tools.text.words import STOP_WORDS, stem, words

_WHOLE_BYTES = 2_000_000
_SAMPLED_BLOCKS = 12
_MAX_TERMS = 6


class Vocabulary:
    """The words of a small corpus, or of evenly spread parts of a large one."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def advice(self, wanted: str) -> str:
        """A sentence that offers real terms in place of `wanted`, or nothing."""
        terms = [word for word in dict.fromkeys(words(wanted)) if len(word) > 2 and word not in STOP_WORDS]
        present = [term for term in terms if term in self._known]
        near = [other for term in terms[:_MAX_TERMS] if term not in present for other in self._near(term)]
        offered = list(dict.fromkeys(near + present))[:_MAX_TERMS]
        return f" Nearest terms in the text: {', '.join(offered)}." if offered else ""

    def _near(self, term: str) -> list[str]:
        known = self._known
        forms = [word for word in known if word[:3] == term[:3] and stem(word) == stem(term)]
        alike = process.extract(term, known, scorer=fuzz.ratio, score_cutoff=78, limit=3)
        short = [word for word in known if len(word) > 3 and term.startswith(word)]
        return list(dict.fromkeys(forms + [word for word, _, _ in alike] + short))[:3]

    @cached_property
    def _known(self) -> list[str]:
        """The commonest first."""
        blocks, sources = self._corpus.blocks, self._corpus.sources
        if self._corpus.size <= _WHOLE_BYTES:
            counts = Counter(word for block in blocks for word in words(self._corpus.block_text(block)))
        else:
            sampled = blocks[:: max(len(blocks) // _SAMPLED_BLOCKS, 1)]
            parts = (sources[block.source].data[block.start : block.start + BLOCK_BYTES] for block in sampled)
            counts = Counter(words(b"\n".join(parts).decode(errors="ignore")))
        return [word for word, _ in counts.most_common()]
