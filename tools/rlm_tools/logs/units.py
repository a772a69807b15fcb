"""Converting the figures of one kind of message to one unit, where it says "514 ms" and then "8.9 s"."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.numbers import scaled
from rlm_tools.values.units import DURATIONS, SIZES

_FIGURE = deferred_pattern(r"\d{1,15}(?:\.\d{1,15})?")
# A lone K or M may as well mean a thousand or a million.
_SCALES = DURATIONS | {unit: size for unit, size in SIZES.items() if len(unit) > 1 or unit == "B"}
# Words such as "in" and "of" say nothing of what is measured.
_SHORT_WORD = 3

# A message's first word, the last one before a figure, and what the figure measures.
_Context = tuple[str, str, str]


class UsualUnits:
    """Learns from the tokens of some messages. A plural is a unit too, as in "1 file" and "12 files"."""

    def __init__(self, messages: Iterable[Sequence[str]]) -> None:
        counts: defaultdict[_Context, Counter[str]] = defaultdict(Counter)
        for tokens in messages:
            for _, context, unit in _quantities(tokens):
                counts[context][unit] += 1
        self._usual = {context: units.most_common(1)[0][0] for context, units in counts.items()}

    def converted(self, tokens: list[str]) -> list[str]:
        for at, context, unit in list(_quantities(tokens)):
            usual = self._usual.get(context, unit)
            if usual != unit:
                tokens[at + 1] = tokens[at + 1].replace(unit, usual)
                tokens[at] = str(scaled(float(tokens[at]), _SCALES.get(unit, 1), _SCALES.get(usual, 1)))
        return tokens


def _quantities(tokens: Sequence[str]) -> Iterator[tuple[int, _Context, str]]:
    """Where a figure stands before a word, with that word."""
    first = last = ""
    for at, token in enumerate(tokens[:-1]):
        if len(word := token.rstrip(":")) > _SHORT_WORD and word.isalpha():
            first, last = first or word, word
        elif _FIGURE.fullmatch(token) and (unit := tokens[at + 1].rstrip(".,;:")).isalpha():
            yield at, (first, last, _measure(unit)), unit


def _measure(unit: str) -> str:
    if unit in DURATIONS:
        return "time"
    return "size" if unit in _SCALES else f"count of {unit.removesuffix('s')}"
