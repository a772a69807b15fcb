"""How models differ, as data."""

import re
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rlm.errors import UsageError

PROFILE_VERSION = 1
Lever = Literal[
    "examples",
    "checks",
    "agreement",
    "shortcut",
    "rows",
    "unopposed",
    "answer_kind",
    "grammar",
    "extractor",
    "periods",
    "rival",
    "runner_up",
    "meaning",
    "comparisons",
    "shares",
]


class Profile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    # "guided" has the model write queries and short readings, which vote; "free" lets it write Python.
    writer: Literal["free", "guided"]
    # Tokens for prompt and reply together. Ollama and the embedded back end are told to use it.
    window: int = Field(ge=512)
    reply_tokens: int = Field(ge=16)
    # How much of a cell's output goes back to the model: at least this, and more as the window allows.
    output_chars: int = Field(ge=100)
    max_output_chars: int = Field(default=0, ge=0)
    temperature: float = Field(ge=0)
    # For a model that repeats itself at temperature 0: its sub-calls too are sent at `temperature`.
    never_greedy: bool = False
    # How many items one sub-call of an operator may carry.
    batch_items: int = Field(ge=1)
    # Whether a model that can think before it replies may do so. It needs room in `reply_tokens`.
    thinking: bool = True
    # Parts of the guided writer to switch off, for measuring what each contributes.
    without: tuple[Lever, ...] = ()
    # The share of a small model's candidates that must give the same result.
    agreement: float = Field(default=0.8, ge=0, le=1)

    @property
    def is_small(self) -> bool:
        """Whether the model can be asked for no more than a choice or a sentence."""
        return self.writer == "guided"


def _built_in() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files("rlm.models").joinpath("profiles.toml").read_text(encoding="utf-8"))


def _resolve(name: str) -> dict[str, Any]:
    known = _built_in()
    if name not in known:
        raise UsageError(f"Unknown profile {name!r}: use {', '.join(known)} or a .toml file.")
    own = {key: value for key, value in known[name].items() if key not in ("base", "match")}
    return (_resolve(known[name]["base"]) if "base" in known[name] else {}) | own | {"name": name}


def profile_for(model: str, chosen: str | None = None) -> Profile:
    """The profile named by `chosen` (a built-in name or a TOML file), else the one that matches `model`."""
    matching = next(name for name, data in _built_in().items() if re.search(data["match"], model, re.I))
    if chosen is None or not chosen.endswith(".toml"):
        return Profile(**_resolve(chosen or matching))
    try:
        own = tomllib.loads(Path(chosen).read_text(encoding="utf-8-sig"))
        if own.pop("version", PROFILE_VERSION) != PROFILE_VERSION:
            raise UsageError(f"Profile {chosen} is of a newer format: upgrade rlm.")
        if "output_chars" in own:
            own.setdefault("max_output_chars", own["output_chars"])
        base = _resolve(str(own.pop("base", matching)))
        return Profile.model_validate(base | {"name": Path(chosen).stem} | own)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"Profile {chosen}: {first['loc'][0]}: {first['msg']}.") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read profile {chosen}: {error}.") from None
