"""Queries each side's figure as a question of its own."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from rlm.job.job import Conversation
from rlm.small.candidates import Candidate, representative, vote_among
from rlm.small.comparing.plan import Side
from rlm.small.query.parsed import Query
from rlm.small.query.tables.sources import TableSource
from rlm.small.query.writer import QueryWriter
from rlm.small.trials import Trials
from rlm_tools.tables.operations.currencies import currency_column, mixed_currencies

_NUMBER = {"type": "number"}


class Figure(NamedTuple):
    name: str
    value: float
    query: Query
    warnings: list[str]

    def __str__(self) -> str:
        return f"{self.name} ({round(self.value, 4):,})"


def figures_of(trials: Trials, tables: Sequence[TableSource], sides: Sequence[Side]) -> list[Figure]:
    """Raises ValueError if one has none. The others follow up the first, so that their queries are alike."""
    figures: list[Figure] = []
    conversation = trials.job.conversation
    for side in sides:
        found = _agreed(trials.about(side.question, _NUMBER, conversation), tables)
        if not found or not found.query or not isinstance(found.value, int | float):
            raise ValueError(f'No figure was found for "{side.name}".')
        if not figures:
            conversation = Conversation(
                exchanges=[(side.question, None)], queries={side.question: found.reply}
            )
        warnings = [*found.warnings, *found.doubts, *_currency_warnings(found.query)]
        figures.append(Figure(side.name, found.value, found.query, warnings))
    if len({figure.query.text for figure in figures}) < len(figures):
        raise ValueError("The query is the same for two of the things compared.")
    return figures


def _agreed(trials: Trials, tables: Sequence[TableSource]) -> Candidate | None:
    # Labelling takes minutes, which is too long to do for each side.
    rounds = QueryWriter(trials, tables, may_label=False).rounds()
    for vote in filter(None, map(vote_among, rounds)):
        if vote.share >= trials.job.caller.profile.agreement:
            leader = representative(vote.group)
            return None if leader.hold_reason or leader.ends_in_tie else leader
    return None


def _currency_warnings(query: Query) -> Iterator[str]:
    """A query warns if its own rows mix currencies, but each side may have just one, and another one."""
    used = [field.header for _, field in query.refs.values()]
    for source, field in query.refs.values():
        store = source.store
        currency = currency_column(store, field.header, used)
        if currency and mixed_currencies(store, field.header, currency, range(len(store.lines()))):
            yield f'The table has more than one "{currency}". The figures are compared as they stand.'


def are_alike(figures: Sequence[Figure]) -> bool:
    """Whether the queries measure in the same way, unlike a count and a sum."""
    return len({_aggregates(figure.query) for figure in figures}) == 1


def _aggregates(query: Query) -> frozenset[str]:
    return frozenset(each.key for each in query.tree.find_all(exp.AggFunc))


def as_in_files(figures: Sequence[Figure]) -> list[Figure]:
    """The figures, each named by the cell that only its query seeks, if there is one."""
    sought = [_cells_sought(figure.query) for figure in figures]
    own = [cells - set.intersection(*sought) for cells in sought]
    if any(len(cells) != 1 for cells in own) or len(set.union(*own)) < len(figures):
        return list(figures)
    return [figure._replace(name=cell) for figure, [cell] in zip(figures, own, strict=True)]


def _cells_sought(query: Query) -> set[str]:
    return {
        test.expression.name
        for test in query.tree.find_all(exp.EQ)
        if test.expression.is_string and (ref := query.ref_of(test.this)) and ref.field.type == "text"
    }
