"""Finding the tables of a delimited file that holds several, one below another."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.headers.kinds import are_words, cell_kind, filled, heads_figures
from rlm_tools.tables.readers.cells import MAX_COLUMNS
from rlm_tools.tables.readers.data_rows import NumberedRow
from rlm_tools.tables.readers.dialects import Dialect

# A further table is found if it begins within this many lines.
SEARCHED_LINES = 5000
_ROWS_COMPARED = 20
_MOST_BLOCKS = 50
_TITLE_ROWS = 3


class TableLines(NamedTuple):
    """A table's lines. `preamble` are the rows of a summary above it, which is no table of its own."""

    first: int
    last: int
    preamble: Sequence[NumberedRow] = ()


class _Block(NamedTuple):
    """Rows between empty ones: any titles, a header if they have one, and the rest."""

    first: int
    has_title: bool
    header: list[str]
    width: int
    rows: list[NumberedRow]


def table_spans(corpus: Corpus, first: int, last: int, dialect: Dialect) -> list[TableLines]:
    lines = corpus.lines(first, min(last, first + SEARCHED_LINES))
    if all(line.strip(f"{dialect.separator} ") for line in lines):
        return [TableLines(first, last)]
    runs = groupby(dialect.rows(lines, first), key=lambda row: filled(row[1]) > 0)
    blocks = [list(rows) for is_filled, rows in runs if is_filled]
    starts = _table_starts(blocks)
    if len(starts) == 1:
        above = [row for block in blocks for row in block if row[0] < starts[0].first]
        if _are_settings(above):
            return [TableLines(starts[0].first, last, above)]
    if len(starts) < 2:
        return [TableLines(first, last)]
    ends = [*(block.first - 1 for block in starts[1:]), last]
    spans = [TableLines(block.first, end) for block, end in zip(starts, ends, strict=True)]
    above = [row for block in blocks for row in block if row[0] < starts[1].first]
    if _is_preamble(above, *starts[:2]):
        return [spans[1]._replace(preamble=above), *spans[2:]]
    return [TableLines(first, ends[0]), *spans[1:]]


def _are_settings(rows: Sequence[NumberedRow]) -> bool:
    """Whether they are pairs such as "Holder,Ann Lee", and perhaps titles. One pair may be the header."""
    counts = [filled(cells) for _, cells in rows]
    return counts.count(2) > 1 and max(counts) == 2


def _table_starts(blocks: list[list[NumberedRow]]) -> list[_Block]:
    """The blocks that each begin a table. Empty if the file should not be split."""
    starts: list[_Block] = []
    for block in map(_block, blocks[:_MOST_BLOCKS]):
        if block.header and (not starts or _starts_another(block, starts[-1])):
            starts.append(block)
    if not starts:
        return []
    # A long block above them is the main table, with a header that was not recognised, such as years.
    heights = [len(rows) for rows in blocks if rows[0][0] < starts[0].first]
    return [] if max(heights, default=0) > max(len(starts[0].rows), _TITLE_ROWS) else starts


def _block(rows: list[NumberedRow]) -> _Block:
    at = next((at for at, (_, cells) in enumerate(rows) if filled(cells) > 1), 0)
    header, *below = (cells[:MAX_COLUMNS] for _, cells in rows[at : at + _ROWS_COMPARED])
    # The corner above the rows' labels may be empty.
    names_all = all(filled(cells) <= filled(header) + (not header[0].strip()) for cells in below)
    is_header = filled(header) > 1 and names_all and are_words(header) and heads_figures(header, below)
    names = [cell.strip().casefold() for cell in header if cell.strip()]
    return _Block(rows[0][0], at > 0, names if is_header else [], len(header), rows[at + 1 :])


def _starts_another(block: _Block, before: _Block) -> bool:
    """Whether `block` begins a new table. At the same width, its header may be a record that has words."""
    if block.header == before.header:
        return False
    if block.width != before.width:
        return True
    # A spreadsheet pads all rows to one width, and a record may lack values.
    if abs(len(block.header) - len(before.header)) > 1 and (block.has_title or len(before.rows) == 1):
        return True
    if _has_other_kinds(block, before):
        return True
    has_headings = any(filled(cells) == 1 for _, cells in before.rows)
    return block.has_title and before.has_title and not has_headings


def _has_other_kinds(block: _Block, before: _Block) -> bool:
    """Whether two columns hold another kind of cell than in the table above, such as figures under dates."""
    if not block.rows or not before.rows:
        return False
    pairs = zip(block.rows[0][1], before.rows[0][1], strict=False)
    cells = [(one.strip(), other.strip()) for one, other in pairs]
    kinds = [
        {cell_kind(one), cell_kind(other)}
        for one, other in cells
        if not (is_missing(one) or is_missing(other))
    ]
    return sum(len(both) > 1 and both != {"year", "number"} for both in kinds) > 1


def _is_preamble(above: Sequence[NumberedRow], block: _Block, following: _Block) -> bool:
    """Whether `block` only sums up the table below it, as a meeting's topic does above its participants."""
    count = sum(line >= block.rows[0][0] for line, _ in above)
    if following.has_title or count > min(len(following.rows), _ROWS_COMPARED):
        return False
    return count == 1 or len(block.header) < len(following.header)
