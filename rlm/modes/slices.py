"""Pieces of the sources that know their place, for the modes in which a model reads instead of coding."""

from typing import NamedTuple

from rlm.records import Evidence
from rlm.review.evidence import cite
from rlm_tools.documents.corpus import Corpus
from rlm_tools.text.tokens import count_tokens

_MAX_BYTES_PER_TOKEN = 10


class TextSlice(NamedTuple):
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


def start_of_source(corpus: Corpus, index: int, tokens: int) -> tuple[TextSlice, bool]:
    """As much of the start of a source as fits in `tokens`, and whether that is all of it."""
    source = corpus.sources[index]
    text = source.data[: max(tokens, 0) * _MAX_BYTES_PER_TOKEN].decode(errors="ignore")
    while text and (used := count_tokens(text)) > tokens:
        text = text[: len(text) * tokens // used]
    whole = len(text.encode()) == len(source.data)
    if not whole:
        # A figure cut in two would be read as another figure.
        line_end = text.rfind("\n")
        text = text[: max(0, line_end if line_end > len(text) // 2 else text.rfind(" "))]
    return TextSlice(source.name, corpus.span(index)[0], text.rstrip()), whole
