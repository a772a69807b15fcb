"""The values, dates and figures in a question that rows of a table could be tested for."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from rlm.english import wording
from rlm.english.question import Places, Question, Span
from rlm.repl.guided.view import Field, View, main_date
from rlm_tools.dates import find_dates, period
from rlm_tools.logs import SAME_LEVEL
from rlm_tools.numbers import find_numbers
from rlm_tools.words import stem

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_MONTH_AND_YEAR = re.compile(rf"(?i)\b{_MONTH},? (?:of )?\d{{4}}\b")
_YEARLESS = re.compile(rf"\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH}(?: {_DAY})?)")
_YEAR = re.compile(r"(?<![\w.,$-])(?:1[6-9]|20)\d\d(?![\w%]|[.,]\d)")
_RANGE = re.compile(r"(?i)\s*(?:-|–|to|through|until|and)\s*")
_YES_NO = ({"yes", "no"}, {"true", "false"}, {"y", "n"}, {"1", "0"})
_MAX_VALUE_WORDS = 14
# In a column with more values than this, an everyday word matches one by chance.
_FEW_VALUES = 60


class Mention(NamedTuple):
    """`options` are the fields that could hold it, each with the value as that field spells it."""

    places: Places
    options: tuple[tuple[Field, object], ...]
    test: str = "="
    is_ordered: bool = False


def mentions(question: Question, view: View) -> list[Mention]:
    """Of mentions that share a word, the longer stands."""
    found = [*_values(question, view), *_flags(question, view), *figures(question, view)]
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda each: -len(each.places)):
        # Words that spell out a column's name are no value of another.
        named = any(
            mention.places < each.places and each.fit >= 0.75 and _together(question, each.places)
            for each in view.fields
        )
        if (
            not named
            and not mention.places & view.spent
            and not any(mention.places & other.places for other in kept)
        ):
            kept.append(mention)
    used = view.covered.union(*(each.places for each in kept), *(each.places for each in view.fields))
    return sorted([*kept, *_parts(question, view, used)], key=lambda each: min(each.places))


def _together(question: Question, places: Places) -> bool:
    between = question.words[min(places) : max(places)]
    return all(word.at in places or word.is_filler for word in between)


def _texts(view: View) -> Iterator[tuple[Field, list[str]]]:
    for field in view.fields:
        if field.kind == "text" and not field.setup and not (view.table.is_log and field.column == "message"):
            tables = (view.table,) if view.table.is_sampled else (view.table, view.table.totals)
            yield field, [str(value) for table in tables for value, _ in table.common(field.column, None)]


def _values(question: Question, view: View) -> Iterator[Mention]:
    known = {word.text.lower()[:3] for word in question.words}
    found: dict[Places, dict[Field, list[str]]] = {}
    for field, values in _texts(view):
        for value in values:
            first = re.search(r"[^\W\d_]{1,3}|\d[\d.,]{0,2}", value.lower())
            if not first or not (
                first[0] in known or first[0].rstrip(".,") in known or field.column == "level"
            ):
                continue
            for places in _spelt(question, value, field.column == "level"):
                if _is_meant(question, places, field, len(values) <= _FEW_VALUES):
                    found.setdefault(places, {}).setdefault(field, []).append(value)
    for places, by_field in found.items():
        yield Mention(places, tuple(by_field.items()))


def _spelt(question: Question, value: str, is_level: bool) -> Iterator[Places]:
    plain = SAME_LEVEL.get(value.lower(), value) if is_level else re.sub(r"\s*(?:\(\d\)|[®™*†])", "", value)
    wanted = tuple(word.stem for word in Question(plain).words)
    if 0 < len(wanted) <= _MAX_VALUE_WORDS:
        for places in question.runs(wanted):
            # "A+" and "A-" have the same words.
            ending = re.match(r"[+-]*(?!\w)", question.text[question.words[max(places)].end :])
            if (ending[0] if ending else "") == plain[len(plain.rstrip("+-")) :]:
                yield places


def _is_meant(question: Question, places: Places, field: Field, is_category: bool) -> bool:
    words = [question.words[at] for at in places]
    if any(places < name.places for name in question.identifiers):
        return False
    if all(word.text[0].isdigit() for word in words) and not field.places:
        return any(places == name.places for name in question.identifiers)
    if any(map(question.is_proper, words)):
        return True
    telling = [w for w in words if not w.is_filler and w.stem not in wording.GENERAL | wording.OPERATION]
    return bool(telling) and (is_category or len(words) > 1)


def _flags(question: Question, view: View) -> Iterator[Mention]:
    """A yes-or-no column is mentioned by its name."""
    for field in view.fields:
        if field.fit >= 0.5 and field.kind in ("text", "number"):
            values = {str(value).lower(): value for value, _ in view.table.common(field.column, 3)}
            if set(values) in _YES_NO:
                yes = next(values[word] for word in ("yes", "true", "y", "1") if word in values)
                yield Mention(field.places, ((field, [yes]),))


def _parts(question: Question, view: View, used: Places) -> Iterator[Mention]:
    """Words that no whole value explains, but that stand within values."""
    free = [word for word in question.topics if word.at not in used and word.stem not in wording.WEIGHTY]
    for text, places in question.spans(free):
        is_proper = question.is_proper(question.words[min(places)])
        text = text if is_proper else re.sub(r"(?<=\w{3})s$", "", text)
        pattern = re.compile(rf"(?i)\b{re.escape(text)}s?\b")
        options = [
            (field, text)
            for field, values in _texts(view)
            if (is_proper or (view.is_data and len(values) <= _FEW_VALUES))
            and 0 < sum(len(value) < 80 and bool(pattern.search(value)) for value in values) < len(values)
        ]
        if options and not text.isdigit():
            yield Mention(places, tuple(options), "contains")


def figures(question: Question, view: View) -> Iterator[Mention]:
    numeric = [field for field in view.fields if field.kind == "number"]
    years = [field for field in numeric if not field.setup and _holds_years(view, field)]
    dated = main_date(view.fields)
    dates = [f for f in view.fields if f.kind == "date" and (f == dated or f.places)]
    found: list[Mention] = []
    for span, is_year in _dates(question, view):
        options: list[tuple[Field, object]] = [(field, span.text) for field in dates]
        options += [(f, int(span.text)) for f in years if is_year]
        if is_year and not options:
            options = [(f, int(span.text)) for f in numeric if f.places and not span.places & f.places]
        if not any(span.places & other.places for other in found):
            found.append(Mention(span.places, tuple(options), is_ordered=True))
    for number in find_numbers(question.core):
        places = frozenset(w.at for w in question.asked if w.start < number.end and number.start < w.end)
        if not any(places & other.places for other in found):
            linked = [field for field in numeric if field.places - places]
            options = [(field, number.value) for field in linked or numeric[: 8 * (not view.table.is_log)]]
            found.append(Mention(places, tuple(options), is_ordered=True))
    yield from _with_ranges(
        question, sorted((each for each in found if each.options), key=lambda each: min(each.places))
    )


def _dates(question: Question, view: View) -> Iterator[tuple[Span, bool]]:
    """Each date, the longest spellings first, and whether it is a bare year."""
    spans = [(date.start, date.end) for date in find_dates(question.core)]
    spans += [
        found.span()
        for pattern in (_MONTH_AND_YEAR, _YEAR, _YEARLESS)
        for found in pattern.finditer(question.core)
    ]
    dated = main_date(view.fields)
    years = {value.year for value in view.table.sample(dated.column) if value} if dated else set()
    for start, end in spans:
        text = question.core[start:end].replace(" of ", " ")
        if _YEARLESS.fullmatch(question.core, start, end):
            # Only where the data leaves no doubt about the year.
            text = f"{text} {min(years)}" if len(years) == 1 else ""
        try:
            period(text)
        except ValueError:
            continue
        yield Span(text, question.places(start, end)), text.isdigit()


def _holds_years(view: View, field: Field) -> bool:
    values = [value for value, _ in view.table.common(field.column, 50)]
    return stem("year") in wording.name_stems(field.column) or all(
        value in range(1800, 2100) for value in values
    )


def _with_ranges(question: Question, found: list[Mention]) -> list[Mention]:
    for low, high in pairwise(found):
        between = question.text[question.words[max(low.places)].end : question.words[min(high.places)].start]
        is_pair = between.strip() == "and" and "between" not in question.around(low.places, 3, 0).lower()
        highs = dict(high.options)
        options = tuple((field, [value, highs[field]]) for field, value in low.options if field in highs)
        if options and (_RANGE.fullmatch(between.strip("$€£ ")) or between.strip() == "or"):
            test = "in" if is_pair or between.strip() == "or" else "between"
            joined = Mention(frozenset(range(min(low.places), max(high.places) + 1)), options, test)
            return _with_ranges(question, [joined if each == low else each for each in found if each != high])
    return found
