"""Looks up the constants and data that the model typed into its arithmetic."""

import json
from collections.abc import Sequence
from functools import partial

import regex

from rlm.provenance.origin import Origin, Typed
from rlm.review.figures import Figure
from rlm.review.mentions import Mention, mentions
from rlm.review.quotes import has_quote
from rlm.review.seen import Seen, Support


class Operands:
    """Checks the answer's code, and the code behind any output that the answer rests on.

    `assumed` lists the constants that were found nowhere, and `invented` the data values that were not.
    """

    def __init__(self, seen: Seen, origin: Origin, supports: Sequence[Support]) -> None:
        self.supports: list[Support] = []
        self.assumed: list[str] = []
        self.invented: list[str] = []
        self._seen, self._has_read = seen, bool(origin.sites)
        done: set[Typed] = set()
        while True:
            for support in (*supports, *self.supports):
                origin |= support.origin
            operands = origin.operands
            if operands <= done:
                return
            has_rate = any(not isinstance(item.value, str) and item.value < 1 for item in operands)
            for item in sorted(operands - done, key=repr):
                # 1 and 100 only turn a ratio into a change or a percentage.
                if not (item.value in (1, 100) and (has_rate or origin.divides)) and item != (1, "factor"):
                    self._look_up(item)
            done = operands

    def add_data(self, origin: Origin) -> None:
        """For a value that was computed from typed things alone: each of them must be real."""
        for item in sorted(origin.typed - origin.operands, key=repr):
            if not isinstance(item.value, str):
                self._look_up(item)
            elif item.role == "value" and not origin.operands:
                for row in (row for row in item.value.splitlines() if any(map(str.isalnum, row))):
                    support = self._seen.find(partial(has_quote, quote=row), row)
                    self._record(support, self.invented, json.dumps(row[:80], ensure_ascii=False))

    def _look_up(self, item: Typed) -> None:
        seen = self._seen
        written = mentions(item.value) if isinstance(item.value, str) else [Mention.of(item.value)]
        for mention in written:
            if mention.kind == "date" and not mention.stands_in(seen.question):
                self._record(seen.mention(mention, mention.text), self.assumed, mention.text)
            elif mention.figures and mention.figures[0].value:
                self._look_up_figure(mention, is_data=item.role == "data")

    def _look_up_figure(self, mention: Mention, is_data: bool) -> None:
        seen, figure, rates = self._seen, mention.figures[0], []
        if not is_data and figure.decimals and figure.value < 2:
            # 0.25 and 1.25 both apply a rate of 25%.
            rates = [Figure.of(round(100 * part, 6)) for part in (figure.value, abs(figure.value - 1))]
        if any(one.value in seen.asked for one in (figure, *rates)):
            return
        is_constant = self._has_read and not is_data
        support = seen.constant(figure) if is_constant else seen.mention(mention, seen.question)
        for rate in rates:
            percent = regex.compile(rf"(?<![\d.,]){str(rate).replace('.', '[.,]')}(?:[.,]0+)?\s?[%％]")
            support = support or seen.find(percent.search, seen.question)
        self._record(support, self.invented if is_data and figure.value != 1 else self.assumed, str(figure))

    def _record(self, support: Support | None, unsupported: list[str], text: str) -> None:
        if support:
            self.supports.append(support)
        else:
            unsupported.append(text)
