"""Mends a query's joins by the tables' keys. A row's partners are the rows that a key joins it to."""

from itertools import chain

from sqlglot import exp

from rlm.small.matching import Question
from rlm.small.query.mends.texts import cell_fits
from rlm.small.query.parsed import Query, conditions_of, identifier, is_negated
from rlm.small.query.tables.keys import Key
from rlm.small.query.tables.sources import Field, quoted


def mend_joins(query: Query, keys: list[Key]) -> None:
    for select in query.tree.find_all(exp.Select):
        _add_missing_join_conditions(select, query, keys)
        _seek_rows_without_partner(select, query, keys)
        _keep_rows_without_partner(select, query)
    for comparison in query.tree.find_all(exp.EQ, exp.In):
        _compare_keys(comparison, query, keys)
    _count_rows_once(query, keys)


def note_guessed_keys(query: Query, guesses: list[Key]) -> None:
    used = {field for _, field in query.refs.values()}
    for key in guesses:
        if {key.field, key.target_field} <= used:
            query.assumptions.append(f"The query takes {key} for granted, though only their numbers fit.")


def look_up_codes(query: Query, keys: list[Key]) -> None:
    """`country_code = 'Egypt'` means the code that the table of countries has beside that name."""
    for comparison in list(query.tree.find_all(exp.EQ, exp.NEQ, exp.In, exp.Like)):
        ref = query.ref_of(comparison.this)
        key = next((key for key in keys if ref and key.field is ref.field), None)
        if not key or any(_cells_sought(comparison, key.field) + _cells_sought(comparison, key.target_field)):
            continue
        for holder in key.target.fields.values():
            if (names := _cells_sought(comparison, holder)) and all(names):
                table = exp.to_table(quoted(key.target.name))
                code = query.bound(_column(key.target_field, table), key.target, key.target_field)
                name = query.bound(_column(holder, table), key.target, holder)
                codes = exp.select(code).from_(table).where(name.isin(*chain(*names)))
                test = comparison.this.isin(query=codes)
                comparison.replace(test.not_() if is_negated(comparison) else test)
                break


def _cells_sought(comparison: exp.Expr, field: Field) -> list[list[str]]:
    """For each text that it compares with, the cells of this column that would fit."""
    texts = [each.name for each in comparison.iter_expressions() if each.is_string]
    return [[str(cell) for cell in field.values if cell_fits(comparison, str(cell), text)] for text in texts]


def _column(field: Field, table: exp.Expr) -> exp.Column:
    return exp.column(field.name, table.alias_or_name, quoted=quoted(field.name) != field.name or None)


def _add_missing_join_conditions(select: exp.Select, query: Query, keys: list[Key]) -> None:
    """Tie a table to the others by its key if no condition does, or it is paired with all their rows."""
    tables = _inner_joined_tables(select)
    # A name that is no table of the files is a subquery, which may tie the others.
    if not tables or not tables.keys() <= {source.name for source in query.sources}:
        return
    tied = set()
    for comparison in select.find_all(exp.Predicate):
        refs = filter(None, map(query.ref_of, comparison.find_all(exp.Column)))
        if len(names := {source.name for source, _ in refs}) > 1:
            tied |= names
    among = [key for key in keys if {key.source.name, key.target.name} <= tables.keys()]
    for name in tables:
        own = [key for key in among if name in (key.source.name, key.target.name)]
        if len(own) == 1 and name not in tied:
            [(source, field, target, target_field)] = own
            tie = _column(field, tables[source.name]).eq(_column(target_field, tables[target.name]))
            select.where(tie, copy=False)
            tied |= {source.name, target.name}


def _inner_joined_tables(select: exp.Select) -> dict[str, exp.Expr]:
    """Its tables by name. Empty unless it has joins, and all are inner joins with an ON."""
    joins, start = select.args.get("joins"), select.args.get("from_")
    if not joins or not start or any(join.side or not join.args.get("on") for join in joins):
        return {}
    named = [start.this, *(join.this for join in joins)]
    tables = {table.name: table for table in named}
    # A table that is named twice may need a different key each time.
    return tables if len(tables) == len(named) else {}


def _seek_rows_without_partner(select: exp.Select, query: Query, keys: list[Key]) -> None:
    """Mend two ways of asking for the rows of a that no row of b refers to. Neither finds any.

    After `a LEFT JOIN b`, `a.id IS NULL` becomes `b.a_id IS NULL`.
    `HAVING COUNT(*) = 0` becomes `HAVING COUNT(b.a_id) = 0`, over a left join.
    """
    joins = select.args.get("joins", [])
    if len(joins) != 1 or not (on := joins[0].args.get("on")):
        return
    [join] = joins
    ends = {ref.field: end for end in on.find_all(exp.Column) if (ref := query.ref_of(end))}
    keys = [key for key in keys if key.field in ends and key.target_field in ends]
    if not keys or keys[0].source.name != join.this.name:
        return
    key, partner = keys[0], ends[keys[0].field]
    for test in conditions_of(select):
        if join.side == "LEFT" and _tests_own_id_for_null(test, query, key):
            test.set("this", partner.copy())
    if _seeks_empty_groups(select, query, key):
        select.args["having"].this.this.set("this", partner.copy())
        _make_left_join(join)


def _tests_own_id_for_null(test: exp.Expr, query: Query, key: Key) -> bool:
    is_null_test = isinstance(test, exp.Is) and test == test.this.is_(exp.null())
    is_own_id = query.ref_of(test.this) == (key.target, key.target_field)
    return is_null_test and is_own_id and not key.target_field.has_gaps


