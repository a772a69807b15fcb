"""A second opinion on a reading, from a model that can only mark the words of a passage that answer.

Samples of one prompt share their mistakes, and this model makes other ones. It drops conditions and the
second half of a question, and it knows only English, so what it marks is never an answer by itself.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rlm.models.encoders import EXTRACTOR, encoder
from rlm.small.candidates import Candidate
from rlm.small.follow_ups import with_subject
from rlm.small.matching import stems
from rlm.small.reading.excerpts import Excerpt
from rlm.small.trials import Trials
from rlm.subcalls.asking import announcer
from rlm_tools.text.words import words

# From this probability on, a mark speaks for a reading that has its words.
_LIKELY = 0.4
# And from this one on, against any other.
_SURE = 0.85
# A reading that is less likely than this may be the same half of an answer that the extractor marks.
_LEAST_PROBABILITY = 0.2


class Mark(NamedTuple):
    text: str
    probability: float


class Extractor:
    """Without its model, or without prose among the excerpts, it has no opinion."""

    def __init__(self, trials: Trials, excerpts: Sequence[Excerpt]) -> None:
        self._trials, self._question = trials, with_subject(trials.job)
        self._passages = [each.text for each in excerpts if not each.is_table]

    @cached_property
    def _marks(self) -> list[Mark]:
        """At most one for each passage, the likeliest first."""
        if not self._passages or not self._trials.uses("extractor"):
            return []
        if not (model := encoder(EXTRACTOR, announcer(self._trials.job))):
            return []
        marks = [Mark(*model.extract(self._question, passage)) for passage in self._passages]
        likely = [mark for mark in marks if mark.probability >= _LIKELY and words(mark.text)]
        return sorted(likely, key=lambda mark: -mark.probability)

    def supports(self, text: str) -> bool:
        return any(_holds(text, mark.text) or _holds(mark.text, text) for mark in self._marks)

    def doubts_about(self, text: str) -> list[str]:
        if self._marks and self._marks[0].probability >= _SURE and not self.supports(text):
            return [f'A second model takes "{self._marks[0].text}" for the answer.']
        return []

    def confirms(self, reading: Candidate) -> bool:
        """Whether it marks just what the reading says, and no rival in another passage."""
        if reading.fault or reading.doubts or reading.is_absent:
            return False
        if (reading.probability or 0) < _LEAST_PROBABILITY or not self._marks:
            return False
        return all(self._says_only(reading, mark) for mark in self._marks)

    def unite(self, readings: Sequence[Candidate]) -> None:
        """Where most readings hold one mark in words of their own, give them the result of the briefest.

        What half of them add is kept, since it may be a "not", a condition or a second fact.
        """
        for mark in self._marks:
            holders = [each for each in readings if each.cell and not each.fault]
            holders = [each for each in holders if _holds(str(each.value), mark.text)]
            bare = [each for each in holders if self._says_only(each, mark)]
            if not bare or 2 * len(holders) <= len(readings):
                continue
            known = self._stems_with(mark)
            added = Counter(term for each in holders for term in set(stems(str(each.value))) - known)
            if 2 * max(added.values(), default=0) < len(holders):
                briefest = min(bare, key=lambda each: len(str(each.value)))
                for each in holders:
                    each.cell, each.method, each.doubts = briefest.cell, briefest.method, [*briefest.doubts]
                return

    def _says_only(self, reading: Candidate, mark: Mark) -> bool:
        text = str(reading.value)
        return _holds(text, mark.text) and self._stems_with(mark).issuperset(stems(text))

    def _stems_with(self, mark: Mark) -> set[str]:
        return set(stems(f"{self._question} {mark.text}"))


def _holds(text: str, part: str) -> bool:
    return f" {' '.join(words(part))} " in f" {' '.join(words(text))} "
