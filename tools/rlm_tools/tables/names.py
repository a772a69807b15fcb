"""The names of tables, columns and rows."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from rlm_tools.documents.source import Place
from rlm_tools.logs.entries import tidy


def loose(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def spelling_of(header: str) -> str:
    """A header without case, spaces and hyphens. Other signs stay, since "Sales %" is not "Sales"."""
    return re.sub(r"[\s_-]+", "", header.casefold())


def file_stem(source: str) -> str:
    return re.sub(r"(?i)\.(?:gz|bz2|xz|zstd?)$", "", PurePath(source).name).rsplit(".", 1)[0]


def sql_name(text: str) -> str:
    """A name that needs no quotes in a query."""
    name = re.sub(r"\W+", "_", text.lower()).strip("_")
    return name if name[:1].isalpha() else f"t_{name}"


def unique_names(header: Sequence[str]) -> list[str]:
    """Names that are neither empty nor repeated."""
    names: dict[str, str] = {}
    copies: Counter[str] = Counter()
    for number, cell in enumerate(header, 1):
        name = base = " ".join(tidy(cell).split()) or f"Column {number}"
        while name.casefold() in names:
            copies[base.casefold()] += 1
            name = f"{base} {copies[base.casefold()] + 1}"
        names[name.casefold()] = name
    return list(names.values())


def place_name(place: Place) -> str:
    """Where a row stands, as its user would look for it."""
    if place.row:
        return f"row {place.row} of {place.sheet}" if place.sheet else f"row {place.row}"
    return f"a row on page {place.page}" if place.page else f"line {place.line}"
