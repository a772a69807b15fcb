"""One try at an answer, and the vote among several."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import NamedTuple, TypeGuard

from pydantic import JsonValue

from rlm.job.draft import Cell
from rlm.small.matching import holds_in_a_row, written_figures
from rlm.small.query.parsed import Query
from rlm_tools.text.words import STOP_WORDS, content_stems, stem, words

# The weight of a doubted candidate's vote: all five have to agree to count as four.
DOUBTED_VOTE = 0.8
# Up to this many words are compared in their order. More may be a sentence of the model's own.
_SPAN_WORDS = 5


@dataclass
class Candidate:
    """A model's reply and what came of it: a value, the claim that there is none, or a `fault`."""

    way: str
    reply: str
    # The model's own probability for the reply, if it was its first choice and the back end tells.
    probability: float | None = None
    query: Query | None = None
    # For a comparison: all of it as one query.
    restated: str | None = None
    cell: Cell | None = None
    method: str = ""
    is_absent: bool = False
    is_calculation: bool = False
    # Why it gave no answer, in words for the model and the user alike.
    fault: str | None = None
    # Whether its only fault is to be another kind of answer than was asked for.
    is_misfit: bool = False
    # Whether its fault is to name a table or a column that the files lack.
    seeks_missing: bool = False
    # Facts that speak against it. With any, it is not accepted without samples that agree.
    doubts: list[str] = field(default_factory=list)
    # What the user should know if it stands.
    warnings: list[str] = field(default_factory=list)
    # Why its value may not stand, however many agree.
    hold_reason: str | None = None

    @property
    def value(self) -> JsonValue:
        value: JsonValue = self.cell.result.value if self.cell else None
        return value

    @property
    def is_sound(self) -> bool:
        return not (self.fault or self.doubts)

    @property
    def is_clean(self) -> bool:
        return self.is_sound and not self.hold_reason

    @property
    def precedent(self) -> str | None:
        """The reply that a follow-up is shown."""
        return self.reply if self.way == "query" else self.restated

    @property
    def ends_in_tie(self) -> bool:
        return bool(self.cell and any(caveat.is_tie for caveat in self.cell.result.caveats))

    def record(self) -> dict[str, JsonValue]:
        return {
            "way": self.way,
            "reply": self.reply,
            "probability": self.probability,
            "code": self.cell.code if self.cell else None,
            "value": self.value,
            "absent": self.is_absent,
            "fault": self.fault,
            "doubts": list(self.doubts),
        }


class Vote(NamedTuple):
    """The largest group of candidates that agree, and its share of all."""

    share: float
    group: list[Candidate]


def vote_among(candidates: Sequence[Candidate]) -> Vote | None:
    """None if all are faulty."""
    if groups := group_by_result(candidates):
        return Vote(round(votes(groups[0]) / len(candidates), 3), groups[0])
    return None


def doubt_if_opposed(candidates: Sequence[Candidate]) -> None:
    """Doubt a majority of all but one, if nothing speaks against that one. It is often wrong then."""
    groups = group_by_result(candidates)
    if [len(group) for group in groups] != [len(candidates) - 1, 1]:
        return
    majority, [rival] = groups
    if not rival.doubts and not rival.is_absent:
        for each in majority:
            each.doubts.append("One query with no visible fault gave another result.")


def unopposed(queries: Sequence[Candidate], absent_opposes: bool = True) -> list[Candidate]:
    """A majority that has the first one's value, if each of the others has a fault or a doubt."""
    sound = [each for each in queries if each.is_sound and (absent_opposes or not each.is_absent)]
    if len(group_by_result(sound)) > 1:
        return []
    return _if_majority(sound, queries, grounds="The others failed, or did not fit the question.")


