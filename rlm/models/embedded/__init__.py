"""llama.cpp inside this process, for a GGUF file or a model on the Hugging Face hub."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from rlm.errors import RLMError
from rlm.models.embedded.catalog import HUB_PREFIX, Weights, find_weights
from rlm.models.embedded.library import load_library
from rlm.models.failures import FatalModelError
from rlm.models.profiles import profile_for
from rlm.models.protocol import Price, Reply, Request

if TYPE_CHECKING:
    from rlm.models.embedded.engine import Engine

_loading = threading.Lock()
# Weights take gigabytes, so every run in the process shares them.
_engines: dict[tuple[Weights, int], "Engine"] = {}


class EmbeddedModel:
    """Fetches and loads its weights on the first call."""

    def __init__(self, weights: Weights, window: int, notify: Callable[[str], object]) -> None:
        self.name = weights.name
        self._weights, self._window, self._notify = weights, window, notify

    def price(self) -> Price:
        return Price(0, 0)

    def complete(self, request: Request) -> Reply:
        load_library()
        from rlm.models.embedded.engine import Engine
        from rlm.models.embedded.fetch import fetch

        key = (self._weights, self._window)
        with _loading:
            if key not in _engines:
                try:
                    _engines[key] = Engine(fetch(self._weights, self._notify), self._window, self._notify)
                except RLMError as error:
                    raise FatalModelError(str(error)) from None
        return _engines[key].complete(request)


def is_embedded(spec: str | None, api_base: str | None) -> bool:
    """Whether the model runs in this process. With `api_base`, only a hub model does."""
    if spec and spec.startswith(HUB_PREFIX):
        return True
    return not api_base and (not spec or spec.lower().endswith(".gguf"))


def open_embedded(
    spec: str | None, chosen_profile: str | None, notify: Callable[[str], object]
) -> EmbeddedModel:
    """The model that `spec` names or, for None, the default, which is announced."""
    weights = find_weights(spec)
    if spec is None:
        notify(f"Using {weights.name} on this machine; --model picks another.")
    return EmbeddedModel(weights, profile_for(weights.name, chosen_profile).window, notify)
