"""Which rows above and below a row of names belong to the header too."""

from collections.abc import Collection

from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.headers.kinds import (
    Row,
    Rows,
    cell_kind,
    comes_again,
    filled,
    has_number,
    heads_figures,
    heads_of_figures,
    holds_no_words,
    records_among,
)
from rlm_tools.tables.headers.names import are_evenly_spaced, are_unique, short_names

MOST_LEVELS = 5
# A lone cell with more characters is a title, and not the first line of the name below it.
_NAME_CHARS = 20


def count_levels(rows: Rows, least: int, merged: Collection[int]) -> int:
    """How many of the first rows it takes to name the columns. Those in `merged` have merged cells."""
    height = least
    while height < min(MOST_LEVELS, len(rows) - 1):
        if not _is_level(rows[:height], rows[height], rows[height + 1 :], height - 1 in merged):
            break
        height += 1
    return height


def _is_level(levels: Rows, row: Row, body: Rows, is_under_merged: bool) -> bool:
    """Whether `row` is no record, and gives a name to columns that lack one of their own."""
    if not (_may_be_names(row, body) and _lacks_names(levels, body)):
        return False
    above, names = levels[-1], list(filter(None, row[1:]))
    if repeats_in_each_group(names, above[1:]) or (is_under_merged and _divides(above, row, body)):
        return True
    heads = set(heads_of_figures(row, records_among(body)))
    has_label = row[0] not in ("", above[0])
    if _continues_a_name(above, row) and _tells_apart(levels, row):
        return not has_label or bool(heads)
    if not has_label:
        return all(map(_begins_with_year, names)) or len(heads) >= min(2, len(names))
    # One word above figures may be a record's, such as "free" among prices. So it takes two.
    return len(heads) > 1 and _heads_all(row, body) and (0 in heads or _is_caption(above))


def _may_be_names(row: Row, body: Rows) -> bool:
    names = list(filter(None, row[1:]))
    if not names or cell_kind(row[0]) != "text" or has_number(row) or any(map(is_missing, names)):
        return False
    records = records_among(body)
    return heads_figures(row, records) or not comes_again(row, records)


def _is_caption(row: Row) -> bool:
    if row[0]:
        return 2 * filled(row) <= len(row)
    return any(row) and not all(row[1:])


def fills_the_corner(names: Row, row: Row, body: Rows) -> bool:
    """Whether `row` may be a second line of the names, or their units, with the name of the labels too."""
    return bool(row[0]) and not names[0] and _may_be_names(row, body) and _heads_all(row, body)


def _lacks_names(levels: Rows, body: Rows) -> bool:
    """Whether a column with values has no name of its own. That of the rows' labels needs none."""
    names = short_names(levels)
    used = [name for at, name in enumerate(names) if (name or at) and any(row[at] for row in body)]
    return not are_unique(used)


def _heads_all(row: Row, body: Rows) -> bool:
    """Whether it has a word over each column of figures, and there is such a column."""
    records = records_among(body)
    figures = [at for at in range(len(row)) if holds_no_words(records, at)]
    return bool(figures) and figures == list(heads_of_figures(row, records))


def _tells_apart(levels: Rows, row: Row) -> bool:
    return len(set(short_names([*levels, row]))) > len(set(short_names(levels)))


def _continues_a_name(above: Row, row: Row) -> bool:
    """Whether a name stands in both rows, as a merged cell leaves it."""
    return any(name and name == lower for name, lower in zip(above, row, strict=True))


def _divides(above: Row, row: Row, body: Rows) -> bool:
    """Whether `row` has several names under one merged cell. A name may also span a flag and a country."""
    parts = [at for at in range(1, len(row)) if above[at] and above[at] == above[at - 1]]
    divided = [at for at in parts if row[at] and row[at - 1] and row[at] != row[at - 1]]
    has_own_label = bool(row[0] and above[0]) and row[0] != above[0]
    if not divided or not has_own_label:
        return bool(divided)
    # As "Name" does under both "Child" and "Guardian".
    needs_groups = _has_repeats(row) and all(above.count(name) > 1 for name in above)
    return needs_groups or any(at in divided for at in heads_of_figures(row, body))


def _begins_with_year(cell: str) -> bool:
    return cell_kind(cell[:4]) == "year" and not cell[4:5].strip()


def repeats_in_each_group(names: Row, above: Row) -> bool:
    """Such as Q1, Q2, Q1, Q2 under two years."""
    groups = len(set(above) - {""})
    return groups > 1 and len(set(names)) > 1 and list(names) == list(names[: len(names) // groups]) * groups


def count_groups_above(rows: Rows, at: int, merged: Collection[int], takes_all: bool) -> int:
    """How many rows above the names in row `at` name groups of columns, and are no titles or remarks.

    Unless it `takes_all`, only those count that are needed to name the columns.
    """
    top = at
    while top > 0 and at - top < MOST_LEVELS:
        above = rows[top - 1]
        is_needed = at not in merged and _completes(above, rows[top : at + 1])
        is_remark = has_number(above) or any(cell.endswith(":") for cell in above)
        if top - 1 not in merged and (is_remark or not (is_needed or (takes_all and _may_be_groups(above)))):
            break
        top -= 1
    return at - top


def _completes(above: Row, levels: Rows) -> bool:
    """Whether `above` may tell like names apart, or has the labels' missing name beside its groups."""
    names = short_names(levels)
    # Over a single row of names, it may as well be a title.
    names_labels = len(levels) > 1 and bool(above[0]) and not names[0] and are_evenly_spaced(above, least=1)
    return filled(above) > 1 and (names_labels or _has_repeats(names))


def _has_repeats(names: Row) -> bool:
    return not are_unique(list(filter(None, names)))


def _may_be_groups(row: Row) -> bool:
    if "date" in map(cell_kind, row):
        return False
    if row[0]:
        return are_evenly_spaced(row)
    return filled(row) > 1 or len("".join(row)) <= _NAME_CHARS
