"""What running cells needs with no model. It imports little, so that `rlm exec` starts quickly."""

import json
from collections.abc import Callable

from pydantic import JsonValue

from rlm.config.options import Settings
from rlm_sandbox import Sandbox
from rlm_tools.documents.corpus import Corpus


def sandbox_for(
    corpus: Corpus, settings: Settings, on_progress: Callable[[str], None] | None = None
) -> Sandbox:
    return Sandbox(
        corpus,
        timeout=settings.limits.timeout,
        memory_mb=settings.limits.memory_mb,
        require_isolation=settings.require_isolation,
        on_progress=on_progress,
    )


def answer_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
