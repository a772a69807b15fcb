"""Log lines that begin alike but for their digits have their fields in the same places."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rlm_tools.logs.entries import LEVELS, OBJECT_START, LogFormat, Spans, is_stray_entry
from rlm_tools.tables.bulk.arrays import group_codes, slices
from rlm_tools.tables.bulk.inference import ZERO_DIGITS

# Ids in hexadecimal would make every line a form of its own.
_ZERO_HEX = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_MAY_HAVE_LEVEL = rf'(?i:\b(?:{LEVELS})\b)| [VDIWEF][ /]|PHP |level":\d'
_MOST_REMEMBERED = 100_000
_CONTINUES, STRAY = -1, -2


class LineForms:
    """The places of the fields in each form of line, in bytes. A form is known by its number."""

    def __init__(self, log_format: LogFormat) -> None:
        self._log_format = log_format
        self._numbers: dict[tuple[tuple[str, int, int], ...], int] = {}
        self._known: dict[tuple[int, bytes], tuple[int, int]] = {}
        self._widths: list[int] = []
        self.spans: list[Spans] = []

    def of_lines(self, text: bytes, offsets: Any) -> Any:
        starts, ends = offsets[:-1], offsets[1:] - 1
        if not self._widths:
            some = (text[start:end] for start, end in zip(starts[:300], ends[:300], strict=True))
            reaches = sorted(reach for number, reach in map(self._parse, some) if number >= 0) or [0]
            self._widths = sorted({reaches[len(reaches) * share // 100] for share in (50, 90, 99)})
        numbers, pending = np.empty(len(starts), np.int32), np.arange(len(starts))
        masked = text.translate(_ZERO_HEX)
        for width in self._widths:
            a, b = starts[pending], ends[pending]
            heads = slices(masked, a, np.minimum(a + width, b), pa.binary())
            found, reaches = self._look_up(text, a, b, heads, width)
            is_settled = (found >= 0) & (reaches <= width)
            # A line whose start has no level may have one later, and then has to be parsed whole.
            unlevelled = np.flatnonzero(is_settled & ~self._has_level()[np.maximum(found, 0)])
            if len(unlevelled):
                lines = slices(text, a[unlevelled], b[unlevelled])
                is_settled[unlevelled] = ~pc.match_substring_regex(lines, _MAY_HAVE_LEVEL).to_numpy(False)
            numbers[pending[is_settled]] = found[is_settled]
            if not len(pending := pending[~is_settled]):
                return numbers
        a, b = starts[pending], ends[pending]
        whole_lines = slices(text.translate(ZERO_DIGITS), a, b, pa.binary())
        numbers[pending] = self._look_up(text, a, b, whole_lines, -1)[0]
        return numbers

    def _has_level(self) -> Any:
        return np.array(["level" in spans for spans in self.spans] or [False])

    def _look_up(self, text: bytes, starts: Any, ends: Any, keys: Any, width: int) -> tuple[Any, Any]:
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        codes, firsts = group_codes(keys)
        found = []
        for at, key in zip(firsts.tolist(), keys.take(firsts).to_pylist(), strict=True):
            if (width, key) not in self._known:
                self._known[width, key] = self._parse(text[starts[at] : ends[at]])
            found.append(self._known[width, key])
        numbers, reaches = np.array(found).T
        return numbers[codes], reaches[codes]

    def _parse(self, raw: bytes) -> tuple[int, int]:
        """The number of a line's form, and how many of its bytes decide that."""
        line = raw.decode()
        if not (spans := self._log_format.locate(line)):
            return STRAY if is_stray_entry(line) else _CONTINUES, 0
        start, end = spans["message"]
        reach = max(start, *(stop for name, (_, stop) in spans.items() if name != "message"), 0) + 1
        if (
            self._log_format.style != "plain" or "time" not in spans
        ):  # the next word could have been a component
            reach = max(reach, start + len(line[start:].partition(" ")[0]) + 4)
        if end < len(line) or OBJECT_START in line[:reach]:
            reach = len(line) + 1
        else:
            spans["message"] = start, -1
        if not raw.isascii():
            reach = _in_bytes(line, reach)
            spans = {name: (_in_bytes(line, a), _in_bytes(line, b)) for name, (a, b) in spans.items()}
        key = tuple((name, *span) for name, span in spans.items())
        if key not in self._numbers:
            self._numbers[key] = len(self.spans)
            self.spans.append(spans)
        return self._numbers[key], reach


def _in_bytes(line: str, at: int) -> int:
    """A position in `line` or beyond its end. -1 stands for the end of the entry, and stays."""
    return at if at < 0 else at + len(line[:at].encode()) - len(line[:at])
