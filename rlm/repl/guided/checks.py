"""Whether a head gives the kind of answer that was asked for. These checks only ever refuse."""

from collections.abc import Sequence

from rlm.english import wording
from rlm.english.naming import RESEMBLES
from rlm.english.question import Question, is_plural
from rlm.repl.guided.conditions import Condition
from rlm.repl.guided.heads import Head
from rlm.repl.guided.program import apply
from rlm.repl.guided.query import Query
from rlm.repl.guided.view import Field, View

_COUNTED = "how many|number of|count|count of"


def fits(question: Question, query: Query) -> bool:
    view, tests, head = query.view, query.tests, query.head
    tested = [test.field for test in tests]
    named = (field.places for field in (*head.fields, *tested) if field.kind != "gap")
    taken = frozenset[int]().union(*(test.places for test in tests), *named)
    said = frozenset(word.stem for word in question.asked if word.at not in taken)
    # "Tallest" both names a column and ranks by it.
    names = {part for field in head.fields for part in wording.name_stems(field.column)}
    said |= {question.words[at].stem for f in head.fields if f.kind == "number" for at in f.places} - names
    fixed = [test.field for test in tests if test.is_fixing]
    return (
        _ranks_as_asked(question, said, head)
        and _reduces_as_asked(question, said, head, view.is_series)
        and _gives_the_kind(question, view, head)
        and _takes_named_columns(question, view, tests, head)
        and not any(field in fixed for field in head.fields)
        and _takes_all_rows(question, query)
    )


def asks_for_total(question: Question, said: frozenset[str]) -> bool:
    return bool(question.counts or said & wording.TOTAL or wording.GATHERING.search(question.core))


def _takes_all_rows(question: Question, query: Query) -> bool:
    """Whether no single row stands in for several."""
    head = query.head
    if head.how == "span" and query.view.is_whole:
        # Between two rows, or from the first to the last.
        is_pair = len(apply(query.view.table, query.row_calls)) == 2
        return is_pair or "between" not in question.stems or {"first", "last"} <= question.stems
    if head.how != "values" or question.wants_list:
        return True
    if head.key:
        return head.key == query.view.key or not question.stems & wording.TOTAL
    values = query.value() if query.view.is_whole else []
    return values is not None and len(values) <= 1


def _ranks_as_asked(question: Question, said: frozenset[str], head: Head) -> bool:
    direction = head.order or {"max": "DESC", "min": "ASC"}.get(head.how)
    if not said & wording.EXTREME:
        return direction is None
    if head.measure and said & {"oldest", "youngest"}:
        is_first = ("oldest" in said) == (head.measure.kind == "date")
        return direction == ("ASC" if is_first else "DESC")
    if not direction or bool(said & (wording.LOW if direction == "DESC" else wording.HIGH)):
        return False
    if said & wording.EXTREME <= wording.IN_TIME:
        return bool(head.measure and (head.measure.kind == "date" or head.measure.places))
    counted = question.noun_after("the most|the fewest")
    if counted and head.measure and is_plural(question.words[max(counted)]):
        return head.measure.kind == "number" and bool(head.measure.places & counted)
    if head.how == "count":
        return bool(said & wording.BY_COUNT) or "number of" in question.core
    if said & wording.FREQUENT or (not head.key and wording.OF_THE_EXTREME.search(question.core)):
        return False
    return not (head.measure and head.measure.kind == "date") or bool(said & wording.IN_TIME)


def _reduces_as_asked(question: Question, said: frozenset[str], head: Head, is_series: bool) -> bool:
    if (head.how == "mean") != bool(said & wording.MEAN) or (head.how == "median") != bool(
        said & wording.MEDIAN
    ):
        return False
    if (head.how == "percent") != bool(said & wording.PERCENT and not head.measure):
        return False
    if said & wording.DISTINCT and head.how not in ("kinds", "values") and not head.key:
        return False
    if head.key:
        return True
    if head.how == "sum":
        return asks_for_total(question, said) or (is_series and question.may_want_total)
    if head.how == "kinds" and head.measure:
        is_counted = (
            head.measure.kind != "number"
            and head.measure.fit == 1
            and head.measure.places & question.noun_after(_COUNTED)
        )
        if head.measure.kind == "period" and "between" in question.stems and not said & wording.DISTINCT:
            return False
        return question.counts and bool(said & wording.DISTINCT or is_counted)
    return head.how != "count" or question.counts


def _gives_the_kind(question: Question, view: View, head: Head) -> bool:
    answer = head.key or head.measure
    is_figure = not answer or answer.kind in ("number", "gap", "span") or head.how == "kinds"
    if question.wants_quantity:
        return is_figure and (not head.key or bool(wording.OF_THE_EXTREME.search(question.core)))
    if question.wants_name:
        asked_for = question.noun_after("which|what|list|every")
        if not answer or head.how == "kinds" or (is_figure and not head.key and head.how != "values"):
            return False
        others = [field for field in view.fields if field.fit >= RESEMBLES and field.places & asked_for]
        if answer.kind == "date" and any(field.kind == "period" and field.alias != "day" for field in others):
            return False
        return bool(answer.places & asked_for) or not (others or is_figure)
    if head.key and head.how != "count":
        # "The highest price" is a price. "The house with the highest price" is not.
        return bool(
            wording.OF_THE_EXTREME.search(question.core) or (head.key.places and head.key != view.label)
        )
    return True


def _takes_named_columns(question: Question, view: View, tests: Sequence[Condition], head: Head) -> bool:
    tested = [test.field for test in tests]
    taken = frozenset[int]().union(*(t.places for t in tests), *(f.places for f in (*head.fields, *tested)))
    counted = question.noun_after(_COUNTED) if question.counts else frozenset()
    guesses = any(not field.places for field in head.fields)

    def is_due(field: Field) -> bool:
        if not field.places or field.places & taken or field.places <= view.covered - counted:
            return False
        if field.kind == "period" and head.measure and head.measure.column == field.column and not head.key:
            return field.alias != "day" and head.measure != field
        # "Dated 2020" is a condition, and asks for no day.
        if (
            field.alias == "day"
            and not question.wants_name
            and any(each.column == field.column for each in tested)
        ):
            return question.words[min(field.places)].stem == "day"
        is_measure = field.kind in ("gap", "span", "period") or (field.kind == "number" and field.fit >= 0.5)
        return is_measure or (guesses and field.fit >= 0.5 and field != view.label)

    if any(map(is_due, view.fields)):
        return False
    if head.measure and counted and head.how in ("sum", "values") and not head.key:
        return bool(head.measure.places & counted)
    return True
