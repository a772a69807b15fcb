"""The builtins and modules that a cell sees. It never holds a real module."""

import builtins
import copy
import functools
import importlib
import json
import sys
import types
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from rlm_sandbox import catalog, classes, guards, syntax_trees, zones
from rlm_tools.results.plain import plain
from rlm_tools.tables.row import Row
from rlm_tools.tables.table import Table

# What the offered functions import on first use, which the kernel wall would no longer allow.
_CODECS = (
    "ascii cp1252 cp437 latin_1 raw_unicode_escape unicode_escape utf_16 utf_16_be utf_16_le utf_32 utf_8_sig"
)
_NEEDED_LATER = ["_strptime", "copyreg", "unicodedata", *(f"encodings.{codec}" for codec in _CODECS.split())]
_NO_DEFAULT = object()

FetchZone = Callable[[str], str | None]


class Facade:
    """Stands for a module. It has no constructor, with which a cell could give one special methods."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(_missing(self, name))

    def __repr__(self) -> str:
        return f"<module {self.__name__!r}>"


def _missing(facade: Facade, name: str) -> str:
    members = vars(facade)
    advice = catalog.INSTEAD.get(name) or f"It has: {', '.join(members.get('__all__', ()))}."
    return f"`{members.get('__name__')}` has no `{name}` here. {advice}"


def _getattr(target: object, name: str, default: object = _NO_DEFAULT, /) -> Any:
    try:
        return guards.get_attribute(target, guards.checked_name(name))
    except AttributeError:
        if default is _NO_DEFAULT:
            raise
        return default


def _hasattr(target: object, name: str, /) -> bool:
    absent = object()
    return _getattr(target, name, absent) is not absent


def _setattr(target: object, name: str, value: object, /) -> None:
    name = guards.checked_name(name)
    setattr(guards.writable(target, name), name, value)


def _delattr(target: object, name: str, /) -> None:
    name = guards.checked_name(name)
    delattr(guards.writable(target, name), name)


def _calling_frame() -> types.FrameType:
    """The innermost frame of a cell, never that of a library which was handed `locals` as a callback."""
    frame = sys._getframe()
    while not frame.f_code.co_filename.startswith(guards.CELL_FILE_PREFIX):
        assert frame.f_back
        frame = frame.f_back
    return frame


def _vars(target: object = _NO_DEFAULT, /) -> guards.Snapshot:
    if target is _NO_DEFAULT:
        return guards.Snapshot(_calling_frame().f_locals)
    return guards.own_variables(target)


def _dir(target: object = _NO_DEFAULT, /) -> list[str]:
    return sorted(_vars()) if target is _NO_DEFAULT else [name for name in dir(target) if name[:1] != "_"]


def _attrgetter(path: str, /, *paths: str) -> Callable[[object], object]:
    def follow(target: object, dotted: str) -> object:
        return functools.reduce(_getattr, dotted.split("."), target)

    if paths:
        return lambda target: tuple(follow(target, dotted) for dotted in (path, *paths))
    return lambda target: follow(target, path)


def _methodcaller(name: str, /, *args: object, **kwargs: object) -> Callable[[object], object]:
    return lambda target: _getattr(target, name)(*args, **kwargs)


def _wraps(wrapped: object) -> Callable[[object], object]:
    """Copies the name and the docstring only: the stock one copies any attribute that it is told to."""

    def label(wrapper: object) -> object:
        for name in ("__name__", "__qualname__", "__doc__"):
            if hasattr(wrapped, name):
                _setattr(wrapper, name, getattr(wrapped, name))
        return wrapper

    return label


def _deepcopy(value: object, /) -> object:
    """Takes no memo, in which a cell would find every private part of `value`."""
    return copy.deepcopy(value)


def _dumps(value: object, /, *, default: Callable[[Any], Any] | None = None, **options: Any) -> str:
    """Also takes rows, tables and the dates in them."""

    def convert(item: object) -> object:
        if isinstance(item, Row | Table) or (isinstance(item, date) and not default):
            return plain(item)
        return default(item) if default else json.JSONEncoder().default(item)

    return json.dumps(value, default=default if options.get("cls") else convert, **options)


_REPLACED: dict[str, dict[str, Any]] = {
    "ast": syntax_trees.MEMBERS,
    "copy": {"deepcopy": _deepcopy},
    "dataclasses": {"dataclass": classes.dataclass},
    "enum": classes.ENUMS,
    "functools": {"total_ordering": classes.total_ordering, "wraps": _wraps},
    "json": {"dumps": _dumps},
    "operator": {"attrgetter": _attrgetter, "methodcaller": _methodcaller},
}


def _build_facades(fetch_zone: FetchZone) -> dict[str, Facade]:
    replaced = _REPLACED | {"zoneinfo": {"ZoneInfo": zones.zone_class(fetch_zone)}}
    facades: dict[str, Facade] = {}
    for name in sorted(catalog.OFFERED, reverse=True):  # a package after its modules
        module = importlib.import_module(name)
        offered = catalog.OFFERED[name].split()
        if offered == ["*"]:
            offered = [member for member in getattr(module, "__all__", dir(module)) if member[0] != "_"]
        members = {member: getattr(module, member) for member in offered} | replaced.get(name, {})
        for child, facade in facades.items():
            if child.startswith(f"{name}."):
                members[child.removeprefix(f"{name}.")] = facade
        facades[name] = Facade()
        vars(facades[name]).update(members, __name__=name, __all__=sorted(members))
    return facades


class _Importer:
    def __init__(self, fetch_zone: FetchZone) -> None:
        for name in _NEEDED_LATER:
            importlib.import_module(name)
        self._facades = _build_facades(fetch_zone)

    def __call__(
        self, name: str, scope: object, local_scope: object, members: Sequence[str] | None, level: int
    ) -> Facade | None:
        if type(members) is list:
            # Not a statement but C code, such as strptime, which then takes the module from `sys.modules`.
            return None
        if level or name not in self._facades:
            advice = catalog.INSTEAD.get(name) or catalog.INSTEAD.get(name.partition(".")[0])
            offered = ", ".join(sorted(catalog.MODULES - {"__future__", "urllib"}))
            raise ModuleNotFoundError(f"`{name}` is not available here. {advice or f'Use: {offered}.'}")
        facade = self._facades[name if members else name.partition(".")[0]]
        for member in members or ():
            # Left to itself, the interpreter would look for a missing name among the real submodules.
            if member != "*" and member not in facade.__all__:
                raise ImportError(_missing(facade, member))
        return facade


class _Deferred:
    """A dotted name in a pattern."""

    def __init__(self, read: Callable[[], object]) -> None:
        self._read = read

    @property
    def value(self) -> object:
        return self._read()


def cell_builtins(fetch_zone: FetchZone) -> dict[str, Any]:
    """The builtins of a cell, and the guards that the policy makes it call. This imports all they need."""
    exceptions = {
        name: value
        for name, value in vars(builtins).items()
        if isinstance(value, type)
        and issubclass(value, BaseException)
        and not issubclass(value, BaseExceptionGroup)
    }
    return {
        **exceptions,
        **{name: getattr(builtins, name) for name in catalog.BUILTINS.split()},
        "delattr": _delattr,
        "dir": _dir,
        "exit": sys.exit,
        "getattr": _getattr,
        "globals": lambda: guards.Snapshot(_calling_frame().f_globals),
        "hasattr": _hasattr,
        "locals": lambda: _vars(),
        "quit": sys.exit,
        "setattr": _setattr,
        "type": guards.CellType,
        "vars": _vars,
        "__build_class__": classes.build_class,
        "__import__": _Importer(fetch_zone),
        "<captured>": guards.Captured,
        "<defer>": _Deferred,
        "<get>": guards.get_attribute,
        "<writable>": guards.writable,
    }
