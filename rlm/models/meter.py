"""One call to one model: reserved, retried and charged."""

import math
import random
import threading
import time
from dataclasses import replace

from rlm.errors import Cancelled, UsageError
from rlm.models.budget import Budget
from rlm.models.failures import Transient
from rlm.models.protocol import Model, Priced, Reply, Request
from rlm.models.remote.wire import CHOICE_WRAPPER_TOKENS
from rlm.models.window import prompt_tokens
from rlm_tools.text.tokens import count_tokens

# Seconds before each retry, unless the server asks for longer.
BACKOFF = (0.5, 2.0, 6.0)
MAX_WAIT_SECONDS = 60.0
# Reserved on top of the estimate of a prompt.
PROMPT_MARGIN = 1.2


class Meter:
    """The only retry layer: the back ends make one attempt each."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self._model, self._budget = model, budget
        self._price = None
        if budget.limits.max_cost is not None:
            self._price = model.price() if isinstance(model, Priced) else None
            if self._price is None:
                raise UsageError(
                    f"The price of {model.name} is unknown, so a cost cap cannot be kept: "
                    "use --max-tokens instead of --max-cost."
                )
        # The highest ratio so far of the model's own count of prompt tokens to our estimate.
        self._scale = 0.0
        self._first_call = threading.Lock()

    def send(self, request: Request, abandoned: threading.Event) -> tuple[Reply, float]:
        """The reply and the seconds that it took. Nothing more is sent once `abandoned` is set."""
        for pause in BACKOFF:
            try:
                return self._attempt(request, abandoned)
            except Transient as error:
                if error.wait > MAX_WAIT_SECONDS:
                    raise Transient(f"{error} It asks for a pause of {error.wait:,.0f} s.") from None
                abandoned.wait(max(error.wait, pause * random.uniform(0.75, 1.25)))
        try:
            return self._attempt(request, abandoned)
        except Transient as error:
            raise Transient(f"{error} Gave up after {len(BACKOFF) + 1} tries.") from None

    def _attempt(self, request: Request, abandoned: threading.Event) -> tuple[Reply, float]:
        limits = self._budget.limits
        if limits.max_tokens or limits.max_cost:
            # Under a cap one call goes alone, to learn how this model counts before many rely on it.
            with self._first_call:
                if not self._scale:
                    return self._complete(request, abandoned)
        return self._complete(request, abandoned)

    def _complete(self, request: Request, abandoned: threading.Event) -> tuple[Reply, float]:
        estimate = prompt_tokens(request)
        expected = math.ceil(estimate * max(self._scale, PROMPT_MARGIN))
        expected += CHOICE_WRAPPER_TOKENS if request.choices else 0
        with self._budget.reserve(expected, request.max_tokens * request.samples, self._price) as room:
            if abandoned.is_set():
                raise Cancelled("The call was given up.")
            started = time.monotonic()
            timeout = self._budget.limits.model_timeout
            sent = replace(request, max_tokens=room // request.samples, timeout=timeout)
            reply = self._model.complete(sent)
            reply = replace(
                reply,
                input_tokens=reply.input_tokens or estimate,
                output_tokens=reply.output_tokens or count_tokens(reply.text),
            )
            if reply.cost is None and self._price:
                reply = replace(reply, cost=self._price.of(reply.input_tokens, reply.output_tokens))
            self._scale = max(self._scale, reply.input_tokens / estimate)
            self._budget.charge(reply)
        return reply, time.monotonic() - started
