"""Lists of records in JSON, and JSON Lines, with nested fields flattened to short names."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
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
Path = tuple[str, ...]
Items = Callable[[Reading], Iterable[Item]]

# Figures stay as written, and get their type with their column.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
# Comments and Markdown fences are no JSON, but people leave them in.
_GAP = deferred_pattern(r"(?:[\s,:]+|(?://|#|```).*|/\*(?s:.*?)\*/)*")
_LIST_OF_RECORDS = deferred_pattern(r"\[\s*[{\[]")
_FIRST_COLUMN = deferred_pattern(r'\{\s*"[^"]*"\s*:\s*(?:\[\s*[^\s{\[\]]|\{\s*"0"\s*:\s*[^\s{])')
_SECOND_OBJECT = deferred_pattern(r"\n\}\n+\{\n")
_HEADER_KEYS = ("columns", "column_names", "fields", "header", "headers")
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
    # The point of "pm2.5" parts nothing, and MongoDB's "$date" only gives its parent's type.
    leaves = {path: re.split(r"\.(?![\d\s]|$)", re.sub(r"\.\$\w+$", "", path))[-1] for path in paths}
    uses = Counter(leaves.values())
    return {path: leaf if uses[leaf] == 1 else path.replace(".", "_") for path, leaf in leaves.items()}


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) for each in value)


def _lists_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, list[Any]]]:
    """Each list of records among the fields of `value`, however deep."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _lists_in(item, (*path, key))
    elif _is_records(value):
        yield path, value


def _without_lists(record: dict[str, Any]) -> dict[str, Any]:
    fields = ((key, value) for key, value in record.items() if not isinstance(value, list))
    return {key: _without_lists(value) if isinstance(value, dict) else value for key, value in fields}


def _nested(items: Iterable[Item], path: Path) -> Iterator[Item]:
    """The records in each item's list at `path`, each with its parent's plain fields under `parent`."""
    for line, item in items:
        if records := dict(_lists_in(item)).get(path):
            parent = {"parent": _without_lists(item)} if path else {}
            yield from ((line, each | parent) for each in records if isinstance(each, dict))


def _stores(
    heading: Heading, items: Items, sample: list[Item], header: Sequence[str] = ()
) -> Iterator[Store]:
    """The table of `items`, then one for each list of records inside them. `header` may name their cells."""
    if not sample:
        return

    def inside(path: Path, part: Heading) -> Iterator[Store]:
        inner = list(islice(_nested(sample, path), SAMPLE_ROWS))
        return _stores(part, lambda reading: _nested(items(reading), path), inner)

    first = sample[0][1]
    # Pages of records, perhaps after an object that describes them.
    if all(_is_records(item) for _, item in sample[1:] or sample):
        yield from inside((), heading)
    elif isinstance(first, list):
        below = [[str(cell) for cell in row] for _, row in sample[1:20] if isinstance(row, list)]
        is_named = len(header) == len(first)
        has_header = not is_named and all(isinstance(c, str) for c in first) and is_header(first, below)
        names = column_names(header if is_named else first if has_header else [""] * len(first))

        def named(rows: Iterable[Item]) -> Iterator[Item]:
            for line, row in islice(rows, has_header, None):
                yield line, dict(zip(names, row, strict=False)) if isinstance(row, list) else row

        yield from _stores(heading, lambda reading: named(items(reading)), list(named(sample)))
    else:
        yield _store(heading, items, sample)
        for path in dict.fromkeys(path for _, item in sample for path, _ in _lists_in(item) if path):
            title = f"the {path[-1]} of each record"
            yield from inside(
                path, Heading(path[-1], title, heading.source, heading.line_num, heading.size - 1)
            )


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
        if reading.notes and not sample:
            warn(f"{source.name}: {reading.notes[0]}")
        if not is_all:
            for _ in items:
                pass
        heading = Heading(name, "", source.name, line, len(source.data) if is_all else cursor.at - start)
        return _stores(
            heading, lambda reading: _Cursor(opened().text, line, start).items(reading), sample, header
        )

    def walk(cursor: _Cursor, name: str, header: Sequence[str] = ()) -> Iterator[Store]:
        line = cursor.line
        if rows := [(line, row) for row in cursor.take_columns()]:
            heading = Heading(name, "", source.name, line, len(rows) * len(rows[0][1]))
            yield from _stores(heading, lambda _: rows, rows[:SAMPLE_ROWS])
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
        warn(f"{source.name} is not valid JSON from line {cursor.line} on")
