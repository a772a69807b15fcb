"""A small model answers by writing a query."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rlm.models.protocol import Message, Request
from rlm.prompts import render
from rlm.run.schema import mismatch
from rlm.small.candidates import Candidate, unopposed
from rlm.small.query.doubts import doubts_about
from rlm.small.query.mend import mended
from rlm.small.query.parsed import Query
from rlm.small.query.program import program, schema_columns
from rlm.small.query.rows import second_opinion
from rlm.small.query.sources import TableSource
from rlm.small.query.text_sources import LINE_TABLE
from rlm.small.query.view import View
from rlm.small.trials import Trials

WAY = "query"
_QUERY = re.compile(
    r"(?is)(?:^|```(?:sql\w*)?)\s*(?P<plot>PLOT\s+)?(?P<query>(?:SELECT|WITH)\b.*?)\s*(?:;\s*$|```|\n\n|\Z)",
    re.MULTILINE,
)
# How much more of the tables a model is shown before it may say that they lack something.
_WIDER = 2.5


class QueryWriter:
    def __init__(self, trials: Trials, sources: Sequence[TableSource]) -> None:
        self._trials, self._job, self._sources = trials, trials.job, sources
        self._earlier = self._job.conversation.queries[-1:]
        self._gathered = "".join(source.gathered for source in sources)
        self._is_first, self._has_labelled = True, False
        self._is_yes_or_no = False
        self._first_query: Query | None = None
        self._view = self._view_with(room=1)

    def _view_with(self, room: float) -> View:
        """A follow-up is shown the tables of the question before it too."""
        return View(self._sources, self._job.question, room, [asked for asked, _ in self._earlier])

    @property
    def request(self) -> Request:
        """A follow-up comes after the question before it."""
        # The prompt for gathered figures describes their table.
        tables = "" if self._gathered else self._view.tables
        turns: list[Message] = []
        for asked, reply in self._earlier:
            turns += [_case(tables, "", asked, None), {"role": "assistant", "content": reply}]
        case = _case("" if turns else tables, self._view.found, self._job.question, self._job.schema)
        return self._trials.request(self._examples(), [*turns, case])

    def _examples(self) -> str:
        """A small model copies the shapes of its examples, so it gets those for its kind of data."""
        if self._gathered:
            return "gathered"
        if self._is_yes_or_no:
            return "query_yes_or_no"
        shown = self._view.shown
        if shown[0].code or shown[0].is_example:
            return "query_lines" if any(each.name == LINE_TABLE for each in shown) else "query_text"
        return "query_logs" if self._view.shows_log else "query_tables"

    def first(self) -> Candidate:
        return self._trials.first(WAY, self.request, self._candidate)

    def rounds(self) -> Iterator[list[Candidate]]:
        """The queries and then, for a caller that finds too few agreeing, other grounds for one of them."""
        # The examples for logs have enough such questions, and their shapes fit a log better.
        if not self._view.shows_log and self._asks_yes_or_no():
            self._is_yes_or_no = True
            yield self.candidates()
            return
        queries = self.candidates()
        yield queries
        # Of other tables, queries fail where the question is hard. Of a log, by mixing up kinds of message.
        if self._view.shows_log and self._trials.uses("unopposed"):
            yield unopposed(queries)
        if self._trials.uses("rows"):
            yield second_opinion(self._trials, self._view, queries)

    def _asks_yes_or_no(self) -> bool:
        """Among other examples, a small model answers such a question with rows or a count."""
        if not self._trials.uses("yes_or_no"):
            return False
        if schema := self._job.schema:
            return schema.get("type") == "boolean"
        return self._trials.choose("yes_or_no", self._job.question, ["Yes", "It"])["Yes"] > 0.5

    def candidates(self) -> list[Candidate]:
        trials = self._trials
        first = self.first()
        if first.is_absent and not self._view.is_whole:
            shown = self.request
            self._view = self._view_with(_WIDER)
            if self.request != shown:
                first = self.first()
        self._is_first = False
        if trials.is_sure(first) or (self._has_labelled and not first.fault):
            return [first]
        queries = [first, *trials.samples(WAY, self.request, self._candidate)]
        if first.is_absent and 2 * sum(each.is_absent for each in queries) > len(queries):
            # A query for what is not there is bound to fail. That is no vote against "not there".
            return [each for each in queries if not each.fault]
        return queries

    def _candidate(self, reply: str) -> Candidate:
        candidate = Candidate(WAY, reply)
        unshown = (
            [] if self._view.is_whole else ["The model was shown only a part of the columns or messages."]
        )
        if not (written := _QUERY.search(reply)):
            if re.search(r"\bNONE\b", reply):
                candidate.is_absent, candidate.warnings = True, unshown
                candidate.method = "found nothing of the kind among the tables' columns"
            else:
                candidate.fault = "The reply holds no query."
            return candidate
        try:
            query = mended(written["query"], self._view, self._trials.uses("checks"))
            if query.missing:
                if self._view.is_whole and all(self._view.question.fit(name) == 1 for name in query.missing):
                    # The model looked for the very thing that the question names, and no column holds it.
                    candidate.is_absent, candidate.method = True, f"found no column for {query.missing[0]}"
                    return candidate
                raise ValueError(f"there is no {query.missing[0]} in the tables")
            query = self._as_first(query)
            # Labelling takes minutes, which is too long to do for each sample.
            if query.labelling and not self._is_first:
                raise ValueError("only the first query may have items labelled")
            self._has_labelled = bool(query.labelling)
            code = program(query, bool(written["plot"]), self._job.question, self._job.schema)
        except ValueError as error:
            candidate.fault = f"{str(error)[0].upper()}{str(error)[1:]}."
            return candidate
        candidate.method = f"{query.method}, over {self._gathered}" if self._gathered else query.method
        self._trials.run(candidate, code)
        candidate.fault = candidate.fault or self._fault(candidate, query)
        candidate.doubts = doubts_about(query, self._view)
        candidate.warnings = [f"No row has {condition}." for condition in query.unmatched]
        return candidate

    def _as_first(self, query: Query) -> Query:
        """If the first query asks whether some rows exist, one that lists or counts them says the same."""
        if self._is_first:
            self._first_query = query
        if not (first := self._first_query):
            return query
        is_same = first.asks_for_any_row and first.rows_sought and first.rows_sought == query.rows_sought
        return first if is_same and not query.is_yes_or_no else query

    def _fault(self, candidate: Candidate, query: Query) -> str | None:
        value = candidate.value
        is_nothing = (
            value is None or value == [] or (isinstance(value, list) and all(each is None for each in value))
        )
        # A count of 0 from a text that stands in no cell mostly comes from the text, not from the data.
        if (is_nothing or value == 0) and (
            unknown := [each for each in query.unmatched if each not in query.ruled_out]
        ):
            return f"No row has {unknown[0]}."
        if is_nothing:
            return "The query finds nothing."
        if self._is_yes_or_no and not isinstance(value, bool):
            return "The query gives no yes or no."
        if wrong_shape := mismatch(value, self._job.schema, self._job.schema_class):
            return f"The result does not meet the schema: {wrong_shape}."
        return None


def _case(tables: str, found: str, question: str, schema: Mapping[str, Any] | None) -> Message:
    text = render(
        "small/query_case", tables=tables, found=found, question=question, columns=schema_columns(schema)
    )
    return {"role": "user", "content": text}
