"""Matching lines, as `grep` and `fuzzy_search` give them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self, overload

import regex

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import SHOWN_CHARS, Found, clip, listing
from rlm_tools.text.outline import Outline


class Line(Found, str):
    """A line and its place. It is a string too, so `re` and `join` take it, but it prints clipped."""

    _fields: ClassVar[tuple[str, ...]] = ("line", "line_num", "source", "source_line", "section")
    _corpus: Corpus
    _outline: Outline

    @classmethod
    def _at(cls, corpus: Corpus, outline: Outline, line_num: int) -> Self:
        line = cls(corpus.line(line_num))
        line._corpus, line._outline, line.line_num = corpus, outline, line_num
        return line

    @property
    def line(self) -> str:
        return str.__str__(self)

    @property
    def text(self) -> str:
        return self.line

    @property
    def source(self) -> str:
        return self._corpus.source_at(self.line_num).name

    @property
    def source_line(self) -> int:  # type: ignore[override]
        """The line within its own file. `line_num` runs on over all files."""
        return self._corpus.place(self.line_num).line

    @property
    def section(self) -> str | None:
        """The nearest heading above or, in source code, the enclosing class or function."""
        return self._outline.title_at(self.line_num)

    def __eq__(self, other: object) -> bool:
        # Equal text on two lines is two hits, or a set of hits would count too few.
        return self.line_num == other.line_num if isinstance(other, Line) else self.line == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return str.__hash__(self)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __str__(self) -> str:
        return self.line if len(self) <= SHOWN_CHARS else clip(self.line, self._focus())

    def __format__(self, spec: str) -> str:
        # An f-string may be building a prompt, which needs the whole line.
        return format(self.line, spec)

    def __repr__(self) -> str:
        return f"{self._corpus.label(self.line_num)}: {self!s}"

    def _focus(self) -> int:
        return 0


class Hit(Line):
    """A line that a pattern matches. `match`, `groups` and `index` are those of its first match."""

    _fields = ("match", "line", "line_num", "index", "groups", "source", "source_line", "section")
    _pattern: regex.Pattern[str]
    _margin = 0

    @property
    def match(self) -> str:
        return self._found.group() if self._found else ""

    @property
    def groups(self) -> tuple[str | None, ...]:
        return self._found.groups() if self._found else ()

    @property
    def index(self) -> int:  # type: ignore[override]
        """Where the match starts in `context`."""
        return self._corpus.char_offset(self.line_num) + self._focus()

    @property
    def context(self) -> str:
        """The line, with as many lines before and after it as `grep` was asked for."""
        around = self._around()
        return "\n".join(self._corpus.lines(around.start, around.stop - 1))

    def group(self, which: int | str = 0) -> str | None:
        return self._found.group(which) if self._found else None

    @cached_property
    def _found(self) -> regex.Match[str] | None:
        return self._pattern.search(self.line)

    def _focus(self) -> int:
        return self._found.start() if self._found else 0

    def _around(self) -> range:
        first, last = self._corpus.span(self._corpus.source_index(self.line_num))
        return range(max(first, self.line_num - self._margin), min(last, self.line_num + self._margin) + 1)

    def __getitem__(self, key: object) -> Any:
        return self.context if key == "context" else super().__getitem__(key)

    def __repr__(self) -> str:
        # As in grep's own output, a dash marks a line that is only context.
        return "\n".join(
            Line.__repr__(self)
            if n == self.line_num
            else f"{self._corpus.label(n)}- {clip(self._corpus.line(n))}"
            for n in self._around()
        )


class FuzzyHit(Line):
    """A line that is like a query. `match` is the part most like it."""

    _fields = ("match", "line", "line_num", "score", "source", "source_line", "section")
    score: float
    _span: slice

    @property
    def match(self) -> str:
        return self.line[self._span]

    def __repr__(self) -> str:
        return f"score {self.score:g}, {super().__repr__()}"

    def _focus(self) -> int:
        return int(self._span.start)


class Hits(Sequence[Hit]):
    """All matching lines in order. A hit is built only when it is looked at."""

    def __init__(
        self,
        corpus: Corpus,
        outline: Outline,
        pattern: regex.Pattern[str],
        line_nums: Sequence[int],
        margin: int,
    ):
        self._corpus = corpus
        self._outline = outline
        self._pattern = pattern
        self._line_nums = line_nums
        self._margin = margin

    @property
    def line_nums(self) -> list[int]:
        return list(self._line_nums)

    def __len__(self) -> int:
        return len(self._line_nums)

    def __iter__(self) -> Iterator[Hit]:
        return map(self._hit, self._line_nums)

    @overload
    def __getitem__(self, at: int) -> Hit: ...
    @overload
    def __getitem__(self, at: slice) -> "Hits": ...
    def __getitem__(self, at: int | slice) -> "Hit | Hits":
        if isinstance(at, slice):
            return Hits(self._corpus, self._outline, self._pattern, self._line_nums[at], self._margin)
        if not isinstance(at, int):
            raise TypeError(f"grep gives a list of hits. Write hits[0][{at!r}] or [h[{at!r}] for h in hits]")
        if not -len(self) <= at < len(self):
            raise IndexError(f"there is no hit {at}: grep found {len(self)}")
        return self._hit(self._line_nums[at])

    def __getattr__(self, name: str) -> object:
        advice = "list(hits) or len(hits)"
        if name in Hit._fields:
            advice = f"hits[0].{name} or [h.{name} for h in hits]"
        raise AttributeError(f"grep gives a fixed list of hits, which has no {name!r}. Write {advice}")

    def __add__(self, other: Iterable[Hit]) -> list[Hit]:
        return [*self, *other]

    def __radd__(self, other: Iterable[Hit]) -> list[Hit]:
        return [*other, *self]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hits | list) and len(self) == len(other) and list(self) == list(other)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return listing(self, "hit")

    def _hit(self, line_num: int) -> Hit:
        hit = Hit._at(self._corpus, self._outline, line_num)
        hit._pattern, hit._margin = self._pattern, self._margin
        return hit
