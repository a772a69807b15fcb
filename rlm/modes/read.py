"""The long-context and recursive modes for a small model, which cannot plan or write JSON, but can read."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from rlm.events import Artifact
from rlm.job.draft import Draft
from rlm.job.job import Job
from rlm.models.window import prompt_tokens
from rlm.modes.repl import functions_for
from rlm.repl.prompt import transcript
from rlm.repl.shortening import first_of
from rlm.small.candidates import Candidate
from rlm.small.drafter import decided
from rlm.small.matching import Question
from rlm.small.reading.excerpts import Excerpt, excerpts_of
from rlm.small.reading.reader import Reader
from rlm.small.trials import Trials
from rlm.subcalls.search import Finder
from rlm_tools.text.passages import Passage
from rlm_tools.text.tokens import count_tokens

# In the recursive mode: how many sources are read, and how many passages of each.
SOURCES = 6
PASSAGES = 2
# Token counts are estimates, and samples need room too.
_WINDOW_SHARE = 0.8


class ReadingDrafter:
    """Reads the text from its start, or in the recursive mode the best passages of each source."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._trials = Trials(job, partial(functions_for, job))
        self._finder = Finder(job)
        self._passages: list[Passage] = []
        self._unread: list[str] = []
        self._reader = Reader(self._trials, list(self._fitting()))

    def first_prompt(self) -> str:
        return transcript(self._reader.request.messages)

    def draft(self) -> Draft:
        if self._job.settings.mode == "recursive":
            self._record()
        notes = [f"Not all was read of {first_of(self._unread)}."] if self._unread else []
        draft = decided(self._trials, self._rounds(), notes)
        if draft.status == "not_found" and self._unread and self._job.settings.mode == "long-context":
            draft.hold_reasons.append("The answer may be in the text that did not fit. Use --mode repl.")
        return draft

    def revise(self, draft: Draft, objections: list[str]) -> Draft:
        return draft

    def _rounds(self) -> Iterator[list[Candidate]]:
        yield self._reader.candidates()

    def _fitting(self) -> Iterator[Excerpt]:
        job, question = self._job, Question(self._job.question)
        room = job.caller.profile.window * _WINDOW_SHARE - prompt_tokens(self._trials.request("reading"))
        for passage in self._offered():
            room -= count_tokens(f"[{passage.section or passage.source}] {passage.text}")
            if room < 0:
                break
            self._passages.append(passage)
        sources = job.corpus.sources
        self._unread = [source.name for index, source in enumerate(sources) if not self._is_read(index)]
        return excerpts_of(job.corpus, self._passages, question, sum(map(len, self._passages)))

    def _is_read(self, source: int) -> bool:
        read = {(passage.line_num, passage.text) for passage in self._passages}
        return all((passage.line_num, passage.text) in read for passage in self._finder.passages([source]))

    def _offered(self) -> Iterator[Passage]:
        job = self._job
        if job.settings.mode == "long-context":
            yield from self._finder.passages()
            return
        names = [source.name for source in job.corpus.sources if source.data]
        if len(names) > SOURCES:
            matching = [passage.source for passage in self._finder.best(job.question).passages]
            names = list(dict.fromkeys([*matching, *names]))
        for index in sorted(map(job.corpus.index_of, names[:SOURCES])):
            opening = list(islice(self._finder.passages([index]), PASSAGES + 1))
            best = self._finder.best(job.question, [index]).passages if len(opening) > PASSAGES else []
            yield from sorted((best or opening)[:PASSAGES], key=lambda passage: passage.line_num)

    def _record(self) -> None:
        """Emit the recursive mode's artifacts: search stands in for the workers, and passages for cards."""
        job, place = self._job, self._job.corpus.place
        names = list(dict.fromkeys(passage.source for passage in self._passages))
        assignments = [{"question": job.question, "sources": [name]} for name in names]
        records: list[tuple[str, dict[str, object]]] = [("plan", {"assignments": assignments})]
        for worker, (name, assignment) in enumerate(zip(names, assignments, strict=True), 1):
            own = [passage for passage in self._passages if passage.source == name]
            slices = [
                {"source": name, "first": place(each.line_num).line, "last": place(each.end_line).line}
                for each in own
            ]
            result = {"slices": slices, "cards": len(own), "rejected": [], "error": None}
            records.append(("worker_result", {"worker": worker, **assignment, **result}))
        for number, passage in enumerate(self._passages, 1):
            card = {"id": number, "worker": names.index(passage.source) + 1, "quote": passage.text}
            records.append(("evidence_card", {**card, **place(passage.line_num)._asdict()}))
        for name, data in records:
            job.events.emit(Artifact.model_validate({"name": name, "data": data}))
