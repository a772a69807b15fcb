"""Columns whose cells list several things, such as "Drama, Crime". A model takes each cell for one thing."""

import re
from collections import Counter

from sqlglot import exp

from rlm.small.query.mends.texts import fits_like
from rlm.small.query.parsed import Query, is_negated
from rlm.small.query.tables.sources import Field
from rlm_tools.text.words import words

_AROUND_ITEM = " '\"[]"
_TAKE_WHOLE_CELL = (exp.EQ, exp.NEQ, exp.In, exp.Like, exp.Group, exp.Distinct)


def mend_lists(query: Query) -> None:
    for column in list(query.tree.find_all(exp.Column)):
        ref, parent = query.ref_of(column), column.parent
        if not ref or not isinstance(parent, _TAKE_WHOLE_CELL):
            continue
        field = ref.field
        if ref.source.templates or not (example := _list_in(field)):
            continue
        about = f'"{field.header}" holds lists, such as "{example[:60]}".'
        if not isinstance(parent, exp.Predicate):
            query.assumptions.append(f"{about} Each list counts as one value.")
        elif column is parent.this and _seek_in_lists(parent, field):
            query.assumptions.append(f"{about} A row counts if its list has what is sought.")


def _items(cell: str) -> list[str]:
    return [item.strip(_AROUND_ITEM) for item in re.split("[,;|]", cell.lower())]


def _list_in(field: Field) -> str | None:
    """A cell of several items, if the column holds lists.

    In lists, the later items also come first in other cells. The "Texas" of "Paris, Texas" never does.
    """
    if field.type != "text":
        return None
    lists = {cell: _items(cell) for cell in field.sample}
    firsts = {items[0] for items in lists.values()} - {""}
    is_known = Counter(
        item in firsts and not item.isdigit() for items in lists.values() for item in items[1:]
    )
    if is_known[True] < max(2, is_known[False]):
        return None
    return str(next(cell for cell, items in lists.items() if len(items) > 1))


def _seek_in_lists(comparison: exp.Predicate, field: Field) -> bool:
    """Have the comparison test each item. False if that would change nothing."""
    _, *constants = comparison.iter_expressions()
    if not all(each.is_string for each in constants):
        return False
    patterns = [each.name.lower() for each in constants]
    wanted = {each.strip(f"%{_AROUND_ITEM}") for each in patterns}
    holding, found = set(), set()
    for cell in map(str.lower, field.values):
        if not wanted.isdisjoint(_items(cell)):
            holding.add(cell)
        if any(fits_like(cell, each) for each in patterns):
            found.add(cell)
    if not holding or holding == found or any(len(_items(each)) > 1 for each in wanted):
        return False
    if isinstance(comparison, exp.Like) and not _finds_only_longer_words(patterns[0], found - holding):
        return False
    either = "|".join(map(re.escape, sorted(wanted)))
    item = exp.Literal.string(rf"(^|[,;|])[ '\"\[]*({either})[ '\"\]]*($|[,;|])")
    test: exp.Expr = exp.RegexpLike(this=comparison.this, expression=item)
    comparison.replace(exp.not_(test, copy=False) if is_negated(comparison) else test)
    return True


def _finds_only_longer_words(pattern: str, extra_cells: set[str]) -> bool:
    """'%music%' also finds "Musical", which is a slip. One that also finds "Folk music" is left as it is."""
    is_anywhere = pattern[0] == pattern[-1] == "%"
    return is_anywhere and not any(set(words(pattern)) <= set(words(cell)) for cell in extra_cells)
