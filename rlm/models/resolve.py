"""From what the user named to a model and its profile."""

import re
from collections.abc import Callable

from rlm.errors import UsageError
from rlm.models.embedded import is_embedded, open_embedded
from rlm.models.profiles import Profile, profile_for
from rlm.models.protocol import Model
from rlm.models.remote import RemoteModel


def resolve_model(
    model: str | Model | None, api_base: str | None, profile: str | None, notify: Callable[[str], None]
) -> tuple[Model, Profile]:
    """Nothing is loaded or contacted before the first call."""
    if isinstance(model, Model):
        return model, profile_for(model.name, profile)
    if not isinstance(model, str | None):
        raise UsageError(f"model must be a name or have `name` and `complete`, not {type(model).__name__}.")
    if api_base and not model:
        raise UsageError("--api-base needs --model too: the name that the server knows its model by.")
    if model and (not is_embedded(model) or (api_base and not model.startswith("hf:"))):
        chosen = profile_for(model, profile)
        return RemoteModel(model, _checked(api_base) if api_base else None, chosen.window), chosen
    embedded = open_embedded(model or None, profile, notify)
    return embedded, profile_for(embedded.name, profile)


def _checked(api_base: str) -> str:
    """The server's base address, also when the user pasted that of its chat endpoint."""
    if not re.fullmatch(r"https?://(\S+@)?([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/\S*)?", api_base, re.I):
        raise UsageError("--api-base must be an address such as http://localhost:8080/v1.")
    return api_base.rstrip("/").removesuffix("/chat/completions")
