"""Small files of each format, built in memory."""

import io
import tarfile
import zipfile

from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

OFFICE = "http://schemas.openxmlformats.org"
NAMESPACES = f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:m="{OFFICE}/officeDocument/2006/math"'
OPEN_DOCUMENT = "urn:oasis:names:tc:opendocument:xmlns"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(
                name if isinstance(name, zipfile.ZipInfo) else zipfile.ZipInfo(name), content, method
            )
    return packed.getvalue()


def tarred(files, links=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
        for name, target in links:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            archive.addfile(info)
    return packed.getvalue()


def word(body, **parts):
    """A DOCX from the XML of its body, and of parts such as `styles` and `numbering`."""
    parts["document"] = f"<w:body>{body}</w:body>"
    return zipped(
        {f"word/{name}.xml": f"<w:{name} {NAMESPACES}>{xml}</w:{name}>" for name, xml in parts.items()}
    )


def ods(rows):
    names = " ".join(f'xmlns:{name}="{OPEN_DOCUMENT}:{name}:1.0"' for name in ("office", "table", "text"))
    sheet = f'<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>'
    body = f"<office:body>{sheet}</office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f'<manifest:manifest xmlns:manifest="{OPEN_DOCUMENT}:manifest:1.0"/>',
            "content.xml": f"<office:document-content {names}>{body}</office:document-content>",
        }
    )


def slides():
    deck = Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = "Harbour fees"
    first.shapes.add_textbox(0, 3_000_000, 9, 9).text = "Below"
    run = (
        first.shapes.add_group_shape().shapes.add_textbox(0, 2_000_000, 9, 9).text_frame.paragraphs[0].add_run
    )
    run().text = "Fee: "
    struck, new, mark = run(), run(), run()
    struck.text, new.text, mark.text = "7", "5", "1"
    struck.font._element.set("strike", "sngStrike")
    mark.font._element.set("baseline", "30000")
    first.notes_slide.notes_text_frame.text = "Say it slowly"
    second.element.set("show", "0")
    table = second.shapes.add_table(3, 2, 0, 2_000_000, 99, 99).table
    for cell, text in zip(table.iter_cells(), ["Port", "Fee", "Oslo", "120\n250", "", "80"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    figures = CategoryChartData()
    figures.categories = ["May", "June"]
    figures.add_series("Boats", (3, 4.5))
    second.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 3_000_000, 99, 99, figures)
    deck.save(file := io.BytesIO())
    return file.getvalue()
