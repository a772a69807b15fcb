"""Mends a query where SQLite would silently compare, order or calculate otherwise than was meant."""

import re

from sqlglot import exp

from rlm.small.query.mends.texts import mend_text
from rlm.small.query.mends.times import mend_dates
from rlm.small.query.parsed import BY_SIZE, Query, clauses_of, is_not_null
from rlm.small.query.tables.declarations import FEW_VALUES
from rlm.small.query.tables.sources import ColumnRef, Field
from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.operations.conditions import TRUTH_WORDS
from rlm_tools.values.cell_numbers import read_quantity

_CODE_CHARS = 3
_NEED_ONE_VALUE = (*BY_SIZE, exp.Add, exp.Sub, exp.Mul, exp.Div)
_LEADING_FIGURE = re.compile(r"\d[\d,]*+(?:\.\d+)?+(?![:/.\-–]\d)")
# These are compared by their spelling: a grade such as C or AA+, and whatever has a digit.
_NO_NAME = re.compile(r"^[A-Z]{1,3}[-+]?$|\d")


def mend_comparison(comparison: exp.Expr, query: Query) -> None:
    """Make the constants that a column is compared with fit its cells."""
    ref = query.ref_of(comparison.args.get("this"))
    constants = [each for each in comparison.iter_expressions() if isinstance(each, exp.Literal)]
    if not ref or not constants:
        return
    source, field = ref
    if (source.is_example and field.name not in ("section", "file")) or field.is_partial:
        return
    if _as_null_test(comparison, constants[0].name, field, query):
        return
    if field.type == "date" and not isinstance(comparison, exp.Like):
        mend_dates(comparison, constants, field)
    elif field.type == "text":
        _mend_text_comparison(comparison, constants, ref, query)
    elif field.type == "number" and isinstance(comparison, exp.EQ | exp.NEQ | exp.In):
        for constant in constants:
            _mend_word_for_number(comparison, constant, field)


def _mend_word_for_number(comparison: exp.Expr, constant: exp.Literal, field: Field) -> None:
    """`x = 'Yes'` means 1 in a column of 0 and 1. In one of other numbers it would silently find nothing."""
    word = constant.name.lower()
    if not constant.is_string or any(map(str.isdigit, word)):
        return
    # Among sexes, F is not "false".
    truths = [truth for truth, spellings in TRUTH_WORDS.items() if word in spellings and word != "f"]
    is_one_of_several = comparison.find_ancestor(exp.Or) or len(comparison.expressions) > 1
    excludes_gaps = isinstance(comparison, exp.NEQ) and is_missing(word)
    if truths and field.values.keys() <= {0, 1}:
        constant.replace(exp.Literal.number(int(truths[0])))
    elif not (is_one_of_several or excludes_gaps):
        raise ValueError(f'"{field.header}" holds numbers, and the query compares it with "{constant.name}"')


def _as_null_test(comparison: exp.Expr, sought: str, field: Field, query: Query) -> bool:
    """`x = 'NaN'` becomes `x IS NULL`, if such cells were read as no value. Says whether it did."""
    if not isinstance(comparison, exp.EQ | exp.NEQ):
        return False
    marks = _marks_of_gaps(field, sought)
    if sought.lower() not in marks:
        return False
    test = comparison.this.is_(exp.null())
    comparison.replace(test if isinstance(comparison, exp.EQ) else test.not_())
    if len(marks) > 1:
        query.assumptions.append(f'Every "{field.header}" with no value counts as "{sought}".')
    return True


def _mend_text_comparison(
    comparison: exp.Expr, constants: list[exp.Literal], ref: ColumnRef, query: Query
) -> None:
    field, is_matching = ref.field, isinstance(comparison, exp.EQ | exp.NEQ | exp.In | exp.Like)
    if constants[0].is_number:
        if is_matching:
            _as_figure(comparison.this, field)
        elif not _holds_quantities(field) and not _as_figure(comparison.this, field):
            raise ValueError(f'"{field.header}" holds no plain numbers to compare with {constants[0].name}')
    elif isinstance(comparison, exp.LT | exp.GT):
        _as_row_order(comparison, field)
    elif is_matching:
        written = comparison.sql("sqlite")
        found = [mend_text(comparison, constant, ref, query.assumptions) for constant in constants]
        if not any(found):
            query.unmatched.append(written)
            if _are_surely_absent([constant.name for constant in constants], ref):
                query.ruled_out.append(written)


def _are_surely_absent(texts: list[str], ref: ColumnRef) -> bool:
    """For texts that fit no cell: whether there is no such row, rather than a slip of the model."""
    source, field = ref
    if len(field.values) > FEW_VALUES:
        return False
    # A column's name, another column's value or a part of a message was sought in the wrong place.
    for text in texts:
        if text.lower() in source.fields or any(text in other.sample for other in source.fields.values()):
            return False
        if source.templates and any(text.strip("%") in str(each) for each in source.fields["message"].sample):
            return False
    # Among codes such as F and M, "woman" is not a missing value, but another word for one of them.
    return not all(len(cell) <= _CODE_CHARS < len(texts[0]) for cell in field.values)


