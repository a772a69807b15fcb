"""From a view to a cell: the rows first, then what to compute from them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from rlm.english import wording
from rlm.english.question import Places, Question, Word, is_plural
from rlm.prompts import render
from rlm.repl.guided.checks import fits
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.conditions import Condition, conditions, runner_up
from rlm.repl.guided.coverage import unexplained
from rlm.repl.guided.heads import Head, heads
from rlm.repl.guided.mentions import figures, mentions
from rlm.repl.guided.messages import with_messages
from rlm.repl.guided.passages import absent_plan
from rlm.repl.guided.program import FIRST, Call, Plan, apply, chain
from rlm.repl.guided.scattered import beginning
from rlm.repl.guided.view import Field, View

MAX_FIELDS = 6
_MAX_COLUMNS = 40
# The odds from which a column counts as another word for what was asked, and from which none does.
_SAME_THING, _NO_SUCH_THING = 0.45, 0.85


class Planner:
    def __init__(self, question: Question, view: View, chooser: Chooser) -> None:
        self._question, self._chooser, self._view = question, chooser, view
        found = mentions(question, view)
        if not view.table.is_log:
            self._tests = conditions(question, found, chooser)
            return
        # Figures are compared with fields of the messages, so those are found first.
        early = [each for each in found if each.options[0][0].kind != "number"]
        self._view, self._tests = with_messages(question, view, conditions(question, early, chooser), chooser)
        taken = frozenset().union(*(test.places for test in self._tests))
        late = [each for each in figures(question, self._view) if not each.places & taken]
        self._tests += conditions(question, late, chooser)

    def plan(self) -> Plan:
        question, view = self._question, self._view
        left = unexplained(question, view, self._tests, view.fields)
        if missing := [name.text for name in question.identifiers if name.places & {w.at for w in left}]:
            return absent_plan(missing)
        self._link_counted()
        head = self._head()
        if not head or (head[0].fields and not all(field.places for field in head[0].fields)):
            if (absent := self._link_by_meaning(head[0] if head else None)) is not None:
                return absent
            head = self._head()
        if not head:
            return Plan(doubts=("No operation on these rows gives the kind of answer asked for.",))
        return self._checked(*head)

    def _link_counted(self) -> None:
        """In "how many seats do the buses have in all", what is counted is no row, so it has to be a column."""
        question, view, tested = self._question, self._view, [test.field for test in self._tests]
        counted = question.noun_after("how many|number of|the most|the fewest")
        values = frozenset[int]().union(*(test.places | test.field.places for test in self._tests))
        if not counted or counted & values.union(*(field.places for field in view.fields)):
            return
        noun = question.words[max(counted)]
        others = [word for word in question.asked if word.at not in counted | values and not word.is_filler]
        adds_up = wording.stems(question.core) & wording.TOTAL and any(map(is_plural, others))
        # A word that is part of a column's name, as "order" is of "order date", says what the rows are.
        rows_named = any(
            f.kind in ("text", "date") and 0.3 < f.fit < 0.9 and f.places - values for f in view.fields
        )
        options = {f.alias: f for f in view.fields if f.kind == "number" and not f.places and f not in tested}
        if not (options and is_plural(noun) and noun.stem not in wording.GENERAL and (adds_up or rows_named)):
            return
        prompt = render("guided/column_case", columns=list(options), words=question.shown(counted))
        pick = self._chooser.choose("column", prompt, options)
        self._link(options[pick.choice], counted)
        if runner_up(pick):
            view.doubts.append(f'It is unclear which column holds "{question.shown(counted)}".')

    def _link(self, field: Field, places: Places) -> None:
        view, meant = self._view, replace(field, places=places, fit=1.0)
        view.fields = [meant if each == field else each for each in view.fields]
        view.label = meant if view.label == field else view.label

    def _shortlist(self) -> list[Field]:
        view = self._view
        linked = sorted((field for field in view.fields if field.places), key=lambda field: -field.fit)
        spare = [view.label] if view.label else []
        if not self._question.counts and not any(field.kind == "number" for field in linked):
            spare += [field for field in view.fields if field.kind == "number"][:2]
        if wording.stems(self._question.core) & wording.stems("when earliest latest first last"):
            spare += [field for field in view.fields if field.kind == "date"][:1]
        chosen = list(dict.fromkeys([*linked[: MAX_FIELDS - 1], *spare]))[:MAX_FIELDS]
        return [field for field in view.fields if field in chosen]

    def _head(self) -> tuple[Head, Head | None] | None:
        """The model's choice, and its runner-up."""
        question, fields = self._question, self._shortlist()
        unique = {field: self._is_unique(field) for field in fields}
        options = {head.sql: head for head in heads(fields, unique)}
        sound = [sql for sql, head in options.items() if not self._chooser.uses("checks") or self._fits(head)]
        if not sound:
            return None
        shown, tests = [field.alias for field in fields], [test.sql for test in self._tests]
        prompt = render("guided/head_case", columns=shown, tests=tests, question=question.text)
        pick = self._chooser.choose_among("head", prompt, options, sound)
        rival = runner_up(pick)
        return options[pick.choice], options[rival] if rival else None

    def _is_unique(self, field: Field) -> bool:
        if field.setup or field.kind == "period":
            return False
        return field == self._view.label and self._view.table.common(field.column, 1)[0][1] <= 2

    def _fits(self, head: Head) -> bool:
        if not fits(self._question, self._view, self._tests, head):
            return False
        if head.how != "values" or self._question.wants_list:
            return True
        if head.key:
            return self._is_unique(head.key) or not wording.stems(self._question.core) & wording.TOTAL
        values = self._value(head, self._tests) if self._view.is_whole else [None]
        return values is not None and len(values) <= 1

    def _link_by_meaning(self, head: Head | None) -> Plan | None:
        """Ask which column the question's spare words mean. A plan is returned only if none does."""
        question, view = self._question, self._view
        tested = [test.field for test in self._tests]
        values = frozenset[int]().union(*(test.places for test in self._tests))
        explained = view.covered.union(values, *(field.places for field in view.fields))
        spare = [word for word in question.topics if word.at not in explained]
        if (
            not spare
            or any(word.stem in wording.WEIGHTY for word in spare[:3])
            or (head and self._names_rows(head))
        ):
            return None
        places = _first_run(question, frozenset(word.at for word in spare))
        options = {field.alias: field for field in view.fields if not field.places and field not in tested}
        prompt = render(
            "guided/column_case", columns=list(options)[:_MAX_COLUMNS], words=question.shown(places)
        )
        pick = self._chooser.choose("column", prompt, [*list(options)[:_MAX_COLUMNS], "none"])
        best = max(
            (alias for alias in pick.odds if alias in options), key=pick.odds.__getitem__, default=None
        )
        # A column without a telling name could hold any figure.
        is_opaque = any(f.kind == "number" and re.search(r"_\d$", f.alias) for f in options.values())
        is_hidden = len(options) > _MAX_COLUMNS or (is_opaque and question.words[0].text.lower() != "who")
        if best and pick.odds[best] >= _SAME_THING:
            self._link(options[best], places)
        elif pick.odds.get("none", 0) >= _NO_SUCH_THING and not (question.counts or is_hidden):
            rows = chain([*view.source, *(call for test in self._tests for call in test.calls)])[1:]
            return absent_plan(
                [beginning(question.words[min(places)])],
                rows if self._tests and not view.table.is_log else None,
            )
        return None

    def _names_rows(self, head: Head) -> bool:
        """Whether the only column that the question does not name is the one that says which row is which."""
        unlinked = [field for field in head.fields if not field.places]
        picks_rows = bool(head.key) or (
            self._question.wants_name and self._view.label not in [t.field for t in self._tests]
        )
        return (
            unlinked == [self._view.label]
            and picks_rows
            and not self._question.core.lower().startswith("who ")
        )

    def _rows(self, head: Head, tests: Sequence[Condition]) -> list[Call]:
        calls = [call for test in tests for call in test.calls]
        return calls + [call for field in head.fields for call in field.setup if call not in calls]

    def _value(self, head: Head, tests: Sequence[Condition]) -> Any:
        try:
            value = apply(self._view.table, [*self._rows(head, tests), *head.calls])
        except (ValueError, IndexError):
            return None
        return 100 * value / len(self._view.table) if head.how == "percent" else value

    def _checked(self, head: Head, rival: Head | None) -> Plan:
        question, view, tests = self._question, self._view, self._tests
        doubts = list(view.doubts)
        if self._chooser.uses("checks"):
            left = unexplained(question, view, tests, head.fields)
            left = [word for word in left if not self._holds_for_all_rows(word)]
            if head.how == "percent":
                left = [word for word in left if word.stem not in wording.PERCENT]
                doubts += ["It is unclear what the percentage is of."] * (len({t.field for t in tests}) != 1)
            if left:
                doubts.append(f'The program makes no use of "{question.shown(word.at for word in left)}".')
            guessed = [
                f.alias
                for f in head.fields
                if not f.places and f.kind != "date" and not self._names_rows(head)
            ]
            doubts += [f"The question does not name the column {alias}." for alias in guessed]
        if not view.is_whole:
            unsure = rival or any(test.rival for test in tests)
            return Plan(
                self._code(head, None), (*doubts, *["The model wavered between programs."] * bool(unsure))
            )
        value = self._value(head, tests)
        if value is None or value == []:
            rows = chain([*view.source, *self._rows(head, tests)])[1:]
            return Plan(
                f"rows = {rows}\nif not rows.count():\n    FINAL(None)", tuple(doubts), is_absence=True
            )
        if self._chooser.uses("agreement"):
            doubts += self._disagreements(head, rival, value)
        return Plan(self._code(head, value), tuple(doubts), value)

    def _holds_for_all_rows(self, word: Word) -> bool:
        """A word that stands in every chosen row would narrow nothing."""
        if not self._view.is_whole or not self._tests:
            return False
        rows = apply(self._view.table, [call for test in self._tests for call in test.calls])
        columns = [field.column for field in self._view.fields if field.kind == "text" and not field.setup]
        return any(
            (values := rows.common(column, None))
            and all(word.stem in wording.name_stems(str(value)) for value, _ in values)
            for column in columns
        )

    def _disagreements(self, head: Head, rival: Head | None, value: object) -> list[str]:
        tests = self._tests
        others = [(rival.sql, self._value(rival, tests))] if rival else []
        for test in tests:
            if test.rival:
                others.append(
                    (test.rival.sql, self._value(head, [test.rival if t is test else t for t in tests]))
                )
        doubts = [
            f"A program about as likely ({sql}) gives {other!s:.80}."
            for sql, other in others
            if other not in (None, [], value, [value]) and [other] != value
        ]
        if head.key:
            ranked, by, named = head.ranking
            best = Call("top" if head.order == "DESC" else "bottom", (by, 2))
            two = apply(self._view.table, [*self._rows(head, tests), *ranked, best])
            if len(two) == 2 and two[0][by] == two[1][by] and two[0][named] != two[1][named]:
                doubts.append(f"There is a tie: {two[0][named]} and {two[1][named]}.")
        return doubts

    def _code(self, head: Head, value: object) -> str:
        calls = head.calls
        if head.how == "values" and not head.key and not self._question.wants_list:
            calls = [*calls, FIRST]
        result = f"rows{chain(calls)}"
        if head.how == "percent":
            result = f"100 * {result} / {chain(self._view.source)[1:]}.count()"
        first = value[0] if isinstance(value, list) else value
        if (places := wording.decimals(self._question.text)) is not None and isinstance(first, float):
            result = f"round({result}, {places})" if places else f"round({result})"
        elif (
            isinstance(first, date)
            and "time" not in self._question.text
            and "YYYY-MM-DD." in f"{self._question.text}."
        ):
            result = result if calls[-1].name == "distinct" else f"str({result})[:10]"
        return f"rows = {chain([*self._view.source, *self._rows(head, self._tests)])[1:]}\nFINAL({result})"


def _first_run(question: Question, places: Places) -> Places:
    """The first words of `places` that stand together."""
    run = {min(places)}
    for word in question.words[min(places) + 1 :]:
        if word.at not in places and word.text != "s":
            break
        run.add(word.at)
    return frozenset(run & places)
