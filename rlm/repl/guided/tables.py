"""Which of the documents' tables a question is about."""

from dataclasses import replace
from typing import NamedTuple

from rlm.english import wording
from rlm.english.question import Question
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.conditions import Condition
from rlm.repl.guided.coverage import unexplained
from rlm.repl.guided.mentions import mentions
from rlm.repl.guided.planner import plan_for
from rlm.repl.guided.program import Call, Plan
from rlm.repl.guided.view import View, table_view
from rlm_tools.tables.table import Table

# Up to this size every value of a table can be offered. A larger one is known from a sample.
WHOLE_TABLE_BYTES = 20_000_000
_STATEMENT_ROWS = 80
_RIVALS = 2


class Candidate(NamedTuple):
    """`share` is how much of the question the view explains, from 0 to 1."""

    share: float
    view: View


def candidates(question: Question, tables: list[Table], is_data: bool) -> list[Candidate]:
    """The best first. Files of one kind are read as one, unless the question names one of them."""
    largest = max(tables, key=lambda table: table.size, default=None)
    found = []
    for table in tables:
        whole = table[:] if table.is_sampled and table.size <= WHOLE_TABLE_BYTES else table
        view = table_view(question, [Call("table", () if table is largest else (table.name,))], whole)
        view.is_whole = not whole.is_sampled
        view.is_data = is_data or whole.is_sampled or len(whole) > _STATEMENT_ROWS
        found.append(Candidate(_share(question, view), view))
    if largest and _is_joined(largest) and sum(table.size for table in tables) == 2 * largest.size:
        *parts, joined = found
        shared = frozenset.intersection(*(each.view.covered for each in parts))
        named = [each for each in parts if each.view.covered - shared]
        joined.view.covered = shared.union(*(each.view.covered for each in named))
        joined.view.spent = joined.view.covered
        return named if len(named) == 1 else [joined] if len(named) in (0, len(parts)) else []
    return sorted(found, key=lambda each: (-each.share, -each.view.table.size))


def _is_joined(table: Table) -> bool:
    return table.name.startswith("all_") and "file" in table.columns


def _share(question: Question, view: View) -> float:
    found = mentions(question, view)
    tests = [Condition(each.options[0][0], "=", None, each.places) for each in found]
    left = {word.at for word in unexplained(question, view, tests, view.fields)}
    inside = {at: 0.8 + field.fit / 5 for field in view.fields for at in field.places}
    inside |= {at: 0.8 if each.is_partial else 1 for each in found for at in each.places}
    worth = [
        inside.get(at, 0.8 if at in view.covered else 0 if at in left else 0.5) for at, *_ in question.topics
    ]
    return sum(worth) / len(worth) / (1 if inside else 2) if worth else 1.0


def agreed_plan(question: Question, found: list[Candidate], chooser: Chooser) -> Plan:
    """Tables that fit about equally well have to agree. So has a far larger one that the best may sum up."""
    (share, best), *rest = found
    rivals = [
        view
        for other, view in rest
        if (other >= share - 0.05 and view.table.size * 10 >= best.table.size)
        or (other >= share - 0.4 and view.table.size >= best.table.size * 10)
    ]
    counted = {question.words[at].stem for at in question.noun_after("how many|number of")}
    if counted & set(wording.name_stems(best.table.name)):
        rivals = [view for view in rivals if counted & set(wording.name_stems(view.table.name))]
    views = sorted([best, *rivals[:_RIVALS]], key=lambda view: view.table.line_num)
    plans = [plan_for(question, view, chooser) for view in views]
    answers = [plan for plan in plans if plan.is_sound and not plan.is_absence]
    first, *others = answers or [plans[views.index(best)]]
    # A later table may show the same item as a deduction.
    differing = [plan for plan in others if _unsigned(plan.value) != _unsigned(first.value)]
    doubts = [f"Another table gives {plan.value!s:.80}." for plan in differing]
    return replace(first, doubts=(*first.doubts, *doubts))


def _unsigned(value: object) -> str:
    return str(value).strip("[]-")
