"""The model says which of a text's recurring figures are meant, and they become a table."""

import re
from collections.abc import Sequence

from rlm.prompts import render
from rlm.repl.writers.matching import Question
from rlm.repl.writers.query.sources import Source, quoted
from rlm.repl.writers.scattered.forms import Form
from rlm.repl.writers.trials import Trials
from rlm_tools.results.found import clip
from rlm_tools.results.touch import record_nothing
from rlm_tools.tables.text_tables import TextTables
from rlm_tools.text.words import words

# The share of the odds, over both askings, that the chosen figure needs.
SURE = 0.6
_SENTENCE_CHARS = 200


def gathered(trials: Trials, forms: Sequence[Form]) -> Source | None:
    """None if the model cannot tell which figure is meant."""
    chosen = _chosen(trials, forms)
    if chosen is None:
        return None
    form = forms[chosen[0]]
    column = _column_name(form, Question(trials.job.question))
    pattern = form.pattern(chosen[1], column)
    table = TextTables(trials.job.corpus, record_nothing).sentences(form.anchor).extract(pattern)
    store = table.as_store()
    store.heading.title = ""
    return Source(
        "figures",
        store,
        f"sentences({form.anchor!r}).extract({pattern!r})",
        hidden=("text",),
        is_gathered=True,
    )


def _chosen(trials: Trials, forms: Sequence[Form]) -> tuple[int, int] | None:
    """The number of a form, and the place of the figure in it."""
    options = [(number, place) for number, form in enumerate(forms) for place in form.varying()]
    if len(options) == 1:
        # The model has chosen this way with a sample of it in view.
        return options[0]
    odds = dict.fromkeys(options, 0.0)
    # It favours a position, so it is asked twice, in another order and with other samples.
    for turn in (0, 1):
        for option, share in _ask(trials, forms, turn).items():
            odds[option] += share / 2
    best = max(odds, key=odds.__getitem__)
    return best if odds[best] >= SURE else None


def _ask(trials: Trials, forms: Sequence[Form], turn: int) -> dict[tuple[int, int], float]:
    """The odds of each figure, by the number of its form and its place in that."""
    options: dict[str, tuple[int, int]] = {}
    sentences = []
    for number, form in sorted(enumerate(forms), reverse=bool(turn), key=lambda entry: entry[0]):
        members = form.members[::-1] if turn else form.members
        # The model answers with a figure, so no two may be equal.
        for member in members:
            figures = {member.figures[at].lstrip("$€£¥"): (number, at) for at in form.varying()}
            if len(figures) == len(form.varying()) and options.keys().isdisjoint(figures):
                options |= figures
                sentences.append(clip(member.sentence, width=_SENTENCE_CHARS))
                break
    case = render("writers/figure_case", sentences=sentences, question=trials.job.question)
    return {options[figure]: share for figure, share in trials.choose("figure", case, list(options)).items()}


def _column_name(form: Form, question: Question) -> str:
    """The form's words that the question uses, so that the model knows the column for what it asked about."""
    shared = [
        word
        for word in words(" ".join((*form.before, *form.after)))
        if word.isalpha() and question.shared(word)
    ]
    name = "_".join(list(dict.fromkeys(shared))[:3])
    return (
        name
        if quoted(name) == name and re.fullmatch(r"[a-z_]+", name) and name not in ("name", "text")
        else "figure"
    )
