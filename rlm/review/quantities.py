"""The figures of a text with their currency, scale and unit, and the headings that may give those."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from rlm.review.figures import DIGITS, Figure, readings
from rlm.review.seen import cells_of, header_line, line_text
from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.headers.kinds import has_number
from rlm_tools.values.locales import scale_named
from rlm_tools.values.numbers import find_numbers, stated_scales

_NEXT_WORD = regex.compile(r"[ -](\pL{3,})")
_MAX_QUANTITIES = 500
_LINES_OF_CAPTION, _LINES_OF_PROSE = 6, 200


class Quantity(NamedTuple):
    """`unit` is its currency, its unit or else the word after it.

    It `has_scale` if it says "million" or the like. With that, or as a plain sum of money, `scale_known` is
    true. A bare 5,340 may be in thousands, and "R$ 310 mil" is.
    """

    text: str
    figure: Figure
    unit: str
    has_scale: bool
    scale_known: bool


def quantities(text: str) -> Iterator[Quantity]:
    for number in find_numbers(text)[:_MAX_QUANTITIES]:
        written, value = text[number.start : number.end], abs(float(number.value))
        word = match[1] if (match := _NEXT_WORD.match(text, number.end)) else ""
        if not number.unit and (power := scale_named(word)):
            value, written, word = value * 10**power, f"{written} {word}", ""
        digits = [one.value for part in regex.findall(DIGITS, written) for one in readings(part)]
        has_scale = value > max(digits, default=value)
        is_plain_sum = bool(number.currency) and (value >= 1000 or not word)
        unit = number.currency or number.unit or word
        shown = f"{written} {word}" if word and unit == word else written
        figure = Figure.rounded(value) if value >= 1000 else Figure.of(value)
        yield Quantity(shown, figure, unit, has_scale, has_scale or is_plain_sum)


def heading_powers(corpus: Corpus, n: int, figure: Quantity) -> set[int]:
    """The powers of ten that a heading gives to a figure of line `n`."""
    return set() if figure.has_scale else stated_scales(heading(corpus, n, figure.text))


def heading(corpus: Corpus, n: int, figure: str = "") -> str:
    """What may give the unit of line `n`: the text above it, or its table's caption and header.

    Of the header, only the corner and the name of the `figure`'s column count.
    """
    first = corpus.span(corpus.source_index(n))[0]
    if not (top := header_line(corpus, n)):
        return "\n".join(line_text(corpus, each) for each in range(max(first, n - _LINES_OF_PROSE), n + 1))
    caption = [line_text(corpus, each) for each in range(max(first, top - _LINES_OF_CAPTION), top)]
    below = (cells_of(corpus, each) for each in range(top + 1, min(n, top + _LINES_OF_CAPTION)))
    remarks = [" ".join(cells) for cells in below if not has_number(cells)]
    corner, *names = cells_of(corpus, top)
    own = [name for name, cell in zip(names, cells_of(corpus, n)[1:], strict=False) if figure in cell]
    return "\n".join([*caption, corner, *own, *remarks, line_text(corpus, n)])
