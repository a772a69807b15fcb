"""The values in a question that rows of a table could be tested for."""

import re
from collections.abc import Iterator

from rlm.english import wording
from rlm.english.naming import ALSO_SAID
from rlm.english.question import Places, Question, Span
from rlm.repl.guided.quantities import quantities
from rlm.repl.guided.view import Field, Mention, View
from rlm_tools.levels import SAME_LEVEL

_YES_NO = ({"yes", "no"}, {"true", "false"}, {"y", "n"}, {"1", "0"})
_MAX_VALUE_WORDS = 14
_SHORT_CHARS = 80
# In a column with more values than this, an everyday word matches one by chance.
_FEW_VALUES = 60


def mentions(question: Question, view: View) -> list[Mention]:
    """Of mentions that share a word, the longer stands."""
    found = [*_values(question, view), *_flags(question, view), *quantities(question, view)]
    found += _parts(
        question, view, [name for name in question.spans(question.topics) if _is_long_name(question, name)]
    )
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
    free = [word for word in question.topics if word.at not in used and word.stem not in wording.WEIGHTY]
    return sorted([*kept, *_parts(question, view, question.spans(free))], key=lambda each: min(each.places))


def _is_long_name(question: Question, span: Span) -> bool:
    return len(span.places) > 1 and all(question.words[at].text.istitle() for at in span.places)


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
            if not first or not (first[0].rstrip(".,") in known or len(values) <= _FEW_VALUES):
                continue
            for places in _spelt(question, value, field.column == "level"):
                if _is_meant(question, places, field, len(values) <= _FEW_VALUES):
                    found.setdefault(places, {}).setdefault(field, []).append(value)
    for places, by_field in found.items():
        yield Mention(places, tuple(by_field.items()))


def _spelt(question: Question, value: str, is_level: bool) -> Iterator[Places]:
    plain = SAME_LEVEL.get(value.lower(), value) if is_level else re.sub(r"\s*(?:\(\d\)|[®™*†])", "", value)
    wanted = tuple(word.stem for word in Question(plain).words)
    if len(wanted) == 1 and not any(question.runs(wanted)):
        yield from (frozenset({w.at}) for w in question.asked if w.stem in ALSO_SAID.get(wanted[0], ()))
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


def _parts(question: Question, view: View, spans: list[Span]) -> Iterator[Mention]:
    """Words that stand within values: in a few categories, or for a name, in any short text."""
    texts = list(_texts(view)) if spans else []
    for text, places in spans:
        wanted, is_proper = set(wording.name_stems(text)), question.is_proper(question.words[min(places)])
        pattern = re.compile(rf"(?i)\b{re.escape(text)}\b")
        among: list[tuple[Field, object]] = []
        within: list[tuple[Field, object]] = []
        for field, values in texts if not text.isdigit() else ():
            short = [value for value in values if len(value) < _SHORT_CHARS]
            if len(values) <= _FEW_VALUES and (view.is_data or is_proper):
                holding = [value for value in short if wanted <= set(wording.name_stems(value))]
                among += [(field, holding)] * (0 < len(holding) < len(values))
            elif is_proper and 0 < sum(bool(pattern.search(value)) for value in short) < len(values):
                within.append((field, text))
        if among or within:
            yield Mention(places, tuple(among or within), "=" if among else "contains", is_partial=True)
