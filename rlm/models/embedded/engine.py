"""Has the embedded model reply: by llama.cpp's own sampling, or token by token where replies share steps."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rlm.models.embedded import choices, sampling
from rlm.models.embedded.server import SLOTS, Server
from rlm.models.protocol import Message, Reply, Request
from rlm.models.remote.wire import choice_grammar

# The same question gets the same samples, and so the same answer.
_SEED = 1


class Engine:
    def __init__(self, path: Path, window: int, notify: Callable[[str], object] = lambda text: None) -> None:
        self._server = Server(path, window, notify)
        # The prompt that is likely to be sampled next, and the odds along the model's reply to it.
        self._last_reply: tuple[list[Message], sampling.Known] = ([], {})

    def complete(self, request: Request) -> Reply:
        is_constrained = request.choices or request.grammar or request.schema
        can_share = self._server.steps_back_freely and not is_constrained and not request.think
        if can_share and request.samples > 1 and request.temperature > 0:
            return self._sample(request)
        if not (can_share and request.with_probability):
            return self._reply(request, options=sampling.TOP_K if request.choices else 1)[0]
        reply, known = self._reply(request, options=sampling.TOP_K)
        self._last_reply = (list(request.messages), known)
        if request.runners_up_from is not None and (reply.probability or 0) >= request.runners_up_from:
            return self._with_runners_up(request, reply, known)
        return reply

    def _reply(self, request: Request, options: int) -> tuple[Reply, sampling.Known]:
        """What llama.cpp writes by itself, and that many of the likeliest tokens at each step."""
        body: dict[str, Any] = {
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "n": min(request.samples, SLOTS),
            "logprobs": True,
            "top_logprobs": options,
            "seed": _SEED,
        }
        openings = choices.openings(request.choices)
        if openings:
            body["grammar"] = choice_grammar(openings)
        elif request.grammar:
            body["grammar"] = request.grammar
        elif request.schema:
            body["json_schema"] = dict(request.schema)
        with self._server.after(request.messages[: request.fixed_messages], request.think) as primed:
            response = self._server.call(
                "/v1/chat/completions", self._server.chat(request.messages, request.think) | body
            )
            # What the other slots hold would slow every later call.
            for slot in range(1, body["n"]):
                self._server.call(f"/slots/{slot}?action=erase", {})
        (first, *others), timings = response["choices"], response["timings"]
        text, steps = (first["message"]["content"] or "").lstrip("\n"), _steps(first)
        # A token that ends inside a character has no step of its own.
        known = sampling.known_along(steps) if len(steps) == timings["predicted_n"] else {}
        odds = choices.odds(list(openings), steps)
        reply = Reply(
            openings.get(text, text),
            "length" if first["finish_reason"] == "length" else "stop",
            input_tokens=timings["cache_n"] + timings["prompt_n"],
            output_tokens=timings["predicted_n"] + sum(len(_steps(other)) for other in others),
            cached_tokens=max(0, timings["cache_n"] - primed),
            cost=0.0,
            odds={openings[opening]: share for opening, share in odds.items()},
            others=tuple(map(_text_if_finished, others)),
            probability=math.exp(sum(step["logprob"] for step in steps)),
        )
        return reply, known

    def _sample(self, request: Request) -> Reply:
        messages, known = self._last_reply
        seeds = range(_SEED, _SEED + min(request.samples, SLOTS))
        samples = [sampling.Sample(seed, self._server.end_ids) for seed in seeds]
        return self._write(request, samples, known if messages == request.messages else {})

    def _with_runners_up(self, request: Request, reply: Reply, known: sampling.Known) -> Reply:
        starts = sampling.runners_up(known, self._server.end_ids)
        if not starts:
            return reply
        # They share what the reply has left of its tokens. What they have in common with it costs nothing.
        lengths = [len(each.ids) for each in starts]
        room = min(lengths) + (request.max_tokens - reply.output_tokens) // len(starts)
        tokens = self._write(replace(request, max_tokens=room), starts, known).output_tokens - sum(lengths)
        others = tuple(each.finished_text for each in starts)
        return replace(reply, others=others, output_tokens=reply.output_tokens + tokens)

    def _write(self, request: Request, samples: list[sampling.Sample], known: sampling.Known) -> Reply:
        """Write the samples token by token, and compute only what no earlier reply has shown."""
        chat = self._server.chat(request.messages, think=False)
        text = self._server.call("/apply-template", chat)["prompt"]
        prompt = self._server.call("/tokenize", {"content": text, "add_special": True})["tokens"]
        # The odds are given from before the bias. It only makes sure of a whole character, and so of a step.
        step = {"n_predict": 1, "n_probs": sampling.TOP_K, "logit_bias": [["a", 1000]], "id_slot": 0}
        cached = [len(prompt)]

        def compute(start: sampling.Start) -> list[sampling.DrawnToken]:
            response = self._server.call("/completion", step | {"prompt": [*prompt, *start]})
            cached.append(response["timings"]["cache_n"])
            return sampling.options_of(response["completion_probabilities"][0])

        room = min(request.max_tokens, self._server.window - len(prompt) - 1)
        with self._server.after(request.messages[: request.fixed_messages], think=False) as primed:
            # A prompt that leaves no room is sent once, to be refused.
            sampling.write(samples, dict(known), compute, request.temperature, max(1, room))
        first, *others = samples
        return Reply(
            first.text.decode(errors="replace").lstrip("\n"),
            "stop" if first.has_ended else "length",
            input_tokens=len(prompt),
            output_tokens=sum(len(each.ids) for each in samples),
            cached_tokens=max(0, min(cached) - primed),
            cost=0.0,
            others=tuple(each.finished_text for each in others),
        )


def _text_if_finished(choice: dict[str, Any]) -> str:
    return (choice["message"]["content"] or "") if choice["finish_reason"] == "stop" else ""


def _steps(choice: dict[str, Any]) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = (choice.get("logprobs") or {}).get("content", [])
    return steps
