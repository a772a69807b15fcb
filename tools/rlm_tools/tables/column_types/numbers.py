"""Reading a column as numbers: with one decimal mark, one unit and one meaning for a letter."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from rlm_tools.tables.columns import Column, ColumnFormat, is_missing
from rlm_tools.tables.vectors import Coded
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.numbers import FoundNumber, Mark, decimal_mark
from rlm_tools.values.units import SIZES, as_size, on_one_scale

NumberReader = Callable[[str, Mark | None], FoundNumber | None]

_VOTERS = 5000
_LABEL_NAME = deferred_pattern(
    r"(?i)(?<![a-z])(?:version|ver|release|revision|section|clause|phone)(?![a-z])"
)
# A figure whose one mark may be either kind.
_OPEN_FIGURE = deferred_pattern(r"(?<![\d.,])[1-9]\d{0,2}([.,])(\d{3})(?![\d.,])")
_LETTERED = deferred_pattern(r"\d{1,3}([A-Z])")
_SIZE_LETTER = deferred_pattern(r"([\d.,]+)([GP])")
_SENTINELS = (-999999, -99999, -9999, -9999.9, -999, -999.9, -999.25, -99.99, -99.9, -99, -32768)
_SENTINELS += (999, 999.9, 9999, 9999.9, 99999, 999999, 32767, 65535)  # type: ignore[assignment]


def are_labels(name: str, filled: Sequence[str]) -> bool:
    """Whether reading the cells as numbers would lose or invent something: 0123, 1.10, 77E2, 3M beside 7A."""
    codes = []
    for cell in filled:
        if cell.isdigit():
            if (cell[0] == "0" and len(cell) > 2) or (
                len(cell) > 18 and (len(cell) > 19 or int(cell) >= 2**63)
            ):
                return True
        elif cell[-1].isdigit() and re.fullmatch(r"\d+[1-9][eE]\d+|0\d+[eE]\d+", cell):
            codes.append(cell)
    if codes and not any(re.fullmatch(r"-?\d*\.\d+[eE][-+]?\d+|-?\d+[eE][-+]\d+", cell) for cell in filled):
        return True  # a number would be written 7.7E3
    letters = {found[1] for cell in filled if (found := _LETTERED.fullmatch(cell))}
    if letters & set("KMBT") and not letters <= set("KMBTGP"):
        return True
    if _LABEL_NAME.search(name):
        return any(re.fullmatch(r"\d+\.\d*0|\d+(\.\d+){2,}|\+\d+", cell) for cell in filled)
    present = set(filled) if len(filled) < 200 else set()
    return any({f"{major}.{minor}" for minor in (1, 9, 10, 11)} <= present for major in range(10))


def as_numbers(cells: Sequence[str], form: ColumnFormat, read: NumberReader = read_number) -> Column:
    coded = Coded.of(cells)
    uses = count_uses(coded)
    filled = [cell for cell in uses if not is_missing(cell)]
    mark, notes = _mark([cell for cell in filled if cell not in form.stated], form, read)
    found = {cell: number for cell in filled if (number := read(cell, "." if cell in form.stated else mark))}
    notes += _read_letters(found, filled, mark) + _read_sides(found)
    values, unit, scale_notes = on_one_scale(list(found.values()), [uses[cell] for cell in found])
    numbers = dict(zip(found, values, strict=True))
    notes += scale_notes + _sentinel_note(numbers, uses) + unread_note(uses, numbers, "numbers")
    entries = list(map(numbers.get, coded.entries))
    return Column("number", entries, coded.entries, tuple(notes), unit).spread(coded.codes)


def count_uses(cells: Coded[str]) -> Counter[str]:
    uses: Counter[str] = Counter()
    for code, count in enumerate(cells.counts) if cells.counts else Counter(cells.codes).items():
        if count:
            uses[cells.entries[code]] += count
    return uses


def unread_note(uses: Mapping[str, int], read: Mapping[str, object], kind: str) -> list[str]:
    unread = [cell for cell in uses if cell not in read and not is_missing(cell)]
    if not unread:
        return []
    count, examples = sum(uses[cell] for cell in unread), ", ".join(repr(cell[:40]) for cell in unread[:3])
    if all(cell.startswith("=") for cell in unread):
        return [f"{count} formulas were never calculated and count as missing, such as {examples}"]
    return [f"{count} values are not {kind} and count as missing, such as {examples}"]


def shown_mark(cells: Iterable[str]) -> Mark | None:
    """The decimal mark of those cells that are numbers and allow only one."""
    return decimal_mark(cell for cell in cells if ("," in cell or "." in cell) and read_number(cell))


def _mark(filled: Sequence[str], form: ColumnFormat, read: NumberReader) -> tuple[Mark | None, list[str]]:
    """The column's own decimal mark, or else its neighbours', or else a guess with a note."""
    marked = [cell for cell in filled if "," in cell or "." in cell]
    voters = [cell for cell in marked[:: len(marked) // _VOTERS + 1] if read(cell, None)]
    votes = Counter(filter(None, (decimal_mark([cell]) for cell in voters)))
    unclear = [found for cell in voters if (found := _OPEN_FIGURE.search(cell))]
    mark = votes.most_common(1)[0][0] if votes else form.mark
    if len(votes) > 1 and unclear:
        return mark, [
            f"decimal points and commas both occur: in {unclear[0].string!r} the decimal mark is {mark!r}"
        ]
    if mark or not unclear:
        return mark, []
    written = unclear[0][1]
    # Whoever writes 3.000 for three would write 45.000 too, and not 45.
    parts_thousands = any(found[2].endswith("0") for found in unclear) and any(
        cell.lstrip("-").isdigit() and int(cell.lstrip("-")[:9]) for cell in filled if cell.isascii()
    )
    if not form.semicolons and not (parts_thousands and written == "."):
        return None, []
    if not form.semicolons:
        mark = "."
    elif parts_thousands:
        mark = "," if written == "." else "."
    else:
        mark = "," if written == "," or form.order == "dmy" else "."
    number = read(unclear[0].string, mark)
    other = "part thousands" if mark == written else "be a decimal one"
    return mark, [
        f"{unclear[0].string!r} is ambiguous: read as {number and number.value}, but its mark may {other}"
    ]


def _read_letters(found: dict[str, FoundNumber], filled: Sequence[str], mark: Mark | None) -> list[str]:
    """Settle in `found` whether the M of "3M" is a million or a megabyte. It may also be part of a code."""
    sizes = {cell: size for cell in filled if cell not in found and (size := _SIZE_LETTER.fullmatch(cell))}
    lettered = [
        cell for cell, number in found.items() if number.suffix in tuple("KMBT") and not number.currency
    ]
    if lettered and (sizes or any(n.unit in SIZES and n.unit != "B" for n in found.values())):
        found |= {cell: as_size(found[cell]) for cell in lettered}
        figures = {cell: number for cell, size in sizes.items() if (number := read_number(size[1], mark))}
        found |= {cell: number._replace(unit=cell[-1]) for cell, number in figures.items()}
    elif lettered and all(map(_LETTERED.fullmatch, lettered)):
        return [f"{lettered[0]!r} was read as {found[lettered[0]].value}, but may be a code"]
    return []


def _read_sides(found: dict[str, FoundNumber]) -> list[str]:
    """Give debits and credits their signs in `found`. A side that alone is marked is the negative one."""
    sides = {
        number.suffix if number.suffix in ("DR", "CR") else "" for number in found.values() if number.value
    }
    if len(sides) < 2:
        return []
    negative = "DR" if "DR" in sides else "CR"
    cells = [cell for cell, number in found.items() if number.suffix == negative]
    found |= {cell: found[cell]._replace(value=0 - abs(found[cell].value)) for cell in cells}
    return [f"amounts marked {negative}, such as {cells[0]!r}, were read as negative"]


def _sentinel_note(numbers: Mapping[str, float], uses: Mapping[str, int]) -> list[str]:
    """Instruments write a run of nines, far from every real reading, where they have none."""
    suspects = [cell for cell, number in numbers.items() if number in _SENTINELS]
    others = [abs(number) for number in numbers.values() if number not in _SENTINELS] if suspects else []
    for cell in suspects if len(others) > 1 else ():
        is_alone_below_zero = numbers[cell] < 0 and all(n >= 0 or n in _SENTINELS for n in numbers.values())
        if abs(numbers[cell]) > 5 * max(others) or is_alone_below_zero:
            return [f"{cell!r} ({uses[cell]} times) may stand for a missing value, but counts as a number"]
    return []
