"""Dates of which a text may give only some parts, as in "28 April" or "May 2021"."""

import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

import regex

from rlm_tools.values.dates import NO_YEAR, find_dates
from rlm_tools.values.locales import months_named
from rlm_tools.values.spelled import find_spelled

_DAY = r"(?<![\d.,:])(?P<day>[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th|er|º)?(?![.,:]?\d|[a-z%])"
# A dash, a comma, or a short word such as "and" or "to".
_JOINER = r"(?:\.? ?[-–~] ?|, |[.,]? \p{Ll}{1,3} )"
_DAYS_BEFORE = regex.compile(rf"(?r)(?:{_DAY}{_JOINER}){{1,9}}")
_DAYS_AFTER = regex.compile(rf"(?:{_JOINER}{_DAY}){{1,9}}")
_PARTIAL_FORMS = [
    regex.compile(form)
    for form in (
        r"\b(?P<year>(?:19|20)\d\d)-(?P<month>0[1-9]|1[0-2])\b(?!-)",
        rf"(?<!\d)(?P<month>1[0-2]|0?[1-9]) ?[月월](?: ?{_DAY} ?[日일])?",
        r"(?P<month>[一二三四五六七八九十]{1,2})月(?P<day>[一二三四五六七八九十]{1,3})[日号]",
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
    text = regex.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0], 0)), text)
    found = []
    for value, start, end, doubt in find_dates(text):
        is_month = regex.fullmatch(r"\D+\d{4}|\d{4}\D+\d\d?\D*", text[start:end])
        day = Day(0 if value.year == NO_YEAR else value.year, value.month, 0 if is_month else value.day)
        found.append(FoundDay(day, start, end))
        # 03/04/2025 may be either, but nobody puts the month first in 03.04.2025.
        if doubt and day.year and text[start:end].count(".") < 2:
            found.append(FoundDay(Day(day.year, day.day, day.month), start, end, is_sure=False))
    for one in _partial_days(blanked(text, [(one.start, one.end) for one in found])):
        if not any(one.start < other.end and other.start < one.end for other in found):
            found.append(one)
    return [*found, *(other for one in found for other in _listed_with(one, text))]


def _partial_days(text: str) -> Iterator[FoundDay]:
    for match in (match for form in _PARTIAL_FORMS for match in form.finditer(text)):
        parts = match.groupdict()
        word = parts.get("word", "")
        month = month_number(word) if word else _number(parts.get("month"))
        day = Day(_number(parts.get("year")), month, _number(parts.get("day")))
        if month or not word:
            is_plain_word = bool(regex.fullmatch(r"[a-z]{3}", word))
            yield FoundDay(day, *match.span(), is_sure=day.count(0) == 1 and not is_plain_word)


def _number(written: str | None) -> int:
    spelled = find_spelled(written or "")
    return int(spelled[0].values[-1] if spelled else written or 0)


def _listed_with(found: FoundDay, text: str) -> Iterator[FoundDay]:
    """The 7 of "7-9 April", and the 9 and the 10 of "April 8, 9 and 10"."""
    if text[found.start].isdigit():
        listed = _DAYS_BEFORE.match(text, endpos=found.start)
    else:
        listed = _DAYS_AFTER.match(text, found.end)
    for start, end in listed.spans("day") if listed and found.day.day else ():
        yield FoundDay(found.day._replace(day=int(text[start:end])), start, end, is_sure=False)


def month_number(word: str) -> int:
    """The month that a word names in most languages, or 0."""
    numbers = list(months_named(word).values())
    return max(numbers, key=numbers.count, default=0)


def blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    for start, end in spans:
        text = text[:start] + "·" * (end - start) + text[end:]
    return text


def lone_numbers(text: str) -> set[float]:
    """The runs of digits, and numbers in words, that are no part of a date or a time."""
    rest = _without_full_days(text)
    digits = regex.findall(r"(?<!\d:?)\d{1,4}(?!:?\d)", rest)
    return {*map(int, digits), *(one.values[-1] for one in find_spelled(rest))}


def lone_months(text: str) -> set[int]:
    """The months that are named without a day."""
    words = regex.findall(r"\p{Lu}\p{Ll}{2,}|\p{Ll}{4,}", _without_full_days(text))
    return {*map(month_number, words), *(one.day.month for one in find_days(text) if not one.day.day)} - {0}


def _without_full_days(text: str) -> str:
    return blanked(text, [(one.start, one.end) for one in find_days(text) if one.day.month and one.day.day])


def durations_between(one: Day, other: Day) -> set[float]:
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
