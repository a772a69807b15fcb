"""What the text tools' results share: fields by name or key, the methods of their text, short printing."""

from collections.abc import Sequence
from typing import Any, ClassVar

SHOWN_CHARS = 300
SHOWN_ITEMS = 20
_TEXT_METHODS = frozenset(
    {"count", "endswith", "find", "lower", "lstrip", "partition", "replace", "rpartition", "rsplit"}
    | {"rstrip", "split", "splitlines", "startswith", "strip", "upper"}
)


class Found:
    """A piece of the corpus. Models treat it as an object, a dict or a string, so all three work."""

    __slots__ = ()
    _fields: ClassVar[tuple[str, ...]]
    line_num: int
    source_line: int

    @property
    def text(self) -> str:
        raise NotImplementedError

    @property
    def line_nums(self) -> range:
        """The corpus lines that it covers."""
        return range(self.line_num, self.line_num + 1)

    def keys(self) -> tuple[str, ...]:
        return self._fields

    def get(self, key: str, default: object = None) -> Any:
        return self[key] if key in self._fields else default

    def __getitem__(self, key: object) -> Any:
        if isinstance(key, slice):
            return self.text[key]
        if type(key) is not str or key not in (*self._fields, "text"):
            raise KeyError(self._no_field(key))
        return getattr(self, key)

    def __getattr__(self, name: str) -> Any:
        if name not in _TEXT_METHODS:
            raise AttributeError(self._no_field(name))
        return getattr(self.text, name)

    def __contains__(self, part: object) -> bool:
        return str(part) in self.text

    def _no_field(self, name: object) -> str:
        return f"a {type(self).__name__} has no {name!r}. Use one of: .{', .'.join(self._fields)}"


def clip(text: str, around: int = 0, width: int = SHOWN_CHARS) -> str:
    """At most `width` characters near position `around`, with a mark wherever some are left out."""
    start = max(0, min(around - width // 3, len(text) - width))
    before = "…" if start > 0 else ""
    after = "…" if start + width < len(text) else ""
    return before + text[start : start + width] + after


def listing(items: Sequence[object], noun: str) -> str:
    """The true count, then the first items, one a line."""
    rows = [f"{len(items)} {noun}{'' if len(items) == 1 else 's'}", *map(repr, items[:SHOWN_ITEMS])]
    if len(items) > SHOWN_ITEMS:
        rows.append(f"... and {len(items) - SHOWN_ITEMS} more")
    return "\n".join(rows)
