"""Whether a program answers the question that was asked. These checks only ever refuse."""

from collections.abc import Sequence

from rlm.english import wording
from rlm.english.question import Places, Question, Word, is_plural
from rlm.repl.guided.conditions import Condition
from rlm.repl.guided.heads import Head
from rlm.repl.guided.view import Field, View

_COUNTED = "how many|number of|count|count of"
_NAMED = "which|what|every|each|any|the mentions|of the|among|among the|for|all"


def objection(question: Question, view: View, tests: Sequence[Condition], head: Head) -> str | None:
    """Why the head's value would not be of the kind asked for."""
    taken = frozenset().union(*(test.places for test in tests))
    names = taken.union(*(f.places for f in (*head.fields, *(t.field for t in tests)) if f.kind != "gap"))
    said = {word.stem for word in question.asked if word.at not in names}
    direction = head.order or {"max": "DESC", "min": "ASC"}.get(head.how)
    wanted = {"DESC"} if said & wording.HIGH else {"ASC"} if said & wording.LOW else {"DESC", "ASC"}
    if direction not in (wanted if said & wording.EXTREME else {None}):
        return "it does not rank as the question does"
    for how, cues in (("mean", wording.MEAN), ("median", wording.MEDIAN)):
        if (head.how == how) != bool(said & cues):
            return f"only one of them has a {how}"
    if head.measure and head.measure.kind == "date" and direction and not said & wording.IN_TIME:
        return "the question does not rank by time"
    gives_name = bool(head.key) or head.how == "values"
    if (
        question.wants_name
        and not gives_name
        and not (head.measure and head.measure.kind in ("date", "period"))
    ):
        return "it gives a figure, not a name"
    gives_figure = not head.key and (
        head.how in ("count", "kinds") or (head.measure and head.measure.kind in ("number", "gap"))
    )
    if question.wants_quantity and not gives_figure:
        return "it gives no figure"
    if head.how in ("count", "kinds") and not head.key and not question.counts:
        return "the question asks for no count"
    if (
        head.how == "sum"
        and not head.key
        and not (question.wants_quantity or question.counts or said & wording.TOTAL)
    ):
        return "the question asks for no total"
    if said & wording.DISTINCT and head.how not in ("kinds", "values"):
        return "it does not tell values apart"
    if said & wording.FREQUENT and head.key and head.how != "count":
        return "it does not rank by frequency"
    return _misuse(question, view, tests, head, said)


def _misuse(
    question: Question, view: View, tests: Sequence[Condition], head: Head, said: set[str]
) -> str | None:
    """Whether the head takes other columns than the question names."""
    tested = [test.field for test in tests]
    taken = frozenset().union(*(test.places for test in tests), *(f.places for f in (*head.fields, *tested)))
    counted = question.noun_after(_COUNTED) if question.counts else frozenset()
    for field in view.fields:
        is_due = field.kind in ("gap", "period") or (field.kind == "number" and field.fit >= 0.5)
        if (
            is_due
            and field.places
            and not field.places & taken
            and not field.places <= view.covered - counted
        ):
            return f"it leaves out {field.alias}"
    if head.how == "kinds" and not (
        said & wording.DISTINCT or (head.measure and head.measure.fit == 1 and head.measure.places & counted)
    ):
        return "the question counts no different values"
    if any(test.field in head.fields and test.test == "=" and not _is_several(test) for test in tests):
        return "its condition already fixes that column"
    if head.measure and counted and head.how in ("sum", "values") and not head.measure.places & counted:
        is_named = bool(head.measure.places) or any(
            f.places & counted for f in view.fields if f.kind == "number"
        )
        if is_named or head.measure in tested or counted <= view.covered | taken:
            return "it does not count what the question counts"
    asked_for = question.noun_after("which|what")
    answer = head.key or head.measure
    if question.wants_name and answer and not answer.places & asked_for:
        if any(field.fit == 1 and field.places & asked_for and field not in tested for field in view.fields):
            return "it names something else"
        if answer.kind == "number" or (answer in tested and answer.kind != "text"):
            return "it gives a figure, not a name"
    if head.key and not question.wants_name and not head.key.places and head.measure and head.measure.places:
        return None if _asks_for_more(question, taken | view.covered) else "it gives a name, not the figure"
    return None


def _is_several(test: Condition) -> bool:
    return isinstance(test.value, list) and len(test.value) > 1


def _asks_for_more(question: Question, explained: Places) -> bool:
    return bool(question.noun_after("what is|what was|give") - explained - _operations(question))


def _operations(question: Question) -> Places:
    return frozenset(word.at for word in question.words if word.stem in wording.OPERATION)


def unexplained(
    question: Question, view: View, tests: Sequence[Condition], used: Sequence[Field]
) -> list[Word]:
    """The words that the program makes nothing of, beyond those that merely call the rows or a column something."""
    values = frozenset().union(*(test.places for test in tests))
    columns = frozenset().union(*(field.places for field in (*used, *(test.field for test in tests))))
    known = {question.words[at].stem for at in view.covered | values | columns}
    known |= {
        part
        for f in view.fields
        if f.kind in ("text", "date") and f.fit < 1
        for part in wording.name_stems(f.column)
    }
    left = [word for word in question.topics if word.stem not in known]
    left += [
        w
        for w in question.asked
        if w.at not in values | columns | view.covered and wording.NEGATION.fullmatch(w.text)
    ]
    plain = [
        word
        for word in left
        if not question.is_proper(word) and word.stem not in wording.WEIGHTY and not word.is_filler
    ]
    named = [max(run) for opening in _NAMED.split("|") if (run := question.noun_after(opening))]
    rows = next(
        (
            word.stem
            for word in sorted(plain, key=lambda w: not is_plural(w))
            if is_plural(word) or word.at in named
        ),
        None,
    )

    def is_excused(word: Word) -> bool:
        following = next((other.at for other in question.words[word.at + 1 :] if not other.is_filler), None)
        leads_in = following in values and (word.text.endswith("ed") or following != word.at + 1)
        if word.stem in wording.stems("share percentage proportion"):
            return following in columns and any(
                following in field.places and field.kind == "number" for field in used
            )
        return word in plain and (
            word.stem == rows
            or leads_in
            or word.at - 1 in values | columns
            or _trails(question, word, values)
        )

    return [word for word in left if not is_excused(word)]


def _trails(question: Question, word: Word, values: Places) -> bool:
    """A closing verb, as in "how many were sold?", after a condition that came first."""
    return bool(values) and word == question.asked[-1] and question.words[word.at - 1].text in ("were", "was")
