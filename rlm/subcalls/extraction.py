"""Extract typed records from chunks of text."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat, JsonValue, ValidationError, create_model

from rlm.models.protocol import Reply, Request
from rlm.prompts import render
from rlm.subcalls.asking import Asker, json_in, parts_that_fit
from rlm_sandbox import Failed
from rlm_tools.text.tokens import count_tokens

FieldType = Literal["text", "number", "integer", "boolean", "date"]
Record = dict[str, JsonValue]

_TYPES: dict[FieldType, Any] = {
    "text": str,
    "number": int | FiniteFloat,
    "integer": int,
    "boolean": bool,
    "date": date,
}
# Records take up a fair share of their text, so the room for the reply bounds a chunk too.
CHUNK_TOKENS_A_REPLY_TOKEN = 2
MIN_PART_TOKENS = 16


class _Part(NamedTuple):
    # The index of its chunk, then of each part that it was split into: sorted, they give the text's order.
    place: tuple[int, ...]
    text: str
    problem: str = ""


def extract(asker: Asker, chunks: Sequence[str], fields: Mapping[str, FieldType]) -> list[Record | Failed]:
    """All records in order, each with the index of its `chunk`, and a `Failed` for each lost part."""
    record = _record_model(fields)
    records = {"type": "array", "items": record.model_json_schema()}
    schema = {"type": "object", "properties": {"records": records}, "required": ["records"]}
    system = render("subcalls/extract", fields=fields)

    def request(part: _Part) -> Request:
        user = render("subcalls/extract_chunk", chunk=part.text, problem=part.problem)
        return asker.request(system, user, schema=schema)

    empty = request(_Part((), ""))
    room = min(asker.room(empty), empty.max_tokens * CHUNK_TOKENS_A_REPLY_TOKEN)
    parts = [part for at, chunk in enumerate(chunks) for part in _parts((at,), chunk, room)]
    done: dict[tuple[int, ...], Sequence[Record | Failed]] = {}
    while parts:
        asked, parts = parts, []
        for part, reply in zip(asked, asker.ask([request(part) for part in asked]), strict=True):
            half = count_tokens(part.text) // 2
            if isinstance(reply, Failed):
                done[part.place] = [reply]
            elif reply.finish_reason == "length" and reply.text and half >= MIN_PART_TOKENS:
                parts += _parts(part.place, part.text, half)
            else:
                try:
                    done[part.place] = [{"chunk": part.place[0], **row} for row in _records_in(reply, record)]
                except ValueError as error:
                    if part.problem:
                        done[part.place] = [Failed(f"chunk {part.place[0]}: the reply was refused: {error}")]
                    else:
                        parts.append(part._replace(problem=str(error)))
    return [row for place in sorted(done) for row in done[place]]


def _record_model(fields: Mapping[str, FieldType]) -> type[BaseModel]:
    # Aliases let a field have any name.
    definitions: dict[str, Any] = {
        f"field{at}": (_TYPES[kind] | None, Field(alias=name))
        for at, (name, kind) in enumerate(fields.items())
    }
    return create_model("Record", __config__={"coerce_numbers_to_str": True}, **definitions)


def _records_in(reply: Reply, record: type[BaseModel]) -> list[Record]:
    """Those that have any value. Raises ValueError, with the reason, if the reply does not fit."""
    data = json_in(reply)
    rows = data.get("records", [data]) if isinstance(data, dict) else data
    if not isinstance(rows, list):
        raise ValueError('"records" must be a list')
    try:
        valid = [record.model_validate(row).model_dump(mode="json", by_alias=True) for row in rows]
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(": ".join(map(str, [*first["loc"][:1], first["msg"]]))) from None
    return [row for row in valid if any(value is not None for value in row.values())]


def _parts(place: tuple[int, ...], text: str, room: int) -> list[_Part]:
    return [_Part((*place, at), part) for at, part in enumerate(parts_that_fit(text, room)) if part.strip()]
