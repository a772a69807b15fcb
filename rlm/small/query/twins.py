"""Tables with the same columns, such as a sheet for each shop: a query may read too few, or too many."""

from rlm.small.candidates import Candidate
from rlm.small.query.parsed import Query
from rlm.small.query.program import sql_call
from rlm.small.query.tables.sources import TableSource
from rlm.small.query.tables.view import View
from rlm.small.trials import Trials
from rlm_tools.results.found import clip
from rlm_tools.tables.store import Joined

_TRIED_TWINS = 5


def twin_with_other_result(trials: Trials, query: Query, view: View) -> str | None:
    """A reason to hold back, if a table that the model was not shown fits as well and answers otherwise."""
    if query.labelling or any(source.is_derived for source in query.sources):
        return None
    for source in query.sources:
        for twin in _hidden_twins(source, view)[:_TRIED_TWINS]:
            swapped = sql_call(query.text, {source.name: f"table({twin.store.info.name!r})"})
            own = sql_call(query.text, {})
            code = f"FINAL({swapped}.value() not in (None, 0, [], {own}.value()))"
            if trials.run(Candidate("twin", ""), code).value is True:
                tables = f"The tables {source.name} and {twin.name} have the same columns"
                return f"{tables} and give different results. Say which one is meant."
    return None


def _hidden_twins(source: TableSource, view: View) -> list[TableSource]:
    def named(table: TableSource) -> set[str]:
        return view.question.shared(f"{table.name} {table.store.info.title}")

    return [
        other
        for other in view.sources
        if other not in view.shown
        and not other.is_derived
        and other.fields.keys() == source.fields.keys()
        and named(source) <= named(other)
    ]


def sheets_counted_together(query: Query) -> list[str]:
    """A warning, since only their names tell two shops from a plan and its outcome."""
    if any(field.name == "sheet" for _, field in query.refs.values()):
        return []
    stores = [source.store for source in query.sources]
    joined = [store for store in stores if isinstance(store, Joined) and store.may_be_unrelated]
    sheets = ", ".join(part.info.sheet for store in joined for part in store.parts)
    return [f"These sheets were counted together: {clip(sheets, width=120)}."] if sheets else []
