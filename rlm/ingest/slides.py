"""PPTX: a heading for each slide, then its text, tables, charts' figures and notes. A slide is a page."""

import io
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import chain, groupby, islice, zip_longest
from typing import Any

from pptx import Presentation
from pptx.oxml import parse_xml
from pptx.shapes.group import GroupShape
from pptx.util import Pt

from rlm.ingest.grid import write_table
from rlm.ingest.grid.rows import GridCell, GridRow, merge
from rlm.ingest.markdown import Markdown, cell_text, with_caret
from rlm_tools.documents.source import LineOrigin

_DAY_ZERO = date(1899, 12, 30)
_DIAGRAM = "/diagramData"
# Boxes that were placed by hand are seldom quite level.
_LEVEL_WITHIN = Pt(6)


def write(data: bytes, out: Markdown) -> None:
    for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
        out.origin = origin = LineOrigin(0, page=number)
        title = slide.shapes.title
        name = " ".join(_lines(title.text_frame, out)) if title is not None and title.has_text_frame else ""
        hidden = " (hidden)" if slide.element.get("show") in ("0", "false") else ""
        out.heading(f"Slide {number}{hidden}: {name}".removesuffix(": "), 1)
        for shape in _in_reading_order(slide.shapes):
            if shape != title:
                _write_shape(shape, origin, out)
        for link in slide.part.rels.values():
            if link.reltype.endswith(_DIAGRAM):
                _write_diagram(link.target_part.blob, out)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            for line in _lines(notes, out):
                out.paragraph(f"Notes: {line}")


def _in_reading_order(shapes: Any) -> Iterator[Any]:
    """The shapes by position, with groups flattened. The file lists them from back to front."""
    # Unwrap boxes with equations: each is stored in a wrapper, with a fallback picture for older programs.
    for wrapper in shapes._element.findall("{*}AlternateContent"):
        for box in wrapper.findall("{*}Choice/{*}sp"):
            wrapper.addprevious(box)
    for shape in _by_position(shapes):
        if isinstance(shape, GroupShape):
            yield from _in_reading_order(shape.shapes)
        else:
            yield shape


def _by_position(shapes: Any) -> Iterator[Any]:
    """The shapes row by row, except that a row of headings over a row of bodies is read column by column."""
    rows: list[list[Any]] = []
    for shape in sorted(shapes, key=lambda shape: shape.top or 0):
        if not rows or (shape.top or 0) - (rows[-1][0].top or 0) > _LEVEL_WITHIN:
            rows.append([])
        rows[-1].append(shape)
    rows = [sorted(row, key=lambda shape: shape.left or 0) for row in rows]
    for width, alike in groupby(rows, key=len):
        grid = list(alike)
        is_in_columns = width > 1 and len(grid) == 2 and _are_heads_and_bodies(*grid)
        yield from chain.from_iterable(zip(*grid, strict=True) if is_in_columns else grid)


def _are_heads_and_bodies(upper: list[Any], lower: list[Any]) -> bool:
    """Whether the first box differs in height from the one below, and is nearer to it than to the next."""
    first, beside, below = upper[0], upper[1], lower[0]
    if None in (first.left, first.width, beside.left, below.top) or first.height == below.height:
        return False
    return bool(below.top - first.top - first.height < beside.left - first.left - first.width)


def _write_shape(shape: Any, origin: LineOrigin, out: Markdown) -> None:
    if shape.has_text_frame:
        for line in _lines(shape.text_frame, out):
            out.paragraph(line)
    elif getattr(shape, "has_table", False):
        write_table(_rows(shape.table, origin, out), out)
    elif getattr(shape, "has_chart", False):
        try:
            _write_chart(shape.chart, out)
        except (ValueError, NotImplementedError):  # The library knows only the common kinds.
            out.notes.append(f"a chart on slide {origin.page}, of a kind that cannot be read")


def _lines(frame: Any, out: Markdown) -> list[str]:
    pieces = []
    for paragraph in frame.paragraphs:
        for part in paragraph._element.content_children:
            style = part.find("{*}rPr")
            properties = {} if style is None else style.attrib
            if properties.get("strike", "noStrike") != "noStrike":
                out.leave_out("struck-out", part.text)
            else:
                is_raised = properties.get("baseline", "0")[:1] not in ("0", "-")
                pieces.append(with_caret(part.text) if is_raised else part.text)
        pieces.append("\n")
    return [line for line in "".join(pieces).splitlines() if line.strip()]


def _rows(table: Any, origin: LineOrigin, out: Markdown) -> list[GridRow]:
    rows, merged = [], {}
    for number, row in enumerate(table.rows):
        texts = []
        for column, cell in enumerate(row.cells):
            texts.append("" if cell.is_spanned else cell_text("\n".join(_lines(cell.text_frame, out))))
            if cell.is_merge_origin:
                merged[number, column] = number + cell.span_height - 1, column + max(cell.span_width, 1) - 1
        rows.append(GridRow([GridCell(text, at, at) for at, text in enumerate(texts) if text], origin))
    merge(rows, merged)
    return rows


def _write_chart(chart: Any, out: Markdown) -> None:
    if chart.has_title and chart.chart_title.has_text_frame:
        out.paragraph(" ".join(_lines(chart.chart_title.text_frame, out)))
    for plot in chart.plots:
        labels = _category_labels(plot)
        out.header(["Category", *(cell_text(series.name or "Value") for series in plot.series)])
        columns = [map(_figure, series.values) for series in plot.series]
        for row in islice(zip_longest(labels, *columns, fillvalue=""), len(labels)):
            out.row(row)


def _category_labels(plot: Any) -> list[str]:
    labels = [cell_text(" ".join(label)) for label in plot.categories.flattened_labels]
    if not labels:
        raise ValueError("a chart of points has no categories")
    if plot._element.xpath("../c:dateAx") and all(label.replace(".", "").isdigit() for label in labels):
        return [str(_DAY_ZERO + timedelta(float(label))) for label in labels]
    return labels


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.15g}"


def _write_diagram(xml: bytes, out: Markdown) -> None:
    """SmartArt keeps its text in a part of its own."""
    for paragraph in parse_xml(xml).iter("{*}p"):
        out.paragraph("".join(text.text or "" for text in paragraph.iter("{*}t")))
