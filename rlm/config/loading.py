"""Settings from their three origins: a flag beats an `RLM_*` variable, which beats `rlm.toml`."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from rlm.config.options import Limits, Settings
from rlm.errors import BadSetting, UsageError

CONFIG_FILE = Path("rlm.toml")
CONFIG_VERSION = 1
NAMES = [name for name in (*Settings.model_fields, *Limits.model_fields) if name != "limits"]


def load_settings(**flags: object) -> Settings:
    """Limits are named like any other setting. A flag that is None was not given."""
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for name, value, origin in (*_from_file(), *_from_environment(), *_from_flags(flags)):
        if name not in NAMES:
            hint = "".join(f" Did you mean {close}?" for close in get_close_matches(name, NAMES, n=1))
            raise UsageError(f"Unknown setting {origin}.{hint}")
        values[name], origins[name] = value, origin
    limits = {name: values.pop(name) for name in Limits.model_fields if name in values}
    try:
        return Settings(**values, limits=Limits(**limits))
    except BadSetting as error:
        raise BadSetting(origins[error.name], error.value, error.reason) from None


def _from_file() -> Iterator[tuple[str, object, str]]:
    try:
        table = tomllib.loads(CONFIG_FILE.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {CONFIG_FILE}: {error}.") from None
    if table.pop("version", CONFIG_VERSION) != CONFIG_VERSION:
        raise UsageError(f"{CONFIG_FILE} is not of version {CONFIG_VERSION}: upgrade rlm.")
    if isinstance(table.get("limits"), dict):
        table |= table.pop("limits")
    for key, value in table.items():
        yield key.replace("-", "_").lower(), value, f"{key} in {CONFIG_FILE}"


def _from_environment() -> Iterator[tuple[str, object, str]]:
    for name in NAMES:
        variable = f"RLM_{name.upper()}"
        if value := os.environ.get(variable, "").strip():
            yield name, value, variable


def _from_flags(flags: Mapping[str, object]) -> Iterator[tuple[str, object, str]]:
    for name, value in flags.items():
        if name == "limits" and value is not None:
            if not isinstance(value, Limits):
                raise BadSetting(name, value, "give an rlm.Limits")
            yield from _from_flags(value.model_dump(exclude_unset=True))
        elif value is not None:
            yield name, value, name
