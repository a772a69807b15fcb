"""Prompts that a cell wrote itself."""

from collections.abc import Sequence

from rlm.models.protocol import Reply, Request
from rlm.prompts import render
from rlm.subcalls.asking import Asker
from rlm_sandbox import Failed


def query(asker: Asker, prompts: Sequence[str]) -> list[str | Failed]:
    """An empty reply is asked for once more. One that is cut off is a failure: a part is not the answer."""
    limit = asker.caller.profile.reply_tokens

    def ask(texts: Sequence[str]) -> list[Reply | Failed]:
        return asker.ask([Request([{"role": "user", "content": text}], limit) for text in texts])

    def result(reply: Reply | Failed) -> str | Failed:
        if isinstance(reply, Failed):
            return reply
        if reply.finish_reason == "length":
            return Failed(f"the reply was cut off at {limit:,} tokens: ask for less at a time")
        return reply.text or Failed("the model gave an empty reply twice")

    replies = ask(prompts)
    empty = [at for at, reply in enumerate(replies) if isinstance(reply, Reply) and not reply.text]
    again = ask([render("subcalls/retry_empty", prompt=prompts[at]) for at in empty])
    for at, reply in zip(empty, again, strict=True):
        replies[at] = reply
    return [result(reply) for reply in replies]
