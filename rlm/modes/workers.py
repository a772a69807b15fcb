"""The second step of the recursive mode: a worker reads slices of its sources and returns evidence cards."""

from typing import NamedTuple

from pydantic import BaseModel, Field, field_validator

from rlm.job.job import Job
from rlm.models.protocol import Reply, Request
from rlm.modes.planner import Assignment
from rlm.modes.slices import TextSlice, start_of_source
from rlm.modes.written import single_turn
from rlm.prompts import render
from rlm.review.quotes import exact_quote, find_quote, source_named
from rlm.review.replies import Lenient, parse_reply
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.text.ranking import Ranker
from rlm_tools.text.tokens import count_tokens

SLICE_TOKENS = 3000
MAX_CARDS = 6
_CONFIDENCE_WORDS = {"high": 0.9, "medium": 0.5, "low": 0.2}
_PASSAGES = 24
_CLAIM_CHARS = 300


class Card(NamedTuple):
    quote: TextSlice
    claim: str
    confidence: float


class WorkerResult(NamedTuple):
    """`rejected` has each quote that is not in the worker's slices."""

    cards: list[Card]
    rejected: list[str]


class _ReplyCard(Lenient):
    source: str = ""
    quote: str = ""
    claim: str = ""
    confidence: float = Field(0.5, allow_inf_nan=False)

    @field_validator("confidence", mode="before")
    @classmethod
    def _from_word(cls, given: object) -> object:
        return _CONFIDENCE_WORDS.get(str(given).lower(), given)


class _WorkerReply(BaseModel):
    cards: list[_ReplyCard]


class Worker:
    """`whole` says that `slices` hold all of the worker's sources."""

    def __init__(self, job: Job, assignment: Assignment, ranker: Ranker) -> None:
        self._job, self._ranker, self.assignment = job, ranker, assignment
        self.whole = True
        share = min(SLICE_TOKENS, job.sub_caller.profile.window // 3) // len(assignment.sources)
        self.slices = [piece for name in assignment.sources for piece in self._slices_of(name, share)]

    def request(self) -> Request:
        question = self.assignment.question
        prompt = render("modes/worker", question=question, slices=self.slices, cards=MAX_CARDS)
        return single_turn(prompt, self._job.sub_caller.profile)

    def result(self, reply: Reply) -> WorkerResult | None:
        """None if the reply cannot be read."""
        if (offer := parse_reply(reply.text, _WorkerReply)) is None:
            return None
        result = WorkerResult([], [])
        for offered in offer.cards:
            if quote := self._find(offered):
                confidence = min(1.0, max(0.0, offered.confidence))
                result.cards.append(Card(quote, offered.claim[:_CLAIM_CHARS], confidence))
            else:
                result.rejected.append(offered.quote)
        return result

    def _slices_of(self, name: str, tokens: int) -> list[TextSlice]:
        """A source whole if it fits, else its passages that match the question best, else its start."""
        index = self._job.corpus.index_of(name)
        start, whole = start_of_source(self._job.corpus, index, tokens)
        if whole:
            return [start]
        self.whole = False
        slices = []
        for passage in self._ranker.best(self.assignment.question, _PASSAGES, [index])[0]:
            if (tokens := tokens - count_tokens(f"<slice source={name}>{passage.text}</slice>")) >= 0:
                # Any rows before the passage's own lines are a table header, copied from further up.
                rows, own = passage.text.split("\n"), len(passage.line_nums)
                header, text = "\n".join(rows[:-own]), "\n".join(rows[-own:])
                slices.append(TextSlice(name, passage.line_num, text, header))
        return sorted(slices) or [start]

    def _find(self, offered: _ReplyCard) -> TextSlice | None:
        """The offered quote as it stands in a slice of the source that it names."""
        corpus = self._job.corpus
        if (index := source_named(corpus, offered.source)) is None:
            return None
        for piece in self.slices:
            alone = Corpus([Source(piece.source, piece.text.encode())])
            if piece.source == corpus.sources[index].name and (found := find_quote(alone, offered.quote)):
                text = exact_quote(alone, found[0], offered.quote)
                return piece._replace(line=piece.line + found[0][0] - 1, text=text)
        return None
