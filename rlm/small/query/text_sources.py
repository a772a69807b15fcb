"""Running text as tables that a query can name: its headings, its lines, and the uses of a phrase."""

from collections.abc import Iterator
from itertools import pairwise

from rlm.small.query.sources import TableSource
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import record_nothing
from rlm_tools.tables.store import Computed, TableInfo
from rlm_tools.tables.text_tables import TextTables

LINE_TABLE, PHRASE_TABLE = "lines", "mentions"
# Finding headings and listing lines takes seconds from here on.
MAX_BYTES = 5_000_000
_ITEM_CHARS = 2000


def is_list(corpus: Corpus) -> bool:
    """Whether each line is an item by itself, and no part of a wrapped paragraph."""
    lines = corpus.lines(1, 300)
    filled = [line for line in lines if line.strip()]
    wraps = sum(bool(line.strip()) and below[:1].islower() for line, below in pairwise(lines))
    lower = sum(line[:1].islower() for line in filled)
    is_unwrapped = 10 * wraps <= len(filled) or 10 * lower >= 9 * len(filled)
    return (
        len(filled) > 2
        and is_unwrapped
        and all(len(line) < _ITEM_CHARS and line[0] not in "#|" for line in filled)
    )


def text_sources(corpus: Corpus) -> Iterator[TableSource]:
    tools = TextTables(corpus, record_nothing)
    headings = tools.headings() if corpus.size <= MAX_BYTES else None
    sections = []
    if headings is not None and len(headings) > 1:
        sections = headings["heading"]
        yield TableSource("headings", headings.as_store(), "headings()")
    if corpus.size <= MAX_BYTES and not sections and is_list(corpus):
        lines = tools.text_lines().as_store()
        # Shown no column of kinds, a model takes it that they cannot be counted.
        lines.info.title = "LABEL(text, ...) sorts the lines into any kinds, by meaning"
        yield TableSource(LINE_TABLE, lines, "text_lines()")
    # Its rows depend on the phrase that the query names, so these only show what its columns hold.
    columns: dict[str, list[object]] = {"phrase": ["any word or words"]}
    if sections:
        columns |= {"section": [sections[len(sections) // 2]], "number": [2]}
    if len(corpus.sources) > 1:
        columns["file"] = [corpus.sources[0].name]
    info = TableInfo(PHRASE_TABLE, "a row for each time that a phrase appears in the text")
    yield TableSource(PHRASE_TABLE, Computed(info, columns, [[1]]), None, is_example=True)
