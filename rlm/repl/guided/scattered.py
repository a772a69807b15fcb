"""Figures that lie scattered through prose, as a view with a row for each."""

import re
from collections.abc import Callable, Sequence
from statistics import median

from rlm.english import wording
from rlm.english.question import Places, Question, Word, is_plural
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.forms import NAME, Figure, Form, figures_in, forms_of
from rlm.repl.guided.program import Call
from rlm.repl.guided.view import Field, View, alias_of
from rlm_tools.numbers import exact_sum
from rlm_tools.tables.table import Table
from rlm_tools.words import STOP_WORDS, content_stems, stem, words

_SENTENCES = 600
# One form is the real one if its odds of being a plan are lower by this much, or by this factor.
_CLEAR_LEAD, _TIMES = 0.25, 6
_SHORT_SENTENCE = 30
_MAX_FORMS = 14
_GROUPS = ("across", "all", "every", "each", "among", "which")
# Figures of one kind differ by less than this factor.
_SPREAD = 50


def scattered_view(
    question: Question, sentences: Callable[..., Table], chooser: Chooser, is_cued: bool
) -> View | None:
    """None unless several sentences give the figure that the question names.

    Where no word of the question (`is_cued`) asks for several figures, they have to form a clear series.
    """
    is_order = re.match(r"\w+ (?:out|up)\b", question.core)
    topics = [word for word in question.topics if word.text.isalpha() and (word.at or not is_order)]
    plain = [word for word in topics if not question.is_proper(word)] or topics
    groups = _groups(question, plain)
    measures = [word for word in plain if word.at not in groups] or plain
    anchor, figures, is_complete = _best_figures(measures[:8], sentences)
    forms = forms_of(figures, {word.stem for word in measures})
    if not anchor or len(figures) < 2:
        return None
    # Sentences that share no form are taken for a series only if short, and asked of as a group.
    is_loose = groups and all(len(form.tokens) <= _SHORT_SENTENCE for form in forms)
    if not is_cued and (
        len(forms[0].names) < 3 or any(wording.stems(name) <= question.stems for name in forms[0].names)
    ):
        return None
    if len(forms[0].figures) < 3 and not is_loose and not (forms[0].names and len(forms) <= 2):
        return None
    doubts: list[str] = []
    chosen = _chosen(question, forms, chooser, doubts)
    if sum(len(form.figures) for form in chosen) < 2:
        return None
    if not is_complete and len(chosen[0].figures) < _SENTENCES / 10:
        doubts.append(f'Too many sentences hold "{anchor.text}" to tell their kinds apart.')
    pattern = "|".join(form.pattern(is_complete) for form in chosen)
    source = (Call("sentences", (anchor.beginning,)), Call("extract", (pattern,)))
    table = sentences(anchor.beginning, None if is_complete else _SENTENCES).extract(pattern)
    stated = [figure.number.value for form in chosen for figure in form.figures]
    if is_complete and sorted(stated) != sorted(value or 0 for value in table.sample("figure")):
        doubts.append("The figures could not all be read by one pattern.")
    shared = frozenset.intersection(*(wording.stems(" ".join(form.tokens)) for form in chosen))
    places = frozenset(word.at for word in measures if word.stem in shared)
    fields = [Field(alias_of(question.shown(sorted(places)[:3])), "figure", "number", places, 1.0)]
    if all(NAME in form.tokens for form in chosen):
        named = frozenset(groups) - places
        fields.insert(
            0, Field(alias_of(question.shown(sorted(named)[:1]) or "name"), "name", "text", named, 1.0)
        )
    covered = {word.at for word in question.words if word.stem in shared or word.at in groups}
    covered |= _mere_wording(question, places, groups, figures)
    # "The five shops" only says how many there are.
    covered |= {at - 1 for at in groups if question.words[at - 1].text in wording.NUMERALS[len(stated) :][:1]}
    label = fields[0] if len(fields) > 1 else None
    return View(
        source, table, fields, frozenset(covered - places), label, doubts, is_complete, is_series=True
    )


