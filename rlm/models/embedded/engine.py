"""One loaded model: llama.cpp's server on a loopback port, behind a key that only this process knows."""

import contextlib
import hashlib
import json
import os
import secrets
import threading
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import xllamacpp

from rlm.config import cache_dir
from rlm.errors import RLMError, WindowOverflow
from rlm.models.embedded import choices
from rlm.models.protocol import Message, Reply, Request
from rlm.models.wire import choice_grammar

STATE_VERSION = 1
# The saved state of one fixed prefix takes up to some 200 MB. The least recently used go first.
MAX_STATE_BYTES = 2 * 2**30


class Engine:
    def __init__(self, path: Path, window: int) -> None:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise RLMError(f"{path} is not a GGUF file.")
        self._states = cache_dir() / "states"
        self._identity = [STATE_VERSION, xllamacpp.__version__, str(path), path.stat().st_mtime_ns]
        self._key = secrets.token_urlsafe()
        self._lock = threading.Lock()
        self._loaded_state: str | None = None
        params = xllamacpp.CommonParams()
        params.model.path = str(path)
        params.n_ctx, params.n_parallel = window, 1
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

    def complete(self, request: Request) -> Reply:
        body: dict[str, Any] = {
            "messages": request.messages,
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "stop": request.stop,
        }
        openings = choices.openings(request.choices)
        if openings:
            body |= {"grammar": choice_grammar(openings), "logprobs": True, "top_logprobs": 40}
        elif request.grammar:
            body["grammar"] = request.grammar
        elif request.schema:
            body["json_schema"] = dict(request.schema)
        with self._lock:
            primed = self._load_prefix(request.messages[: request.fixed_messages])
            response = self._post("/v1/chat/completions", body)
        first, timings = response["choices"][0], response["timings"]
        text = first["message"]["content"] or ""
        odds = choices.odds(list(openings), (first.get("logprobs") or {}).get("content", []))
        return Reply(
            openings.get(text, text),
            "length" if first["finish_reason"] == "length" else "stop",
            input_tokens=timings["cache_n"] + timings["prompt_n"],
            output_tokens=timings["predicted_n"],
            cached_tokens=max(0, timings["cache_n"] - primed),
            cost=0.0,
            odds={openings[opening]: share for opening, share in odds.items()},
        )

    def _load_prefix(self, messages: list[Message]) -> int:
        """Put the model in its state after `messages`, and return how many tokens it had to read for that."""
        if not messages:
            self._loaded_state = None
            return 0
        name = hashlib.sha256(json.dumps([self._identity, messages]).encode()).hexdigest()[:32] + ".state"
        if name == self._loaded_state:
            return 0
        self._loaded_state = name
        with contextlib.suppress(OSError, RLMError):
            os.utime(self._states / name)
            self._post("/slots/0?action=restore", {"filename": name})
            return 0
        # An empty question, so that nothing of the user's is saved.
        body = {"messages": [*messages, {"role": "user", "content": ""}], "max_tokens": 1}
        read: int = self._post("/v1/chat/completions", body)["timings"]["prompt_n"]
        # A full disk costs time, not the answer.
        with contextlib.suppress(OSError, RLMError):
            self._save_state(name)
        return read

    def _save_state(self, name: str) -> None:
        partial = f"{name}.{os.getpid()}"
        self._post("/slots/0?action=save", {"filename": partial})
        (self._states / partial).replace(self._states / name)
        kept = 0
        for path in sorted(self._states.iterdir(), key=lambda path: -path.stat().st_mtime):
            kept += path.stat().st_size
            if kept > MAX_STATE_BYTES:
                path.unlink()

    def _post(self, route: str, body: dict[str, Any]) -> Any:
        # A socket, unlike the binding's own calls, gives way to Ctrl-C. This client knows no proxy.
        connection = HTTPConnection(self._server.listening_address.removeprefix("http://"))
        try:
            connection.request("POST", route, json.dumps(body), {"Authorization": f"Bearer {self._key}"})
            response = json.loads(connection.getresponse().read())
        except (OSError, HTTPException, ValueError) as error:
            raise RLMError(f"The embedded model stopped answering: {error}") from None
        finally:
            connection.close()
        if problem := response.get("error"):
            overflow = problem.get("type") == "exceed_context_size_error"
            raise (WindowOverflow if overflow else RLMError)(f"The embedded model: {problem['message']}")
        return response
