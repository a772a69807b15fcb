"""A planner, concurrent workers, and a synthesizer that sees only their cards."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field, JsonValue

from rlm.errors import RLMError
from rlm.events import Artifact
from rlm.job.draft import Draft
from rlm.job.job import Job
from rlm.models.protocol import Reply
from rlm.modes.planner import Plan, Planner
from rlm.modes.workers import Card, Worker, WorkerResult
from rlm.modes.written import draft_of, prose, writing_request
from rlm.records import Evidence
from rlm.repl.shortening import first_of
from rlm.review.replies import Lenient, parse_reply
from rlm_tools.results.tool_use import record_nothing
from rlm_tools.text.outline import Outline
from rlm_tools.text.ranking import Ranker
from rlm_tools.text.tokens import count_tokens

CARD_TOKENS = 6000
_CARD_MARKUP_TOKENS = 8
_MARK = re.compile(r" ?(?<!\w)\[(\d{1,3}(?:, ?\d{1,3})*)\]")


class _Synthesis(Lenient):
    answer: JsonValue
    cards: list[int] = Field(default_factory=list)


class RecursiveDrafter:
    def __init__(self, job: Job) -> None:
        self._job = job
        outline = Outline(job.corpus, record_nothing)
        self._ranker = Ranker(job.corpus, outline)
        self._planner = Planner(job, outline, self._ranker)
        self._cards: list[Card] = []
        self._notes: list[str] = []
        # Gaps in the evidence. With any, "not found" is held back.
        self._gaps: list[str] = []

    def draft(self) -> Draft:
        plan, self._notes = self._planner.plan()
        self._keep("plan", plan.model_dump())
        self._cards = self._fitting(self._gather(plan))
        return self._synthesize()

    def revise(self, draft: Draft, objections: list[str]) -> Draft:
        return self._synthesize(draft, objections)

    def first_prompt(self) -> str:
        return self._planner.request().messages[0]["content"]

    def _gather(self, plan: Plan) -> list[tuple[int, Card]]:
        """Each card with the number of its worker."""
        job = self._job
        workers = [Worker(job, assignment, self._ranker) for assignment in plan.assignments]
        asked = [worker for worker in workers if worker.slices]
        requests = [worker.request() for worker in asked]
        replies = job.sub_caller.call_many(requests, "worker", job.events.span("workers"))
        if replies and all(isinstance(reply, RLMError) for reply in replies):
            raise RLMError(f"Every worker failed: {replies[0]}")
        outcomes = dict(zip(asked, replies, strict=True))
        cards: dict[tuple[int, str], tuple[int, Card]] = {}
        for number, worker in enumerate(workers, 1):
            for card in self._cards_of(number, worker, outcomes.get(worker)):
                cards.setdefault((card.quote.line, card.quote.text), (number, card))
        self._note_unread(workers)
        return list(cards.values())

    def _note_unread(self, workers: list[Worker]) -> None:
        assigned = {name for worker in workers for name in worker.assignment.sources}
        if unread := [source.name for source in self._job.corpus.sources if source.name not in assigned]:
            self._notes.append(f"No worker read {first_of(unread)}.")
        if not all(worker.whole for worker in workers):
            self._notes.append(
                "Workers read the best matching passages of their sources, not all of the text."
            )

    def _cards_of(self, number: int, worker: Worker, reply: Reply | RLMError | None) -> list[Card]:
        found = worker.result(reply) if isinstance(reply, Reply) else None
        error = None
        if reply is not None and not found:
            error = str(reply) if isinstance(reply, RLMError) else "unreadable reply"
        cards, rejected = found or WorkerResult([], [])
        if error:
            self._gaps.append(f"Worker {number} ({', '.join(worker.assignment.sources)}) failed: {error}")
        if rejected:
            self._gaps.append(f"Worker {number} gave {len(rejected)} quotes that are not in its slices.")
        place = self._job.corpus.place
        slices = [
            {"source": piece.source, "first": place(piece.line).line, "last": place(piece.last_line).line}
            for piece in worker.slices
        ]
        refused = [{"quote": quote, "reason": "not in the worker's slices"} for quote in rejected]
        result = {"slices": slices, "cards": len(cards), "rejected": refused, "error": error}
        self._keep("worker_result", {"worker": number, **worker.assignment.model_dump(), **result})
        return cards

    def _fitting(self, found: list[tuple[int, Card]]) -> list[Card]:
        """The surest cards that fit the synthesizer's prompt, in the order in which they were found."""
        room = min(CARD_TOKENS, self._job.caller.profile.window // 3)
        kept = set()
        for _, card in sorted(found, key=lambda pair: -pair[1].confidence):
            texts = {card.quote.source, card.quote.header, card.quote.text, card.claim}
            cost = count_tokens(" ".join(texts)) + _CARD_MARKUP_TOKENS
            if cost <= room:
                kept.add(card)
                room -= cost
        if lost := len(found) - len(kept):
            self._gaps.append(f"{lost} of {len(found)} evidence cards did not fit the synthesizer's prompt.")
        found = sorted(found, key=lambda pair: pair[1] not in kept)
        for card_id, (worker, card) in enumerate(found, 1):
            quote = card.quote.cited(self._job.corpus).model_dump()
            claim = {"claim": card.claim, "confidence": card.confidence}
            self._keep("evidence_card", {"id": card_id, "worker": worker, **quote, **claim})
        return [card for _, card in found[: len(kept)]]

    def _synthesize(self, earlier: Draft | None = None, objections: Sequence[str] = ()) -> Draft:
        job = self._job
        draft = Draft("not_found")
        if self._cards:
            request = writing_request(job, "synthesize", earlier, objections, cards=self._cards)
            draft = self._read(job.caller.call(request, "synthesize", job.events.span("synthesizer")))
        if draft.status == "not_found":
            draft.hold_reasons += self._gaps
        else:
            draft.notes += self._gaps
        draft.notes += self._notes
        return draft

    def _read(self, reply: Reply) -> Draft:
        job = self._job
        written = parse_reply(reply.text, _Synthesis) or _Synthesis(answer=prose(reply))
        answer, numbers = written.answer, written.cards
        if isinstance(answer, str):
            numbers += [int(number) for mark in _MARK.findall(answer) for number in mark.split(",")]
            answer = _MARK.sub("", answer)
        return draft_of(job, answer, [self._citation(number) for number in dict.fromkeys(numbers)], reply)

    def _citation(self, number: int) -> Evidence:
        """The card's evidence. An unknown number cites a nonexistent source, which the review reports."""
        if 1 <= number <= len(self._cards):
            return self._cards[number - 1].quote.cited(self._job.corpus)
        return Evidence(source=f"card {number}", line=1, quote="")

    def _keep(self, name: Literal["plan", "worker_result", "evidence_card"], data: dict[str, Any]) -> None:
        self._job.events.emit(Artifact(name=name, data=data))
