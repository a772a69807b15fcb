"""The attribute guard: what a cell may read of an object, and what it may change.

Public attributes can be read. Private ones can be read, and any can be set, only on the cell's own classes,
instances and functions. Whatever its name, no attribute yields a module, a frame or the tools' insides.
"""

import _string  # type: ignore[import-not-found]
import decimal
import re
import sqlite3
import string
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import regex
from RestrictedPython.transformer import INSPECT_ATTRIBUTES

from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source

CELL_MODULE = "__main__"
CELL_FILE_PREFIX = "<cell "

_OPERATORS = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_PROTOCOLS = """init post_init repr str format hash bool call eq ne lt le gt ge len iter next reversed
    contains getitem setitem delitem missing enter exit neg pos abs invert int float index round floor ceil
    trunc"""
SPECIAL_METHODS = frozenset(
    [f"__{side}{name}__" for name in _OPERATORS.split() for side in ("", "r", "i")]
    + [f"__{name}__" for name in _PROTOCOLS.split()]
)
_LABELS = frozenset({"__name__", "__qualname__", "__doc__"})
_READABLE_SPECIALS = SPECIAL_METHODS | _LABELS | {"__class__", "__dict__", "__members__", "__cause__"}
_NAMEDTUPLE_API = frozenset({"_asdict", "_field_defaults", "_fields", "_make", "_replace"})

# Public names that lead round the guard on some types: format fields follow attributes, `mro` reveals base
# classes, `register` lets a class pattern take any object apart, `obj` is whatever a library was working on.
# `as_store` gives the columns behind a table, which a cell could change.
ALWAYS_CHECKED = frozenset({"format", "format_map", "mro", "register", "obj", "as_store"})
# The everyday methods of text and containers need no check at run time, which keeps loops fast.
UNCHECKED = frozenset(
    name for kind in (str, list, dict, set, re.Match, re.Pattern) for name in dir(kind) if name[0] != "_"
) - {"re", *ALWAYS_CHECKED}

_HIDDEN_TYPES = frozenset(
    {types.ModuleType, types.FrameType, types.CodeType, types.TracebackType}
    | {Corpus, Source, sqlite3.Connection, sqlite3.Cursor, regex.Pattern, regex.Match}
)


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_forbidden(name: str) -> bool:
    """Whether no object at all lets a cell read this attribute."""
    return name in INSPECT_ATTRIBUTES or (is_special(name) and name not in _READABLE_SPECIALS)


def refusal(name: str) -> str:
    return f"`{name}` is internal and not available here. Use the object's public attributes and methods."


def is_own(target: object) -> bool:
    """Whether a cell defined this function or class, or the class of this instance."""
    if type(target) is types.FunctionType:
        return target.__code__.co_filename.startswith(CELL_FILE_PREFIX)
    kind = target if isinstance(target, type) else type(target)
    return getattr(kind, "__module__", None) == CELL_MODULE


def _is_own_attribute(target: Any, name: str) -> bool:
    """Whether `target` is the cell's own, and does not inherit `name` from a library."""
    if type(target) is super:
        target = target.__self__  # type: ignore[attr-defined]
    classes = type(target).__mro__ + (target.__mro__ if isinstance(target, type) else ())
    return is_own(target) and not any(name in vars(kind) and not is_own(kind) for kind in classes)


def get_attribute(target: Any, name: str) -> Any:
    """`target.name`, for a name that is not forbidden."""
    if name[:1] == "_":
        return _get_special(target, name) if is_special(name) else _get_private(target, name)
    value = getattr(target, name)
    if name in ALWAYS_CHECKED and not _is_own_attribute(target, name):
        return _guarded_format(name, value)
    if type(value) in _HIDDEN_TYPES:
        raise AttributeError(refusal(name))
    return value


def _get_private(target: Any, name: str) -> Any:
    if name in _NAMEDTUPLE_API and issubclass(target if isinstance(target, type) else type(target), tuple):
        return getattr(target, name)
    # Names like `_this_` are the workings of an enum, which it keeps in the cell's class.
    if name.endswith("_") or not _is_own_attribute(target, name):
        raise AttributeError(refusal(name))
    return getattr(target, name)


def _get_special(target: Any, name: str) -> Any:
    if name == "__class__":
        return CellType(target)
    if name == "__dict__":
        return own_variables(target)
    value = getattr(target, name)
    subject = target.__self__ if type(target) is super else target  # type: ignore[attr-defined]
    is_library_function = type(value) is types.FunctionType and not is_own(value)
    if name == "__init__" or is_library_function:
        if isinstance(subject, type):
            return _for_own_instances(subject, name, value)
        if not is_own(subject):  # or a cell could initialise a tool's object a second time
            raise AttributeError(refusal(name))
    return value


