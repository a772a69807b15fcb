"""Rewriting a query so that it compares and sums values as a `Table` does."""

import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.sql.functions import ARITHMETIC_AGGREGATES, NUMERIC_AGGREGATES, figure_function
from rlm_tools.sql.periods import needs_translating, period_bound, values_within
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
from rlm_tools.tables.operations.conditions import (
    TRUTH_WORDS,
    as_number,
    check_scale,
    condition,
    holds_truths,
)
from rlm_tools.tables.operations.ordering import ClockTime, clock_kind, is_mostly_figures
from rlm_tools.values.clocks import read_clock
from rlm_tools.values.dates import from_epoch

_EQUALITY = ("=", "==", "!=", "<>")
_ORDERING = ("<", "<=", ">", ">=", "between")
_ARITHMETIC = ("+", "-", "*", "/", "%")
# These bind tighter than a comparison: in `a + b > 5`, b is not what is compared with 5.
_BINDS_TIGHTER = (*_ARITHMETIC, "||", "collate", "&", "|", "<<", ">>")
_BEFORE_VALUE = (*_EQUALITY, *_ORDERING, "like", "then", "else")
_BEFORE_CONDITION = ("where", "on", "having", "when", "and", "or", "not")
_AFTER_CONDITION = ("", "and", "or", "then", "group", "order", "limit", "union", "intersect", "except")
_AFTER_TERM = ("", ",", "asc", "desc", "limit", "nulls")
_NUMBERED_FORMATS = ("%Y", "%m", "%d", "%H", "%M", "%w", "%W", "%j")
# Times are held without their T and their zone.
_ISO_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T([\d:.]+?)(?:\.0+)?(?:Z|[-+]\d\d:?\d\d)?")
# By the length of the date: '2024', '2024-03' or '2024-03-04'.
_PARTS_OF = {4: "days of that year", 7: "days of that month", 10: "times of that day"}


