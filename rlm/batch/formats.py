"""Rows as JSON Lines or CSV. Each format reads back what it wrote, except a last row cut short by a crash.

`read` gives each row with its text, and raises ValueError on anything that a batch did not write.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator

from rlm.batch.work import ROW_VERSION, Row
from rlm.records import Evidence


class JsonLines:
    header = ""
    encoding = "utf-8"
    _START = f'{{"version": {ROW_VERSION}, "file": '

    def text(self, row: Row) -> str:
        return json.dumps(row) + "\n"

    def read(self, lines: Iterator[str]) -> Iterator[tuple[Row, str]]:
        for line in filter(str.strip, lines):
            try:
                row = dict(json.loads(line))
            except ValueError:
                if line.endswith("\n") or not self._START.startswith(line[: len(self._START)]):
                    raise
            else:
                yield row, self.text(row)


def _csv_line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(cells)
    # A lone surrogate cannot be written, unless it stands for a byte of a file's name.
    return re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", line.getvalue())


class Csv:
    """Every cell is quoted, and one that a spreadsheet would run as a formula gets an apostrophe first."""

    # Without the byte order mark, Excel takes UTF-8 for the local encoding.
    encoding = "utf-8-sig"
    _COLUMNS = ("file", "answer", "status", "decision", "evidence", "notes", "error")
    _COLUMNS_TO_RESUME = ("question", "sha256", "version")
    _ALL = (*_COLUMNS, *_COLUMNS_TO_RESUME)
    _FORMULA = re.compile(r"(?!-[\d.,]+\Z)(['\t\r\n]|\s*[-=+@＝＋－＠])")
    header = _csv_line(_ALL)

    def text(self, row: Row) -> str:
        evidence = map(Evidence.model_validate, row["evidence"])
        cited = [f"{each.place() or f'line {each.line}'}: {each.quote}" for each in evidence]
        if more := row["evidence_count"] - len(cited):
            cited.append(f"and {more:,} more lines")
        reasons = row["reasons"] if row["decision"] != "allow" else []
        # Warnings go in the notes column, so that a file begun by an earlier release can be resumed.
        warnings = [f"Warning: {text}" for text in row.get("warnings", ())]
        flat = row | {"evidence": "\n".join(cited), "notes": "\n".join([*reasons, *warnings, *row["notes"]])}
        cells = ("" if flat[column] is None else str(flat[column]) for column in self._ALL)
        return _csv_line("'" + cell if self._FORMULA.match(cell) else cell for cell in cells)

    def read(self, lines: Iterator[str]) -> Iterator[tuple[Row, str]]:
        csv.field_size_limit(2**31 - 1)
        records = filter(any, csv.reader(lines))
        if tuple(next(records, self._ALL)) != self._ALL:
            raise ValueError("other columns")
        for cells in records:
            if len(cells) == len(self._ALL) and cells[-1]:
                row = dict(zip(self._ALL, (cell.removeprefix("'") for cell in cells), strict=True))
                yield row, _csv_line(cells)
            elif len(cells) > len(self._ALL) or next(records, None):
                raise ValueError("a broken row")


Format = JsonLines | Csv
FORMATS: dict[str, Format] = {"jsonl": JsonLines(), "csv": Csv()}
