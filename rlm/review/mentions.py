"""What can be looked up in a sentence: its quotes, places, dates, figures and names."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import regex

from rlm.review.days import Day, blanked, find_days, month_number
from rlm.review.figures import DIGITS, Figure, numbers_in, readings, states_figure
from rlm.review.quotes import has_quote
from rlm_tools.values.dates import find_dates
from rlm_tools.values.locales import scale_named
from rlm_tools.values.spelled import find_scaled, find_spelled
from rlm_tools.values.units import family_of

# A string literal in code is not a quote, and an apostrophe inside a word does not end one.
# A line after ">" is one, unless it has a label or emphasis, as a note of the writer's does.
_QUOTE = regex.compile(
    r"""(?<![\p{LC}\d=]|\w\(|`[^`\s]{0,40})
    (?| ["“„«「]\ ?(\w[^"“”„«»「」\n]*+)["”“»」] | (?<!\S)['‘](\pL(?:[^'‘’\n]|['’](?=\pL))*+)['’]
      | (?m:^)>\ (\pL[^"“”«»:(\[—*`\n]*+)(?![:"“«*`]) )""",
    regex.VERBOSE,
)
# List numbers, citation marks such as [2], and the "-" or "/" inside a range or a fraction.
_LAYOUT = regex.compile(
    r"(?m)^[ *#]*\d+[.)]\s|\[\d+(?:, ?\d+)*\]"
    r"|(?<=(?<![\w./:-])\d[\d.,:]{0,20})[-/](?=\d[\d.,:]*+(?![-/]\d))"
)
# The "thousand" of "48 thousand" is part of that figure.
_AFTER_DIGITS = regex.compile(r"(?<=\d )(?i:hundred|thousand)")
_PART = rf"(?:{DIGITS}|[\p{{LC}}\p{{M}}_])+"
_TOKEN = regex.compile(rf"{_PART}(?:[-.:/@]{_PART})*")
_FIGURE = regex.compile(rf"({DIGITS}(?:[-/:]{DIGITS})*)(\D*)")
# Names in code: snake_case, a call(), `camelCase` or a --flag.
_IDENTIFIER = regex.compile(r"\pL\w*_\w|\w+\(\)|(?<=`)\p{Ll}+\p{Lu}|(?<=(?<!\w)--)")
_SPACED = regex.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)")
_FILE = regex.compile(r"(.+\.[a-z]{2,5})(?::(\d{1,9})(?:-\d{1,9})?)?")


class Mention(NamedTuple):
    """A "place" is a file and a line of it, and a "word" has a capital and so may be a name.

    `figures` has each way to read it as one number, and `day` the date that it is or may be a part of.
    """

    kind: Literal["quote", "place", "date", "figure", "name", "word"]
    text: str
    start: int
    end: int
    figures: Sequence[Figure] = ()
    day: Day | None = None

    @classmethod
    def of(cls, number: float) -> "Mention":
        return cls("figure", str(number), 0, len(str(number)), [Figure.of(number)])

    def stands_in(self, text: str) -> bool:
        """Whether `text` has it. A figure may be rounded, and a date or a time spelled differently."""
        if states_figure(text, self.figures) or self._is_date_in(text) or self._is_time_in(text):
            return True
        if self.kind == "place":
            # A traceback in the text may name a file that is not one of the sources.
            name, _, line = self.text.rpartition(":")
            return has_quote(text, name) and has_quote(text, line)
        is_number = self.kind == "figure" and self.figures and ":" not in self.text
        return not is_number and has_quote(text, self.text)

    def _is_date_in(self, text: str) -> bool:
        return self.day is not None and any(self.day.fits(one.day) for one in find_days(text))

    def _is_time_in(self, text: str) -> bool:
        if self.kind != "figure" or ":" not in self.text:
            return False
        # A full hour stands for all of that hour.
        clock = " " + regex.sub(":(00|59)$", ":", self.text.zfill(5))
        return any(clock in str(one.value) for one in find_dates(text))


def mentions(sentence: str) -> list[Mention]:
    found = [Mention("quote", one[1].strip(",. "), *one.span()) for one in _QUOTE.finditer(sentence)]
    # Quotation marks around one or two words usually mark a term, not a quote.
    found = [one for one in found if len(one.text.split()) > 2 or regex.search(r"(?:\p{Lo}\W?){8}", one.text)]
    days = find_days(_without(found, sentence))
    found += [
        Mention("date", sentence[at:end], at, end, day=day) for day, at, end, is_sure in days if is_sure
    ]
    rest = _LAYOUT.sub(lambda match: " " * len(match[0]), _without(found, sentence))
    found += _figures_with_words(rest)
    for match in _TOKEN.finditer(_without(found, rest)):
        day = next((one.day for one in days if one.start <= match.start() < one.end), None)
        found += _token_mentions(match, day)
    return sorted(found, key=lambda mention: mention.start)


def _figures_with_words(text: str) -> Iterator[Mention]:
    """Such as "forty-two" and 1億2,400万."""
    scaled = find_scaled(text)
    for start, end, [value] in scaled:
        # A table may give its figures under a heading that has the magnitude.
        in_units = [Figure.of(value / unit) for unit in (10**8, 10**4) if abs(value) >= unit]
        yield Mention("figure", text[start:end], start, end, [*in_units, Figure.rounded(value)])
    for start, end, values in find_spelled(blanked(text, [one[:2] for one in scaled])):
        # Smaller numbers in words mostly count what the sentence itself lists.
        if values[-1] > 12 and not _AFTER_DIGITS.match(text, start):
            yield Mention("figure", text[start:end], start, end, [Figure.of(values[-1])])


def _token_mentions(match: regex.Match[str], day: Day | None) -> Iterator[Mention]:
    token, (start, end) = match[0], match.span()
    figure = _FIGURE.fullmatch(token)
    # 40ms and 5kg are figures, but 5xx is not.
    if figure and (len(figure[1]) > 1 or not figure[2].isalpha() or numbers_in(token)):
        figures = _readings_in_context(figure[1], match)
        yield Mention("figure", figure[1], start, end, figures, day)
    elif file := _FILE.fullmatch(token):
        yield Mention("place" if file[2] else "name", token, start, end)
    elif any(map(str.isdigit, token)) or _IDENTIFIER.match(match.string, start):
        # Terms such as p99 and Q3 are not names. FY2023 also matches the year 2023.
        if not (figure or regex.fullmatch(r"\pL\d\d?", token)):
            years = regex.findall(r"^\pL{1,3}((?:19|20)\d\d)$", token)
            yield Mention("name", token, start, end, list(map(Figure.of, years)))
    else:
        for word in regex.findall(r"(?<!\w)\p{Lu}\w{2,}", token):
            if not (
                (scale_named(word) or family_of([word])) and match.string[:start].rstrip()[-1:].isdigit()
            ):
                month = month_number(word)
                yield Mention("word", word, start, end, day=Day(0, month, 0) if month else None)


def _readings_in_context(digits: str, match: regex.Match[str]) -> list[Figure]:
    text, (start, end) = match.string, match.span()
    figures = readings(regex.sub(r"^(\d\d?):(00|59)$", r"\1", digits))
    # A word after it, as in "21 billion", gives it one more reading.
    if figures and (scaled := numbers_in(text[start : end + 12])):
        powers = [n for n in (3, 6, 9) if math.isclose(scaled[0], figures[0].value * 10**n)]
        figures += [Figure(scaled[0], figures[0].decimals - n) for n in powers]
    # "42 250" may be one figure or two.
    for spaced in _SPACED.finditer(text, max(0, start - 16), end + 16):
        if spaced.start() <= start < spaced.end():
            figures += readings(spaced[0])
    return figures


def _without(taken: list[Mention], text: str) -> str:
    return blanked(text, [(one.start, one.end) for one in taken])
