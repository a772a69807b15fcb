"""Changes to a query by which it compares and sums as a `Table` does."""

import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from rlm_tools.results.notes import advise, warn
from rlm_tools.sql.functions import NUMERIC_AGGREGATES, SUMS, figure_function
from rlm_tools.sql.periods import edge_of, is_other_spelling, values_within
from rlm_tools.sql.storage import is_too_long
from rlm_tools.sql.syntax import (
    Token,
    Tokens,
    aliases_in,
    is_window_call,
    quote,
    split,
    text_of,
    tokenize,
    word_at,
)
from rlm_tools.sql.times import DATE_FUNCTIONS, TIME_PARTS
from rlm_tools.tables.column_types.inference import numeric
from rlm_tools.tables.columns import Column
from rlm_tools.tables.queries.conditions import TRUTH_WORDS, as_number, check_scale, condition, holds_truths
from rlm_tools.tables.queries.ordering import ClockTime, clock_kind, is_mostly_figures
from rlm_tools.values.clocks import read_clock

_EQUALITY = ("=", "==", "!=", "<>")
_ORDERING = ("<", "<=", ">", ">=", "between")
_ARITHMETIC = ("+", "-", "*", "/", "%")
# An operand beside one of these belongs to it, and not to a comparison.
_TIGHTER = (*_ARITHMETIC, "||", "collate", "&", "|", "<<", ">>")
_BEFORE_VALUE = (*_EQUALITY, *_ORDERING, "like", "then", "else")
_BEFORE_CONDITION = ("where", "on", "having", "when", "and", "or", "not")
_AFTER_CONDITION = ("", "and", "or", "then", "group", "order", "limit", "union", "intersect", "except")
_AFTER_TERM = ("", ",", "asc", "desc", "limit", "nulls")
_NUMBERED_FORMATS = ("%Y", "%m", "%d", "%H", "%M", "%w", "%W", "%j")
# Times are held without their T and their zone.
_ISO_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T([\d:.]+?)(?:\.0+)?(?:Z|[-+]\d\d:?\d\d)?")
# By the length of a date.
_PARTS_OF = {4: "days of that year", 7: "days of that month", 10: "times of that day"}


def strict(tokens: Tokens, in_list: bool = False) -> list[Token]:
    """SQLite takes a misspelt "name" for a string, but a misspelt `name` for the error that it is."""
    changed = []
    for at, token in enumerate(tokens):
        before = word_at(tokens, at - 1)
        if token.inner is not None:
            token = replace(token, inner=tuple(strict(token.inner, before == "in" and not token.is_query)))
        elif re.match('"[^%]', token.text) and not in_list and before not in _BEFORE_VALUE:
            token = replace(token, text=quote(str(token.literal)))
        changed.append(token)
    return changed


def standard_percentiles(tokens: Tokens) -> list[Token]:
    """`percentile_cont(0.9) WITHIN GROUP (ORDER BY x)` as `percentile_cont(x, 0.9)`."""
    changed: list[Token] = []
    for token in tokens:
        inner = tuple(standard_percentiles(token.inner or ()))
        if inner and [each.word for each in changed[-3:]] == ["(", "within", "group"]:
            share = text_of(changed[-3].inner or ())
            share = f"1 - {share}" if inner[-1].word == "desc" else share
            column = text_of([each for each in inner[2:] if each.word not in ("asc", "desc")]).strip()
            changed[-3:] = tokenize(f"({column}, {share})")
        else:
            changed.append(token if token.inner is None else replace(token, inner=inner))
    return changed


def with_real_division(tokens: Tokens) -> list[Token]:
    changed = []
    for token in tokens:
        if token.text == "/":
            changed += [Token("*"), Token("1.0")]
        changed.append(replace(token, inner=tuple(with_real_division(token.inner))) if token.inner else token)
    return changed


