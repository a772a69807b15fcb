"""A whole program over a view: its conditions, then its head."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rlm.english import wording
from rlm.english.question import Question
from rlm.repl.guided.conditions import Condition
from rlm.repl.guided.heads import Head
from rlm.repl.guided.program import Call, apply, chain, expression
from rlm.repl.guided.view import View


@dataclass(frozen=True)
class Query:
    view: View
    tests: tuple[Condition, ...]
    head: Head

    @property
    def row_calls(self) -> list[Call]:
        calls = [call for test in self.tests for call in test.calls]
        return calls + [call for field in self.head.fields for call in field.setup if call not in calls]

    @property
    def rows_code(self) -> str:
        return expression([*self.view.source, *self.row_calls])

    def value(self) -> Any:
        """What the cell will give, before rounding. None if there is nothing to compute it from."""
        try:
            value = apply(self.view.table, [*self.row_calls, *self.head.calls])
        except (ValueError, IndexError):
            return None
        if self.head.how == "percent":
            return 100 * value / len(self.view.table) if len(self.view.table) else None
        return value / self._unit if self._unit > 1 else value

    @property
    def _unit(self) -> int:
        return self.head.measure.unit if self.head.measure else 1

    def code(self, question: Question, value: object) -> str:
        lines, result = [f"rows = {self.rows_code}"], f"rows{chain(self.head.calls)}"
        if self.head.how == "percent":
            result = f"100 * {result} / {expression(self.view.source)}.count()"
        elif self._unit > 1:
            result = f"{result} / {self._unit}"
        elif self.head.is_lookup and not question.wants_list:
            # Unpacking fails if the rows have more than one value.
            lines, result = [*lines, f"[value] = {result}"], "value"
            value = value[0] if isinstance(value, list) else value
        places = wording.decimals(question.text)
        if places is not None and (isinstance(value, float) or self.head.how in ("mean", "percent")):
            result = f"round({result}, {places})" if places else f"round({result})"
        elif isinstance(value, datetime) and re.search(r"YYYY-MM-DD(?![ T]H)", question.text):
            result += ".date()"
        return "\n".join([*lines, f"FINAL({result})"])
