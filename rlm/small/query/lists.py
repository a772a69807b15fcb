"""Columns whose cells list several things, such as "Drama, Crime". A model takes each cell for one thing."""

import re
from collections import Counter

from sqlglot import exp

from rlm.small.query.parsed import Query
from rlm.small.query.sources import Field
from rlm.small.query.texts import fits_like
from rlm_tools.text.words import words

_AROUND_ITEM = " '\"[]"


def mend_lists(query: Query) -> None:
    for column in list(query.tree.find_all(exp.Column)):
        place, parent = query.place_of(column), column.parent
        if not place or not isinstance(
            parent, exp.EQ | exp.NEQ | exp.In | exp.Like | exp.Group | exp.Distinct
        ):
            continue
        field = place[1]
        if place[0].templates or not (example := _list_in(field)):
            continue
        about = f'"{field.header}" holds lists, such as "{example[:60]}".'
        if not isinstance(parent, exp.Predicate):
            query.assumptions.append(f"{about} Each list counts as one value.")
        elif column is parent.this and _seek_in_lists(parent, field):
            query.assumptions.append(f"{about} A row counts if its list has what is sought.")


def _items(cell: str) -> list[str]:
    return [item.strip(_AROUND_ITEM) for item in re.split("[,;|]", cell.lower())]


def _list_in(field: Field) -> str | None:
    """A cell of several items, if they also stand first in others, as "Texas" in "Paris, Texas" does not."""
    if field.type != "text":
        return None
    lists = {cell: _items(cell) for cell in field.sample}
    firsts = {items[0] for items in lists.values()} - {""}
    is_known = Counter(
        item in firsts and not item.isdigit() for items in lists.values() for item in items[1:]
    )
    if is_known[True] < max(2, is_known[False]):
        return None
    return str(next(cell for cell, items in lists.items() if items[1:]))


def _seek_in_lists(comparison: exp.Predicate, field: Field) -> bool:
    """Have the comparison test each item. False if that would change nothing."""
    _, *constants = comparison.iter_expressions()
    if not all(each.is_string for each in constants):
        return False
    patterns = [each.name.lower() for each in constants]
    wanted = {each.strip(f"%{_AROUND_ITEM}") for each in patterns}
    cells = [cell.lower() for cell in field.values]
    holding = {cell for cell in cells if not wanted.isdisjoint(_items(cell))}
    found = {cell for cell in cells if any(fits_like(cell, each) for each in patterns)}
    if not holding or holding == found or any(_items(each)[1:] for each in wanted):
        return False
    # A pattern is meant as it stands, unless all that it finds beyond the item is a longer word.
    if isinstance(comparison, exp.Like):
        sought, is_anywhere = set(words(patterns[0])), patterns[0][0] == patterns[0][-1] == "%"
        if not is_anywhere or any(sought <= set(words(cell)) for cell in found - holding):
            return False
    either = "|".join(map(re.escape, sorted(wanted)))
    item = exp.Literal.string(rf"(^|[,;|])[ '\"\[]*({either})[ '\"\]]*($|[,;|])")
    test: exp.Expr = exp.RegexpLike(this=comparison.this, expression=item)
    is_negated = isinstance(comparison, exp.NEQ) or comparison.args.get("negate")
    comparison.replace(exp.not_(test, copy=False) if is_negated else test)
    return True
