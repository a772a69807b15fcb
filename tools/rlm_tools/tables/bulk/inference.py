"""Typing a column of very many different cells.

Cells that differ only in their digits have one shape. A few of each shape, its extremes among them, are read
by the rules for any column, and arithmetic on the digits gives the rest. Where it does not give what the
rules gave for those few, every cell of the shape is read by the rules.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rlm_tools.tables.bulk.arrays import group_codes
from rlm_tools.tables.bulk.numpy_arrays import as_array, as_numpy
from rlm_tools.tables.column_types.inference import read_column, text_column
from rlm_tools.tables.columns import Column, ColumnFormat, is_missing
from rlm_tools.tables.vectors import NO_MOMENT, Coded, Moments, Numbers, Texts, all_micros
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.dates import match_date

ZERO_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)
SMALLEST_SHAPE = 30
_BLOCK = 250_000
_PROBED_CELLS = 300
_CLOCK = re.compile(rb"(?<![0+-])0?0:(00)(?::(00)(?:[.,](0{1,9}))?)?(?![0:])")
_DECIMAL = re.compile(rb"-?0+\.0+(?:[eE][-+]?0{1,2})?")


class _Shape(NamedTuple):
    """`members` are entries of the column, and `chars` has a row of bytes for each."""

    text: bytes
    members: Any
    chars: Any

    def digits(self, start: int = 0, end: int | None = None) -> Any:
        """The digits in a span of each member, as one number."""
        number = np.zeros(len(self.members), np.int64)
        for at in range(len(self.text))[start:end]:
            if self.text[at] == ord("0"):
                number = number * 10 + (self.chars[:, at] - ord("0"))
        return number


class _Rule(NamedTuple):
    """A shape's `members` and the numbers that their digits spell. Those at `tried` are parsed in full."""

    members: Any
    inputs: Any
    tried: Any
    is_decimal: bool


def read_large_column(name: str, cells: Coded[str], form: ColumnFormat) -> Column:
    texts = cells.entries
    if not isinstance(texts, Texts):
        return read_column(name, _counted(texts, cells.codes), form)
    codes = as_numpy(cells.codes)
    if _is_plainly_text(texts, codes):
        return text_column(cells)
    stand_ins, shifts, rules = _plan(texts, np.flatnonzero(np.bincount(codes, minlength=len(texts))))
    while True:
        is_read = np.zeros(len(texts), bool)
        is_read[stand_ins] = True
        read, places = np.flatnonzero(is_read), np.cumsum(is_read, dtype=np.intc)[stand_ins] - 1
        few = read_column(name, _counted([texts[at] for at in read], as_array("i", places[codes])), form)
        if few.type == "text":
            return text_column(cells)
        entries, few_codes = few.distinct()
        if isinstance(few_codes, range):  # years were counted on, so that a cell's value depends on its row
            counted = Coded.of(few.values)
            micros = as_numpy(all_micros(counted.entries))[as_numpy(counted.codes)]
            return few._replace(values=Moments(_shifted(micros, shifts[codes])), cells=cells)
        values = _packed(entries)
        if values is None:
            return read_column(name, cells, form)
        values = values[places]
        failed = [rule for rule in rules if not _extend(rule, values)]
        if not failed:
            break
        rules = [rule for rule in rules if not any(rule is each for each in failed)]
        for rule in failed:
            stand_ins[rule.members] = rule.members
    if few.type == "number":
        return few._replace(values=Numbers(as_array("d", values)), cells=texts).spread(cells.codes)
    return few._replace(values=Moments(_shifted(values, shifts)), cells=texts).spread(cells.codes)


def _is_plainly_text(texts: Texts, codes: Any) -> bool:
    """Whether under half of a sample is numbers or dates. It is random, since rows may repeat in a cycle."""
    filled = codes[np.diff(np.asarray(texts.offsets))[codes] > 0]
    rows = Random(0).sample(range(len(filled)), min(len(filled), _PROBED_CELLS))
    probe = [cell for code in filled[rows] if not is_missing(cell := texts[code])]
    typed = sum(bool(read_number(cell) or match_date(cell)) for cell in probe)
    return len(probe) > 50 and 2 * typed < len(probe)


def _plan(texts: Texts, used: Any) -> tuple[Any, Any, list[_Rule]]:
    """For each entry, the one parsed in its place and the microseconds between them; then the rules."""
    stand_ins, shifts = np.full(len(texts), used[0], np.intc), np.zeros(len(texts), np.int64)
    stand_ins[used] = used
    rules = []
    for shape in _shapes(texts, used):
        if clock := _CLOCK.search(shape.text):
            _within_the_hour(shape, clock, stand_ins, shifts)
        elif rule := _rule(shape):
            rules.append(rule)
            stand_ins[rule.members] = rule.members[rule.tried[0]]
            stand_ins[rule.members[rule.tried]] = rule.members[rule.tried]
    return stand_ins, shifts, rules


