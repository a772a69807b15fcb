"""The ways to see the documents that a question could use, each tried until one gives a sound plan."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rlm.english import wording
from rlm.english.question import Question, Span, is_plural
from rlm.prompts import render
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.conditions import Condition
from rlm.repl.guided.coverage import unexplained
from rlm.repl.guided.mentions import mentions
from rlm.repl.guided.passages import reading_plan
from rlm.repl.guided.planner import Planner
from rlm.repl.guided.program import Call, Plan, apply
from rlm.repl.guided.scattered import scattered_view
from rlm.repl.guided.sorting import sorting_plan
from rlm.repl.guided.view import Field, View, linked_field, table_view
from rlm_tools.corpus import Corpus
from rlm_tools.tables.table import Table
from rlm_tools.toolbox import Toolbox

# Up to this size every value of a table can be offered. A larger one is known from a sample.
WHOLE_TABLE_BYTES = 20_000_000
_MAX_TABLES = 300
_STATEMENT_ROWS = 80
_PARTS = wording.stems("chapter section part book act scene article heading letter stave canto")
_DATED_ENTRIES = wording.stems("release version update edition entry meeting published")


class Routes:
    def __init__(self, question: Question, corpus: Corpus, chooser: Chooser) -> None:
        self._question, self._corpus, self._chooser = question, corpus, chooser
        self._tools: Mapping[str, Callable[..., Any]] = Toolbox(corpus).functions()

    def plan(self) -> Plan:
        """The first sound plan, or else the first that has code."""
        best = Plan()
        for plan in self._plans():
            if plan.is_sound:
                return plan
            if best.code is None and (plan.code or not best.doubts):
                best = plan
        return best

    def _plans(self) -> Iterator[Plan]:
        question = self._question
        tables = self._tools["tables"]()[-_MAX_TABLES:]
        is_data = bool(tables) and sum(table.size for table in tables) >= 0.8 * self._corpus.size
        if not is_data and (plan := sorting_plan(question, self._corpus, self._chooser)):
            yield plan
            return
        said = wording.stems(question.core)
        if wording.WORD_USE.search(question.core) and (not is_data or said & wording.stems("word phrase")):
            if view := self._occurrences():
                yield self._planned(view)
                return
        ranked = self._ranked(tables, is_data)
        if is_data or (ranked and ranked[0][0] >= 0.7):
            plan = self._from_tables(ranked)
            # What a table lacks may stand in the text around it, or in a log's messages.
            if not plan.is_absence or (is_data and not (ranked[0][1].table.is_log and question.wants_name)):
                yield plan
        if is_data and not ranked[0][1].table.is_log:
            return
        computes = bool(said & (wording.TOTAL | wording.MEAN | wording.MEDIAN | wording.EXTREME))
        if not is_data:
            gathers = (
                computes
                or question.wants_list
                or (question.wants_quantity and said & wording.stems("all across"))
            )
            if gathers and (view := scattered_view(question, self._tools["sentences"], self._chooser)):
                yield self._planned(view)
                if len(view.table) > 2:
                    return
            if view := self._headings():
                yield self._planned(view)
        if not question.wants_list and not (is_data and (computes or question.counts)):
            names = " ".join(source.name for source in self._corpus.sources[:100])
            yield reading_plan(question, self._tools["sentences"], names, self._chooser)

    def _planned(self, view: View) -> Plan:
        return Planner(self._question, view, self._chooser).plan()

    def _ranked(self, tables: list[Table], is_data: bool) -> list[tuple[float, View]]:
        """By the share of the question's words that each table explains, then by size."""
        question, ranked = self._question, []
        largest = max(tables, key=lambda table: table.size, default=None)
        for table in tables:
            whole = table[:] if table.is_sampled and table.size <= WHOLE_TABLE_BYTES else table
            source = Call("table", () if table is largest else (table.name,))
            view = table_view(question, [source], whole)
            view.is_whole, view.is_data = not whole.is_sampled, is_data or len(whole) > _STATEMENT_ROWS
            found = mentions(question, view)
            tests = [Condition(each.options[0][0], "=", None, each.places) for each in found]
            left = {word.at for word in unexplained(question, view, tests, view.fields)}
            topics = [word.at for word in question.topics]
            fits = {at: 0.8 + field.fit / 5 for field in view.fields for at in field.places}
            fits |= {at: 1 if each.test == "=" else 0.9 for each in found for at in each.places}
            worth = [fits.get(at, 0.8 if at in view.covered else 0 if at in left else 0.5) for at in topics]
            share = sum(worth) / len(topics) if topics else 1.0
            ranked.append((share if fits or len(tables) == 1 else share / 2, view))
        # The logs as one, unless the question names a file.
        if len(tables) > 1 and all(table.is_log for table in tables):
            shared = frozenset.intersection(*(view.covered for _, view in ranked[:-1]))
            named = [each for each in ranked[:-1] if each[1].covered - shared]
            return named if len(named) == 1 else ranked[-1:]
        return sorted(ranked, key=lambda each: (-each[0], -each[1].table.size))

    def _from_tables(self, ranked: list[tuple[float, View]]) -> Plan:
        """Tables that fit about equally well have to agree, and so has a far larger one that a summary may sum up."""
        (share, view), *rest = ranked
        rivals = [
            other
            for fit, other in rest[:4]
            if (fit >= share - 0.05 and other.table.size * 10 >= view.table.size)
            or (fit >= share - 0.4 and other.table.size >= view.table.size * 10)
        ]
        is_joined = "file" in view.table.columns and view.table.name.startswith("all_")
        views = sorted([view, *([] if is_joined else rivals[:2])], key=lambda each: each.table.line_num)
        plans = [self._planned(each) for each in views]
        first, *others = [plan for plan in plans if plan.is_sound and plan.value is not None] or [
            plans[views.index(view)]
        ]
        # A later table may show the same item as a deduction.
        differing = [plan for plan in others if _unsigned(plan.value) != _unsigned(first.value)]
        return replace(
            first, doubts=(*first.doubts, *(f"Another table gives {plan.value!s:.80}." for plan in differing))
        )

    def _occurrences(self) -> View | None:
        question = self._question
        if not (question.counts or wording.stems(question.core) & wording.EXTREME):
            return None
        talk = _PARTS | wording.stems(
            "word phrase novel story character term capitalisation capitalization case letter ignoring counting including regardless"
        )
        spans = question.quotes or self._runs(
            [w.at for w in question.topics if w.stem not in talk and not wording.WORD_USE.match(w.text)]
        )
        options = {span.text: span for span in spans}
        if not options:
            return None
        prompt = render("guided/term_case", question=question.core, terms=list(options))
        phrase = options[self._chooser.choose("term", prompt, options).choice]
        table = self._tools["occurrences"](phrase.text)
        by_number = "number" in question.text.lower().replace("number of", "") and table.common("number")
        parts = [word.text.lower() for word in question.asked if word.stem in _PARTS]
        fields = [linked_field(question, Field("file", "file", "text"), "file", "document")] * (
            len(self._corpus.sources) > 1
        )
        if parts and table.common("section") and parts[0] != "book":
            base = (
                Field(parts[0], "number", "number")
                if table.types["number"] == "number" and (by_number or question.counts)
                else Field(parts[0], "section", "text")
            )
            fields.append(linked_field(question, base, parts[0]))
        covered = phrase.places | {
            w.at for w in question.words if w.stem in talk or wording.WORD_USE.match(w.text)
        }
        is_cased = re.search(
            r"(?i)case.sensitive|exact(?:ly this)? (?:case|capitali)|lower.?case|upper.?case|\blines\b",
            question.text,
        )
        doubts = ["The count ignores case and is not one of lines."] * bool(is_cased)
        doubts += [f'"{phrase.text}" does not occur.'] * (not question.quotes and not len(table))
        return View(
            (Call("occurrences", (phrase.text,)),), table, fields, covered, doubts=doubts, spent=phrase.places
        )

    def _runs(self, places: list[int]) -> list[Span]:
        question, runs = self._question, list[list[int]]()
        proper = [
            at
            for at in places
            if question.is_proper(question.words[at]) and not question.words[at].text.isdigit()
        ]
        for at in proper or places:
            if runs and runs[-1][-1] == at - 1:
                runs[-1].append(at)
            else:
                runs.append([at])
        return [Span(question.around(frozenset(run), 0, 0), frozenset(run)) for run in runs]

    def _headings(self) -> View | None:
        """Headings as rows, for a question about chapters, or about the dated entries of a change log."""
        question, table = self._question, self._tools["headings"]()
        said, rows = wording.stems(question.core), [Call("headings")]
        if table.types["date"] == "date" and len(table.common("date", 3)) == 3 and said & _DATED_ENTRIES:
            rows.append(Call("where", ("date", "not missing")))
        elif question.counts and (
            parts := [w.stem for w in question.asked if is_plural(w) and w.stem in _PARTS]
        ):
            rows.append(Call("where", ("heading", "startswith", parts[0])))
        else:
            return None
        if not (chosen := apply(table, rows[1:])):
            return None
        view = table_view(question, rows, chosen)
        view.spent = frozenset(w.at for w in question.words if w.stem in _DATED_ENTRIES | _PARTS)
        view.covered |= view.spent
        counted = question.noun_after("how many|number of|the most|the fewest")
        # What stands under the headings is not in this view.
        below = [
            w
            for w in question.topics
            if w.at not in view.covered and w.text.isalpha() and (w.at in counted or question.wants_name)
        ]
        return (
            None if any(w.stem not in wording.WEIGHTY and not question.is_proper(w) for w in below) else view
        )


def _unsigned(value: object) -> str:
    return str(value).strip("[]-")
