"""A request in litellm's terms, less the features that a server has turned down."""

import json
import re
from collections.abc import Iterable, Set
from dataclasses import replace
from typing import Any

from rlm.models.protocol import Message, Request
from rlm.models.remote.route import OLLAMA, Route

# What `{"answer": ""}` adds to a choice.
CHOICE_WRAPPER_TOKENS = 16
# The most that Ollama and vLLM give by default.
TOP_LOGPROBS = 20
# These servers report logprobs before applying the temperature. After it, any greedy reply looks certain.
_RAW_LOGPROBS = ("llamacpp", "ollama")


def arguments(
    request: Request, route: Route, window: int, dropped: Set[str], software: str = ""
) -> dict[str, Any]:
    """The keywords for `litellm.completion`. `software` is what the server has said it is."""
    grammar = choice_grammar(request.choices) if request.choices else request.grammar
    response_format = None
    body = _server_options(request, route, software)
    if grammar and route.is_own_server and "grammar" not in dropped:
        body["grammar"] = grammar
    elif request.choices and "response_format" not in dropped:
        response_format = _choice_format(request.choices)
        request = _with_choices_in_json(request)
    elif request.schema:
        response_format = _format(dict(request.schema), strict=False)
    if "logprobs" in dropped:
        dropped = {*dropped, "top_logprobs"}
    optional = {
        "temperature": request.temperature,
        "response_format": response_format,
        # Left alone, Ollama cuts a prompt to a small window and says nothing.
        "num_ctx": window if route.provider == OLLAMA else None,
        "extra_body": _without(body, dropped) or None,
    }
    return {
        "model": f"{route.provider}/{route.model}",
        "api_base": route.api_base,
        "api_key": route.api_key,
        "messages": _messages(request, "system" not in dropped, mark_cache=route.provider == "anthropic"),
        "max_completion_tokens" if "max_tokens" in dropped else "max_tokens": request.max_tokens,
        "timeout": request.timeout,
        "max_retries": 0,
        "drop_params": True,
    } | _without(optional, dropped)


def _without(options: dict[str, Any], dropped: Set[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and name not in dropped}


def _server_options(request: Request, route: Route, software: str) -> dict[str, Any]:
    """What litellm has no keyword for, and passes on as it is."""
    options: dict[str, Any] = {}
    if route.provider == OLLAMA:
        options |= {"truncate": False, "shift": False}
    if not request.think:
        options |= _no_thinking(route, software)
    if request.choices and (route.is_own_server or route.provider == OLLAMA):
        options |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
    elif request.with_probability and software in _RAW_LOGPROBS:
        options |= {"logprobs": True, "top_logprobs": 1}
    return options


def _no_thinking(route: Route, software: str) -> dict[str, Any]:
    if route.provider == OLLAMA:
        return {"think": False}
    if software == "ollama":
        return {"reasoning_effort": "none"}
    return {"chat_template_kwargs": {"enable_thinking": False}} if route.is_own_server else {}


def features(sent: dict[str, Any]) -> set[str]:
    """The names by which `arguments` can be told to leave out a part of `sent`."""
    return {*sent, *sent.get("extra_body", ()), *(message["role"] for message in sent["messages"])}


def choice_grammar(choices: Iterable[str], after: str = "") -> str:
    """GBNF for exactly one of `choices`. `after` is GBNF for what comes before it."""
    # GBNF has the same escapes as JSON, except for these two.
    literals = (json.dumps(re.sub("[\b\f]", " ", choice), ensure_ascii=False) for choice in choices)
    choice = " | ".join(literals)
    return f"root ::= {after} ({choice})" if after else f"root ::= {choice}"


def _with_choices_in_json(request: Request) -> Request:
    messages = list(map(_wrapped, request.messages))
    return replace(request, messages=messages, max_tokens=request.max_tokens + CHOICE_WRAPPER_TOKENS)


def _wrapped(message: Message) -> Message:
    """A small model follows worked examples only if they have the form that its reply is forced into."""
    if message["role"] != "assistant":
        return message
    return {"role": "assistant", "content": json.dumps({"answer": message["content"]}, ensure_ascii=False)}


def _choice_format(choices: tuple[str, ...]) -> dict[str, Any]:
    """Providers want an object at the root of a schema."""
    answer = {"answer": {"type": "string", "enum": list(choices)}}
    schema = {"type": "object", "properties": answer, "required": ["answer"], "additionalProperties": False}
    return _format(schema, strict=True)


def _format(schema: dict[str, Any], strict: bool) -> dict[str, Any]:
    return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema, "strict": strict}}


def _messages(request: Request, system_role: bool, mark_cache: bool) -> list[dict[str, Any]]:
    """Roles alternate and no message is empty, since many chat templates refuse anything else."""
    # A cache write costs extra, so mark only what will be sent again: the fixed part and a conversation.
    cache_points = {request.fixed_messages - 1}
    if any(message["role"] == "assistant" for message in request.messages[request.fixed_messages :]):
        cache_points.add(len(request.messages) - 1)
    merged: list[dict[str, Any]] = []
    for at, message in enumerate(request.messages):
        if not message["content"].strip():
            continue
        role = "user" if message["role"] == "system" and (merged or not system_role) else message["role"]
        # A lone surrogate, from an argument or an earlier reply, cannot be sent.
        content = message["content"].encode(errors="replace").decode()
        if merged and merged[-1]["role"] == role:
            merged[-1]["content"] += "\n\n" + content
        else:
            merged.append({"role": role, "content": content})
        if mark_cache and at in cache_points:
            merged[-1]["cache_control"] = {"type": "ephemeral"}
    return merged
