"""Sets the code that makes a text's tables for a query: which phrases to find, and by which headings."""

import re
from dataclasses import replace

from sqlglot import exp

from rlm.small.matching import holds_in_a_row
from rlm.small.query.parsed import Query, is_not_null
from rlm.small.query.tables.sources import TableSource
from rlm.small.query.tables.text_sources import HEADING_TABLE
from rlm_tools.text.words import words

_PLACES = ("heading", "section", "number")


def take_text_tables(query: Query) -> None:
    """Raises ValueError if a query of a phrase's uses names no phrase."""
    for at, source in enumerate(query.sources):
        if source.is_example:
            main = ", main=True" if _names_only_main_parts(query, source) else ""
            query.sources[at] = replace(source, code=f"occurrences({_phrases(query, source)!r}{main})")
            _warn_of_least(query)
        elif source.name != HEADING_TABLE or not source.code:
            continue
        elif not _constants(query, "heading") and not _uses_dates(query):
            # With nothing to pick them by, chapters or releases are meant, and not every heading.
            query.sources[at] = replace(source, code="headings(main=True)", gathered="the main headings")
        _leave_out_unplaced(query, source)
        _match_whole_numbers(query, source)


def _uses_dates(query: Query) -> bool:
    return any(column.name == "date" for column in query.tree.find_all(exp.Column))


def _conditions(query: Query, *columns: str) -> list[exp.Expr]:
    return [
        condition
        for condition in query.tree.find_all(exp.EQ, exp.In, exp.Like)
        if any(column.name in columns for column in condition.this.find_all(exp.Column))
        and not condition.find(exp.Select)
    ]


def _constants(query: Query, *columns: str) -> list[str]:
    """Those that the columns are to equal or to hold."""
    return [
        each.name.strip("%") for test in _conditions(query, *columns) for each in test.find_all(exp.Literal)
    ]


def _names_only_main_parts(query: Query, source: TableSource) -> bool:
    titles = [words(title) for title in source.main_parts]
    named = [words(each) for each in _constants(query, *_PLACES)]
    return bool(titles) and all(any(holds_in_a_row(title, each) for title in titles) for each in named)


def _phrases(query: Query, source: TableSource) -> list[str]:
    phrases = {each.casefold(): each for each in _constants(query, "phrase")}
    if not phrases:
        raise ValueError(f"a query of {source.name} has to name its phrase")
    if len(_conditions(query, "phrase")) > 1 or query.tree.find(exp.Group):
        return list(phrases.values())
    # Counted together, a full name would count again as the surname in it.
    return [
        phrase
        for key, phrase in phrases.items()
        if not any(f" {other} " in f" {key} " for other in phrases if other != key)
    ]


def _warn_of_least(query: Query) -> None:
    ordered = query.tree.find(exp.Ordered)
    if ordered and ordered.find(exp.Count) and not ordered.args.get("desc"):
        query.assumptions.append("Whatever does not occur at all has no count, and so is not ranked.")


def _match_whole_numbers(query: Query, source: TableSource) -> None:
    """`LIKE 'Chapter 1%'` becomes a regular expression that leaves out chapters 10 to 19."""
    for like in list(query.tree.find_all(exp.Like)):
        ref, pattern = query.ref_of(like.this), like.expression.name
        is_title = ref and ref.source is source and ref.field.name in _PLACES
        if is_title and re.fullmatch(r"%?[\w ]+ \d+%", pattern) and not like.args.get("negate"):
            start = "" if pattern.startswith("%") else "^"
            whole = exp.Literal.string(rf"{start}{pattern.strip('%')}\b")
            like.replace(exp.RegexpLike(this=like.this, expression=whole))


def _leave_out_unplaced(query: Query, source: TableSource) -> None:
    """Leave out rows with no section, number or date, such as a title page, from a ranking by those."""
    tree = query.tree
    if not isinstance(tree, exp.Select) or not tree.args.get("limit"):
        return
    column = tree.selects[0].find(exp.Column)
    ref = query.ref_of(column)
    if column and ref and ref.source is source and ref.field.name in ("section", "number", "date"):
        tree.where(is_not_null(column), copy=False)
