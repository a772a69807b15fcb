"""Labels from a small model's odds, one item a call. Of many items, most are labelled by their likeness."""

import math
import re
import time
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from rlm.errors import RLMError
from rlm.models.bert import Encoder, Floats
from rlm.models.protocol import Message, Reply, Request
from rlm.models.remote.wire import choice_grammar
from rlm.prompts import render, worked_examples
from rlm.subcalls import likeness
from rlm.subcalls.asking import Asker
from rlm_sandbox import Failed
from rlm_tools.results.found import clip

# From this many different items on, the model labels a sample and the doubtful ones.
ESTIMATED_FROM = 500
SAMPLE = 180
DOUBTFUL_SHARE = 0.01
# Fewer items than this say nothing of the model's bias, and hold too few examples.
CALIBRATED_FROM = 30
# So many items are labelled first, each with a reason, to find examples among them.
PILOT = 32
# So many are then labelled with those examples, to find better ones. The least sure are asked about again.
TRIAL = 100
RETRIED = 40
_SURE = 0.8
_EXAMPLES_A_LABEL = 2
_ALL_EXAMPLES_CHARS = 2000
_ITEMS_A_STEP = 16
_DECORATION = " \n\"'`*."
_REASON = r'[^=\n]{1,80} "= "'


class Labelled(NamedTuple):
    """`estimate` says how far counts may be off, if the model did not see every item."""

    labels: dict[str, str | Failed]
    estimate: str | None = None


