"""Short ways to build callers and requests."""

from rlm.config.options import Limits
from rlm.models.budget import Budget
from rlm.models.caller import Caller
from rlm.models.protocol import Reply, Request
from rlm.models.resolve import resolve_model


def caller_for(model, api_base=None, profile=None, cache=False, cancel=None, **limits):
    return Caller(*resolve_model(model, api_base, profile, print), Budget(Limits(**limits), cancel), cache)


def prompt(text="Hello", **options):
    return Request([{"role": "user", "content": text}], **options)


class FunctionModel:
    """Replies with what `answer` makes of the last message."""

    def __init__(self, answer, name="function"):
        self.name, self.requests, self._answer = name, [], answer

    def complete(self, request):
        self.requests.append(request)
        reply = self._answer(request.messages[-1]["content"])
        return Reply(reply) if isinstance(reply, str) else reply
