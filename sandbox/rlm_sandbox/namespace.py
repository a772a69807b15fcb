"""The variables of a run, and the names that cells cannot take away from it."""

import base64
import contextlib
import marshal
from collections.abc import Callable, Iterator, KeysView, Mapping
from typing import Any, NoReturn

from rlm_sandbox.guards import CELL_MODULE, is_special
from rlm_sandbox.policy import LAZY_NAMES, SHARED_NAMES
from rlm_sandbox.protocol import MAX_VALUE_BYTES
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.plain import plain
from rlm_tools.results.tool_use import Recorder, ToolUse

_NAMES_SHOWN = 20


class Documents(Mapping[str, str]):
    """The files by name. Each becomes a `str` when it is first read."""

    def __init__(self, corpus: Corpus) -> None:
        self._data = {source.name: source.data for source in corpus.sources}
        self._corpus = corpus
        self._texts: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        if name not in self._data:
            raise KeyError(f"{name!r} is not one of {self!r}")
        if len(self._corpus.sources) == 1:
            return self._corpus.text
        if name not in self._texts:
            self._texts[name] = self._data[name].decode()
        return self._texts[name]

    def __contains__(self, name: object) -> bool:
        return name in self._data

    def keys(self) -> KeysView[str]:
        return dict.fromkeys(self._data).keys()  # prints every name, as a dict's keys do

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def __repr__(self) -> str:
        more = f" and {len(self) - _NAMES_SHOWN:,} more" if len(self) > _NAMES_SHOWN else ""
        return f"<documents: {', '.join(list(self._data)[:_NAMES_SHOWN])}{more}>"


class _Unread:
    """Stands for `context` or `documents`. The policy passes each use of those names through `<read>`."""

    def __init__(self, name: str, load: Callable[[], object]) -> None:
        self.name = name
        self.load = load

    def __iadd__(self, other: object) -> NoReturn:
        raise TypeError(f"`{self.name}` cannot be changed. Put the new text in a variable of your own.")


class Namespace:
    """Reserved names live among the builtins, where a cell can shadow them but not replace them."""

    def __init__(
        self, builtins: dict[str, Any], corpus: Corpus, record: Recorder, memory: str | None
    ) -> None:
        self._builtins = builtins
        self._record = record
        self._read_in_cell: set[str] = set()
        self._saved_memory = base64.b64decode(memory) if memory else marshal.dumps([])
        self._memory: list[object] = marshal.loads(self._saved_memory)
        self.reserved: set[str] = set()
        self.variables: dict[str, Any] = {"__builtins__": builtins, "__name__": CELL_MODULE}
        documents = Documents(corpus)
        builtins.update({"<read>": self._read, "<callee>": self._callee})
        self.reserve(
            {
                "context": _Unread("context", lambda: corpus.text),
                "documents": _Unread("documents", lambda: documents),
                "memory": self._memory,
            }
        )

    def reserve(self, values: Mapping[str, object]) -> None:
        self._builtins.update(values)
        self.reserved.update(values)

    def release(self, names: list[str]) -> None:
        for name in names:
            del self._builtins[name]
            self.reserved.remove(name)

    def variable_names(self) -> list[str]:
        return [name for name in self.variables if name.isidentifier() and not is_special(name)]

    def all_names(self) -> list[str]:
        return [name for name in (*self.variables, *self._builtins) if name[0] not in "<_"]

    def look_up(self, name: str) -> object:
        if name == "memory":
            return self._memory
        if name not in self.variable_names():
            raise NameError(f"name {name!r} is not defined", name=name)
        return self.variables[name]

    def _read(self, value: object) -> object:
        if type(value) is not _Unread:
            return value
        if value.name not in self._read_in_cell:
            self._read_in_cell.add(value.name)
            self._record(ToolUse(value.name, "read the text directly", (), 0))
        return value.load()

    def _callee(self, value: object, name: str) -> object:
        return value if callable(value) else self._builtins.get(name, value)

    def restore(self) -> list[str]:
        """Undo a cell's rebinding of reserved names, with a note on each."""
        self._read_in_cell.clear()
        self.variables["__name__"] = CELL_MODULE
        notes = []
        for name in sorted(self.variables.keys() & self.reserved):
            if name in SHARED_NAMES and not callable(self.variables[name]):
                continue
            if self.variables.pop(name) is not self._builtins[name]:
                what = "the documents" if name in LAZY_NAMES else "the built-in one"
                notes.append(
                    f"`{name}` is reserved and means {what} again. Give your own value another name."
                )
        return notes

    def save_memory(self) -> str | None:
        """`memory` for the host to keep, or None if it is unchanged. This may run a cell's methods."""
        saved = marshal.dumps(_storable(self._memory))
        if saved == self._saved_memory:
            return None
        if len(saved) > MAX_VALUE_BYTES:
            raise ValueError(f"it is larger than {MAX_VALUE_BYTES // 2**20} MB")
        self._saved_memory = saved
        return base64.b64encode(saved).decode()


def _storable(item: Any) -> Any:
    """Builtin values are kept exactly; others as `FINAL` would give them, or else as text."""
    with contextlib.suppress(ValueError):
        marshal.dumps(item)
        return item
    if isinstance(item, dict):
        return {_storable(key): _storable(value) for key, value in item.items()}
    if isinstance(item, list | tuple):
        parts = [_storable(part) for part in item]
        return parts if isinstance(item, list) else tuple(parts)
    if not isinstance(item, Iterator):  # reading one would use it up
        with contextlib.suppress(TypeError, ValueError):
            return plain(item)
    return str.__str__(repr(item))
