"""The cell that runs a query and gives its result the shape that is asked for."""

import keyword
from collections.abc import Mapping
from typing import Any

from sqlglot import exp

from rlm.small.query.parsed import Query, results_of
from rlm_tools.tables.operations.conditions import TRUTH_WORDS, holds_truths

JsonSchema = Mapping[str, Any]
_PLAIN = "rows.value()"


def _resolved(part: JsonSchema, schema: JsonSchema) -> JsonSchema:
    """The schema that a $ref points to. Of "X or null", the schema of X."""
    if not isinstance(part, Mapping):
        return {}
    options = [each for each in part.get("anyOf", []) if each != {"type": "null"}]
    if len(options) == 1:
        return _resolved(options[0], schema)
    defined: JsonSchema = schema.get("$defs", {}).get(part.get("$ref", "").rpartition("/")[2], part)
    return defined


def _rows_schema(schema: JsonSchema) -> tuple[str | None, JsonSchema]:
    """The schema of the rows, and their key if an object only wraps a list of them."""
    properties = [(name, _resolved(each, schema)) for name, each in schema.get("properties", {}).items()]
    if len(properties) == 1 and properties[0][1].get("type") == "array":
        return properties[0]
    return None, schema


def _row_schema(schema: JsonSchema) -> JsonSchema:
    rows = _rows_schema(schema)[1]
    return _resolved(rows.get("items", rows), schema)


def schema_columns(schema: JsonSchema | None) -> list[str]:
    """The columns that a query needs in order to meet the schema."""
    return list(_row_schema(schema or {}).get("properties", {}))


def program(query: Query, is_chart: bool, question: str, schema: JsonSchema | None) -> str:
    """Raises ValueError if the query's columns cannot give that shape."""
    # This may still change the query.
    value, *shaping = _chart(query) if is_chart else _shaped(query, schema or {})
    steps, rows = _running(query, question)
    if value == _PLAIN and not steps:
        return f"FINAL({rows}.value())"
    # Labelling read every item, but only the result's rows are the evidence.
    cited = ", cite=rows" if query.labelling else ""
    return "\n".join([*steps, f"rows = {rows}", *shaping, f"FINAL({value}{cited})"])


def _running(query: Query, question: str) -> tuple[list[str], str]:
    """What has to be done first, and the call that runs the query."""
    steps, given = [], made_tables(query)
    if query.labelling:
        source, field, labels, column, wanted = query.labelling
        cells = f"items[{field.header!r}]"
        steps = [f"items = {source.code or f'table({source.store.info.name!r})'}"]
        if wanted:
            steps.append(f"texts = [row[0] for row in {sql_call(wanted.sql('sqlite'), given)}]")
            steps.append(f"found = dict(zip(texts, classify(texts, {labels!r}, {question!r})))")
            steps.append(f"labels = [found.get(text) for text in {cells}]")
        else:
            steps.append(f"labels = classify({cells}, {labels!r}, {question!r})")
        given[source.name] = f"items.with_column({column!r}, labels)"
    return steps, sql_call(query.text, given)


def made_tables(query: Query) -> dict[str, str]:
    """The code for each of its tables that the files do not have by themselves."""
    return {source.name: source.code for source in query.sources if source.code}


def sql_call(text: str, given: Mapping[str, str]) -> str:
    # SQL ignores case, so a table called `class` or `query` can be passed in capitals.
    names = {name: name.upper() if keyword.iskeyword(name) or name == "query" else name for name in given}
    return f"sql({', '.join([repr(text), *(f'{names[name]}={code}' for name, code in given.items())])})"


def _as_truth(query: Query, position: int) -> None:
    """Have a selected yes or no be 1 or 0."""
    selected = query.selected[position]
    found = query.ref_of(selected)
    if found and found.field.type == "text" and holds_truths(found.field.column):
        selected.replace(selected.copy().eq(exp.true()))
    elif isinstance(selected, exp.Case):
        results = results_of(selected)
        for truth, spellings in TRUTH_WORDS.items():
            for result in results:
                if isinstance(result, exp.Literal) and result.name.lower() in spellings:
                    result.replace(exp.Boolean(this=truth))


