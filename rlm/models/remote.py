"""Any model that litellm can reach."""

from functools import cached_property
from typing import Any

from rlm.models import wire
from rlm.models.diagnosis import explain, rejected_feature
from rlm.models.protocol import Price, Reply, Request
from rlm.models.route import Route, find_route, load_litellm


def _completion(sent: dict[str, Any]) -> Any:
    """litellm fails on content that is a list of parts, but has by then shown the reply to `logger_fn`."""
    litellm = load_litellm()
    received: list[object] = []
    try:
        return litellm.completion(
            **sent, logger_fn=lambda call: received.append(call.get("original_response"))
        )
    except Exception:
        if not (body := next(filter(None, map(wire.with_joined_parts, received)), None)):
            raise
        return litellm.ModelResponse(choices=body["choices"], usage=litellm.Usage(**body.get("usage") or {}))


class RemoteModel:
    """Learns what its server turns down, and leaves that out from then on."""

    def __init__(self, name: str, api_base: str | None, window: int) -> None:
        self.name, self.api_base, self._window = name, api_base, window
        self._dropped: set[str] = set()

    @cached_property
    def _route(self) -> Route:
        return find_route(self.name, self.api_base)

    def price(self) -> Price | None:
        return self._route.price

    def complete(self, request: Request) -> Reply:
        dropped = set(self._dropped)
        while True:
            sent = wire.arguments(request, self._route, self._window, dropped)
            features = wire.features(sent)
            try:
                reply = self._reply(_completion(sent), request)
                break
            except Exception as error:
                feature = rejected_feature(error, features)
                if feature is None:
                    raise explain(error, self.name, self._route) from None
                dropped.add(feature)
        # Servers other than llama.cpp's may take a grammar and ignore it.
        ignored = request.choices and reply.finish_reason == "stop" and reply.text not in request.choices
        self._dropped.update(dropped, ["grammar"] if ignored else [])
        return reply

    def _reply(self, response: Any, request: Request) -> Reply:
        choice, usage = response.choices[0], response.usage
        # A model that was trained with a Python tool may call it, although none was offered.
        calls = [call.function.arguments for call in choice.message.tool_calls or ()]
        text = "\n".join(filter(None, [choice.message.content, *calls]))
        if request.choices:
            text = wire.unwrap_choice(text).strip()
        # A reply that a filter stopped is as incomplete as one that ran out of tokens.
        cut = choice.finish_reason in ("length", "content_filter")
        for stop in request.stop:
            if stop in text:
                text, cut = text.partition(stop)[0], False
        return Reply(
            text,
            "length" if cut else "stop",
            input_tokens=usage.prompt_tokens or 0,
            output_tokens=usage.completion_tokens or 0,
            cached_tokens=getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0,
            cost=response._hidden_params.get("response_cost") if self._route.price else None,
        )
