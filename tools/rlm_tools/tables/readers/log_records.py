"""A log as a table: a row an entry, with the lines that continue it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from rlm_tools.documents.corpus import Corpus
from rlm_tools.logs.entries import OBJECT_START, STRAY_ENTRIES, LogFormat, is_stray_entry, tidy
from rlm_tools.logs.formats import SECOND_LINE, declared_format, detect
from rlm_tools.logs.inline_json import objects_in
from rlm_tools.logs.pairs import pairs
from rlm_tools.logs.templates import template
from rlm_tools.tables.columns import ColumnFormat
from rlm_tools.tables.readers.cells import Cells, ReadPass, Record
from rlm_tools.tables.readers.json_records import flattened
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, ColumnSpec, Parsed, RowReader, own_fields
from rlm_tools.tables.store import Store, TableInfo

_RUNS_TO_DETECT = 20
_RUN_LINES = 4


def entries(form: LogFormat, lines: Iterable[tuple[int, str]], reading: ReadPass) -> Iterator[Record]:
    start = 0
    entry: dict[str, str] = {}
    more: list[str] = []
    for n, line in lines:
        if fields := form.parse(line := tidy(line)):
            if entry:
                yield start, _finished(form, entry, more)
            start, entry, more = n, fields | {"line": line}, []
        elif form.layout and line.startswith("#"):
            continue
        elif entry:
            more.append(line)
            if not form.two_lines and is_stray_entry(line):
                reading.flag(STRAY_ENTRIES, n)
        elif line.strip():
            reading.flag("lines before the first entry are not counted as rows", n)
    if entry:
        yield start, _finished(form, entry, more)


def _finished(form: LogFormat, fields: dict[str, str], more: list[str]) -> dict[str, str]:
    """An entry's fields, with its `key=value` pairs, its JSON and the `more` lines that continue it."""
    header, first_line = "", fields["line"]
    if not form.layout and form.style != "logfmt" and fields["line"].endswith(fields["message"]):
        header = fields["line"].removesuffix(fields["message"])
    if more:
        fields["line"] = "\n".join([fields["line"], *more])
    if form.two_lines and more and (second := SECOND_LINE.match(more[0])):
        fields |= {"component": fields["message"], "message": more[0][second.end() :]}
        if second[1]:
            fields["level"] = second[1]
        more = more[1:]
    tail = fields.get("extra") or fields["message"]
    # Some programs put pairs before the level. Of two with one key, the message's counts.
    if "=" in tail or "=" in header:
        _add_pairs(fields, pairs(header) | pairs(tail))
    if OBJECT_START in first_line:
        fields.setdefault("time", "")  # A time in the JSON may be a duration.
        _add_pairs(fields, _json_fields(first_line))
    if more:
        fields["message"] = "\n".join([fields["message"], *more])
    return fields


def _json_fields(line: str) -> dict[str, str]:
    """Leaves out a message, which the entry's own holds already."""
    cells = (flattened(found.members) for found in objects_in(line))
    return {path: cell for each in cells for path, cell in each.items() if cell and path != "message"}


def _add_pairs(fields: dict[str, str], found: Mapping[str, str]) -> None:
    """A pair that disagrees with a field of the same name goes under "key 2"."""
    for key, value in found.items():
        if key not in ("level", "template"):
            fields[key if fields.get(key, value) == value else f"{key} 2"] = value


def log_fields(keys: Sequence[str]) -> Mapping[str, ColumnSpec]:
    """A log's columns. Without levels it has no level column, in which errors would be counted as 0."""
    first = own_fields(["time", "level", "message"] if "level" in keys else ["time", "message"])
    template_spec = ColumnSpec("message", template)
    return {**first, "template": template_spec, "line": ColumnSpec("line"), **own_fields(keys)}


def log_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    source, (first, last) = corpus.sources[index], corpus.span(index)
    runs = _RUNS_TO_DETECT if len(corpus.sources) < 100 else 3
    # Short runs, since evenly spread single lines can fall in step with a pattern in the log.
    starts = range(first, last + 1, max((last - first) // runs + 1, _RUN_LINES))
    sample = [line for start in starts for line in corpus.lines(start, min(last, start + _RUN_LINES - 1))]
    form = declared_format(corpus.lines(first, min(last, first + 5))) or detect(sample)
    if not form:
        return

    def read(reading: ReadPass) -> Iterator[Record]:
        return entries(form, corpus.numbered(first, last), reading)

    def read_sample(reading: ReadPass) -> Iterator[Record]:
        for start in range(first, last + 1, (last - first) * 5 // SAMPLE_ROWS + 1):
            yield from islice(entries(form, corpus.numbered(start, min(last, start + 9)), reading), 5)

    def read_in_bulk(reading: ReadPass) -> Cells | None:
        from rlm_tools.tables.bulk.logs import read_log  # Arrow is slow to import.

        return None if form.two_lines else read_log(corpus, index, form, entries, reading)

    info = TableInfo("", "", source.name, first, len(source.data), is_log=True)
    optional = tuple(form.layout.groupindex) if form.layout else ()
    column_format = ColumnFormat(is_log=True)
    reader = RowReader((), read, read_sample, read_in_bulk, log_fields, column_format, optional=optional)
    yield Parsed(corpus, info, reader)
