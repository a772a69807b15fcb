"""A header of several rows, as merged cells and pivot tables leave it, gives one name a column."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.readers.grid import cell_kind, further_header_rows, heads_figures, units_note

Rows = Sequence[Sequence[str]]
_MOST_LEVELS = 4


class WholeHeader(NamedTuple):
    """`further` counts the header's rows after the first. `caption` is its text that is in no name."""

    names: list[str]
    further: int
    caption: str
    notes: list[str]


def whole_header(first: Sequence[str], below: Rows) -> WholeHeader:
    rows = [[cell.strip() for cell in row] for row in (first, *below)]
    names, height = _merged(rows) or _stacked(rows) or (list(first), 1)
    kept, notes = "\n".join(names), []
    dropped = dict.fromkeys(cell for row in rows[:height] for cell in row if cell not in kept)
    # A last row with only a label, under another labelled row, could also be a record without values.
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
    """Copy each head to all columns that it spans. It is written in only one, and not always the first."""
    if not any(below):
        return cells
    filled = [cell for cell in cells if cell]
    # A column of notes may stand before those that repeat.
    for skipped in (0,) if cells[0] else (0, 1):
        rest = below[skipped:]
        each = len(rest) // len(filled)
        if rest == rest[:each] * len(filled):
            return [""] * skipped + [cell for cell in filled for _ in range(each)]
    spread: Iterator[str] = accumulate(cells, lambda earlier, cell: cell or earlier)
    return list(spread)


def _merged(rows: Rows) -> tuple[list[str], int] | None:
    """The names and height of a two-row header whose merged cells were filled in with copies."""
    if len(rows) < 3 or len(rows[1]) < len(rows[0]):
        return None
    pairs = list(zip(rows[0], rows[1], strict=False))
    spanning = [at for at, (upper, lower) in enumerate(pairs) if upper == lower != ""]
    if not spanning or not _has_groups(pairs):
        return None
    # A filler, such as the "vs" between two teams, also stands twice, but goes on in the later rows.
    if any(row[at : at + 1] == [pairs[at][0]] for row in rows[2:] for at in spanning):
        return None
    return [upper if upper == lower else f"{upper} {lower}" for upper, lower in pairs], 2


def _has_groups(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether an upper name stands over several lower ones, as "Sales" does over "Q1" and "Q2"."""
    sizes = Counter(upper for upper, lower in pairs if lower not in ("", upper)).values()
    if max(sizes, default=0) < 2:
        return False
    # With a group of one, the lower row may be a record that repeats a name by chance. Only words are safe.
    return min(sizes) > 1 or all(cell_kind(lower) == "text" for _, lower in pairs)


def _stacked(rows: Rows) -> tuple[list[str], int] | None:
    """The names and height of a header that needs further rows to give each column a name of its own."""
    width = len(rows[0])
    if _are_unique(rows[0][1:]) or width < 3:
        return None
    heights = range(2, min(_MOST_LEVELS + 1, len(rows)))
    pivot_heights = [height for height in heights if _pivot_label_names(rows[:height], rows[height:])]
    for height in pivot_heights or heights:
        labels = _pivot_label_names(_sliced(rows[:height], 0, width), rows[height:])
        skipped = max(len(labels) - 1, 0)
        levels, body = _sliced(rows[:height], skipped, width), _sliced(rows[height:], skipped)
        if len(rows[height - 1]) < width or _is_record(levels, body, bool(labels)):
            return None
        if heads := _complete_heads(levels):
            corner = " ".join(row[0] for row in levels if row[0])
            return [*(labels or [corner]), *heads], height + bool(labels)
    return None


def _sliced(rows: Rows, start: int, end: int | None = None) -> Rows:
    return [row[start:end] for row in rows]


def _complete_heads(levels: Rows) -> list[str] | None:
    """The head of each column but the first, or None if these levels are not enough to name them all."""
    heads, _ = column_heads(levels)
    *uppers, lowest = _sliced(levels, 1)
    # A group's name that is centred over its columns would be spread to those of the next group.
    if _are_unique(lowest) and any(not row[0] and not all(row[1:]) for row in uppers):
        heads = list(lowest)
    # One name over all columns says what they hold, and joins each head. Over years it is only a caption.
    is_under_one_name = len(uppers) == 1 and len(set(uppers[0])) == 1
    if is_under_one_name and all(cell_kind(head[:4]) == "text" for head in heads):
        heads = [f"{uppers[0][0]} {head}".strip() for head in heads]
    is_under_caption = all(len(set(row) - {""}) < 2 for row in uppers)
    return heads if all(heads) and (is_under_caption or _are_unique(heads)) else None


def _are_unique(names: Sequence[str]) -> bool:
    return all(names) and len(set(names)) == len(names)


def _pivot_label_names(levels: Rows, body: Rows) -> list[str]:
    """The names of a pivot table's label columns, which have a row of their own under the levels."""
    first, *others = body
    names = list(filter(None, first))
    count = len(names)
    if not others or first[:count] != names:
        return []
    # A pivot table repeats each group over its columns, so that no level has a gap.
    if not all(row and all(row) for row in _sliced(levels, count)):
        return []
    is_heading = any(name.endswith(":") for name in names) or not all(map(any, _sliced(others, count)))
    return [] if is_heading or any(cell_kind(name) != "text" for name in names) else names


def _is_record(levels: Rows, body: Rows, is_pivot: bool) -> bool:
    """Whether the last of the levels may be data."""
    (corner, *uppers), (label, *lowers) = levels[0], levels[-1]
    filled = list(filter(None, lowers))
    if cell_kind(label) != "text" or not filled:
        return True
    if not label and all(map(_begins_with_year, filled)):
        return False
    groups = len(set(uppers) - {""})
    repeats = _repeats_in_each_group(filled, groups)
    if repeats and is_pivot:
        return False
    # One column without a name, among others that have theirs, makes no groups.
    if corner and 0 < uppers.count("") < groups:
        return True
    if label and not repeats and _can_stand_alone(corner, uppers, is_pivot):
        return True
    return _looks_like_data(levels[-1], body, years_are_data=not corner and not groups)


def _begins_with_year(cell: str) -> bool:
    return cell_kind(cell[:4]) == "year" and not cell[4:5].strip()


def _repeats_in_each_group(names: list[str], groups: int) -> bool:
    """Such as Q1, Q2, Q1, Q2 under two years."""
    return groups > 1 and len(set(names)) > 1 and names == names[: len(names) // groups] * groups


def _can_stand_alone(corner: str, names: Sequence[str], is_pivot: bool) -> bool:
    """Whether the top row could be the whole header, so that a labelled row under it is a record."""
    return any(names) if corner else all(names) and not is_pivot


def _looks_like_data(row: Sequence[str], body: Rows, years_are_data: bool) -> bool:
    """Whether `row` has a figure or a missing value, or too few words above columns of figures."""
    names = {at: cell for at, cell in enumerate(row[1:], 1) if cell}
    figure_kinds = ("number", "year") if years_are_data else ("number",)
    if any(cell_kind(name) in figure_kinds or is_missing(name) for name in names.values()):
        return True
    # One word above figures may be a record's, such as "free" among prices. So it takes two.
    figures = [each for each in body if "number" in map(cell_kind, each[1:])] or body
    heads = sum(heads_figures([name], _sliced(figures, at, at + 1)) for at, name in names.items())
    return heads < (2 if row[0] else min(2, len(names)))
