"""One loaded model: llama.cpp's server on a loopback port, behind a key that only this process knows."""

import contextlib
import hashlib
import json
import os
import re
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import xllamacpp

from rlm.config import machine
from rlm.config.options import cache_dir
from rlm.errors import RLMError, WindowOverflow
from rlm.models.protocol import Message

STATE_VERSION = 1
# The saved state of one fixed prefix takes up to some 200 MB. The least recently used go first.
MAX_STATE_BYTES = 2 * 2**30
# How many samples are written in one call.
SLOTS = 4
# Keeps SmolLM3's template from putting today's date before the instructions.
_OVERRIDE = " /system_override"
_LONG_PREFIX_CHARS = 2000
# These can go back to any token of a reply. One with a sliding window or a recurrent state reads all again.
_PLAIN_ATTENTION = re.compile(rb"(?s)general\.architecture.{12}(?:smollm3|llama|granite|qwen[23])(?![a-z\d])")


class Server:
    def __init__(self, path: Path, window: int, notify: Callable[[str], object]) -> None:
        with path.open("rb") as file:
            head = file.read(200)
        if not head.startswith(b"GGUF"):
            raise RLMError(f"{path} is not a GGUF file.")
        self.steps_back_freely = bool(_PLAIN_ATTENTION.search(head))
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
        params = self._parameters(path, window)
        try:
            self._states.mkdir(parents=True, exist_ok=True)
            self._llama = xllamacpp.Server(params)
        except (OSError, RuntimeError) as error:
            raise RLMError(f"Cannot load {path} (damaged, or too little memory?): {error}") from None
        properties = self.call("/props", None)
        self._takes_override = _OVERRIDE.strip() in properties["chat_template"]
        # No more than the model was trained for.
        self.window: int = properties["default_generation_settings"]["n_ctx"]

    def _parameters(self, path: Path, window: int) -> Any:
        params = xllamacpp.CommonParams()
        params.model.path = str(path)
        if sys.platform == "linux":  # On a Mac, llama.cpp itself leaves out the slow cores.
            params.cpuparams.n_threads = params.cpuparams_batch.n_threads = machine.cores()
        # Sharing out the layers among devices takes a second, even if there is only the CPU.
        params.fit_params = len(xllamacpp.get_device_info()) > 1
        params.n_ctx, params.n_parallel, params.kv_unified = window, SLOTS, True
        if sys.platform != "darwin":
            # On a CPU, plain attention is about a tenth faster.
            params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [self._key]
        params.slot_save_path = f"{self._states}{os.sep}"
        params.cache_ram_mib, params.verbosity, params.warmup, params.ui = 0, 0, False, False
        # Small batches let an interrupt through within seconds.
        params.n_batch = 128
        return params

    @contextlib.contextmanager
    def after(self, prefix: list[Message], think: bool) -> Iterator[int]:
        """Hold the model in its state after `prefix`. Gives how many tokens it had to read for that."""
        with self._lock:
            yield self._load_prefix(prefix, think)

    @cached_property
    def end_ids(self) -> set[int]:
        """The tokens that end a reply. llama.cpp lists them only among those that it was told to avoid."""
        body = {"prompt": "a", "n_predict": 1, "ignore_eos": True, "id_slot": 1}
        with self._lock:
            response = self.call("/completion", body)
            self.call("/slots/1?action=erase", {})
        return {each["token"] for each in response["generation_settings"]["logit_bias"]}

    def chat(self, messages: list[Message], think: bool) -> dict[str, Any]:
        """The body of a request about these messages."""
        if self._takes_override and not think and messages[0]["role"] == "system":
            messages = [{"role": "system", "content": messages[0]["content"] + _OVERRIDE}, *messages[1:]]
        return {"messages": messages, "id_slot": 0, "chat_template_kwargs": {"enable_thinking": think}}

    def _load_prefix(self, messages: list[Message], think: bool) -> int:
        """Put the model in its state after `messages`, and return how many tokens it had to read for that."""
        if not messages:
            self._loaded_state = None
            return 0
        # An empty question, so that nothing of the user's is saved.
        body = self.chat([*messages, {"role": "user", "content": ""}], think)
        # Named by the text that the model reads, since a chat template may add the date to it.
        prompt = self.call("/apply-template", body)["prompt"]
        name = hashlib.sha256(json.dumps([self._identity, prompt]).encode()).hexdigest()[:32] + ".state"
        if name == self._loaded_state:
            return 0
        self._loaded_state = name
        with contextlib.suppress(OSError, RLMError):
            os.utime(self._states / name)
            self.call("/slots/0?action=restore", {"filename": name})
            return 0
        if len(prompt) > _LONG_PREFIX_CHARS:
            self._notify("The model reads its instructions, once. This can take a few minutes.")
        read: int = self.call("/v1/chat/completions", body | {"max_tokens": 1})["timings"]["prompt_n"]
        # A full disk costs time, not the answer.
        with contextlib.suppress(OSError, RLMError):
            self._save_state(name)
        return read

    def _save_state(self, name: str) -> None:
        partial = f"{name}.{os.getpid()}"
        self.call("/slots/0?action=save", {"filename": partial})
        (self._states / partial).replace(self._states / name)
        kept = 0
        for path in sorted(self._states.iterdir(), key=lambda path: -path.stat().st_mtime):
            kept += path.stat().st_size
            if kept > MAX_STATE_BYTES:
                path.unlink()

    def call(self, route: str, body: dict[str, Any] | None) -> Any:
        """POST `body` to the server, or GET if it is None, and return the JSON response."""
        # Ctrl-C can interrupt a socket, but not the binding's own calls. http.client uses no proxy.
        connection = HTTPConnection(self._llama.listening_address.removeprefix("http://"))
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
