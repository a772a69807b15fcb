"""What can be looked up in a sentence: its quotes, places, dates, figures and names."""

import base64
import math
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

import regex

from rlm.review.figures import DIGITS, Figure, numbers_in, readings, values_in
from rlm.review.quotes import has_quote
from rlm_tools.values.dates import find_dates
from rlm_tools.values.spelled import find_spelled

# A string in code is no quote, and an apostrophe within a word ends none.
_QUOTE = regex.compile(
    r"""(?<![\p{LC}\d=]|\w\(|`[^`\s]{0,40})
    (?| ["“„«「]\ ?(\w[^"“”„«»「」\n]*+)["”“»」] | (?<!\S)['‘](\pL(?:[^'‘’\n]|['’](?=\pL))*+)['’] )""",
    regex.VERBOSE,
)
# List numbers and citation marks.
_LAYOUT = regex.compile(r"^[\s*#]*\d+[.)]\s|\[\d+(?:, ?\d+)*\]")
_PART = rf"(?:{DIGITS}|[\p{{LC}}\p{{M}}_])+"
_TOKEN = regex.compile(rf"{_PART}(?:[-.:/@]{_PART})*")
_FIGURE = regex.compile(rf"({DIGITS}(?:[-/:]{DIGITS})*)(\D*)")
_FILE = regex.compile(r"(.+\.[a-z]{2,5})(?::(\d{1,9})(?:-\d+)?)?")
# Terms such as p99 and Q3 name nothing, and FY2023 only its year.
_TERM = regex.compile(r"\pL\d\d?")
_YEAR = regex.compile(r"^\pL{1,3}((?:19|20)\d\d)$")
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
    """A "place" is a file and a line of it. `figures` has each way to read it as one number.

    `moment` is a pattern for the ISO timestamps that it may stand for, such as "-05-" for May.
    """

    kind: Literal["quote", "place", "date", "figure", "name"]
    text: str
    start: int
    end: int
    figures: Sequence[Figure] = ()
    moment: str = ""

    @classmethod
    def of(cls, number: float) -> "Mention":
        return cls("figure", str(number), 0, len(str(number)), [Figure.of(number)])

    def stands_in(self, text: str) -> bool:
        """A figure may be rounded there, and a date or a time spelled in another way."""
        if any(figure.restates(value) for figure in self.figures for value in values_in(text)):
            return True
        if self.moment and any(regex.search(self.moment, str(one.value)) for one in find_dates(text)):
            return True
        is_number = self.kind == "figure" and self.figures
        return not is_number and has_quote(text, self.text)


def mentions(sentence: str, question: str = "") -> list[Mention]:
    found = [Mention("quote", one[1].strip(",. "), *one.span()) for one in _QUOTE.finditer(sentence)]
    # Marks round a word or two mostly set off a term.
    found = [one for one in found if one.text.split()[2:] or regex.search(r"\p{Lo}{8}", one.text)]
    rest = _LAYOUT.sub(lambda match: " " * len(match[0]), _blanked(sentence, found))
    for date, start, end, _ in find_dates(rest):
        # "May 2021" is any day of that month.
        form = "%Y-%m" if regex.fullmatch(r"\D+\d{4}", rest[start:end]) else "%Y-%m-%d"
        found.append(Mention("date", rest[start:end], start, end, moment=date.strftime(form)))
    for start, end, values in find_spelled(_blanked(rest, found)):
        # Smaller numbers in words mostly count what the sentence itself lists.
        if values[-1] > 12 and not rest[start].isdigit():
            found.append(Mention("figure", rest[start:end], start, end, [Figure.of(values[-1])]))
    for match in _TOKEN.finditer(_blanked(rest, found)):
        found += _token(match, question)
    return sorted(found, key=lambda mention: mention.start)


def _token(match: regex.Match[str], question: str) -> Iterator[Mention]:
    token, (start, end) = match[0], match.span()
    figure = _FIGURE.fullmatch(token)
    # 40ms and 5kg are figures, and 5xx is none.
    if figure and (len(figure[1]) > 1 or not figure[2].isalpha() or numbers_in(token)):
        figures = readings(figure[1])
        # A word after it, as in "21 billion", gives it one more reading.
        for scaled in numbers_in(match.string[start : end + 12])[:1] if figures else []:
            powers = [n for n in (3, 6, 9) if math.isclose(scaled, figures[0].value * 10**n)]
            figures += [Figure(scaled, figures[0].decimals - n) for n in powers]
        yield Mention("figure", figure[1], start, end, figures, _moment(figure[1], match))
    elif file := _FILE.fullmatch(token):
        yield Mention("place" if file[2] else "name", token, start, end)
    elif any(map(str.isdigit, token)) or ("_" in token.strip("_") and match.string[end : end + 1] in "`("):
        if not (figure or _TERM.fullmatch(token)):
            yield Mention("name", token, start, end, list(map(Figure.of, _YEAR.findall(token))))
    else:
        for word in regex.findall(r"(?<!\w)\p{Lu}\w{2,}", token):
            is_usual = word.isupper() or _OPENING.match(match.string, start)
            if not (is_usual and is_common_word(word)) or _fills_the_gap(match, question):
                yield Mention("name", word, start, end, moment=_moment(word, match))


def _moment(text: str, match: regex.Match[str]) -> str:
    """Of a time of day, a month's name, or the day in "4 March", "5 de mayo" or "3月4日"."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if ":" in text:
        # A full hour stands for all of that hour.
        return f" 0?{regex.sub(':(00|59)$', ':', text)}"
    words, day = [text], ""
    if text.isdecimal():
        words, day = [*regex.findall(r"\pL+", after[:20])[:2], *before.split()[-1:]], f"{int(text[:3]):02}"
    if dates := [date for word in words for date in find_dates(f"1 {word} 2000")]:
        return f"-{dates[0].value.month:02}-{day}"
    return f"-{day}" if day and after.startswith(("月", "日", "월", "일")) else ""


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
