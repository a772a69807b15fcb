"""One loaded model: llama.cpp's server on a loopback port, behind a key that only this process knows."""

import contextlib
import hashlib
import json
import math
import os
import re
import secrets
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import xllamacpp

from rlm.config import machine
from rlm.config.options import cache_dir
from rlm.errors import RLMError, WindowOverflow
from rlm.models.embedded import choices, sampling
from rlm.models.protocol import Message, Reply, Request
from rlm.models.remote.wire import choice_grammar

STATE_VERSION = 1
# The saved state of one fixed prefix takes up to some 200 MB. The least recently used go first.
MAX_STATE_BYTES = 2 * 2**30
# How many samples are written in one call.
SLOTS = 4
# The same question gets the same samples, and so the same answer.
_SEED = 1
# Keeps SmolLM3's template from putting today's date before the instructions.
_OVERRIDE = " /system_override"
_LONG_PREFIX_CHARS = 2000
# These can go back to any token of a reply. One with a sliding window or a recurrent state reads all again.
_PLAIN_ATTENTION = re.compile(rb"(?s)general\.architecture.{12}(?:smollm3|llama|granite|qwen[23])(?![a-z\d])")


class Engine:
    def __init__(self, path: Path, window: int, notify: Callable[[str], object] = lambda text: None) -> None:
        with path.open("rb") as file:
            head = file.read(200)
        if not head.startswith(b"GGUF"):
            raise RLMError(f"{path} is not a GGUF file.")
        self._steps_back_freely = bool(_PLAIN_ATTENTION.search(head))
        if (size := path.stat().st_size) > (memory := machine.memory_bytes()):
            raise RLMError(
                f"{path.name} takes {size / 1e9:.1f} GB, and this machine or container has "
                f"{memory / 1e9:.1f} GB of memory: allow more, or name another model with --model."
            )
        self._states = cache_dir() / "states"
        self._identity = [STATE_VERSION, xllamacpp.__version__, str(path), path.stat().st_mtime_ns]
        self._notify = notify
        self._key = secrets.token_urlsafe()
        self._lock = threading.Lock()
        self._loaded_state: str | None = None
        # The prompt that is likely to be sampled next, and the odds along the model's reply to it.
        self._last_reply: tuple[list[Message], sampling.Known] = ([], {})
        params = xllamacpp.CommonParams()
        params.model.path = str(path)
        if sys.platform == "linux":  # On a Mac, llama.cpp itself leaves out the slow cores.
            params.cpuparams.n_threads = params.cpuparams_batch.n_threads = machine.cores()
        params.n_ctx, params.n_parallel, params.kv_unified = window, SLOTS, True
        if sys.platform != "darwin":
            # On a CPU, plain attention is about a tenth faster.
            params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [self._key]
        params.slot_save_path = f"{self._states}{os.sep}"
        params.cache_ram_mib, params.verbosity, params.warmup, params.ui = 0, 0, False, False
        # Small batches let an interrupt through within seconds.
        params.n_batch = 128
        try:
            self._states.mkdir(parents=True, exist_ok=True)
            self._server = xllamacpp.Server(params)
        except (OSError, RuntimeError) as error:
            raise RLMError(f"Cannot load {path} (damaged, or too little memory?): {error}") from None
        properties = self._http("/props", None)
        self._takes_override = _OVERRIDE.strip() in properties["chat_template"]
        # No more than the model was trained for.
        self._window: int = properties["default_generation_settings"]["n_ctx"]

    def complete(self, request: Request) -> Reply:
        is_constrained = request.choices or request.grammar or request.schema or request.stop
        can_share = self._steps_back_freely and not is_constrained and not request.think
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
            "stop": request.stop,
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
        with self._lock:
            primed = self._load_prefix(request.messages[: request.fixed_messages], request.think)
            response = self._http("/v1/chat/completions", self._chat(request.messages, request.think) | body)
            # What the other slots hold would slow every later call.
            for slot in range(1, body["n"]):
                self._http(f"/slots/{slot}?action=erase", {})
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
        samples = [sampling.Sample(seed, self._end_ids) for seed in seeds]
        return self._write(request, samples, known if messages == request.messages else {})

    def _with_runners_up(self, request: Request, reply: Reply, known: sampling.Known) -> Reply:
        starts = sampling.runners_up(known, self._end_ids)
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
        text = self._http("/apply-template", self._chat(request.messages, think=False))["prompt"]
        prompt = self._http("/tokenize", {"content": text, "add_special": True})["tokens"]
        # The odds are given from before the bias. It only makes sure of a whole character, and so of a step.
        step = {"n_predict": 1, "n_probs": sampling.TOP_K, "logit_bias": [["a", 1000]], "id_slot": 0}
        cached = [len(prompt)]

        def compute(start: sampling.Start) -> list[sampling.Token]:
            response = self._http("/completion", step | {"prompt": [*prompt, *start]})
            cached.append(response["timings"]["cache_n"])
            return sampling.options_of(response["completion_probabilities"][0])

        room = min(request.max_tokens, self._window - len(prompt) - 1)
        with self._lock:
            primed = self._load_prefix(request.messages[: request.fixed_messages], think=False)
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

    @cached_property
    def _end_ids(self) -> set[int]:
        """The tokens that end a reply. llama.cpp lists them only among those that it was told to avoid."""
        body = {"prompt": "a", "n_predict": 1, "ignore_eos": True, "id_slot": 1}
        with self._lock:
            response = self._http("/completion", body)
            self._http("/slots/1?action=erase", {})
        return {each["token"] for each in response["generation_settings"]["logit_bias"]}

    def _chat(self, messages: list[Message], think: bool) -> dict[str, Any]:
        if self._takes_override and not think and messages[0]["role"] == "system":
            messages = [{"role": "system", "content": messages[0]["content"] + _OVERRIDE}, *messages[1:]]
        return {"messages": messages, "id_slot": 0, "chat_template_kwargs": {"enable_thinking": think}}

    def _load_prefix(self, messages: list[Message], think: bool) -> int:
        """Put the model in its state after `messages`, and return how many tokens it had to read for that."""
        if not messages:
            self._loaded_state = None
            return 0
        # An empty question, so that nothing of the user's is saved.
        body = self._chat([*messages, {"role": "user", "content": ""}], think)
        # Named by the text that the model reads, since a chat template may add the date to it.
        prompt = self._http("/apply-template", body)["prompt"]
        name = hashlib.sha256(json.dumps([self._identity, prompt]).encode()).hexdigest()[:32] + ".state"
        if name == self._loaded_state:
            return 0
        self._loaded_state = name
        with contextlib.suppress(OSError, RLMError):
            os.utime(self._states / name)
            self._http("/slots/0?action=restore", {"filename": name})
            return 0
        if len(prompt) > _LONG_PREFIX_CHARS:
            self._notify("The model reads its instructions, once. This can take a few minutes.")
        read: int = self._http("/v1/chat/completions", body | {"max_tokens": 1})["timings"]["prompt_n"]
        # A full disk costs time, not the answer.
        with contextlib.suppress(OSError, RLMError):
            self._save_state(name)
        return read

    def _save_state(self, name: str) -> None:
        partial = f"{name}.{os.getpid()}"
        self._http("/slots/0?action=save", {"filename": partial})
        (self._states / partial).replace(self._states / name)
        kept = 0
        for path in sorted(self._states.iterdir(), key=lambda path: -path.stat().st_mtime):
            kept += path.stat().st_size
            if kept > MAX_STATE_BYTES:
                path.unlink()

    def _http(self, route: str, body: dict[str, Any] | None) -> Any:
        """POST `body` to the server, or GET if it is None, and return the JSON response."""
        # Ctrl-C can interrupt a socket, but not the binding's own calls. http.client uses no proxy.
        connection = HTTPConnection(self._server.listening_address.removeprefix("http://"))
        try:
            method, sent = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, route, sent, {"Authorization": f"Bearer {self._key}"})
            response = json.loads(connection.getresponse().read())
        except (OSError, HTTPException, ValueError) as error:
            raise RLMError(f"The embedded model stopped answering: {error}") from None
        finally:
            connection.close()
        if problem := response.get("error"):
            overflow = problem.get("type") == "exceed_context_size_error"
            raise (WindowOverflow if overflow else RLMError)(f"The embedded model: {problem['message']}")
        return response


def _text_if_finished(choice: dict[str, Any]) -> str:
    return (choice["message"]["content"] or "") if choice["finish_reason"] == "stop" else ""


def _steps(choice: dict[str, Any]) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = (choice.get("logprobs") or {}).get("content", [])
    return steps
