"""The model says which of a text's recurring figures are meant, and they become a table.

Shown several figures at once, a small model takes the first or the last. So it is asked narrow questions
about one line at a time.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from rlm.prompts import render
from rlm.small.matching import Question
from rlm.small.query.sources import TableSource
from rlm.small.scattered.forms import Form
from rlm.small.trials import Trials
from rlm_tools.results.found import clip
from rlm_tools.results.tool_use import record_nothing
from rlm_tools.tables.text_tables import TextTables

LEAST_SUBJECT_ODDS = 0.25
# The model leans far towards "fact". A plan is a figure with these odds of being one, and this many times
# those of the surest fact.
LEAST_PLAN_ODDS = 0.03
PLAN_LEAD = 3
SURE_OF_PLANS = 0.8
TRIED_SENTENCES = 3
_SENTENCE_CHARS = 200


class Series(NamedTuple):
    """The figures at one place of a form."""

    form: Form
    place: int


def gathered(trials: Trials, forms: Sequence[Form]) -> list[TableSource]:
    """A table for each series that may be meant. More than one if the model cannot tell which."""
    question = Question(trials.job.question)
    shared = {form: form.shared_words(question) for form in forms}
    on_subject = [form for form in forms if _is_on_subject(trials, form)]
    if not on_subject:
        return []
    # A decoy must not win because the true form, which has the same words, was turned down.
    most = max(shared[form] for form in on_subject)
    kept = [form for form in forms if form in on_subject or shared[form] >= most]
    options = [Series(form, place) for form in kept for place in form.varying()]
    meant = _of_the_kind_asked_for(trials, options) if len(options) > 1 else options
    most = max(shared[each.form] for each in meant)
    return [_table(trials, each) for each in meant if shared[each.form] == most]


def _table(trials: Trials, series: Series) -> TableSource:
    anchor, pattern = series.form.anchor, series.form.pattern(series.place)
    store = TextTables(trials.job.corpus, record_nothing).sentences(anchor).extract(pattern).as_store()
    store.info.title = ""
    sentence, figure = _samples(series)[0]
    code = f"sentences({anchor!r}).extract({pattern!r})"
    return TableSource(
        "figures", store, code, hidden=("text",), gathered=f'those like {figure} in "{sentence}"'
    )


def _is_on_subject(trials: Trials, form: Form) -> bool:
    line = clip(form.members[0].sentence, width=_SENTENCE_CHARS)
    case = render("small/same_subject_case", line=line, question=trials.job.question)
    return trials.choose("same_subject", case, ["yes", "no"])["yes"] >= LEAST_SUBJECT_ODDS


def _of_the_kind_asked_for(trials: Trials, options: Sequence[Series]) -> list[Series]:
    """The facts or the plans, where there are both."""
    plans = _plans_among(trials, options)
    facts = [each for each in options if each not in plans]
    wants_plans = _odds_of_plan(trials, trials.job.question, "") if plans else 0
    if wants_plans <= 0.5:
        return facts
    return plans if wants_plans >= SURE_OF_PLANS else list(options)


def _plans_among(trials: Trials, options: Sequence[Series]) -> list[Series]:
    """The odds swing with a sentence's name and figures. So if one shows no plan, the next is tried."""
    for samples in islice(zip(*map(_samples, options), strict=False), TRIED_SENTENCES):
        odds = [_odds_of_plan(trials, *sample) for sample in samples]
        limit = max(LEAST_PLAN_ODDS, PLAN_LEAD * min(odds))
        if plans := [each for each, share in zip(options, odds, strict=True) if share >= limit]:
            return plans
    return []


def _samples(series: Series) -> list[tuple[str, str]]:
    """Each sentence with its figure. Those that hold it only once come first."""
    place = series.place
    members = sorted(series.form.members, key=lambda each: each.figures.count(each.figures[place]) > 1)
    return [(clip(each.sentence, width=_SENTENCE_CHARS), each.figures[place]) for each in members]


def _odds_of_plan(trials: Trials, text: str, figure: str) -> float:
    case = render("small/fact_or_plan_case", text=text, figure=figure)
    return trials.choose("fact_or_plan", case, ["fact", "plan"])["plan"]
