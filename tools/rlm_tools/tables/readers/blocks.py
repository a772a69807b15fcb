"""Finding the tables of a delimited file that holds several, one below another."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.headers.kinds import Rows, are_words, cell_kind, filled, heads_figures, padded
from rlm_tools.tables.headers.stacked import COLUMNS_COMPARED, begins_table
from rlm_tools.tables.headers.start import ROWS_COMPARED
from rlm_tools.tables.readers.data_rows import NumberedRow
from rlm_tools.tables.readers.dialects import Dialect

# A further table is found if it begins within this many lines.
SEARCHED_LINES = 5000
_MOST_BLOCKS = 50
_FEW_SETTINGS, _MOST_SETTINGS = 10, 100


class TableLines(NamedTuple):
    """A table's lines. `preamble` are the rows of a summary above it, which is no table of its own."""

    first: int
    last: int
    preamble: Sequence[NumberedRow] = ()


@dataclass
class _Block:
    """Rows that belong together: any `titles`, which have one cell each, and the rest."""

    titles: list[NumberedRow]
    rows: list[NumberedRow]

    @property
    def first_line(self) -> int:
        return (self.titles or self.rows)[0][0]

    @property
    def top(self) -> Rows:
        return [[cell.strip() for cell in cells[:COLUMNS_COMPARED]] for _, cells in self.rows[:ROWS_COMPARED]]

    @property
    def has_names_over_figures(self) -> bool:
        first, *below = self.top
        return heads_figures(first, below)


def table_spans(corpus: Corpus, first: int, last: int, dialect: Dialect) -> list[TableLines]:
    lines = corpus.lines(first, min(last, first + SEARCHED_LINES))
    if all(line.strip(f"{dialect.separator} ") for line in lines):
        return [TableLines(first, last)]
    runs = groupby(dialect.rows(lines, first), key=lambda row: filled(row[1]) > 0)
    tables = _tables([list(rows) for is_filled, rows in runs if is_filled][:_MOST_BLOCKS])
    preamble: list[NumberedRow] = []
    while len(tables) > 1 and _is_preamble(*tables[:2]):
        above = tables.pop(0)
        preamble += above.titles + above.rows
    starts = [tables[0].first_line if preamble else first, *(table.first_line for table in tables[1:])]
    ends = [*(start - 1 for start in starts[1:]), last]
    return [TableLines(starts[0], ends[0], preamble), *map(TableLines, starts[1:], ends[1:])]


def _tables(runs: list[list[NumberedRow]]) -> list[_Block]:
    """Joins the runs of rows between empty ones, as far as they are one table."""
    tables: list[_Block] = []
    titles: list[NumberedRow] = []
    for rows in runs:
        at = next((at for at, (_, cells) in enumerate(rows) if filled(cells) > 1), len(rows))
        titles += rows[:at]
        if at == len(rows):
            continue
        block, titles = _Block(titles, rows[at:]), []
        if not tables or _starts_another(block, tables[-1]):
            tables.append(block)
        else:
            tables[-1].rows += block.titles + block.rows
    return tables


def _starts_another(block: _Block, table: _Block) -> bool:
    # One row above is a part of the header, or a remark that the search for the header passes over.
    if len(table.rows) == 1:
        return False
    own = block.top
    rows = padded([*own, *table.top])
    return begins_table(rows[: len(own)], rows[len(own) :], _stands_apart(block, table))


def _stands_apart(block: _Block, table: _Block) -> bool:
    own, above = block.top[0], table.top[0]
    if len(own) != len(above):
        return True
    if are_words(list(chain.from_iterable(table.top[1:]))):
        return True
    # A spreadsheet pads all rows to one width, and a record may lack values.
    if abs(filled(own) - filled(above)) > 1 and (block.titles or len(table.rows) == 2):
        return True
    has_headings = any(filled(cells) == 1 for _, cells in table.rows)
    return bool(block.titles and table.titles) and not has_headings


def _is_preamble(block: _Block, following: _Block) -> bool:
    """Whether `block` has only remarks, or sums up the next table, as a meeting's topic does its guests."""
    count = len(block.rows)
    if not block.has_names_over_figures:
        return count < 3 or _are_settings(block.top, count, len(following.rows))
    if following.titles or count > min(len(following.rows), ROWS_COMPARED):
        return False
    return count <= 2 or filled(block.top[0]) < filled(following.top[0])


def _are_settings(rows: Rows, count: int, following_count: int) -> bool:
    """Pairs such as "Holder,Ann Lee". A long list of them has values of several kinds, unlike a column."""
    pairs = [list(filter(None, row)) or [""] for row in rows]
    if all(pair[0].endswith(":") for pair in pairs):
        return True
    kinds = Counter(cell_kind(pair[-1]) for pair in pairs[1:])
    are_mixed = 3 * max(kinds.values()) <= 2 * kinds.total()
    are_few = count <= following_count or (count <= _FEW_SETTINGS and not kinds["number"])
    return max(map(len, pairs)) == 2 and (are_few or (are_mixed and count <= _MOST_SETTINGS))
