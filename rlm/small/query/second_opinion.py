"""A second opinion where queries disagree: the model reads the rows of a small table itself.

Samples of one prompt share their mistakes. A reading makes other ones, so a result that both reach is mostly
right.
"""

import re
from collections.abc import Sequence
from functools import partial

from pydantic import JsonValue

from rlm.small.candidates import Candidate, warn_of_few
from rlm.small.query.tables.sources import Field, TableSource
from rlm.small.query.tables.view import View
from rlm.small.trials import Trials
from rlm_tools.results.found import clip
from rlm_tools.text.tokens import count_tokens
from rlm_tools.text.words import words
from rlm_tools.values.cell_numbers import read_number

WAY = "rows"
MOST_ROWS = 60
# Tokens for a table with all its columns, and with only those that bear on the question.
WHOLE_TOKENS = 350
NARROWED_TOKENS = 750
# From this probability on, a cell that the model has read stands without a query.
SURE_OF_CELL = 0.75
_CELL_CHARS = 48
_LARGEST_BYTES = 100_000


def second_opinion(trials: Trials, view: View, queries: Sequence[Candidate]) -> list[Candidate]:
    """The candidates to vote on again. Empty if there is no table to read whole."""
    # Asked for what a table lacks, a reader takes the nearest column, just as a wrong query does.
    is_doubtful = queries[0].is_absent or sum(query.is_absent for query in queries) > 1
    if is_doubtful or not (shown := _shown_rows(view, queries)):
        return []
    request = trials.reading_request(WAY, [shown])
    read = trials.first(WAY, request, partial(_candidate, trials, view.shown[0]))
    if confirmed := _confirmed(queries, read.reply):
        warn_of_few(confirmed, queries, "The model also read it from the rows.")
        return confirmed
    has_result = any(not query.fault or query.is_misfit for query in queries)
    if not has_result and not trials.job.schema and (read.probability or 0) >= SURE_OF_CELL:
        return [read]
    return [*queries, read]


def _confirmed(queries: Sequence[Candidate], reply: str) -> list[Candidate]:
    """The queries whose result the model has also read from the rows."""
    results = [query for query in queries if not query.fault]
    # Two wrong counts agree by chance far more often than two wrong names.
    trusted = [query for query in results if isinstance(query.value, str) or not query.doubts]
    agreeing = [query for query in trusted if _says(reply, query.value)]
    # Of four samples that all differ, one may well agree with the reading by chance.
    is_lone_sample = len(agreeing) == 1 and agreeing[0] is not queries[0]
    return [] if is_lone_sample else agreeing


def _shown_rows(view: View, queries: Sequence[Candidate]) -> str | None:
    if len(view.shown) != 1:
        return None
    [source] = view.shown
    store = source.store
    if source.templates or store.info.size > _LARGEST_BYTES or len(store.lines()) > MOST_ROWS:
        return None
    fields = list(source.fields.values())
    if count_tokens(whole := _as_text(fields)) <= WHOLE_TOKENS:
        return whole
    written = " ".join(query.reply for query in queries)
    used = [
        field
        for field in fields
        if view.question.shared(field.header) or re.search(rf"(?i)\b{re.escape(field.name)}\b", written)
    ]
    narrowed = _as_text(used)
    return narrowed if used and count_tokens(narrowed) <= NARROWED_TOKENS else None


def _as_text(fields: Sequence[Field]) -> str:
    columns = [[field.header, *field.column.cells] for field in fields]
    return "\n".join(
        " | ".join(clip(" ".join(cell.split()), width=_CELL_CHARS) for cell in row)
        for row in zip(*columns, strict=True)
    )


def _candidate(trials: Trials, source: TableSource, reply: str) -> Candidate:
    """Only a cell of text is an answer by itself, since a figure that stands in a cell may be a miscount."""
    places = [
        (cell, line)
        for field in source.fields.values()
        if field.type != "number"
        for cell, line in zip(field.column.cells, source.store.lines(), strict=True)
        if words(reply) and words(cell) == words(reply)
    ]
    if not places or read_number(reply):
        return Candidate(WAY, reply, fault="The reply is no text that stands in a cell.")
    candidate = Candidate(WAY, reply, method="read from the rows of the table")
    candidate.warnings.append("No query gave this result. The model read it from the rows.")
    return trials.run(candidate, f"FINAL({places[0][0]!r}, cite={sorted({line for _, line in places})})")


def _says(reply: str, value: JsonValue) -> bool:
    """Whether the reply names the value, or each of a list's values and no more."""
    if not isinstance(value, list):
        # It may show its working, as in 25 - 15 = 10.
        return _names(reply.rpartition("=")[2], value)
    parts = reply.split(";")
    is_complete = all(any(_names(part, each) for part in parts) for each in value)
    return is_complete and all(any(_names(part, each) for each in value) for part in parts)


def _names(text: str, value: JsonValue) -> bool:
    # A yes or a no would agree half the time by chance.
    if isinstance(value, bool):
        return False
    if number := read_number(text.strip()):
        is_figure = isinstance(value, int | float) and round(value, 2) == round(number.value, 2)
        return is_figure or value == text.strip()
    # A reader gives a surname for a name, and saw only the start of a long cell.
    return isinstance(value, str) and bool(words(text)) and set(words(text)) <= set(words(value))
