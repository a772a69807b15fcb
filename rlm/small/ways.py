"""The ways that the files allow: a query, a reading, or gathering scattered figures. The model picks."""

from collections.abc import Iterator
from functools import cached_property

from rlm.models.protocol import Request
from rlm.small.candidates import Candidate, majority_with_first, unopposed
from rlm.small.comparing.comparison import comparison
from rlm.small.follow_ups import with_subject
from rlm.small.matching import Question
from rlm.small.query.by_period import Transposed, table_by_period
from rlm.small.query.tables.sources import TableSource, file_sources
from rlm.small.query.tables.text_sources import text_sources
from rlm.small.query.tables.view import View
from rlm.small.query.writer import QueryWriter, query_case
from rlm.small.reading.excerpts import Excerpt
from rlm.small.reading.plan import READING_CHARS, excerpt_sets
from rlm.small.reading.reader import Reader
from rlm.small.scattered.forms import Form, find_forms
from rlm.small.scattered.gathering import gathered
from rlm.small.trials import Trials
from rlm_tools.results.found import clip
from rlm_tools.tables.catalog import Catalog

# A kind of question with less than these odds is not tried.
LEAST_ODDS = 0.25
# Lower, since a reading that adds up the few members in its passages gives a wrong total.
LEAST_ODDS_OF_SERIES = 0.1


