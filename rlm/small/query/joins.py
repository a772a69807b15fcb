"""Mends how a query ties its tables together, where their keys show it to be a slip."""

from itertools import chain

from sqlglot import exp

from rlm.small.matching import Question
from rlm.small.query.keys import Key
from rlm.small.query.parsed import Query, conditions_of
from rlm.small.query.sources import Field, quoted
from rlm.small.query.texts import fits_like


def mend_joins(query: Query, keys: list[Key]) -> None:
    for select in query.tree.find_all(exp.Select):
        _tie_loose_tables(select, query, keys)
        _seek_rows_without_partner(select, query, keys)
        _keep_rows_without_partner(select, query)
    for comparison in query.tree.find_all(exp.EQ, exp.In):
        _compare_keys(comparison, query, keys)
    _count_rows_once(query, keys)


def note_guessed_keys(query: Query, guesses: list[Key]) -> None:
    used = {field for _, field in query.places.values()}
    for key in guesses:
        if {key.field, key.target_field} <= used:
            query.assumptions.append(f"The query takes {key} for granted, though only their numbers fit.")


def look_up_codes(query: Query, keys: list[Key]) -> None:
    """`country_code = 'Egypt'` means the code that the table of countries has beside that name."""
    for comparison in list(query.tree.find_all(exp.EQ, exp.NEQ, exp.In, exp.Like)):
        place = query.place_of(comparison.this)
        key = next((key for key in keys if place and key.field is place[1]), None)
        if not key or any(_cells_sought(comparison, key.field) + _cells_sought(comparison, key.target_field)):
            continue
        for holder in key.target.fields.values():
            if (names := _cells_sought(comparison, holder)) and all(names):
                table = exp.to_table(quoted(key.target.name))
                code = query.bound(_column(key.target_field, table), key.target, key.target_field)
                name = query.bound(_column(holder, table), key.target, holder)
                codes = exp.select(code).from_(table).where(name.isin(*chain(*names)))
                test = comparison.this.isin(query=codes)
                is_negated = isinstance(comparison, exp.NEQ) or comparison.args.get("negate")
                comparison.replace(test.not_() if is_negated else test)
                break


def _cells_sought(comparison: exp.Expr, field: Field) -> list[list[str]]:
    """For each text that it compares with, the cells of this column that would fit."""
    fits = fits_like if isinstance(comparison, exp.Like) else str.__eq__
    texts = [each.name.lower() for each in comparison.iter_expressions() if each.is_string]
    return [[str(cell) for cell in field.values if fits(str(cell).lower(), text)] for text in texts]


def _column(field: Field, table: exp.Expr) -> exp.Column:
    return exp.column(field.name, table.alias_or_name, quoted=quoted(field.name) != field.name or None)


def _tie_loose_tables(select: exp.Select, query: Query, keys: list[Key]) -> None:
    """A table that no condition ties to another is paired with every row of the others."""
    joins = select.args.get("joins")
    if not joins or not select.args.get("from_"):
        return
    if any(join.side or not join.args.get("on") for join in joins):
        return
    named = [select.args["from_"].this, *(join.this for join in joins)]
    tables = {table.name: table for table in named}
    if len(tables) < len(named):  # A table that is named twice may need a different key each time.
        return
    if not tables.keys() <= {source.name for source in query.sources}:  # A subquery may tie them.
        return
    tied = set()
    for comparison in select.find_all(exp.Predicate):
        places = filter(None, map(query.place_of, comparison.find_all(exp.Column)))
        if len(names := {source.name for source, _ in places}) > 1:
            tied |= names
    among = [key for key in keys if key.source.name in tables and key.target.name in tables]
    for name in tables:
        own = [key for key in among if name in (key.source.name, key.target.name)]
        if len(own) == 1 and name not in tied:
            [(source, field, target, target_field)] = own
            tie = _column(field, tables[source.name]).eq(_column(target_field, tables[target.name]))
            select.where(tie, copy=False)
            tied |= {source.name, target.name}


def _seek_rows_without_partner(select: exp.Select, query: Query, keys: list[Key]) -> None:
    """No group has a COUNT(*) of 0, and no row lacks its own id. Both ask for rows that nothing refers to."""
    joins = select.args.get("joins", [])
    if len(joins) != 1 or not (on := joins[0].args.get("on")):
        return
    [join] = joins
    ends = {place[1]: end for end in on.find_all(exp.Column) if (place := query.place_of(end))}
    keys = [key for key in keys if key.field in ends and key.target_field in ends]
    if not keys or keys[0].source.name != join.this.name:
        return
    key, partner = keys[0], ends[keys[0].field]
    for test in conditions_of(select):
        is_null_test = isinstance(test, exp.Is) and test == test.this.is_(exp.null())
        is_own_id = query.place_of(test.this) == (key.target, key.target_field)
        if join.side == "LEFT" and is_null_test and is_own_id and not key.target_field.has_gaps:
            test.set("this", partner.copy())
    having, group = select.args.get("having"), select.args.get("group")
    if not having or having.this.sql() != "COUNT(*) = 0" or not group or select.args.get("where"):
        return
    # Grouped by the partner, all rows without one would be a single group.
    if all((place := query.place_of(each)) and place[0] is key.target for each in group.expressions):
        having.this.this.set("this", partner.copy())
        join.set("side", "LEFT")
        join.set("kind", None)