class Rewriter:
    """`columns` are those that the query can name, in lower case. `changes` were made to it before."""

    def __init__(
        self, db: sqlite3.Connection, columns: Mapping[str, Column], changes: Sequence[tuple[str, str]]
    ) -> None:
        self._db, self._columns = db, columns
        self.as_figures: dict[str, str] = {}  # for a text column, the function that reads it as numbers
        self._changes = list(changes)
        self._aliases: set[str | None] = set()

    def as_written(self, name: str) -> str:
        """The name of a result's column, which SQLite takes from the text of its expression."""
        for new, old in reversed(self._changes):
            name = name.replace(new, old)
        return name.replace("`", '"')

    def rewrite(self, tokens: Tokens, function: str = "") -> list[Token]:
        """`function` is the one whose arguments these tokens are."""
        self._aliases |= aliases_in(tokens)
        tokens = [
            replace(token, inner=tuple(self.rewrite(token.inner, word_at(tokens, at - 1))))
            if token.inner
            else token
            for at, token in enumerate(tokens)
        ]
        orders_from = _start_of_order(tokens)
        at = len(tokens)
        while (at := at - 1) >= 0:  # backwards, so that a change moves nothing that is still to come
            token, following = tokens[at], word_at(tokens, at + 1)
            if following == "(":
                if token.word in ("sum", "avg") and not is_window_call(tokens, at):
                    self._change(tokens, at, at + 2, f"exact_{token.text}{tokens[at + 1]}")
                elif _compares_part_of_time(tokens, at, self._columns):
                    self._change(tokens, at, at + 2, f"CAST({token.text}{tokens[at + 1]} AS INTEGER)")
            elif token.name in self._columns and following != "." and word_at(tokens, at - 1) != "as":
                self._column_at(tokens, at, function, is_in_order=at > orders_from)
        return tokens

    def _change(self, tokens: list[Token], start: int, end: int, text: str) -> None:
        self._changes.append((text, text_of(tokens[start:end]).strip()))
        tokens[start:end] = tokenize(tokens[start].gap + text)

    def _column_at(self, tokens: list[Token], at: int, function: str, is_in_order: bool) -> None:
        name = tokens[at].name or ""
        start = at - 2 if word_at(tokens, at - 1) == "." else at
        column, before = self._columns[name], word_at(tokens, start - 1)
        places = _literal_places(tokens, at, self._columns) if before not in _TIGHTER else []
        if column.type != "text":
            if before not in _TIGHTER:
                self._typed_column_at(tokens, start, at, places)
            return
        stands_alone = before in ("by", ",", "") and word_at(tokens, at + 1) in _AFTER_TERM
        if clock := self._as_clock(tokens, start, at, places, stands_alone and function in DATE_FUNCTIONS):
            self._change(tokens, start, at + 1, clock)
            return
        written = text_of(tokens[start : at + 1]).strip()
        is_summed = stands_alone and function in SUMS
        is_ranked = stands_alone and (is_in_order or function in NUMERIC_AGGREGATES)
        if (is_summed or _is_taken_as_truth(tokens, start, at)) and holds_truths(column):
            # A subquery may have given the column's name to a number.
            truth = f"{written} IN ({_listed(TRUTH_WORDS[True])})"
            either = f"(CASE typeof({written}) WHEN 'text' THEN {truth} ELSE {written} END)"
            self._change(tokens, start, at + 1, either)
        elif is_ranked or _is_taken_as_figure(tokens, start, at, places):
            if is_summed or is_mostly_figures(column):
                self._change(tokens, start, at + 1, f"{self._figure_function(name)}({written})")
        elif before not in _TIGHTER:
            self._spell_out(tokens, start, at, places)

    def _typed_column_at(self, tokens: list[Token], start: int, at: int, places: Sequence[int]) -> None:
        name = tokens[at].name or ""
        column, operator = self._columns[name], _operator_after(tokens, at)
        literals = [tokens[place].literal for place in places]
        if name in self._aliases:  # It may stand for something else here, such as a part of the date.
            for place in places:
                self._literal_at(tokens, place, name)
            return
        if column.type == "date" and literals and all(read_clock(str(each)) for each in literals):
            written = text_of(tokens[start : at + 1]).strip()
            self._change(tokens, start, at + 1, f"time({written}) COLLATE {ClockTime.__name__}")
            return
        wanted, end = _sought_values(tokens, at, places)
        if wanted and all(is_other_spelling(column, each) for each in wanted):
            found = [value for each in wanted for value in values_within(column, "=", each)]
            self._as_list(tokens, start, at, end, wanted + found)
            return
        for place, literal in zip(places, literals, strict=True):
            if operator in _ORDERING and is_other_spelling(column, literal):
                is_end = operator in (">", "<=") or place != places[0]
                self._change(tokens, place, place + 1, f"({edge_of(column, literal, is_end)!r})")
            else:
                self._literal_at(tokens, place, name)

    def _as_clock(
        self, tokens: Tokens, start: int, at: int, places: Sequence[int], is_taken_as_time: bool
    ) -> str | None:
        """What a column of clock times becomes in a function for times, in arithmetic, or beside a bound."""
        name, after = tokens[at].name or "", _operator_after(tokens, at)
        is_operand = word_at(tokens, start - 1) in _ARITHMETIC or after in _ARITHMETIC
        if not (is_taken_as_time or is_operand or after in _ORDERING) or name in self._aliases:
            return None
        if not (kind := clock_kind(self._columns[name])):
            return None
        written = text_of(tokens[start : at + 1]).strip()
        if is_taken_as_time:
            return f"iso_time({written}, {int(kind.is_stopwatch)})"
        if is_operand:
            return f"{self._figure_function(name)}({written})"
        for place in places:
            kind.warn_if_bare(tokens[place].literal)
        # A cell such as "absent" sorts after the times, from '' on, but is later than none of them.
        collated = f"{written} COLLATE {kind.__name__}"
        return f"CAST(CASE WHEN {collated} < '' THEN {written} END AS TEXT) COLLATE {kind.__name__}"

    def _figure_function(self, name: str) -> str:
        """Figures among text are never ordered or summed as text."""
        if name not in self.as_figures:
            function = self.as_figures[name] = f"figure_{len(self.as_figures)}"
            column = self._columns[name]
            values = dict(zip(column.values, numeric(column).values, strict=True))
            self._db.create_function(function, 1, figure_function(values))
        return self.as_figures[name]

    def _literal_at(self, tokens: list[Token], place: int, name: str) -> None:
        """'5%' or '1 GB' beside a column of numbers, and a time with its T beside one of times."""
        column, text = self._columns[name], tokens[place].literal
        if not isinstance(text, str):
            check_scale(column, text or 0)
            return
        if column.type == "number" and (number := as_number(column, text)) is not None:
            self._change(tokens, place, place + 1, f"(+{number!r})")
        elif column.type == "date" and (time := _ISO_TIME.fullmatch(text)):
            self._change(tokens, place, place + 1, f"'{time[1]} {time[2]}'")
        elif column.type == "date" and word_at(tokens, place - 1) in ("=", "<=", "and"):
            _warn_of_start_only(name, column, text)

    def _spell_out(self, tokens: list[Token], start: int, at: int, places: Sequence[int]) -> None:
        """`level = 'warning'` also finds WARN, `city = 'KÖLN'` finds Köln, and a long id is not rounded."""
        name = tokens[at].name or ""
        wanted, end = _sought_values(tokens, at, places)
        needs_spelling = name == "level" or not str(wanted).isascii() or any(map(is_too_long, wanted))
        if not wanted or not needs_spelling:
            return
        entries = self._columns[name].distinct()[0]
        test = condition(entries, "in", wanted, name == "level")
        found = [value for row, value in enumerate(entries.values) if value is not None and test(row)]
        self._as_list(tokens, start, at, end, wanted + found)

    def _as_list(self, tokens: list[Token], start: int, at: int, end: int, values: Iterable[object]) -> None:
        """Have the test of equality that ends at `end` pass for these values."""
        listed = _listed(dict.fromkeys(values))
        column = text_of(tokens[start : at + 1]).strip()
        operator = "NOT IN" if word_at(tokens, at + 1) in ("not", "!=", "<>") else "IN"
        self._change(tokens, start, end + 1, f"{column} {operator} ({listed})")


