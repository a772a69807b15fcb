"""Total rows in a query."""

import re
from collections.abc import Iterable, Iterator

from rlm_tools.results.tool_warnings import warn
from rlm_tools.sql.copies import named_columns
from rlm_tools.sql.functions import AGGREGATES
from rlm_tools.sql.syntax import Tokens, names_in, placed_tokens, word_at
from rlm_tools.tables.operations.ordering import text_key
from rlm_tools.tables.store import FilteredStore, Joined, Store


def with_named_totals(store: Store, tokens: Tokens) -> Store:
    """The store, plus any total rows that the query asks for by label. As in `where`, others stay out."""
    if not (totals := store.totals()):
        return store
    words, patterns = names_in(tokens), list(_patterns(tokens))
    labels: dict[int, str] = {}
    for name in named_columns(store, words).values():
        if totals.column(name).type != "text":
            continue
        for pattern in patterns:
            found = _matching(pattern, totals.column(name).cells)
            # A text that ordinary rows have too, such as the name of their group, is meant for those.
            if found and not _matching(pattern, set(store.column(name).cells)):
                labels |= {row: totals.column(name).cells[row] for row in found}
    if not labels:
        return store
    if words & (AGGREGATES - {"min", "max"}):
        label = labels[min(labels)]
        warn(f"{store.info.source}: the total {label!r} was asked for by name, so it counts like any row")
    return Joined(store.info.name, [store, FilteredStore(totals, sorted(labels))], told_by="")


def _patterns(tokens: Tokens) -> Iterator[str]:
    """A regular expression for each text in the query."""
    for level, at, token in placed_tokens(tokens):
        if isinstance(text := token.literal, str) and text.strip("% "):
            pattern = re.escape(text_key(text))
            yield pattern.replace("%", ".*") if word_at(level, at - 1) == "like" else pattern


def _matching(pattern: str, cells: Iterable[str]) -> list[int]:
    return [at for at, cell in enumerate(cells) if re.fullmatch(pattern, text_key(cell))]
