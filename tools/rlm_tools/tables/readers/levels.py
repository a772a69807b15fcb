"""A header of several rows, as merged cells and pivot tables leave it, gives one name a column."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.readers.grid import cell_kind, further_header_rows, heads_figures, units_note

Rows = Sequence[Sequence[str]]
_MOST_LEVELS = 4


class WholeHeader(NamedTuple):
    """`further` rows under the first belong to it. `caption` is what it says of all columns."""

    names: list[str]
    further: int
    caption: str
    notes: list[str]


def whole_header(first: Sequence[str], below: Rows) -> WholeHeader:
    rows = [[cell.strip() for cell in row] for row in (first, *below)]
    names, height = _merged(rows) or _stacked(rows) or (list(first), 1)
    kept, notes = "\n".join(names), []
    dropped = dict.fromkeys(cell for row in rows[:height] for cell in row if cell not in kept)
    # Under a row with a label, it could also be a record that lacks all its values.
    if height > 2 and rows[height - 2][0] and not any(rows[height - 1][1:]):
        notes.append(f'"{names[0]}" stands alone under the header, and is taken for the first column\'s name')
    if len(names) > 1 and (units := further_header_rows(rows[height:])):
        notes.append(units_note(rows[height : height + units]))
        height += units
    return WholeHeader(names, height - 1, " ".join(dropped), notes)


def column_heads(levels: Rows) -> tuple[list[str], list[str]]:
    """The head of each column but the first, and what the header says of the whole table."""
    width = max(map(len, levels), default=1) - 1
    remarks = [cells[0] for cells in levels if cells[0]]
    heads = [""] * width
    for _, *cells in reversed(levels):
        filled = [cell for cell in cells if cell]
        if len(set(filled)) == 1 and width > 1:
            remarks.insert(0, filled[0])
        elif filled:
            spread = _spread([*cells, *[""] * (width - len(cells))], heads)
            heads = [f"{upper} {lower}".strip() for upper, lower in zip(spread, heads, strict=True)]
    return heads, remarks


def _spread(cells: list[str], below: list[str]) -> list[str]:
    """A head over several columns stands in only one of them, and not always in the first."""
    if not any(below):
        return cells
    filled = [cell for cell in cells if cell]
    # A column of notes may stand before those that repeat.
    for skipped in (0,) if cells[0] else (0, 1):
        rest = below[skipped:]
        each = len(rest) // len(filled)
        if rest == rest[:each] * len(filled):
            return [""] * skipped + [cell for cell in filled for _ in range(each)]
    return list(accumulate(cells, lambda earlier, cell: cell or earlier))


def _merged(rows: Rows) -> tuple[list[str], int] | None:
    """Where merged cells were filled in, a name that spans both rows stands twice."""
    if len(rows) < 3 or len(rows[1]) < len(rows[0]):
        return None
    pairs = list(zip(rows[0], rows[1], strict=False))
    spanning = [at for at, (upper, lower) in enumerate(pairs) if upper == lower != ""]
    groups = Counter(upper for upper, lower in pairs if lower not in ("", upper))
    if not spanning or not groups or max(groups.values()) < 2:
        return None
    # Beside a name that merely stands twice, a record may repeat one by chance.
    if min(groups.values()) < 2 and any(cell_kind(lower) != "text" for _, lower in pairs):
        return None
    # A mark such as the "vs" between two teams comes again in the further rows.
    if any(row[at] == pairs[at][0] for row in rows[2:] for at in spanning if at < len(row)):
        return None
    return [upper if upper == lower else f"{upper} {lower}" for upper, lower in pairs], 2


def _stacked(rows: Rows) -> tuple[list[str], int] | None:
    """While columns lack a name of their own, the next row may tell them apart."""
    width = len(rows[0])
    if _tells_apart(rows[0][1:]) or width < 3:
        return None
    heights = range(2, min(_MOST_LEVELS + 1, len(rows)))
    for height in [each for each in heights if _names_of_labels(rows[:each], rows[each:])] or heights:
        levels, body = [row[:width] for row in rows[:height]], rows[height:]
        labels = _names_of_labels(levels, body)
        skipped = max(len(labels) - 1, 0)
        levels = [row[skipped:] for row in levels]
        if len(rows[height - 1]) < width or _is_record(levels, [row[skipped:] for row in body], bool(labels)):
            return None
        heads, _ = column_heads(levels)
        # A group that stands over the middle of its columns would give its name to the next one's.
        if _tells_apart(levels[-1][1:]) and any(not row[1] and not all(row[2:]) for row in levels[:-1]):
            heads = list(levels[-1][1:])
        # A name that is repeated, unlike a caption over years, says what its columns hold.
        if (
            height == 2
            and len(set(levels[0][1:])) == 1
            and all(cell_kind(head[:4]) == "text" for head in heads)
        ):
            heads = [f"{levels[0][1]} {head}".strip() for head in heads]
        is_under_caption = all(len(set(row[1:]) - {""}) < 2 for row in levels[:-1])
        if _tells_apart(heads) or (all(heads) and is_under_caption):
            corner = " ".join(row[0] for row in levels if row[0])
            return [*(labels or [corner]), *heads], height + bool(labels)
    return None


def _tells_apart(names: Sequence[str]) -> bool:
    return all(names) and len(set(names)) == len(names)


def _names_of_labels(levels: Rows, body: Rows) -> list[str]:
    """A pivot table repeats each group over its columns, and names the rows' labels in a row of their own."""
    first, *others = body
    names = [cell for cell in first if cell]
    count = len(names)
    if not others or first[:count] != names or not all(row[count:] and all(row[count:]) for row in levels):
        return []
    is_heading = any(name.endswith(":") for name in names) or not all(any(row[count:]) for row in others)
    return [] if is_heading or any(cell_kind(name) != "text" for name in names) else names


def _is_record(levels: Rows, body: Rows, is_pivot: bool) -> bool:
    """Whether the last of the levels may be data."""
    (corner, *uppers), (label, *lowers) = levels[0], levels[-1]
    filled = [cell for cell in lowers if cell]
    if cell_kind(label) != "text" or not filled:
        return True
    if not label and all(cell_kind(cell[:4]) == "year" and not cell[4:5].strip() for cell in filled):
        return False
    groups = len(set(uppers) - {""})
    recur = groups > 1 and len(set(filled)) > 1 and filled == filled[: len(filled) // groups] * groups
    if recur and is_pivot:
        return False
    # One column without a name, among others that have theirs, makes no groups.
    if corner and 0 < uppers.count("") < groups:
        return True
    # Under a header that has names, a label begins a record.
    if label and groups and (corner or all(uppers)) and not recur and (corner or not is_pivot):
        return True
    figure_kinds = ("number",) if corner or groups else ("number", "year")
    if any(cell_kind(cell) in figure_kinds or is_missing(cell) for cell in filled):
        return True
    # One word above figures may be a record's, such as "free" among prices. So it takes two.
    figures = [row for row in body if any(cell_kind(cell) == "number" for cell in row[1:])] or body
    named = sum(
        heads_figures([name], [row[at : at + 1] for row in figures])
        for at, name in enumerate(lowers, 1)
        if name
    )
    return named < (2 if label else min(2, len(filled)))
