"""Dates of which a text may give only some parts, as in "28 April" or "May 2021"."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

import regex

from rlm_tools.values.dates import NO_YEAR, find_dates
from rlm_tools.values.locales import months_named

_DAY = r"(?<![\d.,:])(?P<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th|er|º)?(?![.,:]?\d|[a-z%])"
_PARTIAL_FORMS = [
    regex.compile(form)
    for form in (
        r"\b(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])\b(?!-)",
        rf"(?<!\d)(?P<month>1[0-2]|0?[1-9]) ?[月월](?: ?{_DAY} ?[日일])?",
        rf"{_DAY} ?[日일]",
        rf"{_DAY}\.? (?:of |de )?(?P<word>\pL{{3,}})",
        rf"\b(?P<word>\pL{{3,}})\.? +{_DAY}",
    )
]


class Day(NamedTuple):
    """A part that the text does not give is 0."""

    year: int
    month: int
    day: int

    def fits(self, other: "Day") -> bool:
        """Whether `other` is this date, or lies within it. It may lack the year."""
        wanted = (self.year if other.year else 0, self.month, self.day)
        return all(part in (0, theirs) for part, theirs in zip(wanted, other, strict=True))


class FoundDay(NamedTuple):
    """`is_sure` is False if it may be a plain figure, as in "5 out of 9": "out" is Portuguese for Oct."""

    day: Day
    start: int
    end: int
    is_sure: bool = True


@lru_cache(maxsize=4096)
def find_days(text: str) -> list[FoundDay]:
    found = []
    for value, start, end, _ in find_dates(text):
        is_month = regex.fullmatch(r"\D+\d{4}|\d{4}\D+\d\d?\D*", text[start:end])
        day = Day(0 if value.year == NO_YEAR else value.year, value.month, 0 if is_month else value.day)
        found.append(FoundDay(day, start, end))
    for one in _partial_days(blanked(text, [(one.start, one.end) for one in found])):
        if not any(one.start < other.end and other.start < one.end for other in found):
            found.append(one)
    return found


def _partial_days(text: str) -> Iterator[FoundDay]:
    for match in (match for form in _PARTIAL_FORMS for match in form.finditer(text)):
        parts = match.groupdict()
        word = parts.get("word", "")
        month = month_number(word) if word else int(parts.get("month") or 0)
        day = Day(int(parts.get("year") or 0), month, int(parts.get("day") or 0))
        if month or not word:
            is_plain_word = bool(regex.fullmatch(r"[a-z]{3}", word))
            yield FoundDay(day, *match.span(), is_sure=day.count(0) == 1 and not is_plain_word)


def month_number(word: str) -> int:
    """The month that a word names in most languages, or 0."""
    numbers = list(months_named(word).values())
    return max(numbers, key=numbers.count, default=0)


def blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    for start, end in spans:
        text = text[:start] + "·" * (end - start) + text[end:]
    return text


def gaps_between(one: Day, other: Day) -> set[float]:
    """The days, weeks, months and years between two dates. A term may end on the eve of its anniversary."""
    year = one.year or other.year or NO_YEAR
    try:
        first, last = sorted(date(each.year or year, each.month, each.day) for each in (one, other))
        ends = [end for end in (last, last + timedelta(days=1)) if end.day == first.day]
    except (ValueError, OverflowError):
        return set()
    days = (last - first).days
    months = [12 * (end.year - first.year) + end.month - first.month for end in ends]
    return {days, days / 7, *months, *(count / 12 for count in months)} - {0}
