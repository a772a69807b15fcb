"""What all sub-calls share: sizing requests to the window, sending them and reading replies."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rlm.errors import RLMError
from rlm.events import Emitter, Notice
from rlm.job.job import Job
from rlm.models.caller import Caller
from rlm.models.embedded import EmbeddedModel
from rlm.models.pieces import without_thinking
from rlm.models.protocol import Reply, Request
from rlm.models.window import prompt_tokens
from rlm_sandbox import Failed, HostFunctionError
from rlm_tools.text.tokens import count_tokens

# Kept free of data, for numbering, a note on a refused reply and the error of the estimate.
SPARE_SHARE = 0.2
MIN_ROOM_TOKENS = 32


@dataclass(frozen=True)
class Asker:
    """Makes the sub-calls of one operator."""

    caller: Caller
    events: Emitter
    purpose: str

    def request(
        self, system: str, user: str, choices: tuple[str, ...] = (), schema: Mapping[str, Any] | None = None
    ) -> Request:
        """The instructions come first and never vary, so that the provider can cache them."""
        return Request(
            [{"role": "system", "content": system}, {"role": "user", "content": user}],
            max_tokens=self.caller.profile.reply_tokens,
            choices=choices,
            schema=schema,
            fixed_messages=1,
        )

    def room(self, empty: Request) -> int:
        """How many tokens of data may be added to a request."""
        window, taken = self.caller.profile.window, prompt_tokens(empty) + empty.max_tokens
        room = int((window - taken) * (1 - SPARE_SHARE))
        if room < MIN_ROOM_TOKENS:
            raise HostFunctionError(
                f"instructions and reply take {taken:,} tokens of a window of {window:,}: shorten them"
            )
        return room

    def ask(self, requests: Sequence[Request]) -> list[Reply | Failed]:
        """Replies without their thinking, in order."""
        results = self.caller.call_many(requests, self.purpose, self.events)
        return [
            Failed(str(result))
            if isinstance(result, RLMError)
            else Reply(
                without_thinking(result.text, request.messages[-1]["content"]).strip(), result.finish_reason
            )
            for request, result in zip(requests, results, strict=True)
        ]


def packs(texts: Sequence[str], room: int, most: int | None = None) -> Iterator[list[str]]:
    """Runs of at most `most` texts that fit `room` together. A larger text stands alone."""
    pack: list[str] = []
    used = 0
    for text in texts:
        size = count_tokens(text) + 1
        if pack and (used + size > room or len(pack) == most):
            yield pack
            pack, used = [], 0
        pack.append(text)
        used += size
    if pack:
        yield pack


def parts_that_fit(text: str, room: int) -> list[str]:
    """Parts that fit `room`, cut at the largest kind of break that will do. Joined, they give `text`."""
    if count_tokens(text) <= room:
        return [text]
    for end in (r"\n\n", r"\n", r"[.!?] ", r" "):
        if len(pieces := [piece for piece in re.split(f"(?<={end})", text) if piece]) > 1:
            break
    else:
        pieces = [text[: len(text) // 2], text[len(text) // 2 :]]
    fitting = [part for piece in pieces for part in parts_that_fit(piece, room)]
    return ["".join(pack) for pack in packs(fitting, room)]


def json_in(reply: Reply) -> Any:
    """The JSON in a reply, whatever fence or chatter is around it. Raises ValueError with the reason."""
    if reply.finish_reason == "length":
        raise ValueError("it was too long")
    if start := re.search(r"\{|\[(?=\s*[]{])", reply.text):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder(strict=False).raw_decode(reply.text, start.start())[0]
    raise ValueError("it was not valid JSON")


def announcer(job: Job) -> Callable[[str], object] | None:
    """How to announce a search model's download. Only those who run an embedded model have agreed to one."""
    if isinstance(job.caller.model, EmbeddedModel):
        return lambda text: job.events.emit(Notice(text=text))
    return None