class Labeller:
    def __init__(self, asker: Asker, labels: Mapping[str, str], question: str) -> None:
        self._asker, self._labels, self._question = asker, labels, question
        self._odds: dict[str, list[float]] = {}
        self._failed: dict[str, Failed] = {}
        self._examples: dict[str, str] = {}
        self._started, self._done, self._planned = time.monotonic(), 0, 0

    def label(self, texts: Sequence[str], embedder: Encoder | None = None) -> Labelled:
        """`texts` all differ."""
        if embedder and len(texts) >= ESTIMATED_FROM:
            return self._estimated(texts, embedder)
        self._label_each(texts, texts)
        return Labelled({**self._failed, **self._best(self._calibrated())})

    def _label_each(self, texts: Sequence[str], pool: Sequence[str], later_calls: int = 0) -> None:
        """The model's surest items become its worked examples: first some of `pool`, then better ones."""
        budget, calls = self._asker.caller.budget, len(texts) + later_calls
        budget.check_sub_calls(calls)
        self._planned = calls
        if len(pool) >= CALIBRATED_FROM and calls + PILOT + RETRIED <= budget.sub_calls_left():
            pilot = Random(1).sample(pool, min(PILOT, len(pool)))
            self._planned += len(pilot) + RETRIED
            self._find_examples(pilot)
        if self._examples:
            trial = set(Random(2).sample(texts, min(TRIAL, len(texts))))
            self._ask([text for text in texts if text in trial and text not in self._odds])
            self._improve_examples()
        self._ask([text for text in texts if text not in self._odds])

    def _find_examples(self, pilot: Sequence[str]) -> None:
        self._ask(pilot)
        by_label = self._surest({text: np.array(odds, np.float32) for text, odds in self._odds.items()})
        # Examples of one label alone would teach the model to give no other.
        if sum(map(bool, by_label.values())) > 1:
            self._examples = _in_turns(by_label)
            self._odds = {text: self._odds[text] for text in self._examples}

    def _improve_examples(self) -> None:
        """Pick the examples again. The first came from few items, so a rare label's may be wrong."""
        earlier = self._examples
        scores = {
            text: np.array(odds, np.float32) for text, odds in self._odds.items() if text not in earlier
        }
        by_label = self._surest(scores)
        for text, label in earlier.items():
            by_label[label] = by_label[label] or [text]
        self._examples = _in_turns(by_label)
        unsure = [text for text in scores if scores[text].max() < _SURE]
        unsure.sort(key=lambda text: scores[text].max())
        self._ask([text for text in (*earlier, *unsure) if text not in self._examples][:RETRIED])

    def _surest(self, scores: Mapping[str, Floats]) -> dict[str, list[str]]:
        """The items of each label, the surest first."""
        given, ranked = self._best(scores), sorted(scores, key=lambda text: -scores[text].max())
        return {label: [text for text in ranked if given[text] == label] for label in self._labels}

    def _estimated(self, texts: Sequence[str], embedder: Encoder) -> Labelled:
        doubtful = round(DOUBTFUL_SHARE * len(texts))
        self._label_each(Random(0).sample(texts, SAMPLE), texts, later_calls=doubtful)
        if len(self._odds) < SAMPLE / 2:
            return Labelled(dict.fromkeys(texts, next(iter(self._failed.values()))))
        vectors = dict(zip(texts, likeness.feature_vectors(texts, embedder), strict=True))
        spread = likeness.spread(*self._known(vectors))
        scores = self._predicted(vectors)
        margins = {text: float(np.diff(np.sort(row)[-2:])[0]) for text, row in scores.items()}
        self._ask(sorted(margins, key=margins.__getitem__)[:doubtful])
        guessed = self._predicted(vectors)
        estimate = (
            f"An estimate: the model labelled {len(self._odds):,} of {len(texts):,} items, and the others "
            "took the labels of those like them. "
            f"That may put a count off by up to {math.ceil(spread * len(guessed)):,}, "
            "and the model's own mistakes by more."
        )
        return Labelled(self._best({**guessed, **self._calibrated()}), estimate)

    def request(self, text: str) -> Request:
        """Without examples of the task itself, a small model labels well only after it has given a reason."""
        if self._examples:
            return self._request_after_examples(text)
        fixed = worked_examples("subcalls/label")
        case = render("subcalls/label_case", labels=self._labels, question=self._question, item=text)
        messages: list[Message] = [*fixed, {"role": "user", "content": case}]
        return Request(
            messages,
            self._asker.caller.profile.reply_tokens,
            grammar=choice_grammar(self._labels, after=_REASON),
            fixed_messages=len(fixed),
            with_probability=True,
        )

    def _request_after_examples(self, text: str) -> Request:
        """No message is marked as fixed, since the engine would then keep the user's text on disk."""
        task = render("subcalls/label_task", labels=self._labels, question=self._question)
        messages: list[Message] = [{"role": "system", "content": task}]
        for example, label in self._examples.items():
            messages.append(_item(clip(example, width=_ALL_EXAMPLES_CHARS // len(self._examples))))
            messages.append({"role": "assistant", "content": label})
        reply_tokens = self._asker.caller.profile.reply_tokens
        return Request([*messages, _item(text)], reply_tokens, choices=tuple(self._labels))

    def _ask(self, texts: Sequence[str]) -> None:
        asker = self._asker
        for start in range(0, len(texts), _ITEMS_A_STEP):
            step = texts[start : start + _ITEMS_A_STEP]
            events = asker.events.span("labelling", self._progress())
            self._done += len(step)
            replies = asker.caller.call_many(list(map(self.request, step)), asker.purpose, events)
            for text, reply in zip(step, replies, strict=True):
                if isinstance(reply, RLMError):
                    self._failed[text] = Failed(str(reply))
                elif any(odds := self._odds_in(reply)):
                    self._odds[text] = odds
                else:
                    self._failed[text] = Failed("the model gave none of the labels")

    def _odds_in(self, reply: Reply) -> list[float]:
        """The odds of each label. If the reply has none, the label that it ends in gets its probability."""
        if reply.odds:
            return [reply.odds.get(label, 0.0) for label in self._labels]
        text = reply.text.rstrip(_DECORATION)
        names = (re.escape(label.strip(_DECORATION)) for label in self._labels)
        found = (re.search(rf"(?i)(?:^|[=:])[{_DECORATION}]*{name}$", text) for name in names)
        return [(reply.probability or 1.0) if ending else 0.0 for ending in found]

    def _progress(self) -> str:
        text = f"{self._done:,} of {self._planned:,}"
        if not self._done:
            return text
        seconds_each = (time.monotonic() - self._started) / self._done
        return f"{text}, about {_duration(seconds_each * (self._planned - self._done))} left"

    def _calibrated(self) -> dict[str, Floats]:
        """The odds, lowered for a label that the model favours. A rare one is not raised: it may be rare."""
        odds = np.array([np.divide(row, sum(row)) for row in self._odds.values()], np.float32)
        if len(odds) >= CALIBRATED_FROM:
            odds /= np.maximum(odds.mean(axis=0), 1 / len(self._labels))
        return {text: row / row.sum() for text, row in zip(self._odds, odds, strict=True)}

    def _best(self, scores: Mapping[str, Floats]) -> dict[str, str | Failed]:
        names = list(self._labels)
        return {text: names[int(row.argmax())] for text, row in scores.items()}

    def _known(self, vectors: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        """The vectors of the items that the model has labelled, and a mark for each one's label."""
        odds = self._calibrated()
        marks = np.eye(len(self._labels), dtype=np.float32)[[row.argmax() for row in odds.values()]]
        return np.array([vectors[text] for text in odds]), marks

    def _predicted(self, vectors: Mapping[str, Floats]) -> dict[str, Floats]:
        """Scores for the items that the model has not labelled."""
        others = [text for text in vectors if text not in self._odds]
        rows = likeness.scores(*self._known(vectors), np.array([vectors[text] for text in others]))
        return dict(zip(others, rows, strict=True))


def _in_turns(by_label: Mapping[str, list[str]]) -> dict[str, str]:
    """Examples with their labels: each label's first, then each one's second."""
    places = range(_EXAMPLES_A_LABEL)
    return {own[place]: label for place in places for label, own in by_label.items() if place < len(own)}


def _item(text: str) -> Message:
    return {"role": "user", "content": render("subcalls/classify_items", items=[text], again=False)}


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
