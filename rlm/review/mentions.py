"""What can be looked up in a sentence: its quotes, places, dates, figures and names."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import regex

from rlm.review.figures import DIGITS, Figure, has_figure, numbers_in, readings
from rlm.review.quotes import has_quote
from rlm_tools.values.dates import find_dates
from rlm_tools.values.locales import scale_named
from rlm_tools.values.spelled import find_spelled

# A string literal in code is not a quote, and an apostrophe inside a word does not end one.
_QUOTE = regex.compile(
    r"""(?<![\p{LC}\d=]|\w\(|`[^`\s]{0,40})
    (?| ["“„«「]\ ?(\w[^"“”„«»「」\n]*+)["”“»」] | (?<!\S)['‘](\pL(?:[^'‘’\n]|['’](?=\pL))*+)['’] )""",
    regex.VERBOSE,
)
# List numbers, citation marks such as [2], and the "-" or "/" inside a range or a fraction.
_LAYOUT = regex.compile(
    r"(?m)^[ *#]*\d+[.)]\s|\[\d+(?:, ?\d+)*\]"
    r"|(?<=(?<![\w./:-])\d[\d.,:]{0,20})[-/](?=\d[\d.,:]*+(?![-/]\d))"
)
# The "thousand" of "48 thousand" is part of that figure.
_AT_DIGITS = regex.compile(r"\d|(?<=\d )(?i:hundred|thousand)")
_MONTH = regex.compile(r"\b(?:19|20)\d\d-(?:0\d|1[0-2])\b(?!-)")
_PART = rf"(?:{DIGITS}|[\p{{LC}}\p{{M}}_])+"
_TOKEN = regex.compile(rf"{_PART}(?:[-.:/@]{_PART})*")
_FIGURE = regex.compile(rf"({DIGITS}(?:[-/:]{DIGITS})*)(\D*)")
_IDENTIFIER = regex.compile(r"\w+_\w+(?:[`(]|$)|(?<=(?<!\w)--)")
_SPACED = regex.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)")
_FILE = regex.compile(r"(.+\.[a-z]{2,5})(?::(\d{1,9})(?:-\d+)?)?")


class Mention(NamedTuple):
    """A "place" is a file and a line of it, and a "word" has a capital and so may be a name.

    `figures` has each way to read it as one number. `iso_part` is a part of the ISO timestamps that it may
    stand for, such as "-05-" for May.
    """

    kind: Literal["quote", "place", "date", "figure", "name", "word"]
    text: str
    start: int
    end: int
    figures: Sequence[Figure] = ()
    iso_part: str = ""

    @classmethod
    def of(cls, number: float) -> "Mention":
        return cls("figure", str(number), 0, len(str(number)), [Figure.of(number)])

    def stands_in(self, text: str) -> bool:
        """Whether `text` has it. A figure may be rounded, and a date or a time spelled differently."""
        if has_figure(text, self.figures):
            return True
        if self.iso_part and any(self.iso_part in str(one.value) for one in find_dates(text)):
            return True
        if self.kind == "place":
            # A traceback in the text may name a file that is not one of the sources.
            name, _, line = self.text.rpartition(":")
            return has_quote(text, name) and has_quote(text, line)
        if self.kind == "date" and not find_dates(text):
            # A day that is written without its year.
            days = (_iso_part(day[0], day) for day in regex.finditer(r"\b\d\d?\b", text))
            return any(day and day == self.iso_part[4:] for day in days) or has_quote(text, self.text)
        is_number = self.kind == "figure" and self.figures and ":" not in self.text
        return not is_number and has_quote(text, self.text)


def mentions(sentence: str) -> list[Mention]:
    found = [Mention("quote", one[1].strip(",. "), *one.span()) for one in _QUOTE.finditer(sentence)]
    # Quotation marks around one or two words usually mark a term, not a quote.
    found = [one for one in found if len(one.text.split()) > 2 or regex.search(r"\p{Lo}{8}", one.text)]
    rest = _blanked(sentence, found)
    for date, start, end, _ in find_dates(rest):
        # "May 2021" is any day of that month.
        form = "%Y-%m" if regex.fullmatch(r"\D+\d{4}", rest[start:end]) else "%Y-%m-%d"
        found.append(Mention("date", rest[start:end], start, end, iso_part=date.strftime(form)))
    found += [Mention("date", m[0], *m.span(), iso_part=m[0]) for m in _MONTH.finditer(_blanked(rest, found))]
    rest = _LAYOUT.sub(lambda match: " " * len(match[0]), _blanked(rest, found))
    for start, end, values in find_spelled(rest):
        # Smaller numbers in words mostly count what the sentence itself lists.
        if values[-1] > 12 and not _AT_DIGITS.match(rest, start):
            found.append(Mention("figure", rest[start:end], start, end, [Figure.of(values[-1])]))
    for match in _TOKEN.finditer(_blanked(rest, found)):
        found += _token_mentions(match)
    return sorted(found, key=lambda mention: mention.start)


def _token_mentions(match: regex.Match[str]) -> Iterator[Mention]:
    token, (start, end) = match[0], match.span()
    figure = _FIGURE.fullmatch(token)
    # 40ms and 5kg are figures, but 5xx is not.
    if figure and (len(figure[1]) > 1 or not figure[2].isalpha() or numbers_in(token)):
        figures = _readings_in_context(figure[1], match)
        yield Mention("figure", figure[1], start, end, figures, _iso_part(figure[1], match))
    elif file := _FILE.fullmatch(token):
        yield Mention("place" if file[2] else "name", token, start, end)
    elif any(map(str.isdigit, token)) or _IDENTIFIER.match(match.string, start):
        # Terms such as p99 and Q3 are not names. FY2023 also matches the year 2023.
        if not (figure or regex.fullmatch(r"\pL\d\d?", token)):
            years = regex.findall(r"^\pL{1,3}((?:19|20)\d\d)$", token)
            yield Mention("name", token, start, end, list(map(Figure.of, years)))
    else:
        for word in regex.findall(r"(?<!\w)\p{Lu}\w{2,}", token):
            if not (scale_named(word) and match.string[:start].rstrip()[-1:].isdigit()):
                yield Mention("word", word, start, end, iso_part=_iso_part(word, match))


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


def _iso_part(text: str, match: regex.Match[str]) -> str:
    """As in an ISO timestamp: " 09:30" for a time, "-05-" for May, "-03-04" for the 4 of "4 March"."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if ":" in text:
        # A full hour stands for all of that hour.
        return " " + regex.sub(":(00|59)$", ":", text.zfill(5))
    words, day = [text], ""
    if text.isdecimal():
        words, day = [*regex.findall(r"\pL+", after[:20])[:2], *before.split()[-1:]], f"{int(text[:3]):02}"
    if dates := [date for word in words for date in find_dates(f"1 {word} 2000")]:
        return f"-{dates[0].value.month:02}-{day}"
    return f"-{day}" if day and after.startswith(("月", "日", "월", "일")) else ""


def _blanked(text: str, taken: list[Mention]) -> str:
    for mention in taken:
        text = text[: mention.start] + "·" * (mention.end - mention.start) + text[mention.end :]
    return text