def _seeks_empty_groups(select: exp.Select, query: Query, key: Key) -> bool:
    having, group = select.args.get("having"), select.args.get("group")
    if not having or having.this.sql() != "COUNT(*) = 0" or not group or select.args.get("where"):
        return False
    # Grouped by the partner, all rows without one would be a single group.
    return all(ref and ref.source is key.target for ref in map(query.ref_of, group.expressions))


def _make_left_join(join: exp.Join) -> None:
    join.set("side", "LEFT")
    join.set("kind", None)


def _keep_rows_without_partner(select: exp.Select, query: Query) -> None:
    """`JOIN b ... WHERE b.x IS NULL` becomes a LEFT JOIN, if b.x has no empty cells."""
    joins, where = select.args.get("joins", []), select.args.get("where")
    for test in where.find_all(exp.Is) if where else ():
        ref = query.ref_of(test.this)
        is_test_for_null = isinstance(test.expression, exp.Null) and not test.find_ancestor(exp.Not)
        if not ref or not is_test_for_null or test.args.get("negate") or test.parent_select is not select:
            continue
        source, field = ref
        own = [join for join in joins if join.this.name == source.name]
        if own and not any(join.side for join in own) and not field.has_gaps:
            for join in joins:
                if join.args.get("on"):
                    _make_left_join(join)


def _compare_keys(comparison: exp.Expr, query: Query, keys: list[Key]) -> None:
    """In `key IN (SELECT x FROM other)`, x has to be the other end of the key."""
    inner = comparison.args.get("query") or comparison.args.get("expression")
    select, ref = inner and inner.unnest(), query.ref_of(comparison.this)
    if not ref or not isinstance(select, exp.Select) or select.args.get("joins"):
        return
    selected, clause = query.ref_of(select.selects[0]), select.args.get("from_")
    if not selected or not clause or clause.this.name == ref.source.name:
        return
    ends = [
        (other, other_field)
        for key in keys
        for _, field, other, other_field in (key, key.reversed())
        if field is ref.field and other.name == clause.this.name
    ]
    if len(ends) != 1:
        return
    # A column of that table which shares values with the key may well be meant.
    shares_values = not selected.field.values.keys().isdisjoint(ref.field.values)
    if selected.source.name != clause.this.name or not shares_values:
        select.selects[0].replace(_column(ends[0][1], clause.this))


def _count_rows_once(query: Query, keys: list[Key]) -> None:
    """`COUNT(*) FROM a JOIN b` becomes `COUNT(DISTINCT a.id)`, if a is used only to join its many b."""
    tree = query.tree
    if not _counts_over_one_inner_join(tree):
        return
    first, joined, count = tree.args["from_"].this, tree.args["joins"][0].this, tree.selects[0].unalias()
    counted = query.ref_of(count.this)
    if counted and counted.source.name != first.name:
        return
    # If WHERE picks rows of the first table, their partners are what is counted.
    picked = map(query.ref_of, tree.args["where"].find_all(exp.Column)) if tree.args.get("where") else ()
    if any(ref and ref.source.name == first.name for ref in picked):
        return
    used = {field for source, field in query.refs.values() if source.name == first.name}
    for key in keys:
        is_to_many = key.target.name == first.name and key.source.name == joined.name
        if is_to_many and used == {key.target_field}:
            column = exp.column(key.target_field.name, first.alias_or_name, quoted=True)
            count.set("this", exp.Distinct(expressions=[column]))
            query.assumptions.append(
                f"The rows of {first.name} were counted, not those of {key.source.name}."
            )


def _counts_over_one_inner_join(tree: exp.Query) -> bool:
    joins, count = tree.args.get("joins", []), tree.selects[0].unalias()
    if len(joins) != 1 or joins[0].side or tree.args.get("group") or not tree.args.get("from_"):
        return False
    is_plain_count = isinstance(count, exp.Count) and not isinstance(count.this, exp.Distinct)
    return is_plain_count and len(tree.selects) == 1


def rank_by_partners(query: Query, keys: list[Key], question: Question) -> None:
    """In `FROM authors GROUP BY name ORDER BY COUNT(*)` all would tie, so count each one's books."""
    tree, order = query.tree, query.tree.args.get("order")
    if not isinstance(tree, exp.Select) or not order or order.expressions[0].this.sql() != "COUNT(*)":
        return
    if len(tree.selects) > 1 or tree.args.get("having") or not tree.args.get("limit"):
        return
    ref, group = query.ref_of(tree.selects[0]), tree.args.get("group")
    if not ref or not group or list(map(query.ref_of, group.expressions)) != [ref]:
        return
    referring = [key for key in keys if key.target is ref.source and question.shared(key.source.name)]
    if len(list(tree.find_all(exp.Table))) > 1 or len(referring) != 1 or max(ref.field.values.values()) > 1:
        return
    [key], table = referring, tree.args["from_"].this
    for column in filter(query.ref_of, tree.find_all(exp.Column)):
        column.set("table", identifier(table.alias_or_name))
    other = exp.to_table(quoted(key.source.name))
    partner = query.bound(_column(key.field, other), key.source, key.field)
    tree.join(other, on=partner.eq(_column(key.target_field, table)), join_type="left", copy=False)
    order.expressions[0].this.set("this", partner.copy())
    query.sources.append(key.source)
    query.assumptions.append(
        f"The rows of {key.source.name} were counted, since {table.name} has one for each."
    )
