"""Reading a column as numbers: with one decimal mark, one unit and one meaning for a letter."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from string import ascii_letters

from rlm_tools.tables.columns import FRACTION, Column, ColumnFormat, Note, is_missing
from rlm_tools.tables.vectors import Coded, even_sample
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.numbers import FoundNumber, Mark, decimal_mark, scaled
from rlm_tools.values.units import SIZES, as_size, on_one_scale, unit_of

NumberReader = Callable[[str, Mark | None], FoundNumber | None]

_VOTERS = 5000
_LABEL_NAME = deferred_pattern(
    r"(?i)(?<![a-z])(?:version|ver|release|revision|section|clause|phone)(?![a-z])"
)
# A figure such as 1,234, whose mark may be a decimal mark or a thousands separator.
_AMBIGUOUS_FIGURE = deferred_pattern(r"(?<![\d.,])[1-9]\d{0,2}([.,])(\d{3})(?![\d.,])")
_LEADING_ZERO = deferred_pattern(r"'?0\d\d+")
# As a number, 77E2 would be written 7.7E3.
_CODE_WITH_E = deferred_pattern(r"\d+[1-9][eE]\d+|0\d+[eE]\d+")
_SCIENTIFIC = deferred_pattern(r"-?\d*\.\d+[eE][-+]?\d+|-?\d+[eE][-+]\d+")
_LETTERED = deferred_pattern(r"\d{1,3}([A-Z])")
_SIZE_LETTER = deferred_pattern(r"([\d.,]+)([GP])")
_SENTINELS = {-999999, -99999, -9999, -9999.9, -999, -999.9, -999.25, -99.99, -99.9, -99, -32768}
_SENTINELS |= {999, 999.9, 9999, 9999.9, 99999, 999999, 32767, 65535}


def are_labels(name: str, filled: Sequence[str]) -> bool:
    """Whether reading the cells as numbers would lose or invent something: 0123, 1.10, 77E2, 3M beside 7A."""
    if any(map(_LEADING_ZERO.fullmatch, filled)):
        return True
    return _have_letter_codes(filled) or _are_versions(name, filled)


def _have_letter_codes(filled: Sequence[str]) -> bool:
    if any(map(_CODE_WITH_E.fullmatch, filled)) and not any(map(_SCIENTIFIC.fullmatch, filled)):
        return True
    letters = {found[1] for found in map(_LETTERED.fullmatch, filled) if found}
    return bool(letters & set("KMBT")) and not letters <= set("KMBTGP")


def _are_versions(name: str, filled: Sequence[str]) -> bool:
    if _LABEL_NAME.search(name):
        return any(re.fullmatch(r"\d{1,3}\.\d*0|\d+\.\d+0|\d+(\.\d+){2,}|\+\d+", cell) for cell in filled)
    present = set(filled) if len(filled) < 200 else set()
    return any({f"{major}.{minor}" for minor in (1, 9, 10, 11)} <= present for major in range(10))


def as_numbers(cells: Sequence[str], form: ColumnFormat, read: NumberReader = read_number) -> Column:
    coded = Coded.of(cells)
    uses = count_uses(coded)
    filled = [cell for cell in uses if not is_missing(cell)]
    mark, notes = _mark([cell for cell in filled if cell not in form.stated], form, read)
    found = {cell: number for cell in filled if (number := read(cell, "." if cell in form.stated else mark))}
    notes += _read_letters(found, filled, mark) + _sign_debits_and_credits(found)
    has_fractions = form.is_sheet and _read_percentages(found)
    values, unit, scale_notes = on_one_scale(list(found.values()), [uses[cell] for cell in found])
    notes += map(Note, scale_notes)
    if unit is None and any(map(unit_of, found.values())):  # the last note says that they were not converted
        notes[-1] = notes[-1]._replace(topic="units")
    numbers = dict(zip(found, values, strict=True))
    notes += _sentinel_note(numbers)
    entries = list(map(numbers.get, coded.entries))
    column = Column("number", entries, coded.entries, tuple(notes), FRACTION if has_fractions else unit)
    return column.spread(coded.codes)


def count_uses(cells: Coded[str]) -> Counter[str]:
    uses: Counter[str] = Counter()
    for code, count in enumerate(cells.counts) if cells.counts else Counter(cells.codes).items():
        if count:
            uses[cells.entries[code]] += count
    return uses


def shown_mark(cells: Iterable[str]) -> Mark | None:
    """The decimal mark of those cells that are numbers and allow only one."""
    return decimal_mark(cell for cell in cells if ("," in cell or "." in cell) and read_number(cell))


def _mark(filled: Sequence[str], form: ColumnFormat, read: NumberReader) -> tuple[Mark | None, list[Note]]:
    """The column's own decimal mark, or else its neighbours', or else a guess with a note."""
    voters = _marked_figures(filled, read)
    # Letters before a number are its currency.
    votes = Counter(filter(None, (decimal_mark([cell.lstrip(ascii_letters)]) for cell in voters)))
    unclear = list(filter(None, map(_AMBIGUOUS_FIGURE.search, voters)))
    mark = votes.most_common(1)[0][0] if votes else form.mark
    if len(votes) > 1 and unclear:
        taken = f"in {unclear[0].string!r} the decimal mark is {mark!r}"
        return mark, [Note(f"decimal points and commas both occur: {taken}")]
    if mark or not unclear:
        return mark, []
    if not (mark := _guessed_mark(unclear, filled, form)):
        return None, []
    cell, written = unclear[0].string, unclear[0][1]
    number = read(cell, mark)
    other = "part thousands" if mark == written else "be a decimal one"
    text = f"{cell!r} is ambiguous: read as {number and number.value}, but its mark may {other}"
    return mark, [Note(text, "ambiguous")]


def _marked_figures(cells: Sequence[str], read: NumberReader) -> list[str]:
    """An even sample of the numbers that are written with a point or a comma."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    return [cell for cell in even_sample(marked, _VOTERS) if read(cell, None)]


