"""Column names for the variable parts of log messages. The same thing gets the same name in every message."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from rlm_tools.logs.shapes import TAIL, Shape, is_variable
from rlm_tools.logs.tokens import (
    NUMBER,
    PORT,
    STATUSES,
    TOKEN,
    headline,
    key_of,
    kind_of,
    last_word,
    value_of,
)
from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.units import family_of

# What often stands beside a value in a message, but cannot name a column in SQL.
_RESERVED_NAMES = frozenset(
    """add case check commit default delete drop group index insert join limit order select set table
    transaction update values""".split()  # noqa: SIM905
)
RESERVED = _RESERVED_NAMES | frozenset(
    """after all and as at before between by else exists for from in into is not null of on or over then to
    using via when where with""".split()  # noqa: SIM905
)
# For these, the kind makes a better column name than a word that happens to stand before the value.
_SELF_NAMING_KINDS = ("ip", "mac", "email", "url", "path", "version")
_PREFIX = deferred_pattern(r"([A-Za-z]{2,})[-_](?=-?\d)")
_UNIT = deferred_pattern(r"(?<=\d)[^\W\d]+$")
# Two labels for the same values may be roles, such as sender and recipient. More are likely just verbs.
_MAX_ROLES = 2
# These columns of every log repeat its message, whatever a key of that name holds.
COPIES_OF_MESSAGE = ("line", "template")


@dataclass(eq=False)
class Slot:
    """A variable token of a shape. `label` comes from the words beside it, and `key` from `key=value`."""

    shape: Shape
    at: int
    label: str
    key: str
    kind: str
    values: set[str] = field(default_factory=set)
    is_constant: bool = False

    @cached_property
    def prefix(self) -> str:
        """What all its values begin with, as SKU-17 and SKU-4 do."""
        found = {start[1].lower() if (start := _PREFIX.match(value)) else "" for value in self.values}
        return found.pop() if len(found) == 1 else ""


def slots_of(shape: Shape, tokens: list[str], message: str) -> Iterator[Slot]:
    gaps = TOKEN.split(headline(message))
    for at in (at for at, masked in enumerate(shape) if is_variable(masked)):
        kind = "detail" if shape[at] == TAIL else kind_of(value_of(tokens[at]))
        if key := key_of(tokens[at]):
            yield Slot(shape, at, re.sub(r"\W", "_", key), key, kind)
        elif shape[at] == TAIL:
            yield Slot(shape, at, "", "", kind)
        else:
            yield Slot(shape, at, _label(shape, tokens, at, gaps), "", kind)


def _label(shape: Shape, tokens: list[str], at: int, gaps: list[str]) -> str:
    """A name such as took_ms for the 5 of "took 5 ms". `gaps` has the text between the tokens."""
    token, value = tokens[at], value_of(tokens[at])
    if token in STATUSES:
        return "status"
    if at and PORT.match(token) and kind_of(value_of(tokens[at - 1])) == "ip":
        return "port"
    before = _label_before(shape, at, gaps[at])
    after = _label_after(shape, at, gaps[at + 1]) if NUMBER.fullmatch(token) else ""
    if before in _RESERVED_NAMES:
        # In "order 17 failed", the word before tells what 17 is. In "after 17 tries", the one behind does.
        return f"{before}_{kind_of(value)}"
    words = [word for word in (before, after) if word and word not in RESERVED]
    return "_".join(words) or _attached_unit(value)


def _label_before(shape: Shape, at: int, gap: str) -> str:
    if at and shape[at - 1] in (":", "="):
        return _word(shape, at - 2)
    is_cut_off = shape[at - 1].endswith((",", ";", ".")) or gap[:1].strip()  # by punctuation or a bracket
    return "" if is_cut_off else _word(shape, at - 1)


def _label_after(shape: Shape, at: int, gap: str) -> str:
    """The word after a number. Past a bracket only a unit counts, as in "[5] ms"."""
    word = _word(shape, at + 1)
    return word if gap == " " or (gap == "] " and family_of([word])) else ""


def _attached_unit(value: str) -> str:
    unit = _UNIT.search(value)
    return unit[0].lower() if unit and kind_of(value) == "number" else ""


def _word(shape: Shape, at: int) -> str:
    return last_word(shape[at]) if 0 <= at < len(shape) and not is_variable(shape[at]) else ""


def group_slots(slots: Iterable[Slot]) -> list[list[Slot]]:
    """The slots that hold one thing: they have one label or prefix, or mostly the same values."""
    groups: list[list[Slot]] = []
    values: list[set[str]] = []
    for slot in sorted(slots, key=lambda each: (not each.label, -len(each.values))):
        for group, known in zip(groups, values, strict=True):
            if _belongs(slot, group, known):
                group.append(slot)
                known.update(slot.values)
                break
        else:
            groups.append([slot])
            values.append(set(slot.values))
    return groups


def _belongs(slot: Slot, group: list[Slot], values: set[str]) -> bool:
    if any(each.shape == slot.shape for each in group):
        return False
    if slot.label and any(each.label == slot.label for each in group):
        return slot.kind == group[0].kind or {slot.kind, group[0].kind}.isdisjoint(_SELF_NAMING_KINDS)
    # Shared values do not merge `key=value` fields, nor numbers, which may be equal by chance.
    if slot.key or "number" in (slot.kind, group[0].kind) or all(each.key for each in group):
        return False
    return slot.prefix == group[0].prefix != "" or 2 * len(slot.values & values) > len(slot.values)


def part_columns(groups: Iterable[list[Slot]], fields: Mapping[str, str]) -> dict[Shape, dict[str, int]]:
    """The places of each shape's parts, by name. `fields` are the log's own columns, by their lower case."""
    columns: dict[Shape, dict[str, int]] = {}
    named = [(slot, name, group) for group in groups for slot, name in _names_in(group).items()]
    # "user=ann" and "login by user ann" share a column, so such a key does not get its own.
    in_sentences = {name for slot, name, _ in named if not slot.key and slot.kind != "number"}
    for slot, name, group in sorted(named, key=lambda entry: entry[0].at):
        own, kind = columns.setdefault(slot.shape, {}), group[0].kind
        is_field = (
            slot.key not in ("", *COPIES_OF_MESSAGE) and fields.get(slot.key.lower(), slot.key) == slot.key
        )
        if is_field and name not in in_sentences:
            own.setdefault(slot.key, slot.at)
        elif not _is_fixed_word(group):
            own[free_name(_qualified(name, slot, own, fields).lower(), kind, fields, own)] = slot.at
    return columns


def _is_fixed_word(group: list[Slot]) -> bool:
    """Whether it is a word such as "ssh2", which has a digit and yet never varies."""
    return all(each.kind == "name" and each.is_constant and not each.label for each in group)


def _qualified(name: str, slot: Slot, used: Collection[str], fields: Collection[str]) -> str:
    """A name that is taken gets the word before it, as to_ip and cache_size do."""
    before = ""
    if name in used:
        before = _word(slot.shape, slot.at - 1)
    elif name in fields and slot.kind == "number":
        before = _word(slot.shape, slot.at - 2)
    return f"{before}_{name}" if before else name


def _names_in(group: list[Slot]) -> dict[Slot, str]:
    """A name for each slot: its own label if that is a key or a role, or else the group's name."""
    labels = Counter(slot.label for slot in group if slot.label)
    # For "added SKU-17" and "no stock of SKU-4", "sku" is a better name than a label that is used once.
    if group[0].prefix and len(group) > 1 and max(labels.values(), default=0) == 1:
        labels.clear()
    roles = set(labels) if len(labels) <= _MAX_ROLES else set()
    shared = _group_name(group, labels)
    return {slot: slot.label if slot.key or slot.label in roles else shared for slot in group}


def _group_name(group: list[Slot], labels: Counter[str]) -> str:
    kind = usual_kind(slot.kind for slot in group)
    if labels and kind not in _SELF_NAMING_KINDS:
        label, uses = labels.most_common(1)[0]
        if len(labels) <= _MAX_ROLES or 2 * uses > labels.total():
            return label
    return group[0].prefix or kind


def usual_kind(kinds: Iterable[str]) -> str:
    return Counter(kinds).most_common(1)[0][0]


def free_name(name: str, kind: str, fields: Collection[str], used: Collection[str]) -> str:
    """`fields` are the log's own columns, and `used` the names of the message's other parts."""
    if name in fields or name in RESERVED:
        name = "value" if name == kind else f"{name}_{kind}"
    base, copy = name, 1
    while name in used or name in fields:
        copy += 1
        name = f"{base}_{copy}"
    return name
