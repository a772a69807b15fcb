"""Running text as a view: a row for each use of a phrase, or for each heading."""

import re
from collections.abc import Callable

from rlm.english import wording
from rlm.english.question import Question, Span, is_plural
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.program import Call, apply
from rlm.repl.guided.view import Field, View, linked_field, table_view
from rlm_tools.tables.table import Table

_PARTS = wording.stems("chapter section part act scene article heading stave canto")
_DATED_ENTRIES = wording.stems("release version update edition entry meeting published")
_TEXT_TALK = _PARTS | wording.stems(
    "word phrase book novel story character term capitalisation capitalization case letter ignoring "
    "counting including regardless"
)
_STRICTER = re.compile(r"(?i)case.sensitive|exact\w* \w* ?(?:case|capitali)|(?:low|upp)er.?case|\blines\b")


def occurrence_view(question: Question, occurrences: Callable[[str], Table], chooser: Chooser) -> View | None:
    talk = frozenset(w.at for w in question.words if w.stem in _TEXT_TALK or wording.WORD_USE.match(w.text))
    phrases = {span.text: span for span in question.quotes or _unquoted_phrases(question, talk)}
    if not phrases or not (question.counts or question.stems & wording.EXTREME):
        return None
    phrase = phrases[chooser.term(question.core, list(phrases)).choice]
    table = occurrences(phrase.text)
    fields = [linked_field(question, Field("file", "file", "text"), "file", "document")]
    if table.common("section") and (part := next((w for w in question.asked if w.stem in _PARTS), None)):
        alias = part.text.lower()
        wants_number = question.counts or re.search(r"\bnumber\b(?! of)", question.text)
        is_numbered = wants_number and table.types["number"] == "number"
        field = Field(alias, "number", "number") if is_numbered else Field(alias, "section", "text")
        fields.append(linked_field(question, field, alias))
    view = View(
        (Call("occurrences", (phrase.text,)),), table, fields, phrase.places | talk, spent=phrase.places
    )
    if _STRICTER.search(question.text):
        view.doubts.append("This counts uses, not lines, and ignores case.")
    if not question.quotes and not len(table):
        view.doubts.append(f'"{phrase.text}" does not occur, but may be worded differently.')
    return view


def _unquoted_phrases(question: Question, talk: frozenset[int]) -> list[Span]:
    words = [word for word in question.topics if word.at not in talk]
    names = [word for word in words if question.is_proper(word) and not word.text.isdigit()]
    return question.spans(names or words)


def heading_view(question: Question, headings: Table) -> View | None:
    """For a question about the chapters themselves, or about the dated entries of a change log."""
    parts = [word.stem for word in question.asked if is_plural(word) and word.stem in _PARTS]
    is_dated = headings.types["date"] == "date" and len(headings.common("date", 3)) == 3
    if is_dated and question.stems & _DATED_ENTRIES:
        test = Call("where", ("date", "not missing"))
    elif question.counts and parts:
        test = Call("where", ("heading", "startswith", parts[0]))
    else:
        return None
    if not (rows := apply(headings, [test])):
        return None
    view = table_view(question, [Call("headings"), test], rows)
    view.spent = frozenset(word.at for word in question.words if word.stem in _DATED_ENTRIES | _TEXT_TALK)
    view.covered |= view.spent
    # What stands under the headings is not in this view.
    counted = question.noun_after("how many|number of|the most|the fewest")
    below = [word for word in question.topics if word.at not in view.covered and not question.is_proper(word)]
    is_below = any(w.stem not in wording.WEIGHTY and (w.at in counted or question.wants_name) for w in below)
    return None if is_below else view
