"""From what the user named to a model and its profile."""

import re
from collections.abc import Callable

from rlm.errors import UsageError
from rlm.models.embedded import is_embedded, open_embedded
from rlm.models.profiles import Profile, profile_for
from rlm.models.protocol import Model
from rlm.models.remote.model import RemoteModel

# An @ in the path is most likely the end of a password that holds a slash.
_ADDRESS = re.compile(
    r"https?://([^\s/?#\[\]]+@)?([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[^\s@]*(/@\S*)?)?", re.I
)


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
    if model and not is_embedded(model, api_base):
        chosen = profile_for(model, profile)
        return RemoteModel(model, _checked(api_base) if api_base else None, chosen), chosen
    embedded = open_embedded(model or None, profile, notify)
    return embedded, profile_for(embedded.name, profile)


def _checked(api_base: str) -> str:
    """The server's base address, also when the user pasted that of its chat endpoint."""
    if not _ADDRESS.fullmatch(api_base):
        hint = " In a password, write / as %2F, ? as %3F and # as %23." if "@" in api_base else ""
        raise UsageError(f"--api-base must be an address such as http://localhost:8080/v1.{hint}")
    return api_base.rstrip("/").removesuffix("/chat/completions")
