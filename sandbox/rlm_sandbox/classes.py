"""The ways in which a cell makes classes.

Library code trusts the classes that it is given: `dataclass` pastes field names into source text. So a cell
extends only plain classes, and every name in its classes has passed the policy or a check here.
"""

import abc
import builtins
import collections
import dataclasses
import enum
import functools
import json
import types
import typing
from collections.abc import Callable
from typing import Any

from rlm_sandbox import guards, syntax_trees


class _CellEnumType(enum.EnumType):
    def __call__(cls, value: Any, *rest: Any, names: Any = None, start: int = 1) -> Any:  # type: ignore[override]
        """Look up a member, or make an enum from names, which the stock class would accept unchecked."""
        if cls.__members__ or (not rest and names is None):
            return super().__call__(value, *rest)
        names = rest[0] if rest else names
        if isinstance(names, str):
            names = names.replace(",", " ").split()
        members = [
            _member_name(item) if isinstance(item, str) else (_member_name(item[0]), item[1])
            for item in (names.items() if isinstance(names, dict) else names)
        ]
        return super().__call__(value, members, module=guards.CELL_MODULE, start=start)

    def __instancecheck__(cls, value: object) -> bool:
        return (
            isinstance(value, cls.__bases__[0]) if cls in ENUMS.values() else super().__instancecheck__(value)
        )


def _member_name(name: object) -> str:
    if (exact := guards.checked_name(name)).startswith("_"):
        raise ValueError("The names of an enum may not start with an underscore.")
    return exact


ENUMS = {
    base.__name__: types.new_class(base.__name__, (base,), {"metaclass": _CellEnumType})
    for base in (enum.Enum, enum.Flag, enum.IntEnum, enum.IntFlag, enum.StrEnum)
}
_PLAIN_BASES: tuple[object, ...] = (
    *(object, int, float, str, bytes, tuple, list, dict, set, frozenset),
    *(collections.Counter, collections.OrderedDict, collections.defaultdict, collections.deque),
    *(abc.ABC, json.JSONEncoder, typing.Generic, typing.NamedTuple, typing.TypedDict),
    *ENUMS.values(),
    syntax_trees.NodeVisitor,
)


def _is_extensible(base: object) -> bool:
    return any(base is plain for plain in _PLAIN_BASES) or (
        isinstance(base, type)
        and (guards.is_own(base) or issubclass(base, BaseException) or base.__module__ == "collections.abc")
    )


def build_class(body: Callable[[], object], name: str, /, *bases: object, **keywords: object) -> Any:
    """What a class statement calls."""
    if "metaclass" in keywords:
        raise TypeError("A metaclass is not available here. Write a plain class, or extend abc.ABC.")
    origins = [typing.get_origin(base) or base for base in bases]
    for base in origins:
        if not _is_extensible(base):
            label = getattr(base, "__name__", type(base).__name__)
            raise TypeError(f"{label} cannot be extended here. Keep one in an attribute of a plain class.")
    if any(isinstance(base, type) and issubclass(base, str) for base in origins):
        # Libraries compare a name with a list of allowed ones, and then look it up as an attribute.
        has_mixin = len(origins) > 1 and any(base not in (str, *ENUMS.values()) for base in origins)
        if has_mixin or "__eq__" in body.__code__.co_names:
            raise TypeError("A subclass of str cannot have a mixin or `__eq__` here. Write a plain class.")
    return builtins.__build_class__(body, name, *bases, **keywords)


def _own_class(candidate: object, decorator: str) -> type:
    if not isinstance(candidate, type) or not guards.is_own(candidate):
        raise TypeError(f"@{decorator} works only on a class of your own.")
    return candidate


def dataclass(candidate: object = None, /, **options: bool) -> Any:
    if candidate is None:
        return lambda later: dataclass(later, **options)
    cls = _own_class(candidate, "dataclass")
    if issubclass(cls, str | enum.Enum):  # `asdict` would read their attributes unguarded
        raise TypeError("A dataclass cannot extend str or Enum here. Give it a field of that type.")
    for name in cls.__annotations__:
        if type(name) is not str or not name.isidentifier():
            raise TypeError(f"{name!r} is not a valid field name.")
        if name != "_":  # the customary name for KW_ONLY
            guards.writable(cls, guards.checked_name(name))
    return dataclasses.dataclass(**options)(cls)


def total_ordering(candidate: object) -> type:
    return functools.total_ordering(_own_class(candidate, "total_ordering"))
