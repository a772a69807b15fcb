"""The functions that queries have beyond SQLite's own. They are those of a `Table`, so that both agree."""

import re
import sqlite3
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.sql.storage import is_too_long
from rlm_tools.sql.syntax import Tokens, is_window_call, split, word_at
from rlm_tools.sql.times import TIME_FUNCTIONS, iso_time
from rlm_tools.tables.operations.aggregates import REDUCERS, percentile
from rlm_tools.tables.operations.ordering import ORDERS, text_key
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.numbers import scaled

Reducer = Callable[..., Any]

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}


def _fit_for_sqlite(value: Any) -> Any:
    return float(value) if is_too_long(value) else value


def _of_numbers(reduce: Reducer) -> type:
    class Aggregate:
        def __init__(self) -> None:
            self.values: list[Any] = []
            self.step = self.values.append  # costs no Python call a row

        def finalize(self) -> Any:
            values = self.values
            if not set(map(type, values)) <= {int, float}:
                if (text := next((v for v in values if isinstance(v, str | bytes)), None)) is not None:
                    warn(f"values that are no numbers were left out, such as {text!r}")
                values = [value for value in values if isinstance(value, int | float)]
            return _fit_for_sqlite(reduce(values)) if values else None

    return Aggregate


def _of_pairs(reduce: Reducer) -> type:
    class Aggregate:
        def __init__(self) -> None:
            self.firsts: list[float] = []
            self.seconds: list[float] = []

        def step(self, first: object, second: object) -> None:
            if isinstance(first, int | float) and isinstance(second, int | float):
                self.firsts.append(first)
                self.seconds.append(second)

        def finalize(self) -> Any:
            try:
                return _fit_for_sqlite(reduce(self.firsts, self.seconds)) if self.firsts else None
            except statistics.StatisticsError:  # one row, or a column that does not vary
                return None

    return Aggregate


def _percentile(values: list[float], ranks: list[float]) -> float:
    """A rank below 1 is read as a fraction: SQLite's extension counts to 100, but other databases to 1."""
    if 0 < ranks[0] < 1:
        advise(f"percentile(x, {ranks[0]}) was read as the percentile {100 * ranks[0]:g}")
        return percentile(values, 100 * ranks[0])
    return percentile(values, ranks[0])


def _weighted(reduce: Reducer) -> type:
    """For a pre-aggregated table, in which each value comes with the number of rows that have it."""

    class Aggregate(_of_numbers(reduce)):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.step = lambda value, times: self.values.extend([value] * times)

    return Aggregate


_OF_NUMBERS: dict[str, Reducer] = {
    # SQLite's own SUM and AVG drift on decimals, and take text for 0. Only windows still use them.
    "exact_sum": REDUCERS["sum"],
    "exact_avg": lambda values: float(REDUCERS["mean"](values)),
    "median": REDUCERS["median"],
    **dict.fromkeys(("stddev", "stdev", "stddev_samp"), REDUCERS["stddev"]),
    **dict.fromkeys(("variance", "var_samp"), REDUCERS["variance"]),
    "stddev_pop": statistics.pstdev,
    "var_pop": lambda values: float(statistics.pvariance(values)),
}
_OF_PAIRS: dict[str, Reducer] = {
    "corr": statistics.correlation,
    "covar_samp": statistics.covariance,
    "percentile": _percentile,
    "mean_of_sums": lambda sums, counts: float(scaled(REDUCERS["sum"](sums), 1, sum(counts))),
    **dict.fromkeys(
        ("percentile_cont", "quantile_cont", "quantile"),
        lambda values, shares: percentile(values, 100 * shares[0]),
    ),
    **dict.fromkeys(
        ("percentile_disc", "quantile_disc"),
        lambda values, shares: percentile(values, 100 * shares[0], between=False),
    ),
}
WEIGHTED_AGGREGATES = {name.removeprefix("exact_"): reduce for name, reduce in _OF_NUMBERS.items()}
NUMERIC_AGGREGATES = {*_OF_NUMBERS, *_OF_PAIRS, *(f"weighted_{name}" for name in WEIGHTED_AGGREGATES)}
NUMERIC_AGGREGATES |= {"sum", "avg", "total", "min", "max"}
AGGREGATES = NUMERIC_AGGREGATES | {"count", "group_concat", "string_agg"}
AGGREGATES |= {"json_group_array", "json_group_object"}
# The aggregates that compute with every value, where MIN and MAX only pick one.
ARITHMETIC_AGGREGATES = NUMERIC_AGGREGATES - {"min", "max"}


def aggregate_calls(tokens: Tokens) -> Iterator[tuple[str, Tokens]]:
    """Each function that reduces this SELECT's rows, with its arguments."""
    for at, token in enumerate(tokens):
        if token.inner is None or token.is_query:
            continue
        name = word_at(tokens, at - 1)
        is_scalar = name in ("min", "max") and len(split(token.inner)) > 1
        if name in AGGREGATES and not is_scalar and not is_window_call(tokens, at - 1):
            yield name, token.inner
        else:
            yield from aggregate_calls(token.inner)


def figure_function(figures: dict[Any, Any]) -> Callable[[Any], Any]:
    """A SQL function that reads text as a number. `figures` has a column's; other text is parsed."""

    def figure(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value not in figures:
            found = read_number(value)
            figures[value] = found and found.value
        return _fit_for_sqlite(figures[value])

    return figure


def _collation(key: Callable[[str], Any]) -> Callable[[str, str], int]:
    key = cache(key)
    return lambda one, other: (key(one) > key(other)) - (key(one) < key(other))


def _regexp(form: str, text: object) -> bool:
    return text is not None and bool(re.search(form, str(text), re.IGNORECASE))


def connect() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False, cached_statements=0)
    db.execute("PRAGMA temp_store = MEMORY")  # the worker can open no file, not even to sort
    db.execute("PRAGMA journal_mode = OFF")
    for name, reduce in _OF_NUMBERS.items():
        db.create_aggregate(name, 1, _of_numbers(reduce))
    for name, reduce in WEIGHTED_AGGREGATES.items():
        db.create_aggregate(f"weighted_{name}", 2, _weighted(reduce))
    for name, reduce in _OF_PAIRS.items():
        db.create_aggregate(name, 2, _of_pairs(reduce))
    db.create_function("regexp", 2, _regexp)
    for (name, arguments), function in TIME_FUNCTIONS.items():
        db.create_function(name, arguments, function, deterministic=True)
    db.create_collation("caseless", _collation(text_key))
    for kind in ORDERS:
        db.create_collation(kind.__name__, _collation(kind.sort_key))
    db.create_function("iso_time", 2, iso_time, deterministic=True)
    # Python runs signal handlers, and so a cell's timeout, only when it has control.
    db.set_progress_handler(lambda: None, 100_000)
    return db


@contextmanager
def read_only(db: sqlite3.Connection) -> Iterator[None]:
    db.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READS else sqlite3.SQLITE_DENY)
    try:
        yield
    finally:
        db.set_authorizer(None)
