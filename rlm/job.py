"""Everything that the work on one question shares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from rlm.config import Settings
from rlm.events import Emitter
from rlm.models.caller import Caller
from rlm_sandbox import Sandbox
from rlm_tools.corpus import Corpus


@dataclass(frozen=True)
class Job:
    """The three callers draw on one budget, and may be the same object."""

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
    # The user's own functions, run in the host.
    tools: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    depth: int = 0
