"""Rewriting a query so that it compares and sums values as a `Table` does."""

import re
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.sql.date_literals import needs_translating, period_bound, values_within
from rlm_tools.sql.functions import ARITHMETIC_AGGREGATES, NUMERIC_AGGREGATES, figure_function
from rlm_tools.sql.storage import is_too_long
from rlm_tools.sql.syntax import (
    COMPOUNDS,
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
    holds_truths,
    values_passing,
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
_AFTER_CONDITION = ("", "and", "or", "then", "group", "order", "limit", *COMPOUNDS)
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


@dataclass
class _Mention:
    """A column where a query names it: in `tokens`, from `first` (its table, if that is given) to `last`.

    `places` are the positions of the literals with which it is compared.
    """

    name: str
    column: Column
    tokens: list[Token]
    first: int
    last: int
    places: list[int]

    @classmethod
    def at(cls, tokens: list[Token], last: int, columns: Mapping[str, Column]) -> "_Mention":
        name = tokens[last].name or ""
        first = last - 2 if word_at(tokens, last - 1) == "." else last
        is_operand = word_at(tokens, first - 1) in _BINDS_TIGHTER
        places = [] if is_operand else _literal_places(tokens, last, columns)
        return cls(name, columns[name], tokens, first, last, places)

    @property
    def written(self) -> str:
        return text_of(self.tokens[self.first : self.last + 1]).strip()

    @property
    def before(self) -> str:
        return word_at(self.tokens, self.first - 1)

    @property
    def after(self) -> str:
        return _operator_after(self.tokens, self.last)

    @property
    def literals(self) -> list[str | float | None]:
        return [self.tokens[place].literal for place in self.places]

    @property
    def is_in_arithmetic(self) -> bool:
        return self.before in _ARITHMETIC or self.after in _ARITHMETIC

    @property
    def is_taken_as_figure(self) -> bool:
        """As in `size * 2` and `size > 10`."""
        if self.is_in_arithmetic:
            return True
        return self.after in _ORDERING and bool(self.places) and not isinstance(self.literals[0], str)

    @property
    def is_taken_as_truth(self) -> bool:
        """As in `WHERE paid`, `paid = 1` and `paid IS NOT TRUE`, where SQLite would take any word for 0."""
        if self.after in (*_EQUALITY, "is"):
            other = self.last + (3 if word_at(self.tokens, self.last + 2) == "not" else 2)
            return word_at(self.tokens, other) in ("true", "false", "1", "0")
        if self.is_in_arithmetic:
            return True
        if self.before == "":  # at the start of brackets
            return self.after in ("and", "or")
        return self.before in _BEFORE_CONDITION and self.after in _AFTER_CONDITION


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
                mention = _Mention.at(tokens, at, self._columns)
                if mention.column.type == "text":
                    self._text_column(mention, function, is_in_order=at > orders_from)
                elif mention.before not in _BINDS_TIGHTER:
                    self._typed_column(mention)
        return tokens

    def _change(self, tokens: list[Token], start: int, end: int, text: str) -> None:
        self._changes.append((text, text_of(tokens[start:end]).strip()))
        tokens[start:end] = tokenize(tokens[start].gap + text)

    def _replace(self, mention: _Mention, text: str) -> None:
        self._change(mention.tokens, mention.first, mention.last + 1, text)

    def _text_column(self, mention: _Mention, function: str, is_in_order: bool) -> None:
        """Read it as times, booleans or numbers if it is used as such."""
        column, written = mention.column, mention.written
        stands_alone = mention.before in ("by", ",", "") and mention.after in _AFTER_TERM
        if not stands_alone:  # The function takes some expression, and not the column itself.
            function = ""
        is_summed, is_sort_key = function in ARITHMETIC_AGGREGATES, stands_alone and is_in_order
        if clock := self._as_clock(mention, is_taken_as_time=function in DATE_FUNCTIONS):
            self._replace(mention, clock)
        elif (is_summed or mention.is_taken_as_truth) and holds_truths(column):
            # A subquery may have given the column's name to a number.
            truth = f"{written} IN ({_listed(TRUTH_WORDS[True])})"
            self._replace(mention, f"(CASE typeof({written}) WHEN 'text' THEN {truth} ELSE {written} END)")
        elif is_sort_key or function in NUMERIC_AGGREGATES or mention.is_taken_as_figure:
            if is_summed or is_mostly_figures(column):
                self._replace(mention, f"{self._figure_function(mention.name)}({written})")
        elif mention.before not in _BINDS_TIGHTER:
            self._match_other_spellings(mention)

    def _typed_column(self, mention: _Mention) -> None:
        """Make the literals beside a column of numbers or dates comparable with it."""
        column = mention.column
        wanted, end = _sought_values(mention.tokens, mention.last, mention.places)
        if mention.name in self._aliases:  # It may stand for something else here, such as a part of the date.
            for place in mention.places:
                self._literal_at(mention, place)
        elif column.type == "date" and (per_second := _unix_time_units(mention.tokens, mention.last)):
            ahead = (column.offset or timedelta()).total_seconds()
            seconds = f"(strftime('%s', {mention.written}) - ({ahead}))"
            self._replace(mention, f"CAST({seconds} * {per_second} AS INTEGER)")
        elif column.type == "date" and _are_clock_times(mention.literals):
            self._replace(mention, f"time({mention.written}) COLLATE {ClockTime.__name__}")
        elif wanted and all(needs_translating(column, each) for each in wanted):
            found = [value for each in wanted for value in values_within(column, "=", each)]
            self._as_list(mention, end, wanted + found)
        else:
            self._bounds(mention)

    def _bounds(self, mention: _Mention) -> None:
        """In `day > 'March 2024'`, put the column's last day up to the end of March in the month's place."""
        for place, literal in zip(mention.places, mention.literals, strict=True):
            if mention.after in _ORDERING and needs_translating(mention.column, literal):
                is_end = mention.after in (">", "<=") or place != mention.places[0]
                bound = period_bound(mention.column, literal, is_end)
                self._change(mention.tokens, place, place + 1, f"({bound!r})")
            else:
                self._literal_at(mention, place)

    def _as_clock(self, mention: _Mention, is_taken_as_time: bool) -> str | None:
        """The SQL for a column of clock times in a date function, in arithmetic, or in < and the like."""
        if not (is_taken_as_time or mention.is_in_arithmetic or mention.after in _ORDERING):
            return None
        if mention.name in self._aliases or not (kind := clock_kind(mention.column)):
            return None
        written = mention.written
        if is_taken_as_time:
            return f"iso_time({written}, {int(kind.is_stopwatch)})"
        if mention.is_in_arithmetic:
            return f"{self._figure_function(mention.name)}({written})"
        for literal in mention.literals:
            kind.warn_if_bare(literal)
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

    def _literal_at(self, mention: _Mention, place: int) -> None:
        """Convert '5%' or '1 GB' for a column of numbers, and '2024-03-04T06:30Z' for one of times."""
        column, tokens = mention.column, mention.tokens
        text = tokens[place].literal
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
            _warn_of_partial_date(mention.name, column, text)

    def _match_other_spellings(self, mention: _Mention) -> None:
        """`level = 'warning'` also finds WARN, `city = 'KÖLN'` finds Köln, and a long id is not rounded."""
        wanted, end = _sought_values(mention.tokens, mention.last, mention.places)
        is_level = mention.name == "level"
        needs_spelling = is_level or not str(wanted).isascii() or any(map(is_too_long, wanted))
        if wanted and needs_spelling:
            self._as_list(mention, end, wanted + values_passing(mention.column, "in", wanted, is_level))

    def _as_list(self, mention: _Mention, end: int, values: Iterable[object]) -> None:
        """Replace the equality test that ends at `end` with `column IN (values)`, or NOT IN."""
        operator = "NOT IN" if mention.after in ("not", "!=", "<>") else "IN"
        test = f"{mention.written} {operator} ({_listed(dict.fromkeys(values))})"
        self._change(mention.tokens, mention.first, end + 1, test)


def _are_clock_times(literals: Sequence[object]) -> bool:
    return bool(literals) and all(read_clock(str(each)) for each in literals)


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
    if "order" not in words or any(word in COMPOUNDS for word in words):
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


def _listed(values: Iterable[object]) -> str:
    return ", ".join("'" + str(value).replace("'", "''") + "'" for value in values)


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
