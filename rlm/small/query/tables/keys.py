"""Which columns join tables: those that a database declares, or else those whose values and names fit."""

from collections.abc import Sequence
from typing import NamedTuple

from rlm.small.matching import YEARS, stems
from rlm.small.query.tables.sources import Field, TableSource, quoted

_CONTAINED_SHARE = 0.9
# Small whole numbers are among any other column's by chance.
_DISTINCTIVE_NUMBERS_FROM = 100
# A column that nothing else ties to a table has to use this share of the table's numbers.
_COVERED_SHARE = 0.6
# Two tables that each number this many rows are hardly of one length by chance.
_DISTINCTIVE_LENGTH = 20


class Key(NamedTuple):
    """`field` of `source` refers to `target_field`, which names one row of `target`."""

    source: TableSource
    field: Field
    target: TableSource
    target_field: Field

    def reversed(self) -> "Key":
        """The same join, seen from the other table."""
        return Key(self.target, self.target_field, self.source, self.field)

    def __str__(self) -> str:
        return (
            f"{quoted(self.source.name)}.{quoted(self.field.name)} = "
            f"{quoted(self.target.name)}.{quoted(self.target_field.name)}"
        )


def find_keys(sources: Sequence[TableSource]) -> list[Key]:
    if declared := _declared(sources):
        return declared
    targets = [(source, field) for source in sources for field in source.fields.values() if _is_unique(field)]
    keys: list[Key] = []
    for source in sources:
        for field in source.fields.values():
            options = [Key(source, field, *target) for target in targets if target[0] is not source]
            best = max(options, key=_strength, default=None)
            if best and _strength(best) and best.reversed() not in keys:
                keys.append(best)
    return [_followed(key, keys) for key in keys]


def _followed(key: Key, keys: Sequence[Key]) -> Key:
    """If the key's target column itself refers to a third table, the key to that table."""
    for onward in keys:
        if onward.field is key.target_field and onward.target is not key.source:
            return Key(key.source, key.field, onward.target, onward.target_field)
    return key


def guess_keys(sources: Sequence[TableSource], known: Sequence[Key]) -> list[Key]:
    """For tables that no chain of `known` keys joins: columns such as done_by, whose numbers alone fit."""
    groups = {source: {source} for source in sources}
    for key in known:
        joined = groups[key.source] | groups[key.target]
        groups |= dict.fromkeys(joined, joined)
    firsts = [(source, source.first_field) for source in sources if source.fields]
    targets = [(source, field) for source, field in firsts if field.type == "number" and _is_unique(field)]
    taken = {key.field for key in known}
    guesses: list[Key] = []
    for source in sources:
        for field in source.fields.values():
            options = [Key(source, field, *target) for target in targets if target[0] not in groups[source]]
            best = max(options, key=_coverage, default=None) if field not in taken else None
            if best and _coverage(best) >= _COVERED_SHARE and best.reversed() not in guesses:
                guesses.append(best)
    return guesses


def _coverage(key: Key) -> float:
    """The share of the target's numbers that the column uses. 0 if it has others."""
    own, theirs = key.field.sample.keys(), key.target_field.sample.keys()
    if key.field.type != "number" or len(own) < 3 or not own <= theirs or key.source.store.info.is_log:
        return 0
    if _is_unique(key.field) and not len(own) == len(theirs) >= _DISTINCTIVE_LENGTH:
        return 0
    return len(own) / len(theirs)


def _declared(sources: Sequence[TableSource]) -> list[Key]:
    fields = {
        (name.lower(), field.header.lower()): (source, field)
        for source in sources
        for name in (source.name, source.store.info.title)
        for field in source.fields.values()
    }
    return [
        Key(*fields[source.name, column.lower()], *fields[table.lower(), other.lower()])
        for source in sources
        for column, table, other in source.store.info.keys
        if {(source.name, column.lower()), (table.lower(), other.lower())} <= fields.keys()
    ]


def _is_unique(field: Field) -> bool:
    return field.type != "date" and len(field.sample) > 1 and max(field.sample.values()) == 1


def _may_identify(source: TableSource, field: Field) -> bool:
    """Whether its name or its place is that of the column which a table's rows are known by."""
    return field.name == "id" or field is source.first_field


def _strength(key: Key) -> float:
    """How likely it is to be a key, or 0 if it is none. The target's values are known to be unique."""
    _, field, target, target_field = key
    if field.type != target_field.type or not field.sample:
        return 0
    by_name = _strength_by_name(key)
    if not by_name and target_field is not target.first_field and field.type == "number":
        return 0
    contained = sum(value in target_field.values for value in field.sample) / len(field.sample)
    if contained < (0.5 if by_name else _CONTAINED_SHARE):
        return 0
    by_values = _has_distinctive_values(key)
    if not by_name and not by_values:
        return 0
    # order_item_id names order_items more fully than orders.
    named_words = len(set(stems(field.name)) & set(stems(target.name)))
    return by_name + by_values + (contained + named_words) / 10


def _strength_by_name(key: Key) -> int:
    """2 if the column is named after the target table, plus 1 if both columns have the same name."""
    source, field, target, target_field = key
    own, theirs = set(stems(field.name)), set(stems(target_field.name))
    is_to_id = _may_identify(target, target_field)
    is_own_id = _may_identify(source, field) and _is_unique(field)
    # order_item_id numbers the rows of order_items, though it names the orders too.
    names_own_table = is_own_id and own != theirs and set(stems(source.name)) <= own
    names_table = is_to_id and not names_own_table and bool(own & set(stems(target.name)))
    # Each table's own column may be called "id" or "code", and count from 1.
    same_name = own == theirs and (is_to_id or field.type == "text") and not (is_own_id and len(own) == 1)
    return 2 * names_table + same_name


def _has_distinctive_values(key: Key) -> bool:
    """Whether the column's values would hardly be among the target's by chance."""
    values = key.field.sample
    # A few years are by chance among ids that count from 2001.
    if len(values) < 2 or (all(value in YEARS for value in values) and _coverage(key) < _COVERED_SHARE):
        return False
    if key.field.type == "text" or min(values) >= _DISTINCTIVE_NUMBERS_FROM:
        return True
    return len(values) == len(key.target_field.sample) > _DISTINCTIVE_NUMBERS_FROM
