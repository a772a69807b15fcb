"""One table gives the same names and records in every format. The layouts are model-written."""

import csv
import html
import io
import json
from itertools import permutations
from pathlib import Path

import pytest
import xlsxwriter

from rlm.ingest import sheets
from rlm.ingest.loader import load
from rlm.ingest.markdown import Markdown
from rlm_tools.tables.tools import DataTools

CASES = [json.loads(line) for line in Path(__file__).with_name("layouts.jsonl").read_bytes().splitlines()]


def padded(case):
    width = max(map(len, case["rows"]))
    return [[*row, *[""] * (width - len(row))] for row in case["rows"]]


def as_csv(case):
    csv.writer(file := io.StringIO()).writerows(padded(case))
    return "a.csv", file.getvalue()


def as_sheet(case):
    """Converted here, which spares starting a process for each case."""
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for merge in case["merges"]:
            sheet.merge_range(*merge, "")
        for number, row in enumerate(case["rows"]):
            sheet.write_row(number, 0, row)
    sheets.write(file.getvalue(), out := Markdown())
    return "a.md", "\n".join(out.lines)


def as_html(case):
    spans, covered = {}, set()
    for top, left, bottom, right in case["merges"]:
        spans[top, left] = f" rowspan={bottom - top + 1} colspan={right - left + 1}"
        covered |= {(row, column) for row in range(top, bottom + 1) for column in range(left, right + 1)}
    page = "<meta charset=utf-8><table>"
    for number, row in enumerate(padded(case)):
        page += "<tr>"
        for at, cell in enumerate(row):
            if (number, at) in spans or (number, at) not in covered:
                page += f"<td{spans.get((number, at), '')}>{html.escape(str(cell))}"
    return "a.html", page + "</table>"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("saved", [as_csv, as_sheet, as_html])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_layout_gives_its_names_and_records(tmp_path, case, saved):
    name, text = saved(case)
    (tmp_path / name).write_text(text, encoding="utf-8")
    table = DataTools(load(tmp_path / name).corpus).table()
    named = [name for name in table.columns if not name.startswith("Column ")]
    assert (named, len(table)) == (case["names"].get(saved.__name__, case["names"]["as_csv"]), case["count"])


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ("<tr><th>Name<th>Qty<tr><th>Ann<th>3<tr><th>Bob<th>4", ["Name", "Qty"]),
        ("<thead><tr><th><th>qty<tr><th>area<th></thead><tr><th>N<td>14<tr><th>S<td>30", ["area", "qty"]),
        (
            "<thead><tr><th><th colspan=2>qty<tr><th>month<th>1<th>2<tr><th>area<th><th></thead>"
            "<tr><th>N<td>14<td>5<tr><th>S<td>30<td>6",
            ["area", "qty 1", "qty 2"],
        ),
        (
            "<tr><th colspan=2>Name<th colspan=2>Place"
            "<tr><td>Ann<td>Lee<td>Leeds<td>UK<tr><td>Bob<td>Ray<td>Lyon<td>FR",
            ["Name", "Name 2", "Place", "Place 2"],
        ),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_marked_header_rows_take_in_no_record_and_leave_none_behind(tmp_path, rows, names):
    (tmp_path / "a.html").write_text(f"<table>{rows}</table>")
    table = DataTools(load(tmp_path / "a.html").corpus).table()
    assert (table.columns, len(table)) == (names, 2)


def test_a_first_record_of_words_under_an_empty_corner_is_kept_in_csv(tools):
    table = tools(a_csv=",Basic,Pro\nSupport,Email,Phone\nUsers,5,50\nPrice,10,40\n").table()
    assert (table.columns[1:], table["Column 1"]) == (["Basic", "Pro"], ["Support", "Users", "Price"])


TABLES = {
    "sales": [["Units", "Price", "Region"], [12, 310.5, "North"], [7, 45.25, "South"], [31, 89.9, "East"]],
    "ledger": [["Date", "Item", "Amount"], ["2024-01-15", "Ink", 120.5], ["2024-02-14", "Lamp", 45.1]],
    "words": [
        ["Name", "City", "Role"],
        ["Ann", "Oslo", "Nurse"],
        ["Bo", "Bern", "Cook"],
        ["Cy", "Riga", "Vet"],
    ],
    "years": [["Country", 2021, 2022], ["Peru", 11.5, 12], ["Chad", 7, 3.5], ["Fiji", 41, 44]],
    "race": [["Bib", "5 km", "10 km"], [17, 25.5, 53.1], [42, 22.4, 47.9]],
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("saved", [as_csv, as_sheet])
@pytest.mark.parametrize("title", [[], [["Another part"]]], ids=["untitled", "titled"])
@pytest.mark.parametrize(("upper", "lower"), list(permutations(TABLES, 2)))
def test_two_tables_of_one_width_are_read_apart(tmp_path, upper, lower, title, saved):
    name, text = saved({"rows": [*title, *TABLES[upper], [], *title, *TABLES[lower]], "merges": []})
    (tmp_path / name).write_text(text)
    found = {tuple(table.columns): len(table) for table in DataTools(load(tmp_path / name).corpus).tables()}
    assert found == {tuple(map(str, TABLES[one][0])): len(TABLES[one]) - 1 for one in (upper, lower)}


def test_groups_name_their_columns_across_an_empty_row(tools):
    table = tools(
        a_csv=",2023,,2024,\n,,,,\nArea,Units,Sales,Units,Sales\nN,1,10,2,20\nS,3,30,4,40\n"
    ).table()
    assert table.sum("2024 Sales") == 60


def test_years_head_another_table_of_the_same_kinds(tools):
    found = tools(a_csv="Area,Units,Price\nN,12,310\nS,7,45\n,,\nLand,2021,2022\nPeru,11,12\nChad,7,3\n")
    assert sorted(table.columns[0] for table in found.tables()) == ["Area", "Land"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("text", "saved"),
    [
        ("Name,T1,T2/Ann,70,80/Bob,60,65//Cy,absent,sick/Di,55,61/Ed,90,92", as_csv),
        ("Name,Since/Ann,2020-01-05/Bob,2021-03-09//Cy,soon/Di,2024-02-01/Ed,2024-02-03", as_sheet),
        ("Name,Left/Ann,no/Bob,no//Cy,2023-01-20/Di,2024-02-01/Ed,2024-03-05", as_csv),
        ("Name,Left/Ann,no/Bob,no//Cy,2023-01-20/Di,2024-02-01/Ed,2024-03-05", as_sheet),
        ("English,French/cat,chat/dog,chien//eat,manger,verb/go,aller/red,rouge", as_csv),
        ("Time,Temp,Flow//s,C,l/0,20.5,1.1/1,21,1.2/2,22,1.4/3,20,1.1/4,19,1.3", as_csv),
    ],
)
def test_an_odd_record_after_an_empty_row_begins_no_table(tmp_path, text, saved):
    rows = [row.split(",") for row in text.split("/")]
    name, content = saved({"rows": rows, "merges": []})
    (tmp_path / name).write_text(content)
    [table] = DataTools(load(tmp_path / name).corpus).tables()
    assert (table.columns[:2], len(table)) == (rows[0][:2], 5)


@pytest.mark.filterwarnings("ignore")
def test_a_row_may_have_only_a_far_column(tools):
    text = (
        f"Name,City,Role\nAnn,Oslo,Vet\nBo,Bern,Cook\n{',' * 60}note\n\nItem,Units,Price\nInk,1,5\nPen,2,7\n"
    )
    assert sorted(table.columns[0] for table in tools(a_csv=text).tables()) == ["Item", "Name"]
