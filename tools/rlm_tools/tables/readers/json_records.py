"""Lists of records in JSON, and JSON Lines, with nested fields flattened to short names."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from rlm_tools.documents.corpus import Corpus
from rlm_tools.logs.inline_json import DECODER
from rlm_tools.tables.columns import ColumnFormat
from rlm_tools.tables.headers.kinds import is_header
from rlm_tools.tables.names import unique_names
from rlm_tools.tables.readers.cells import Cells, ReadPass, Record
from rlm_tools.tables.readers.json_logs import log_roles
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, ColumnSpec, Parsed, RowReader
from rlm_tools.tables.store import Store, TableInfo

Item = tuple[int, Any]
KeyPath = tuple[str, ...]
Items = Callable[[ReadPass], Iterable[Item]]
InBulk = Callable[[ReadPass], Cells | None]

_LONGEST_TUPLE = 4
PARENT = "parent"


def flattened(value: Any) -> dict[str, str | None]:
    """The cells of a record, by their paths, such as "buyer.id"."""
    return _flatten(value, "", {})


def _flatten(value: Any, path: str, into: dict[str, str | None]) -> dict[str, str | None]:
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, str):
                into[f"{path}.{key}" if path else key] = item
            else:
                _flatten(item, f"{path}.{key}" if path else key, into)
    elif not isinstance(value, list):
        into[path or "value"] = str(value).lower() if isinstance(value, bool) else value
    else:
        _flatten_list(value, path, into)
    return into


def _flatten_list(items: list[Any], path: str, into: dict[str, str | None]) -> None:
    """A few numbers, such as coordinates, get a cell each. Any other list is one cell."""
    if not all(isinstance(item, str) for item in items):
        into[path] = json.dumps(items, ensure_ascii=False)
    elif 1 < len(items) <= _LONGEST_TUPLE and all(re.fullmatch(r"-?[\d.]+", item) for item in items):
        into.update((f"{path}_{at}", item) for at, item in enumerate(items))
    else:
        into[path] = ", ".join(items)


def _short_names(paths: Iterable[str]) -> dict[str, str]:
    """The paths by name: the last part of each where that is unique, otherwise the whole path."""
    # The point in "pm2.5" is no separator, and MongoDB's "$date" only gives its parent's type.
    leaves = {path: re.split(r"\.(?![\d\s]|$)", re.sub(r"\.\$\w+$", "", path))[-1] for path in paths}
    uses = Counter(leaves.values())
    names: dict[str, str] = {}
    for path, leaf in leaves.items():
        name = leaf if uses[leaf] == 1 or leaf == path else path.replace(".", "_")
        names[path if name != path and (name in leaves or name in names) else name] = path
    return names


def holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) for each in value)


def _lists_in(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, list[Any]]]:
    """Each list of records among the fields of `value`, however deep."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _lists_in(item, (*path, key))
    elif holds_records(value):
        yield path, value


def _without_lists(record: dict[str, Any]) -> dict[str, Any]:
    fields = ((key, value) for key, value in record.items() if not isinstance(value, list))
    return {key: _without_lists(value) if isinstance(value, dict) else value for key, value in fields}


def _nested(items: Iterable[Item], path: KeyPath) -> Iterator[Item]:
    """The records in each item's list at `path`, each with its parent's plain fields under `parent`."""
    for line, item in items:
        if records := dict(_lists_in(item)).get(path):
            parent = {PARENT: _without_lists(item)} if path else {}
            yield from ((line, each | parent) for each in records if isinstance(each, dict))


def record_tables(
    corpus: Corpus,
    info: TableInfo,
    items: Items,
    sample: list[Item],
    header: Sequence[str] = (),
    in_bulk: InBulk | None = None,
) -> Iterator[Store]:
    """The table of `items`, then one for each list of records inside them. `header` may name their cells."""
    if not sample:
        return

    def inside(path: KeyPath, part: TableInfo) -> Iterator[Store]:
        inner = list(islice(_nested(sample, path), SAMPLE_ROWS))
        return record_tables(corpus, part, lambda reading: _nested(items(reading), path), inner)

    # Pages of records, perhaps after an object that describes them.
    if all(holds_records(item) for _, item in sample[1:] or sample):
        yield from inside((), info)
    elif isinstance(sample[0][1], list):
        named = _row_namer(sample, header)
        yield from record_tables(corpus, info, lambda reading: named(items(reading)), list(named(sample)))
    else:
        yield _store(corpus, info, items, sample, in_bulk)
        for path in dict.fromkeys(path for _, item in sample for path, _ in _lists_in(item) if path):
            title = f"the {path[-1]} of each record"
            part = TableInfo(path[-1], title, info.source, info.line_num, info.size - 1, is_nested=True)
            yield from inside(path, part)


