"""Drawing a chart with matplotlib."""

import io
import re
import warnings
from datetime import datetime
from itertools import pairwise
from typing import Any, Literal

import matplotlib
from matplotlib.dates import ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rlm.output.shapes import Chart, as_cell
from rlm_tools.results.found import clip
from rlm_tools.values.dates import NO_YEAR

_MOST_LABELS = 60
_CHARS_ACROSS = 70
_FEW_STEPS = 12
_STYLE: Any = {
    "text.parse_math": False,  # "$5 to $9" is no formula
    "svg.fonttype": "none",  # the viewer has fonts for more scripts than matplotlib does
    "svg.hashsalt": "rlm",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e5e8",
}


def draw(chart: Chart, form: Literal["svg", "png"], title: str) -> tuple[bytes, list[str]]:
    """The picture, and notes on what it cannot show."""
    picture = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        metadata = {"Date": None, "Creator": None, "Format": None, "Type": None} if form == "svg" else None
        _figure(chart, title).savefig(picture, format=form, dpi=150, metadata=metadata)
    if form == "png" and any("missing from" in str(each.message) for each in caught):
        return picture.getvalue(), ["the font lacks some letters of the labels: an .svg file shows them"]
    return picture.getvalue(), []


def inline_svg(chart: Chart, title: str = "") -> str:
    """Markup for an HTML page. matplotlib escapes the text in it."""
    text = draw(chart, "svg", title)[0].decode()
    return text[text.index("<svg") :]


def _places(chart: Chart, moments: list[datetime]) -> tuple[list[Any], list[str]]:
    """Each label's position on the axis, and the tick names, which a numeric or time axis has none of."""
    if moments:
        return [float(date2num(moment)) for moment in moments], []  # type: ignore[no-untyped-call]
    texts = [as_cell(label) for label in chart.labels]
    if chart.kind == "bar":
        return list(range(len(texts))), texts
    if all(isinstance(label, int | float) and abs(label) < 1e300 for label in chart.labels):
        return chart.labels, []
    place_of = {name: at for at, name in enumerate(dict.fromkeys(texts))}
    return [place_of[text] for text in texts], list(place_of)


def _figure(chart: Chart, title: str) -> Figure:
    moments = [moment for label in chart.labels if (moment := _as_moment(label))]
    is_time = len(moments) == len(chart.labels) > 1
    places, names = _places(chart, moments if is_time else [])
    horizontal = chart.kind == "bar" and len(names) <= _MOST_LABELS and sum(map(len, names)) > _CHARS_ACROSS
    height = max(4.5, 0.26 * len(names) + 1) if horizontal else 4.5
    figure = Figure(figsize=(8, height), layout="constrained")
    axes = figure.subplots()
    _plot(axes, chart, places, horizontal)
    across, along = (axes.yaxis, axes.xaxis) if horizontal else (axes.xaxis, axes.yaxis)
    across.set_label_text(_short(chart.x))
    _label_values(along, chart)
    if is_time:
        _label_times(axes, moments, places)
    elif names:
        _label_names(across, names, horizontal)
    if horizontal:
        axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_title(_short(title), loc="left")
    return figure


def _label_values(axis: Any, chart: Chart) -> None:
    axis.set_label_text(_short(", ".join(chart.series)))
    axis.grid(True)
    axis.set_major_formatter(lambda number, _: f"{number:,.12g}")
    if all(number is None or number == int(number) for each in chart.series.values() for number in each):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def _label_names(axis: Any, names: list[str], horizontal: bool) -> None:
    step = (len(names) - 1) // _MOST_LABELS + 1
    shown = [_short(name, 40) for name in names[::step]]
    is_crowded = not horizontal and sum(map(len, shown)) > _CHARS_ACROSS
    axis.set_ticks(range(0, len(names), step), shown, rotation=90 if is_crowded else 0)


def _as_moment(label: object) -> datetime | None:
    """The time at which a label such as 2024-03 or 2024-03-04 06:00 begins."""
    if not isinstance(label, str) or not re.match(r"\d{4}-\d\d", label):
        return None
    try:
        return datetime.fromisoformat(f"{label}-01" if len(label) == 7 else label).replace(tzinfo=None)
    except ValueError:
        return None


def _least_step(places: list[float]) -> float:
    return min((b - a for a, b in pairwise(sorted(set(places)))), default=1)


def _plot(axes: Any, chart: Chart, places: list[Any], horizontal: bool) -> None:
    width = 0.8 * _least_step(places) / len(chart.series)
    drawn = []
    for at, numbers in enumerate(chart.series.values()):
        heights = [float("nan") if number is None else float(number) for number in numbers]
        if chart.kind == "bar":
            shift = (at - (len(chart.series) - 1) / 2) * width
            bars = axes.barh if horizontal else axes.bar
            drawn.append(bars([place + shift for place in places], heights, width))
        else:
            marker = "o" if chart.kind == "point" or len(places) <= 100 else ""
            line = "-" if chart.kind == "line" else ""
            drawn += axes.plot(places, heights, marker=marker, markersize=4, linestyle=line)
    if len(drawn) > 1:
        axes.figure.legend(drawn, map(_short, chart.series), loc="outside right upper", frameon=False)


def _label_times(axes: Any, moments: list[datetime], places: list[float]) -> None:
    axes.xaxis_date()
    marked = sorted(set(places))
    if len(marked) > 1 and marked[-1] - marked[0] <= _FEW_STEPS * _least_step(marked):
        # Finer ticks would put a bar for 09:00 over 08:45.
        axes.set_xticks(marked)
    axes.margins(x=0.01)  # or a tick beyond the data would run off the picture
    locator = axes.xaxis.get_major_locator()
    formatter: Any = ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
    # The offset text would name the day of the last tick, which may lie beyond the data.
    formatter.show_offset = False
    axes.xaxis.set_major_formatter(formatter)
    form = "%b %d" if moments[0].year == NO_YEAR else "%Y-%m-%d"
    days = dict.fromkeys(f"{moment:{form}}" for moment in (min(moments), max(moments)))
    axes.set_xlabel(f"{axes.get_xlabel()} ({' to '.join(days)})")


def _short(text: str, width: int = 90) -> str:
    """On one line, and without the control characters that XML forbids."""
    return clip("".join(char if char.isprintable() else " " for char in text), width=width)