def _marks_of_gaps(field: Field, sought: str) -> set[str]:
    """The cells that were read as no value, such as NaN, if `sought` could be one."""
    is_word_among_numbers = field.type == "number" and sought.isalpha()
    if sought and not is_missing(sought) and not is_word_among_numbers:
        return set()
    entries = field.column.distinct()[0]
    return {cell.lower() for cell, value in zip(entries.cells, entries.values, strict=True) if value is None}


def _as_row_order(comparison: exp.Expr, field: Field) -> None:
    """`name < 'Oslo'`, where Oslo is a cell, means the rows above it: names are not compared by spelling."""
    select, column, cell = comparison.parent_select, comparison.this, comparison.expression
    if not select or not select.args.get("from_") or select.args.get("joins") or _NO_NAME.search(cell.name):
        return
    name = next((each for each in field.values if cell.name in (each, each.strip('"“”'))), None)
    if name is None:
        return
    for ordered in select.find_all(exp.Ordered):
        if ordered.this == column:
            ordered.set("this", exp.column("rowid"))
    edge = "MIN(rowid)" if isinstance(comparison, exp.LT) else "MAX(rowid)"
    place = exp.select(edge).from_(select.args["from_"].this.copy()).where(column.eq(name))
    comparison.replace(type(comparison)(this=exp.column("rowid"), expression=place.subquery()))


def _holds_quantities(field: Field) -> bool:
    """Whether sql() itself reads the text column as numbers, with their units and its notes."""
    read = sum(count for cell, count in field.sample.items() if read_quantity(cell))
    return read >= max(_leading_figures(field), field.sample.total() / 2)


def _leading_figures(field: Field) -> int:
    return sum(count for cell, count in field.sample.items() if _LEADING_FIGURE.match(cell))


def _as_figure(column: exp.Expr, field: Field) -> bool:
    """Read cells such as "3rd" or "12 (est.)" as their numbers, if most are so, and the others as missing."""
    if 2 * _leading_figures(field) <= field.sample.total():
        return False
    name = column.sql("sqlite")
    figure = f"CASE WHEN {name} GLOB '[0-9]*' THEN CAST(REPLACE({name}, ',', '') AS REAL) END"
    column.replace(exp.maybe_parse(figure, dialect="sqlite"))
    return True


def mend_null_tests(query: Query) -> None:
    """`x IS NULL` also finds "NA" and the like, in a text column without empty cells.

    Such a column keeps "NA" as text, since it may be a country.
    """
    for test in list(query.tree.find_all(exp.Is)):
        ref = query.ref_of(test.this)
        if not ref or ref.field.type != "text" or not isinstance(test.expression, exp.Null):
            continue
        source, field = ref
        marks = [cell for cell in field.values if isinstance(cell, str) and is_missing(cell)]
        if marks and field.values.total() == len(source.store.lines()):
            # An outer join still gives NULL.
            test.replace(exp.paren(exp.or_(test.copy(), test.this.isin(*marks))))


def mend_tests_for_blanks(query: Query) -> None:
    """`LENGTH(x) = 0` and `TRIM(x) = ''` mean the empty cells, but those are NULL and would fail the test."""
    for test in query.tree.find_all(exp.EQ, exp.LT, exp.LTE):
        is_blank = test.expression.sql() in (("1",) if isinstance(test, exp.LT) else ("0", "''"))
        column = test.this.find(exp.Column) if isinstance(test.this, exp.Length | exp.Trim) else None
        if is_blank and column and query.ref_of(column):
            column.replace(exp.Coalesce(this=column.copy(), expressions=[exp.Literal.string("")]))


def mend_order(query: Query) -> None:
    for node in list(query.tree.find_all(exp.Ordered, exp.Min, exp.Max, exp.Sum, exp.Avg)):
        ref = query.ref_of(node.this)
        if not ref:
            continue
        field = ref.field
        if isinstance(node, exp.Ordered) and (field.has_gaps or field.type == "text"):
            # SQLite takes a missing value for the least.
            node.set("nulls_first", False)
            select = node.parent_select
            if select and not select.args.get("joins") and (gaps := _unnumbered_first_places(field)):
                node.set("this", exp.case().when(f"rowid <= {gaps}", "rowid").else_(node.this))
                query.assumptions.append(
                    f'"{field.header}" is empty at first and then counts from {gaps + 1}, '
                    "so the rows above are taken for the first places."
                )
        if field.type == "text" and not _holds_quantities(field):
            _as_figure(node.this, field)


