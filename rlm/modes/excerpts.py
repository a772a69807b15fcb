"""Pieces of the sources that know their place, for the modes in which a model reads instead of coding."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rlm.records import Evidence
from rlm.review.lookup import cite
from rlm.review.replies import sentences
from rlm_tools.corpus import Corpus
from rlm_tools.tokens import count_tokens
from rlm_tools.words import content_stems

_MAX_BYTES_A_TOKEN = 10
_MAX_CITED = 3


class Excerpt(NamedTuple):
    """Text that starts on corpus line `line`. `header` is the header row of the table that it starts in."""

    source: str
    line: int
    text: str
    header: str = ""

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    def cited(self, corpus: Corpus) -> Evidence:
        return cite(corpus, self.line, self.text)


def opening(corpus: Corpus, index: int, tokens: int) -> tuple[Excerpt, bool]:
    """As much of the start of a source as fits in `tokens`, and whether that is all of it."""
    source = corpus.sources[index]
    text = source.data[: max(tokens, 0) * _MAX_BYTES_A_TOKEN].decode(errors="ignore")
    while text and (used := count_tokens(text)) > tokens:
        text = text[: len(text) * tokens // used]
    whole = len(text.encode()) == len(source.data)
    if not whole:
        # A figure cut in two would be read as another figure.
        line_end = text.rfind("\n")
        text = text[: max(0, line_end if line_end > len(text) // 2 else text.rfind(" "))]
    return Excerpt(source.name, corpus.span(index)[0], text.rstrip()), whole


def sentences_of(excerpts: Iterable[Excerpt]) -> Iterator[Excerpt]:
    """Each sentence, row or heading by itself."""
    for excerpt in excerpts:
        position, line = 0, excerpt.line
        for sentence in sentences(excerpt.text):
            start = excerpt.text.index(sentence, position)
            line += excerpt.text.count("\n", position, start)
            position = start
            yield excerpt._replace(line=line, text=sentence)


def backing(answer: str, question: str, pieces: Sequence[Excerpt]) -> list[Excerpt]:
    """The few pieces that hold what an answer adds to its question, for a model too small to cite."""
    asked = set(content_stems(question))
    wanted = set(content_stems(answer)) - asked or asked
    stems = {piece: set(content_stems(piece.text)) for piece in pieces}
    chosen: list[Excerpt] = []
    while stems and len(chosen) < _MAX_CITED:
        best = max(stems, key=lambda piece: (len(stems[piece] & wanted), len(stems[piece] & asked)))
        # One more word in common is chance, unless it is a figure.
        if not (shared := stems.pop(best) & wanted) or (chosen and len(shared) < 2 and min(shared).isalpha()):
            break
        chosen.append(best)
        wanted -= shared
    return chosen
