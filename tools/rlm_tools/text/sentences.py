"""Where a sentence ends, in documents and in a model's replies alike."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

import regex

from rlm_tools.text.words import STOP_WORDS

_SENTENCE_END = r"""
    (?: [!?] | \.
        (?<! \b\p{Lu}\p{Ll}?\. | \b(?:Mrs|Prof|vs|approx)\. )  # not J. or Dr.
        (?<! \.\p{Ll}?\. )                                     # nor e.g. or a row of dots
        (?<! ^[\ *\#]*\d\d?\. )                                # nor the number of a list's item
        (?! (?<=\b\d\d?\.) \ \p{Lu}\w+\ \d{4} )                # nor 5. März 2024
        (?! (?<=\b(?:\p{Lu}\p{Ll}{2,3}|pp?|ca|no)\.) \s\d )    # nor Fig. 3 or Sept. 5
    ) ["'”’»)]* \s+ (?=[^\s\p{Ll}])
    | [。！？।؟] [」』”)）]* \s*
"""
# A line shorter than this was ended on purpose.
_WRAPPED_CHARS = 45
_ITEM_START = re.compile(r"[-*•#|] |\d+[.)] |\S+: ")
_MARGINS = range(30, 133)


@cache
def sentence_end() -> regex.Pattern[str]:
    """Matches from a sentence's last mark up to the next sentence."""
    return regex.compile(_SENTENCE_END, regex.VERBOSE | regex.MULTILINE)


def split_sentences(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each sentence, unwrapped, with the index of the line on which it starts."""
    wrapped, start = WrappedLines(lines), 0
    while start < len(lines):
        run = wrapped.run_around(start)
        yield from wrapped.sentences(run)
        start = run.stop


class WrappedLines:
    """Tells the line ends that only wrap a sentence from those that end one."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = [line.strip() for line in lines]
        blocks = (list(block) for _, block in groupby(self._lines, key=bool))
        self._is_full = [is_full for block in blocks for is_full in _filled_to_margin(block)]

    def run_around(self, at: int) -> range:
        first = last = at
        while first and self._is_wrapped(first - 1):
            first -= 1
        while last + 1 < len(self._lines) and self._is_wrapped(last):
            last += 1
        return range(first, last + 1)

    def sentences(self, run: range) -> Iterator[tuple[int, str]]:
        text, first, start = "\n".join(self._lines[run.start : run.stop]), run.start, 0
        ends = [] if text.startswith("|") else [found.end() for found in sentence_end().finditer(text)]
        for end in (*ends, len(text)):
            if sentence := " ".join(text[start:end].split()):
                yield first, sentence
            first, start = first + text.count("\n", start, end), end

    def _is_wrapped(self, at: int) -> bool:
        line, following = self._lines[at : at + 2]
        is_cut = self._is_full[at] and line[-1] not in ".!?" and not _ITEM_START.match(following)
        return is_cut or _runs_on(line, following)


def _filled_to_margin(block: Sequence[str]) -> list[bool]:
    """Whether each line had no room for the next word, in a paragraph that a program has wrapped."""
    width = max(map(len, block))
    # The lines of a list or a log may be as even, but they all begin alike.
    begins_midway = {line[:1].islower() for line in block} == {True, False}
    if width in _MARGINS and len(block) > 2 and begins_midway and any(map(sentence_end().search, block)):
        full = [len(line) + len(below.split()[0]) >= width for line, below in pairwise(block)]
        if sum(full) >= 0.8 * len(full):
            return [*full, False]
    return [False] * len(block)


def _runs_on(line: str, following: str) -> bool:
    """Whether the line end between them only wraps a sentence."""
    if len(line) < _WRAPPED_CHARS or not following or line[-1] in ".!?|" or line[0] in "#|":
        return False
    if re.fullmatch(r"\D{60,82}[a-z]", line) and following[0].isalpha() and not re.search(r"\d", following):
        return True
    last_word = line.rsplit(maxsplit=1)[-1]
    begins_midway = re.match(r"[a-z]+[ ,.]|[$€£]?\d[\d,.]*(?: [a-z]|[.,]?$|[.,] )", following)
    return line[-1] == "," or last_word.lower() in STOP_WORDS or bool(begins_midway and ": " not in following)
