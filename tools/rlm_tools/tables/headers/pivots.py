"""The header of a pivot table, as pandas writes it: its levels, and then a row that names the labels."""

from itertools import compress

from rlm_tools.tables.headers.kinds import Row, Rows, are_words, has_number
from rlm_tools.tables.headers.levels import MOST_LEVELS, repeats_in_each_group
from rlm_tools.tables.headers.names import are_unique


def find_label_names(rows: Rows, marked: int) -> int | None:
    """The position of the row that names the label columns and has nothing else, if this is a pivot table.

    The file marks the first `marked` rows as a header.
    """
    for at in range(2, min(MOST_LEVELS, len(rows) - 1)):
        names = list(filter(None, rows[at]))
        count = len(names)
        if 0 < count < len(rows[at]) - 1 and list(rows[at][:count]) == names and are_words(names):
            if at == marked - 1:
                return at
            # If a later row also has only labels, both are headings.
            is_heading = names[-1].endswith(":") or not all(any(row[count:]) for row in rows[at + 1 :])
            return at if not is_heading and _are_levels([row[count - 1 :] for row in rows[:at]]) else None
    return None


def _are_levels(rows: Rows) -> bool:
    """Each row is a level's name, if any, and then each of its groups over all their columns."""
    corners, (top, *lower) = [row[0] for row in rows], [row[1:] for row in rows]
    if not all(top) or (are_unique(top) and not _are_aggregates(rows)):
        return False
    # A name that is only in the top row, or is merged down from it, is an ordinary column's.
    if any(corners) and (not corners[-1] or corners.count(corners[-1]) > 1):
        return False
    # Figures, or a row under a whole row of names, may be a record. A level comes again in each group.
    return all(_is_repeated(row, top) for row in lower if corners[0] or has_number(row))


def _are_aggregates(rows: Rows) -> bool:
    """As "sum, max" are under "qty, price". Under a report's names stand years, or one unit."""
    return not any(row[0] for row in rows) and all(are_words(row) and are_unique(row[1:]) for row in rows)


def _is_repeated(level: Row, groups: Row) -> bool:
    """A column of totals has no name in the lower levels."""
    return repeats_in_each_group(list(filter(None, level)), list(compress(groups, level)))
