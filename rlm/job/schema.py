"""Typed answers. jsonschema is slow to import, so only a run that has a schema does."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, JsonValue, PydanticUserError, ValidationError

from rlm.errors import UsageError

Schema = type[BaseModel] | Mapping[str, Any]
MAX_FAULTS = 5
MAX_FAULT_CHARS = 200


def json_schema(schema: Schema) -> Mapping[str, Any]:
    """The JSON Schema of a pydantic class, or the given one once it is known to be sound."""
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for

    if isinstance(schema, type) and issubclass(schema, BaseModel):
        try:
            return schema.model_json_schema()
        except PydanticUserError:
            raise UsageError(f"{schema.__name__} has a field that JSON cannot hold.") from None
    if not isinstance(schema, Mapping):
        raise UsageError("A schema is a pydantic model class or a JSON Schema object.")
    try:
        validator_for(schema).check_schema(dict(schema))
    except SchemaError as error:
        raise UsageError(f"Not a valid JSON Schema at {error.json_path}: {error.message}.") from None
    return schema


def notes_on(schema: Mapping[str, Any] | None) -> list[str]:
    """JSON Schema ignores unknown keys, so an example such as {"total": "number"} would allow any answer."""
    if not schema:
        return []
    from jsonschema.validators import validator_for

    if not schema.keys().isdisjoint(validator_for(schema).VALIDATORS):
        return []
    return ['The schema checks nothing: it has no keyword of JSON Schema, such as "type" or "properties".']


def mismatch(
    value: JsonValue, schema: Mapping[str, Any] | None, schema_class: type[BaseModel] | None = None
) -> str | None:
    """How `value` departs from the schema, or None if it does not."""
    faults = _schema_faults(value, schema) if schema else []
    if schema_class and not faults:
        try:
            schema_class.model_validate_json(json.dumps(value))
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, ['$', *item['loc']]))}: {item['msg']}" for item in error.errors()]
    return "; ".join(faults[:MAX_FAULTS]) or None


def _schema_faults(value: JsonValue, schema: Mapping[str, Any]) -> list[str]:
    from jsonschema import FormatChecker
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # With an empty registry, a `$ref` is never fetched from the network.
    validator = validator_for(schema)(schema, registry=Registry(), format_checker=FormatChecker())
    try:
        errors = list(validator.iter_errors(value))
    except Unresolvable as error:
        raise UsageError(f"The schema refers to {error.ref}, which it does not contain.") from None
    except RecursionError:
        raise UsageError("The schema refers to itself without end.") from None
    # A message starts with the faulty value, however long, and ends with the reason.
    return [f"{error.json_path}: {error.message[-MAX_FAULT_CHARS:]}" for error in errors]
