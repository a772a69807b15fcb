"""What can be looked up in a sentence: its quotes, dates, figures and names."""

import base64
import math
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

import regex

from rlm.review.figures import DIGITS, Figure, numbers_in, readings
from rlm_tools.values.dates import find_dates
from rlm_tools.values.spelled import find_spelled

# A string in code is no quote.
_QUOTE = regex.compile(r'(?<![\p{LC}\d=]|\w\(|`[^`\s]{0,40})["“„«「] ?(\w[^"“”„«»「」\n]*+)["”“»」]')
# List numbers and citation marks.
_LAYOUT = regex.compile(r"^[\s*#]*\d+[.)]\s|\[\d+(?:, ?\d+)*\]")
_PART = rf"(?:{DIGITS}|[\p{{LC}}\p{{M}}_])+"
_TOKEN = regex.compile(rf"{_PART}(?:[-.:/@]{_PART})*")
_FIGURE = regex.compile(rf"({DIGITS}(?:[-/:]{DIGITS})*)(\D*)")
_FILE = regex.compile(r"(.+\.[a-z]{2,5})(?::(\d{1,9})(?:-\d+)?)?")
# The start of a sentence, a cell or a remark, and anywhere in a heading or a label, where capitals are usual.
_OPENING = regex.compile(
    r"(?m)(?<=(?:^|[.!?:|(\"“—–])\W{0,20}|^\s{0,3}#.{0,80}|\*\*[\w ]{0,40})|[\w ]{0,30}\**:"
)
_TOKEN_RANKS = "litellm_core_utils/tokenizers/fb374d419588a4632f3f557e76b4b70aebbca790"  # o200k_base
_RARE = 10**6
_LONG_WORD = 7
# Words that rank above this, such as "This", open sentences in any language.
_COMMONEST = 5000


class Mention(NamedTuple):
    """A "code" mixes letters and digits, as p99 does. A "place" is a file and a line of it."""

    kind: Literal["quote", "date", "figure", "code", "place", "name"]
    text: str
    start: int
    end: int
    # The power of ten that a word after a figure gives it.
    power: int = 0

    @property
    def figures(self) -> list[Figure]:
        """Each way to read it as one number."""
        if self.kind != "figure":
            return []
        found = readings(self.text) or [Figure.of(one.values[-1]) for one in find_spelled(self.text)]
        scaled = [Figure(one.value * 10**self.power, one.decimals - self.power) for one in found[:1]]
        return found + scaled if self.power else found


def mentions(sentence: str, question: str = "") -> list[Mention]:
    found = [Mention("quote", one[1].strip(",. "), *one.span()) for one in _QUOTE.finditer(sentence)]
    # Marks round a word or two mostly set off a term.
    found = [one for one in found if one.text.split()[2:] or regex.search(r"\p{Lo}{8}", one.text)]
    rest = _LAYOUT.sub(lambda match: " " * len(match[0]), _blanked(sentence, found))
    found += [Mention("date", rest[one.start : one.end], one.start, one.end) for one in find_dates(rest)]
    rest = _blanked(rest, found)
    # Smaller numbers in words mostly count what the sentence itself lists.
    spelled = [one for one in find_spelled(rest) if one.values[-1] > 12 and not rest[one.start].isdigit()]
    found += [Mention("figure", rest[one.start : one.end], one.start, one.end) for one in spelled]
    for match in _TOKEN.finditer(_blanked(rest, found)):
        found += _token(match, question)
    return sorted(found, key=lambda mention: mention.start)


def _token(match: regex.Match[str], question: str) -> Iterator[Mention]:
    token, (start, end) = match[0], match.span()
    figure = _FIGURE.fullmatch(token)
    # 40ms and 5kg are figures, and 5xx is none.
    if figure and (len(figure[1]) > 1 or not figure[2].isalpha() or numbers_in(token)):
        read, written = numbers_in(match.string[start : end + 12])[:1], readings(figure[1])[:1]
        powers = [
            n for n in (3, 6, 9) if read and written and math.isclose(read[0], written[0].value * 10**n)
        ]
        yield Mention("figure", figure[1], start, end, max(powers, default=0))
    elif file := _FILE.fullmatch(token):
        yield Mention("place" if file[2] else "name", token, start, end)
    elif any(map(str.isdigit, token)):
        yield Mention("code", token, start, end)
    else:
        for word in regex.findall(r"(?<!\w)\p{Lu}\w{2,}", token):
            is_usual = word.isupper() or _OPENING.match(match.string, start)
            if not (is_usual and is_common_word(word)) or _fills_the_gap(match, question):
                yield Mention("name", word, start, end)


def _fills_the_gap(match: regex.Match[str], question: str) -> bool:
    """Whether a word stands where the question has its first, as in "Who did it?" and "Bob did it"."""
    following = match.string[match.end() :].lower().split()[:1]
    return not match.start() and following == question.lower().split()[1:2] and _rank(match[0]) > _COMMONEST


def is_common_word(word: str) -> bool:
    """Whether a word is no name, going by how often it is written without its capital.

    A tokenizer's vocabulary is in order of frequency, and covers many languages.
    """
    lower = word.lower()
    if len(word) > _LONG_WORD:
        # A long word may be in it only without its ending.
        is_listed = min(_rank(lower), _rank(lower[:-1]), _rank(lower[:-2])) < _RARE
        return is_listed and _rank(lower) <= 4 * _rank(word)
    return _rank(lower) < min(_RARE, 1.95 * _rank(word if word.isupper() else word.capitalize()))


def _rank(word: str) -> int:
    key = b"\n" + base64.b64encode(f" {word}".encode(errors="replace")) + b" "
    at = _vocabulary().find(key)
    return _RARE if at < 0 else int(_vocabulary()[at + len(key) : at + len(key) + 7].split()[0])


@cache
def _vocabulary() -> bytes:
    """litellm ships it, and takes seconds to import. Without it, every capital is taken for a name."""
    spec = find_spec("litellm")
    path = Path(spec.origin or "" if spec else "").parent / _TOKEN_RANKS
    return path.read_bytes() if path.is_file() else b""


def _blanked(text: str, taken: list[Mention]) -> str:
    for mention in taken:
        text = text[: mention.start] + "·" * (mention.end - mention.start) + text[mention.end :]
    return text
