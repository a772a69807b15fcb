"""The patterns of dates and times. Their groups are named after the parts that they hold."""

import re

from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.locales import ENGLISH_MONTHS, ZONES

_MONTH = rf"(?P<month>{'|'.join(ENGLISH_MONTHS)})(?![a-z])\.?"
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,?\s+)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12]\d{3})"
_CLOCK = (
    r"(?:(?P<before_noon>오전|上午|午前)\s?|(?P<after_noon>오후|下午|午後)\s?)?"
    r"(?P<hour>\d\d?)(?:[:h]|[.-](?=\d\d[.-]\d\d))(?P<minute>\d\d)"
    r"(?:[:.-](?P<second>\d\d)(?:(?:\.|[,:](?=\d{3}\b))(?P<fraction>\d{1,9}))?)?"
    r"(?:\s?(?P<half>[ap])(?:\.\s?)?m\b\.?)?"
    r"(?:\s?(?P<zone>Z\b|(?:UTC|GMT)?[+-][01]\d:?[0134][05]\b|(?:UTC|GMT)[+-][01]?\d\b|UTC|GMT"
    rf"|(?-i:{'|'.join(ZONES)})\b))?"
)
_TIME = rf"(?:(?:,?\s+(?:(?:at|à|um|@)\s|-\s(?=\d\d:\d\d:))?|[T:_-]){_CLOCK})?"
_PACKED = r"(?P<month>[01]\d)(?P<day>[0-3]\d)"
_IN_FIGURES = (
    r"(?P<a>\d\d?)(?P<mark>[-/]|\.(?=\d\d?\.\d{4}|\d\d\.\d\d))(?P<b>\d\d?)(?P=mark)(?P<c>[12]\d{3}|\d\d)"
)


def _apart(form: str) -> re.Pattern[str]:
    """A pattern for `form` where it is not part of a longer word or figure."""
    return deferred_pattern(rf"(?<![^\W_])(?<!\d[./]){form}(?![^\W_]|[./]\d)", re.IGNORECASE)


# Such as 03/04/05, whose parts `a`, `b` and `c` may come in several orders.
OPEN_ORDER = _apart(_IN_FIGURES + _TIME)
# Where two forms match at one place, the earlier wins.
FORMS = (
    _apart(rf"{_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?){_TIME}"),
    _apart(rf"{_WEEKDAY}{_MONTH}\s+(?P<day>\d\d?)\s+{_CLOCK}(?:(?:\s(?-i:[A-Z]{{3,4}}))?\s{_YEAR})?"),
    _apart(rf"{_WEEKDAY}{_MONTH}[\s-]+{_DAY}(?:,\s*|[\s-]+){_YEAR}{_TIME}"),
    _apart(rf"{_WEEKDAY}{_DAY}(?:\.?\s+(?:of\s+)?|[-/])?{_MONTH}(?:,?\s+|[-/])?{_YEAR}{_TIME}"),
    _apart(rf"{_DAY}[-/]{_MONTH}[-/](?P<year>\d\d){_TIME}"),
    _apart(rf"{_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}{_TIME}"),
    OPEN_ORDER,
    _apart(
        rf"(?P<year>(?:19|20)?\d\d){_PACKED}[ T_-](?P<hour>[0-2]\d)(?P<minute>[0-5]\d)(?P<second>[0-5]\d)Z?"
    ),
    _apart(rf"{_YEAR}{_PACKED}-(?P<hour>\d\d?):(?P<minute>\d\d?):(?P<second>\d\d?):(?P<milli>\d{{1,3}})"),
    _apart(rf"{_YEAR}{_PACKED}[ T-]{_CLOCK}"),
    _apart(rf"(?<![^\[])(?P<month>[01]\d)[-./](?P<day>[0-3]\d) {_CLOCK}"),
    _apart(rf"{_MONTH}(?:,?\s+|-){_YEAR}"),
)
UNIX_TIME = deferred_pattern(r"(?<![\w.-])(?:1\d|9)\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?![\w-]|\.\d)")
# Too like other figures to be looked for in running text, but dates when they fill a cell.
CELL_FORMS = tuple(
    deferred_pattern(form, re.IGNORECASE)
    for form in (
        rf"{_YEAR}[-/](?P<month>\d\d)",
        rf"(?P<month>\d\d?)/{_YEAR}",
        rf"{_YEAR}{_PACKED}",
        rf"(?P<a>\d\d?)(?P<mark>\.)(?P<b>\d\d?)\.(?P<c>[12]\d{{3}})\.{_TIME}",
        rf"{_MONTH}-(?P<year>\d\d)",
        rf"{_MONTH}-{_DAY}-(?P<year>\d\d){_TIME}",
        rf"{_WEEKDAY}{_MONTH} {_DAY} (?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d) {_YEAR}"
        r" (?P<zone>[+-]\d{4})",
        rf"{_PACKED} {_CLOCK}",
        rf"{_MONTH}\s+{_DAY}{_TIME}",
        rf"{_DAY}\s+{_MONTH}{_TIME}",
    )
)
# Months in other languages. Any word fits, so a match counts only if the word names a month.
_WORD = r"(?P<word>[^\W\d_][^\s\d.,/-]{2,15})\.?"
LOCAL_FORMS = tuple(
    deferred_pattern(rf"(?<![\da-z./]){form}(?![./]?\d)", re.IGNORECASE)
    for form in (
        rf"(?P<day>\d\d?)(?:\.|er|º)?[ /-]?(?:de )?{_WORD}[ ,/-]+(?:del? )?{_YEAR}(?: ?[гр]\.)?{_TIME}",
        rf"{_YEAR}\. {_WORD} (?P<day>\d\d?)\.?{_TIME}",
        rf"{_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일]{_TIME})?",
        rf"{_YEAR}\. (?P<month>\d\d?)\. (?P<day>\d\d?)\.?{_TIME}",
        rf"(?P<day>\d\d?)\. (?P<month>\d\d?)\. {_YEAR}{_TIME}",
    )
)
LOCAL_CELL_FORMS = tuple(
    deferred_pattern(form, re.IGNORECASE)
    for form in (
        rf"{_WORD}[\s/-]+(?:de )?{_YEAR}",
        rf"{_WORD} (?P<day>\d\d?),? {_YEAR}{_TIME}",
        rf"(?P<day>\d\d?)\.?[ /-]{_WORD}[ /-](?P<year>\d\d){_TIME}",
    )
)
