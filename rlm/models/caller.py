"""The one way to call a model: within the budget, at most once for the same work, and traced."""

import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from queue import Empty, SimpleQueue

from rlm.errors import Cancelled, RLMError, WindowOverflow
from rlm.events import Emitter, ModelCall, Notice
from rlm.models import window
from rlm.models.budget import POLL_SECONDS, Budget
from rlm.models.cache import ReplyCache, request_key
from rlm.models.failures import FatalModelError, Transient
from rlm.models.meter import Meter
from rlm.models.profiles import Profile
from rlm.models.protocol import Model, Reply, Request
from rlm.models.remote.model import RemoteModel

# Calls in flight tend to fail together. After this many more failures in a row, the provider counts as down.
FURTHER_FAILURES = 8

_TimedReply = tuple[Reply, float]


class Caller:
    """May be shared between threads. Events are emitted in the thread that called."""

    def __init__(self, model: Model, profile: Profile, budget: Budget, cache: bool = False) -> None:
        self.model, self.profile, self.budget = model, profile, budget
        self._meter = Meter(model, budget)
        self._finished: dict[str, Reply] = {}
        server = model.api_base if isinstance(model, RemoteModel) else None
        self._cache = ReplyCache(f"{model.name} {server}") if cache else None
        self._told: set[str] = set()

    def fits(self, request: Request) -> bool:
        """Whether the prompt and the longest reply fit the window together."""
        return window.prompt_tokens(request) + request.max_tokens <= self.profile.window

    def call(self, request: Request, purpose: str, events: Emitter, sub_call: bool = False) -> Reply:
        """Raises BudgetExceeded, Cancelled, WindowOverflow or another RLMError."""
        [result] = self.call_many([request], purpose, events, sub_call)
        if isinstance(result, RLMError):
            raise result
        return result

    def call_many(
        self, requests: Sequence[Request], purpose: str, events: Emitter, sub_call: bool = True
    ) -> list[Reply | RLMError]:
        """Call concurrently. Results are in order, with the error in the slot of a call that failed.

        BudgetExceeded, Cancelled and FatalModelError end the whole batch, and are raised. Calls that had
        finished are remembered even then. Samples, at a temperature above 0, are never shared or remembered.
        """
        self.budget.check()
        if not self.profile.thinking:
            requests = [replace(request, think=False) for request in requests]
        keys = _keys(requests)
        results: dict[str, Reply | RLMError] = {}
        to_send: dict[str, Request] = {}
        for key, request in dict(zip(keys, requests, strict=True)).items():
            if sub_call and key in self._finished:
                results[key] = self._finished[key]
            elif self._cache and (kept := self._cache.get(key)):
                results[key] = self._finished[key] = kept
                events.emit(self._event(request, kept, purpose, 0.0, replayed=True))
            elif self.fits(request):
                to_send[key] = request
            else:
                results[key] = window.too_large(request, self.model.name, self.profile.window)
        if sub_call:
            self.budget.take_sub_calls(len(to_send))
        for key, outcome in self._fan_out(to_send):
            if isinstance(outcome, RLMError):
                results[key] = outcome
            else:
                reply, seconds = outcome
                events.emit(self._event(to_send[key], reply, purpose, seconds))
                results[key] = self._accept(key, to_send[key], reply, events)
        return [results[key] for key in keys]

    def _fan_out(self, requests: Mapping[str, Request]) -> Iterator[tuple[str, _TimedReply | RLMError]]:
        """Daemon threads do the waiting, so that Ctrl-C and the deadline never wait for a slow provider."""
        waiting = deque(requests)
        done: SimpleQueue[tuple[str, _TimedReply | Exception]] = SimpleQueue()
        abandoned = threading.Event()
        running = failures = 0
        fatal: Exception | None = None

        def send(key: str) -> None:
            try:
                done.put((key, self._meter.send(requests[key], abandoned)))
            except Exception as error:
                done.put((key, error))

        try:
            while running or waiting:
                while waiting and running < self.budget.limits.concurrency:
                    threading.Thread(target=send, args=[waiting.popleft()], daemon=True).start()
                    running += 1
                try:
                    key, outcome = done.get(timeout=POLL_SECONDS)
                except Empty:
                    self.budget.check()
                    continue
                running -= 1
                failures = failures + 1 if isinstance(outcome, Transient) else 0
                if failures > self.budget.limits.concurrency + FURTHER_FAILURES:
                    outcome = FatalModelError(str(outcome))
                if isinstance(outcome, tuple | RLMError) and not isinstance(
                    outcome, FatalModelError | Cancelled
                ):
                    yield key, outcome
                else:
                    # Calls in flight are paid for: wait for them before giving up.
                    fatal = fatal or outcome
                    waiting.clear()
                    abandoned.set()
        finally:
            abandoned.set()
        if fatal:
            raise fatal

    def _accept(self, key: str, request: Request, reply: Reply, events: Emitter) -> Reply | RLMError:
        """Keep a reply, unless the server has read only a part of its prompt."""
        if window.seems_truncated(request, reply.input_tokens):
            sent, read = window.prompt_tokens(request), reply.input_tokens
            counts = f"{self.model.name} read {read:,} tokens of a prompt of about {sent:,}"
            advice = "raise the server's context size, or lower `window` with --profile"
            if window.is_window_size(read):
                return WindowOverflow(f"{counts}, so the server cut it: {advice}.")
            self._tell_once("cut", f"{counts}. If the server cuts prompts, {advice}.", events)
        if not request.think and _is_all_reasoning(reply):
            text = (
                f"{self.model.name} used all {request.max_tokens:,} tokens of a reply to reason, although it "
                "was asked not to: choose a model that can skip that, or pass --profile reasoning."
            )
            self._tell_once("reasoning", text, events)
        if reply.text.strip() and not request.temperature:
            self._finished[key] = reply
            # A cut-off reply is not cached: the budget may have cut it, and a later run may have more room.
            if self._cache and reply.finish_reason == "stop" and all(reply.others):
                self._cache.put(key, reply)
        return reply

    def _tell_once(self, subject: str, text: str, events: Emitter) -> None:
        if subject not in self._told:
            self._told.add(subject)
            events.emit(Notice(text=text))

    def _event(
        self, request: Request, reply: Reply, purpose: str, seconds: float, replayed: bool = False
    ) -> ModelCall:
        return ModelCall(
            purpose=purpose,
            model=self.model.name,
            messages=[{"role": m["role"], "content": m["content"]} for m in request.messages],
            reply=reply.text,
            finish_reason=reply.finish_reason,
            odds=dict(reply.odds),
            others=list(reply.others),
            probability=reply.probability,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cached_tokens=reply.cached_tokens,
            cost=reply.cost,
            seconds=seconds,
            replayed=replayed,
        )


def _keys(requests: Sequence[Request]) -> list[str]:
    """Equal requests share a key, and so one call. A sampled request is keyed by its position instead."""
    return [str(at) if request.temperature else request_key(request) for at, request in enumerate(requests)]


def _is_all_reasoning(reply: Reply) -> bool:
    """Whether the reply was cut off while reasoning: its text is then empty, or an unclosed <think>."""
    if reply.finish_reason != "length":
        return False
    text = reply.text.strip()
    return not text or (text.startswith("<think>") and "</think>" not in text)
