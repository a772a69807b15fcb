"""Dates and times as people and programs write them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Literal, NamedTuple

from rlm_tools.deferred import deferred_pattern

# Stands in where a stamp has no year, as in syslog. It is a leap year that nobody takes for the real one.
NO_YEAR = 1904
Order = Literal["mdy", "dmy", "ymd"]
ORDER_NAMES = {"mdy": "month/day/year", "dmy": "day/month/year", "ymd": "year/month/day"}

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,?\s+)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12]\d{3})"
_CLOCK = (
    r"(?P<hour>\d\d?)(?::|[.-](?=\d\d[.-]\d\d))(?P<minute>\d\d)"
    r"(?:[:.-](?P<second>\d\d)(?:(?:\.|[,:](?=\d{3}\b))(?P<fraction>\d{1,9}))?)?"
    r"(?:\s?(?P<half>[ap])\.?m\b\.?)?(?:\s?(?P<zone>Z\b|(?:UTC|GMT)?[+-][01]\d:?[0134][05]\b|UTC|GMT))?"
)
_TIME = rf"(?:(?:,?\s+(?:at\s)?|[T:_-]){_CLOCK})?"
_PACKED = r"(?P<month>[01]\d)(?P<day>[0-3]\d)"

# Where two forms match at one place, the earlier wins.
FORMS = tuple(
    deferred_pattern(rf"(?<![^\W_])(?<!\d[./]){form}(?![^\W_]|[./]\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?){_TIME}",
        rf"{_WEEKDAY}{_MONTH}\s+(?P<day>\d\d?)\s+{_CLOCK}(?:(?:\s(?-i:[A-Z]{{3,4}}))?\s{_YEAR})?",
        rf"{_WEEKDAY}{_MONTH}[\s-]+{_DAY}(?:,\s*|[\s-]+){_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_DAY}(?:\.?\s+(?:of\s+)?|[-/])?{_MONTH}(?:,?\s+|[-/])?{_YEAR}{_TIME}",
        rf"{_DAY}[-/]{_MONTH}[-/](?P<year>\d\d){_TIME}",
        rf"{_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}{_TIME}",
        rf"(?P<a>\d\d?)(?P<mark>[-/]|\.(?=\d\d?\.\d{{4}}|\d\d\.\d\d))(?P<b>\d\d?)(?P=mark)"
        rf"(?P<c>[12]\d{{3}}|\d\d){_TIME}",
        rf"(?P<year>(?:19|20)?\d\d){_PACKED}[ T_-](?P<hour>[0-2]\d)(?P<minute>[0-5]\d)(?P<second>[0-5]\d)Z?",
        rf"{_YEAR}{_PACKED}-(?P<hour>\d\d?):(?P<minute>\d\d?):(?P<second>\d\d?):(?P<milli>\d{{1,3}})",
        rf"{_YEAR}{_PACKED}[ T-]{_CLOCK}",
        rf"(?<![^\[])(?P<month>[01]\d)[-./](?P<day>[0-3]\d) {_CLOCK}",
        rf"{_MONTH}(?:,?\s+|-){_YEAR}",
    )
)
_EPOCH = deferred_pattern(r"(?<![\w.-])(?:1\d|9)\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?![\w-]|\.\d)")
# Too like other figures to be looked for in running text, but dates when they fill a cell.
_CELL_FORMS = tuple(
    deferred_pattern(form, re.IGNORECASE)
    for form in (
        rf"{_YEAR}[-/](?P<month>\d\d)",
        rf"(?P<month>\d\d?)/{_YEAR}",
        rf"{_YEAR}{_PACKED}",
        rf"{_MONTH}-(?P<year>\d\d)",
        rf"{_PACKED} {_CLOCK}",
        rf"{_MONTH}\s+{_DAY}{_TIME}",
        rf"{_DAY}\s+{_MONTH}{_TIME}",
    )
)
# A footnote's mark, or the name of a time zone.
_AFTERWORD = deferred_pattern(r" ?[\[(][^\])]*[\])]$|\^\d$|(?<=[\dM]) [A-Z]{2,3}T$")


class FoundDate(NamedTuple):
    """`value` is a `datetime` if a time was given. `doubt` says what had to be assumed."""

    value: date
    start: int
    end: int
    doubt: str | None = None


def find_dates(text: str, epochs: bool = False) -> list[FoundDate]:
    """Every date in `text`. With `epochs`, Unix times count too: they look like any other long number."""
    matches = list(_matches(text))
    order, order_doubt = choose_order(matches)
    found = []
    for match in matches:
        if value := _build(match, order) or _build(match, "dmy") or _build(match, "mdy"):
            doubt = order_doubt if "a" in match.re.groupindex else year_doubt([value])
            found.append(FoundDate(value, *match.span(), doubt))
    if epochs:
        stamps = ((from_epoch(float(match[0])), match) for match in _EPOCH.finditer(text))
        found += [FoundDate(value, *match.span()) for value, match in stamps if value]
    return sorted(found, key=lambda item: item.start)


def _matches(text: str) -> Iterator[re.Match[str]]:
    reached = 0
    for match in sorted((m for form in FORMS for m in form.finditer(text)), key=re.Match.start):
        if match.start() >= reached:
            reached = match.end()
            yield match


def match_date(text: str) -> re.Match[str] | None:
    """The form that the whole of `text` has, if it is a date's."""
    spellings = dict.fromkeys((text, _AFTERWORD.sub("", text)))
    matches = (form.fullmatch(each) for each in spellings for form in (*FORMS, *_CELL_FORMS))
    return next(filter(None, matches), None)


