"""One budget over the whole tree of calls."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from rlm.config.options import Limits
from rlm.errors import BudgetExceeded, Cancelled
from rlm.models.protocol import Price, Reply
from rlm.records import Usage

# How soon a wait notices a cancellation or the deadline.
POLL_SECONDS = 0.05
# A call with less room than this to reply is not worth its prompt.
MIN_REPLY_TOKENS = 16


class _Reservation(NamedTuple):
    tokens: int
    cost: float


class Budget:
    """Each call reserves its worst case before it is sent, so calls in flight cannot overshoot together."""

    def __init__(self, limits: Limits, cancel: threading.Event | None = None) -> None:
        self.limits = limits
        self._cancel = cancel or threading.Event()
        self._started = time.monotonic()
        self._changed = threading.Condition()
        self._reservations: list[_Reservation] = []
        self._used = Usage()
        self._unpriced_calls = 0
        self._sub_calls = 0

    def usage(self) -> Usage:
        """What was used so far. The cost is None if any call had no known price."""
        with self._changed:
            cost = None if self._unpriced_calls else self._used.cost
            return self._used.model_copy(update={"cost": cost, "seconds": time.monotonic() - self._started})

    def check(self) -> None:
        """Raise if the run was cancelled or is past its deadline."""
        if self._cancel.is_set():
            raise Cancelled("The run was cancelled.")
        deadline = self.limits.deadline
        if deadline is not None and time.monotonic() >= self._started + deadline:
            raise BudgetExceeded(f"The deadline of {deadline:g} s was reached (--deadline).")

    def take_sub_calls(self, count: int) -> None:
        """Take all `count` or none, so that nothing is paid for a batch that cannot finish."""
        with self._changed:
            self.check_sub_calls(count)
            self._sub_calls += count

    def sub_calls_left(self) -> int:
        with self._changed:
            return self.limits.max_sub_calls - self._sub_calls

    def check_sub_calls(self, count: int) -> None:
        if count > (left := self.sub_calls_left()):
            raise BudgetExceeded(
                f"The limit of {self.limits.max_sub_calls:,} sub-calls was reached: "
                f"{count:,} more needed, {left:,} left (--max-sub-calls)."
            )

    @contextmanager
    def reserve(self, input_tokens: int, output_tokens: int, price: Price | None) -> Iterator[int]:
        """Wait for room for one call, and give the number of output tokens that it may use."""
        price = price or Price(0, 0)
        with self._changed:
            while True:
                self.check()
                room, limit = self._room(input_tokens, output_tokens, price)
                has_free_slot = len(self._reservations) < self.limits.concurrency
                if not self._reservations or (room == output_tokens and has_free_slot):
                    break
                self._changed.wait(POLL_SECONDS)
            if room < min(output_tokens, MIN_REPLY_TOKENS):
                raise BudgetExceeded(f"The next call would pass the limit of {limit}.")
            reserved = _Reservation(input_tokens + room, price.of(input_tokens, room))
            self._reservations.append(reserved)
        try:
            yield room
        finally:
            with self._changed:
                self._reservations.remove(reserved)
                self._changed.notify_all()

    def charge(self, reply: Reply) -> None:
        with self._changed:
            self._used.calls += 1
            self._used.input_tokens += reply.input_tokens
            self._used.output_tokens += reply.output_tokens
            self._used.cached_tokens += reply.cached_tokens
            self._used.cost = (self._used.cost or 0.0) + (reply.cost or 0.0)
            self._unpriced_calls += reply.cost is None

    def _room(self, input_tokens: int, output_tokens: int, price: Price) -> tuple[int, str]:
        """How many of `output_tokens` the caps leave after this prompt, and the cap that is tightest."""
        rooms = [(output_tokens, "")]
        if (max_tokens := self.limits.max_tokens) is not None:
            reserved = sum(each.tokens for each in self._reservations)
            taken = self._used.input_tokens + self._used.output_tokens + reserved
            rooms.append((max_tokens - taken - input_tokens, f"{max_tokens:,} tokens (--max-tokens)"))
        if (max_cost := self.limits.max_cost) is not None and price.output:
            spent = (self._used.cost or 0.0) + sum(each.cost for each in self._reservations)
            dollars = max_cost - spent - price.of(input_tokens, 0)
            rooms.append((int(dollars / price.output), f"${max_cost:g} (--max-cost)"))
        return min(rooms)
