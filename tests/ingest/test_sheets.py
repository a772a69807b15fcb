"""Workbooks as people lay them out. A tuple is a formula and its saved result."""

import io

import pytest
import xlsxwriter

from rlm_tools.toolbox import tools_for


def workbook(rows, **formats):
    """`formats` are by cell, as in B2={"num_format": "0"}."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet("Data")
        for number, row in enumerate(rows, 1):
            for letter, value in zip("ABCDE", row, strict=False):
                cell = f"{letter}{number}"
                style = book.add_format(formats.get(cell, {}))
                if isinstance(value, tuple):
                    sheet.write_formula(cell, value[0], style, value[1])
                else:
                    sheet.write(cell, value, style)
    return file.getvalue()


@pytest.fixture
def tables(loaded):
    return lambda data: tools_for(loaded("a.xlsx", data).corpus)["tables"]()


@pytest.mark.parametrize(
    ("code", "text"),
    [
        (7, "$1500"),
        (44, "$1500"),
        ('0.0" kg"', "1500 kg"),
        ("0\\ \\h", "1500 h"),
        ('0.0," kg"', "1500"),
        ('0.0,,"M"', "1500"),
        ('0"k"', "1500"),
        ('#,##0," €"', "€1500"),
        ('0" boats"', "1500"),
        ("000\\-000", "001-500"),
        ('"INV-"00000', "INV-01500"),
        ("00", "1500"),
    ],
)
def test_a_formats_unit_is_kept_if_it_is_the_values_own(lines, code, text):
    data = workbook([["Item", "Size"], ["a", 1500]], B2={"num_format": code})
    assert lines("a.xlsx", data)[2] == f"| a | {text} |"


def test_units_given_by_formats_are_converted(tables):
    rows = [["Item", "Weight"], ["a", 500], ["b", 2], ["c", 250]]
    grams, kilos = {"num_format": '0" g"'}, {"num_format": '0" kg"'}
    assert tables(workbook(rows, B2=grams, B3=kilos, B4=grams))[0]["Weight"] == [500, 2000, 250]


@pytest.mark.parametrize(("seconds", "text"), [(65.4, "0:01:05.4"), (60, "0:01:00"), (10, "0:00:10")])
def test_a_duration_keeps_the_parts_of_a_second(lines, seconds, text):
    data = workbook([["Who", "Lap"], ["a", seconds / 86_400]], B2={"num_format": "[mm]:ss.00"})
    assert lines("a.xlsx", data)[2] == f"| a | {text} |"


def test_a_raised_or_struck_out_part_of_a_text_joins_no_figure(lines):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Price", "951"])
        sheet.write_rich_string("A3", "95", book.add_format({"font_script": 1}), "1")
        sheet.write_rich_string("A4", book.add_format({"font_strikeout": True}), "120", "80")
    assert lines("a.xlsx", file.getvalue())[2:] == ["| 951 |", "| 95^1 |", "| 80 |"]


def test_struck_out_cells_count_with_a_warning(loaded):
    struck = {"font_strikeout": True}
    corpus, _ = loaded(
        "a.xlsx", workbook([["Item", "Cost"], ["a", 10], ["b", 20, None]], B3=struck, C3=struck)
    )
    [warning] = corpus.sources[0].warnings
    assert "| b | 20 |" in corpus.text and "1 cell(s) of 'Data', such as B3, are struck out" in warning


@pytest.mark.parametrize(
    ("below", "more"),
    [
        ([[], ["a", ('=SUMIF(A2:A4,"a",B2:B4)', 41)], ["b", ("=SUMIFS($B$2:$B$4,A2:A4,A7)", 25)]], []),
        ([["Net", ("=SUM(B2:B4)", 66)], ["Tax", ("=B5*0.5", 33)], ["Due", ("=B5+B6", 99)]], []),
        ([["Net", ("=SUM(B2:B4)", 66)], ["Year 1", ("=B5*2", 132)], ["Year 2", ("=B6*3", 396)]], [396]),
        ([["Usual", ("=IFERROR(AVERAGE(B2:B4),0)", 22)], ["Both", ("=SUM(B2:B2)+SUM(B4:B4)", 41)]], []),
        ([["Due", ("=SUM(B2:B4)*1.5", 99)]], []),
        ([["c", ("=MAX(B$2:B4)+1", 32)], ["d", ("=SUM(Other!B2:B4)", 9)]], [32, 9]),
        ([["c", ('=SUMIF(Other!A2:A4,"c",Other!B2:B4)', 9)]], [9]),
        ([["c", ('=SUMIF(D2:D4,"c",E2:E4)', 9)]], [9]),
    ],
)
def test_rows_that_are_computed_from_the_others_are_no_data(tables, below, more):
    rows = [["Team", "Pay"], ["a", 10], ["b", 25], ["a", 31], *below]
    assert tables(workbook(rows))[0]["Pay"] == [10, 25, 31, *more]


def test_tables_side_by_side_keep_their_own_totals(tables):
    rows = [
        ["Income", "Amount", None, "Expense", "Amount"],
        ["pay", 900, None, "rent", 400],
        ["gift", 50, None, "food", 120],
        ["Total", ("=SUM(B2:B3)", 950), None, "bus", 30],
        [None, None, None, "Total", ("=SUM(E2:E4)", 550)],
    ]
    assert [table["Amount"] for table in tables(workbook(rows))] == [[900, 50], [400, 120, 30]]


@pytest.mark.parametrize(
    "right",
    [
        [["Buyer", "Paid"], ["Ann", 4], ["Bo", 5], ["Cy", 6]],
        [["2024", "Change"], [7, 4], [8, 5], []],
        [["Buyer", "Paid"], [], ["Bo", 5], []],
    ],
    ids=["as long", "no labels", "with holes"],
)
def test_an_empty_column_within_one_table_parts_nothing(tables, right):
    left = [["Item", "Cost"], ["a", 10], ["b", 25], ["c", 31]]
    [table] = tables(workbook([[*one, None, *other] for one, other in zip(left, right, strict=True)]))
    assert len(table.columns) == 4


def test_an_xml_workbook_of_excel_2003_is_named(loaded):
    xml = '<?xml version="1.0"?>\n<?mso-application progid="Excel.Sheet"?>\n<Workbook/>'
    assert "save it as XLSX" in loaded("a.xls", xml).skipped[0]
