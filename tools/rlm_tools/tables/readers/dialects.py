"""How a delimited file separates and quotes its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rlm_tools.documents.shared import SharedBytes
from rlm_tools.tables.headers.kinds import filled
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.deferred import deferred_pattern

# On a tie the earlier wins: commas also stand inside figures and names.
_SEPARATORS = "\t;|,"
_QUOTED = deferred_pattern(r'"(?:[^"]|"")*+"')
_ESCAPES_TRIED = 50


class Dialect(NamedTuple):
    """`width` is that of most rows. `escape` stands before a quote within quotes, if that is not doubled."""

    separator: str
    width: int = 1
    escape: str | None = None

    def rows(self, lines: Iterable[str], first: int) -> Iterator[tuple[int, list[str]]]:
        """Each row with the line on which it starts."""
        if self.escape:  # only before a quote or itself, so that C:\temp keeps its backslash
            lines = (
                re.sub(r'\\([\\"])', lambda found: '""' if found[1] == '"' else "\\", line) for line in lines
            )
        reader = csv.reader((line + "\n" for line in lines), delimiter=self.separator, skipinitialspace=True)
        line = first
        try:
            for cells in reader:
                yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            raise ValueError(f"line {line} cannot be read as a row: {error}") from None

    def is_plain_tsv(self, lines: Iterable[str]) -> bool:
        tabs = self.width - 1
        return self.separator == "\t" and all(line.count("\t") == tabs > 0 for line in lines if line)

    @staticmethod
    def tab_rows(lines: Iterable[str], first: int) -> Iterator[tuple[int, list[str]]]:
        """Many programs that write tabs quote nothing, so a lone quote is part of its cell."""
        for n, line in enumerate(lines, first):
            cells = line.split("\t")
            if '"' in line:
                cells = [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]
            yield n, cells


def dialect_of(head: Sequence[str], data: bytes | SharedBytes = b"") -> Dialect:
    """The separator that gives the most rows of one width, or clearly more cells in every row."""
    if len(head) > 1 and not re.search("[\t;|,]", head[0]) and all(map(read_number, filter(None, head[1:]))):
        return Dialect("\t")  # one column of figures, whose commas are not separators
    best, best_score, best_least = Dialect(","), 0.0, 0
    for separator in _SEPARATORS:
        dialect = Dialect(separator, escape=_escape(data, separator))
        lengths = [len(cells) for _, cells in dialect.rows(head, 0) if filled(cells)]
        widths = Counter(length for length in lengths if length > 1)
        if widths and (share := widths.total() / len(lengths)) > 0.3:
            width, count = max(widths.items(), key=lambda item: item[::-1])
            if (score := share + count / len(lengths)) > best_score + 0.1 and width >= best_least:
                best, best_score, best_least = dialect._replace(width=width), score, min(lengths)
    return best


def _escape(data: bytes | SharedBytes, separator: str) -> str | None:
    """A backslash, if the lines that have one before a quote are well formed with it, and not without."""
    lines: list[str] = []
    at = data.find(b"\\")  # one byte is found far more quickly than two
    while at >= 0 and len(lines) < _ESCAPES_TRIED and (at := data.find(b'\\"', at)) >= 0:
        start, at = data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at) + 1 or len(data)
        lines.append(data[start:at].decode().rstrip("\n"))

    def well_formed(inner: str) -> int:
        cell = rf' *(?:"(?:{inner})*+"|[^"{separator}]*+)'
        return sum(bool(re.fullmatch(rf"{cell}(?:[{separator}]{cell})*+", line)) for line in lines)

    return "\\" if lines and well_formed(r'[^"\\]|\\.') > well_formed(r'[^"]|""') else None


def split_line(line: str) -> list[str]:
    """One line of a delimited file, split."""
    return next(dialect_of([line]).rows([line], 0))[1]
