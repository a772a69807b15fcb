"""What a run produces."""

from typing import Literal

from pydantic import BaseModel, JsonValue

Status = Literal["answered", "not_found", "max_turns", "stuck", "budget"]
Decision = Literal["allow", "revise", "deny"]

# The reason given when too few of a small model's candidates have the same result.
DISAGREEMENT = "The model's tries at this question do not agree."


class Evidence(BaseModel):
    """A quote and its place. `line` counts from 1 within `source`."""

    source: str
    line: int
    quote: str
    page: int | None = None
    sheet: str | None = None
    row: int | None = None
    # The heading and table, where the line alone says little, as in HTML that is all on one line.
    section: str | None = None

    def place(self) -> str | None:
        """Such as "page 3", in a file whose lines a reader cannot look up."""
        details = {"page": self.page, "sheet": self.sheet, "row": self.row}
        parts = [f"{name} {value}" for name, value in details.items() if value is not None]
        return ", ".join(parts) or self.section


class Sentence(BaseModel):
    """A sentence of an answer in prose, and the part of the evidence that it rests on."""

    text: str
    evidence: list[Evidence]


class Usage(BaseModel):
    """Model use over a whole run. `cached_tokens` is the part of `input_tokens` served from a cache."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    calls: int = 0
    cost: float | None = None
    seconds: float = 0.0


class Alternative(BaseModel):
    """One reading of a question whose answer was held back. `code` gives `value` again."""

    value: JsonValue
    method: str
    code: str


class Result(BaseModel):
    """The outcome of one question. `answer` and `value` are set only for an allowed answer."""

    answer: str | None = None
    value: JsonValue = None
    status: Status
    decision: Decision
    reasons: list[str] = []
    blocked_claims: list[str] = []
    draft: str | None = None
    method: str | None = None
    evidence: list[Evidence] = []
    evidence_count: int = 0
    # Empty unless the answer has several sentences.
    sentences: list[Sentence] = []
    code: str | None = None
    notes: list[str] = []
    # What could make this answer wrong.
    warnings: list[str] = []
    # Likeliest first.
    alternatives: list[Alternative] = []
    usage: Usage = Usage()
