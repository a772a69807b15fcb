"""What a mode hands to the review stage."""

from dataclasses import dataclass, field
from typing import Protocol

from pydantic import JsonValue

from rlm.records import Alternative, Evidence, Status
from rlm_sandbox import CellResult


@dataclass(frozen=True)
class Cell:
    """Code that ran, as healed, and what came of it."""

    code: str
    result: CellResult


@dataclass
class Draft:
    """A candidate answer. `text` is also the best text so far when `status` is not "answered"."""

    status: Status
    text: str | None = None
    value: JsonValue = None
    # Every cell of the code loop in order, failed ones too. Review derives evidence and `code` from them.
    cells: list[Cell] = field(default_factory=list)
    # Citations that a model gave, in the modes without code. Review checks each against its source.
    citations: list[Evidence] = field(default_factory=list)
    # False where a model wrote the cells itself, and so can cite a line that it never printed.
    saw_its_citations: bool = True
    # The drafter's own reasons for not trusting this draft. Any of them holds it back.
    hold_reasons: list[str] = field(default_factory=list)
    # What the user should know whatever the decision, such as text that did not fit the prompt.
    notes: list[str] = field(default_factory=list)
    # What the drafter knows could make the answer wrong, without being a reason to hold it back.
    warnings: list[str] = field(default_factory=list)
    # The candidates that the drafter could not decide between.
    alternatives: list[Alternative] = field(default_factory=list)
    # The "How" line, where the drafter can say it better than review can tell it from the code.
    method: str | None = None


class Drafter(Protocol):
    """A mode at work on one question."""

    def draft(self) -> Draft: ...

    def revise(self, draft: Draft, objections: list[str]) -> Draft: ...

    def first_prompt(self) -> str:
        """What `draft` would send first, for `--dry-run`."""