def read_dates(texts: Iterable[str], in_log: bool = False) -> tuple[dict[str, date], str | None]:
    """Read cells that share one order of day and month. Gives those that are dates, and any doubt."""
    values: dict[str, date] = {}
    unordered: dict[str, re.Match[str]] = {}
    form = FORMS[0]
    for text in texts:
        if value := _read_iso(text):
            values[text] = value
        elif match := form.fullmatch(text) or match_date(text):
            form = match.re
            if "a" in form.groupindex:
                unordered[text] = match
            elif value := _build(match, "mdy"):
                values[text] = value
    order, doubt = choose_order(list(unordered.values()), in_log)
    values |= {text: value for text, match in unordered.items() if (value := _build(match, order))}
    for text, value in values.items():
        if (1950 <= value.year < 1969 or 2035 <= value.year < 2050) and str(value.year) not in text:
            return values, doubt or f"years such as that of {text!r} name no century: read as {value.year}"
    return values, doubt


def _read_iso(text: str) -> date | None:
    """A short cut for the commonest form, twenty times quicker than the patterns."""
    if text[4:5] != "-" or text[7:8] != "-":
        return None
    try:
        return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    except ValueError:
        return None


def choose_order(matches: Sequence[re.Match[str]], in_log: bool = False) -> tuple[Order, str | None]:
    """The order under which most of the all-figure dates exist, and a doubt if another fits as well."""
    examples = list({m.group("a", "b", "c"): m for m in matches if "a" in m.re.groupindex}.values())
    if not examples:
        return "mdy", None
    orders: list[Order] = ["mdy", "dmy"] if examples[0]["mark"] == "/" else ["dmy", "mdy"]
    if in_log and len(examples[0]["c"]) == 2:
        orders.insert(0, "ymd")
    readings = {order: [value for m in examples if (value := _build(m, order))] for order in orders}
    most = max(map(len, readings.values()))
    fitting = [order for order in orders if len(readings[order]) == most]
    if in_log and most:  # a log's days lie close together
        fitting.sort(key=lambda order: max(days := [d.toordinal() for d in readings[order]]) - min(days))
    best = fitting[0]
    for other in fitting[1:]:
        if unclear := next((m for m in examples if _build(m, best) != _build(m, other)), None):
            return best, (
                f"dates such as {unclear[0]!r} are ambiguous: "
                f"read as {ORDER_NAMES[best]}, but {ORDER_NAMES[other]} fits too"
            )
    return best, None


