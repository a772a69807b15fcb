"""Makes a candidate of a model's reply: finds the query in it, mends it, runs it and checks the result."""

import re
from collections.abc import Iterator
from functools import cache, partial

from pydantic import JsonValue

from rlm.small.candidates import Candidate
from rlm.small.follow_ups import earlier_questions, with_subject
from rlm.small.matching import stems
from rlm.small.query.answer_kinds import AnswerKind, misfit, select_name_alone
from rlm.small.query.by_period import other_scale
from rlm.small.query.doubts import currency_warnings, doubts_about, doubts_about_absence, rows_or_values
from rlm.small.query.labels import asks_for_labels
from rlm.small.query.mend import mended
from rlm.small.query.mends.exclusive_conditions import meet_in_different_rows, needs_both
from rlm.small.query.parsed import Query, clauses_of
from rlm.small.query.program import program
from rlm.small.query.shares import share_in
from rlm.small.query.synonyms import column_meant
from rlm.small.query.tables.view import View
from rlm.small.query.twins import check_twins
from rlm.small.trials import Trials

WAY = "query"
_QUERY = re.compile(
    r"(?is)(?:^|```(?:sql\w*)?)\s*(?P<plot>PLOT\s+)?(?P<query>(?:SELECT|WITH)\b.*?)\s*(?:;\s*$|```|\n\n|\Z)",
    re.MULTILINE,
)


class QueryInterpreter:
    """For the replies to one prompt. `first_query` is that of the model's first choice, once it is known."""

    def __init__(self, trials: Trials, view: View, kind: AnswerKind | None) -> None:
        self._trials, self._job, self._view = trials, trials.job, view
        self._kind = kind
        self._synonym = cache(partial(column_meant, trials, view))
        self._counted = cache(partial(trials.ask, "counted", trials.job.question))
        self.first_query: Query | None = None

    def candidate(self, reply: str, is_first: bool = False) -> Candidate:
        written = _QUERY.search(reply)
        try:
            query = share_in(reply, self._mended) or (written and self._mended(written["query"]))
            if not query:
                return self._without_query(reply)
            if query.missing:
                return self._with_missing_names(reply, query.missing)
            query = self._to_run(query, is_first)
            is_chart = bool(written and written["plot"]) and self._kind != "number"
            code = program(query, is_chart, self._labelling_task(), self._job.schema)
        except ValueError as error:
            return Candidate(WAY, reply, fault=f"{str(error)[0].upper()}{str(error)[1:]}.")
        return self._run(reply, query, code)

    def _mended(self, text: str) -> Query:
        return mended(text, self._view, self._trials.uses("checks"), self._synonym)

    def _to_run(self, query: Query, is_first: bool) -> Query:
        """The query as fitted to the question, or the first one if it only restates that."""
        select_name_alone(query, self._kind)
        if self._trials.uses("checks"):
            meet_in_different_rows(query, partial(needs_both, self._trials))
        if is_first:
            self.first_query = query
        elif self.first_query and query.restates(self.first_query):
            return self.first_query
        elif query.labelling:
            # Labelling takes minutes, which is too long to do for each sample.
            raise ValueError("only the first query may have items labelled")
        return query

    def _run(self, reply: str, query: Query, code: str) -> Candidate:
        gathered = "".join(source.gathered for source in query.sources)
        method = f"{query.method}, over {gathered}" if gathered else query.method
        candidate = self._trials.run(Candidate(WAY, reply, query=query, method=method), code)
        candidate.fault = candidate.fault or self._fault(candidate.value, query)
        if not candidate.fault and (amiss := misfit(self._kind, candidate.value, query)):
            candidate.fault, candidate.is_misfit = amiss, True
        self._trials.check_schema(candidate)
        candidate.hold_reason = other_scale(query, self._job.question)
        candidate.hold_reason = candidate.hold_reason or rows_or_values(query, self._view, self._counted)
        candidate.doubts = doubts_about(query, self._view)
        candidate.warnings = [*(f"No row has {each}." for each in query.unmatched), *query.assumptions]
        # The `sql` tool looks for mixed currencies only outside subqueries.
        if clauses_of(query.tree) == {"expressions"}:
            candidate.warnings += dict.fromkeys(currency_warnings(query))
        if not candidate.fault:
            check_twins(candidate, query, self._view, self._trials)
        return candidate

    def _labelling_task(self) -> str:
        """After a question that had items labelled, "and in March?" says nothing of what to judge."""
        queries = self._job.conversation.queries
        had_labels = any(asks_for_labels(queries.get(asked, "")) for asked in earlier_questions(self._job))
        return with_subject(self._job) if had_labels else self._job.question

    def _without_query(self, reply: str) -> Candidate:
        if not re.search(r"\bNONE\b", reply):
            return Candidate(WAY, reply, fault="The reply holds no query.")
        method = "found nothing of the kind among the tables' columns"
        candidate = Candidate(WAY, reply, is_absent=True, method=method)
        if not self._view.is_whole:
            candidate.warnings.append("The model was shown only a part of the columns or messages.")
        return candidate

    def _with_missing_names(self, reply: str, names: list[str]) -> Candidate:
        """It is "not found" if the model saw all columns, and sought what the question names."""
        view = self._view
        is_cell = any(stems(match.text) == stems(name) for match in view.matches for name in names)
        if not view.is_whole or is_cell or any(view.question.fit(name) < 1 for name in names):
            return Candidate(WAY, reply, fault=f"There is no {names[0]} in the tables.", seeks_missing=True)
        doubts = doubts_about_absence(names[0], view)
        return Candidate(WAY, reply, is_absent=True, method=f"found no column for {names[0]}", doubts=doubts)

    def _fault(self, value: JsonValue, query: Query) -> str | None:
        cells = list(_cells(value))
        unknown = [each for each in query.unmatched if each not in query.ruled_out]
        # A count of 0 for a text that no cell has mostly means that the model chose the wrong text.
        if unknown and not any(cells):
            return f"No row has {unknown[0]}."
        if query.lacking and not any(cells):
            return f'The messages that the query picks have no "{query.lacking[0]}".'
        if all(each is None for each in cells):
            return "The query finds nothing."
        if query.echoes_condition and all(self._view.question.fit(str(each)) == 1 for each in cells):
            return "The query only gives back what the question names."
        if query.lists_unnamed_totals:
            return "The query lists totals, and does not say which is which."
        if self._kind == "yes or no" and not isinstance(value, bool):
            return "The query gives no yes or no."
        return None


def _cells(value: JsonValue) -> Iterator[JsonValue]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _cells(item)
    else:
        yield value
