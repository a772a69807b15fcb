"""A second opinion on a reading, from a model that can only mark the words of a passage that answer.

Samples of one prompt share their mistakes, and this model makes other ones. It drops conditions and the
second half of a question, and it knows only English, so what it marks is never an answer by itself.
"""

from collections.abc import Sequence
from functools import cached_property

from rlm.models.encoders import EXTRACTOR, encoder
from rlm.small.candidates import Candidate
from rlm.small.follow_ups import with_subject
from rlm.small.matching import stems
from rlm.small.reading.excerpts import Excerpt
from rlm.small.trials import Trials
from rlm.subcalls.asking import announcer
from rlm_tools.text.words import words

# From this probability on, words count as marked.
_LIKELY = 0.3
# A reading that is less likely than this may be the same half of an answer that the extractor marks.
_LEAST_PROBABILITY = 0.2


class Extractor:
    """Without its model, or without prose among the excerpts, it has no opinion."""

    def __init__(self, trials: Trials, excerpts: Sequence[Excerpt]) -> None:
        self._trials, self._question = trials, with_subject(trials.job)
        self._passages = [each.text for each in excerpts if not each.is_table]

    @cached_property
    def _marks(self) -> list[str]:
        """At most one for each passage."""
        if not self._passages or not self._trials.uses("extractor"):
            return []
        if not (model := encoder(EXTRACTOR, announcer(self._trials.job))):
            return []
        found = [model.extract(self._question, passage) for passage in self._passages]
        marks = [text.strip(" ,;:") for text, probability in found if probability >= _LIKELY and words(text)]
        return list(dict.fromkeys(marks))

    def confirms(self, reading: Candidate) -> bool:
        """Whether it marks all that the reading adds to the question, and no rival in another passage."""
        if not _is_plain(reading) or (reading.probability or 0) < _LEAST_PROBABILITY or not self._marks:
            return False
        added = set(stems(str(reading.value))) - set(stems(self._question))
        return all(_holds(reading, mark) and added <= set(stems(mark)) for mark in self._marks)

    def shared_mark(self, readings: Sequence[Candidate]) -> tuple[str, list[Candidate]] | None:
        """The only mark that stands in most of the readings, and those readings."""
        plain = list(filter(_is_plain, readings))
        if 2 * len(plain) <= len(readings):
            return None
        holders = {mark: [each for each in plain if _holds(each, mark)] for mark in self._marks}
        shared = [(mark, own) for mark, own in holders.items() if 2 * len(own) > len(readings)]
        return shared[0] if len(shared) == 1 else None


def _is_plain(reading: Candidate) -> bool:
    """Whether it gives words of the text, with nothing against them."""
    return not (reading.fault or reading.doubts or reading.is_absent or reading.is_calculation)


def _holds(reading: Candidate, mark: str) -> bool:
    return f" {' '.join(words(mark))} " in f" {' '.join(words(str(reading.value)))} "
