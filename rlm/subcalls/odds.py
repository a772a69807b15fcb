"""Labels from a small model's odds, one item a call. Of many items, most are labelled by their likeness."""

import math
import time
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from rlm.errors import RLMError
from rlm.models.bert import Encoder, Floats
from rlm.models.protocol import Message, Request
from rlm.prompts import render, worked_examples
from rlm.subcalls.asking import Asker
from rlm_sandbox import Failed

# From this many different items on, the model labels a sample and the doubtful ones.
ESTIMATED_FROM = 500
SAMPLE = 200
DOUBTFUL_SHARE = 0.1
# Fewer items than this say nothing of the model's bias.
CALIBRATED_FROM = 30
_BIAS_POWER = 0.5
_ITEMS_A_STEP = 16
_RIDGE = 1.0
_FOLDS = 10


class Labelled(NamedTuple):
    """`estimate` says how far counts may be off, if the model did not see every item."""

    labels: dict[str, str | Failed]
    estimate: str | None = None


class Labeller:
    def __init__(self, asker: Asker, labels: Mapping[str, str], question: str) -> None:
        self._asker, self._labels, self._question = asker, labels, question
        self._odds: dict[str, list[float]] = {}
        self._failed: dict[str, Failed] = {}
        self._started = time.monotonic()

    def label(self, texts: Sequence[str], embedder: Encoder | None = None) -> Labelled:
        """`texts` all differ."""
        if embedder is None or len(texts) < ESTIMATED_FROM:
            self._ask(texts, len(texts))
            return Labelled({**self._failed, **self._best(self._calibrated())})
        sample = Random(0).sample(range(len(texts)), SAMPLE)
        doubtful = round(DOUBTFUL_SHARE * len(texts))
        self._asker.caller.budget.check_sub_calls(SAMPLE + doubtful)
        self._ask([texts[at] for at in sample], SAMPLE + doubtful)
        if len(self._odds) < SAMPLE / 2:
            return Labelled(dict.fromkeys(texts, next(iter(self._failed.values()))))
        vectors = dict(zip(texts, embedder.embed(texts), strict=True))
        spread = self._spread(vectors)
        scores = self._predicted(vectors)
        margins = {text: float(np.diff(np.sort(row)[-2:])[0]) for text, row in scores.items()}
        self._ask(sorted(margins, key=margins.__getitem__)[:doubtful], SAMPLE + doubtful)
        guessed = self._predicted(vectors)
        estimate = (
            f"An estimate: the model labelled {len(self._odds):,} of {len(texts):,} items, and the others "
            "took the labels of those like them. "
            f"That may put a count off by up to {math.ceil(spread * len(guessed)):,}."
        )
        return Labelled(self._best({**guessed, **self._calibrated()}), estimate)

    def request(self, text: str) -> Request:
        """A small model follows worked examples, and not an instruction."""
        fixed = worked_examples("subcalls/label")
        case = render("subcalls/label_case", labels=self._labels, question=self._question, item=text)
        messages: list[Message] = [*fixed, {"role": "user", "content": case}]
        return Request(
            messages,
            self._asker.caller.profile.reply_tokens,
            choices=tuple(self._labels),
            fixed_messages=len(fixed),
        )

    def _ask(self, texts: Sequence[str], planned: int) -> None:
        asker = self._asker
        asker.caller.budget.check_sub_calls(len(texts))
        for start in range(0, len(texts), _ITEMS_A_STEP):
            step, done = texts[start : start + _ITEMS_A_STEP], len(self._odds) + len(self._failed)
            left = (
                f", about {_duration((time.monotonic() - self._started) * (planned - done) / done)} left"
                if done
                else ""
            )
            events = asker.events.span("labelling", f"{done:,} of {planned:,}{left}")
            for text, reply in zip(
                step,
                asker.caller.call_many(list(map(self.request, step)), asker.purpose, events),
                strict=True,
            ):
                if isinstance(reply, RLMError):
                    self._failed[text] = Failed(str(reply))
                    continue
                said = reply.text.rpartition(":")[2].strip(" \n\"'`*.").casefold()
                odds = [
                    reply.odds.get(label, float(label == reply.text or label.casefold() == said))
                    for label in self._labels
                ]
                if any(odds):
                    self._odds[text] = odds
                else:
                    self._failed[text] = Failed("the model gave none of the labels")

    def _calibrated(self) -> dict[str, Floats]:
        """Marks down a label that gets high odds for any item. Only in part, since it may be common."""
        odds = np.array(list(self._odds.values()), np.float32)
        if len(odds) >= CALIBRATED_FROM:
            odds /= np.maximum(odds.mean(axis=0), 0.01) ** _BIAS_POWER
        return {text: row / row.sum() for text, row in zip(self._odds, odds, strict=True)}

    def _best(self, scores: Mapping[str, Floats]) -> dict[str, str | Failed]:
        names = list(self._labels)
        return {text: names[int(row.argmax())] for text, row in scores.items()}

    def _predicted(self, vectors: Mapping[str, Floats]) -> dict[str, Floats]:
        """Scores for the items that the model has not labelled."""
        known = self._calibrated()
        others = [text for text in vectors if text not in known]
        rows = _ridge(
            np.array([vectors[text] for text in known]),
            np.array(list(known.values())),
            np.array([vectors[text] for text in others]),
        )
        return dict(zip(others, rows, strict=True))

    def _spread(self, vectors: Mapping[str, Floats]) -> float:
        """The share by which a count may be off, from guessing each part of the sample by the rest."""
        known = self._calibrated()
        inputs, odds = np.array([vectors[text] for text in known]), np.array(list(known.values()))
        marks, guessed = np.eye(odds.shape[1]), np.zeros(odds.shape)
        for fold in range(_FOLDS):
            held = np.arange(len(odds)) % _FOLDS == fold
            guessed[held] = marks[_ridge(inputs[~held], odds[~held], inputs[held]).argmax(axis=1)]
        errors = guessed - marks[odds.argmax(axis=1)]
        return float((abs(errors.mean(axis=0)) + 2 * errors.std(axis=0) / len(odds) ** 0.5).max())


def _ridge(inputs: Floats, targets: Floats, queries: Floats) -> Floats:
    centre, base = inputs.mean(axis=0), targets.mean(axis=0)
    inputs = inputs - centre
    weights = np.linalg.solve(
        inputs.T @ inputs + _RIDGE * np.eye(inputs.shape[1]), inputs.T @ (targets - base)
    )
    scores: Floats = (queries - centre) @ weights + base
    return scores


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