def _chart(query: Query) -> list[str]:
    selects, group = query.tree.selects, query.tree.args.get("group")
    has_second_key = (
        group and len(group.expressions) > 1 and any(not each.find(exp.AggFunc) for each in selects[1:])
    )
    if len(selects) < 2 or has_second_key:
        raise ValueError("a chart needs one column for its axis, and then columns of values")
    return ["chart(rows, rows.columns[0], rows.columns[1:])"]


def _shaped(query: Query, schema: JsonSchema) -> list[str]:
    """The expression that makes the value of `rows`, and any statement that has to come before it."""
    key, own = _rows_schema(schema)
    row, width = _row_schema(schema), len(query.tree.selects)
    if own.get("type") == "boolean" or (query.is_yes_or_no and own.get("type") not in ("object", "array")):
        _as_truth(query, 0)
        # There is no answer if the rows differ, or give NULL, as with the mean of no rows.
        truths = "truths = {bool(row[0]) for row in rows if isinstance(row[0], (int, float))}"
        return ["max(truths) if len(truths) == 1 else None", truths]
    if own.get("type") == "array":
        listed = f"[{_item(query, row, schema)} for row in rows]"
        return [listed if key is None else f"{{{key!r}: {listed}}}"]
    if row.get("properties"):
        records = f"records = [{_record(query, row, schema)} for row in rows]"
        return ["records[0] if len(records) == 1 else records", records]
    if own.get("type") == "object" and width == 2 and query.tree.args.get("group"):
        return ["{str(row[0]): row[1] for row in rows}"]
    if query.dates and not query.dates.source.code and not schema:
        source, field = query.dates
        return [f"table({source.store.info.name!r}).as_written({field.header!r}, rows.value())"]
    return [_PLAIN]


def _item(query: Query, row: JsonSchema, schema: JsonSchema) -> str:
    """The expression for one item of a list: a record, or else the row's first cell."""
    if row.get("properties"):
        return _record(query, row, schema)
    # A name may come with the figure that it was picked by.
    if len(query.tree.selects) > 1 and row.get("type") != "string" and "enum" not in row:
        raise ValueError("the query has to select one column")
    return _cell(query, 0, row)


def _record(query: Query, row: JsonSchema, schema: JsonSchema) -> str:
    """A column goes to the field whose name it has. The other fields are filled in order."""
    written = [each.alias_or_name.lower() for each in query.tree.selects]
    fields = list(row["properties"])
    if len(written) < len(fields):
        fields = [name for name in fields if name in row.get("required", fields) or name.lower() in written]
    if len(written) != len(fields):
        raise ValueError(f"the query has to select exactly these columns: {', '.join(fields)}")
    places = {name: written.index(name.lower()) for name in fields if name.lower() in written}
    others = iter(sorted(set(range(len(written))) - set(places.values())))
    places = {name: places[name] if name in places else next(others) for name in fields}
    cells = {
        name: _cell(query, at, _resolved(row["properties"][name], schema)) for name, at in places.items()
    }
    return "{" + ", ".join(f"{name!r}: {cell}" for name, cell in cells.items()) + "}"


def _cell(query: Query, position: int, wanted: JsonSchema) -> str:
    """The expression for one cell, converted where the schema wants a boolean or a string."""
    cell, found = f"row[{position}]", query.ref_of(query.selected[position])
    if wanted.get("type") == "boolean":
        _as_truth(query, position)
        return f"{{1: True, 0: False}}.get({cell}, {cell})"
    if wanted.get("type") == "string" and found and found.field.type == "number":
        return f"None if {cell} is None else str({cell})"
    return cell