def _build(match: re.Match[str], order: Order) -> date | None:
    parts = match.groupdict()
    if "a" in parts:
        named = dict(zip(order, match.group("a", "b", "c"), strict=True))
        parts |= {"year": named["y"], "month": named["m"], "day": named["d"]}
    year = int(parts.get("year") or NO_YEAR)
    if year < 100:
        year += 2000 if year < 50 else 1900
    month = (
        int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"][:3].casefold()) + 1
    )
    day = int(parts.get("day") or 1)
    try:
        if not parts.get("hour"):
            return date(year, month, day)
        hour = int(parts["hour"])
        if half := parts.get("half"):
            hour = hour % 12 + (12 if half in "pP" else 0)
        fraction = parts.get("fraction") or parts.get("milli", "").zfill(3)
        microsecond = int(fraction.ljust(6, "0")[:6])
        minute, second = int(parts["minute"]), int(parts["second"] or 0)
        return datetime(year, month, day, hour, minute, second, microsecond, _zone(parts.get("zone")))
    except ValueError:
        return None


def _zone(text: str | None) -> timezone | None:
    if not text:
        return None
    if text.isalpha():
        return UTC
    digits = text.replace(":", "")[-4:]
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
    return timezone(-offset if "-" in text else offset)


def from_epoch(number: float) -> datetime | None:
    """A Unix time from 1985 to 2096, in seconds or in milli-, micro- or nanoseconds."""
    for per_second in (1, 10**3, 10**6, 10**9):
        if 5 * 10**8 * per_second <= number < 4 * 10**9 * per_second:
            return datetime.fromtimestamp(number / per_second, UTC)
    return None


def year_doubt(values: Iterable[date | None]) -> str | None:
    if any(isinstance(value, datetime) and value.year == NO_YEAR for value in values):
        return f"the times name no year: {NO_YEAR} stands in for it"
    return None


def as_datetime(value: date) -> datetime:
    return value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)


def comparable(values: Sequence[date]) -> tuple[list[date], str | None]:
    """Make `values` of one type and without zones: as written if they share an offset, otherwise in UTC."""
    if not any(isinstance(value, datetime) for value in values):
        return list(values), None
    moments = [as_datetime(value) for value in values]
    offsets = {moment.utcoffset() for moment in moments}
    if offsets == {None}:
        return list(moments), None
    if len(offsets - {None}) == 1:
        return [datetime.combine(moment, moment.time()) for moment in moments], None
    in_utc = [moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta()) for moment in moments]
    return list(in_utc), "the times have several offsets, so all are given in UTC"


def period(text: str, like: Iterable[str] = ()) -> tuple[datetime, datetime]:
    """The start and the end (not included) of the year, month, day, minute or so that `text` names.

    Where the order of day and month is open, it is that of the dates in `like`.
    """
    text = text.strip()
    if re.fullmatch(r"[12]\d{3}", text):
        return datetime(int(text), 1, 1), datetime(int(text) + 1, 1, 1)
    hour_only = re.fullmatch(r"\d{4}-\d\d-\d\d[ T]\d\d", text)
    match = match_date(f"{text}:00" if hour_only else text)
    others = filter(None, map(match.re.fullmatch, set(like))) if match and "a" in match.re.groupindex else ()
    value = match and (
        _build(match, choose_order([match, *others])[0]) or _build(match, choose_order([match])[0])
    )
    if not match or not value:
        raise ValueError(f"{text!r} is not a date: write it as 2021, 2021-03, 2021-03-04 or 2021-03-04 06:30")
    start, parts = as_datetime(value).replace(tzinfo=None), match.groupdict()
    if not (parts.get("day") or parts.get("a")):
        return start, (start + timedelta(days=31)).replace(day=1)
    if hour_only:
        return start, start + timedelta(hours=1)
    lengths = (("fraction", 1e-6), ("second", 1), ("minute", 60))
    return start, start + timedelta(seconds=next((n for part, n in lengths if parts.get(part)), 86400))