def _groups(question: Question, topics: list[Word]) -> set[int]:
    """The words for those whom the figures belong to, as in "across the shops" and "each shop"."""
    runs = [run for opening in _GROUPS if (run := question.noun_after(opening))]
    nouns = {max(run) if is_plural(question.words[max(run)]) else min(run) for run in runs}
    owners = {
        word.at for word in topics if is_plural(word) and question.text[word.end : word.end + 1] in ("'", "’")
    }
    last = max(question.noun_after(r".*\b(?:of|from|by|at|in|for|over)"), default=None)
    return nouns | owners | {word.at for word in topics[1:] if word.at == last and is_plural(word)}


def _mere_wording(question: Question, measure: Places, groups: set[int], figures: list[Figure]) -> set[int]:
    """Words that cannot pick figures out: no such sentence has them, and they qualify no noun of ours."""
    held = (
        wording.stems(" ".join({figure.sentence for figure in figures})) | wording.WEIGHTY | wording.OUTCOMES
    )
    nouns = measure | groups
    things = {run[-1] for run in question.things if _narrows(question, run, min(measure, default=0))}
    found = set()
    for word in question.topics:
        leading = max((at for at in nouns if at < word.at), default=None)
        between = question.text[question.words[leading].end : word.start] if leading is not None else ""
        is_restrictive = re.fullmatch(
            r" (?:in|with|from|near|for|on|at|(?:that|which) (?:is|are|was|were))(?: \w+)? ", between
        )
        qualifies = word.at + 1 in nouns and not question.text[word.end :].startswith(",")
        if not (
            word in things
            or word.stem in held
            or question.is_proper(word)
            or is_restrictive
            or (qualifies and word.at)
        ):
            found.add(word.at)
    return found


def _narrows(question: Question, thing: list[Word], measure: int) -> bool:
    """As "for the fair" does, unlike "the set of" and an opening "forget the details"."""
    is_governed = re.search(r"(?i)\b(?:for|in|at|on|from|during) \w+ $", question.text[: thing[0].start])
    return bool(is_governed or thing[0].at > measure) and not question.text[thing[-1].end :].startswith(
        " of "
    )


def _best_figures(
    terms: Sequence[Word], sentences: Callable[..., Table]
) -> tuple[Word | None, list[Figure], bool]:
    """A word that finds the figures whose sentences hold most of the terms; those; and if that is all."""
    best: tuple[tuple[int, bool, bool, int], Word | None, list[Figure]] = ((0, False, False, 0), None, [])
    for word in terms:
        texts = sentences(word.beginning, _SENTENCES).sample("text")
        by_words: dict[frozenset[str], list[Figure]] = {}
        for text in texts:
            held = wording.stems(text) & {each.stem for each in terms}
            if word.stem in held:
                by_words.setdefault(held, []).extend(figures_in(text))
        for held, figures in by_words.items():
            # A word that the question shares with the text by chance gives no series of named figures.
            is_series = any(
                len(form.names) >= 3 and all(n[0].isupper() for n in form.names)
                for form in forms_of(figures, held)[:3]
            )
            rank = (len(held), is_series, len(texts) < _SENTENCES, -word.at)
            if len(figures) > 1 and rank > best[0]:
                wider = [figure for other, more in by_words.items() if other >= held for figure in more]
                best = (rank, word, wider)
    return best[1], best[2], best[0][2]


def _chosen(question: Question, forms: list[Form], chooser: Chooser, doubts: list[str]) -> list[Form]:
    """The forms whose figures the question means."""
    if len(forms[0].figures) > 2:
        forms = [form for form in forms if len(form.figures) > 1 or _is_like(form, forms[0])]
    if len(forms) > _MAX_FORMS:
        return []
    marks = _marks(question, forms)
    real = {form: _odds_of_fact(marks[form], chooser) for form in forms}

    def is_real(form: Form) -> bool:
        """The model is surer of which of two rivals is the real one than of either alone."""
        rival = max(
            (real[other] for other in forms if other is not form and _are_rivals(form, other)), default=None
        )
        planned = sorted((1 - real[form], 1 - (rival or 0)))
        if rival is not None and (
            planned[1] >= _TIMES * max(planned[0], 0.01) or planned[1] - planned[0] >= _CLEAR_LEAD
        ):
            return real[form] > rival
        return real[form] > 0.5

    chosen = list(filter(is_real, forms))
    if not chosen:
        doubts.append(f'The figures seem to be planned ones: "{forms[0].figures[0].sentence}"')
        return forms[:1]
    for form in list(chosen):
        rivals = [other for other in chosen if other is not form and _are_rivals(form, other)]
        if form in chosen and rivals:
            winner = _winner(question, {each: marks[each] for each in (form, *rivals)}, chooser, doubts)
            chosen = [each for each in chosen if each is winner or each not in (form, *rivals)]
    main, *others = chosen
    others = [
        form for form in others if _is_like(form, main) and _names_in(form) and not _is_total(form, chosen)
    ]
    for form in others:
        if len(form.figures) == 1 and len(main.figures) > 2:
            doubts.append(f'It is unclear whether "{form.figures[0].sentence}" counts too.')
    names = {name for form in (main, *others) for name in form.names}
    for form in filter(is_real, forms):
        if form.names and not form.names & names and _is_like(form, main):
            doubts.append(f'It is unclear whether "{form.figures[0].sentence}" counts too.')
    return [main, *others]


