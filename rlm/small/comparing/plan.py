"""The model says what a comparison wants, and splits it into a plain question for each thing."""

import re
from collections.abc import Callable
from typing import NamedTuple, get_args

from rlm.prompts import render
from rlm.small.matching import Question, months_in, written_figures
from rlm.small.query.answer_kinds import Comparison, calculation_odds, kind_asked
from rlm.small.query.tables.view import View
from rlm.small.trials import Trials
from rlm_tools.values.spelled import find_spelled

AMONG_THEM = ("one of them", "something else")
MOST_SIDES = 5
_LEAST_ODDS = 0.5
# Under even odds, since the model leans towards "something else".
_LEAST_ODDS_OF_ALTERNATIVES = 0.4
_LINE = re.compile(r"(?P<name>.+?): (?P<text>.+)")


class Side(NamedTuple):
    """One of the things that are compared, and the question for its own figure."""

    name: str
    question: str


class Plan(NamedTuple):
    wanted: Comparison
    sides: list[Side]
    decimals: int | None


def plan_for(trials: Trials, view: View, wanted: Comparison) -> Plan | None:
    """None if the model's split does not fit the question."""
    question = trials.job.question
    reply = trials.first_reply("comparison_sides", trials.request("comparison_sides", question))
    lines = filter(None, map(_LINE.fullmatch, reply.text.strip().splitlines()))
    texts = {line["name"]: line["text"] for line in lines}
    decimals = texts.pop("decimals", "")
    sides = [Side(name, text) for name, text in texts.items()]
    if reply.finish_reason == "length" or not 2 <= len(sides) <= MOST_SIDES:
        return None
    # After two sides, a model may go on to ask for the result.
    sides = sides if wanted == "either" else sides[:2]
    plan = Plan(wanted, sides, _decimals(decimals, question))
    if not _keeps_conditions(plan, view):
        return None
    return None if wanted == "either" and not _are_alternatives(trials, sides, view) else plan


def _decimals(written: str, question: str) -> int | None:
    """None unless the question has that number too."""
    spelled = {value for found in find_spelled(question) for value in found.values}
    is_asked = written.isdecimal() and int(written) in written_figures(question) | spelled
    return int(written) if is_asked else None


def _keeps_conditions(plan: Plan, view: View) -> bool:
    """Whether each cell, figure and month asked about is in a side's name, or in all their questions."""
    in_all = set.intersection(*(_conditions(side.question, view) for side in plan.sides))
    in_names = set().union(*(_conditions(side.name, view) for side in plan.sides))
    return _conditions(view.asked, view) <= {*in_all, *in_names, plan.decimals}


def _conditions(text: str, view: View) -> set[object]:
    cells = [match.text for match in view.matches if match.is_whole and Question(text).fit(match.text) == 1]
    return {*cells, *written_figures(text), *(("month", month) for month in months_in(text))}


def _are_alternatives(trials: Trials, sides: list[Side], view: View) -> bool:
    """A ranking of all may name two things too, as in "apart from Kiel and Alby"."""
    names = [side.name for side in sides]
    if not all(map(view.question.fit, names)):
        return False
    case = render("small/comparison_alternatives_case", question=view.asked, names=names)
    odds = trials.choose("comparison_alternatives", case, AMONG_THEM)
    return odds.get(AMONG_THEM[0], 0) >= _LEAST_ODDS_OF_ALTERNATIVES


def comparison_wanted(trials: Trials, view: Callable[[], View]) -> Comparison | None:
    """None if the question is no comparison. `view` searches the cells, so it is called only if needed."""
    kind = kind_asked(trials)
    if kind in ("list", "figures", "table"):
        return None
    columns = [match.field for match in view().matches] if kind in ("name", None) else []
    names_alternatives = len(set(columns)) < len(columns)
    # The model takes many a "which of the two?" for a ranking of all. A later question tells them apart.
    if kind == "name" and names_alternatives:
        return "either"
    odds = calculation_odds(trials)
    if kind is None and names_alternatives:
        odds["either"] = odds.get("either", 0) + odds.get("ranking", 0)
    fitting: tuple[Comparison, ...] = get_args(Comparison) if kind in ("number", None) else ("either",)
    wanted = max(fitting, key=lambda each: odds.get(each, 0))
    return wanted if odds.get(wanted, 0) >= _LEAST_ODDS else None
