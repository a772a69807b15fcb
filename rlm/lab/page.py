"""A trace as one HTML page, with no script and nothing to fetch."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from rlm.events import ModelCall
from rlm.lab.passages import CitedPassage
from rlm.lab.steps import describe
from rlm.lab.traces import Run
from rlm.output.shapes import as_chart

MAX_BARS = 40


class Bar(NamedTuple):
    """The tokens of one call, or of several in a row. `first` is the first one's event id."""

    label: str
    first: int
    cached: int
    uncached: int
    output: int

    @property
    def total(self) -> int:
        return self.cached + self.uncached + self.output


def render_page(runs: Sequence[Run], passages: Sequence[Sequence[CitedPassage]]) -> str:
    """`passages` holds the cited passages of each run."""
    templates = Environment(
        loader=PackageLoader("rlm.lab", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["thousands"] = "{:,}".format
    sections = [(run, cited, _bars(run.calls)) for run, cited in zip(runs, passages, strict=True)]
    return templates.get_template("page.html").render(sections=sections, describe=describe, picture=_picture)


def _picture(value: object) -> str | None:
    if not (chart := as_chart(value)):
        return None
    from rlm.output.pictures import inline_svg  # Slow to import.

    return inline_svg(chart)


def _bars(calls: list[ModelCall]) -> list[Bar]:
    size = math.ceil(len(calls) / MAX_BARS) or 1
    bars = []
    for start in range(0, len(calls), size):
        group = calls[start : start + size]
        label = f"{start + 1}. {group[0].purpose}" if size == 1 else f"calls {start + 1}–{start + len(group)}"
        cached = sum(call.cached_tokens for call in group)
        uncached = sum(call.input_tokens for call in group) - cached
        bars.append(Bar(label, group[0].id, cached, uncached, sum(call.output_tokens for call in group)))
    return bars
