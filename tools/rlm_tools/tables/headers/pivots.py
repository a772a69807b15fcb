"""The header of a pivot table, as pandas writes it: its levels, and then a row that names the labels."""

from rlm_tools.tables.headers.kinds import Rows, are_words, has_number
from rlm_tools.tables.headers.levels import MOST_LEVELS, repeats_in_each_group
from rlm_tools.tables.headers.names import are_unique


def find_label_names(rows: Rows) -> int | None:
    """The position of the row that names the label columns and has nothing else, if this is a pivot table."""
    for at in range(2, min(MOST_LEVELS, len(rows) - 1)):
        names = list(filter(None, rows[at]))
        count = len(names)
        if 0 < count < len(rows[at]) - 1 and list(rows[at][:count]) == names and are_words(names):
            # If a later row also has only labels, both are headings.
            is_heading = names[-1].endswith(":") or not all(any(row[count:]) for row in rows[at + 1 :])
            return at if not is_heading and _are_levels([row[count - 1 :] for row in rows[:at]]) else None
    return None


def _are_levels(rows: Rows) -> bool:
    """Each row is a level's name, if any, and then each of its groups over all their columns."""
    corners, (top, *lower) = [row[0] for row in rows], [row[1:] for row in rows]
    if not all(map(all, (top, *lower))) or are_unique(top):
        return False
    # A name that is only in the top row, or is merged down from it, is an ordinary column's.
    if any(corners) and (not corners[-1] or corners.count(corners[-1]) > 1):
        return False
    # Figures, or a row under a whole row of names, may be a record. A level comes again in each group.
    return all(repeats_in_each_group(row, top) for row in lower if corners[0] or has_number(row))