class Ways:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._job, self._corpus = trials, trials.job, trials.job.corpus
        self._question = Question(self._job.question)
        self._catalog = Catalog(self._corpus)
        self._tables = file_sources(self._catalog)

    def first_request(self) -> Request:
        if self._has_prose():
            return self._trials.request("question_kind", self._overview())
        return QueryWriter(self._trials, self._tables).request()

    def rounds(self) -> Iterator[list[Candidate]]:
        """The candidates of each way in turn. No model is called for a way until it is reached."""
        if not self._has_prose():
            yield from self._query_tables()
            return
        odds = self._trials.choose("question_kind", self._overview(), ["lookup", "tally"])
        if candidates := self._query_figures(self._forms_to_try(odds["tally"])):
            yield candidates
            # A query of the series can look up one figure too, but a reading would take a part for the total.
            if not candidates[0].is_absent:
                return
        may_be_tally = odds["tally"] > odds["lookup"]
        ways = {"lookup": self._read(may_be_tally), "tally": self._query_text()}
        likely = [kind for kind in sorted(odds, key=lambda kind: -odds[kind]) if odds[kind] >= LEAST_ODDS]
        for kind in likely:
            yield from ways[kind]
        # Only a reading can tell that the text holds no answer.
        tried = self._trials.tried
        lacks_result = any(each.is_absent for each in tried) or not any(each.cell for each in tried)
        if "lookup" not in likely and lacks_result:
            yield from ways["lookup"]
        if "tally" not in likely and self._is_about_periods:
            yield from self._rounds_of(self._transposed_queries)

    def _forms_to_try(self, tally_odds: float) -> list[Form]:
        """The recurring sentence forms whose figures the question may be about."""
        question = self._question
        forms = self._forms if tally_odds >= LEAST_ODDS else self._named_forms
        # A reading would answer with one member of a series, though the question names none.
        asks_of_series = any(form.has_most_of(question) and not form.has_name_in(question) for form in forms)
        return forms if asks_of_series or tally_odds >= LEAST_ODDS_OF_SERIES else []

    def _has_prose(self) -> bool:
        """Whether some file is more than rows."""
        records = {index for indexes in self._catalog.record_files for index in indexes}
        # Records with sentences in them may be articles, which have to be read.
        if records and any(
            field.holds_sentences for table in self._tables for field in table.fields.values()
        ):
            records = set()
        for index, source in enumerate(self._corpus.sources):
            stores = self._catalog.of(index)
            is_data = (
                source.kind not in ("text", "markdown")
                or source.tables
                or any(origin.sheet for origin in source.origins[:2])
            )
            is_rows = any(store.info.is_log or store.info.size >= len(source.data) for store in stores)
            if source.data and index not in records and not (stores and (is_data or is_rows)):
                return True
        return not self._tables

    @cached_property
    def _forms(self) -> list[Form]:
        return find_forms(self._corpus, self._question)

    @cached_property
    def _named_forms(self) -> list[Form]:
        question = self._question
        return [form for form in self._forms if form.shared_words(question) or form.has_name_in(question)]

    @cached_property
    def _text_tables(self) -> list[TableSource]:
        taken = {source.name for source in self._tables}
        return [source for source in text_sources(self._corpus) if source.name not in taken]

    def _overview(self) -> str:
        """What the files hold, in a few words."""
        own = {source.name: source.store for source in self._text_tables}
        parts = []
        if "lines" in own and not self._named_forms:
            lines = own["lines"].sample("text").cells
            parts.append(f"{len(lines)} lines such as: {clip(lines[1], width=60)}")
        if "headings" in own and len(titles := own["headings"].sample("heading").cells) > 4:
            parts.append(f"{len(titles)} headings like: {clip(titles[len(titles) // 2], width=30)}.")
        for table in View(self._tables, self._job.question).shown[:1]:
            names = clip(", ".join(table.store.names()), width=70)
            parts.append(f"a table of {len(table.store.lines())} rows: {names}.")
        for form in self._named_forms[:1]:
            parts.append(f"{len(form.members)} lines like: {clip(form.members[0].sentence, width=90)}")
        overview = f"Text with {' And '.join(parts)}" if parts else "Text."
        return query_case(overview, with_subject(self._job))

    def _query_figures(self, forms: list[Form]) -> list[Candidate]:
        options, candidates = gathered(self._trials, forms), []
        for table, warnings, hold_reason in options:
            writer = QueryWriter(self._trials, [table])
            # Of several, each gets one vote, so that the user is shown them all and can pick.
            for candidate in writer.candidates() if len(options) == 1 else [writer.first()]:
                candidate.warnings += warnings
                candidate.hold_reason = hold_reason
                candidates.append(candidate)
        return candidates

    def _query_tables(self) -> Iterator[list[Candidate]]:
        yield comparison(self._trials, self._tables)
        if self._is_about_periods and self._transposed_queries:
            yield from self._rounds_of(self._transposed_queries)
            return
        yield from QueryWriter(self._trials, self._tables).rounds()
        # The transposed table does not say what its figures measure, so it cannot speak against "not there".
        if not any(each.is_absent for each in self._trials.tried):
            yield from self._rounds_of(self._transposed_queries)

    @cached_property
    def _transposed(self) -> Transposed | None:
        return table_by_period(self._trials, self._tables)

    @property
    def _is_about_periods(self) -> bool:
        return bool(self._transposed and self._transposed.is_asked_for)

    @cached_property
    def _transposed_queries(self) -> list[Candidate]:
        """Empty unless the first gives a result, since the transposed table is only a part of the files."""
        if not self._transposed:
            return []
        queries = QueryWriter(self._trials, [self._transposed.source]).candidates()
        return [] if queries[0].is_absent or queries[0].fault else queries

    def _query_text(self) -> Iterator[list[Candidate]]:
        queries = self._transposed_queries if self._is_about_periods else []
        if not queries:
            queries = QueryWriter(self._trials, [*self._tables, *self._text_tables]).candidates()
        yield from self._rounds_of(queries)

    def _rounds_of(self, queries: list[Candidate]) -> Iterator[list[Candidate]]:
        yield queries
        # A query that finds nothing of the kind in a text's tables says nothing of the text.
        if self._trials.uses("unopposed"):
            yield unopposed(queries, absent_opposes=False)

    def _read(self, may_be_tally: bool) -> Iterator[list[Candidate]]:
        is_all_read = self._corpus.size <= READING_CHARS
        for excerpts, relevance in excerpt_sets(self._job):
            if queries := self._query_long_table(excerpts):
                yield from self._rounds_of(queries)
                # The table's few rows would mislead a reading, but the answer may be in the prose.
                if queries[0].cell and not queries[0].fault:
                    may_be_tally = True
                    continue
            reader = Reader(self._trials, excerpts, relevance, may_be_tally and not is_all_read)
            candidates = reader.candidates()
            yield candidates
            if self._trials.uses("unopposed") and candidates[0].is_calculation:
                yield majority_with_first(candidates)
            yield reader.common_words(candidates)
            if not candidates[0].is_absent and not candidates[0].fault:
                return

    def _query_long_table(self, excerpts: list[Excerpt]) -> list[Candidate]:
        """Query a table of which the excerpts show few rows. A reading would take those for all."""
        shown = {n for each in excerpts if each.is_partial for n, _ in each.lines}
        tables = [table for table in self._tables if shown and shown.intersection(table.store.lines())]
        return QueryWriter(self._trials, tables[:1]).candidates() if tables else []
