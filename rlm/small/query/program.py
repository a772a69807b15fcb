"""The cell that runs a query and gives its result the shape that is asked for."""

from collections.abc import Mapping
from typing import Any

from rlm.small.query.parsed import Query
from rlm.small.query.sources import quoted

Schema = Mapping[str, Any]


def _resolved(part: Schema, schema: Schema) -> Schema:
    defined: Schema = schema.get("$defs", {}).get(part.get("$ref", "").rpartition("/")[2], part)
    return defined


def _rows_schema(schema: Schema) -> tuple[str | None, Schema]:
    """The schema of the rows, and their key if an object only wraps a list of them."""
    properties = schema.get("properties", {})
    if len(properties) == 1 and (only := next(iter(properties.values()))).get("type") == "array":
        return next(iter(properties)), only
    return None, schema


def schema_columns(schema: Schema | None) -> list[str]:
    """The columns that a query needs in order to meet the schema."""
    if not schema:
        return []
    rows = _rows_schema(schema)[1]
    items = rows.get("items", rows)
    return list(_resolved(items, schema).get("properties", {})) if isinstance(items, Mapping) else []


def program(query: Query, is_chart: bool, question: str, schema: Schema | None) -> str:
    """Raises ValueError if the query's columns cannot give that shape."""
    columns = schema_columns(schema)
    selects = query.tree.selects
    if columns and len(selects) != len(columns):
        raise ValueError(f"the query has to select exactly these columns: {', '.join(columns)}")
    if columns:
        written = [each.alias_or_name for each in selects]
        for select, name in zip(
            list(selects), written if set(written) == set(columns) else columns, strict=True
        ):
            if select.alias:
                query.rename(select.alias, name)
            select.replace(select.as_(name, quoted=quoted(name) != name))
    steps, given = [], {source.name: source.code for source in query.sources if source.code}
    if query.labelling:
        source, field, labels = query.labelling
        steps = [
            f"items = {source.code or f'table({source.store.info.name!r})'}",
            f"labels = classify(items[{field.header!r}], {labels!r}, {question!r})",
        ]
        given[source.name] = f"items.with_column({query.label_column!r}, labels)"
    arguments = [repr(query.text), *(f"{name}={code}" for name, code in given.items())]
    rows = f"sql({', '.join(arguments)})"
    if is_chart:
        if len(selects) < 2:
            raise ValueError("a chart needs two columns")
        steps.append(f"rows = {rows}")
        value = "chart(rows, rows.columns[0], rows.columns[1:])"
    elif not columns and _wants_truth(query, schema or {}):
        # A comparison with the mean of no rows is NULL, which is no "no". Nor do rows that differ tell.
        steps.append(f"rows = {rows}")
        steps.append("truths = {bool(cell) for cell in rows[rows.columns[0]] if cell is not None}")
        value = "max(truths) if len(truths) == 1 else None"
    else:
        value = _shaped(rows, query, schema or {}, bool(columns))
    return "\n".join([*steps, f"FINAL({value})"])


def _wants_truth(query: Query, schema: Schema) -> bool:
    kind = _rows_schema(schema)[1].get("type")
    return kind == "boolean" or (query.is_yes_or_no and kind != "array")


def _shaped(rows: str, query: Query, schema: Schema, has_columns: bool) -> str:
    key, own = _rows_schema(schema)
    if own.get("type") == "array":
        listed = f"[{'dict(row)' if has_columns else 'row[0]'} for row in {rows}]"
        return listed if key is None else f"{{{key!r}: {listed}}}"
    if has_columns:
        return f"dict({rows}[0])"
    if query.dates and not query.dates[0].code and not schema:
        source, field = query.dates
        return f"table({source.store.info.name!r}).as_written({field.header!r}, {rows}.value())"
    return f"{rows}.value()"
