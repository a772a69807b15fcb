"""The cells of a table as written, packed so that they take about as much memory as the file."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice

from rlm_tools.logs import shape, tidy

MAX_COLUMNS = 2000
_BATCH_ROWS = 2000

Record = tuple[int, Mapping[str, str | None]]


class PackedCells:
    """Each column of a batch of rows is one run of bytes. A log's `template` is worked out on demand."""

    def __init__(self, names: Iterable[str], records: Iterable[Record], is_log: bool) -> None:
        self.names = dict.fromkeys(names)
        self.lines: list[int] = []
        self._is_log = is_log
        self._batches: list[dict[str, bytes]] = []
        records = iter(records)
        while batch := list(islice(records, _BATCH_ROWS)):
            lines, rows = zip(*batch, strict=True)
            self.lines += lines
            present = dict.fromkeys(chain.from_iterable(rows))
            new = [name for name in present if name not in self.names]
            self.names |= dict.fromkeys(new[: max(0, MAX_COLUMNS - len(self.names))])
            kept = (name for name in present if name in self.names)
            self._batches.append({name: _pack([row.get(name) or "" for row in rows]) for name in kept})

    def column(self, name: str) -> list[str]:
        return [cell for at in range(len(self._batches)) for cell in self._unpack(name, at)]

    def cell(self, name: str, row: int) -> str:
        return self._unpack(name, row // _BATCH_ROWS)[row % _BATCH_ROWS]

    def _unpack(self, name: str, at: int) -> list[str]:
        if name in self._batches[at]:
            cells = self._batches[at][name].decode(errors="replace").split("\0")
            tidied = {cell: tidy(cell).strip() for cell in set(cells)}
        elif name == "template" and self._is_log:
            cells = self._unpack("message", at)
            tidied = {cell: shape(cell.partition("\n")[0]) for cell in set(cells)}
        else:
            return [""] * min(_BATCH_ROWS, len(self.lines) - at * _BATCH_ROWS)
        shared: dict[str, str] = {}  # equal cells share one string
        return [shared.setdefault(text, text) for text in map(tidied.__getitem__, cells)]


def _pack(cells: list[str]) -> bytes:
    text = "\0".join(cells)
    if text.count("\0") >= len(cells):
        text = "\0".join(cell.replace("\0", "") for cell in cells)
    return text.encode(errors="replace")
