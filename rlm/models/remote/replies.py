"""A provider's response as a `Reply`."""

import json
import math
from collections.abc import Sequence
from typing import Any

from rlm.models.embedded.choices import odds
from rlm.models.failures import Transient
from rlm.models.protocol import Reply, Request

# The server gave up part way. litellm reports each of these as "stop".
_BROKEN_OFF = ("abort", "insufficient_system_resource", "error", "network_error")


def read_response(response: Any, body: dict[str, Any], request: Request, name: str, priced: bool) -> Reply:
    """`response` is litellm's reading of `body`."""
    choice, usage = response.choices[0], response.usage
    reason = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    if str(reason).lower() in _BROKEN_OFF:
        raise Transient(f"{name} broke off its reply ({reason}).")
    text = _text(choice.message)
    if request.choices:
        text = _unwrapped(text).strip()
    # A reply that a filter stopped is as incomplete as one that ran out of tokens.
    cut = choice.finish_reason in ("length", "content_filter")
    return Reply(
        text,
        "length" if cut else "stop",
        input_tokens=usage.prompt_tokens or 0,
        output_tokens=usage.completion_tokens or 0,
        cached_tokens=getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0,
        cost=response._hidden_params.get("response_cost") if priced else None,
        odds=_odds(request.choices, text, body) if text in request.choices else {},
        probability=_probability(body) if request.with_probability else None,
    )


def _text(message: Any) -> str:
    # A model that was trained with a Python tool may call it, although none was offered.
    calls = [call.function.arguments for call in message.tool_calls or ()]
    return "\n".join(filter(None, [message.content, *calls]))


def parsed(raw: object) -> dict[str, Any]:
    try:
        body = json.loads(raw) if isinstance(raw, str) else raw
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def join_parts(body: dict[str, Any]) -> bool:
    """Make an OpenAI-style content that is a list of parts into text. False if it is no such list."""
    try:
        message = body["choices"][0]["message"]
        if not isinstance(message["content"], list):
            return False
        parts = (part if isinstance(part, dict) else {"text": part} for part in message["content"])
        texts = (part["text"] for part in parts if part.get("type") in (None, "text", "output_text"))
        message["content"] = "".join(texts)
    except (LookupError, TypeError):
        return False
    return True


def _unwrapped(text: str) -> str:
    """The choice in {"answer": choice}, or the reply itself if it was not asked for in that form."""
    try:
        return str(json.loads(text)["answer"])
    except (ValueError, LookupError, TypeError):
        return text


def _steps(body: dict[str, Any]) -> list[dict[str, Any]]:
    """Each token with its odds: from Ollama's place for them, or else OpenAI's."""
    steps: list[dict[str, Any]] = body.get("logprobs") or body["choices"][0]["logprobs"]["content"]
    return steps


def _probability(body: dict[str, Any]) -> float | None:
    try:
        steps = _steps(body)
        return math.exp(sum(step["logprob"] for step in steps)) if steps else None
    except (LookupError, TypeError, ArithmeticError):
        return None


def _odds(choices: Sequence[str], chosen: str, body: dict[str, Any]) -> dict[str, float]:
    try:
        return _shares(choices, chosen, _steps(body))
    except (LookupError, TypeError, ArithmeticError):  # The server gave none, or not in this form.
        return {}


def _shares(choices: Sequence[str], chosen: str, steps: list[dict[str, Any]]) -> dict[str, float]:
    """Each choice's probability, from the tokens of a reply that has `chosen` bare or within JSON."""
    written = "".join(step["token"] for step in steps)
    if written.strip() == chosen:
        spellings = {choice: choice for choice in choices}
    else:
        spellings = {choice: json.dumps(choice, ensure_ascii=False) for choice in choices}
    before, found, after = written.rpartition(spellings[chosen])
    if not found:
        return {}
    replies = {before + spelling + after: choice for choice, spelling in spellings.items()}
    shares = odds(list(replies), [_with_ids(step) for step in steps])
    return {replies[reply]: share for reply, share in shares.items()}


def _with_ids(step: dict[str, Any]) -> dict[str, Any]:
    """The step in llama.cpp's form. Other servers give a token no id, so its text stands for one."""
    rivals = [each | {"id": each["token"]} for each in step["top_logprobs"]]
    return step | {"id": step["token"], "top_logprobs": rivals}