def majority_with_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The first candidate and those that agree with it, if they are a majority, whatever the rest say."""
    return _if_majority(
        [each for each in candidates if not each.fault and agree(candidates[0], each)], candidates
    )


def majority_without_rival(queries: Sequence[Candidate]) -> list[Candidate]:
    """A majority of undoubted queries with the first, if no two of the others agree on another value.

    Wrong queries agree on a yes or a no by chance, so against one of those a single query is enough.
    """
    largest, *others = group_by_result(queries) or [[]]
    least = 1 if isinstance(queries[0].value, bool) else 2
    has_rival = any(len(group) >= least and not group[0].is_absent for group in others)
    if has_rival or 2 * sum(not each.doubts for each in largest) <= len(queries):
        return []
    return majority_with_first(queries)


def _if_majority(group: list[Candidate], tried: Sequence[Candidate], grounds: str = "") -> list[Candidate]:
    """The group, with a warning, if it is more than half and the first try is a sound answer."""
    if 2 * len(group) <= len(tried) or not tried[0].is_sound or tried[0].is_absent:
        return []
    warn_of_few(group, tried, grounds)
    return group


def warn_of_few(group: Sequence[Candidate], tried: Sequence[Candidate], grounds: str) -> None:
    noun = "calculations" if tried[0].is_calculation else "queries"
    for each in group:
        each.warnings.append(f"Only {len(group)} of {len(tried)} {noun} gave this result. {grounds}".strip())


def group_by_result(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """Candidates by their results, the largest group first. On a tie, the earlier one leads."""
    groups: list[list[Candidate]] = []
    for candidate in candidates:
        if candidate.fault:
            continue
        for group in groups:
            if _belongs(candidate, group):
                group.append(candidate)
                break
        else:
            groups.append([candidate])
    return sorted(groups, key=lambda group: -votes(group))


def _belongs(candidate: Candidate, group: Sequence[Candidate]) -> bool:
    """Whether it joins the group. Readings must all hold the shortest: a long one may span two answers."""
    if candidate.way != "reading":
        # A rounded figure must not bring together two that differ.
        others = group if isinstance(candidate.value, int | float) else group[:1]
        return all(agree(each, candidate) for each in others)
    shortest = min((*group, candidate), key=lambda each: len(str(each.value)))
    return all(agree(shortest, each) for each in (*group, candidate))


def votes(group: Sequence[Candidate]) -> float:
    return sum(DOUBTED_VOTE if each.doubts else 1 for each in group)


def agree(one: Candidate, other: Candidate) -> bool:
    if one.is_absent or other.is_absent:
        return one.is_absent == other.is_absent
    if one.way == other.way == "reading" and (isinstance(one.value, str) or isinstance(other.value, str)):
        return _overlap(one.value, other.value)
    if _is_rounding_of(one, other) or _is_rounding_of(other, one):
        return True
    short, long = sorted((_rows_of(one.value), _rows_of(other.value)), key=_width)
    # "Which is largest?" is answered as well by the name alone as by the name with its size.
    if _width(short) == 1 < _width(long) and isinstance(long, list):
        columns = list(zip(*(row.values() for row in long if isinstance(row, dict)), strict=False))
        # In a whole row, the name may come after an id.
        names = [each for each in columns if all(isinstance(cell, str) for cell in each)]
        return any(_normalized(short) == _normalized(list(column)) for column in (columns[0], *names[:1]))
    return _normalized(short) == _normalized(long)


def _is_rounding_of(rounded: Candidate, other: Candidate) -> bool:
    """Queries round unasked. A small figure without decimals says too little: 0.6 and 1.4 are both 1."""
    decimals = rounded.query.decimals if rounded.query else None
    if decimals is None or not (isinstance(rounded.value, int | float) and isinstance(other.value, float)):
        return False
    return abs(rounded.value) * 10**decimals >= 10 and round(other.value, decimals) == rounded.value


def _is_chart(value: JsonValue) -> TypeGuard[dict[str, JsonValue]]:
    return isinstance(value, dict) and value.keys() >= {"chart", "rows"}


def _rows_of(value: JsonValue) -> JsonValue:
    return value["rows"] if _is_chart(value) else value


def _width(value: JsonValue) -> int:
    return len(value[0]) if isinstance(value, list) and value and isinstance(value[0], dict) else 1


def _overlap(one: JsonValue, other: JsonValue) -> bool:
    """Whether one is a part of the other. Two readers seldom start and stop copying at the same word."""
    for figure, text in ((one, other), (other, one)):
        if isinstance(figure, int | float):
            return not isinstance(figure, bool) and abs(figure) in written_figures(str(text))
    part, whole = sorted((_terms(str(one)), _terms(str(other))), key=len)
    listed = {term for term in part if term not in STOP_WORDS}
    # Figures that are only listed may come in any order, unlike those of a score or a date.
    if len(listed) > 1 and all(map(str.isdigit, listed)) and not re.search(r"\d[-–/:.]\d", f"{one} {other}"):
        return listed <= set(whole)
    if len(part) <= _SPAN_WORDS:
        return holds_in_a_row(whole, part)
    fewer, more = sorted((set(content_stems(str(text))) for text in (one, other)), key=len)
    return fewer <= more


def _terms(text: str) -> list[str]:
    """The stems of a text, without its leading stop words."""
    trimmed = list(dropwhile(lambda word: word in STOP_WORDS, words(text)))
    return [stem(word) for word in trimmed or words(text)]


def representative(group: Sequence[Candidate]) -> Candidate:
    """The first with the fewest doubts.

    A span that most copied is preferred. So is a result without further columns: a sample hardly ever leaves
    out a figure that the question asks for beside a name.
    """
    if group[0].way == "reading":
        figures = [each for each in group if isinstance(each.value, int | float) and not each.hold_reason]
        if figures and group[0].hold_reason:
            return figures[0]
        preferred = [each for each in group if 2 * sum(one.value == each.value for one in group) > len(group)]
    else:
        # The first decides whether a chart was asked for.
        group = [each for each in group if _is_chart(each.value) == _is_chart(group[0].value)]
        preferred = [each for each in group if _width(each.value) == 1]
    return min(preferred or group, key=lambda each: len(each.doubts))


def _normalized(value: JsonValue) -> object:
    """A result without what two right queries may differ in: order, repeats, names of columns, rounding."""
    if isinstance(value, list):
        items = frozenset(map(_normalized, value))
        return next(iter(items)) if len(items) == 1 else items
    if isinstance(value, dict):
        return _normalized(list(value.values()))
    if isinstance(value, float | int) and not isinstance(value, bool):
        return round(value, 2) if abs(value) >= 1 else f"{value:.3g}"
    return json.dumps(value).casefold()
