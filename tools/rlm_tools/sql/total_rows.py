"""Total rows in a query."""

import re

from rlm_tools.results.touch import warn
from rlm_tools.sql import copies
from rlm_tools.sql.functions import AGGREGATES
from rlm_tools.sql.syntax import Tokens, names_in, walk, word_at
from rlm_tools.tables.queries.conditions import fold
from rlm_tools.tables.store import Chosen, Joined, Store


def with_named_totals(store: Store, tokens: Tokens) -> Store:
    """A total row is no data, but a query that asks for one by its label gets it, as `where` does."""
    if not (totals := store.totals()):
        return store
    words, patterns = names_in(tokens), []
    for level in walk(tokens):
        for at, token in enumerate(level):
            if isinstance(text := token.literal, str) and text.strip("% "):
                is_like = word_at(level, at - 1) == "like"
                patterns.append(re.escape(fold(text)).replace("%", ".*" if is_like else "%"))
    rows: set[int] = set()
    for name in copies.named_columns(store, words, everything=False).values():
        if totals.column(name).type != "text":
            continue
        for pattern in patterns:
            found = {
                row for row, cell in enumerate(totals.column(name).cells) if re.fullmatch(pattern, fold(cell))
            }
            # A loose pattern that fits data too was most likely meant for that.
            if found and (
                ".*" not in pattern
                or not any(re.fullmatch(pattern, fold(cell)) for cell in set(store.column(name).cells))
            ):
                rows |= found
    if not rows:
        return store
    if words & (AGGREGATES - {"min", "max"}):
        warn(f"{store.heading.name}: the total rows that the query names count as rows in it")
    return Joined(store.heading.name, [store, Chosen(totals, sorted(rows))], with_file=False)
