"""Dates and times as people and programs write them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Literal, NamedTuple

from rlm_tools.values.date_forms import CELL_FORMS, FORMS, LOCAL_CELL_FORMS, LOCAL_FORMS, UNIX_TIME
from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.locales import ENGLISH_MONTHS, ZONES, months_named, names_a_weekday

# Stands in where a stamp has no year, as in syslog. It is a leap year that nobody takes for the real one.
NO_YEAR = 1904
Order = Literal["mdy", "dmy", "ymd"]
ORDER_NAMES = {"mdy": "month/day/year", "dmy": "day/month/year", "ymd": "year/month/day"}

ZONE_NAME = "[A-Z]{1,3}T"
# A footnote's mark, the name of a time zone, or a word for "o'clock".
_TRAILING_NOTE = deferred_pattern(rf" ?[\[(][^\])]*[\])]$|\^\d$|(?<=[\dM]) (?:{ZONE_NAME}|Uhr|h|hr?s\.?)$")
_FIRST_WORD = deferred_pattern(r"([^\s\d.,]+)\.?,? (?=\d)")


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
        if value := build(match, order) or build(match, "dmy") or build(match, "mdy"):
            doubt = order_doubt if "a" in match.re.groupindex else year_doubt([value])
            found.append(FoundDate(value, *match.span(), doubt))
    if epochs:
        stamps = ((from_epoch(float(match[0])), match) for match in UNIX_TIME.finditer(text))
        found += [FoundDate(value, *match.span()) for value, match in stamps if value]
    return sorted(found, key=lambda item: item.start)


def _matches(text: str) -> Iterator[re.Match[str]]:
    reached = 0
    matches = (m for form in (*FORMS, *LOCAL_FORMS) for m in form.finditer(text) if _names_a_month(m))
    for match in sorted(matches, key=re.Match.start):
        if match.start() >= reached:
            reached = match.end()
            yield match


def match_date(text: str) -> re.Match[str] | None:
    """The match of the date form that fits all of `text`, if any does."""
    if len(text) > 80 or not re.match(r"\d|[^\W\d]\D{2,}\d", text):  # rules out most texts quickly
        return None
    for spelling in dict.fromkeys((text, _TRAILING_NOTE.sub("", text))):
        if match := _first_fit(spelling, (*FORMS, *CELL_FORMS, *LOCAL_FORMS, *LOCAL_CELL_FORMS)):
            return match
    first = _FIRST_WORD.match(text)
    # In capitals, "PO" is a purchase order and no Czech Monday.
    if first and not first[1].isupper() and names_a_weekday(first[1]):
        return _first_fit(text[first.end() :], (*FORMS, *LOCAL_FORMS))
    return None


def _first_fit(text: str, forms: Sequence[re.Pattern[str]]) -> re.Match[str] | None:
    for form in forms:
        if (match := form.fullmatch(text)) and _names_a_month(match):
            return match
    return None


def _names_a_month(match: re.Match[str]) -> bool:
    return "word" not in match.re.groupindex or bool(months_named(match["word"]))


def choose_order(
    matches: Sequence[re.Match[str]], in_log: bool = False, usual: Order | None = None
) -> tuple[Order, str | None]:
    """The order under which most of the all-figure dates exist, and a doubt if another fits as well.

    `usual` is the order that the rest of the table has shown.
    """
    examples = list({m.group("a", "b", "c"): m for m in matches if "a" in m.re.groupindex}.values())
    if not examples:
        return "mdy", None
    orders = _possible_orders(examples, in_log)
    days = {order: _days(examples, order) for order in orders}
    most = max(map(len, days.values()))
    fitting = [order for order in orders if len(days[order]) == most]
    if not most or usual in fitting:
        return usual or orders[0], None
    best, *others = _rank_orders({order: days[order] for order in fitting}, examples, in_log)
    return best, _order_doubt(examples, best, others)


def _rank_orders(days: dict[Order, list[int]], examples: list[re.Match[str]], in_log: bool) -> list[Order]:
    """Rank the orders that fit equally well, by the `days` that each gives."""
    fitting = list(days)
    spans = {order: max(days[order]) - min(days[order]) for order in fitting}
    if in_log:  # a log's days lie close together
        fitting.sort(key=spans.__getitem__)
    elif "ymd" in fitting[1:]:
        # Nearly any 17/05/07 could have its year first. Only hyphens, or days close together, suggest it.
        if len(examples) > 2 and spans["ymd"] * 5 < spans[fitting[0]]:
            fitting.insert(0, fitting.pop())
        elif examples[0]["mark"] != "-":
            fitting.remove("ymd")
    return fitting


def _possible_orders(examples: list[re.Match[str]], in_log: bool) -> list[Order]:
    """The likeliest first."""
    orders: list[Order] = ["mdy", "dmy"] if examples[0]["mark"] == "/" else ["dmy", "mdy"]
    if all(len(part) == 2 for match in examples for part in match.group("a", "b", "c")):
        return ["ymd", *orders] if in_log else [*orders, "ymd"]
    if in_log and all(len(match["a"]) == 2 and len(match["c"]) <= 2 for match in examples):  # as in 24/3/14
        return [orders[0], "ymd", orders[1]]
    return orders


def _days(examples: list[re.Match[str]], order: Order) -> list[int]:
    """The ordinals of the dates that are valid when read in this order."""
    return [value.toordinal() for match in examples if (value := build(match, order))]


def _order_doubt(examples: list[re.Match[str]], best: Order, others: list[Order]) -> str | None:
    for other in others:
        for match in examples:
            if build(match, best) != build(match, other):
                readings = f"read as {ORDER_NAMES[best]}, but {ORDER_NAMES[other]} fits too"
                return f"dates such as {match[0]!r} are ambiguous: {readings}"
    return None


def _month(parts: dict[str, str], language: str | None) -> int:
    """The month's number, or 0 if the word names none."""
    if "word" in parts:
        meanings = months_named(parts["word"])
        if language in meanings:
            return meanings[language]
        numbers = list(meanings.values())
        return max(numbers, key=numbers.count, default=0)
    if parts["month"].isdigit():
        return int(parts["month"])
    return ENGLISH_MONTHS.get(parts["month"].casefold(), 0)


