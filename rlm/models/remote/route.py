"""Where a model's name leads: litellm's name for it, its key, its price and its listed abilities."""

import logging
import os
import threading
import warnings
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from rlm.models.abilities import Abilities
from rlm.models.failures import FatalModelError
from rlm.models.protocol import Price

OLLAMA = "ollama_chat"
OLLAMA_ADDRESS = "http://localhost:11434"
# The provider in "server/NAME": NAME is sent unchanged to the server at --api-base, with no key.
WHOLE_NAME = "server"
# The providers that speak OpenAI's format to whatever server they are pointed at.
_SELF_HOSTED = ("openai", "llamafile", "hosted_vllm", "lm_studio")
# Clients insist on a key even for a server that wants none.
NO_KEY = "none"

_IMPORTING = threading.Lock()


def load_litellm(api_base: str | None = None) -> ModuleType:
    """Import litellm, which takes seconds, without its downloads, its reading of `.env` or its printing."""
    from rlm.models.remote.proxies import exempt_this_machine  # urllib is slow to import too.

    with _IMPORTING:
        proxies_changed = exempt_this_machine(api_base)
        os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
        os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
        warnings.filterwarnings("ignore", "Items? .* using the `ReadOnly` qualifier", module="pydantic")
        warnings.filterwarnings("ignore", "Pydantic serializer warnings", module="pydantic")
        import litellm

        if proxies_changed:
            litellm.in_memory_llm_clients_cache.flush_cache()
        litellm.suppress_debug_info = True
        litellm.disable_hf_tokenizer_download = True
        if "LITELLM_LOG" not in os.environ:
            logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
        module: ModuleType = litellm
        return module


@dataclass(frozen=True)
class Route:
    provider: str
    # The name that the provider knows the model by.
    model: str
    api_base: str | None
    # None leaves it to litellm to read the provider's own variable.
    api_key: str | None = field(repr=False)
    # What to tell a user whose key was refused.
    key_advice: str
    price: Price | None
    listed: Abilities

    @property
    def is_own_server(self) -> bool:
        """Whether llama.cpp, vLLM or their like may be at the other end."""
        return self.provider in _SELF_HOSTED and (self.provider != "openai" or self.api_base is not None)


def find_route(name: str, api_base: str | None) -> Route:
    """Sends nothing. A name without a provider, at `api_base`, is a model on an OpenAI-style server."""
    litellm = load_litellm(api_base)
    provider, _, model = name.partition("/")
    if provider in ("ollama", OLLAMA) and model:
        return _ollama_route(model, api_base)
    if provider == WHOLE_NAME and model:
        return _keyless_route(model, api_base)
    if api_base and not (model and provider in litellm.provider_list):
        return _keyless_route(name, api_base)
    return _provider_route(name, api_base)


def _provider_route(name: str, api_base: str | None) -> Route:
    litellm = load_litellm(api_base)
    try:
        model, provider, *_ = litellm.get_llm_provider(name)
    except litellm.BadRequestError:
        raise FatalModelError(
            f"Unknown model {name!r}: put its provider first, as in {OLLAMA}/{name}, or give --api-base."
        ) from None
    missing = litellm.validate_environment(f"{provider}/{model}")["missing_keys"]
    keys = [variable for variable in missing if variable.endswith("_API_KEY")]
    if keys and keys == missing and not api_base:
        raise FatalModelError(f"{name} needs a key: set {' or '.join(keys)}.")
    advice = f"set {' or '.join(keys)}" if keys else f"check {provider.upper()}_API_KEY"
    key = NO_KEY if keys and api_base else None
    return Route(provider, model, api_base, key, advice, *_listed(provider, model))


def _keyless_route(model: str, api_base: str | None) -> Route:
    """An OpenAI-style server that gets no key: the user has not said that it may see their OpenAI key."""
    if not api_base:
        raise FatalModelError(f"{WHOLE_NAME}/{model} needs --api-base: the address of its server.")
    advice = f"name the model openai/{model} and set OPENAI_API_KEY"
    return Route("openai", model, api_base, NO_KEY, advice, *_listed("openai", model))


def _ollama_route(model: str, api_base: str | None) -> Route:
    """Always the chat endpoint: litellm's `ollama/` flattens the roles and hides a reply that was cut off."""
    # Of a model that is not on its price list, litellm would ask Ollama's default address.
    free = {"litellm_provider": OLLAMA, "mode": "chat", "input_cost_per_token": 0, "output_cost_per_token": 0}
    load_litellm().model_cost.setdefault(f"{OLLAMA}/{model}", free)
    server = (api_base or os.environ.get("OLLAMA_API_BASE") or OLLAMA_ADDRESS).rstrip("/").removesuffix("/v1")
    return Route(OLLAMA, model, server, None, "set OLLAMA_API_KEY", Price(0, 0), Abilities())


def _listed(provider: str, model: str) -> tuple[Price | None, Abilities]:
    """The price and abilities in litellm's list. Input is priced at its worst case, a cache write."""
    models = load_litellm().model_cost
    entry: dict[str, Any] = models.get(f"{provider}/{model}") or models.get(model) or {}
    if (entry.get("litellm_provider") or "").split("-")[0] != provider:
        return None, Abilities()
    abilities = Abilities(
        window=entry.get("max_input_tokens"),
        max_reply_tokens=entry.get("max_output_tokens"),
        thinks=bool(entry.get("supports_reasoning")),
    )
    if "output_cost_per_token" not in entry:
        return None, abilities
    highest = max(entry.get("input_cost_per_token") or 0, entry.get("cache_creation_input_token_cost") or 0)
    return Price(highest, entry["output_cost_per_token"]), abilities