def _compares_part_of_time(tokens: Tokens, at: int, columns: Mapping[str, Column]) -> bool:
    """As in `month(t) = '03'` and `strftime('%m', t) = 3`. To SQLite, no number equals a text."""
    name, arguments = tokens[at].word, tokens[at + 1].inner or ()
    is_formatted = name == "strftime" and bool(arguments) and arguments[0].literal in _NUMBERED_FORMATS
    if not (is_formatted or name in TIME_PARTS) or word_at(tokens, at - 1) in _TIGHTER:
        return False
    places = _literal_places(tokens, at + 1, columns)
    literals = _sought_values(tokens, at + 1, places)[0] or [tokens[place].literal for place in places]
    is_other_type = any(isinstance(each, str) != is_formatted for each in literals)
    return is_other_type and all(str(each).isdecimal() for each in literals)


def _operator_after(tokens: Tokens, at: int) -> str:
    """NOT BETWEEN counts as BETWEEN."""
    is_negated = (word_at(tokens, at + 1), word_at(tokens, at + 2)) == ("not", "between")
    return word_at(tokens, at + 1 + is_negated)


def _start_of_order(tokens: Tokens) -> int:
    """Where ORDER BY stands, or else the end. That of a UNION can only name columns, so it does not count."""
    words = [token.word for token in tokens]
    if "order" not in words or {"union", "intersect", "except"}.intersection(words):
        return len(tokens)
    return words.index("order")


