"""Everything that the work on one question shares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel

from rlm.config.options import Settings
from rlm.events import Emitter
from rlm.job.draft import Cell
from rlm.models.caller import Caller
from rlm_sandbox import Sandbox
from rlm_tools.documents.corpus import Corpus


class Offer(NamedTuple):
    """One interpretation of a held-back question, for the user to pick. `query` is as the model wrote it."""

    question: str
    method: str
    cell: Cell
    query: str | None
    warnings: list[str]


@dataclass
class Conversation:
    """What the earlier questions of a session left behind."""

    # Every cell that the session's sandbox has run.
    cells: list[Cell] = field(default_factory=list)
    # Each question, with its answer if it got one.
    exchanges: list[tuple[str, str | None]] = field(default_factory=list)
    # The inputs of sub-calls that failed and have not succeeded since.
    unanswered: set[str] = field(default_factory=set)
    # The warnings on the answers of child loops, which the code that used those inherits.
    child_warnings: list[str] = field(default_factory=list)
    # What `classify` said of the labels that it estimated for the question in hand.
    estimates: list[str] = field(default_factory=list)
    # For each question that a query settled, that query, for a follow-up to build on.
    queries: dict[str, str] = field(default_factory=dict)
    # The alternatives of the last question, in the order of its result's.
    offered: list[Offer] = field(default_factory=list)
    # What the latest question's prompt showed of the files.
    briefing: str = ""

    def settle(self, question: str, cell: Cell | None, query: str | None) -> None:
        """Keep the one candidate that stands for a question."""
        if cell:
            self.cells.append(cell)
        if query:
            self.queries[question] = query


@dataclass(frozen=True)
class Job:
    """A question and what is needed to answer it. The callers share a budget, and may be one object."""

    question: str
    corpus: Corpus
    settings: Settings
    events: Emitter
    caller: Caller
    sub_caller: Caller
    verifier_caller: Caller
    # Starts its worker on first use. Whoever made the job closes it.
    sandbox: Sandbox
    # The JSON Schema that the answer's value must meet.
    schema: Mapping[str, Any] | None = None
    # The class behind `schema`, whose validators can ask for more.
    schema_class: type[BaseModel] | None = None
    # The user's own functions, run in the host.
    tools: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    depth: int = 0
    conversation: Conversation = field(default_factory=Conversation)