def _odds_of_fact(marks: str, chooser: Chooser) -> float:
    return chooser.choose("standing", marks, ("past", "future")).odds.get("past", 0.0) if marks else 1.0


def _marks(question: Question, forms: list[Form]) -> dict[Form, str]:
    """The words that set each form apart. A small model judges a few words far better than a sentence."""
    own, known = {}, {name for form in forms for name in form.names}
    for form in forms:
        clause = words(form.figures[0].clause)
        names = set(words(" ".join(known or _names_in(form) - set(form.tokens[:1]))))
        own[form] = [w for w in clause if w.isalpha() and w not in names and stem(w) not in question.stems]
    shared = set.intersection(*map(set, own.values())) if len(forms) > 1 else set()
    marks = {form: [word for word in each if word not in shared] for form, each in own.items()}
    return {
        form: " ".join(each) if set(each) - STOP_WORDS or "will" in each else ""
        for form, each in marks.items()
    }


def _names_in(form: Form) -> set[str]:
    return (
        form.names
        or {token for token in form.tokens[1:] if token[0].isupper()}
        or {
            token
            for token in form.tokens[:1]
            if token[0].isupper() and stem(token) not in wording.stems("the a an in last this our")
        }
    )


def _are_rivals(one: Form, other: Form) -> bool:
    """Whether they give different figures for the same thing."""
    if {figure.sentence for figure in one.figures} & {figure.sentence for figure in other.figures}:
        return True
    if not one.names and not other.names:
        return bool(_names_in(one) & _names_in(other))
    return any(
        set(name.lower().split()) <= {token.lower() for figure in second.figures for token in figure.tokens}
        for first, second in ((one, other), (other, one))
        for name in first.names
    )


def _is_like(form: Form, main: Form) -> bool:
    number, model = form.figures[0].number, main.figures[0].number
    usual = abs(median(figure.number.value for figure in main.figures))
    return (number.currency, number.unit) == (model.currency, model.unit) and usual / _SPREAD <= abs(
        number.value
    ) <= usual * _SPREAD


def _is_total(form: Form, forms: list[Form]) -> bool:
    rest = exact_sum(figure.number.value for other in forms if other is not form for figure in other.figures)
    return len(form.figures) == 1 and (
        form.figures[0].number.value == rest
        or bool(wording.stems(" ".join(form.tokens)) & wording.TOTAL and len(forms[0].figures) > 1)
    )


def _winner(question: Question, marks: dict[Form, str], chooser: Chooser, doubts: list[str]) -> Form:
    """The rival with most of the question's words, and no qualification that the question lacks."""
    said = question.stems
    rivals = [form for form in marks if form.figures[0].number.unit != "%"] or list(marks)
    held = {form: len(said & set(content_stems(form.figures[0].clause))) for form in rivals}
    rivals = [form for form in rivals if held[form] == max(held.values())]
    plainest = [
        form
        for form in rivals
        if all(set(marks[form].split()) < set(marks[other].split()) for other in rivals if other is not form)
    ]
    if plainest:
        return plainest[0]
    # Small models favour a place in a list, so the choice is made in both orders.
    options = {form.figures[0].clause: form for form in rivals}
    picks = [chooser.term(question.core, order).choice for order in (list(options), list(reversed(options)))]
    if picks[0] != picks[1] or len(options) < len(rivals):
        doubts.append(f'Both "{picks[0]}" and "{picks[1]}" could be the kind of figure that is meant.')
    return options[picks[0]]
