"""Plans a comparison, gets its figures, checks them against the question and runs the arithmetic."""

from collections.abc import Sequence

from rlm.small.candidates import Candidate
from rlm.small.comparing.arithmetic import Arithmetic, amount, cell_for, extreme, query_for
from rlm.small.comparing.direction import direction_of_amount, direction_of_choice
from rlm.small.comparing.plan import Plan, plan_for
from rlm.small.comparing.sides import Figure, are_alike, as_in_files, figures_of
from rlm.small.follow_ups import with_subject
from rlm.small.query.tables.sources import TableSource
from rlm.small.query.tables.view import View
from rlm.small.trials import Trials

WAY = "comparison"


def comparison(trials: Trials, tables: Sequence[TableSource]) -> list[Candidate]:
    """One candidate, or none if the question is no comparison of things that it names."""
    job = trials.job
    if not (trials.uses("comparisons") and trials.uses("answer_kind")) or with_subject(job) != job.question:
        return []
    view = View(tables, job.question)
    if not (plan := plan_for(trials, view)):
        return []
    reply = "\n".join(f"{side.name}: {side.question}" for side in plan.sides)
    return [trials.keep(WAY, reply, lambda text: _candidate(trials, view, plan, text))]


def _candidate(trials: Trials, view: View, plan: Plan, reply: str) -> Candidate:
    try:
        arithmetic = _arithmetic(trials, view, plan)
    except ValueError as error:
        return Candidate(WAY, reply, fault=str(error))
    queries = "; ".join(figure.query.method for figure in arithmetic.figures)
    candidate = Candidate(
        WAY, reply, method=f"{arithmetic.method}: {queries}", restated=query_for(arithmetic)
    )
    trials.run(candidate, cell_for(arithmetic))
    trials.check_schema(candidate)
    warnings = [*(each for figure in arithmetic.figures for each in figure.warnings), *arithmetic.warnings]
    candidate.warnings, candidate.hold_reason = list(dict.fromkeys(warnings)), arithmetic.hold_reason
    return candidate


def _arithmetic(trials: Trials, view: View, plan: Plan) -> Arithmetic:
    """Raises ValueError, with the reason, if the figures cannot be compared as planned."""
    planned = figures_of(trials, view.all_sources, plan.sides)
    figures = _in_order_named(planned, trials.job.question)
    if plan.wanted == "ratio" and figures != planned:
        raise ValueError("It is not clear which figure is to be divided by which.")
    if not are_alike(figures):
        raise ValueError("The queries measure the things compared in different ways.")
    measure = figures[0].query.selected[0].sql("sqlite")
    if plan.wanted == "either":
        figures = as_in_files(figures)
        return extreme(direction_of_choice(trials, measure, [figure.name for figure in figures]), figures)
    direction = "neither" if plan.wanted == "ratio" else direction_of_amount(trials, measure)
    return amount(plan.wanted, direction, figures, plan.decimals)


def _in_order_named(figures: list[Figure], question: str) -> list[Figure]:
    """As in the question, if it has all their names. The first is what the second is the measure for."""
    places = [question.casefold().find(figure.name.casefold()) for figure in figures]
    if -1 in places or len(set(places)) < len(places):
        return figures
    return [figures[places.index(place)] for place in sorted(places)]
