"""Running text as tables that a query can name: its headings, its lines, and the uses of a phrase."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Literal

from rlm.small.query.tables.sources import TableSource
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import record_nothing
from rlm_tools.tables.store import ResultStore, TableInfo
from rlm_tools.tables.text_tables import TextTables, title_height
from rlm_tools.text.headings import heading_number
from rlm_tools.text.outline import Outline

HEADING_TABLE, LINE_TABLE, PHRASE_TABLE = "headings", "lines", "mentions"
# Finding headings and listing lines takes seconds from here on.
MAX_BYTES = 5_000_000
_ITEM_CHARS, _ITEM_LINES = 2000, 12
# Fewer blocks than this may be the groups of a list.
_LEAST_PARAGRAPHS = 8


def item_kind(corpus: Corpus) -> Literal["line", "paragraph"] | None:
    """What the text is a list of, if anything."""
    lines = corpus.lines(1, 300)
    lines = lines[title_height(lines) :]
    blocks = [list(block) for is_filled, block in groupby(map(str.strip, lines), key=bool) if is_filled]
    filled = [line for block in blocks for line in block]
    odd = sum(len(line) >= _ITEM_CHARS or line.startswith(("# ", "## ", "|")) for line in filled)
    if len(filled) < 3 or 20 * odd > len(filled):
        return None
    if len(blocks) >= _LEAST_PARAGRAPHS and len(blocks) * 1.5 <= len(filled) <= len(blocks) * _ITEM_LINES:
        return "paragraph"
    return None if _is_wrapped_prose(blocks, filled) else "line"


def _is_wrapped_prose(blocks: list[list[str]], lines: list[str]) -> bool:
    """Whether over a tenth of the lines continue a sentence, in a text that is not all in lower case."""
    pairs = [pair for block in blocks for pair in pairwise(block)]
    wraps = sum(below[0].islower() and line[-1] not in ".!?" for line, below in pairs)
    lower = sum(line[0].islower() for line in lines)
    return 10 * wraps > len(lines) and 10 * lower < 9 * len(lines)


def text_sources(corpus: Corpus) -> Iterator[TableSource]:
    outline = Outline(corpus, record_nothing)
    tools = TextTables(corpus, record_nothing, outline)
    headings = tools.headings().as_store() if corpus.size <= MAX_BYTES else None
    sections: list[str] = []
    main: tuple[str, ...] = ()
    if headings is not None and len(headings.lines()) > 1:
        sections = list(headings.column("heading").cells)
        titles = tools.headings(main=True).as_store().column("heading").cells
        main = (*titles, *(str(number) for number in map(heading_number, titles) if number))
        yield TableSource(HEADING_TABLE, headings, "headings()")
    if corpus.size <= MAX_BYTES and not sections and (kind := item_kind(corpus)):
        lines = tools.text_lines(paragraphs=kind == "paragraph").as_store()
        # Shown no column of kinds, a model takes it that they cannot be counted.
        lines.info.title = "LABEL(text, ...) sorts the lines into any kinds, by meaning"
        code = "text_lines(paragraphs=True)" if kind == "paragraph" else "text_lines()"
        yield TableSource(LINE_TABLE, lines, code)
    # The rows of the phrases' table depend on the query, so these only show what its columns hold.
    columns: dict[str, list[object]] = {"phrase": ["any word or words"]}
    if sections:
        # The first is shown. The others tell whether a query names a real one.
        written = [section.title for section in outline.all]
        every = dict.fromkeys([*sections, *written])
        columns |= {"section": [sections[len(sections) // 2], *every], "number": [2]}
    if len(corpus.sources) > 1:
        columns["file"] = [source.name for source in corpus.sources]
    height = max(map(len, columns.values()))
    columns = {name: [*cells, *[None] * (height - len(cells))] for name, cells in columns.items()}
    info = TableInfo(PHRASE_TABLE, "a row for each time that a phrase appears in the text")
    yield TableSource(
        PHRASE_TABLE, ResultStore(info, columns, [[1]] * height), is_example=True, main_parts=main
    )
