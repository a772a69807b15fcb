"""The few sentences of some passages that a small model should read for a question."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rlm.english import wording
from rlm.english.question import Question
from rlm_tools.corpus import Corpus
from rlm_tools.outline import Outline
from rlm_tools.phrases import count_phrase
from rlm_tools.text_tables import split_sentences
from rlm_tools.touch import record_nothing

# A story often gives the answer a little after the words that the question shares with it.
_FOLLOWING_CHARS = 250
_WIDE_CHARS = 900


class Excerpt(NamedTuple):
    """`fit` is the share of the question's words in the sentence and its headings; `wide_fit`, in `wide`."""

    heading: str
    sentence: str
    wide: str
    line: int
    fit: float
    wide_fit: float


def excerpts(question: Question, corpus: Corpus, passages: Sequence[str]) -> Iterator[Excerpt]:
    """One for each sentence that shares a word with the question. Text that the files lack is left out."""
    outline = Outline(corpus, record_nothing)
    weights = {word.stem: 1 + question.is_proper(word) for word in question.topics}
    things = {word.stem for run in question.things for word in run if not question.is_proper(word)}

    plain = {term for term, weight in weights.items() if weight == 1}

    def fit(text: str, source: str) -> float:
        held = {*wording.name_stems(text), *wording.stems(f"{text} {source}")}
        # Names alone do not show that a sentence says what is asked about them.
        if plain and not plain & held and (question.wants_person or not question.identifiers):
            return 0.0
        return sum(weight for term, weight in weights.items() if term in held) / max(sum(weights.values()), 1)

    for passage in passages:
        lines = passage.strip().split("\n")
        # A passage from the middle of a table starts with the header row.
        header = lines[0] if lines[0].startswith("|") else ""
        body = "\n".join(lines[1:]) if header and len(lines) > 1 else passage.strip()
        starts = count_phrase(corpus, body, [range(1, corpus.line_count + 1)])[1] if body else []
        if not starts:
            continue
        first, source = starts[0], corpus.source_at(starts[0]).name
        wide = " ".join(f"{passage} {_following(corpus, first + body.count(chr(10)), body)}".split())[
            :_WIDE_CHARS
        ]
        if not things <= wording.stems(f"{wide} {outline.title_at(first)} {source}"):
            continue
        for offset, sentence in split_sentences(body.split("\n")):
            heading = outline.title_at(first + offset) or ""
            framed = f"{header}\n{sentence}" if sentence.startswith("|") else sentence
            if weights.keys() & wording.stems(sentence) and heading != sentence.strip("# "):
                yield Excerpt(
                    heading,
                    framed,
                    wide,
                    first + offset,
                    fit(f"{heading} {framed}", source),
                    fit(f"{heading} {wide}", source),
                )


def _following(corpus: Corpus, last: int, body: str) -> str:
    end = min(last + 12, corpus.span(corpus.source_index(last))[1])
    text = "\n".join(corpus.lines(last, end)).rpartition(body.rpartition("\n")[2])[2][:_FOLLOWING_CHARS]
    whole = re.match(r"(?s).*[.!?][\"”’]?(?=\s|$)", text)
    return whole[0] if whole else ""
