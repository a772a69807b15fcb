"""Replies kept on disk, so that an interrupted run resumes without paying again."""

import hashlib
import json
from dataclasses import asdict, replace

from rlm.config.options import cache_dir
from rlm.errors import RLMError
from rlm.models.protocol import Reply, Request
from rlm_tools.atomic import write_atomically

CACHE_VERSION = 1
# Any other field enters a key only when it is set, so that a new one leaves the kept replies valid.
_KEY_FIELDS = {
    "messages",
    "max_tokens",
    "temperature",
    "stop",
    "choices",
    "grammar",
    "schema",
    "fixed_messages",
    "timeout",
}


def request_key(request: Request) -> str:
    defaults = asdict(Request([]))
    given = asdict(request)
    fields = {name: value for name, value in given.items() if name in _KEY_FIELDS or value != defaults[name]}
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


class ReplyCache:
    """A folder for each model, and a file for each reply. Prompts are kept only as hashes."""

    def __init__(self, model: str) -> None:
        name = hashlib.sha256(model.encode()).hexdigest()[:16]
        self._folder = cache_dir() / f"replies-v{CACHE_VERSION}" / name

    def get(self, key: str) -> Reply | None:
        try:
            reply = Reply(**json.loads((self._folder / key).read_bytes()))
            return replace(reply, others=tuple(reply.others))
        except (OSError, ValueError, TypeError):
            return None

    def put(self, key: str, reply: Reply) -> None:
        kept = {
            "text": reply.text,
            "finish_reason": reply.finish_reason,
            "odds": dict(reply.odds),
            "probability": reply.probability,
            "others": reply.others,
        }
        try:
            write_atomically(self._folder / key, json.dumps(kept).encode())
        except OSError as error:
            raise RLMError(f"Cannot write the reply cache in {self._folder}: {error.strerror}.") from None
