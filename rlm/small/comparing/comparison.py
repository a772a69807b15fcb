"""Plans a comparison, gets its figures, checks them against the question and runs the arithmetic."""

from collections.abc import Sequence
from functools import cache, partial

from rlm.small.candidates import Candidate
from rlm.small.comparing.arithmetic import Arithmetic, amount, cell_for, extreme, query_for
from rlm.small.comparing.direction import direction_of_amount, direction_of_choice
from rlm.small.comparing.plan import Plan, comparison_wanted, plan_for
from rlm.small.comparing.sides import as_in_files, figures_of, warnings_about, with_dates
from rlm.small.follow_ups import with_subject
from rlm.small.matching import Question
from rlm.small.query.tables.sources import TableSource
from rlm.small.query.tables.view import View
from rlm.small.trials import Trials

WAY = "comparison"


def comparison(trials: Trials, tables: Sequence[TableSource]) -> list[Candidate]:
    """One candidate, or none if the question is no comparison of things that it names."""
    job = trials.job
    if not (trials.uses("comparisons") and trials.uses("answer_kind")) or with_subject(job) != job.question:
        return []
    view = cache(partial(View, tables, job.question))
    wanted = comparison_wanted(trials, view)
    if not wanted or not (plan := plan_for(trials, view(), wanted)):
        return []
    reply = "\n".join(f"{side.name}: {side.question}" for side in plan.sides)
    return [trials.keep(WAY, reply, partial(_candidate, trials, view(), plan))]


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
    candidate.warnings = [*warnings_about(arithmetic.figures), *arithmetic.warnings]
    candidate.hold_reason = arithmetic.hold_reason
    return candidate


def _arithmetic(trials: Trials, view: View, plan: Plan) -> Arithmetic:
    """Raises ValueError, with the reason, if the figures cannot be compared as planned."""
    is_reordered = not _is_in_order_named(plan, view.question)
    if is_reordered and plan.wanted in ("ratio", "percent difference"):
        raise ValueError("It is not clear which figure is the base.")
    figures = figures_of(trials, view.all_sources, plan.sides)
    measure = figures[0].query.selected[0].sql("sqlite")
    if plan.wanted == "either":
        figures = as_in_files(figures)
        return extreme(direction_of_choice(trials, measure, [figure.name for figure in figures]), figures)
    if plan.wanted in ("change", "percent change"):
        figures = with_dates(trials, figures)
    direction = "neither" if plan.wanted == "ratio" else direction_of_amount(trials, measure)
    if is_reordered and plan.wanted == "difference" and direction != "neither":
        # Then it is not known which of the two the question takes to be higher.
        low, high = sorted(figures, key=lambda figure: figure.value)
        gap = amount(plan.wanted, "neither", figures, plan.decimals)
        return gap._replace(warnings=[f"It is {high} that is higher than {low}."])
    return amount(plan.wanted, direction, figures, plan.decimals)


def _is_in_order_named(plan: Plan, question: Question) -> bool:
    """False if the model has put the sides in another order. It does so for a base that is named first."""
    asked = f" {' '.join(question.stems)} "
    places = [asked.find(f" {' '.join(Question(side.name).stems)} ") for side in plan.sides]
    return -1 in places or places == sorted(places)
