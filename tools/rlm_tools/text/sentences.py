"""Where a sentence ends, in documents and in a model's replies alike."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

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


@cache
def sentence_end() -> regex.Pattern[str]:
    """Matches from a sentence's last mark up to the next sentence."""
    return regex.compile(_SENTENCE_END, regex.VERBOSE | regex.MULTILINE)


def split_sentences(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each sentence, unwrapped, with the index of the line on which it starts."""
    lines, first = [line.strip() for line in lines], 0
    for last, line in enumerate(lines):
        if last + 1 < len(lines) and runs_on(line, lines[last + 1]):
            continue
        text, start = "\n".join(lines[first : last + 1]), 0
        ends = [] if text.startswith("|") else [found.end() for found in sentence_end().finditer(text)]
        for end in (*ends, len(text)):
            if sentence := " ".join(text[start:end].split()):
                yield first, sentence
            first, start = first + text.count("\n", start, end), end
        first = last + 1


def runs_on(line: str, following: str) -> bool:
    """Whether the line end between them only wraps a sentence."""
    if len(line) < _WRAPPED_CHARS or not following or line[-1] in ".!?|" or line[0] in "#|":
        return False
    if re.fullmatch(r"\D{60,82}[a-z]", line) and following[0].isalpha() and not re.search(r"\d", following):
        return True
    last_word = line.rsplit(maxsplit=1)[-1]
    begins_midway = re.match(r"[a-z]+[ ,.]|[$€£]?\d[\d,.]*(?: [a-z]|[.,]?$|[.,] )", following)
    return line[-1] == "," or last_word.lower() in STOP_WORDS or bool(begins_midway and ": " not in following)
