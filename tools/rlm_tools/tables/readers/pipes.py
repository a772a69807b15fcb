"""Pipe tables, which is also what the tables of HTML, PDF, DOCX and sheets have become."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import clip
from rlm_tools.tables.columns import ColumnFormat
from rlm_tools.tables.headers import find_header
from rlm_tools.tables.headers.kinds import heads_figures, is_header
from rlm_tools.tables.names import unique_names
from rlm_tools.tables.readers.cells import ReadPass, Record
from rlm_tools.tables.readers.data_rows import NumberedRow, data_rows
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, Parsed, RowReader
from rlm_tools.tables.store import Store, TableInfo

# The rule under a header and the rows after it. Database shells draw the rule with "+".
_BODY = re.compile(rb"\n[ |+]*+:?-+:? *(?:[|+] *:?-+:? *)*[|+]? *(?=\n|\Z)(?:\n[^\n|]*+\|[^\n]*+)*+")
_CONTINUED = re.compile(r"(?i)\bcont(?:inu|\.|.?d\b)")
# How many lines of running heads and feet may stand between two pages of one table.
_PAGE_FURNITURE_LINES = 12


@dataclass
class _Block:
    """`parts` are the runs of lines that hold rows: one, or one a page."""

    header_line: int
    header: list[str]
    parts: list[range]
    size: int


def split_row(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))
    if not cells[-1]:
        cells.pop()
    cells = [cell.strip().replace("\\|", "|") for cell in cells]
    if "*" in line or "`" in line:
        return [re.sub(r"^(\*\*|`)([^*`]+)\1$", r"\2", cell) for cell in cells]
    return cells


def _blocks(corpus: Corpus, index: int) -> Iterator[_Block]:
    data = corpus.sources[index].data
    if data.find(b"|") < 0:
        return
    at = 0
    while body := _BODY.search(data, at):
        header_line = corpus.line_of_byte(index, body.start())
        rows = range(header_line + 2, corpus.line_of_byte(index, body.end() - 1) + 1)
        if "|" in (header := corpus.line(header_line)):
            yield _Block(header_line, split_row(header), [rows], body.end() - body.start())
            at = body.end()
        else:  # It may be the top of a box, and the rule under the header may follow.
            at = body.start() + 1


def _continues(corpus: Corpus, table: _Block, block: _Block) -> range | None:
    """The rows that `block` adds to `table`, if it is the same table on the next page."""
    end, rows = table.parts[-1].stop - 1, block.parts[0]
    page = corpus.place(end).page
    if page is None or corpus.place(block.header_line).page != page + 1:
        return None
    if len(block.header) != len(table.header) or block.header_line - end > _PAGE_FURNITURE_LINES:
        return None
    if _has_own_heading(corpus, table, block):
        return None
    if block.header in (table.header, unique_names([""] * len(table.header))):
        return rows
    return range(block.header_line, rows.stop) if _header_is_data(corpus, table, block) else None


def _header_is_data(corpus: Corpus, table: _Block, block: _Block) -> bool:
    """Whether the first row of `block` is really one more row of `table`."""
    earlier = [split_row(corpus.line(n)) for n in table.parts[-1][-50:]]
    others = earlier + [split_row(corpus.line(n)) for n in block.parts[0][:50]]
    # A header's words do not come again in their own columns, as "Active" does under "Status".
    if any(cell and [cell] == row[at : at + 1] for at, cell in enumerate(block.header) for row in others):
        return not heads_figures(block.header, others)
    return not is_header(block.header, earlier[-5:])


def _has_own_heading(corpus: Corpus, table: _Block, block: _Block) -> bool:
    """Whether `block` has another heading of the same level as `table`'s, and not just "(continued)"."""
    above = corpus.lines(max(table.header_line - _PAGE_FURNITURE_LINES, 1), table.header_line)
    titles = [line.split() for line in above if line.startswith("#")]
    between = corpus.lines(table.parts[-1].stop, block.header_line)
    headings = [line.split() for line in between if line.startswith("#") and not _CONTINUED.search(line)]
    for marks, *name in headings:
        alike = [title[1:] for title in titles if title[0] == marks]
        if alike and all(name[: len(title)] != title for title in alike):
            return True
    return False


def _lines_above(corpus: Corpus, header_line: int, floor: int) -> list[str]:
    """The nearest heading, and the line just above the table."""
    lines = [line for line in corpus.lines(max(floor, header_line - 12), header_line - 1) if line.strip()]
    return [line for line in lines[:-1] if line.startswith("#")][-1:] + lines[-1:]


def pipe_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    tables: list[_Block] = []
    for block in _blocks(corpus, index):
        if tables and (rows := _continues(corpus, tables[-1], block)):
            tables[-1].parts.append(rows)
            tables[-1].size += block.size
        else:
            tables.append(block)
    floor = corpus.span(index)[0]
    for table in tables:
        if any(table.parts):
            yield _store(corpus, table, _lines_above(corpus, table.header_line, floor))
        floor = table.parts[-1].stop


def _store(corpus: Corpus, table: _Block, above: list[str]) -> Store:
    titles = [clip(line.strip("#*+- "), width=160) for line in above]
    title = ": ".join(titles)
    index = corpus.source_index(table.header_line)
    stated, shift = corpus.sources[index].stated, corpus.span(index)[0] - 1

    def rows(step: int) -> Iterator[NumberedRow]:
        for n in islice(chain.from_iterable(table.parts), 0, None, step):
            if (line := corpus.line(n)).strip("|:- ") or "---" not in line:
                yield n, split_row(line)

    header = find_header([table.header, *(cells for _, cells in islice(rows(1), 20))], at=0)
    names, title = unique_names(header.names[: len(table.header)]), f"{title} {header.caption}".strip()

    def read(reading: ReadPass) -> Iterator[Record]:
        for n in sorted(n + shift for n in stated.hidden_lines):
            if any(n in part for part in table.parts):
                reading.flag("rows are hidden in the file, but count like the others", n)
        reading.notes += header.notes
        return data_rows(islice(rows(1), header.end - 1, None), names, reading)

    def read_sample(reading: ReadPass) -> Iterator[Record]:
        sample = rows(sum(map(len, table.parts)) // SAMPLE_ROWS + 1)
        return data_rows(islice(sample, header.end - 1, None), names, reading)

    place = corpus.place(table.header_line)
    info = TableInfo(place.sheet or "", title, place.source, table.header_line, table.size)
    info.sheet = place.sheet or ""
    for line, text in zip(above, titles, strict=True):
        if line.startswith("#"):
            info.heading = text
    totals = frozenset(n + shift for n in stated.total_lines)
    form = ColumnFormat(is_sheet=place.sheet is not None, stated=stated.numbers)
    reader = RowReader(names, read, read_sample, form=form, is_grid=True, stated_totals=totals)
    return Parsed(corpus, info, reader)