def _keep_rows_without_partner(select: exp.Select, query: Query) -> None:
    """A joined table's column that has no gaps can only be NULL after an outer join."""
    joins, where = select.args.get("joins", []), select.args.get("where")
    for test in where.find_all(exp.Is) if where else ():
        place = query.place_of(test.this)
        is_test_for_null = isinstance(test.expression, exp.Null) and not test.find_ancestor(exp.Not)
        if not place or not is_test_for_null or test.args.get("negate") or test.parent_select is not select:
            continue
        source, field = place
        own = [join for join in joins if join.this.name == source.name]
        if own and not any(join.side for join in own) and not field.has_gaps:
            for join in (each for each in joins if each.args.get("on")):
                join.set("side", "LEFT")
                join.set("kind", None)


def _compare_keys(comparison: exp.Expr, query: Query, keys: list[Key]) -> None:
    """In `key IN (SELECT x FROM other)`, x has to be the other end of the key."""
    inner = comparison.args.get("query") or comparison.args.get("expression")
    select, place = inner and inner.unnest(), query.place_of(comparison.this)
    if not place or not isinstance(select, exp.Select) or select.args.get("joins"):
        return
    selected, clause = query.place_of(select.selects[0]), select.args.get("from_")
    if not selected or not clause or clause.this.name == place[0].name:
        return
    ends = [
        (other, other_field)
        for key in keys
        for _, field, other, other_field in (key, key.turned())
        if field is place[1] and other.name == clause.this.name
    ]
    if len(ends) != 1:
        return
    # A column of that table which shares values with the key may well be meant.
    if selected[0].name != clause.this.name or selected[1].values.keys().isdisjoint(place[1].values):
        select.selects[0].replace(_column(ends[0][1], clause.this))


def _count_rows_once(query: Query, keys: list[Key]) -> None:
    """A table that is joined to its many partners, and used for nothing else, is the one being counted."""
    tree = query.tree
    joins, count = tree.args.get("joins", []), tree.selects[0].unalias()
    if len(joins) != 1 or len(tree.selects) != 1 or tree.args.get("group") or not tree.args.get("from_"):
        return
    if not isinstance(count, exp.Count) or isinstance(count.this, exp.Distinct):
        return
    first, counted = tree.args["from_"].this, query.place_of(count.this)
    if joins[0].side or (counted and counted[0].name != first.name):
        return
    used = {field for source, field in query.places.values() if source.name == first.name}
    # With one of its rows picked, the partners of that row are counted.
    picked = map(query.place_of, tree.args["where"].find_all(exp.Column)) if tree.args.get("where") else ()
    if any(place and place[0].name == first.name for place in picked):
        return
    for key in keys:
        is_to_many = key.target.name == first.name and key.source.name == joins[0].this.name
        if is_to_many and used == {key.target_field}:
            column = exp.column(key.target_field.name, first.alias_or_name, quoted=True)
            count.set("this", exp.Distinct(expressions=[column]))
            query.assumptions.append(
                f"The rows of {first.name} were counted, not those of {key.source.name}."
            )


def rank_by_partners(query: Query, keys: list[Key], question: Question) -> None:
    """Ranked by COUNT(*), names that each have one row would all tie. Their partners are meant."""
    tree, order = query.tree, query.tree.args.get("order")
    if not isinstance(tree, exp.Select) or not order or order.expressions[0].this.sql() != "COUNT(*)":
        return
    if len(tree.selects) > 1 or tree.args.get("having") or not tree.args.get("limit"):
        return
    place, group = query.place_of(tree.selects[0]), tree.args.get("group")
    if not place or not group or list(map(query.place_of, group.expressions)) != [place]:
        return
    referring = [key for key in keys if key.target is place[0] and question.shared(key.source.name)]
    if len(list(tree.find_all(exp.Table))) > 1 or len(referring) != 1 or max(place[1].values.values()) > 1:
        return
    [key], table = referring, tree.args["from_"].this
    for column in filter(query.place_of, tree.find_all(exp.Column)):
        column.set("table", exp.parse_identifier(quoted(table.alias_or_name)))
    other = exp.to_table(quoted(key.source.name))
    partner = query.bound(_column(key.field, other), key.source, key.field)
    tree.join(other, on=partner.eq(_column(key.target_field, table)), join_type="left", copy=False)
    order.expressions[0].this.set("this", partner.copy())
    query.sources.append(key.source)
    query.assumptions.append(
        f"The rows of {key.source.name} were counted, since {table.name} has one for each."
    )
