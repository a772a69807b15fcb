"""A chain of tool calls: written out as Python for the sandbox, and tried out here to check it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple


class Call(NamedTuple):
    """A tool or a table's method. The name "[]" takes an item."""

    name: str
    args: tuple[object, ...] = ()

    def __str__(self) -> str:
        args = ", ".join(map(literal, self.args))
        return f"[{args}]" if self.name == "[]" else f".{self.name}({args})"


FIRST = Call("[]", (0,))


def literal(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if not isinstance(value, str):
        return repr(value)
    is_raw = "\\" in value and '"' not in value and value.isprintable() and not value.endswith("\\")
    return f'r"{value}"' if is_raw else json.dumps(value, ensure_ascii=False)


def chain(calls: Iterable[Call]) -> str:
    return "".join(map(str, calls))


def expression(calls: Iterable[Call]) -> str:
    """A chain that starts with a tool."""
    return chain(calls).removeprefix(".")


def apply(start: Any, calls: Iterable[Call]) -> Any:
    for name, args in calls:
        start = start[args[0]] if name == "[]" else getattr(start, name)(*args)
    return start


@dataclass(frozen=True)
class Plan:
    """A cell, if one could be built, and the reasons not to trust it."""

    code: str | None = None
    doubts: tuple[str, ...] = ()
    value: object = None
    # The cell finds that the documents do not say.
    is_absence: bool = False
    # Free code would do no better.
    is_hopeless: bool = False

    @property
    def is_sound(self) -> bool:
        return self.code is not None and not self.doubts


def absent_plan(terms: Iterable[str], within: str | None = None) -> Plan:
    """A cell that answers "not there" only if no line (of the rows `within`) holds the terms."""
    arguments = ", ".join(filter(None, (literal(list(terms)), within, "literal=True")))
    return Plan(f"hits = grep({arguments})\nprint(hits)\nif not hits:\n    FINAL(None)", is_absence=True)
