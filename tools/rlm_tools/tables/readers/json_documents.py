"""Finding the lists of records in a JSON document, with the line of each record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.readers.cells import Reading
from rlm_tools.tables.readers.json_records import DECODER, Item, record_tables
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, SMALL_BYTES
from rlm_tools.tables.store import Heading, Store
from rlm_tools.values.deferred import deferred_pattern

# Comments and Markdown fences are no JSON, but people leave them in.
_GAP = deferred_pattern(r"(?:[\s,:]+|(?://|#|```).*|/\*(?s:.*?)\*/)*")
_LIST_OF_RECORDS = deferred_pattern(r"\[\s*[{\[]")
_FIRST_COLUMN = deferred_pattern(r'\{\s*"[^"]*"\s*:\s*(?:\[\s*[^\s{\[\]]|\{\s*"0"\s*:\s*[^\s{])')
_SECOND_OBJECT = deferred_pattern(r"\n\}\n+\{\n")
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

    def items(self, reading: Reading) -> Iterator[Item]:
        try:
            for key in self.members():
                line, value = self.line, self.value()
                yield line, {"key": key, **value} if key is not None and isinstance(value, dict) else value
        except ValueError:
            reading.flag(
                "places in the JSON are broken or cut off, and the records after them are missing", self.line
            )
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
        firsts = [value for _, value in islice(probe.items(Reading()), 5)]
        if len(firsts) < 2 or not all(isinstance(value, dict) for value in firsts):
            return False
        return len(set.intersection(*map(set, firsts))) > max(1, len(firsts[0]) / 2)


def json_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    source, first = corpus.sources[index], corpus.span(index)[0]

    def opened(size: int | None = None) -> _Cursor:
        text = source.data[:size].decode(errors="ignore")
        is_stream = text.startswith("{") and _SECOND_OBJECT.search(text, 0, SMALL_BYTES // 4)  # as jq prints
        cursor = _Cursor(f"[{text}]" if is_stream else text, first)
        cursor.move(0)
        return cursor

    def tables_at(
        cursor: _Cursor, name: str, header: Sequence[str] = (), is_all: bool = False
    ) -> Iterator[Store]:
        start, line = cursor.at, cursor.line
        items = cursor.items(reading := Reading())
        sample = list(islice(items, SAMPLE_ROWS))
        if reading.oddities and not sample:
            raise ValueError(f"the JSON is broken or cut off at line {line - first + 1}")
        if not is_all:
            for _ in items:
                pass
        heading = Heading(name, "", source.name, line, len(source.data) if is_all else cursor.at - start)
        return record_tables(
            corpus,
            heading,
            lambda reading: _Cursor(opened().text, line, start).items(reading),
            sample,
            header,
        )

    def walk(cursor: _Cursor, name: str, header: Sequence[str] = ()) -> Iterator[Store]:
        line = cursor.line
        if rows := [(line, row) for row in cursor.take_columns()]:
            heading = Heading(name, "", source.name, line, len(rows) * len(rows[0][1]))
            yield from record_tables(corpus, heading, lambda _: rows, rows[:SAMPLE_ROWS])
        elif cursor.holds_records():
            yield from tables_at(cursor, name, header)
        elif cursor.text.startswith("{", cursor.at):
            for key in cursor.members():
                if (
                    key in _HEADER_KEYS
                    and cursor.text.startswith("[", cursor.at)
                    and not cursor.holds_records()
                ):
                    header = list(map(str, cursor.value()))
                else:
                    yield from walk(cursor, str(key), header)
        else:
            cursor.value()

    if (head := opened(SMALL_BYTES)).holds_records() and head.text[head.at] == "[":
        yield from tables_at(head, "", is_all=True)
        return
    cursor = opened()
    try:
        yield from walk(cursor, "")
    except ValueError:
        raise ValueError(f"it is not valid JSON from line {cursor.line - first + 1} on") from None
