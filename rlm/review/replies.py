"""Reading what a model wrote: a JSON object among other text, and sentences."""

import json
import re
from typing import TypeVar

from pydantic import BaseModel, model_validator

from rlm.models.pieces import without_thinking

Parsed = TypeVar("Parsed", bound=BaseModel)
_SENTENCE_END = re.compile(
    r"(?<=[^\s.A-Z][.!?])(?<![A-Z][a-z]\.)\s+(?=[\"“(]?[A-Z])|(?<=[。！？])"
    # A line end, unless it only wraps a sentence.
    r"|(?<![a-z,;])\n|\n(?![a-z]+\b[ .,])"
)
_MAX_OBJECT_STARTS = 20


class Lenient(BaseModel):
    """A shape of a reply. Models write null for a field that they could have left out."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        required = {name for name, field in cls.model_fields.items() if field.is_required()}
        return {name: value for name, value in data.items() if value is not None or name in required}


def parse_reply(reply: str, shape: type[Parsed]) -> Parsed | None:
    """The first JSON object of this shape, whatever prose or fence stands around it."""
    text = without_thinking(reply)
    for start in list(re.finditer(r"\{", text))[:_MAX_OBJECT_STARTS]:
        try:
            return shape.model_validate(json.JSONDecoder(strict=False).raw_decode(text, start.start())[0])
        except (ValueError, RecursionError):
            continue
    return None


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if any(map(str.isalnum, part))]
