"""All prompt text, as Jinja templates beside this file."""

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
