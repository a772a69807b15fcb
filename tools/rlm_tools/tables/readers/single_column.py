"""A text file of one value a line, such as a list of readings or of addresses."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.headers.kinds import heads_figures
from rlm_tools.tables.readers.cells import ReadPass, Record
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, Parsed, RowReader
from rlm_tools.tables.store import Store, TableInfo
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.dates import match_date

_SUFFIXES = ("", ".txt", ".dat", ".data", ".lst", ".list")


def _is_value(line: str) -> bool:
    """A figure, a date, or a code, or a name of up to three words."""
    is_phrase = " " in line and not line.istitle()
    return bool(
        (not is_phrase and re.fullmatch(r"\w[^\s=|]{0,80}(?<![.:,;])|(?:[^\W_][\w'’-]* ){1,2}[\w'’-]+", line))
        or read_number(line)
        or match_date(line)
    )


def _header(lines: list[str]) -> str | None:
    """The column's name, "" if the first line is a value too, and None if these lines are no column."""
    top, *below = lines or [""]
    values = list(filter(None, below))
    if not top or len(values) < max(2, 0.8 * len(below)) or not all(map(_is_value, values)):
        return None
    # Among words a header cannot be told from a value, and to count it does less harm than to lose a row.
    if heads_figures([top], [[value] for value in values]) and not read_number(top):
        return top
    return "" if _is_value(top) else None


def single_column_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    source, (first, last) = corpus.sources[index], corpus.span(index)
    if PurePath(source.name).suffix.lower() not in _SUFFIXES:
        return
    if (header := _header([line.strip() for _, line in corpus.sample(50, index)])) is None:
        return
    name, start = (header, first + 1) if header else ("Column 1", first)

    def read(reading: ReadPass) -> Iterator[Record]:
        return ((n, {name: line}) for n, line in corpus.numbered(start, last) if line.strip())

    def read_sample(reading: ReadPass) -> Iterator[Record]:
        return ((n, {name: line}) for n, line in corpus.sample(SAMPLE_ROWS, index) if n >= start)

    info = TableInfo("", "", source.name, first, len(source.data))
    yield Parsed(corpus, info, RowReader([name], read, read_sample))
