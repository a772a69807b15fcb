"""The model says which of a text's recurring figures are meant, and they become a table.

Shown several figures at once, a small model takes the first or the last. So it is asked narrow questions
about one line at a time.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from rlm.prompts import render
from rlm.repl.shortening import first_of
from rlm.small.matching import Question
from rlm.small.query.tables.sources import TableSource
from rlm.small.scattered.figure_table import Entry, figure_table
from rlm.small.scattered.forms import Form
from rlm.small.scattered.near_wordings import SENTENCE_CHARS, Completed, completed
from rlm.small.scattered.statements import anchors_of, rare_anchors, statements_with
from rlm.small.trials import Trials
from rlm_tools.results.found import clip

# The model leans far towards "fact". A plan is a figure with these odds of being one, and this many times
# those of the surest fact.
LEAST_PLAN_ODDS = 0.03
PLAN_LEAD = 3
# Higher, where it has only a lone sentence or a word to go by.
SURELY_A_PLAN = 0.15
# From these odds that the question asks for plans, the facts are dropped.
SURE_OF_PLANS = 0.8
TRIED_SENTENCES = 3


class Series(NamedTuple):
    """The figures at one place of a form."""

    form: Form
    place: int


class Gathered(NamedTuple):
    """A table of figures, what the user should know of it, and why no answer from it may stand."""

    table: TableSource
    warnings: list[str]
    hold_reason: str | None


def gathered(trials: Trials, forms: Sequence[Form]) -> list[Gathered]:
    """One for each series that may be meant. More than one if the model cannot tell which."""
    question = Question(trials.job.question)
    shared = {form: form.shared_words(question) for form in forms}
    on_subject = _forms_on_subject(trials, question, shared)
    options = [Series(form, place) for form in on_subject for place in form.places()]
    meant = _of_the_kind_asked_for(trials, options, _plans_among(trials, options))
    # Of two measures, the model takes the wrong one more often than the question's words do.
    most = max((shared[each.form] for each in meant), default=0)
    nearest = [each for each in meant if shared[each.form] == most]
    rivals = [each for each in nearest if _are_rivals(each.form, nearest[0].form)]
    # Forms that name other members may be parts of one series, which has to take them in.
    parts = [each.form for each in nearest if each not in rivals]
    rivals = _of_the_kind_asked_for(trials, rivals, _plans_by_own_words(trials, rivals))
    return [_gather(trials, each, forms, parts) for each in rivals]


def _forms_on_subject(trials: Trials, question: Question, shared: dict[Form, int]) -> list[Form]:
    """`shared` has all forms, each with the number of words that it shares with the question."""
    sharing = [form for form in shared if shared[form]]
    accepted = [form for form in sharing if form.has_most_of(question) or _is_on_subject(trials, form)]
    if not accepted:
        accepted = [form for form in shared if not shared[form] and _is_on_subject(trials, form)]
    # A decoy must not win because the true form, which has the same names and words, was turned down.
    return [
        form
        for form in shared
        if any(shared[form] >= shared[other] and _are_rivals(form, other) for other in accepted)
    ]


def _are_rivals(one: Form, other: Form) -> bool:
    """Whether they give figures of the same members, one each: facts and plans, or two measures."""
    has_one_each = all(len(form.names) == len(form.members) for form in (one, other))
    in_both = len(one.names.keys() & other.names.keys())
    return one is other or (has_one_each and 2 * in_both > min(len(one.names), len(other.names)))


def _gather(trials: Trials, series: Series, forms: Sequence[Form], parts: Sequence[Form]) -> Gathered:
    corpus, question = trials.job.corpus, Question(trials.job.question)
    anchors = rare_anchors(corpus, anchors_of(series.form.wording) or series.form.wording.split())
    settled = [form for form in forms if _are_rivals(form, series.form)]
    known = {member.sentence for form in settled for member in (*form.members, *form.odd)}
    others = [each for each in statements_with(corpus, anchors) if each.text not in known]
    whole = completed(trials, series.form, series.place, others, partial(_is_plan_beside, trials, series))
    counted = {entry.member.sentence for entry in whole.entries}
    missing = {*whole.unsettled, *(form.members[0].sentence for form in parts)} - counted
    hold_reason = f"Not counted, though it may belong: {_quoted(sorted(missing))}" if missing else None
    table = figure_table(corpus, whole.entries, anchors, question)
    sentence, figure = _samples(series)[0]
    table.gathered = f'those like {figure} in "{sentence}"'
    return Gathered(table, _warnings(whole), hold_reason)


def _warnings(whole: Completed) -> list[str]:
    uses = Counter(entry.member.sentence for entry in whole.entries if entry.member.name)
    told = {
        "Counted too, though worded otherwise": [entry.member.sentence for entry in whole.added],
        "Not counted, though worded alike": whole.refused,
        "Left out as the total of the others": [whole.total.member.sentence] if whole.total else [],
        "Counted each time that it stands in the text": [text for text, times in uses.items() if times > 1],
    }
    return [f"{what}: {_quoted(sentences)}" for what, sentences in told.items() if sentences]


def _quoted(sentences: Sequence[str]) -> str:
    return first_of([f'"{clip(each, width=SENTENCE_CHARS)}"' for each in sentences], 3)


def _is_on_subject(trials: Trials, form: Form) -> bool:
    """The model names what the question and the line measure. It names them better than it compares them."""
    question, line = trials.job.question, clip(form.members[0].sentence, width=SENTENCE_CHARS)
    reply = trials.ask("same_subject", render("small/same_subject_case", line=line, question=question))
    *measures, verdict = reply.split("/")
    asked, given = [*measures, "", ""][:2]
    return "yes" in verdict or bool(Question(asked).shared(form.wording) or Question(given).shared(question))


def _of_the_kind_asked_for(trials: Trials, options: Sequence[Series], plans: list[Series]) -> list[Series]:
    """The facts or the plans, where there are both."""
    facts = [each for each in options if each not in plans]
    wants_plans = _odds_of_plan(trials, trials.job.question, "") if plans else 0
    if wants_plans <= 0.5:
        return facts
    return plans if wants_plans >= SURE_OF_PLANS else list(options)


def _plans_among(trials: Trials, options: Sequence[Series]) -> list[Series]:
    """The series that state plans. The odds vary from sentence to sentence, so several are tried."""
    if len(options) < 2:
        return []
    for samples in islice(zip(*map(_samples, options), strict=False), TRIED_SENTENCES):
        odds = [_odds_of_plan(trials, *sample) for sample in samples]
        limit = max(LEAST_PLAN_ODDS, PLAN_LEAD * min(odds))
        if plans := [each for each, share in zip(options, odds, strict=True) if share >= limit]:
            return plans
    return []


def _plans_by_own_words(trials: Trials, options: Sequence[Series]) -> list[Series]:
    """In a whole sentence, the model may overlook the one word that tells two forms apart."""
    wordings = [each.form.wording.split() for each in options]
    if len(set(map(tuple, wordings))) < max(len(options), 2):
        return []
    odds = []
    for series, wording in zip(options, wordings, strict=True):
        own = " ".join(word for word in wording if not all(word in other for other in wordings))
        _, figure = _samples(series)[0]
        odds.append(_odds_of_plan(trials, f"{own}: {figure}".removeprefix(": "), figure))
    limit = max(SURELY_A_PLAN, PLAN_LEAD * min(odds))
    return [each for each, share in zip(options, odds, strict=True) if share >= limit]


def _is_plan_beside(trials: Trials, series: Series, entry: Entry) -> bool:
    own = _odds_of_plan(trials, *_samples(series)[0])
    other = _odds_of_plan(trials, clip(entry.member.sentence, width=SENTENCE_CHARS), entry.figure)
    return other >= max(SURELY_A_PLAN, PLAN_LEAD * own)


def _samples(series: Series) -> list[tuple[str, str]]:
    """Each sentence with its figure. Those that hold it only once come first."""
    place = series.place
    members = sorted(series.form.members, key=lambda each: each.figures.count(each.figures[place]) > 1)
    return [(clip(each.sentence, width=SENTENCE_CHARS), each.figures[place]) for each in members]


def _odds_of_plan(trials: Trials, text: str, figure: str) -> float:
    case = render("small/fact_or_plan_case", text=text, figure=figure)
    return trials.choose("fact_or_plan", case, ["fact", "plan"])["plan"]
