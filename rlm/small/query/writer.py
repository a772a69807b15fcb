"""Asks a small model for queries: with which tables and examples, and how many."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from rlm.models.protocol import Request
from rlm.prompts import render
from rlm.small.candidates import (
    Candidate,
    agree,
    doubt_if_opposed,
    majority_with_first,
    majority_without_rival,
    unopposed,
)
from rlm.small.follow_ups import earlier_questions, with_subject
from rlm.small.query.answer_kinds import ONE_FIGURE, AnswerKind, asks_for_share, grammar_for, kind_asked
from rlm.small.query.doubts import unasked_ids
from rlm.small.query.interpreter import WAY, QueryInterpreter
from rlm.small.query.labels import asks_for_labels
from rlm.small.query.parsed import Query
from rlm.small.query.program import schema_columns
from rlm.small.query.second_opinion import second_opinion
from rlm.small.query.tables.meaning import ranks_by_meaning
from rlm.small.query.tables.sources import TableSource
from rlm.small.query.tables.text_sources import LINE_TABLE
from rlm.small.query.tables.view import View
from rlm.small.trials import SURE, Trials

# How much more of the tables a model is shown before it may say that they lack something, or once a
# query over some of them has failed.
_WIDER = 2.5
# A model also says that the tables lack something where it knows no query for it, but less surely.
SURE_OF_ABSENCE = 0.7


class QueryWriter:
    def __init__(self, trials: Trials, sources: Sequence[TableSource], may_label: bool = True) -> None:
        self._trials, self._job, self._sources = trials, trials.job, sources
        self._may_label = may_label
        self._earlier = earlier_questions(self._job)
        self._is_follow_up = with_subject(self._job) != self._job.question
        self._view = self._view_with(room=1)
        self._kind: AnswerKind | None = None
        self._is_share = self._hears_runners_up = False

    def rounds(self) -> Iterator[list[Candidate]]:
        """The queries, then the weaker majorities among them, for a caller that finds too few agreeing."""
        self._kind = kind_asked(self._trials)
        self._is_share = not self._is_follow_up and asks_for_share(self._trials, self._kind)
        may_be_sure = self._trials.uses("shortcut")
        self._hears_runners_up = may_be_sure and self._trials.uses("runner_up") and not self._view.shows_log
        queries = self.candidates()
        # Here a dissenting query is mostly a slip. Of other tables, it shows that the question is hard.
        slips_are_usual = self._view.shows_log or self._view.shows_data_set or bool(self._view.keys)
        if self._trials.uses("rival") and not slips_are_usual:
            doubt_if_opposed(queries)
        yield queries
        if self._trials.uses("unopposed"):
            yield from self._majorities(queries, slips_are_usual)
        if self._trials.uses("rows") and not self._asks_yes_or_no_of_table:
            yield second_opinion(self._trials, self._view, queries)
        lists_rows = any(each.is_misfit and isinstance(each.value, list) for each in queries)
        if self._sure_kind == "number" and lists_rows and self._trials.uses("grammar"):
            yield self._aggregates()

    def _aggregates(self) -> list[Candidate]:
        """Further queries that must give one figure. A model often picks the rows and forgets the sum."""
        request = replace(self.request(), grammar=ONE_FIGURE, runners_up_from=None)
        interpret = self._interpreter().candidate
        return [self._trials.first(WAY, request, interpret), *self._trials.samples(WAY, request, interpret)]

    def _majorities(self, queries: list[Candidate], slips_are_usual: bool) -> Iterator[list[Candidate]]:
        """Three of five that may stand. Seldom for a yes or a no, on which wrong queries agree by chance."""
        if self._view.shows_long_table:
            yield majority_without_rival(queries)
        if slips_are_usual and not self._asks_yes_or_no_of_table:
            yield unopposed(queries)
        if self._view.shows_log and not isinstance(queries[0].value, bool):
            yield majority_with_first(queries)

    @property
    def _asks_yes_or_no_of_table(self) -> bool:
        return self._kind == "yes or no" and not self._view.shows_log

    def first(self) -> Candidate:
        return self._first(self.request(), self._interpreter())

    def candidates(self) -> list[Candidate]:
        trials, request = self._trials, self.request()
        interpreter = self._interpreter()
        first = self._first(request, interpreter)
        if self._is_share and first.fault:  # Then it may be no share after all, but an average.
            self._is_share = False
            return self.candidates()
        if self._needs_wider_view(first, interpreter.first_query):
            self._view = self._view_with(_WIDER)
            interpreter = self._interpreter()
            if (wider := self.request()) != request:
                request, first = wider, self._first(wider, interpreter)
        has_labelled = interpreter.first_query and interpreter.first_query.labelling
        is_sure = trials.is_sure(first, SURE_OF_ABSENCE if first.is_absent else SURE)
        if is_sure and not (has_labelled or first.is_absent):
            self._hold_if_rivalled(first, request, interpreter)
        if is_sure or (has_labelled and not first.fault):
            return [first]
        queries = [first, *trials.samples(WAY, request, interpreter.candidate)]
        if first.is_absent and 2 * sum(each.is_absent for each in queries) > len(queries):
            # A query that names a column which is not there is no vote against "not there".
            return [each for each in queries if not each.seeks_missing]
        return queries

    def _hold_if_rivalled(self, first: Candidate, request: Request, interpreter: QueryInterpreter) -> None:
        """A sure query is wrong four times in ten if a sound runner-up gives another result."""
        for reply in self._trials.first_reply(WAY, request).others:
            other = self._trials.keep(WAY, reply, interpreter.candidate)
            if other.is_clean and not other.is_absent and not agree(first, other):
                first.hold_reason = "The model's next likeliest query gives another result."
                return

    def _first(self, request: Request, interpreter: QueryInterpreter) -> Candidate:
        """Labelling can take minutes. Unless the model is sure of it, half the samples must want it too."""
        reply = self._trials.first_reply(WAY, request)
        if asks_for_labels(reply.text) and not self._may_label:
            return self._trials.first(WAY, request, interpreter.candidate)
        if asks_for_labels(reply.text) and (reply.probability or 0) < SURE:
            samples = self._trials.sampled_replies(WAY, request)
            if 2 * sum(map(asks_for_labels, samples)) < len(samples):
                fault = "Most queries did not ask for labels."
                return self._trials.first(WAY, request, lambda text: Candidate(WAY, text, fault=fault))
        return self._trials.first(WAY, request, partial(interpreter.candidate, is_first=True))

    def _needs_wider_view(self, first: Candidate, query: Query | None) -> bool:
        """Whether the first reply may have gone wrong for want of a table or a column that was not shown."""
        has_made_up_id = query is not None and any(unasked_ids(query, self._view))
        if (first.fault or has_made_up_id) and self._view.hides_joined_table:
            return True
        return first.is_absent and not self._view.is_whole

    def request(self) -> Request:
        """A follow-up comes after the question before it, and after its query if one stood."""
        view = self._view
        # The prompt for gathered figures describes their usual table. The title says how this one differs.
        tables = view.shown[0].store.info.title if view.shown[0].gathered else view.tables
        turns: list[str] = []
        found = view.found
        if self._earlier and (reply := self._job.conversation.queries.get(self._earlier[-1])):
            turns = [query_case(tables, self._earlier[-1]), reply]
        elif self._is_follow_up:
            found = f"-- Asked before: {' '.join(self._earlier[-1].split())}\n{found}".strip()
        columns = schema_columns(self._job.schema)
        turns.append(query_case("" if turns else tables, self._job.question, found, columns))
        examples = "query_share" if self._is_share else _examples_for(view, self._kind, self._is_follow_up)
        request = self._trials.request(examples, *turns)
        # Most examples for logs count something. Other tables gain nothing from the grammar.
        if view.shows_log and self._trials.uses("grammar"):
            return replace(request, grammar=grammar_for(self._sure_kind))
        return replace(request, runners_up_from=SURE) if self._hears_runners_up else request

    @property
    def _sure_kind(self) -> AnswerKind | None:
        """None for a follow-up, unless it is a yes or no: "who was that?" may follow "how much?"."""
        return None if self._is_follow_up and self._kind != "yes or no" else self._kind

    def _interpreter(self) -> QueryInterpreter:
        return QueryInterpreter(self._trials, self._view, self._sure_kind)

    def _view_with(self, room: float) -> View:
        """A follow-up is shown the tables of the question before it too."""
        by_meaning = partial(ranks_by_meaning, self._trials)
        return View(self._sources, self._job.question, room, self._earlier, by_meaning)


def _examples_for(view: View, kind: AnswerKind | None, is_follow_up: bool) -> str:
    """A small model copies the shapes of its examples, so it gets those for its kind of data and answer."""
    main = view.shown[0]
    if kind == "yes or no" and not view.shows_log:
        return "query_yes_or_no"
    if main.gathered:
        return "gathered_wider" if main.store.info.title else "gathered"
    if main.transposed_from:
        return "query_periods"
    if main.is_derived:
        return "query_lines" if any(each.name == LINE_TABLE for each in view.shown) else "query_text"
    if view.shows_data_set and main.is_ledger:
        return "query_ledger_number" if kind == "number" else "query_ledger"
    # After the examples for data sets, the model takes "and Oslo?" for something that the table lacks.
    if view.shows_data_set and not is_follow_up:
        return "query_data"
    return "query_logs" if view.shows_log else "query_tables"


def query_case(tables: str, question: str, found: str = "", columns: Sequence[str] = ()) -> str:
    return render("small/query_case", tables=tables, found=found, question=question, columns=columns)
