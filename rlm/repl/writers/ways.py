"""The ways that the files allow: a query, a reading, or gathering scattered figures. The model picks."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from rlm.models.protocol import Request
from rlm.prompts import render
from rlm.repl.writers.candidates import Candidate, calculating_majority, unopposed
from rlm.repl.writers.matching import Question
from rlm.repl.writers.query.sources import Source, file_sources
from rlm.repl.writers.query.text_sources import text_sources
from rlm.repl.writers.query.view import View
from rlm.repl.writers.query.writer import QueryWriter
from rlm.repl.writers.reading.excerpts import Excerpt, excerpts_of
from rlm.repl.writers.reading.reader import Promise, Reader
from rlm.repl.writers.scattered.forms import Form, find_forms
from rlm.repl.writers.scattered.gathering import gathered
from rlm.repl.writers.trials import Trials
from rlm.subcalls.finding import LIKELY, finder_for
from rlm_tools.results.found import clip
from rlm_tools.tables.catalog import Catalog

# How much is read at once, and how often, before the model may say that the files hold no answer.
READING_CHARS = 1300
READINGS = 2
_BESIDE_TABLE_CHARS = 300
# A way with less than these odds is not tried.
LEAST_ODDS = 0.25
# Lower, since a reading that adds up the few members in its passages gives a wrong total.
LEAST_ODDS_OF_SERIES = 0.1
# A passage rated this much below the best one only distracts.
_RATING_SPREAD = 6


class Ways:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._job, self._corpus = trials, trials.job, trials.job.corpus
        self._question = Question(self._job.question)
        self._catalog = Catalog(self._corpus)
        self._tables = file_sources(self._catalog)

    def first_request(self) -> Request:
        if self._has_prose():
            return self._trials.request("way", [{"role": "user", "content": self._overview()}])
        return QueryWriter(self._trials, self._tables).request

    def attempts(self) -> Iterator[list[Candidate]]:
        """The candidates of each way in turn. No model is called for a way until it is reached."""
        if not self._has_prose():
            yield from QueryWriter(self._trials, self._tables).attempts()
            return
        odds = self._trials.choose("way", self._overview(), ["lookup", "tally"])
        if odds["tally"] >= LEAST_ODDS_OF_SERIES and (candidates := self._query_figures()):
            yield candidates
            # A query over these can look one up too, but a reading would take a part for their total.
            if not candidates[0].is_absent:
                return
        may_be_tally = odds["tally"] > odds["lookup"]
        likely = [way for way in sorted(odds, key=lambda way: -odds[way]) if odds[way] >= LEAST_ODDS]
        for way in likely:
            yield from self._read(may_be_tally) if way == "lookup" else self._query_text()
        # Only a reading can tell that the text holds no answer.
        tried = self._trials.tried
        is_open = any(each.is_absent for each in tried) or not any(each.cell for each in tried)
        if "lookup" not in likely and is_open:
            yield from self._read(may_be_tally)

    def _has_prose(self) -> bool:
        """Whether some file is more than rows."""
        for index, source in enumerate(self._corpus.sources):
            stores = self._catalog.of(index)
            is_data = (
                source.kind not in ("text", "markdown")
                or source.tables
                or any(origin.sheet for origin in source.origins[:2])
            )
            is_rows = any(store.heading.is_log or store.heading.size >= len(source.data) for store in stores)
            if source.data and not (stores and (is_data or is_rows)):
                return True
        return not self._tables

    @cached_property
    def _forms(self) -> list[Form]:
        return find_forms(self._corpus, self._question)

    @cached_property
    def _text_tables(self) -> list[Source]:
        taken = {source.name for source in self._tables}
        return [source for source in text_sources(self._corpus) if source.name not in taken]

    def _overview(self) -> str:
        """What the files hold, in a few words."""
        own = {source.name: source.store for source in self._text_tables}
        parts = []
        if "lines" in own and not self._forms:
            lines = own["lines"].sample("text").cells
            parts.append(f"{len(lines)} lines such as: {clip(lines[1], width=60)}")
        if "headings" in own and len(titles := own["headings"].sample("heading").cells) > 4:
            parts.append(f"{len(titles)} headings like: {clip(titles[len(titles) // 2], width=30)}.")
        for table in View(self._tables, self._job.question).shown[:1]:
            names = clip(", ".join(table.store.names()), width=70)
            parts.append(f"a table of {len(table.store.lines())} rows: {names}.")
        for form in self._forms[:1]:
            parts.append(f"{len(form.members)} lines like: {clip(form.members[0].sentence, width=90)}")
        overview = f"Text with {' And '.join(parts)}" if parts else "Text."
        return render(
            "writers/query_case", tables=overview, found="", question=self._job.question, columns=[]
        )

    def _query_figures(self) -> list[Candidate]:
        writers = [QueryWriter(self._trials, [table]) for table in gathered(self._trials, self._forms)]
        if len(writers) == 1:
            return writers[0].candidates()
        # One vote each, so that the user is shown them all and can pick.
        return [writer.first() for writer in writers]

    def _query_text(self) -> Iterator[list[Candidate]]:
        queries = QueryWriter(self._trials, [*self._tables, *self._text_tables]).candidates()
        yield queries
        yield self._unopposed(queries)

    def _unopposed(self, queries: list[Candidate]) -> list[Candidate]:
        """A query that finds nothing of the kind in a text's tables says nothing of the text."""
        return unopposed(queries, absent_opposes=False) if self._trials.uses("unopposed") else []

    def _read(self, may_be_tally: bool) -> Iterator[list[Candidate]]:
        is_all_read = self._corpus.size <= READING_CHARS
        for excerpts, promise in self._readings():
            if queries := self._query_long_table(excerpts):
                yield queries
                yield self._unopposed(queries)
                # The table's few rows would mislead a reading, but the answer may be in the prose.
                if queries[0].cell and not queries[0].fault:
                    may_be_tally = True
                    continue
            reader = Reader(self._trials, excerpts, promise, may_be_tally and not is_all_read)
            candidates = reader.candidates()
            yield candidates
            if self._trials.uses("unopposed"):
                yield calculating_majority(candidates)
            if not candidates[0].is_absent and not candidates[0].fault:
                return

    def _query_long_table(self, excerpts: list[Excerpt]) -> list[Candidate]:
        """A reading sees a few of its rows, and would take those for all that fit."""
        shown = {n for each in excerpts if each.is_partial for n, _ in each.lines}
        tables = [table for table in self._tables if shown and shown.intersection(table.store.lines())]
        return QueryWriter(self._trials, tables[:1]).candidates() if tables else []

    def _readings(self) -> Iterator[tuple[list[Excerpt], Promise]]:
        """Sets of excerpts, best first."""
        corpus, job = self._corpus, self._job
        finder = finder_for(job)
        if corpus.size <= READING_CHARS:
            yield list(excerpts_of(corpus, finder.passages(), self._question, READING_CHARS)), "unknown"
            return
        earlier = [asked for asked, _ in job.conversation.exchanges[-1:] if len(self._question.topics) < 3]
        found = finder.best(" ".join([*earlier, job.question]))
        passages = found.passages or list(islice(finder.passages(), 2))
        promise: Promise = "unknown"
        if found.is_rated:
            promise = "likely" if passages and passages[0].score >= LIKELY else "unlikely"
        near = [
            each
            for each in passages
            if not found.is_rated or each.score >= passages[0].score - _RATING_SPREAD
        ]
        waiting = list(excerpts_of(corpus, near[:8], self._question))
        # A table's few words earn it a low rating, though it holds the figures.
        tables = [each for each in excerpts_of(corpus, passages[:6], self._question) if each.is_table]
        table = max(tables, key=lambda each: each.has_named_row, default=None)
        if table:
            # Long prose draws the model away from the table. It is read whole if nothing is found here.
            prose = [
                each.shortened(self._question, _BESIDE_TABLE_CHARS) for each in waiting if not each.is_table
            ]
            yield [*prose[:1], table], "unknown"
            waiting = [each for each in waiting if each != table]
        for batch in islice(_batches(waiting), READINGS - bool(table)):
            yield batch, promise
            if promise == "likely":
                promise = "unknown"
                # The passage is to the point and does not tell, so the text after it may.
                if after := finder.following(passages[0]):
                    yield list(excerpts_of(corpus, [passages[0], after], self._question)), promise


def _batches(waiting: list[Excerpt]) -> Iterator[list[Excerpt]]:
    """As many excerpts at a time as are read at once."""
    while waiting:
        batch = [waiting.pop(0)]
        while waiting and sum(len(str(each)) for each in (*batch, waiting[0])) <= READING_CHARS:
            batch.append(waiting.pop(0))
        yield batch
