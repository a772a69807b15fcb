"""Looks up the constants and data that the model typed into its arithmetic."""

import json
from collections.abc import Sequence

import regex

from rlm.provenance.origin import Origin, Typed
from rlm.review.figures import Figure, asked_values
from rlm.review.lookup import holder
from rlm.review.mentions import mentions
from rlm.review.seen import Seen, Support, same_day


class Operands:
    """`assumed` are the constants that stand nowhere, and `invented` the data."""

    def __init__(self, seen: Seen, question: str, origin: Origin) -> None:
        self.supports: list[Support] = []
        self.assumed: list[str] = []
        self.invented: list[str] = []
        self._seen, self._question, self._origin = seen, question, origin

    def check(self, supports: Sequence[Support] = (), is_computed: bool = True) -> "Operands":
        """Those of the answer's code, and of the code behind any output that the answer rests on."""
        origin, done = self._origin, set[Typed]()
        items = set(origin.typed) if is_computed and not origin.sites else set()
        while True:
            behind = [origin, *(support.origin for support in (*supports, *self.supports))]
            items |= {item for one in behind for item in one.typed if item.is_operand}
            if items <= done:
                return self
            has_rate = any(not isinstance(item.value, str) and item.value < 1 for item in items)
            is_ratio = has_rate or any(one.divides for one in behind)
            for item in sorted(items - done, key=repr):
                for figure in self._figures(item):
                    # 1 and 100 only turn a ratio into a change or a percentage.
                    if not (is_ratio and figure.value in (1, 100)):
                        self._look_up(figure, item)
            done |= items

    def _figures(self, item: Typed) -> list[Figure]:
        """The figures of an operand. Its other text is looked up at once."""
        if not isinstance(item.value, str):
            return [] if item == (1, "factor") else [Figure.of(item.value)]
        if item.is_operand:
            written = mentions(item.value)
            for day in (one.text for one in written if one.kind == "date"):
                if not (same_day(day)(self._question) or self._seen.find(same_day(day), day)):
                    self.assumed.append(day)
            return [figure for one in written for figure in one.figures[:1] if figure.value]
        if item.role == "value" and not any(other.is_operand for other in self._origin.typed):
            # Text that a value was computed from is data, so each of its lines must be real.
            for row in (row for row in item.value.splitlines() if any(map(str.isalnum, row))):
                if support := self._seen.find(holder(row), row):
                    self.supports.append(support)
                else:
                    self.invented.append(json.dumps(row[:80], ensure_ascii=False))
        return []

    def _look_up(self, figure: Figure, item: Typed) -> None:
        seen, rates = self._seen, []
        if item.role != "data" and figure.decimals and figure.value < 2:
            # 0.25 and 1.25 both apply a rate of 25%.
            rates = [Figure.of(round(100 * part, 6)) for part in (figure.value, abs(figure.value - 1))]
        if asked_values(self._question) & {one.value for one in (figure, *rates)}:
            return
        look_up = seen.constant if self._origin.sites and item.role != "data" else seen.figure
        support = look_up(figure, self._question)
        for rate in rates:
            percent = regex.compile(rf"(?<![\d.,]){str(rate).replace('.', '[.,]')}(?:[.,]0+)?\s?[%％]")
            support = support or seen.find(percent.search, self._question)
        if support:
            self.supports.append(support)
        else:
            is_invented = item.role == "data" and figure.value != 1
            (self.invented if is_invented else self.assumed).append(str(figure))
