"""What the engine asks of any model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, TypedDict, runtime_checkable


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    """One call. At most one of `choices`, `grammar` and `schema` is set.

    They are best efforts: a back end that cannot constrain its output ignores them, so callers validate.
    """

    messages: list[Message]
    max_tokens: int = 1024
    temperature: float = 0.0
    # Always empty. A user's own model may pass it on.
    stop: tuple[str, ...] = ()
    # The reply is exactly one of these.
    choices: tuple[str, ...] = ()
    # GBNF, for llama.cpp.
    grammar: str | None = None
    schema: Mapping[str, Any] | None = None
    # This many leading messages are the same for every question, so their model state is worth keeping.
    fixed_messages: int = 0
    # Seconds to wait for a server. The caller sets it from the limits.
    timeout: float | None = None
    # False asks a model that can think before it replies not to. The caller sets it from the profile.
    think: bool = True
    # How many replies are wanted. A back end that cannot write several at once gives one.
    samples: int = 1
    # Asks for `Reply.probability`, which a server gives only on request.
    with_probability: bool = False
    # If the reply has at least this probability, asks for the next likeliest ones in `Reply.others`.
    runners_up_from: float | None = None


@dataclass(frozen=True)
class Reply:
    """`text` holds no reasoning that the provider returned apart. Token counts are 0 where unknown."""

    text: str
    finish_reason: Literal["stop", "length"] = "stop"
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None
    # The model's probability for each of `Request.choices`, where the back end tells.
    odds: Mapping[str, float] = field(default_factory=dict)
    # Further samples, or the runners-up where the back end finds them. One that was cut off is empty.
    others: tuple[str, ...] = ()
    # The probability that the model gave to `text` as a whole, where the back end tells.
    probability: float | None = None


@runtime_checkable
class Model(Protocol):
    """`complete` may be called from many threads. `name` selects the profile."""

    @property
    def name(self) -> str: ...

    def complete(self, request: Request) -> Reply: ...


class Price(NamedTuple):
    """US dollars a token."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return self.input * input_tokens + self.output * output_tokens


@runtime_checkable
class Priced(Protocol):
    """A model that can tell its price before a call. A cost cap needs one."""

    def price(self) -> Price | None: ...
