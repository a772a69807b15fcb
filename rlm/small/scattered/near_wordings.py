"""Sentences that are worded nearly as a series is. The model says which of them belong to it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import isclose

from rlm.prompts import render
from rlm.small.scattered.figure_table import Entry
from rlm.small.scattered.forms import Form, SeriesMember, is_proper, possible_names
from rlm.small.scattered.statements import FigureSentence, is_year
from rlm.small.trials import Trials
from rlm_tools.results.found import clip
from rlm_tools.text.words import content_stems
from rlm_tools.values.numbers import find_numbers

SENTENCE_CHARS = 200
ASKED_WORDINGS = 12
# The model's odds from which a wording is counted, and below which it is left out. In between,
# its odds tell little.
SURELY_BELONGS = 0.7
MAY_BELONG = 0.15
# For a sentence that has the very words of the series.
LIKELY_A_MEMBER = 0.5
# A round sum such as 600 may be a member's own figure by chance.
_DIGITS_OF_A_TOTAL = 3


@dataclass
class Completed:
    """The entries of a series; those among them that are worded otherwise; and what was left out."""

    entries: list[Entry]
    added: list[Entry] = field(default_factory=list)
    total: Entry | None = None
    # With all the words of the series, so that the user should see them.
    refused: list[str] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)


def completed(
    trials: Trials, form: Form, place: int, others: Sequence[FigureSentence], is_plan: Callable[[Entry], bool]
) -> Completed:
    """`others` are the sentences that no earlier step has ruled in or out."""
    entries = [Entry(member, place) for member in form.members]
    total = _total_among(entries)
    series = Completed([entry for entry in entries if entry is not total], total=total)
    wordings = [*([member] for member in form.odd), *_near_wordings(form, series.entries, others)]
    for members in wordings[:ASKED_WORDINGS]:
        _judge_wording(trials, form, series, members, is_plan)
    series.entries += series.added
    # Wordings that were not asked about matter only if one of the nearer ones was counted.
    if series.added:
        series.unsettled += [members[0].sentence for members in wordings[ASKED_WORDINGS:]]
    return series


def _judge_wording(
    trials: Trials,
    form: Form,
    series: Completed,
    members: list[SeriesMember],
    is_plan: Callable[[Entry], bool],
) -> None:
    """Ask the model about the first of these alike sentences, and note the outcome in `series`."""
    sample, first = series.entries[0], members[0]
    is_rival, is_odd = _repeats_a_name(members, series.entries), first in form.odd
    odds = _odds_of_belonging(trials, sample, first)
    if odds < (SURELY_BELONGS if is_rival else MAY_BELONG):
        if not is_rival and set(form.wording.split()) <= set(first.statement.keys):
            series.refused.append(first.sentence)
        return
    place = sample.place if is_odd else _place_of_like_figure(sample, first)
    if place is not None and is_plan(Entry(first, place)):
        return
    is_likely = odds >= (LIKELY_A_MEMBER if is_odd else SURELY_BELONGS)
    if is_likely and place is not None and not is_rival:
        series.added += [Entry(member, place) for member in members]
    else:
        series.unsettled.append(first.sentence)


def _repeats_a_name(members: Sequence[SeriesMember], entries: Sequence[Entry]) -> bool:
    """Where each name has one figure, another for the same name is likelier a rival than an addition."""
    names = {entry.member.name.casefold() for entry in entries}
    return len(names) == len(entries) and any(member.name.casefold() in names for member in members)


def _value(figure: str) -> float:
    return sum(number.value for number in find_numbers(figure))


def _total_among(entries: Sequence[Entry]) -> Entry | None:
    """A first or last entry that is the sum of the others."""
    if len(entries) <= 3 or not entries[0].member.name:
        return None
    whole = sum(_value(entry.figure) for entry in entries)
    for entry in (entries[0], entries[-1]):
        digits = re.sub(r"\D", "", entry.figure).strip("0")
        if isclose(2 * _value(entry.figure), whole) and len(digits) >= _DIGITS_OF_A_TOTAL:
            return entry
    return None


def _near_wordings(
    form: Form, entries: Sequence[Entry], others: Sequence[FigureSentence]
) -> list[list[SeriesMember]]:
    """Those with half of the form's words, the nearest first. Not those that repeat a figure or the sum."""
    own = set(content_stems(form.wording))
    known = {(entry.member.name, entry.figure) for entry in entries}
    whole = sum(_value(entry.figure) for entry in entries)
    wordings: defaultdict[tuple[int, object], list[SeriesMember]] = defaultdict(list)
    for statement in others:
        shared = len(own.intersection(content_stems(statement.text)))
        if not shared or 2 * shared < len(own):
            continue
        member = SeriesMember(statement, next(_names_in(statement, form), range(0)))
        if any((member.name, figure) in known or isclose(_value(figure), whole) for figure in member.figures):
            continue
        # A lower-case "name" such as "has not" may reverse the meaning, so each is judged by itself.
        wording = member.around_name if member.name.istitle() or member.name.isupper() else statement.keys
        has_like_figure = _place_of_like_figure(entries[0], member) is not None
        wordings[-shared - has_like_figure, wording].append(member)
    return [wordings[key] for key in sorted(wordings, key=lambda key: key[0])]


def _names_in(statement: FigureSentence, form: Form) -> Iterator[range]:
    """A name that the series has; or else what looks like its names, and stands nearest to their place."""
    first = form.members[0]
    if not first.name:
        return
    wording, keys = set(form.keys), statement.keys
    names = [at for at in possible_names(statement) if wording.isdisjoint(keys[at.start : at.stop])]
    yield from (at for at in names if statement.written(at).casefold() in form.names)
    following = first.around_name[1][:1]
    end = next((at for at, key in enumerate(statement.keys) if key in following), len(statement.keys))
    alike = [at for at in names if is_proper(statement.written(at)) == is_proper(first.name)]
    yield from sorted(alike, key=lambda at: (abs(at.stop - end), -len(at)))


def _place_of_like_figure(entry: Entry, member: SeriesMember) -> int | None:
    """Which figure of `member` corresponds to the entry's, by its kind, such as money or a year."""
    known, kinds = _kinds(entry.member), _kinds(member)
    kind = known[entry.place]
    if kinds.count(kind) == known.count(kind) == 1:
        return kinds.index(kind)
    return 0 if len(kinds) == len(known) == 1 else None


def _kinds(member: SeriesMember) -> list[str]:
    keys = member.statement.keys
    figures = zip(member.figure_places, member.figures, strict=True)
    return ["year" if is_year(figure) else keys[at] for at, figure in figures]


def _odds_of_belonging(trials: Trials, entry: Entry, member: SeriesMember) -> float:
    counted, other = (clip(each.sentence, width=SENTENCE_CHARS) for each in (entry.member, member))
    case = render("small/same_series_case", question=trials.job.question, counted=counted, other=other)
    return trials.choose("same_series", case, ["yes", "no"])["yes"]
