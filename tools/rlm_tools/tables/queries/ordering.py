"""The order of text: versions by their parts, and figures among text by their size."""

import re
from typing import Any

from rlm_tools.tables.column_types.inference import numeric
from rlm_tools.tables.columns import Column, is_missing
from rlm_tools.values.cell_numbers import read_quantity


def text_key(text: object) -> str:
    """Text as it is compared: without regard to case or spacing."""
    return " ".join(str(text).casefold().split())


def natural(text: str) -> list[Any]:
    """A key under which 1.9 comes before 1.10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d{1,30})", text_key(text)))]


class Version(str):
    __slots__ = ()

    def __lt__(self, other: str) -> bool:
        return natural(self) < natural(other)

    def __gt__(self, other: str) -> bool:
        return natural(self) > natural(other)


def has_versions(column: Column) -> bool:
    """Whether it is text such as versions and clock times, which has an order but is no quantity."""
    texts = (value for value in column.values if value is not None)
    is_version = (isinstance(text, str) and re.fullmatch(r"v?\d+([.:]\d+)+\w*", text) for text in texts)
    return column.type == "text" and any(column.values) and all(is_version)


def rankable(column: Column) -> Column:
    """The column as numbers, dates or versions."""
    entries, codes = column.distinct()
    if has_versions(entries):
        return entries._replace(values=[value and Version(value) for value in entries.values]).spread(codes)
    return numeric(column) if column.type == "text" else column


def is_mostly_figures(column: Column) -> bool:
    """Whether at least half of a text column is figures."""
    some = [cell for cell in column.cells[:: len(column.cells) // 500 + 1] if not is_missing(cell)]
    if not some or has_versions(column.distinct()[0]):
        return False
    return 2 * sum(bool(read_quantity(cell)) for cell in some) >= len(some)
