"""The short, constrained model calls that a guided cell is built from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from rlm.events import Emitter, Feedback
from rlm.job import Job
from rlm.models.protocol import Reply, Request
from rlm.prompts import render, worked_examples
from rlm.subcalls.asking import Asker
from rlm.subcalls.labelling import classify

_REPLY_TOKENS = 80


class NoChoice(Exception):
    """The model's reply was none of the choices: its server does not constrain replies."""


class Pick(NamedTuple):
    """Where the back end gives no odds, its choice has them all."""

    choice: str
    odds: Mapping[str, float]

    @property
    def runner_up(self) -> str | None:
        """Another choice that is at least half as likely."""
        others = {choice: odds for choice, odds in self.odds.items() if choice != self.choice}
        best = max(others, key=others.__getitem__, default=None)
        return best if best and others[best] * 2 >= self.odds[self.choice] else None


class Chooser:
    def __init__(self, job: Job, events: Emitter) -> None:
        self._job, self._events = job, events
        self._picks: dict[tuple[str, str, tuple[str, ...]], Pick] = {}

    def uses(self, lever: str) -> bool:
        return lever not in self._job.caller.profile.without

    def choose(self, step: str, prompt: str, options: Iterable[str]) -> Pick:
        choices = tuple(dict.fromkeys(options))
        if len(choices) == 1:
            return Pick(choices[0], {choices[0]: 1.0})
        if (step, prompt, choices) not in self._picks:
            self._picks[step, prompt, choices] = self._ask(step, prompt, choices)
        return self._picks[step, prompt, choices]

    def choose_among(self, step: str, prompt: str, options: Iterable[str], sound: Collection[str]) -> Pick:
        """The model chooses freely. If the checks refuse that, it chooses again among the `sound`."""
        pick = self.choose(step, prompt, options)
        if pick.choice not in sound:
            self._events.emit(Feedback(text=f"{pick.choice} does not fit the question."))
            return self.choose(step, prompt, sound)
        return Pick(pick.choice, {choice: odds for choice, odds in pick.odds.items() if choice in sound})

    def labels(self, items: Sequence[str], labels: Sequence[str], rule: str) -> Sequence[object]:
        """What `classify` would give in a cell."""
        return classify(
            Asker(self._job.sub_caller, self._events, "classify"), items, dict.fromkeys(labels, ""), rule
        )

    def term(self, question: str, terms: Sequence[str]) -> Pick:
        """Which words of the document the question is about."""
        return self.choose("term", render("guided/term_case", question=question, terms=terms), terms)

    def _ask(self, step: str, prompt: str, choices: tuple[str, ...]) -> Pick:
        fixed = worked_examples(f"guided/{step}")[: None if self.uses("examples") else 1]
        request = Request(
            [*fixed, {"role": "user", "content": prompt}],
            max_tokens=_REPLY_TOKENS,
            choices=choices if self.uses("grammar") else (),
            fixed_messages=len(fixed),
        )
        reply = self._call(request, step)
        known = {choice.casefold(): choice for choice in choices}
        if (choice := known.get(reply.text.strip(" \n;`").casefold())) is None:
            raise NoChoice
        return Pick(choice, reply.odds if reply.odds.get(choice) else {choice: 1.0})

    def _call(self, request: Request, step: str) -> Reply:
        return self._job.caller.call(request, step, self._events, sub_call=self._job.depth > 0)


class Previewer(Chooser):
    """Keeps the first prompt instead of sending it."""

    prompt: str | None = None

    def labels(self, items: Sequence[str], labels: Sequence[str], rule: str) -> Sequence[object]:
        raise NoChoice

    def _call(self, request: Request, step: str) -> Reply:
        shown = [f"[{message['role']}]\n{message['content']}" for message in request.messages]
        self.prompt = "\n\n".join([*shown, "[choices]\n" + "\n".join(request.choices)])
        raise NoChoice
