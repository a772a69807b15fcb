"""Where a value came from: what was read on the way to it, and what the model typed into it."""

import ast
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

# A "value" may be a default that never applied, so it counts only if it shows in the answer.
# A "term" was added and a "factor" multiplied. "data" was parsed or summed as if it had been read.
# A "label" is a key or a bound, and enters no sum.
Role = Literal["value", "label", "term", "factor", "data"]


class Typed(NamedTuple):
    """A constant that the model wrote."""

    value: float | str
    role: Role

    @property
    def is_operand(self) -> bool:
        return self.role in ("term", "factor", "data")


class Site(NamedTuple):
    """A piece of code that read the files or worked on what was read, in step number `step`."""

    step: int
    node: ast.AST


@dataclass(frozen=True)
class Origin:
    """`read` says that the files flow into the value. With `sites` but no `read`, they only fed a test.

    `guessed` marks what came from nowhere: a random number, or a model that was shown nothing.
    `divides` says that the value is a ratio of some kind.
    """

    read: bool = False
    guessed: bool = False
    typed: frozenset[Typed] = frozenset()
    sites: frozenset[Site] = frozenset()
    divides: bool = False

    @property
    def operands(self) -> set[Typed]:
        """The typed constants that went into arithmetic."""
        return {item for item in self.typed if item.is_operand}

    def __or__(self, other: "Origin") -> "Origin":
        return Origin(
            self.read or other.read,
            self.guessed or other.guessed,
            self.typed | other.typed,
            self.sites | other.sites,
            self.divides or other.divides,
        )

    def at(self, site: Site) -> "Origin":
        """This origin with `site` added, unless it has nothing to do with the files."""
        return replace(self, sites=self.sites | {site}) if self.sites else self

    def as_role(self, role: Role, text_too: bool = False) -> "Origin":
        """Give `role` to the typed numbers that are still plain values, and with `text_too` to texts."""
        typed = (
            item._replace(role=role)
            if item.role == "value" and (text_too or not isinstance(item.value, str))
            else item
            for item in self.typed
        )
        return replace(self, typed=frozenset(typed))

    def as_parameter(self) -> "Origin":
        """The origin when used as a pattern, an index or a threshold, which only selects data.

        The 1.5 of `x > 1.5 * spread` stays, since it is part of a formula. The 5 of `line_num + 5` does not.
        """
        if not self.sites:
            return Origin()
        return replace(self, typed=frozenset(item for item in self.typed if item.role in ("factor", "data")))

    def as_condition(self) -> "Origin":
        """The origin when used as the test of a branch. A test of typed figures alone keeps its operands."""
        if self.sites:
            return replace(self.as_parameter(), read=False, guessed=False)
        return replace(self, typed=frozenset(self.operands))


def union(*origins: Origin) -> Origin:
    merged = Origin()
    for origin in origins:
        merged |= origin
    return merged
