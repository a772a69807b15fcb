"""Turn whatever a cell computed into a JSON value."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import TypeAlias

import regex

from rlm_tools.text.outline import Section

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"

MAX_DEPTH = 50
_EXACT_FLOATS = 2**53


def plain(value: object, depth: int = 0) -> Json:
    """Whole numbers become int, dates ISO text, durations seconds, hits their line, sets sorted lists.

    Raises TypeError or ValueError, with advice, for what cannot be an answer.
    """
    if depth > MAX_DEPTH:
        raise ValueError(f"the value holds itself, or is nested more than {MAX_DEPTH} deep")
    match value:
        case None | bool():
            return value
        case Enum():
            return plain(value.value, depth + 1)
        case str():
            return str.__str__(value)
        case int():
            return int(value)
        case float() | Decimal() | Fraction():
            return _number(value)
        case datetime():
            return value.isoformat(" ")
        case date() | time():
            return value.isoformat()
        case timedelta():
            return _number(value.total_seconds())
        case bytes() | bytearray():
            return value.decode(errors="replace")
        case Section():
            return value.title
        case re.Match() | regex.Match():
            return plain(value.group(), depth + 1)
    return _container(value, depth + 1)


def _container(value: object, depth: int) -> Json:
    """A mapping, a collection or a dataclass, whose items are at `depth`. Anything else is no answer."""
    if isinstance(value, Mapping):
        return {_key(key, depth): plain(item, depth) for key, item in value.items()}
    if isinstance(value, Iterable):
        items = [plain(item, depth) for item in value]
        return sorted(items, key=_order) if isinstance(value, set | frozenset) else items
    if is_dataclass(value) and not isinstance(value, type):
        public = (field.name for field in fields(value) if not field.name.startswith("_"))
        return {name: plain(getattr(value, name), depth) for name in public}
    if callable(value):
        raise TypeError("a function is not an answer: call it, with (), and give its result")
    raise TypeError(f"a {type(value).__name__} is not an answer: give a number, text, list or dict")


def _number(value: float | Decimal | Fraction) -> int | float:
    if not math.isfinite(value):
        raise ValueError(f"{value} is not an answer: look for missing values or a division by zero")
    whole = value == int(value) and (not isinstance(value, float) or abs(value) <= _EXACT_FLOATS)
    return int(value) if whole else float(value)


def _key(key: object, depth: int) -> str:
    value = plain(key, depth)
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _order(value: Json) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (math.inf, str(value))
