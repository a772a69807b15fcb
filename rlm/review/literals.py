"""Tells what in an answer the model typed from what its code computed."""

from itertools import combinations

import regex

from rlm.provenance.origin import Origin
from rlm.review.mentions import Mention, mentions

_TIMES_COMPARED = 8


class Literals:
    """The texts and numbers in the code that flowed into a value."""

    def __init__(self, origin: Origin) -> None:
        texts: list[str] = []
        self.operands: set[float] = set()
        self._numbers: set[float] = set()
        for one in origin.typed:
            if isinstance(one.value, str):
                if not one.is_operand:
                    texts.append(one.value)
            elif one.is_operand:
                self.operands.add(float(one.value))
            elif one.role == "value":
                self._numbers.add(abs(float(one.value)))
        if origin.sites:  # The 1 of a count.
            self._numbers.discard(1)
        self._texts = [text.casefold() for text in texts]
        written = [mention for text in texts for mention in mentions(text)]
        self._figures = {figure.value for mention in written for figure in mention.figures}
        self._mentions = {mention.text.casefold() for mention in written}

    def has_text(self, text: str) -> bool:
        return any(text.casefold() in typed for typed in self._texts)

    def has_number(self, number: float) -> bool:
        """Whether the model typed this number, or a fraction that rounds to it."""
        fractions = [typed for typed in self._numbers if typed % 1]
        return number in self._numbers or any(abs(number - typed) <= 0.5 for typed in fractions)

    def has_mention(self, mention: Mention) -> bool:
        if not mention.figures:
            return self.has_text(mention.text)
        return any(one.value in self._figures or self.has_number(one.value) for one in mention.figures)

    def may_be_part_of(self, text: str) -> bool:
        """False for a text that code made from the files alone."""
        return bool(self._numbers) or any(typed in text.casefold() for typed in self._mentions)

    def durations(self) -> set[int]:
        """The minutes between any two of the first few times of day."""
        clocks = regex.findall(r"\b(\d\d?):(\d\d)", " ".join(self._texts))[:_TIMES_COMPARED]
        times = {60 * int(hour) + int(minute) for hour, minute in clocks}
        return {abs(one - other) for one, other in combinations(times, 2)}
