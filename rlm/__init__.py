"""Answer questions about files that a model never reads whole."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rlm import testing
    from rlm.api import Session, analyze, analyze_async
    from rlm.config.options import Limits
    from rlm.errors import RLMError
    from rlm.ingest.loader import Document
    from rlm.records import Result

__all__ = ["Document", "Limits", "RLMError", "Result", "Session", "analyze", "analyze_async", "testing"]

# Names load on first use, so that `rlm --help` does not pay for the engine.
_MODULES = {
    "Document": "ingest.loader",
    "Limits": "config.options",
    "RLMError": "errors",
    "Result": "records",
    "Session": "api",
    "analyze": "api",
    "analyze_async": "api",
}


def __getattr__(name: str) -> object:
    if name == "testing":
        return import_module("rlm.testing")
    if name in _MODULES:
        return getattr(import_module(f"rlm.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'rlm' has no attribute {name!r}")
