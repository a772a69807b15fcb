"""A table as one question sees it: which columns its words point to."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from rlm.english import wording
from rlm.english.naming import ALSO_SAID, RESEMBLES, link
from rlm.english.question import Places, Question
from rlm.repl.guided.program import Call
from rlm_tools.tables.table import Table

_PERIODS = {"year": "year", "month": "month", "day": "day date", "hour": "hour", "minute": "minute"}
_LOG_TEXT = ("template", "line")
_PLACES = wording.stems("place location city town address region country site")
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


@dataclass(frozen=True)
class Field:
    """Something to filter, measure or name rows by. `alias` is what the model calls it."""

    alias: str
    column: str
    kind: Literal["number", "date", "text", "period", "gap", "span"]
    # The question's words that point to it, and the share of its name that they give.
    places: Places = frozenset()
    fit: float = 0.0
    # What has to run before the column exists.
    setup: tuple[Call, ...] = ()
    # The seconds in the unit of a gap or a span.
    unit: int = 1


class Mention(NamedTuple):
    """`options` are the fields that could hold it, each with the value as that field spells it."""

    places: Places
    options: tuple[tuple[Field, object], ...]
    test: str = "="
    is_ordered: bool = False
    # The words are only part of the values.
    is_partial: bool = False
    # Nothing in the question says which of the fields is meant.
    is_guess: bool = False


@dataclass
class View:
    """`source` gives `table` in the sandbox. `covered` are the question's words that it accounts for."""

    source: tuple[Call, ...]
    table: Table
    fields: list[Field]
    covered: Places = frozenset()
    # The field that says which row is which.
    label: Field | None = None
    doubts: list[str] = field(default_factory=list)
    # False if `table` shows only a sample, since trying programs here would read a large file twice.
    is_whole: bool = True
    # Words that made the view, and so can be no condition.
    spent: Places = frozenset()
    # A table within a document may be a statement, whose rows are named items and subtotals.
    is_data: bool = True
    # Its rows are like sentences, each with one figure.
    is_series: bool = False

    @property
    def key(self) -> Field | None:
        """The label, if its values hardly repeat."""
        return self.label if self.label and self.table.common(self.label.column, 1)[0][1] <= 2 else None

    def link(self, meant: Field, places: Places) -> None:
        linked = replace(meant, places=places, fit=1.0)
        self.fields = [linked if each == meant else each for each in self.fields]
        self.label = linked if self.label == meant else self.label


def alias_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).replace("#", "number")
    return "_".join(re.findall(r"[^\W_]+", spaced.lower())[:10]) or "column"


def linked_field(question: Question, base: Field, *names: str) -> Field:
    """`base`, linked to the question by the best of its names."""
    places, fit = max((link(question, name) for name in names), key=lambda each: (len(each[0]), each[1]))
    return replace(base, places=places, fit=fit)


def table_view(question: Question, source: Sequence[Call], table: Table) -> View:
    fields, taken = [], Counter[str]()
    for name, kind in table.types.items():
        if not (table.is_log and name in _LOG_TEXT) and table.common(name, 1):
            alias = alias_of(name)
            taken[alias] += 1
            alias += f"_{taken[alias]}" * (taken[alias] > 1)
            fields.append(linked_field(question, Field(alias, name, kind), name))
    fields = _with_adverb(question, without_outdone(fields))
    around = wording.stems(f"{table.title} {table.source}") | set(wording.name_stems(table.name))
    around |= frozenset[str]().union(
        *(ALSO_SAID.get(each, ()) for each in around & wording.stems("sales revenue"))
    )
    covered = frozenset(word.at for word in question.words if word.stem in around and word.text[0].isalpha())
    label = _label(table, fields)
    return View(tuple(source), table, fields + _times(question, fields, taken), covered, label)


def without_outdone(fields: list[Field]) -> list[Field]:
    """Unlink a field if another of its kind takes the same words and more, or fits them better."""

    def outdoes(other: Field, one: Field) -> bool:
        if one.places == other.places:
            return other.fit > one.fit and (other.kind == one.kind or other.fit >= RESEMBLES)
        return (
            one.places < other.places
            and other.fit >= min(one.fit, 0.6)
            and (other.kind == one.kind or one.fit < 1)
        )

    unlinked = [one for one in fields if one.places and any(outdoes(other, one) for other in fields)]
    return [replace(one, places=frozenset(), fit=0.0) if one in unlinked else one for one in fields]


def _with_adverb(question: Question, fields: list[Field]) -> list[Field]:
    """An opening "when" points to the main date, and "where" to a place."""
    places = (
        each for each in fields if _PLACES & set(wording.name_stems(each.column)) and each.kind == "text"
    )
    meant = {"when": main_date(fields), "where": next(places, None)}.get(question.words[0].text.lower())
    return [replace(each, places=each.places | {0}, fit=1.0) if each == meant else each for each in fields]


def _label(table: Table, fields: list[Field]) -> Field | None:
    texts = [each for each in fields if each.kind == "text" and not table.is_log]
    varied = [
        each for each in texts if len(table.common(each.column, None)) * 2 >= len(table.sample(each.column))
    ]
    named = [each for each in varied if re.search(r"name|title", each.alias)]
    return next(iter(named + varied), None)


def main_date(fields: Sequence[Field]) -> Field | None:
    """The date column that the question points to, or else the first."""
    return max((each for each in fields if each.kind == "date"), key=lambda each: each.fit, default=None)


def _times(question: Question, fields: list[Field], taken: Counter[str]) -> list[Field]:
    """What the question names of the main date column: its gaps, its span, or periods to group by."""
    if not (dated := main_date(fields)):
        return []
    units = [word for word in question.words if word.text.lower()[:-1] in _SECONDS]
    unit = units[0].text.lower()[:-1] if units else "second"
    for kind, cue, talk in (
        ("gap", wording.PAUSE, wording.OF_A_PAUSE),
        ("span", wording.SPAN, wording.OF_A_SPAN),
    ):
        if question.stems & cue and (units or kind == "gap"):
            places = frozenset(word.at for word in question.asked if word.stem in talk or word in units[:1])
            return [
                Field(
                    f"{kind}_{unit}s",
                    dated.column,
                    "gap" if kind == "gap" else "span",
                    places,
                    1.0,
                    unit=_SECONDS[unit],
                )
            ]
    periods = [
        linked_field(question, Field(per, dated.column, "period"), *names.split())
        for per, names in _PERIODS.items()
        if per not in taken
    ]
    return [each for each in periods if each.places]
