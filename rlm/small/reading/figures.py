"""The figures that a model names for a calculation, with the sign and the scale that the text gives them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rlm.small.matching import stems, written_figures
from rlm.small.reading.excerpts import Excerpt
from rlm_tools.tables.operations.transposing import periods_among
from rlm_tools.values.numbers import find_numbers, scaled

# A report writes a dash for 0.
DASH = re.compile(r"[-–—]+(?![-–—$€£.\d])")
_NAMED_FIGURE = re.compile(
    rf"(?P<label>[^:;\n]+): *(?:{DASH.pattern}"
    r"|(?P<sign>[-−($€£ ]*)(?P<digits>\d[\d,]*(?:\.\d+)?|\.\d+)(?![\d,.]*:))"
)
_SCALES = {10**3: "thousands", 10**6: "millions", 10**9: "billions", 10**12: "trillions"}


class NamedFigure(NamedTuple):
    label: str
    value: float

    def __str__(self) -> str:
        return f"{self.label} ({self.value:,})"


def named_figures(reply: str) -> list[NamedFigure]:
    """Those of a reply such as "2019: 1,250; 2018: (40)"."""
    figures = []
    for found in _NAMED_FIGURE.finditer(reply):
        digits = (found["digits"] or "0").replace(",", "")
        value = float(digits) if "." in digits else int(digits)
        is_negative = re.search("[-−(]", found["sign"] or "")
        figures.append(NamedFigure(found["label"].strip(), -value if is_negative else value))
    # A row's label may come along with the first head.
    heads = [figure.label.rpartition("| ")[2] for figure in figures]
    if len(set(heads)) < len(heads):
        return figures
    return [figure._replace(label=head) for figure, head in zip(figures, heads, strict=True)]


def periods_asked(heads: Sequence[str], asked: Sequence[str]) -> dict[str, str]:
    """Short forms of column heads: 2024 for "30 June 2024", if `asked` has the stem of "year"."""
    periods = periods_among(heads)
    if not periods or stems(periods.name)[0] not in asked:
        return {}
    # "When did the year 2024 end?" asks for the rest of the head.
    return {head: str(period) for head, period in periods.by_head.items() if str(period) not in asked}


def with_signs(figures: list[NamedFigure], excerpts: Sequence[Excerpt]) -> list[NamedFigure]:
    """Restore a minus that the model dropped from one year's loss beside another year's profit.

    Not if the table has all as negative, or a label has no digit: then their sizes may be meant.
    """

    def is_negative(figure: NamedFigure) -> bool:
        cells = (cell for excerpt in excerpts for cell in excerpt.cells if figure.label in cell.head)
        texts = [cell.text for cell in cells if abs(figure.value) in written_figures(cell.text)]
        return bool(texts) and all(text.startswith("-") for text in texts)

    if all(map(is_negative, figures)) or not all(written_figures(each.label) for each in figures):
        return figures
    return [each._replace(value=-abs(each.value)) if is_negative(each) else each for each in figures]


def multiplied_out(figures: list[NamedFigure], excerpts: Sequence[Excerpt]) -> tuple[list[NamedFigure], str]:
    """1.2 billion beside 950 million are multiplied out. Also gives the name of a scale that all share."""
    scales = [_scale_in_prose(abs(figure.value), excerpts) for figure in figures]
    if len(set(scales)) == 1:
        return figures, _SCALES.get(scales[0], "")
    pairs = list(zip(figures, scales, strict=True))
    sizes = [scale * abs(figure.value) for figure, scale in pairs]
    # In "3.9 and 2.8 million", the first has no word of its own, and would be far too small without.
    if not all(scales) or (1 in scales and max(sizes) > 100 * min(sizes)):
        return figures, ""
    return [figure._replace(value=scaled(figure.value, scale, 1)) for figure, scale in pairs], ""


def _scale_in_prose(value: float, excerpts: Sequence[Excerpt]) -> int:
    """0 if that is not clear, or the figure is a table's."""
    scales = set()
    for excerpt in excerpts:
        for _, text in excerpt.lines:
            for found in find_numbers(text):
                if value and value in written_figures(text[found.start : found.end]):
                    scales.add(0 if excerpt.is_table else round(abs(found.value) / value))
    return scales.pop() if len(scales) == 1 else 0
