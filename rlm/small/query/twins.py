"""Tables with the same columns, such as a sheet for each shop: a query may read too few, or too many."""

from sqlglot import exp

from rlm.small.candidates import Candidate
from rlm.small.query.parsed import Query
from rlm.small.query.program import sql_call
from rlm.small.query.tables.sources import TableSource
from rlm.small.query.tables.view import View
from rlm.small.trials import Trials
from rlm_tools.results.found import clip
from rlm_tools.tables.store import Joined

_TRIED_TWINS = 5


def check_twins(candidate: Candidate, query: Query, view: View, trials: Trials) -> None:
    _check_counted_together(candidate, query, view)
    if query.labelling or any(source.is_derived for source in query.sources):
        return
    for source in query.sources:
        twins = [each for each in view.twins_of(source) if each not in query.sources]
        unnamed = [each for each in twins if _named(source, view) <= _named(each, view)]
        for twin in unnamed[:_TRIED_TWINS]:
            if not _answers_otherwise(trials, query, source, twin):
                continue
            fact = (
                f"The tables {source.name} and {twin.name} have the same columns, and give different results."
            )
            if twin in view.shown:
                candidate.doubts.append(fact)
            else:  # Then not even the model has chosen between them.
                candidate.hold_reason = f"{fact} Say which one is meant."
            return


def _named(table: TableSource, view: View) -> set[str]:
    return view.question.shared(f"{table.name} {table.store.info.title}")


def _answers_otherwise(trials: Trials, query: Query, source: TableSource, twin: TableSource) -> bool:
    """Whether the query finds something in `twin`, and not what it finds in `source`."""
    own = sql_call(query.text, {})
    swapped = sql_call(query.text, {source.name: f"table({twin.store.info.name!r})"})
    code = f"FINAL({swapped}.value() not in (None, 0, [], {own}.value()))"
    return trials.run(Candidate("twin", ""), code).value is True


def _check_counted_together(candidate: Candidate, query: Query, view: View) -> None:
    """Only their names tell three shops from three drafts."""
    tells_apart = any(field.names_parts for _, field in query.refs.values())
    if tells_apart or not query.tree.find(exp.AggFunc, exp.Order):
        return
    for store in (source.store for source in query.sources):
        if not (isinstance(store, Joined) and store.may_be_unrelated):
            continue
        named = {
            label: view.question.shared(label) - view.question.shared(query.text)
            for label in store.labels.values()
        }
        most, least = max(named, key=lambda label: len(named[label])), min(map(len, named.values()))
        if len(named[most]) > least:
            candidate.hold_reason = f'The query counts all tables together, and "{most}" may be meant.'
        else:
            candidate.warnings.append(
                f"These tables were counted together: {clip(', '.join(named), width=120)}."
            )
