"""What a workbook states of its cells is kept."""

import io
import zipfile

import pytest
import xlsxwriter

from rlm.ingest.loader import load
from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.tables.tools import DataTools


@pytest.fixture
def table_in(tmp_path):
    def read(name, data):
        (tmp_path / name).write_bytes(data)
        return DataTools(load(tmp_path / name).corpus).table()

    return read


@pytest.fixture
def column(table_in):
    """A sheet of labels beside these cells. A tuple is a formula and its saved result."""

    def build(*cells, form=None, hidden=None):
        file = io.BytesIO()
        with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            sheet, style = book.add_worksheet(), book.add_format({"num_format": form or "General"})
            sheet.write_row(0, 0, ["name", "x"])
            for row, cell in enumerate(cells, 1):
                sheet.write(row, 0, f"row {chr(96 + row)}")
                if isinstance(cell, tuple):
                    sheet.write_formula(row, 1, cell[0], style, cell[1])
                else:
                    sheet.write(row, 1, cell, style)
            if hidden:
                sheet.set_row(hidden, options={"hidden": True})
        return table_in("a.xlsx", file.getvalue())

    return build


@pytest.mark.parametrize(
    ("form", "cells", "values"),
    [
        ("0.00%", [0.07, 0.12345], [0.07, 0.12345]),
        ('0"%"', [7, 12], [7, 12]),
        ("000000", [42, 123456], ["000042", "123456"]),
        ("#,##0.00 [$zł-415]", [1.234, -5], [1.234, -5]),
        ('_("$"* #,##0.00_);_("$"* (#,##0.00)', [2.125, -5], [2.125, -5]),
        (None, [2.125, "3,75", "1,5"], [2.125, 3.75, 1.5]),
    ],
)
def test_formats(column, form, cells, values):
    assert column(*cells, form=form)["x"] == values


def test_a_percentage_is_the_fraction_that_the_sheet_holds(column):
    table = column(0.075, 0.04, 0.125, form="0.0%")
    assert table.where("x", ">", "5%").count() == table.where("x", ">", 0.05).count() == 2
    with pytest.warns(ToolWarning, match="5 was read as 500%"):
        assert table.where("x", ">", 5).count() == 0


def test_a_currency_format_is_a_unit(column):
    with pytest.raises(ValueError, match="the column is in €"):
        column(5, 7, form="#,##0\\ [$€-407]").where("x", ">", "$6")


def test_durations_add_up(column):
    assert column(1.5, 0.25, form="[h]:mm").sum("x") == 42 * 3600


@pytest.mark.parametrize(
    ("last", "values"),
    [
        (("=AVERAGE(B2:B3)", 2), [1, 3]),
        (("=SUBTOTAL(9,$B$2:$B$3)", 4), [1, 3]),
        (("=B3*2", 6), [1, 3, 6]),
    ],
)
def test_a_formula_over_its_own_column_is_no_data(column, last, values):
    assert column(1, 3, last)["x"] == values


def test_a_formula_that_was_never_calculated_is_not_zero(column):
    with pytest.warns(ToolWarning, match="'=B2\\*2' in row 4.*never calculated"):
        assert column(1, 3, ("=B2*2", 0))["x"] == [1, 3, None]


def test_hidden_rows_count_and_are_reported(column):
    with pytest.warns(ToolWarning, match=r"rows are hidden.*row 3"):
        assert column(1, 3, 9, hidden=2).sum("x") == 13


def test_a_footer_is_no_data(table_in):
    page = b"<table><tr><th>a<th>n<tr><td>x<td>5<tr><td>y<td>7<tfoot><tr><td>Typical<td>6</table>"
    assert table_in("a.html", page)["n"] == [5, 7]


def test_opendocument(table_in):
    def row(label, kind, value, more=""):
        own = f'office:value="{value}"' if kind != "string" else ""
        return (
            f'<table:table-row><table:table-cell office:value-type="string"><text:p>{label}</text:p>'
            f'</table:table-cell><table:table-cell office:value-type="{kind}" {own} {more}>'
            f"<text:p>{value}</text:p></table:table-cell></table:table-row>"
        )

    rows = [row("name", "string", "x"), row("a", "percentage", 0.05), row("b", "percentage", 0.25)]
    rows.append(row("c", "percentage", 0.25, 'table:formula="of:=MAX([.B2:.B3])"'))
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "table", "text"))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="S">{"".join(rows)}</table:table>'
        archive.writestr(
            "content.xml", f"<office:document-content {spaces}>{table}</office:document-content>"
        )
    assert table_in("a.ods", file.getvalue())["x"] == [0.05, 0.25]


