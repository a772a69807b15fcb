"""JSON files that each hold one record, as a table with a row for each file."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePath
from typing import Any

from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.logs.inline_json import DECODER
from rlm_tools.tables.names import sql_name
from rlm_tools.tables.readers.cells import ReadPass
from rlm_tools.tables.readers.json_records import Item, holds_records, record_tables
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, SMALL_BYTES
from rlm_tools.tables.store import Store, TableInfo

_LEAST_FILES = 3
_SHARED_FIELDS = 0.6
_MOST_KINDS = 50
_LEAST_OWN_SHARE = 0.2


def record_files(corpus: Corpus) -> list[list[int]]:
    """The indexes of the sources that hold a record, by the kind of record."""
    documents = [index for index, source in enumerate(corpus.sources) if source.kind == "json"]
    if len(documents) < _LEAST_FILES:
        return []
    kinds: dict[frozenset[str], list[int]] = {}
    for index in documents:
        if fields := frozenset(_record_in(corpus.sources[index])):
            alike = (kind for kind in islice(kinds, _MOST_KINDS) if _are_alike(kind, fields))
            kinds.setdefault(next(alike, fields), []).append(index)
    several = (indexes for indexes in kinds.values() if len(indexes) >= _LEAST_FILES)
    return [indexes for indexes in several if not _are_pages([corpus.sources[at] for at in indexes[:20]])]


def _are_pages(sources: Sequence[Source]) -> bool:
    """Whether nearly all is in lists of records. The other fields then only describe the page."""
    own = sum(len(json.dumps(_record_in(source))) for source in sources)
    return own < _LEAST_OWN_SHARE * sum(len(json.dumps(_parsed(source))) for source in sources)


def _are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Some records have further fields, as a refunded payment does."""
    fewer, more = sorted((len(one), len(other)))
    return len(one & other) >= _SHARED_FIELDS * max(fewer, more / 2)


def _parsed(source: Source) -> Any:
    """None for a file that is large or broken."""
    if len(source.data) > SMALL_BYTES:
        return None
    try:
        return DECODER.decode(bytes(source.data).decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _record_in(source: Source) -> dict[str, Any]:
    """The fields of the file's one object, but for its lists of records, which are tables of their own."""
    value = _parsed(source)
    # An object of objects is more likely a table by itself, with its rows under their ids.
    if not isinstance(value, dict) or all(isinstance(each, dict | list) for each in value.values()):
        return {}
    return {key: each for key, each in value.items() if not holds_records(each)}


def record_file_table(corpus: Corpus, indexes: Sequence[int]) -> Store:
    sources = [corpus.sources[index] for index in indexes]
    names = {source.name for source in sources}
    folders = {PurePath(name).parent for name in names}
    beside = (each for each in corpus.sources if each.kind == "json" and each.name not in names)
    left_out = next((each.name for each in beside if PurePath(each.name).parent in folders), None)

    def items(reading: ReadPass) -> Iterator[Item]:
        if left_out:
            reading.notes.append(f"{left_out} holds no such record, and is not among the files read as rows")
        for index, source in zip(indexes, sources, strict=True):
            record = _record_in(source)
            yield corpus.span(index)[0], record | {"file": record.get("file", source.name)}

    folder = PurePath(sources[0].name).parent.name if len(folders) == 1 else ""
    info = TableInfo(
        sql_name(f"all {folder or 'records'}"),
        f"{len(sources)} files, a row each",
        sources[0].name,
        corpus.span(indexes[0])[0],
        sum(len(source.data) for source in sources),
        is_joined=True,
        is_asked_by_name=True,
    )
    return next(record_tables(corpus, info, items, list(islice(items(ReadPass()), SAMPLE_ROWS))))
