"""The ways to see the documents that a question could use, each tried until one gives a sound plan."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rlm.english import wording
from rlm.english.question import Question
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.passages import reading_plan
from rlm.repl.guided.planner import plan_for
from rlm.repl.guided.program import Plan
from rlm.repl.guided.scattered import scattered_view
from rlm.repl.guided.sorting import sorting_plan
from rlm.repl.guided.tables import agreed_plan, candidates
from rlm.repl.guided.text_views import heading_view, occurrence_view
from rlm_tools.corpus import Corpus
from rlm_tools.toolbox import Toolbox

# With more tables than this, only the last is considered: it reads like files as one.
MAX_TABLES = 300
# The share of a data file that is tables, and of a question that a table in prose must explain.
_DATA_SHARE, _TABLE_FIT = 0.8, 0.7
_COMPUTED = wording.TOTAL | wording.MEAN | wording.MEDIAN | wording.EXTREME

Tools = Mapping[str, Callable[..., Any]]


def best_plan(question: Question, corpus: Corpus, chooser: Chooser) -> Plan:
    """The first sound plan, or else the first that has code."""
    best = Plan()
    for plan in _plans(question, corpus, Toolbox(corpus).functions(), chooser):
        if plan.is_sound:
            return plan
        if best.code is None and (plan.code or not best.doubts):
            best = plan
    return best


def _plans(question: Question, corpus: Corpus, tools: Tools, chooser: Chooser) -> Iterator[Plan]:
    tables = tools["tables"]()
    is_data = bool(tables) and sum(table.size for table in tables) >= _DATA_SHARE * corpus.size
    if not is_data and (plan := sorting_plan(question, corpus, chooser)):
        yield plan
        return
    about_words = wording.WORD_USE.search(question.core) and (
        not is_data or question.stems & {"word", "phrase"}
    )
    if about_words and (view := occurrence_view(question, tools["occurrences"], chooser)):
        yield plan_for(question, view, chooser)
        return
    found = candidates(question, tables if len(tables) <= MAX_TABLES else tables[-1:], is_data)
    is_log = bool(found) and found[0].view.table.is_log
    if found and (is_data or found[0].share >= _TABLE_FIT):
        plan = agreed_plan(question, found, chooser)
        # What a table lacks may stand in the text around it, or in a log's messages.
        if not plan.is_absence or (is_data and not (is_log and question.wants_name)):
            yield plan
    if not is_data:
        yield from _prose_plans(question, corpus, tools, chooser)
    elif is_log and not (question.stems & _COMPUTED or question.counts or question.wants_list):
        yield reading_plan(question, corpus, tools["sentences"], chooser)


def _prose_plans(question: Question, corpus: Corpus, tools: Tools, chooser: Chooser) -> Iterator[Plan]:
    gathers = question.stems & _COMPUTED or question.wants_list or wording.GATHERING.search(question.core)
    may_gather = gathers or question.may_want_total
    if may_gather and (view := scattered_view(question, tools["sentences"], chooser, bool(gathers))):
        yield plan_for(question, view, chooser)
        # One of these sentences, read alone, would pass for the answer.
        if len(view.table) > 2:
            return
    if view := heading_view(question, tools["headings"]()):
        yield plan_for(question, view, chooser)
    if not question.wants_list:
        yield reading_plan(question, corpus, tools["sentences"], chooser)
