"""All prompt text, as Jinja templates beside this file."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("rlm", "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, /, **values: object) -> str:
    """Fill `<template>.md`. Values are inserted as they are, never read as templates."""
    return _TEMPLATES.get_template(f"{template}.md").render(values).strip()


def worked_examples(template: str) -> list[Any]:
    """A file as chat messages: the instruction, then cases that start with ">" and replies with "<"."""
    instruction, *parts = re.split(r"^([<>]) ", render(template), flags=re.MULTILINE)
    turns = [
        ("user" if mark == ">" else "assistant", text)
        for mark, text in zip(parts[::2], parts[1::2], strict=True)
    ]
    return [{"role": role, "content": text.strip()} for role, text in [("system", instruction), *turns]]
