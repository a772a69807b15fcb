"""Reading what a model wrote: a JSON object among other text, and sentences."""

import json
from itertools import pairwise
from typing import TypeVar

import regex
from pydantic import BaseModel, model_validator

from rlm.models.pieces import without_thinking
from rlm_tools.text.sentences import sentence_end

Parsed = TypeVar("Parsed", bound=BaseModel)
# A line end, unless it only wraps a sentence.
_LINE_END = regex.compile(r"(?<![\p{Ll},;])\n|\n(?!\p{Ll}+\b[ .,])")
_MAX_OBJECT_STARTS = 20


class Lenient(BaseModel):
    """A reply schema that reads null in an optional field as if the field were left out."""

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
    for start in list(regex.finditer(r"\{", text))[:_MAX_OBJECT_STARTS]:
        try:
            return shape.model_validate(json.JSONDecoder(strict=False).raw_decode(text, start.start())[0])
        except (ValueError, RecursionError):
            continue
    return None


def sentences(text: str, whole_quotes: bool = False) -> list[str]:
    """With `whole_quotes`, no sentence ends inside quotation marks."""
    quoted = [range(*one.span()) for one in regex.finditer(r'"[^"\n]*"|“[^“”]*”|«[^«»]*»|「[^「」]*」', text)]
    ends = sorted({one.end() for end in (sentence_end(), _LINE_END) for one in end.finditer(text)})
    if whole_quotes:
        ends = [end for end in ends if not any(end in span[1:] for span in quoted)]
    parts = (text[start:end] for start, end in pairwise([0, *ends, len(text)]))
    return [part.strip() for part in parts if any(map(str.isalnum, part))]
