"""The model says which column a word means, where no column's name has that word."""

import re
from collections.abc import Sequence

from rlm.english import wording
from rlm.english.question import Places, Question, Word, is_plural
from rlm.prompts import render
from rlm.repl.guided.chooser import Chooser, Pick
from rlm.repl.guided.conditions import Condition
from rlm.repl.guided.view import View

NONE = "none"
_MAX_COLUMNS = 40
# The odds from which a column counts as another word for what was asked, and from which none does.
_SAME_THING, _NO_SUCH_THING = 0.45, 0.85


def closest(chooser: Chooser, names: Sequence[str], words: str, may_decline: bool = True) -> Pick:
    prompt = render("guided/column_case", columns=names, words=words)
    return chooser.choose("column", prompt, [*names, NONE] if may_decline else names)


def link_counted(question: Question, view: View, tests: Sequence[Condition], chooser: Chooser) -> None:
    """In "how many seats do the buses have in all", what is counted is no row, so it is a column."""
    counted = question.noun_after("how many|number of|the most|the fewest")
    values = frozenset[int]().union(*(test.places | test.field.places for test in tests))
    counted -= values if max(counted, default=None) not in values else frozenset()
    if not counted or counted & values.union(*(field.places for field in view.fields)):
        return
    noun = question.words[max(counted)]
    others = [word for word in question.asked if word.at not in counted | values and not word.is_filler]
    adds_up = question.stems & wording.TOTAL and any(map(is_plural, others))
    # A word that is part of a column's name, as "order" is of "order date", says what the rows are.
    labels = [field for field in view.fields if field.kind in ("text", "date") and field.places - values]
    rows_are_named = adds_up or any(0.3 < field.fit < 0.9 for field in labels)
    tested = [test.field for test in tests]
    options = {f.alias: f for f in view.fields if f.kind == "number" and not f.places and f not in tested}
    if options and rows_are_named and is_plural(noun) and noun.stem not in wording.GENERAL:
        pick = closest(chooser, list(options), question.shown(counted), may_decline=False)
        view.link(options[pick.choice], counted)
        if pick.runner_up:
            view.doubts.append(f'It is unclear which column holds "{question.shown(counted)}".')


def link_spare(question: Question, view: View, tests: Sequence[Condition], chooser: Chooser) -> Word | None:
    """Link the first words that nothing explains. If surely no column means them, return the first."""
    explained = view.covered.union(*(each.places for each in tests), *(each.places for each in view.fields))
    # "In what year" asks for a kind of answer. What happened then follows.
    explained |= {
        at for at in question.noun_after("in what|in which") if question.words[at].stem in wording.WEIGHTY
    }
    spare = [word for word in question.topics if word.at not in explained]
    if not spare or any(word.stem in wording.WEIGHTY or word.text.endswith("est") for word in spare[:3]):
        return None
    places = _first_run(question, frozenset(word.at for word in spare))
    tested = [test.field for test in tests]
    options = {field.alias: field for field in view.fields if not field.places and field not in tested}
    odds = closest(chooser, list(options)[:_MAX_COLUMNS], question.shown(places)).odds
    best = max(options, key=lambda alias: odds.get(alias, 0), default=NONE)
    if best != NONE and odds.get(best, 0) >= _SAME_THING:
        view.link(options[best], places)
        return None
    # A column without a telling name could hold any figure.
    is_opaque = any(
        field.kind == "number" and re.search(r"_\d$|^[^aeiouy_]{4}", alias)
        for alias, field in options.items()
    )
    is_hidden = len(options) > _MAX_COLUMNS or (is_opaque and not question.wants_person)
    is_hidden = is_hidden or not _is_asked_for(question, spare[0])
    return spare[0] if odds.get(NONE, 0) >= _NO_SUCH_THING and not (question.counts or is_hidden) else None


def _is_asked_for(question: Question, word: Word) -> bool:
    """Whether the word names the answer itself, and so has to be a column."""
    before = [
        other for other in question.words[: word.at] if other.stem not in wording.GENERAL | wording.OPERATION
    ]
    opening = " ".join(other.text.lower() for other in before[-4:])
    is_happening = word.text.endswith("ed") and re.match(
        r"(?i)(?:in (?:what|which) \w+|when) w(?:as|ere)\b", question.core
    )
    return bool(
        is_happening
        or re.search(r"^(?:me )?the$|\b(?:who|which|what)(?: (?:is|was|are|were|s) the)?(?: s)?$", opening)
    )


def _first_run(question: Question, places: Places) -> Places:
    run = {min(places)}
    for word in question.words[min(places) + 1 :]:
        if word.at not in places and word.text != "s":
            break
        run.add(word.at)
    return frozenset(run & places)
