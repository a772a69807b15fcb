"""Sentences that are worded nearly as a series is. The model says which of them belong to it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isclose

from rlm.prompts import render
from rlm.small.scattered.figure_table import Entry
from rlm.small.scattered.forms import Form, Member, is_proper, possible_names
from rlm.small.scattered.statements import Statement
from rlm.small.trials import Trials
from rlm_tools.results.found import clip
from rlm_tools.text.words import content_stems
from rlm_tools.values.numbers import find_numbers

SENTENCE_CHARS = 200
ASKED_WORDINGS = 12
# The model's odds from which a wording is counted, and below which it is left out without a word.
SURELY_BELONGS = 0.7
MAY_BELONG = 0.4


@dataclass
class Completed:
    """The entries of a series, those among them that are worded otherwise, and what may be missing."""

    entries: list[Entry]
    added: list[Entry] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)


def completed(trials: Trials, form: Form, place: int, others: Sequence[Statement]) -> Completed:
    """`others` are the sentences that no earlier step has ruled in or out."""
    entries = [Entry(member, place) for member in form.members]
    totals = _totals_among(entries)
    series = Completed([entry for entry in entries if entry not in totals])
    wordings = [*([entry.member] for entry in totals), *_near_wordings(form, series.entries, others)]
    for members in wordings[:ASKED_WORDINGS]:
        odds = _odds_of_belonging(trials, series.entries[0], members[0])
        own_place = _place_of_like_figure(series.entries[0], members[0])
        if odds >= SURELY_BELONGS and own_place is not None and not _is_second_figure(form, members):
            series.added += [Entry(member, own_place) for member in members]
        elif odds >= MAY_BELONG:
            series.unsettled.append(members[0].sentence)
    series.entries += series.added
    series.unsettled += [members[0].sentence for members in wordings[ASKED_WORDINGS:]]
    return series


def _totals_among(entries: Sequence[Entry]) -> list[Entry]:
    """A first or last entry that is the sum of the others."""
    values = [sum(number.value for number in find_numbers(entry.figure)) for entry in entries]
    ends = (0, -1) if len(entries) > 3 and entries[0].member.name else ()
    return [entries[at] for at in ends if values[at] and isclose(2 * values[at], sum(values))][:1]


def _near_wordings(form: Form, entries: Sequence[Entry], others: Sequence[Statement]) -> list[list[Member]]:
    """Those with half of the form's words, the nearest first. Not those that repeat one of its figures."""
    own = set(content_stems(form.wording))
    known = {(entry.member.name, entry.figure) for entry in entries}
    wordings: defaultdict[tuple[int, object], list[Member]] = defaultdict(list)
    for statement in others:
        shared = len(own.intersection(content_stems(statement.text)))
        if not shared or 2 * shared < len(own):
            continue
        member = Member(statement, next(_names_in(statement, form), range(0)))
        if known.isdisjoint((member.name, figure) for figure in member.figures):
            keys, at = statement.keys, member.name_at
            wordings[-shared, (keys[: at.start], keys[at.stop :])].append(member)
    return [wordings[key] for key in sorted(wordings, key=lambda key: key[0])]


def _names_in(statement: Statement, form: Form) -> Iterator[range]:
    """A name that the series has; or else what looks like its names, and stands nearest to their place."""
    first = form.members[0]
    if not first.name:
        return
    names = [
        at
        for at in possible_names(statement)
        if set(form.keys).isdisjoint(statement.keys[at.start : at.stop])
    ]
    yield from (at for at in names if statement.written(at).casefold() in form.names)
    following = first.statement.keys[first.name_at.stop :][:1]
    end = next((at for at, key in enumerate(statement.keys) if key in following), len(statement.keys))
    alike = [at for at in names if is_proper(statement.written(at)) == is_proper(first.name)]
    yield from sorted(alike, key=lambda at: (abs(at.stop - end), -len(at)))


def _place_of_like_figure(entry: Entry, member: Member) -> int | None:
    """Which figure of `member` answers to the entry's, if their kinds tell."""
    known, kinds = ([each.statement.keys[at] for at in each.figure_places] for each in (entry.member, member))
    kind = known[entry.place]
    if kinds.count(kind) == known.count(kind) == 1:
        return kinds.index(kind)
    return 0 if len(kinds) == len(known) == 1 else None


def _is_second_figure(form: Form, members: Sequence[Member]) -> bool:
    """Where each name has one figure, another for the same name is likelier a rival than an addition."""
    has_one_each = len(form.names) == len(form.members)
    return has_one_each and any(member.name.casefold() in form.names for member in members)


def _odds_of_belonging(trials: Trials, entry: Entry, member: Member) -> float:
    counted, other = (clip(each.sentence, width=SENTENCE_CHARS) for each in (entry.member, member))
    case = render("small/same_series_case", question=trials.job.question, counted=counted, other=other)
    return trials.choose("same_series", case, ["yes", "no"])["yes"]
