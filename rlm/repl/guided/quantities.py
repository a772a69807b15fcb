"""The dates, times and figures in a question that rows of a table could be compared with."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rlm.english import wording
from rlm.english.question import Question, Span
from rlm.repl.guided.view import Field, Mention, View, main_date
from rlm_tools.dates import find_dates, period
from rlm_tools.numbers import find_numbers

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_MONTH_AND_YEAR = re.compile(rf"(?i)\b{_MONTH},? (?:of )?\d{{4}}\b")
_YEARLESS = re.compile(rf"\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH}(?: {_DAY})?)")
_YEAR = re.compile(r"(?<![\w.,$-])(?:1[6-9]|20)\d\d(?![\w%]|[.,]\d)")
_CLOCK = re.compile(r"(?i)\b(?:\d\d:\d\d(?::\d\d)?(?! ?[ap]\.?m)|noon)\b")
_CLASS = re.compile(r"(?i)\b([1-5])xx\b")
_SPELT = re.compile(
    rf"(?i)(?:(?<=than )|(?<=least )|(?<=above )|(?<=below ))(?:{'|'.join(wording.NUMERALS)})\b"
)
_RANGE = re.compile(r"(?i)-|–|to|through|until|and|or")
_CODES = 30


def quantities(question: Question, view: View) -> list[Mention]:
    found: list[Mention] = []
    for mention in (*_times(question, view), *_figures(question, view)):
        if not any(mention.places & other.places for other in found):
            found.append(mention)
    return _with_ranges(
        question, sorted((each for each in found if each.options), key=lambda m: min(m.places))
    )


def _times(question: Question, view: View) -> Iterator[Mention]:
    dated = main_date(view.fields)
    dates = [field for field in view.fields if field.kind == "date" and (field == dated or field.places)]
    numeric = [field for field in view.fields if field.kind == "number" and not field.setup]
    moments = [value for value in view.table.sample(dated.column) if value] if dated else []
    spans = list(_dates(question, {moment.year for moment in moments}))
    for span in spans:
        options: list[tuple[Field, object]] = [(field, span.text) for field in dates]
        if span.text.isdigit():
            years = [field for field in numeric if _holds_years(view, field)]
            others = [field for field in numeric if field.places and not span.places & field.places]
            options += [(field, int(span.text)) for field in years or ([] if dates else others)]
        weekday = {at for at in (min(span.places) - 1,) if question.words[at].stem in wording.WEEKDAYS}
        yield Mention(span.places | weekday, tuple(options), is_ordered=True)
    # A time of day belongs to the one day that the question names, or that the rows cover.
    periods = [period(span.text) for span in spans]
    days = {start.date() for start, end in periods if (end - start).days == 1}
    days = days or {moment.isoformat()[:10] for moment in moments}
    for clock in _CLOCK.finditer(question.core) if dated and len(days) == 1 else ():
        moment = f"{min(days)} {clock[0].lower().replace('noon', '12:00')}"
        yield Mention(question.places(*clock.span()), ((dates[0], moment),), is_ordered=True)


def _dates(question: Question, years: set[int]) -> Iterator[Span]:
    """Each date, the longest spellings first."""
    spans = [(date.start, date.end) for date in find_dates(question.core)]
    for pattern in (_MONTH_AND_YEAR, _YEAR, _YEARLESS):
        spans += [found.span() for found in pattern.finditer(question.core)]
    for start, end in spans:
        text = question.core[start:end].replace(" of ", " ")
        if _YEARLESS.fullmatch(question.core, start, end):
            # Only where the data leaves no doubt about the year.
            text = f"{text} {min(years)}" if len(years) == 1 else ""
        try:
            period(text)
        except ValueError:
            continue
        yield Span(text, question.places(start, end))


def _holds_years(view: View, field: Field) -> bool:
    values = [value for value, _ in view.table.common(field.column, 50)]
    return "year" in wording.name_stems(field.column) or all(value in range(1800, 2100) for value in values)


def _figures(question: Question, view: View) -> Iterator[Mention]:
    numeric = [field for field in view.fields if field.kind == "number"]
    codes = {f: dict(view.table.common(f.column, _CODES + 1)) for f in numeric if not f.setup}
    codes = {field: values for field, values in codes.items() if len(values) <= _CODES}
    for found in _CLASS.finditer(question.core):
        low = int(found[1]) * 100
        fields = [field for field, values in codes.items() if all(100 <= value < 600 for value in values)]
        yield Mention(question.places(*found.span()), tuple((f, [low, low + 99]) for f in fields), "between")
    for word in question.asked:
        if word.text.lower() in wording.ORDINALS:
            rank = wording.ORDINALS.index(word.text.lower())
            fields = [
                field for field, values in codes.items() if rank in values and word.at + 1 in field.places
            ]
            yield Mention(frozenset({word.at}), tuple((field, rank) for field in fields))
    numbers = [(number.start, number.end, number.value) for number in find_numbers(question.core)]
    numbers += [
        (*word.span(), wording.NUMERALS.index(word[0].lower())) for word in _SPELT.finditer(question.core)
    ]
    for start, end, value in numbers:
        if question.core[end:].startswith((" times the", " times its", " times as")):
            continue
        places = frozenset(word.at for word in question.asked if word.start < end and start < word.end)
        near = frozenset(range(min(places) - 5, max(places) + 4)) - places
        linked = [field for field in numeric if field.places - places]
        holding = [field for field, values in codes.items() if value in values and value >= 100]
        fields = [field for field in linked if field.places & near] or holding
        is_guess = not fields and len(numeric) > 1
        fields = fields or linked or ([] if view.table.is_log else numeric[:8])
        yield Mention(places, tuple((field, value) for field in fields), is_ordered=True, is_guess=is_guess)


def _with_ranges(question: Question, found: list[Mention]) -> list[Mention]:
    for low, high in pairwise(found):
        gap = question.text[question.words[max(low.places)].end : question.words[min(high.places)].start]
        joint, highs = gap.strip("$€£ "), dict(high.options)
        options = tuple((field, [value, highs[field]]) for field, value in low.options if field in highs)
        if options and low.is_ordered and high.is_ordered and _RANGE.fullmatch(joint):
            is_range = joint not in ("and", "or") or "between" in question.around(low.places, 3, 0).lower()
            places = frozenset(range(min(low.places), max(high.places) + 1))
            joined = Mention(places, options, "between" if is_range else "in", is_guess=low.is_guess)
            return _with_ranges(question, [joined if each == low else each for each in found if each != high])
    return found
