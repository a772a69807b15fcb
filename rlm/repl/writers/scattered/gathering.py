"""The model says which of a text's recurring figures are meant, and they become a table."""

import re
from collections.abc import Sequence

from rlm.prompts import render
from rlm.repl.writers.query.sources import Source
from rlm.repl.writers.scattered.forms import Form
from rlm.repl.writers.trials import Trials
from rlm_tools.results.found import clip
from rlm_tools.results.touch import record_nothing
from rlm_tools.tables.text_tables import TextTables

# The odds of being meant that the chosen figure needs, and its lead over any other.
LEAST_ODDS = 0.5
LEAST_LEAD = 0.15
_SENTENCE_CHARS = 200


def gathered(trials: Trials, forms: Sequence[Form]) -> Source | None:
    """None if no figure is meant, or the model cannot tell which."""
    # Shown several at once, a small model takes the first or the last, so each is asked about alone.
    options = [(form, place) for form in forms for place in form.varying()]
    odds = [_odds_of_being_meant(trials, form, place) for form, place in options]
    best, second, *_ = [*sorted(odds, reverse=True), 0, 0]
    if best < LEAST_ODDS or best - second < LEAST_LEAD:
        return None
    form, place = options[odds.index(best)]
    pattern = form.pattern(place)
    table = TextTables(trials.job.corpus, record_nothing).sentences(form.anchor).extract(pattern)
    store = table.as_store()
    store.heading.title = ""
    code = f"sentences({form.anchor!r}).extract({pattern!r})"
    return Source("figures", store, code, hidden=("text",), is_gathered=True)


def _odds_of_being_meant(trials: Trials, form: Form, place: int) -> float:
    member = next(
        (each for each in form.members if each.figures.count(each.figures[place]) == 1), form.members[0]
    )
    line = member.sentence
    for other in form.varying():
        if other != place:
            line = re.sub(rf"(?<![\d.,]){re.escape(member.figures[other])}(?![.,]?\d)", "…", line, count=1)
    case = render("writers/figure_case", line=clip(line, width=_SENTENCE_CHARS), question=trials.job.question)
    return trials.choose("figure", case, ["yes", "no"])["yes"]
