"""What everything that runs cells shares."""

import json

from pydantic import JsonValue

from rlm.config import Settings
from rlm_sandbox import Sandbox
from rlm_tools.corpus import Corpus


def sandbox_for(corpus: Corpus, settings: Settings) -> Sandbox:
    return Sandbox(
        corpus,
        timeout=settings.limits.timeout,
        memory_mb=settings.limits.memory_mb,
        require_isolation=settings.require_isolation,
    )


def answer_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
