"""Lists of records in JSON, and JSON Lines, with nested fields flattened to short names."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rlm_tools.corpus import Corpus
from rlm_tools.deferred import deferred_pattern
from rlm_tools.logs import ALIASES
from rlm_tools.tables.cells import Record
from rlm_tools.tables.columns import Habits
from rlm_tools.tables.grid import column_names, is_header
from rlm_tools.tables.store import SAMPLE_ROWS, SMALL_BYTES, Heading, Parsed, Reading, Store
from rlm_tools.touch import warn

Item = tuple[int, Any]
Items = Callable[[Reading], Iterable[Item]]

# Figures stay as written, and get their type with their column.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
# Comments and Markdown fences are no JSON, but people leave them in.
_GAP = deferred_pattern(r"(?:[\s,:]+|(?://|#|```).*|/\*(?s:.*?)\*/)*")
_LIST_OF_RECORDS = deferred_pattern(r"\[\s*[{\[]")
_FIRST_COLUMN = deferred_pattern(r'\{\s*"[^"]*"\s*:\s*(?:\[\s*[^\s{\[\]]|\{\s*"0"\s*:\s*[^\s{])')
_LONGEST_TUPLE = 4


def _flatten(value: Any, path: str, into: dict[str, str | None]) -> dict[str, str | None]:
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, str):
                into[f"{path}.{key}" if path else key] = item
            else:
                _flatten(item, f"{path}.{key}" if path else key, into)
    elif not isinstance(value, list):
        into[path or "value"] = str(value).lower() if isinstance(value, bool) else value
    elif not all(isinstance(item, str) for item in value):
        into[path] = json.dumps(value, ensure_ascii=False)
    elif 1 < len(value) <= _LONGEST_TUPLE and all(re.fullmatch(r"-?[\d.]+", item) for item in value):
        into.update((f"{path}_{at}", item) for at, item in enumerate(value))
    else:
        into[path] = ", ".join(value)
    return into


def _short_names(paths: Iterable[str]) -> dict[str, str]:
    """The last part of each path where that is unique, otherwise the whole path."""
    leaves = {path: path.rpartition(".")[2] for path in paths}
    uses = Counter(leaves.values())
    return {path: leaf if uses[leaf] == 1 else path.replace(".", "_") for path, leaf in leaves.items()}


def _nested(items: Iterable[Item], key: str) -> Iterator[Item]:
    """The records in each record's list `key`, each with its parent's plain fields under `parent`."""
    for line, record in items:
        if isinstance(record, dict) and isinstance(record.get(key), list):
            parent = {name: value for name, value in record.items() if not isinstance(value, list)}
            yield from ((line, {**each, "parent": parent}) for each in record[key] if isinstance(each, dict))


def _stores(heading: Heading, items: Items, sample: list[Item]) -> Iterator[Store]:
    """The table of `items`, then one for each list of records inside them."""
    if not sample:
        return
    first = sample[0][1]
    if isinstance(first, list):
        below = [[str(cell) for cell in row] for _, row in sample[1:20] if isinstance(row, list)]
        has_header = all(isinstance(cell, str) for cell in first) and is_header(first, below)
        names = column_names(first if has_header else [""] * len(first))

        def named(rows: Iterable[Item]) -> Iterator[Item]:
            for line, row in islice(rows, has_header, None):
                yield line, dict(zip(names, row, strict=False)) if isinstance(row, list) else row

        yield from _stores(heading, lambda reading: named(items(reading)), list(named(sample)))
        return
    yield _store(heading, items, sample)
    records = (record for _, record in sample if isinstance(record, dict))
    lists = (key for record in records for key, value in record.items() if isinstance(value, list) and value)
    for key in dict.fromkeys(lists):
        if inner := list(islice(_nested(sample, key), SAMPLE_ROWS)):
            part = Heading(
                key, f"the {key} of each record", heading.source, heading.line_num, heading.size - 1
            )
            yield _store(part, lambda reading, key=key: _nested(items(reading), key), inner)  # type: ignore[misc]


def _store(heading: Heading, items: Items, sample: list[Item]) -> Store:
    short = _short_names(path for _, record in sample for path in _flatten(record, "", {}))
    names = list(short.values())
    roles = {
        role: next((key for key in (role, *others) if key in names), "") for role, others in ALIASES.items()
    }
    heading.is_log = bool(roles["time"] and roles["level"] and roles["message"])

    def records(some: Iterable[Item]) -> Iterator[Record]:
        for line, item in some:
            record = {short.get(path, path): cell for path, cell in _flatten(item, "", {}).items()}
            if heading.is_log:
                record |= {role: record.get(key) for role, key in roles.items()}
            yield line, record

    return Parsed(
        heading,
        [*ALIASES, "template", *names] if heading.is_log else names,
        lambda reading: records(items(reading)),
        (lambda _: records(sample)) if heading.size > SMALL_BYTES else None,
        Habits(mark=".", is_log=heading.is_log),
    )


def json_line_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    source, (first, last) = corpus.sources[index], corpus.span(index)

    def parse(lines: Iterable[tuple[int, str]], reading: Reading) -> Iterator[Item]:
        broken = []
        for n, line in lines:
            try:
                if line.strip():
                    yield n, _DECODER.decode(line)
            except ValueError:
                broken.append(n)
        if broken:
            reading.notes.append(
                f"{len(broken)} lines are not JSON and were left out (the first is line {broken[0]})"
            )

    heading = Heading("", "", source.name, first, len(source.data))
    sample = list(parse(corpus.sample(SAMPLE_ROWS, index), Reading()))
    return _stores(heading, lambda reading: parse(corpus.numbered(first, last), reading), sample)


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
        value, end = _DECODER.raw_decode(self.text, self.at)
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
            reading.notes.append(
                f"the JSON is broken or cut off at line {self.line}: later records are missing"
            )
            self.move(len(self.text))

    def take_columns(self) -> list[dict[str, Any]]:
        """The rows of an object that holds a table column by column. Any other value is left where it is."""
        if not _FIRST_COLUMN.match(self.text, self.at):
            return []
        members, end = _DECODER.raw_decode(self.text, self.at)
        columns = [list(each.values()) if isinstance(each, dict) else each for each in members.values()]
        if len(columns) < 2 or not all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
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
        cursor = _Cursor(source.data[:size].decode(errors="ignore"), first)
        cursor.move(0)
        return cursor

    def tables_at(cursor: _Cursor, name: str, is_all: bool = False) -> Iterator[Store]:
        start, line = cursor.at, cursor.line
        items = cursor.items(reading := Reading())
        sample = list(islice(items, SAMPLE_ROWS))
        if reading.notes and not sample:
            warn(f"{source.name}: {reading.notes[0]}")
        if not is_all:
            for _ in items:
                pass
        heading = Heading(name, "", source.name, line, len(source.data) if is_all else cursor.at - start)
        return _stores(heading, lambda reading: _Cursor(opened().text, line, start).items(reading), sample)

    def walk(cursor: _Cursor, name: str) -> Iterator[Store]:
        line = cursor.line
        if rows := [(line, row) for row in cursor.take_columns()]:
            heading = Heading(name, "", source.name, line, len(rows) * len(rows[0][1]))
            yield from _stores(heading, lambda _: rows, rows[:SAMPLE_ROWS])
        elif cursor.holds_records():
            yield from tables_at(cursor, name)
        elif cursor.text.startswith("{", cursor.at):
            for key in cursor.members():
                yield from walk(cursor, str(key))
        else:
            cursor.value()

    if (head := opened(SMALL_BYTES)).holds_records() and head.text[head.at] == "[":
        yield from tables_at(head, "", is_all=True)
        return
    cursor = opened()
    try:
        yield from walk(cursor, "")
    except ValueError:
        warn(f"{source.name} is not valid JSON from line {cursor.line} on")
