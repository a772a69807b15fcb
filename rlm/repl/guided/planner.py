"""From a view to a cell: the rows first, then what to compute from them."""

import re

from rlm.english import wording
from rlm.english.question import Question
from rlm.prompts import render
from rlm.repl.guided.checks import asks_for_total, fits
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.conditions import Condition, conditions
from rlm.repl.guided.coverage import unexplained
from rlm.repl.guided.doubts import disagreements, guessed_fields, omissions
from rlm.repl.guided.heads import Head, heads
from rlm.repl.guided.mentions import mentions
from rlm.repl.guided.messages import with_messages
from rlm.repl.guided.program import Plan, absent_plan, apply
from rlm.repl.guided.quantities import quantities
from rlm.repl.guided.query import Query
from rlm.repl.guided.synonyms import link_counted, link_spare
from rlm.repl.guided.view import Field, Mention, View

MAX_FIELDS = 6
# Unlike a quarter or a fiscal year, an id has no other spelling.
_ID = re.compile(r"^(?!FY)\D.*\d{3}|\d{3}.*\D$|^\D+-\d+$")


def plan_for(question: Question, view: View, chooser: Chooser) -> Plan:
    view, tests = _rows(question, view, chooser)
    left = {word.at for word in unexplained(question, view, tests, view.fields)}
    missing = [name.text for name in question.identifiers if name.places & left and _ID.search(name.text)]
    if missing and not (question.counts or question.stems & wording.OPERATION):
        return absent_plan(missing)
    link_counted(question, view, tests, chooser)
    query, rival = _query(question, view, tests, chooser)
    if not query or guessed_fields(question, query):
        if lacking := link_spare(question, view, tests, chooser):
            rows = Query(view, tests, Head("count")).rows_code
            return absent_plan([lacking.beginning], rows if tests and not view.table.is_log else None)
        query, rival = _query(question, view, tests, chooser)
    if not query:
        return Plan(doubts=("No operation on these rows gives the kind of answer asked for.",))
    doubts = (*view.doubts, *(omissions(question, query) if chooser.uses("checks") else ()))
    value = query.value() if view.is_whole else None
    if view.is_whole and len(tests) > 1 and chooser.uses("checks") and not apply(view.table, query.row_calls):
        doubts = (*doubts, "No row meets all the conditions, so one may be misread.")
    if view.is_whole and value in (None, []):
        return Plan(
            f"rows = {query.rows_code}\nif not rows.count():\n    FINAL(None)", doubts, is_absence=True
        )
    if chooser.uses("agreement"):
        doubts = (*doubts, *disagreements(query, rival))
    return Plan(query.code(question, value), doubts, value)


def _rows(question: Question, view: View, chooser: Chooser) -> tuple[View, tuple[Condition, ...]]:
    found = mentions(question, view)
    if not view.table.is_log:
        return view, tuple(conditions(question, found, chooser))
    # Figures are compared with fields of the messages, so those are found first.
    early = [each for each in found if _is_header(each, question, view)]
    view, tests = with_messages(question, view, conditions(question, early, chooser), chooser)
    taken = frozenset[int]().union(*(test.places for test in tests))
    late = [each for each in quantities(question, view) if not each.places & taken]
    return view, (*tests, *conditions(question, late, chooser))


def _is_header(mention: Mention, question: Question, view: View) -> bool:
    """A value that only some entries have as a field, or part of an id, is looked for in the messages."""
    field = mention.options[0][0]
    if field.kind != "text" or field.column == "level":
        return field.kind != "number"
    is_part_of_id = mention.is_partial and any(mention.places & name.places for name in question.identifiers)
    cells = view.table.sample(field.column)
    return not is_part_of_id and ("path" in view.table.columns or cells.count(None) * 10 < len(cells))


def _query(
    question: Question, view: View, tests: tuple[Condition, ...], chooser: Chooser
) -> tuple[Query | None, Head | None]:
    """The model's choice, and its runner-up."""
    fields = _shortlist(question, view)
    options = {head.sql: Query(view, tests, head) for head in heads(fields, view.key)}
    sound = list(options)
    if chooser.uses("checks"):
        sound = [sql for sql in sound if fits(question, options[sql])]
        sound = [sql for sql in sound if not guessed_fields(question, options[sql])] or sound
    if not sound:
        return None, None
    columns, where = [field.alias for field in fields], [test.sql for test in tests]
    prompt = render("guided/head_case", columns=columns, tests=where, question=question.text)
    pick = chooser.choose_among("head", prompt, options, sound)
    is_unasked = options[pick.choice].head.how == "sum" and not asks_for_total(question, question.stems)
    if is_unasked and view.is_series and chooser.choose("head", prompt, options).choice != pick.choice:
        view.doubts.append("It is unclear whether a total is wanted.")
    return options[pick.choice], options[pick.runner_up].head if pick.runner_up else None


def _shortlist(question: Question, view: View) -> list[Field]:
    """The fields that the question names, and a few that it may imply, in the table's order."""
    linked = sorted((field for field in view.fields if field.places), key=lambda field: -field.fit)
    spare = [view.label] if view.label else []
    if not question.counts and not any(field.kind == "number" for field in linked):
        spare += [field for field in view.fields if field.kind == "number"][:2]
    if question.stems & wording.IN_TIME:
        spare += [field for field in view.fields if field.kind == "date"][:1]
    chosen = list(dict.fromkeys([*linked[: MAX_FIELDS - 1], *spare]))[:MAX_FIELDS]
    return [field for field in view.fields if field in chosen]
