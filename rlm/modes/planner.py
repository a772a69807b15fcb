"""The first step of the recursive mode: who reads which sources, to find out what."""

from pydantic import BaseModel

from rlm.job.job import Job
from rlm.models.protocol import Request
from rlm.modes.written import single_turn
from rlm.prompts import render
from rlm.review.quotes import source_named
from rlm.review.replies import parse_reply
from rlm_tools.results.found import clip
from rlm_tools.text.outline import Outline
from rlm_tools.text.ranking import Ranker
from rlm_tools.text.tokens import count_tokens

MAX_WORKERS = 12
MAX_SOURCES_PER_WORKER = 4
REFERENCE_TOKENS = 3000
_HEADINGS = 8
_HEADING_CHARS = 60
_QUESTION_CHARS = 400
_RANKED_PASSAGES = 400


class Assignment(BaseModel):
    question: str
    sources: list[str]


class Plan(BaseModel):
    assignments: list[Assignment]


class Planner:
    def __init__(self, job: Job, outline: Outline, ranker: Ranker) -> None:
        self._job, self._outline = job, outline
        names = [source.name for source in job.corpus.sources if source.data]
        matching = [passage.source for passage in ranker.best(job.question, _RANKED_PASSAGES)[0]]
        # The sources that match the question best come first, since not all may get a place.
        self._names = list(dict.fromkeys([*matching, *names]))

    def plan(self) -> tuple[Plan, list[str]]:
        """The plan, and what the user should know about it."""
        job = self._job
        reply = job.caller.call(self.request(), "plan", job.events.span("planner"))
        proposed = (parse_reply(reply.text, Plan) or Plan(assignments=[])).assignments
        assignments = [part for assignment in proposed for part in self._checked(assignment)]
        notes = []
        if not assignments:
            notes.append("The planner gave no usable plan, so each worker got the whole question.")
            assignments = [Assignment(question=job.question, sources=[name]) for name in self._names]
        elif (dropped := len(assignments) - MAX_WORKERS) > 0:
            notes.append(f"{dropped} assignments past the first {MAX_WORKERS} were left out.")
        return Plan(assignments=assignments[:MAX_WORKERS]), notes

    def request(self) -> Request:
        profile, references = self._job.caller.profile, []
        room = min(REFERENCE_TOKENS, profile.window // 3)
        for name in self._names:
            reference = self._reference(name)
            if (room := room - count_tokens(reference) - 2) < 0:
                break
            references.append(reference)
        prompt = render(
            "modes/plan",
            question=self._job.question,
            references=references,
            unlisted=len(self._names) - len(references),
            workers=MAX_WORKERS,
            sources=MAX_SOURCES_PER_WORKER,
        )
        return single_turn(prompt, profile)

    def _reference(self, name: str) -> str:
        index = self._job.corpus.index_of(name)
        first, last = self._job.corpus.span(index)
        top = sorted(self._outline.of(index), key=lambda section: section.level)[:_HEADINGS]
        titles = "; ".join(clip(section.title, width=_HEADING_CHARS) for section in top)
        label = f"{name} ({last - first + 1:,} lines)"
        return f"{label}: {titles}" if titles else label

    def _checked(self, assignment: Assignment) -> list[Assignment]:
        """The assignment with only sources that exist, split among workers if they are too many for one."""
        corpus = self._job.corpus
        indexes = dict.fromkeys(source_named(corpus, name) for name in assignment.sources)
        names = [corpus.sources[index].name for index in indexes if index is not None]
        question = assignment.question.strip()[:_QUESTION_CHARS] or self._job.question
        return [
            Assignment(question=question, sources=names[start : start + MAX_SOURCES_PER_WORKER])
            for start in range(0, len(names), MAX_SOURCES_PER_WORKER)
        ]