def strict_names(tokens: Tokens, in_list: bool = False) -> list[Token]:
    """Requote "name" as `name`. If it is misspelt, SQLite then fails instead of taking it for a string."""
    changed = []
    for at, token in enumerate(tokens):
        before = word_at(tokens, at - 1)
        if token.inner is not None:
            is_list = before == "in" and not token.is_query
            token = replace(token, inner=tuple(strict_names(token.inner, is_list)))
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
    """`columns` are those that the query can name, in lower case. `changes` are earlier (new, old) edits."""

    def __init__(
        self, db: sqlite3.Connection, columns: Mapping[str, Column], changes: Sequence[tuple[str, str]]
    ) -> None:
        self._db, self._columns = db, columns
        self.as_figures: dict[str, str] = {}  # for a text column, the function that reads it as numbers
        self._changes = list(changes)
        self._aliases: set[str | None] = set()

    def as_written(self, name: str) -> str:
        """Undo the edits in the name of a result's column, which SQLite takes from its expression."""
        for new, old in reversed(self._changes):
            name = name.replace(new, old)
        return name.replace("`", '"')

    def rewrite(self, tokens: Tokens, function: str = "") -> list[Token]:
        """`function` is the one whose arguments these tokens are."""
        self._aliases |= aliases_in(tokens)
        tokens = list(tokens)
        for at, token in enumerate(tokens):
            if token.inner:
                tokens[at] = replace(token, inner=tuple(self.rewrite(token.inner, word_at(tokens, at - 1))))
        orders_from = _start_of_order(tokens)
        for at in reversed(range(len(tokens))):  # so that a change moves nothing that is still to come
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
        """Rewrite the column at tokens `start` to `at`. `places` index the literals it is compared with."""
        start = at - 2 if word_at(tokens, at - 1) == "." else at
        before = word_at(tokens, start - 1)
        places = _literal_places(tokens, at, self._columns) if before not in _BINDS_TIGHTER else []
        if self._columns[tokens[at].name or ""].type == "text":
            stands_alone = before in ("by", ",", "") and word_at(tokens, at + 1) in _AFTER_TERM
            is_sort_key = stands_alone and is_in_order
            self._text_column_at(tokens, start, at, places, function if stands_alone else "", is_sort_key)
        elif before not in _BINDS_TIGHTER:
            self._typed_column_at(tokens, start, at, places)

    def _text_column_at(
        self, tokens: list[Token], start: int, at: int, places: list[int], function: str, is_sort_key: bool
    ) -> None:
        """Read it as times, booleans or numbers if it is used as such. `function` takes it as an argument."""
        name = tokens[at].name or ""
        column, written = self._columns[name], _written(tokens, start, at)
        is_summed = function in ARITHMETIC_AGGREGATES
        if clock := self._as_clock(tokens, start, at, places, function in DATE_FUNCTIONS):
            self._change(tokens, start, at + 1, clock)
        elif (is_summed or _is_taken_as_truth(tokens, start, at)) and holds_truths(column):
            # A subquery may have given the column's name to a number.
            truth = f"{written} IN ({_listed(TRUTH_WORDS[True])})"
            either = f"(CASE typeof({written}) WHEN 'text' THEN {truth} ELSE {written} END)"
            self._change(tokens, start, at + 1, either)
        elif is_sort_key or function in NUMERIC_AGGREGATES or _is_taken_as_figure(tokens, start, at, places):
            if is_summed or is_mostly_figures(column):
                self._change(tokens, start, at + 1, f"{self._figure_function(name)}({written})")
        elif word_at(tokens, start - 1) not in _BINDS_TIGHTER:
            self._match_other_spellings(tokens, start, at, places)

    def _typed_column_at(self, tokens: list[Token], start: int, at: int, places: Sequence[int]) -> None:
        """Make the literals beside a column of numbers or dates comparable with it."""
        name = tokens[at].name or ""
        column = self._columns[name]
        wanted, end = _sought_values(tokens, at, places)
        if name in self._aliases:  # It may stand for something else here, such as a part of the date.
            for place in places:
                self._literal_at(tokens, place, name)
        elif column.type == "date" and (per_second := _unix_time_units(tokens, at)):
            ahead = (column.offset or timedelta()).total_seconds()
            seconds = f"(strftime('%s', {_written(tokens, start, at)}) - ({ahead}))"
            self._change(tokens, start, at + 1, f"CAST({seconds} * {per_second} AS INTEGER)")
        elif column.type == "date" and _are_clock_times(tokens, places):
            as_time = f"time({_written(tokens, start, at)}) COLLATE {ClockTime.__name__}"
            self._change(tokens, start, at + 1, as_time)
        elif wanted and all(needs_translating(column, each) for each in wanted):
            found = [value for each in wanted for value in values_within(column, "=", each)]
            self._as_list(tokens, start, at, end, wanted + found)
        else:
            self._bounds_at(tokens, places, name, _operator_after(tokens, at))

    def _bounds_at(self, tokens: list[Token], places: Sequence[int], name: str, operator: str) -> None:
        """In `day > 'March 2024'`, put the column's last day up to the end of March in the month's place."""
        column, literals = self._columns[name], [tokens[place].literal for place in places]
        for place, literal in zip(places, literals, strict=True):
            if operator in _ORDERING and needs_translating(column, literal):
                is_end = operator in (">", "<=") or place != places[0]
                self._change(tokens, place, place + 1, f"({period_bound(column, literal, is_end)!r})")
            else:
                self._literal_at(tokens, place, name)

    def _as_clock(
        self, tokens: Tokens, start: int, at: int, places: Sequence[int], is_taken_as_time: bool
    ) -> str | None:
        """The SQL for a column of clock times in a date function, in arithmetic, or in < and the like."""
        name, after = tokens[at].name or "", _operator_after(tokens, at)
        is_operand = word_at(tokens, start - 1) in _ARITHMETIC or after in _ARITHMETIC
        if not (is_taken_as_time or is_operand or after in _ORDERING) or name in self._aliases:
            return None
        if not (kind := clock_kind(self._columns[name])):
            return None
        written = _written(tokens, start, at)
        if is_taken_as_time:
            return f"iso_time({written}, {int(kind.is_stopwatch)})"
        if is_operand:
            return f"{self._figure_function(name)}({written})"
        for place in places:
            kind.warn_if_bare(tokens[place].literal)
        # The collation sorts text such as "absent" after all times. Make it NULL, so that it passes no test.
        collated = f"{written} COLLATE {kind.__name__}"
        return f"CAST(CASE WHEN {collated} < '' THEN {written} END AS TEXT) COLLATE {kind.__name__}"

    def _figure_function(self, name: str) -> str:
        """The name of a SQL function that reads this text column as numbers, so that 9 sorts before 10."""
        if name not in self.as_figures:
            function = self.as_figures[name] = f"figure_{len(self.as_figures)}"
            column = self._columns[name]
            values = dict(zip(column.values, numeric(column).values, strict=True))
            self._db.create_function(function, 1, figure_function(values))
        return self.as_figures[name]

    def _literal_at(self, tokens: list[Token], place: int, name: str) -> None:
        """Convert '5%' or '1 GB' for a column of numbers, and '2024-03-04T06:30Z' for one of times."""
        column, text = self._columns[name], tokens[place].literal
        if column.type == "date" and isinstance(text, int | float) and (moment := from_epoch(text)):
            local = moment.replace(tzinfo=None) + (column.offset or timedelta())
            self._change(tokens, place, place + 1, f"'{local}'")
            return
        if not isinstance(text, str):
            check_scale(column, text or 0)
            return
        if column.type == "number" and (number := as_number(column, text)) is not None:
            self._change(tokens, place, place + 1, f"(+{number!r})")
        elif column.type == "date" and (time := _ISO_TIME.fullmatch(text)):
            self._change(tokens, place, place + 1, f"'{time[1]} {time[2]}'")
        elif column.type == "date" and word_at(tokens, place - 1) in ("=", "<=", "and"):
            _warn_of_partial_date(name, column, text)

    def _match_other_spellings(self, tokens: list[Token], start: int, at: int, places: Sequence[int]) -> None:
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
        """Replace the equality test that ends at `end` with `column IN (values)`, or NOT IN."""
        listed = _listed(dict.fromkeys(values))
        operator = "NOT IN" if word_at(tokens, at + 1) in ("not", "!=", "<>") else "IN"
        self._change(tokens, start, end + 1, f"{_written(tokens, start, at)} {operator} ({listed})")


