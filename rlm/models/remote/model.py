"""Any model that litellm can reach."""

import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property
from typing import Any

from rlm.models.abilities import Abilities
from rlm.models.failures import FatalModelError, Transient
from rlm.models.profiles import Profile
from rlm.models.protocol import Price, Reply, Request
from rlm.models.remote import wire
from rlm.models.remote.diagnosis import explain, rejected_feature, unparsed_reply, with_server_message
from rlm.models.remote.replies import join_parts, parsed, read_response
from rlm.models.remote.route import Route, find_route, load_litellm
from rlm.models.remote.servers import Report, ask_server

_Received = tuple[Any, dict[str, Any]]


class RemoteModel:
    """Learns what its server turns down, and leaves that out from then on."""

    def __init__(self, name: str, api_base: str | None, profile: Profile) -> None:
        self.name, self.api_base, self._profile = name, api_base, profile
        self._dropped: set[str] = set()

    @cached_property
    def _route(self) -> Route:
        return find_route(self.name, self.api_base)

    @cached_property
    def _report(self) -> Report:
        return ask_server(self._route)

    def price(self) -> Price | None:
        return self._route.price

    def abilities(self) -> Abilities:
        """The abilities in litellm's list, overridden by what the server reports."""
        try:
            listed = self._route.listed
        except FatalModelError:  # The first call reports this, and the model may never be called.
            return Abilities()
        return listed.model_copy(update=self._report.abilities.model_dump(exclude_defaults=True))

    def complete(self, request: Request) -> Reply:
        if self._profile.never_greedy:
            request = replace(request, temperature=max(request.temperature, self._profile.temperature))
        if self._report.software in ("vllm", "ollama", "lmstudio"):
            self._dropped.add("grammar")
        reply, features = self._send(request)
        if "grammar" not in features or not _ignored_grammar(reply, request):
            return reply
        # Servers other than llama.cpp's take a grammar and ignore it. Both calls were paid for.
        self._dropped.add("grammar")
        again, _ = self._send(request)
        return replace(
            again,
            input_tokens=reply.input_tokens + again.input_tokens,
            output_tokens=reply.output_tokens + again.output_tokens,
            cost=None if again.cost is None else again.cost + (reply.cost or 0),
        )

    def _send(self, request: Request) -> tuple[Reply, set[str]]:
        """The reply, and the features of the call that got it."""
        dropped = set(self._dropped)
        while True:
            sent = wire.arguments(request, self._route, self._profile.window, dropped, self._report.software)
            features = wire.features(sent)
            try:
                response, body = _completion_in_time(sent)
                reply = read_response(response, body, request, self.name, self._route.price is not None)
            except Transient:
                raise
            except Exception as error:
                if (text := unparsed_reply(error)) is not None:
                    return Reply(text), features
                feature = rejected_feature(error, features)
                if feature is None:
                    raise explain(error, self.name, self._route) from None
                dropped.add(feature)
            else:
                self._dropped |= dropped
                return reply, features


def _ignored_grammar(reply: Reply, request: Request) -> bool:
    """Whether a grammar for the request's choices could not have given this reply."""
    if not request.choices:
        return False
    if reply.finish_reason == "length":
        return not any(choice.startswith(reply.text) for choice in request.choices)
    return reply.text not in request.choices


def _completion_in_time(sent: dict[str, Any]) -> _Received:
    """`_completion` with an overall timeout. The HTTP client's timeout restarts with every byte."""
    outcome: Future[_Received] = Future()

    def call() -> None:
        try:
            outcome.set_result(_completion(sent))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return outcome.result(sent["timeout"])


def _completion(sent: dict[str, Any]) -> _Received:
    """litellm's response, and the body as it came, which litellm shows to `logger_fn`."""
    litellm = load_litellm(sent["api_base"])
    bodies: list[dict[str, Any]] = [{}]

    def keep(call: dict[str, Any]) -> None:
        if body := parsed(call.get("original_response")):
            bodies.append(body)

    try:
        return litellm.completion(**sent, logger_fn=keep), bodies[-1]
    except Exception as error:
        failure = error
    # litellm fails on content that is a list of parts.
    if body := next(filter(join_parts, bodies), None):
        usage = litellm.Usage(**body.get("usage") or {})
        return litellm.ModelResponse(choices=body["choices"], usage=usage), body
    raise with_server_message(failure, bodies[-1])
