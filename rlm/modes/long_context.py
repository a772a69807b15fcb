"""The baseline: all documents in one prompt."""

from collections.abc import Sequence

from pydantic import Field, JsonValue

from rlm.job.draft import Draft
from rlm.job.job import Job
from rlm.models.protocol import Request
from rlm.models.window import prompt_tokens
from rlm.modes.slices import TextSlice, start_of_source
from rlm.modes.written import draft_of, prose, revision_tokens, writing_request
from rlm.records import Evidence
from rlm.repl.shortening import first_of
from rlm.review.replies import Lenient, parse_reply
from rlm_tools.text.tokens import count_tokens

# Token counts are estimates.
_WINDOW_SHARE = 0.95
_TAG_TOKENS = 16
# A shorter excerpt of a document would be of no use.
_LEAST_TOKENS = 100


class _Citation(Lenient):
    source: str = ""
    quote: str = ""


class _Written(Lenient):
    answer: JsonValue
    citations: list[_Citation] = Field(default_factory=list)


class LongContextDrafter:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._documents: list[TextSlice] = []
        self._cut: list[str] = []
        self._fill()

    def draft(self) -> Draft:
        return self._write(self._request())

    def revise(self, draft: Draft, objections: list[str]) -> Draft:
        return self._write(self._request(draft, objections))

    def first_prompt(self) -> str:
        return self._request().messages[0]["content"]

    def _fill(self) -> None:
        """Share the window: short documents go in whole, and long ones divide what is left."""
        job, sources = self._job, self._job.corpus.sources
        empty = self._request()
        room = int(job.caller.profile.window * _WINDOW_SHARE) - prompt_tokens(empty) - empty.max_tokens
        room -= revision_tokens(job)
        shown, cut = {}, {}
        shortest_first = sorted(range(len(sources)), key=lambda index: len(sources[index].data))
        for done, index in enumerate(shortest_first):
            tag = count_tokens(sources[index].name) + _TAG_TOKENS
            share = min(room, max(room // (len(sources) - done), _LEAST_TOKENS + tag))
            excerpt, whole = start_of_source(job.corpus, index, share - tag)
            if excerpt.text:
                shown[index] = excerpt
                room -= count_tokens(excerpt.text) + tag
            if not whole:
                size = len(sources[index].data)
                cut[index] = f"{excerpt.source} ({size - len(excerpt.text.encode()):,} of {size:,} bytes)"
        self._documents = [shown[index] for index in sorted(shown)]
        self._cut = [cut[index] for index in sorted(cut)]

    def _request(self, draft: Draft | None = None, objections: Sequence[str] = ()) -> Request:
        return writing_request(self._job, "long_context", draft, objections, documents=self._documents)

    def _write(self, request: Request) -> Draft:
        job = self._job
        reply = job.caller.call(request, "answer", job.events)
        if written := parse_reply(reply.text, _Written):
            citations = [Evidence(source=one.source, line=1, quote=one.quote) for one in written.citations]
            draft = draft_of(job, written.answer, citations, reply)
        else:
            draft = draft_of(job, prose(reply), [], reply)
        if self._cut:
            draft.notes.append(f"Did not fit the window, and was left out: {first_of(self._cut)}.")
            if draft.status == "not_found":
                draft.hold_reasons.append("The answer may be in the text that did not fit. Use --mode repl.")
        return draft
