"""Finding the lists of records in a JSON document, with the line of each record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rlm_tools.documents.corpus import Corpus
from rlm_tools.logs.inline_json import DECODER
from rlm_tools.tables.readers.cells import ReadPass
from rlm_tools.tables.readers.json_records import Item, record_tables
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, SMALL_BYTES
from rlm_tools.tables.store import Store, TableInfo
from rlm_tools.values.deferred import deferred_pattern

# Comments and Markdown fences are no JSON, but people leave them in.
_GAP = deferred_pattern(r"(?:[\s,:]+|(?://|#|```).*|/\*(?s:.*?)\*/)*")
_LIST_OF_RECORDS = deferred_pattern(r"\[\s*[{\[]")
_FIRST_COLUMN = deferred_pattern(r'\{\s*"[^"]*"\s*:\s*(?:\[\s*[^\s{\[\]]|\{\s*"0"\s*:\s*[^\s{])')
_NEXT_PAGE = deferred_pattern(r"\[\s*[{\]]")
_MORE_DATA = deferred_pattern(r'\{\s*"|\[\s*\[')
_HEADER_KEYS = ("columns", "column_names", "fields", "header", "headers")


@dataclass
class _Cursor:
    """Walks a document a value at a time, so that records keep their lines and need not all be in memory."""

    text: str
    line: int
    at: int = 0

    def move(self, to: int) -> None:
        """Go to whatever comes next from `to` on."""
        gap = _GAP.match(self.text, to)
        to = gap.end() if gap else to
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def value(self) -> Any:
        value, end = DECODER.raw_decode(self.text, self.at)
        self.move(end)
        return value

    def members(self) -> Iterator[str | None]:
        """Stop before each value of the list or object here, giving its key. The caller takes the value."""
        is_object = self.text[self.at] == "{"
        self.move(self.at + 1)
        while not self.text.startswith(("]", "}"), self.at):
            yield self.value() if is_object else None
        self.move(self.at + 1)

    def members_of_all(self) -> Iterator[str | None]:
        """Like `members`, but goes on through the lists that follow, such as the saved pages of an API."""
        yield from self.members()
        while _NEXT_PAGE.match(self.text, self.at):
            yield from self.members()
        if _MORE_DATA.search(self.text, self.at):
            raise ValueError("more follows that is no page")

    def items(self, reading: ReadPass, is_all: bool = False) -> Iterator[Item]:
        """`is_all` says that the list is the whole document, and no value inside it."""
        try:
            for key in self.members_of_all() if is_all else self.members():
                line, value = self.line, self.value()
                yield line, {"key": key, **value} if key is not None and isinstance(value, dict) else value
        except ValueError:
            problem = "places in the JSON are broken or cut off, and the records after them are missing"
            reading.flag(problem, self.line)
            self.move(len(self.text))

    def take_columns(self) -> list[dict[str, Any]]:
        """The rows of an object that holds a table column by column. Any other value is left where it is."""
        if not _FIRST_COLUMN.match(self.text, self.at):
            return []
        members, end = DECODER.raw_decode(self.text, self.at)
        columns = [list(each.values()) if isinstance(each, dict) else each for each in members.values()]
        if len(columns) < 2 or not all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
            return []
        if any(key in _HEADER_KEYS for key in members) and any(isinstance(c[0], list) for c in columns):
            return []
        self.move(end)
        return [dict(zip(members, row, strict=True)) for row in zip(*columns, strict=True)]

    def holds_records(self) -> bool:
        """Whether this is a list of records, or an object whose first members are records of one kind."""
        if not self.text.startswith("{", self.at):
            return bool(_LIST_OF_RECORDS.match(self.text, self.at))
        probe = _Cursor(self.text[self.at : self.at + 100_000], 0)
        firsts = [value for _, value in islice(probe.items(ReadPass()), 5)]
        if len(firsts) < 2 or not all(isinstance(value, dict) for value in firsts):
            return False
        return len(set.intersection(*map(set, firsts))) > max(1, len(firsts[0]) / 2)


def json_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    document = _Document(corpus, index)
    head = document.opened(SMALL_BYTES)
    if head.holds_records() and head.text[head.at] == "[":  # one list, which need not be walked to its end
        yield from document.tables_at(head, "", is_all=True)
        return
    cursor = document.opened()
    stores: list[Store] = []
    try:
        stores.extend(document.walk(cursor, ""))
    except ValueError:
        yield from stores
        raise ValueError(f"it is not valid JSON from line {document.own_line(cursor.line)} on") from None
    more = _MORE_DATA.search(cursor.text, cursor.at)
    # As a record of a stream, a table that is stored by its columns or under a header would lose its rows.
    has_columns = bool(stores and _FIRST_COLUMN.match(cursor.text, head.at))
    if more and not has_columns and _begins_alike(cursor.text, head.at, more.start()):
        stream = _Document(corpus, index, is_stream=True)
        # The sample needs a few whole objects, however large they are.
        yield from stream.tables_at(stream.opened(SMALL_BYTES + 4 * cursor.at), "", is_all=True)
        return
    yield from stores
    if more:
        line = document.own_line(cursor.line)
        raise ValueError(f"other JSON follows from line {line} on, and is in no table")


def _begins_alike(text: str, first: int, second: int) -> bool:
    """Whether the objects at these places share a key, as the records or pages of a stream do."""
    try:
        one, other = (DECODER.raw_decode(text, at)[0] for at in (first, second))
    except ValueError:
        return False
    return isinstance(one, dict) and isinstance(other, dict) and not one.keys().isdisjoint(other)


class _Document:
    """With `is_stream`, it is objects one after another, as jq prints them."""

    def __init__(self, corpus: Corpus, index: int, is_stream: bool = False) -> None:
        self._corpus, self._source, self._first = corpus, corpus.sources[index], corpus.span(index)[0]
        self._is_stream = is_stream

    def own_line(self, line: int) -> int:
        return line - self._first + 1

    def opened(self, size: int | None = None) -> _Cursor:
        text = self._source.data[:size].decode(errors="ignore")
        cursor = _Cursor(f"[{text}\n]" if self._is_stream else text, self._first)
        cursor.move(0)
        return cursor

    def walk(self, cursor: _Cursor, name: str, header: Sequence[str] = ()) -> Iterator[Store]:
        """The tables in the value at `cursor`. `header` is a list of column names that stood before it."""
        line = cursor.line
        if rows := [(line, row) for row in cursor.take_columns()]:
            info = TableInfo(name, "", self._source.name, line, len(rows) * len(rows[0][1]))
            yield from record_tables(self._corpus, info, lambda _: rows, rows[:SAMPLE_ROWS])
        elif cursor.holds_records():
            yield from self.tables_at(cursor, name, header)
        elif cursor.text.startswith("{", cursor.at):
            for key in cursor.members():
                may_be_header = key in _HEADER_KEYS and cursor.text.startswith("[", cursor.at)
                if may_be_header and not cursor.holds_records():
                    header = list(map(str, cursor.value()))
                else:
                    yield from self.walk(cursor, str(key), header)
        else:
            cursor.value()

    def tables_at(
        self, cursor: _Cursor, name: str, header: Sequence[str] = (), is_all: bool = False
    ) -> Iterator[Store]:
        start, line = cursor.at, cursor.line
        items = cursor.items(reading := ReadPass(), is_all)
        sample = list(islice(items, SAMPLE_ROWS))
        if reading.flagged and not sample:
            raise ValueError(f"the JSON is broken or cut off at line {self.own_line(line)}")
        if not is_all:
            for _ in items:  # moves the cursor to the end of the list
                pass

        def read(reading: ReadPass) -> Iterator[Item]:
            return _Cursor(self.opened().text, line, start).items(reading, is_all)

        size = len(self._source.data) if is_all else cursor.at - start
        info = TableInfo(name, "", self._source.name, line, size)
        return record_tables(self._corpus, info, read, sample, header)
