"""One name for each column, from a header of several rows."""

from collections.abc import Collection
from itertools import pairwise

from rlm_tools.tables.headers.kinds import Row, Rows, cell_kind


def are_unique(names: Row) -> bool:
    return all(names) and len(set(names)) == len(names)


def full_names(levels: Rows, merged: Collection[int] = ()) -> list[str]:
    """Every level goes into the names. Those in `merged` already have each group over all its columns."""
    names = list(levels[-1])
    for at in reversed(range(len(levels) - 1)):
        level = levels[at] if at in merged else _spread(levels[at], names)
        names = [_joined(upper, lower) for upper, lower in zip(level, names, strict=True)]
    return names


def short_names(levels: Rows) -> list[str]:
    """Leaves out an upper level that tells no columns apart, such as "Year ended" over years."""
    *uppers, lowest = levels
    if len(uppers) == 1 and _says_what_all_hold(uppers[0], lowest):
        return full_names(levels)
    kept = [[row[0], *[""] * len(row[1:])] if _is_caption(row, lowest) else row for row in uppers]
    return full_names([*kept, lowest])


def left_out(levels: Rows, names: Row) -> list[str]:
    """The texts of the levels that are in no name."""
    kept = " \n ".join(["", *names, ""])
    return list(dict.fromkeys(cell for row in levels for cell in row if cell and f" {cell} " not in kept))


def _says_what_all_hold(upper: Row, lowest: Row) -> bool:
    """As "Fee, Fee" does over "min, max"."""
    return len(set(upper[1:])) == 1 and all(cell_kind(name[:4]) == "text" for name in lowest[1:])


def _is_caption(upper: Row, lowest: Row) -> bool:
    groups, names = upper[1:], lowest[1:]
    if len(groups) < 2 or not all(names) or lowest[0] in names:
        return False
    # A group that is centred over its columns does not show where they begin.
    is_centred = not groups[0] and not all(groups[1:])
    return len(set(groups) - {""}) == 1 or (is_centred and are_unique(names))


def _joined(upper: str, lower: str) -> str:
    if not upper.strip("-–—") or lower == upper or lower.startswith(f"{upper} "):
        return lower
    return f"{upper} {lower}" if lower.strip("-–—") else upper


def are_evenly_spaced(level: Row, least: int = 2) -> bool:
    """Whether it has at `least` so many names, each typed over the first of equally many columns."""
    starts = [at for at, cell in enumerate(level) if cell]
    if starts[:2] == [0, 1]:  # The first is then the name of the labels.
        del starts[0]
    steps = {later - earlier for earlier, later in pairwise([*starts, len(level)])}
    return len(starts) >= least and len(steps) == 1 and steps != {1}


def _spread(level: Row, below: Row) -> Row:
    """Copy each group's name to all its columns. It is written in only one, and not always the first."""
    if not (groups := list(filter(None, level[1:]))):
        return level
    # A column of notes may stand before the columns that repeat, and one of totals after them.
    for skipped in (1,) if level[1] else (1, 2):
        each = len(below[skipped:]) // len(groups)
        end = skipped + each * len(groups)
        repeated = list(below[skipped:end])
        is_repeated = len(groups) > 1 and all(repeated) and repeated == repeated[:each] * len(groups)
        if is_repeated and not any(level[end:]):
            return [*level[:skipped], *(group for group in groups for _ in range(each)), *level[end:]]
    # Over names that are complete, a word may as well be the first line of one name.
    are_complete = are_unique(below[1:]) and below[0] not in below[1:]
    if are_complete and not are_evenly_spaced(level):
        return level
    spread, group = [], ""
    for upper, lower in zip(level, below, strict=True):
        spread.append(upper or (group if lower else ""))
        group = spread[-1] if lower else ""
    return spread
