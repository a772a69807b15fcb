"""Where a value came from: what was read on the way to it, and what the model typed into it."""

import ast
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

# A "value" may be a default that never applied, so it counts only if it shows in the answer.
# A "term" was added or parsed, and a "factor" multiplied: both always count.
# A "label" is a key or a bound, and enters no sum.
Role = Literal["value", "label", "term", "factor"]


class Typed(NamedTuple):
    """A constant that the model wrote in cell number `cell`."""

    value: float | str
    role: Role
    cell: int


class Site(NamedTuple):
    """A piece of code that read the files or worked on what was read, in step number `step`."""

    step: int
    node: ast.AST


@dataclass(frozen=True)
class Origin:
    """`read` says that the files flow into the value; with `sites` alone, they only decided on it.

    `guessed` marks what came from nowhere: a random number, or a model that was shown nothing.
    """

    read: bool = False
    guessed: bool = False
    typed: frozenset[Typed] = frozenset()
    sites: frozenset[Site] = frozenset()

    def __or__(self, other: "Origin") -> "Origin":
        return Origin(
            self.read or other.read,
            self.guessed or other.guessed,
            self.typed | other.typed,
            self.sites | other.sites,
        )

    def at(self, site: Site) -> "Origin":
        """After one more piece of code has worked on it."""
        return replace(self, sites=self.sites | {site}) if self.sites else self

    def as_role(self, role: Role, text_too: bool = False) -> "Origin":
        """After arithmetic or, with `text_too`, parsing: a typed value no longer shows in the result."""
        typed = (
            item._replace(role=role)
            if item.role == "value" and (text_too or not isinstance(item.value, str))
            else item
            for item in self.typed
        )
        return replace(self, typed=frozenset(typed))

    def as_parameter(self) -> "Origin":
        """As a pattern, an index or a threshold, which selects data and is none itself."""
        if not self.sites:
            return Origin()
        return replace(self, typed=frozenset(item for item in self.typed if item.role in ("term", "factor")))

    def as_condition(self) -> "Origin":
        """As the test that decides whether other code runs. A test of typed figures alone keeps them."""
        if self.sites:
            return Origin(sites=self.sites)
        return replace(self, typed=frozenset(item for item in self.typed if item.role == "term"))


def union(*origins: Origin) -> Origin:
    merged = Origin()
    for origin in origins:
        merged |= origin
    return merged