def save_sheets(path, hidden=(), **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name.replace("_", " "))
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
            if name in hidden:
                sheet.hide()
    return path


def sales(*amounts):
    return [["shop", "amount"], *(["Elm", amount] for amount in amounts)]


@pytest.mark.parametrize(
    ("names", "joined"),
    [
        (("Jan", "Feb"), "all_sheets"),
        (("Sales_2023", "Sales_2024"), "all_sales"),
        (("Q1", "Q2"), "all_sheets"),
    ],
)
def test_sheets_that_are_named_for_periods_are_also_one_table(tmp_path, names, joined):
    sheets = dict(zip(names, (sales(1, 2, 9), sales(20, 40)), strict=True))
    tools = DataTools(load(save_sheets(tmp_path / "a.xlsx", Notes=[["a", "b"], [1, 2]], **sheets)).corpus)
    by_sheet = tools.sql(f"SELECT sheet, SUM(amount) AS total FROM {joined} GROUP BY 1 ORDER BY 2")
    assert (by_sheet["sheet"], by_sheet["total"]) == ([name.replace("_", " ") for name in names], [12, 60])
    assert tools.sql("SELECT SUM(amount) FROM t").value() == 12


@pytest.mark.parametrize(
    "names",
    [
        ("Budget", "Actual"),
        ("Plan_2024", "Sales_2024"),
        ("Sheet1", "Sheet2"),
        ("Feb", "Feb_(2)"),
        ("Jan_2024", "2024"),
        ("Jan", "Jan-Feb"),
        ("Maja", "Julio"),
        ("Plan_2024_v1", "Plan_2024_v2"),
    ],
)
def test_other_sheets_with_the_same_rows_stay_apart(tmp_path, names):
    path = save_sheets(tmp_path / "a.xlsx", **dict.fromkeys(names, sales(1, 2)))
    assert not DataTools(load(path).corpus).tables().by_name


def test_a_corrected_version_of_a_sheet_stays_apart(tmp_path):
    path = save_sheets(tmp_path / "a.xlsx", Draft=sales(1, 5, 9), Final=sales(1, 5, 8, 30))
    assert not DataTools(load(path).corpus).tables().by_name


def test_a_sheet_for_each_place_is_also_one_table(tmp_path):
    sheets = {"Kiel": sales(1, 5, 9), "Alby": sales(20, 40), "Staff": [["name", "age"], ["Ada", 40]]}
    tools = DataTools(load(save_sheets(tmp_path / "a.xlsx", **sheets)).corpus)
    by_sheet = tools.sql("SELECT sheet, SUM(amount) AS total FROM all_sheets GROUP BY 1 ORDER BY 2")
    assert (by_sheet["sheet"], by_sheet["total"]) == (["Kiel", "Alby"], [15, 60])
    assert tools.sql("SELECT SUM(amount) FROM t").value() == 15


@pytest.mark.parametrize("roll_up", [sales(21, 45, 9), sales(1, 5, 9, 20, 40)], ids=["sums", "all rows"])
def test_a_sheet_that_adds_up_the_others_is_not_counted_with_them(tmp_path, roll_up):
    path = save_sheets(tmp_path / "a.xlsx", Firma=roll_up, Kiel=sales(1, 5, 9), Alby=sales(20, 40))
    with pytest.warns(ToolWarning, match="Firma adds up the others"):
        assert DataTools(load(path).corpus).sql("SELECT SUM(amount) FROM all_sheets").value() == 75


def test_two_sets_of_sheets_get_different_names(tmp_path):
    staff = {"Kiel": [["name", "age"], ["Ada", 40]], "Alby": [["name", "age"], ["Bo", 30]]}
    tools = DataTools(load(save_sheets(tmp_path / "a.xlsx", **staff, Jan=sales(1), Feb=sales(2))).corpus)
    assert tools.sql("SELECT SUM(amount) FROM all_sheets").value() == 3
    assert tools.sql("SELECT SUM(age) FROM all_sheets_2").value() == 70