def _counted(entries: Sequence[str], codes: Sequence[int]) -> Coded[str]:
    return Coded(entries, codes, np.bincount(as_numpy(codes)).tolist())


def _shifted(micros: Any, shifts: Any) -> Sequence[int]:
    packed: Sequence[int] = as_array("q", np.where(micros == NO_MOMENT, micros, micros + shifts))
    return packed


def _packed(entries: Column) -> Any:
    """The values as floats or microseconds. None for days, and for whole numbers that a float would round."""
    filled = [value for value in entries.values if value is not None]
    if entries.type == "date":
        are_times = all(isinstance(value, datetime) for value in filled)
        return np.asarray(all_micros(entries.values)) if are_times else None
    if any(isinstance(value, int) and abs(value) > 2**53 for value in filled):
        return None
    return np.array(entries.values, dtype=float)


def _shapes(texts: Texts, used: Any) -> Iterator[_Shape]:
    data, offsets = np.frombuffer(texts.data, np.uint8), np.asarray(texts.offsets)
    for first in range(0, len(texts), _BLOCK):
        starts = offsets[first : first + _BLOCK + 1].astype(np.int64)
        masked = texts.data[starts[0] : starts[-1]].translate(ZERO_DIGITS)
        buffers = [None, pa.py_buffer(starts - starts[0]), pa.py_buffer(masked)]
        keys = pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, buffers)
        inside = used[np.searchsorted(used, first) : np.searchsorted(used, first + _BLOCK)]
        codes = group_codes(keys)[0][inside - first]
        order = np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")
        counts = np.bincount(codes)
        for end, count in zip(np.cumsum(counts).tolist(), counts.tolist(), strict=True):
            if count >= SMALLEST_SHAPE:
                members = inside[order[end - count : end]]
                if 0 < len(text := keys[int(members[0]) - first].as_py()) <= 80:
                    windows = np.lib.stride_tricks.sliding_window_view(data, len(text))
                    yield _Shape(text, members, windows[offsets[members]])


def _as_keys(chars: Any) -> Any:
    """Each row of a matrix of bytes as an item of an Arrow array."""
    return pa.Array.from_buffers(pa.binary(chars.shape[1]), len(chars), [None, pa.py_buffer(chars)])


def _within_the_hour(shape: _Shape, clock: re.Match[bytes], stand_ins: Any, shifts: Any) -> None:
    """Times of one hour differ from the first of them by their minutes and seconds."""
    minutes, seconds = shape.digits(*clock.span(1)), shape.digits(*clock.span(2))  # 0 if there are none
    micros = (minutes * 60 + seconds) * 10**6
    if clock[3]:
        kept = min(len(clock[3]), 6)
        micros += shape.digits(clock.start(3), clock.start(3) + kept) * 10 ** (6 - kept)
    valid = (minutes < 60) & (seconds < 60)
    hours, members, micros = shape.chars[valid], shape.members[valid], micros[valid]
    hours[:, clock.start(1) : clock.end()] = 0
    codes, firsts = group_codes(_as_keys(hours))
    stand_ins[members], shifts[members] = members[firsts][codes], micros - micros[firsts][codes]


def _rule(shape: _Shape) -> _Rule | None:
    runs = [run.span() for run in re.finditer(rb"0+", shape.text)]
    is_decimal = bool(_DECIMAL.fullmatch(shape.text)) and shape.text.count(b"0") > 15
    if is_decimal:
        plain = _as_keys(shape.chars)
        inputs = pc.cast(plain.cast(pa.string()), pa.float64()).to_numpy()
    elif runs and shape.text.count(b"0") <= 18:
        inputs = shape.digits()
    else:
        return None
    parts = [inputs, *(shape.digits(start, min(end, start + 18)) for start, end in runs if len(runs) > 1)]
    extremes = [int(pick(part)) for part in parts for pick in (np.argmax, np.argmin)]
    spread = np.linspace(0, len(inputs) - 1, 6, dtype=int).tolist()
    return _Rule(shape.members, inputs, np.array(list(dict.fromkeys(extremes + spread))), is_decimal)


def _extend(rule: _Rule, values: Any) -> bool:
    """Fill in the values of a shape's members, if one factor turns digits into the values of those tried."""
    known, largest = values[rule.members[rule.tried]], int(abs(rule.inputs[rule.tried[0]]))
    is_number = values.dtype.kind == "f"
    if (np.isnan(known) if is_number else known == NO_MOMENT).any():
        return bool(is_number and np.isnan(known).all())
    result = rule.inputs
    if not rule.is_decimal:
        factor = Fraction(repr(known[0].item())) / (largest or 1)
        if largest * abs(factor.numerator) >= 2 ** (53 if is_number else 63) or factor.denominator >= 2**53:
            return False
        result = rule.inputs * factor.numerator
        result = result / factor.denominator if is_number else result // factor.denominator
    if not np.array_equal(result[rule.tried], known):
        return False
    values[rule.members] = result
    return True
