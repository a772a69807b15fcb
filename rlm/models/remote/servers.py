"""Asks a server of the user's own what it is and how it serves a model. No document text is sent."""

import os
from typing import Any, Literal, NamedTuple

from rlm.models.abilities import Abilities
from rlm.models.remote.route import NO_KEY, OLLAMA, Route

REPORT_SECONDS = 5
MIN_WINDOW = 512


class Report(NamedTuple):
    software: Literal["llamacpp", "vllm", "ollama", "lmstudio", "unknown"] = "unknown"
    abilities: Abilities = Abilities()


def ask_server(route: Route) -> Report:
    """The report is empty if the server does not answer as expected. The first model call says why."""
    if route.provider == OLLAMA:
        return _ollama(route, route.api_base or "") or Report()
    if not route.is_own_server or not route.api_base:
        return Report()
    listing = _fetch(route, f"{route.api_base}/models")
    if not listing:
        return Report()
    entry = _entry(listing, route.model)
    root = route.api_base.removesuffix("/v1")
    if entry.get("owned_by") == "llamacpp":
        settings = _object(_fetch(route, f"{root}/props").get("default_generation_settings"))
        return Report("llamacpp", Abilities(window=_window(settings.get("n_ctx"))))
    if window := _window(entry.get("max_model_len")):
        return Report("vllm", Abilities(window=window))
    if report := _ollama(route, root):
        notice = (
            f"Ollama's /v1 ignores the window that rlm asks for, and may cut long prompts: "
            f"use --model {OLLAMA}/{route.model}."
        )
        return Report("ollama", report.abilities.model_copy(update={"notice": notice}))
    if loaded := _entry(_fetch(route, f"{root}/api/v0/models"), route.model):
        return Report("lmstudio", Abilities(window=_window(loaded.get("loaded_context_length"))))
    return Report()


def _ollama(route: Route, root: str) -> Report | None:
    if "version" not in _fetch(route, f"{root}/api/version"):
        return None
    shown = _fetch(route, f"{root}/api/show", {"model": route.model})
    facts = _object(shown.get("model_info"))
    trained = facts.get(f"{facts.get('general.architecture')}.context_length")
    capabilities = shown.get("capabilities")
    thinks = isinstance(capabilities, list) and "thinking" in capabilities
    return Report("ollama", Abilities(max_window=_window(trained), thinks=thinks))


def _fetch(route: Route, url: str, body: dict[str, str] | None = None) -> dict[str, Any]:
    import httpx  # Slow to import, and by now litellm has done so.

    key_variable = f"{route.provider.removesuffix('_chat').upper()}_API_KEY"
    key = route.api_key or os.environ.get(key_variable, NO_KEY)
    method, headers = "POST" if body else "GET", {"Authorization": f"Bearer {key}"}
    try:
        response = httpx.request(method, url, json=body, headers=headers, timeout=REPORT_SECONDS)
        return _object(response.json()) if response.is_success else {}
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError):
        return {}


def _entry(listing: dict[str, Any], model: str) -> dict[str, Any]:
    """The listing's entry for `model`. llama.cpp serves its one model under any name."""
    data = listing.get("data")
    entries = list(map(_object, data)) if isinstance(data, list) else []
    if len(entries) == 1 and entries[0].get("owned_by") == "llamacpp":
        return entries[0]
    return next((entry for entry in entries if entry.get("id") == model), {})


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _window(value: object) -> int | None:
    return value if isinstance(value, int) and value >= MIN_WINDOW else None