def test_a_months_workbook_is_joined_though_it_has_a_summary(tmp_path):
    save_sheets(tmp_path / "jan.xlsx", Data=sales(1, 5))
    save_sheets(tmp_path / "feb.xlsx", Summary=[["figure", "value"], ["best", 40]], Data=sales(20, 40))
    assert DataTools(load(tmp_path).corpus).sql("SELECT SUM(amount) FROM t").value() == 66


def test_the_rows_of_a_hidden_sheet_are_said_to_be_hidden(tmp_path):
    path = save_sheets(tmp_path / "a.xlsx", hidden=["Old"], New=sales(1, 5), Old=sales(2, 7))
    tools = DataTools(load(path).corpus)
    assert tools.table("New").sum("amount") == 6
    with pytest.warns(ToolWarning, match="hidden"):
        assert tools.table("Old").sum("amount") == 9


def test_a_workbook_is_not_joined_to_its_own_export(tmp_path):
    save_sheets(tmp_path / "report.xlsx", Summary=[["figure", "value"], ["best", 40]], Data=sales(20, 40))
    (tmp_path / "report.csv").write_text("shop,amount\nElm,20\nElm,40\n")
    assert DataTools(load(tmp_path).corpus).sql("SELECT SUM(amount) FROM t").value() == 60


def test_a_month_with_other_columns_is_named_as_left_out(tmp_path):
    path = save_sheets(tmp_path / "a.xlsx", Jan=sales(1), Feb=sales(2), Mar=[["shop", "sum"], ["Elm", 4]])
    with pytest.warns(ToolWarning, match="sheet Mar has other columns"):
        assert DataTools(load(path).corpus).sql("SELECT SUM(amount) FROM all_sheets").value() == 3


def workbook_of(rows):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(rows):
            for at, cell in enumerate(cells):
                if isinstance(cell, tuple):
                    sheet.write_formula(row, at, cell[0], None, cell[1])
                else:
                    sheet.write(row, at, cell)
    return file.getvalue()


def test_the_unused_rows_of_a_template_are_no_records(table_in):
    rows = [["Item", "Price", "Amount"], ["Ink", 4, ("=B2*2", 8)], ["Gift", 0, ("=B3*2", 0)]]
    unused = [["", "", (f"=B{n}*2", 0)] for n in range(4, 9)]
    assert table_in("a.xlsx", workbook_of(rows + unused))["Amount"] == [8, 0]


@pytest.mark.parametrize(
    "above", [[["", "", ("=SUM(C3:C4)", 55)]], [["Report date", "2024-05-01"], ["Rate", 1.08]]]
)
def test_figures_right_above_the_header_are_no_part_of_the_table(table_in, above):
    rows = [["City", "Item", "Amount"], ["Oslo", "Ink", 20], ["Bern", "Desk", 35]]
    table = table_in("a.xlsx", workbook_of(above + rows))
    assert (table.columns, table["Amount"]) == (rows[0], [20, 35])


def test_several_totals_above_the_header_are_no_part_of_the_table(table_in):
    rows = [["City", "Item", "Units", "Amount"], ["Oslo", "Ink", 3, 20], ["Bern", "Desk", 4, 35]]
    assert table_in("a.xlsx", workbook_of([["Shown", "", 7, 55], *rows])).columns == rows[0]


def test_groups_that_were_typed_over_the_header_join_its_names(table_in):
    rows = [["Who", "", "What", ""], ["City", "Name", "Units", "Amount"], ["Oslo", "Al", 3, 20]]
    table = table_in("a.xlsx", workbook_of([*rows, ["Bern", "Bo", 4, 35]]))
    assert (table.columns, len(table)) == (["Who City", "Who Name", "What Units", "What Amount"], 2)


def test_dates_above_a_row_of_units_are_part_of_the_header(table_in):
    rows = [["", "2024-12-31", "2023-12-31"], ["Item", "EUR", "EUR"], ["Cash", 10, 20], ["Stock", 5, 62]]
    assert table_in("a.xlsx", workbook_of(rows)).columns == ["Item", "2024-12-31 EUR", "2023-12-31 EUR"]


def test_results_of_zero_that_were_not_filled_down_stay(table_in):
    rows = [["Returns", "Lost"], [('=COUNTIF(Data!A:A,"x")', 0), ('=COUNTIF(Data!A:A,"y")', 0)]]
    calculated = [["Twice", ("=2*4", 8)], [], []]
    assert table_in("a.xlsx", workbook_of(calculated + rows))["Lost"] == [0]