def _row_namer(sample: list[Item], header: Sequence[str]) -> Callable[[Iterable[Item]], Iterator[Item]]:
    """Makes records of rows that are lists. Their names are `header`, or else the first row if it is one."""
    first, skipped = sample[0][1], 0
    below = [[str(cell) for cell in row] for _, row in sample[1:20] if isinstance(row, list)]
    if len(header) == len(first):
        names = unique_names(header)
    elif all(isinstance(cell, str) for cell in first) and is_header(first, below):
        names, skipped = unique_names(first), 1
    else:
        names = unique_names([""] * len(first))

    def named(rows: Iterable[Item]) -> Iterator[Item]:
        for line, row in islice(rows, skipped, None):
            yield line, dict(zip(names, row, strict=False)) if isinstance(row, list) else row

    return named


def _records(items: Iterable[Item]) -> Iterator[Record]:
    return ((line, flattened(item)) for line, item in items)


def _store(
    corpus: Corpus, info: TableInfo, items: Items, sample: list[Item], in_bulk: InBulk | None
) -> Store:
    """Cells are kept by path, and named only when all paths are known: a later field may claim a name."""
    rows = [record for _, record in _records(sample)]
    paths = list(dict.fromkeys(path for row in rows for path in row))
    named = _short_names(paths)
    roles, note = log_roles(named, rows)
    info.is_log = bool(roles)
    info.paths = {name: path for name, path in named.items() if name != path}
    stand_ins = _stand_ins(paths, rows)

    def fields(keys: Sequence[str]) -> Mapping[str, ColumnSpec]:
        own = {name: ColumnSpec(stand_ins.get(path, path)) for name, path in _short_names(keys).items()}
        return roles | own | roles

    def read(reading: ReadPass) -> Iterator[Record]:
        reading.notes += note
        return _records(items(reading))

    form = ColumnFormat(mark=".", is_log=info.is_log)
    reader = RowReader(paths, read, lambda _: _records(sample), None if note else in_bulk, fields, form)
    return Parsed(corpus, info, reader)


def _stand_ins(paths: Sequence[str], rows: Sequence[Mapping[str, str | None]]) -> dict[str, str]:
    """An object that is null in some records would be an empty column. Its fullest field stands in for it."""
    filled = Counter(path for row in rows for path, cell in row.items() if cell is not None)
    fullest_last = [path for path, _ in reversed(filled.most_common())]
    empty = [path for path in paths if not filled[path]]
    return {path: inner for path in empty for inner in fullest_last if inner.startswith(f"{path}.")}


def _parse_lines(lines: Iterable[tuple[int, str]], reading: ReadPass) -> Iterator[Item]:
    for n, line in lines:
        try:
            if line.strip():
                yield n, DECODER.decode(line.rstrip().removesuffix(","))
        except (ValueError, RecursionError):
            reading.flag("lines are not JSON and were left out", n)


def json_line_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    source, (first, last) = corpus.sources[index], corpus.span(index)

    def in_bulk(reading: ReadPass) -> Cells | None:
        from rlm_tools.tables.bulk.json_lines import read_json_lines  # Arrow is slow to import.

        return read_json_lines(corpus, index, lambda *given: _records(_parse_lines(*given)), reading)

    def items(reading: ReadPass) -> Iterator[Item]:
        return _parse_lines(corpus.numbered(first, last), reading)

    info = TableInfo("", "", source.name, first, len(source.data))
    sample = list(_parse_lines(corpus.sample(SAMPLE_ROWS, index), ReadPass()))
    return record_tables(corpus, info, items, sample, in_bulk=in_bulk)
