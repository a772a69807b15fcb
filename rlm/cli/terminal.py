"""Printing untrusted text. It imports little, so that a command which needs no more starts quickly."""

import json
import re

import click

from rlm_tools.results.found import clip

# Terminal control codes, bidirectional overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Untrusted text with its control characters spelled out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def clipped_line(text: str, width: int) -> str:
    return clip(" ".join(text.split()), width=width)


def say(text: str, *, dim: bool = False) -> None:
    click.secho(safe(text), err=True, dim=dim or None)


def say_error(message: str) -> None:
    say("rlm: " + " ".join(message.splitlines()))


def show_json(data: object) -> None:
    """ASCII only, so that it is valid in any encoding and holds no control character."""
    click.echo(json.dumps(data))