def leave_out_missing_group(query: Query) -> None:
    """Add `HAVING x IS NOT NULL` to `GROUP BY x ... LIMIT n`: empty cells are not a top group."""
    tree, group, limit = query.tree, query.tree.args.get("group"), query.tree.args.get("limit")
    if not isinstance(tree, exp.Select) or not group or not limit or not tree.args.get("order"):
        return
    selected, keys = query.selected[0], group.expressions
    # A share of all groups, or a test for missing values, has to see them.
    if not (ref := query.ref_of(selected)) or tree.find(exp.Window, exp.Is) or len(keys) > 1:
        return
    values, is_key = ref.field.values, query.ref_of(keys[0]) == ref or keys[0].name == "1"
    is_cut = limit.expression.is_int and int(limit.expression.name) <= len(values)
    if is_key and is_cut and values.total() < len(ref.field.store.lines()):
        tree.having(is_not_null(selected), copy=False)


def check_ranked_groups(query: Query) -> None:
    """In `GROUP BY name ORDER BY amount`, SQLite takes the amount of any one row of each group."""
    tree, group, order = query.tree, query.tree.args.get("group"), query.tree.args.get("order")
    # Beside MIN or MAX, SQLite takes the row that has the extreme.
    if not group or not order or clauses_of(tree) & {"joins", "where"} or tree.find(exp.Min, exp.Max):
        return
    keys, ranked = list(map(query.ref_of, group.expressions)), query.ref_of(order.expressions[0].this)
    if len(keys) != 1 or not keys[0] or not ranked or ranked.field.type != "number":
        return
    key, figure = keys[0].field, ranked.field
    if key.store is not figure.store:
        return
    pairs = set(zip(key.sampled_column.values, figure.sampled_column.values, strict=False))
    if len(pairs) > len({name for name, _ in pairs}):
        raise ValueError(
            f'each "{key.header}" has several values of "{figure.header}", and the query ranks by any one'
        )


def check_single_values(query: Query) -> None:
    """In `> (SELECT fee ... WHERE town = 'Oslo')`, SQLite takes the fee of any one of Oslo's rows."""
    for inner in query.tree.find_all(exp.Subquery):
        select = inner.this
        if not isinstance(inner.parent, _NEED_ONE_VALUE) or not isinstance(select, exp.Select):
            continue
        if clauses_of(select) != {"expressions", "from_", "where"}:
            continue
        test = select.args["where"].this
        if not isinstance(test, exp.EQ) or not test.expression.is_string:
            continue
        picked, named = query.ref_of(select.selects[0]), query.ref_of(test.this)
        if not picked or not named or picked.field.store is not named.field.store:
            continue
        name = test.expression.name
        pairs = zip(named.field.column.cells, picked.field.column.values, strict=True)
        if len({value for cell, value in pairs if cell.casefold() == name.casefold()}) > 1:
            raise ValueError(
                f'"{name}" has several values of "{picked.field.header}", and the query takes any one'
            )


def _unnumbered_first_places(field: Field) -> int:
    """3 for a column of ranks that reads empty, empty, empty, 4, 5, 6, as where medals were pictured."""
    values = field.sampled_column.values
    gaps = next((at for at, value in enumerate(values) if value is not None), 0)
    goes_on = list(values[gaps : gaps + 3]) == [gaps + 1, gaps + 2, gaps + 3]
    return gaps if goes_on and min(field.values) > gaps else 0


def mend_divisions(tree: exp.Query) -> None:
    for node in reversed(list(tree.find_all(exp.Div))):
        if not _keeps_fractions(node) and not _rounds_down(node):
            node.set("this", exp.cast(node.left, "REAL"))


def _keeps_fractions(division: exp.Div) -> bool:
    factors = division.walk(prune=lambda node: isinstance(node, exp.Func | exp.Subquery))
    return any(
        isinstance(each, exp.Cast | exp.Avg) or (each.is_number and not each.is_int) for each in factors
    )


def _rounds_down(division: exp.Div) -> bool:
    """Whether it sorts whole numbers into bands: year / 10 * 10, status / 100 = 4, or GROUP BY age / 10."""
    term: exp.Expr = division
    while isinstance(term.parent, exp.Paren | exp.Add | exp.Sub | exp.Mul):
        term = term.parent
        if isinstance(term, exp.Mul) and division.right in (term.left, term.right):
            return True
    if not division.right.is_int:
        return False
    if isinstance(term.parent, exp.EQ | exp.In) or term.find_ancestor(exp.Group, exp.Limit, exp.Offset):
        return True
    select = term.parent_select
    if not select or not (group := select.args.get("group")):
        return False
    for place, selected in enumerate(select.selects, 1):
        names = (selected.alias, str(place), selected.unalias().sql())
        if selected.unalias() is term and any(key.sql() in names for key in group.expressions):
            return True
    return False
