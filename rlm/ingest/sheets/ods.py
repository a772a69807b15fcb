"""The formats, formulas and hidden rows of an OpenDocument spreadsheet."""

import re
from zipfile import ZipFile

from lxml import etree

from rlm.ingest import limits
from rlm.ingest.limits import Unreadable
from rlm.ingest.sheets.facts import SheetFacts, xml_part
from rlm.ingest.sheets.number_formats import percent, with_sign

# Removing this turns of:=SUM([.B2:.B4]) into Excel's SUM(B2:B4).
_FORMULA_MARKUP = re.compile(r"^\w+:=|[\[\]]|\.(?=[$A-Z])")
# The empty rows at the end of a sheet may be hidden by the million.
_MAX_REPEATED_HIDDEN_ROWS = 10_000


def read_facts(archive: ZipFile) -> dict[str, SheetFacts]:
    """The facts of each sheet, by its name."""
    tables = xml_part(archive, "content.xml").iter("{*}table")
    return {_attributes(table).get("name", ""): _read_sheet(table) for table in tables}


def _read_sheet(table: etree._Element) -> SheetFacts:
    facts, rows = SheetFacts(), range(0)
    for row in table.iter("{*}table-row"):
        own = _attributes(row)
        rows = range(rows.stop, rows.stop + int(own.get("number-rows-repeated", 1)))
        if own.get("visibility") in ("collapse", "filter"):
            facts.hidden_rows.update(rows[:_MAX_REPEATED_HIDDEN_ROWS])
        columns = range(0)
        for cell in map(_attributes, row):
            columns = range(columns.stop, columns.stop + int(cell.get("number-columns-repeated", 1)))
            if "value-type" in cell:
                _read_cell(cell, rows, columns, facts)
    return facts


def _read_cell(cell: dict[str, str], rows: range, columns: range, facts: SheetFacts) -> None:
    if rows.stop * columns.stop > limits.MAX_TABLE_CELLS:
        raise Unreadable(f"a sheet spans more than the limit of {limits.MAX_TABLE_CELLS:,} cells")
    show = percent if cell["value-type"] == "percentage" else with_sign(cell.get("currency") or "?")
    if show:
        facts.formats |= {(row, column): show for row in rows for column in columns}
    if formula := _FORMULA_MARKUP.sub("", cell.get("formula", "")).replace(";", ","):
        facts.formulas.add((rows.start, columns.start))
        facts.note_summary((rows.start, columns.start), formula)


def _attributes(element: etree._Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}
