"""Samples of a reply that cost time only where they differ from the replies before them.

Some three fifths of a sampled query repeat the start of the first query, or of another sample. The model's
odds for the next token are known there, so only a new branch has to be computed.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

# llama.cpp's default limits on what may be drawn. The thresholds of the vote were measured with them.
TOP_K, TOP_P, MIN_P = 40, 0.95, 0.05
# The least probability of a runner-up, at the token where it leaves the likeliest reply.
RUNNER_UP = 0.1

# The ids of a reply's first tokens.
Start = tuple[int, ...]


class DrawnToken(NamedTuple):
    id: int
    # Empty for a special token.
    text: bytes
    probability: float


# The likeliest next tokens after each start, the best first.
Known = dict[Start, list[DrawnToken]]


def options_of(step: dict[str, Any]) -> list[DrawnToken]:
    """The likeliest tokens at one step of llama.cpp's log-probabilities, the best first."""
    return [
        DrawnToken(each["id"], bytes(each["bytes"]), math.exp(each["logprob"]))
        for each in step["top_logprobs"]
    ]


def known_along(steps: Sequence[dict[str, Any]]) -> Known:
    """The options after each start of a written reply."""
    ids = tuple(step["id"] for step in steps)
    return {ids[:length]: options_of(step) for length, step in enumerate(steps)}


@dataclass
class Sample:
    seed: int
    end_ids: Collection[int]
    ids: Start = ()
    text: bytes = b""
    _random: np.random.RandomState = field(init=False)

    def __post_init__(self) -> None:
        self._random = np.random.RandomState(self.seed)

    @property
    def has_ended(self) -> bool:
        return bool(self.ids) and self.ids[-1] in self.end_ids

    @property
    def finished_text(self) -> str:
        return self.text.decode(errors="replace") if self.has_ended else ""

    def extend(self, options: Sequence[DrawnToken], temperature: float) -> None:
        token = self._draw(options, temperature) if temperature else options[0]
        self.ids += (token.id,)
        self.text += token.text

    def _draw(self, options: Sequence[DrawnToken], temperature: float) -> DrawnToken:
        allowed = _allowed(options)
        totals = list(
            accumulate((each.probability / allowed[0].probability) ** (1 / temperature) for each in allowed)
        )
        # One draw, from the same generator and in the same way as llama.cpp's.
        low, high = self._random.randint(2**32, size=2, dtype=np.uint32).tolist()
        drawn = (low + high * 2**32) / 2**64 * totals[-1]
        return next(token for token, total in zip(allowed, totals, strict=True) if total >= drawn)


def _allowed(options: Sequence[DrawnToken]) -> list[DrawnToken]:
    needed = TOP_P * sum(token.probability for token in options)
    allowed = []
    for token in options:
        if needed <= 0 or token.probability < MIN_P * options[0].probability:
            break
        allowed.append(token)
        needed -= token.probability
    return allowed


def runners_up(known: Known, end_ids: Collection[int]) -> list[Sample]:
    """The starts of the likely replies that leave the likeliest one, along which `known` was found."""
    found, text, probability = [], b"", 1.0
    for start, (best, *others) in known.items():
        likely = [token for token in others if probability * token.probability >= RUNNER_UP]
        found += [Sample(0, end_ids, (*start, token.id), text + token.text) for token in likely]
        text, probability = text + best.text, probability * best.probability
    return found


def write(
    samples: Sequence[Sample],
    known: Known,
    compute: Callable[[Start], list[DrawnToken]],
    temperature: float,
    max_tokens: int,
) -> None:
    """Write each sample to its end. `compute` is called once for each start that `known` lacks."""
    while unfinished := [each for each in samples if not each.has_ended and len(each.ids) < max_tokens]:
        # The model holds one branch at a time. With the longest first, it seldom has to read one again.
        sample = max(unfinished, key=lambda each: (each.ids in known, len(each.ids)))
        if sample.ids not in known:
            known[sample.ids] = compute(sample.ids)
        sample.extend(known[sample.ids], temperature)