def _guessed_mark(unclear: Sequence[re.Match[str]], filled: Sequence[str], form: ColumnFormat) -> Mark | None:
    """For figures such as 3.000, where no other shows the decimal mark. None if nothing raises a doubt."""
    written = unclear[0][1]
    # Whoever writes 3.000 for three would write 45.000 too, and not 45.
    has_whole = any(re.fullmatch(r"-*0*[1-9][0-9]*", cell) for cell in filled)
    separates_thousands = has_whole and any(found[2].endswith("0") for found in unclear)
    if not form.semicolons:
        return "." if separates_thousands and written == "." else None
    if separates_thousands:
        return "," if written == "." else "."
    return "," if written == "," or form.order == "dmy" else "."


def _read_letters(found: dict[str, FoundNumber], filled: Sequence[str], mark: Mark | None) -> list[Note]:
    """Settle in `found` whether the M of "3M" is a million or a megabyte. It may also be part of a code."""
    lettered = [cell for cell, n in found.items() if n.suffix in ("K", "M", "B", "T") and not n.currency]
    if not lettered:
        return []
    sizes = [size for cell in filled if cell not in found and (size := _SIZE_LETTER.fullmatch(cell))]
    if sizes or any(map(_is_size, found.values())):
        for cell in lettered:
            found[cell] = as_size(found[cell])
        for size in sizes:
            if number := read_number(size[1], mark):
                found[size.string] = number._replace(unit=size[2])
    elif all(map(_LETTERED.fullmatch, lettered)):
        return [Note(f"{lettered[0]!r} was read as {found[lettered[0]].value}, but may be a code")]
    return []


def _is_size(number: FoundNumber) -> bool:
    return number.unit in SIZES and number.unit != "B"  # which may also mean billions


def _read_percentages(found: dict[str, FoundNumber]) -> bool:
    """A sheet shows as 7.5% what it holds, and computes with, as 0.075. Settle that in `found`."""
    percentages = {cell: number for cell, number in found.items() if number.unit == "%"}
    for cell, number in percentages.items():
        found[cell] = number._replace(value=scaled(number.value, 1, 100), unit=None)
    return bool(percentages)


def _sign_debits_and_credits(found: dict[str, FoundNumber]) -> list[Note]:
    """Give debits and credits their signs in `found`. If only one side is marked, it is the negative."""
    sides = {each.suffix if each.suffix in ("DR", "CR") else "" for each in found.values() if each.value}
    if len(sides) < 2:
        return []
    negative = "DR" if "DR" in sides else "CR"
    cells = [cell for cell, number in found.items() if number.suffix == negative]
    found |= {cell: found[cell]._replace(value=0 - abs(found[cell].value)) for cell in cells}
    return [Note(f"amounts marked {negative}, such as {cells[0]!r}, were read as negative")]


def _sentinel_note(numbers: Mapping[str, float]) -> list[Note]:
    """A note on values such as -9999, which instruments write for a missing reading, if they are outliers."""
    suspects = {cell: number for cell, number in numbers.items() if number in _SENTINELS}
    others = [number for number in numbers.values() if number not in _SENTINELS] if suspects else []
    if len(others) < 2:
        return []
    least, largest = min(others), max(map(abs, others))
    cells = frozenset(cell for cell, n in suspects.items() if abs(n) > 5 * largest or n < 0 <= least)
    return [Note("may stand for a missing value, but counts as a number", cells=cells)] if cells else []
