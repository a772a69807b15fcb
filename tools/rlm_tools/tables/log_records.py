"""A log as a table: a row an entry, with the lines that continue it."""

from collections.abc import Iterable, Iterator
from itertools import islice

from rlm_tools.corpus import Corpus
from rlm_tools.logs import LogFormat, declared_format, detect, pairs, tidy
from rlm_tools.tables.cells import Record
from rlm_tools.tables.columns import Habits
from rlm_tools.tables.store import SAMPLE_ROWS, SMALL_BYTES, Heading, Parsed, Reading, Store

FIELDS = ("time", "level", "message", "template", "line")
_LINES_TO_DETECT = 60


def _entries(form: LogFormat, lines: Iterable[tuple[int, str]], reading: Reading) -> Iterator[Record]:
    start = 0
    entry: dict[str, str | None] = {}
    more: list[str] = []
    before = continuing = 0

    def finished(fields: dict[str, str | None]) -> dict[str, str | None]:
        if "=" in (tail := fields.get("extra") or fields["message"] or ""):
            for key, value in pairs(tail).items():
                fields[key if fields.get(key) in (None, value) and key != "template" else f"{key} 2"] = value
        if more:
            fields |= {key: "\n".join([fields[key] or "", *more]) for key in ("message", "line")}
            more.clear()
        return fields

    for n, line in lines:
        if fields := form.parse(line := tidy(line)):
            if entry:
                yield start, finished(entry)
            fields["line"] = line
            start, entry = n, fields
        elif form.layout and line.startswith("#"):
            continue
        elif line.strip() and entry:
            more.append(line)
            continuing += 1
        elif line.strip():
            before += 1
    if entry:
        yield start, finished(entry)
    if before:
        reading.notes.append(f"{before} lines before the first entry are not counted as rows")
    if continuing:
        reading.notes.append(f"{continuing} lines start no entry, and belong to the message above them")


def log_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    source, (first, last) = corpus.sources[index], corpus.span(index)
    form = declared_format(corpus.lines(first, min(last, first + 5))) or detect(
        [line for _, line in corpus.sample(_LINES_TO_DETECT if len(corpus.sources) < 100 else 10, index)]
    )
    if not form:
        return

    def read(reading: Reading) -> Iterator[Record]:
        return _entries(form, corpus.numbered(first, last), reading)

    def glance(reading: Reading) -> Iterator[Record]:
        # Short runs, since evenly spread single lines can fall in step with a pattern in the log.
        starts = range(first, last + 1, (last - first) * 5 // SAMPLE_ROWS + 1)
        for start in starts:
            yield from islice(_entries(form, corpus.numbered(start, min(last, start + 9)), reading), 5)

    heading = Heading("", "", source.name, first, len(source.data), is_log=True)
    yield Parsed(heading, FIELDS, read, glance if heading.size > SMALL_BYTES else None, Habits(is_log=True))