def _for_own_instances(kind: type, name: str, method: Callable[..., object]) -> Callable[..., object]:
    """An unbound method, such as one that `dataclass` wrote, would read and set attributes of any object."""

    def checked(instance: object, /, *args: object, **kwargs: object) -> object:
        if not is_own(instance) or kind not in type(instance).__mro__:
            raise TypeError(f"`{name}` is not available for this object. Call it on the instance itself.")
        return method(instance, *args, **kwargs)

    return checked


def _guarded_format(name: str, value: Any) -> Any:
    """The guarded twin of a string's `format` or `format_map`."""
    twin = _format if name == "format" else _format_map
    if value is str.format or value is str.format_map:
        return twin
    if type(value) is types.BuiltinMethodType and isinstance(value.__self__, str):
        return types.MethodType(twin, value.__self__)
    raise AttributeError(refusal(name))


def checked_name(name: object) -> str:
    """An attribute name that was made at run time. A subclass of `str` could lie about its content."""
    if not isinstance(name, str):
        raise TypeError(f"attribute name must be string, not '{type(name).__name__}'")
    exact = str.__str__(name)
    if is_forbidden(exact):
        raise AttributeError(refusal(exact))
    return exact


def writable(target: Any, name: str) -> Any:
    """`target`, if a cell may set or delete its attribute `name`, or update it in place."""
    if name[:1] != "_" and name not in ALWAYS_CHECKED:
        if type(target).__module__ == CELL_MODULE:  # the common case, spared a call
            return target
        allowed = is_own(target) or type(target) is decimal.Context
    elif is_special(name):
        allowed = name in _LABELS and type(target) is types.FunctionType and is_own(target)
    else:
        allowed = not name.endswith("_") and _is_own_attribute(target, name)
    if not allowed:
        raise AttributeError(
            f"`{name}` of this {type(target).__name__} cannot be changed. "
            "Keep the value in a variable, a dict or a class of your own."
        )
    return target


class Snapshot(dict[str, Any]):
    """A copy of a namespace. Writing to it would have no effect, so it says so."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        super().__init__({k: v for k, v in namespace.items() if k.isidentifier() and not is_special(k)})

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("This is a read-only copy. Assign to the name itself, or use setattr().")

    __setitem__ = __delitem__ = update = setdefault = pop = _refuse


def own_variables(target: object) -> Snapshot:
    if isinstance(target, type) or not is_own(target):
        raise AttributeError(refusal("__dict__"))
    return Snapshot(vars(target))


class _CellTypeMeta(type):
    def __call__(cls, target: object, /, *rest: object) -> type:
        if rest:
            raise TypeError("type() with three arguments is not available here. Write a class statement.")
        return cls if isinstance(target, type) else type(target)

    def __instancecheck__(cls, target: object) -> bool:
        return isinstance(target, type)

    def __getitem__(cls, item: object) -> type:
        return cls


# A cell's `type`. It never yields a metaclass, with which one could make a class that no guard has seen.
CellType: Any = _CellTypeMeta("type", (), {"__module__": "builtins"})


class _CapturedMeta(type):
    def __instancecheck__(cls, value: object) -> bool:
        if type(value) in _HIDDEN_TYPES:
            raise AttributeError(refusal(type(value).__name__))
        return True


class Captured(int, metaclass=_CapturedMeta):
    """The pattern `Captured(p)` checks its subject, then matches `p` against it, as `int(p)` would."""


class _GuardedFormatter(string.Formatter):
    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, Any]:
        first, steps = _string.formatter_field_name_split(field_name)
        value = self.get_value(first, args, kwargs)
        for is_attribute, key in steps:
            value = get_attribute(value, checked_name(key)) if is_attribute else value[key]
        return value, first


_FORMATTER = _GuardedFormatter()


def _follows_attributes(template: str) -> bool:
    return "." in template and any(
        "." in (field or "") or _follows_attributes(spec or "")
        for _, field, spec, _ in _FORMATTER.parse(template)
    )


def _format(template: str, /, *args: object, **kwargs: object) -> str:
    exact = str.__str__(template)
    return (
        _FORMATTER.vformat(exact, args, kwargs)
        if _follows_attributes(exact)
        else exact.format(*args, **kwargs)
    )


def _format_map(template: str, values: Mapping[str, Any], /) -> str:
    exact = str.__str__(template)
    return _FORMATTER.vformat(exact, (), values) if _follows_attributes(exact) else exact.format_map(values)