def _written(tokens: Tokens, first: int, last: int) -> str:
    return text_of(tokens[first : last + 1]).strip()


def _are_clock_times(tokens: Tokens, places: Sequence[int]) -> bool:
    return bool(places) and all(read_clock(str(tokens[place].literal)) for place in places)


def _unix_time_units(tokens: Tokens, at: int) -> int:
    """The units in a second, if the query takes the column at `at` for a Unix time. Otherwise 0."""
    rest = re.sub(r"\s", "", text_of(tokens[at + 1 : at + 7])).lower()
    if found := re.match(r"(?:/(10{3,9})(?:\.0)?)?,'unixepoch'", rest):
        return int(found[1] or 1)
    found = re.match(r"(?:[<>=]+|between)(?:unixepoch\(|strftime\('%s')[^)]*\)(?:\*(10{3,9})(?!\d))?", rest)
    return int(found[1] or 1) if found else 0


def _compares_part_of_time(tokens: Tokens, at: int, columns: Mapping[str, Column]) -> bool:
    """Whether a number meets text, as in `month(t) = '03'` or `strftime('%m', t) = 3`: never equal."""
    name, arguments = tokens[at].word, tokens[at + 1].inner or ()
    is_formatted = name == "strftime" and bool(arguments) and arguments[0].literal in _NUMBERED_FORMATS
    if not (is_formatted or name in TIME_PARTS) or word_at(tokens, at - 1) in _BINDS_TIGHTER:
        return False
    places = _literal_places(tokens, at + 1, columns)
    literals = _sought_values(tokens, at + 1, places)[0] or [tokens[place].literal for place in places]
    is_other_type = any(isinstance(each, str) != is_formatted for each in literals)
    return is_other_type and all(str(each).isdecimal() for each in literals)


def _operator_after(tokens: Tokens, at: int) -> str:
    """The word after `at`, except that NOT BETWEEN gives "between"."""
    is_negated = (word_at(tokens, at + 1), word_at(tokens, at + 2)) == ("not", "between")
    return word_at(tokens, at + 2 if is_negated else at + 1)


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
    places = [first + 1 if word_at(tokens, first) == "-" else first]
    if operator == "between" and word_at(tokens, places[0] + 1) == "and":
        places.append(places[0] + 2)
    return [
        place
        for place in places
        if place < len(tokens)
        and tokens[place].literal is not None
        and tokens[place].name not in columns
        and word_at(tokens, place + 1) not in (*_BINDS_TIGHTER, ".")
    ]


def _warn_of_partial_date(name: str, column: Column, text: str) -> None:
    """SQLite compares dates as text, in which '2024-03' comes before every day of that month."""
    if not re.fullmatch(r"\d{4}(-\d\d){0,2}", text):
        return
    with suppress(ValueError):  # no real day
        if any(value != text for value in values_within(column, "=", text)):
            warn(f"'{text}' leaves out the {_PARTS_OF[len(text)]} in \"{name}\"")
            advise(f"substr({name}, 1, {len(text)}) would include them")
