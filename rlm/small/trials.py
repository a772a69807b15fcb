"""Asks a small model for candidates, and runs each distinct one once in the sandbox."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any, Literal

from rlm.events import SandboxStarted
from rlm.job.draft import Cell
from rlm.job.job import Conversation, Job
from rlm.job.schema import mismatch
from rlm.models.pieces import without_thinking
from rlm.models.protocol import Message, Reply, Request
from rlm.prompts import render, worked_examples
from rlm.repl.cells import HostFunctions, run_cell
from rlm.small.candidates import Candidate
from rlm.small.follow_ups import earlier_questions

SAMPLES = 4
SAMPLE_TEMPERATURE = 0.8
# From this probability on, a first candidate that nothing speaks against needs no samples beside it.
SURE = 0.55
_FEW_TOKENS = 20
_ROLES: tuple[Literal["user", "assistant"], ...] = ("user", "assistant")
_CUT_OFF = "The reply was cut off at its limit of tokens."

CandidateMaker = Callable[[str], Candidate]


class Trials:
    """The model calls and sandbox runs for one question. `tried` has every candidate so far, in order."""

    def __init__(self, job: Job, host_functions: HostFunctions) -> None:
        self.job, self._host_functions = job, host_functions
        self.tried: list[Candidate] = []
        self._cells: dict[str, Cell] = {}
        self._replies: dict[str, Reply] = {}

    def about(self, question: str, schema: Mapping[str, Any], conversation: Conversation) -> "Trials":
        """The trials for a part of the question, with candidates of their own."""
        job = replace(
            self.job, question=question, schema=schema, schema_class=None, conversation=conversation
        )
        part = Trials(job, self._host_functions)
        part._cells, part._replies = self._cells, self._replies
        return part

    def uses(self, lever: str) -> bool:
        return lever not in self.job.caller.profile.without

    def request(self, prompt: str, *turns: str) -> Request:
        """`turns` alternate, the user's first. The worked examples never vary, so they are read only once."""
        messages = [Message(role=role, content=text) for role, text in zip(cycle(_ROLES), turns)]
        fixed = worked_examples(f"small/{prompt}")
        if not self.uses("examples"):
            fixed = fixed[:1]
        return Request([*fixed, *messages], self.job.caller.profile.reply_tokens, fixed_messages=len(fixed))

    def reading_request(self, prompt: str, excerpts: Sequence[object]) -> Request:
        """The excerpts and the question. A follow-up also has those before it, and the last answer."""
        answers = [answer for _, answer in self.job.conversation.exchanges[-1:] if answer]
        case = render(
            "small/reading_case",
            excerpts=excerpts,
            question=self.job.question,
            earlier=" ".join([*earlier_questions(self.job), *answers]),
        )
        return self.request(prompt, case)

    def choose(self, prompt: str, case: str, choices: Sequence[str]) -> dict[str, float]:
        return self.odds(prompt, replace(self.request(prompt, case), choices=tuple(choices)))

    def odds(self, purpose: str, request: Request) -> dict[str, float]:
        """The model's odds for each choice. Without odds, its pick has 1; a reply that is no choice, none."""
        reply = self._call(request, purpose)
        return dict(reply.odds) or {choice: float(choice == _text(reply.text)) for choice in request.choices}

    def ask(self, prompt: str, case: str) -> str:
        """A short reply to a side question. It is not kept as a candidate."""
        request = replace(self.request(prompt, case), max_tokens=_FEW_TOKENS)
        return _text(self._call(request, prompt).text)

    def first_reply(self, way: str, request: Request) -> Reply:
        return self._call(replace(request, with_probability=True), way)

    def first(self, way: str, request: Request, interpret: CandidateMaker) -> Candidate:
        reply = self.first_reply(way, request)
        candidate = self.keep(way, "" if reply.finish_reason == "length" else reply.text, interpret)
        candidate.probability = reply.probability
        return candidate

    def sampled_replies(self, way: str, request: Request) -> list[str]:
        texts: list[str] = []
        while len(texts) < SAMPLES and self.uses("agreement"):
            sampled = replace(
                request, temperature=SAMPLE_TEMPERATURE, samples=SAMPLES - len(texts), runners_up_from=None
            )
            reply = self._call(sampled, f"{way} samples")
            texts += ["" if reply.finish_reason == "length" else reply.text, *reply.others]
        return texts

    def samples(self, way: str, request: Request, interpret: CandidateMaker) -> list[Candidate]:
        return [self.keep(way, text, interpret) for text in self.sampled_replies(way, request)]

    def keep(self, way: str, reply: str, interpret: CandidateMaker) -> Candidate:
        text = _text(reply)
        self.tried.append(interpret(text) if text else Candidate(way, text, fault=_CUT_OFF))
        return self.tried[-1]

    def is_sure(self, candidate: Candidate, least: float = SURE) -> bool:
        return candidate.is_clean and self.uses("shortcut") and (candidate.probability or 0) >= least

    def run(self, candidate: Candidate, code: str) -> Candidate:
        """Give the candidate the cell of `code`, or its error as the fault."""
        job = self.job
        if code not in self._cells:
            job.sandbox.start()
            if not self._cells:
                job.events.emit(SandboxStarted(walls=job.sandbox.walls))
            self._cells[code] = run_cell(job, code, self._host_functions(job.events), job.events)
        candidate.cell = self._cells[code]
        if error := candidate.cell.result.error:
            candidate.fault = error.strip().splitlines()[-1].partition(": ")[2][:200].rstrip(".") + "."
        return candidate

    def check_schema(self, candidate: Candidate) -> None:
        """Give it a fault if it has none yet, and its value is not of the shape that the user asked for."""
        if not candidate.fault and (
            wrong := mismatch(candidate.value, self.job.schema, self.job.schema_class)
        ):
            candidate.fault = f"The result does not meet the schema: {wrong}."

    def _call(self, request: Request, purpose: str) -> Reply:
        """The same request goes to the model only once for a question."""
        job, key = self.job, repr(request)
        if key not in self._replies:
            self._replies[key] = job.caller.call(request, purpose, job.events, sub_call=job.depth > 0)
        return self._replies[key]


def _text(reply: str) -> str:
    return without_thinking(reply).strip()