def build(match: re.Match[str], order: Order, language: str | None = None) -> date | None:
    parts = match.groupdict()
    if "a" in parts:
        named = dict(zip(order, match.group("a", "b", "c"), strict=True))
        parts |= {"year": named["y"], "month": named["m"], "day": named["d"]}
    year = int(parts.get("year") or NO_YEAR)
    if year < 100:
        year += 2000 if year < 50 else 1900
    month = _month(parts, language)
    day = int(parts.get("day") or 1)
    try:
        if not parts.get("hour"):
            return date(year, month, day)
        hour = int(parts["hour"])
        if parts.get("half") in ("p", "P") or parts.get("after_noon"):
            hour = hour % 12 + 12
        elif parts.get("half") or parts.get("before_noon"):
            hour %= 12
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
        return timezone(timedelta(minutes=ZONES[text][0]), text) if text in ZONES else UTC
    digits = re.sub(r"\D", "", text)
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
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
    note = "the times have several offsets, so all are given in UTC"
    for moment in moments:
        name = moment.tzname() or ""
        if len(ZONES.get(name, ())) > 1:  # The abbreviation has several meanings.
            note += f", with {name} taken as {timezone(timedelta(minutes=ZONES[name][0]))}"
            break
    return [_in_utc(moment.replace(tzinfo=None), moment.utcoffset()) for moment in moments], note


def _in_utc(moment: datetime, offset: timedelta | None) -> datetime:
    """Years 1 and 9999 stay as they are, since a shift could take them out of `datetime`'s range."""
    return moment - offset if offset and 1 < moment.year < 9999 else moment


def period(text: str, like: Iterable[str] = ()) -> tuple[datetime, datetime]:
    """The start and the end (not included) of the year, month, day, minute or so that `text` names.

    Where the order of day and month is open, it is that of the dates in `like`.
    """
    text = text.strip()
    if re.fullmatch(r"[12]\d{3}", text):
        return datetime(int(text), 1, 1), datetime(int(text) + 1, 1, 1)
    hour_only = re.fullmatch(r"\d{4}-\d\d-\d\d[ T]\d\d", text)
    match = match_date(f"{text}:00" if hour_only else text)
    value = match and _in_order_of(match, like)
    if not match or not value:
        raise ValueError(f"{text!r} is not a date: write it as 2021, 2021-03, 2021-03-04 or 2021-03-04 06:30")
    start, parts = as_datetime(value).replace(tzinfo=None), match.groupdict()
    if not (parts.get("day") or parts.get("a")):
        return start, (start + timedelta(days=31)).replace(day=1)
    if hour_only:
        return start, start + timedelta(hours=1)
    for part, seconds in (("fraction", 1e-6), ("second", 1), ("minute", 60)):
        if parts.get(part):
            return start, start + timedelta(seconds=seconds)
    return start, start + timedelta(days=1)


def _in_order_of(match: re.Match[str], others: Iterable[str]) -> date | None:
    alike = filter(None, map(match.re.fullmatch, set(others))) if "a" in match.re.groupindex else ()
    return build(match, choose_order([match, *alike])[0]) or build(match, choose_order([match])[0])
