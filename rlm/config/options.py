"""Limits and settings."""

import os
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rlm.errors import BadSetting

Mode = Literal["repl", "long-context", "recursive"]
# Which warnings hold an answer back: none, all, or those about what the model claims without support.
Strictness = bool | Literal["claims"]


class _Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def __init__(self, **values: object) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            raise BadSetting(str(first["loc"][0]), first["input"], first["msg"]) from None


class Limits(_Checked):
    """What one question may use, over the whole tree of calls. Times are in seconds."""

    max_turns: int = Field(default=10, ge=1)
    timeout: float = Field(default=30.0, gt=0, allow_inf_nan=False)
    max_sub_calls: int = Field(default=2000, ge=0)
    max_depth: int = Field(default=1, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    max_cost: float | None = Field(default=None, gt=0)
    deadline: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    model_timeout: float = Field(default=600.0, gt=0, allow_inf_nan=False)
    concurrency: int = Field(default=8, ge=1)
    memory_mb: int = Field(default=1024, ge=64)


class Settings(_Checked):
    """Everything that a flag, an `RLM_*` variable or `rlm.toml` can set."""

    model: str | None = None
    api_base: str | None = None
    sub_model: str | None = None
    verifier_model: str | None = None
    profile: str | None = None
    mode: Mode = "repl"
    verify: bool = False
    strict: Strictness = False
    cache: bool = False
    heal: bool = True
    require_isolation: bool = False
    trace: Path | None = None
    limits: Limits = Limits()

    def with_trace_tag(self, tag: str) -> "Settings":
        """For one of many runs: `trace` with `tag` added to its name, since a trace holds one run."""
        trace = self.trace and self.trace.parent / f"{self.trace.stem}-{tag}{self.trace.suffix}"
        return self.model_copy(update={"trace": trace})


def cache_dir() -> Path:
    """Where converted models, converted files and cached replies are kept."""
    return Path(os.environ.get("RLM_CACHE_DIR") or user_cache_path("rlm"))
