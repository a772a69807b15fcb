"""A second opinion on a reading, from a model that can only mark the words of a passage that answer.

Samples of one prompt share their mistakes, and this model makes other ones. It drops conditions and the
second half of a question, and it knows only English, so what it marks is never an answer by itself.
"""

from collections.abc import Sequence
from functools import cached_property

from rlm.models.encoders import EXTRACTOR, encoder
from rlm.small.candidates import Candidate
from rlm.small.follow_ups import with_subject
from rlm.small.matching import holds_in_a_row, stems
from rlm.small.reading.excerpts import Excerpt
from rlm.small.trials import Trials
from rlm.subcalls.asking import announcer
from rlm_tools.text.words import words

# The probabilities from which marked words may be the answer, speak for a reading, and speak against others.
_POSSIBLE, _LIKELY, _SURE = 0.1, 0.3, 0.7
# A reading that is less likely than this may be the same half of an answer that the extractor marks.
_LEAST_PROBABILITY = 0.2


class Extractor:
    """Without its model, or without prose among the excerpts, it has no opinion."""

    def __init__(self, trials: Trials, excerpts: Sequence[Excerpt]) -> None:
        self._trials, self._question = trials, with_subject(trials.job)
        self._excerpts = excerpts

    @cached_property
    def _probabilities(self) -> dict[str, float]:
        """Of the likeliest answer in each passage."""
        passages = [each.text for each in self._excerpts if not each.is_table]
        if not passages or not self._trials.uses("extractor"):
            return {}
        if not (model := encoder(EXTRACTOR, announcer(self._trials.job))):
            return {}
        found = sorted((model.extract(self._question, each) for each in passages), key=lambda each: each[1])
        return {text.strip(" ,;:"): probability for text, probability in found if words(text)}

    def _marks(self, least: float) -> list[str]:
        return [text for text, probability in self._probabilities.items() if probability >= least]

    def confirms(self, reading: Candidate) -> bool:
        """Whether it marks all that the reading adds to the question, and no rival in another passage."""
        if not _is_plain(reading) or (reading.probability or 0) < _LEAST_PROBABILITY:
            return False
        added, marks = set(stems(str(reading.value))) - set(stems(self._question)), self._marks(_LIKELY)
        return bool(marks) and all(
            _holds(reading.value, mark) and added <= set(stems(mark)) for mark in marks
        )

    def rival_of(self, reading: Candidate) -> str | None:
        """Another answer that it is sure of. None if a table or heading, which it cannot see, may tell."""
        value = reading.value
        if reading.fault or reading.is_calculation or type(value) not in (str, int, float):
            return None
        if any(each.is_table or _holds(each.title, value) for each in self._excerpts):
            return None
        if any(_holds(value, mark) or _holds(mark, value) for mark in self._marks(_POSSIBLE)):
            return None
        return max(self._marks(_SURE), key=self._probabilities.__getitem__, default=None)

    def shared_mark(self, readings: Sequence[Candidate]) -> tuple[str, list[Candidate]] | None:
        """The only mark that stands in most of the readings, and those readings."""
        plain = list(filter(_is_plain, readings))
        if 2 * len(plain) <= len(readings):
            return None
        holders = {
            mark: [each for each in plain if _holds(each.value, mark)] for mark in self._marks(_LIKELY)
        }
        shared = [(mark, own) for mark, own in holders.items() if 2 * len(own) > len(readings)]
        return shared[0] if len(shared) == 1 else None


def _is_plain(reading: Candidate) -> bool:
    """Whether it gives words of the text, with nothing against them."""
    return reading.is_sound and not (reading.is_absent or reading.is_calculation)


def _holds(whole: object, part: object) -> bool:
    return holds_in_a_row(words(str(whole)), words(str(part)))
