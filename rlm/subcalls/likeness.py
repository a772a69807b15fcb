"""Guesses the labels of many items from their likeness to a few whose labels are known."""

import re
import zlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rlm.models.bert import Encoder, Floats

_WORD_SLOTS = 512
_RIDGE = 1.0
_FOLDS = 10
_SHARE_ROUNDS = 200


def feature_vectors(texts: Sequence[str], embedder: Encoder) -> Floats:
    """An embedding tells what a text is about. Its words and their pairs tell how it is put."""
    wording = np.zeros((len(texts), _WORD_SLOTS), np.float32)
    for row, text in zip(wording, texts, strict=True):
        words = re.findall(r"\w+", text.casefold())
        terms = {*words, *map(" ".join, pairwise(["", *words]))}
        row[[zlib.crc32(term.encode(errors="replace")) % _WORD_SLOTS for term in terms]] = 1
        row /= max(1.0, float(np.linalg.norm(row)))
    return np.hstack([embedder.embed(texts), wording])


def scores(known: Floats, marks: Floats, others: Floats) -> Floats:
    """A score for each label of the `others`. `marks` has a 1 at the label of each known item.

    Doubtful items would all fall to the commonest label, and swell its count. So each label's scores are
    shifted until it wins the share of the items that its mean score gives it.
    """
    found = _ridge(known, marks, others)
    expected = found.clip(0).mean(axis=0)
    expected /= expected.sum()
    for done in range(_SHARE_ROUNDS):
        won = np.bincount(found.argmax(axis=1), minlength=len(expected)) / len(found)
        # Ever shorter steps, or close scores would swing between the labels.
        found += (expected - won) / (done + 1)
    return found


def spread(known: Floats, marks: Floats) -> float:
    """The share by which a count may be off, from guessing each part of the known items by the rest."""
    errors = -marks
    for fold in range(_FOLDS):
        held = np.flatnonzero(np.arange(len(marks)) % _FOLDS == fold)
        guesses = _ridge(np.delete(known, held, axis=0), np.delete(marks, held, axis=0), known[held])
        errors[held, guesses.argmax(axis=1)] += 1
    return float((abs(errors.mean(axis=0)) + 2 * errors.std(axis=0) / len(marks) ** 0.5).max())


def _ridge(inputs: Floats, targets: Floats, queries: Floats) -> Floats:
    centre, base = inputs.mean(axis=0), targets.mean(axis=0)
    inputs = inputs - centre
    weights = inputs.T @ np.linalg.solve(inputs @ inputs.T + _RIDGE * np.eye(len(inputs)), targets - base)
    found: Floats = queries @ weights.astype(np.float32) - centre @ weights + base
    return found