def _sought_values(tokens: Tokens, at: int, places: Sequence[int]) -> tuple[list[object], int]:
    """The literals that the column at `at` has to equal or be among, and the place of their last token."""
    end = at + (3 if word_at(tokens, at + 1) == "not" else 2)
    items = []
    if word_at(tokens, end - 1) == "in" and word_at(tokens, end) == "(":
        items = split(tokens[end].inner or ())
    elif word_at(tokens, at + 1) in _EQUALITY and places:
        items = [[tokens[end]]]
    if any(len(item) != 1 or item[0].literal is None for item in items):
        return [], end
    return [item[0].literal for item in items], end


def _is_taken_as_figure(tokens: Tokens, start: int, at: int, places: Sequence[int]) -> bool:
    """As in `size * 2` and `size > 10`."""
    before, after = word_at(tokens, start - 1), _operator_after(tokens, at)
    if before in _ARITHMETIC or after in _ARITHMETIC:
        return True
    return after in _ORDERING and bool(places) and not isinstance(tokens[places[0]].literal, str)


def _listed(values: Iterable[object]) -> str:
    return ", ".join("'" + str(value).replace("'", "''") + "'" for value in values)


def _is_taken_as_truth(tokens: Tokens, start: int, at: int) -> bool:
    """As in `WHERE paid`, `paid = 1` and `paid IS NOT TRUE`, where SQLite would take any word for 0."""
    before, after = word_at(tokens, start - 1), word_at(tokens, at + 1)
    if after in (*_EQUALITY, "is"):
        other = at + 3 if word_at(tokens, at + 2) == "not" else at + 2
        return word_at(tokens, other) in ("true", "false", "1", "0")
    if before in _ARITHMETIC or after in _ARITHMETIC:
        return True
    if before == "":  # at the start of brackets
        return after in ("and", "or")
    return before in _BEFORE_CONDITION and after in _AFTER_CONDITION


def _literal_places(tokens: Tokens, at: int, columns: Mapping[str, Column]) -> list[int]:
    """Where the literals stand with which the column at `at` is compared."""
    operator = _operator_after(tokens, at)
    if operator not in (*_EQUALITY, *_ORDERING):
        return []
    first = at + (3 if word_at(tokens, at + 1) == "not" else 2)
    places = [first + (word_at(tokens, first) == "-")]
    if operator == "between" and word_at(tokens, places[0] + 1) == "and":
        places.append(places[0] + 2)
    return [
        place
        for place in places
        if place < len(tokens)
        and tokens[place].literal is not None
        and tokens[place].name not in columns
        and word_at(tokens, place + 1) not in (*_TIGHTER, ".")
    ]


def _warn_of_start_only(name: str, column: Column, text: str) -> None:
    """SQLite compares dates as text, in which '2024-03' comes before every day of that month."""
    if not re.fullmatch(r"\d{4}(-\d\d){0,2}", text):
        return
    with suppress(ValueError):  # no real day
        if any(value != text for value in values_within(column, "=", text)):
            warn(f"'{text}' leaves out the {_PARTS_OF[len(text)]} in \"{name}\"")
            advise(f"substr({name}, 1, {len(text)}) would include them")
