import json
import re
from datetime import date, datetime

import pytest

from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import LineOrigin, Source
from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.tables.tools import DataTools

pytestmark = pytest.mark.filterwarnings("error", "ignore::rlm_tools.results.tool_warnings.ToolAdvice")


@pytest.mark.parametrize(
    "text",
    [
        "item,day,cost\npen,2024-01-31,1200.5\nink,2024-02-01,3\n",
        "item;day;cost\npen;31.01.2024;1.200,50\nink;01.02.2024;3,00\n",
        "item\tday\tcost\t\npen\t31/01/2024\t1 200.5\t\nink\t01/02/2024\t3\t\n",
        "Stock, all sites,\nPrinted:,today,\n,,\nitem,day,cost\n"
        '\npen,"Jan 31, 2024","$1,200.50"\n,,\nink,1 Feb 2024,$3\n',
        "sep=|\nitem|day|cost\npen|20240131|1200.5\nitem|day|cost\nink|20240201|3\n",
        '# exported\n"item", "day", "cost"\n"pen", 1/31/24, 1.2005E3\n"ink", 2/1/24, 3\n',
    ],
)
def test_delimited_text_as_people_save_it(tools, text):
    assert [dict(row) for row in tools(a_csv=text).table()] == [
        {"item": "pen", "day": date(2024, 1, 31), "cost": 1200.5},
        {"item": "ink", "day": date(2024, 2, 1), "cost": 3},
    ]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("pen,1\nink,2\n", ["Column 1", "Column 2"]),
        ("site,2023,2024\nx,5,6\ny,7,8\n", ["site", "2023", "2024"]),
        (",a,A\n0,5,6\n1,7,8\n", ["Column 1", "a", "A 2"]),
        ("name\nAnn\nBo\n", ["name"]),
    ],
)
def test_headers(tools, text, columns):
    table = tools(a_csv=text).table()
    assert (table.columns, len(table)) == (columns, 2)


def test_rows_keep_their_lines_past_a_cell_of_several(tools):
    assert [row.line_num for row in tools(a_csv='a,b\n"x\ny",1\nz,2\n').table()] == [2, 4]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ('a,b\nw,1\n"x,1\ny,2\n', "quotes are not closed.*line 3"),
        ("a,b\nw,1\nv,1\nx,1,200\n", "more than the header's 2 cells"),
        ("a,b\nw,1\nx,2\ny,3\nz,lots\n", "1 of 4 rows have no number.*'lots' in line 5"),
        ("a,b\nw,1\nx,N/A\n", "1 of 2 rows have no value"),
        ("a,b\n,kg\nw,1\nx,2\n", "holds units"),
        ("a;b\nw;1.200\nx;3.400\n", "'1.200' is ambiguous"),
    ],
)
def test_doubts_are_reported(tools, text, note):
    with pytest.warns(ToolWarning) as caught:
        tools(a_csv=text).table().sum("b")
    assert any(re.search(note, str(each.message)) for each in caught)


def test_numbers_are_dates_when_asked_for_as_dates(tools):
    table = tools(a_csv="sold,sent,paid\n45306,1705276800,20240115\n").table()
    assert [len(table.where(name, "=", "2024-01-15")) for name in table.columns] == [1, 1, 1]


def test_labels_that_look_like_numbers_stay_text(tools):
    table = tools(a_csv="version,zip,price,land\n1.9,02134,1.10,NA\n1.10,90210,1.1,DE\n").table()
    assert dict(table[0]) == {"version": "1.9", "zip": "02134", "price": 1.1, "land": "NA"}
    assert table.where("version", ">", "1.9")["version"] == ["1.10"]
    assert table.top("version")["version"] == ["1.10"]


def test_totals_are_not_data_but_can_be_looked_up(tools):
    rows = "Tools:,\nsaw,2\nawl,3\nTotal tools,5\nTotal Eclipse,9\nTOTAL,14\nSource: stock book,\n"
    table = tools(a_csv=f"item,n\n{rows}").table()
    with pytest.warns(ToolWarning, match="total rows.* and 1 more|hold only a note.*line 2 and 1 more"):
        assert (table.sum("n"), table["section"]) == (14, ["Tools", "Tools", None])
    assert table.where("item", "=", "total tools")["n"] == [5]


def test_pipe_tables(tools):
    found = tools(
        a_md="# Fees\n\nIn euros\n\n| a | b |\n|:--|--:|\n| x \\| y | **4** |\n\nc | d\n--|--\n1 | 2\n"
    )
    assert dict(found.table("fees")[0]) == {"a": "x | y", "b": 4}
    assert (found.table(0).title, found.table(1)["d"]) == ("Fees: In euros", [2])


def test_a_table_runs_over_pages():
    pages = [
        "| a | b |\n|---|---|\n| x | 1 |\n\n",
        "| a | b |\n|---|---|\n| y | 2 |\n\n",
        "| z | 3 |\n|---|---|\n| w | 4 |\n",
    ]
    origins = tuple(LineOrigin(1 + 4 * page, page=page + 1) for page in range(3))
    (table,) = DataTools(Corpus([Source("a.pdf", "".join(pages).encode(), "markdown", origins)])).tables()
    assert table["b"] == [1, 2, 3, 4]


ORDERS = [
    {"id": 1, "at": 1700000000000, "buyer": {"id": "a", "city": "Oslo"}, "items": [{"qty": 2}, {"qty": 3}]},
    {"id": 2, "at": 1700086400000, "buyer": {"id": "b", "city": None}, "items": [{"qty": 4}], "paid": True},
]


@pytest.mark.parametrize(
    "files",
    [
        {"a_json": json.dumps(ORDERS, indent=2)},
        {"a_json": json.dumps({"meta": {"tags": [1, 2]}, "data": {"orders": ORDERS}})},
        {"a_json": json.dumps({"x": ORDERS[0], "y": ORDERS[1]})},
        {"a_json": f"```json\n// orders\n{json.dumps(ORDERS)}\n```"},
        {"a_jsonl": "\n\n".join(map(json.dumps, ORDERS))},
    ],
)
def test_json_records(tools, files):
    found = tools(**files)
    table = found.table()
    assert (table["id"], table["buyer_id"], table["buyer.city"]) == ([1, 2], ["a", "b"], ["Oslo", None])
    assert table["buyer.id"] == ["a", "b"]
    assert table[0]["at"] == datetime(2023, 11, 14, 22, 13, 20)
    assert table.where("paid", "=", True)["id"] == [2]
    assert found.table("items").where("parent_id", "=", 1).sum("qty") == 5


@pytest.mark.parametrize("text", ['[["a", "b"], ["x", 1], ["y", 2]]', '{"a": ["x", "y"], "b": [1, 2]}'])
def test_json_rows_and_columns(tools, text):
    assert tools(a_json=text).table()["b"] == [1, 2]


@pytest.mark.parametrize("files", [{"a_json": '[{"n": 1},\n{"n": 2'}, {"a_jsonl": '{"n": 1}\n{"n": 2'}])
def test_broken_json_is_reported(tools, files):
    with pytest.warns(ToolWarning, match="line 2"):
        assert tools(**files).table().count() == 1


def test_a_large_table_is_described_without_being_read(tools, monkeypatch):
    monkeypatch.setattr("rlm_tools.tables.readers.parsed.SMALL_BYTES", 100)
    lines = [json.dumps({"n": n} | ({"rare": 5} if n == 1 else {})) for n in range(5000)]
    table = tools(a_jsonl="\n".join(lines)).table()
    assert (table.is_sampled, table.types, len(table.sample("n"))) == (True, {"n": "number"}, 500)
    assert table.where("rare", "=", 5)["n"] == [1]
    assert table.sum("n") == sum(range(5000))


def test_files_with_the_same_columns_are_also_one_table(tools):
    found = tools(jan_csv="a,b\nx,1\n", feb_csv="a,b\ny,2\n")
    with pytest.warns(ToolWarning, match="2 tables read as one"):
        both = found.table()
    assert (both.sum("b"), found.table("feb.csv").sum("b")) == (3, 2)


def test_a_row_of_units_in_a_document_is_no_data(tools):
    with pytest.warns(ToolWarning, match="holds units"):
        assert len(tools(a_md="| id | w |\n|---|---|\n| | kg |\n| 1 | 5 |\n| 2 | 7 |\n").table()) == 2


STACKED = [
    ["Season", "League", "League", "Cup"],
    ["Season", "Place", "Scorer", "Cup"],
    ["2021", "4", "Ana Ruiz", "Final"],
    ["2022", "1", "Li Wen", "Winner"],
]


@pytest.mark.parametrize("form", ["csv", "md"])
def test_a_header_of_two_rows_whose_merged_cells_were_filled_gives_one_name_a_column(tools, form):
    lines = [",".join(row) for row in STACKED]
    if form == "md":
        lines = [f"| {' | '.join(row)} |" for row in (STACKED[0], ["---"] * 4, *STACKED[1:])]
    table = tools(**{f"club_{form}": "\n".join(lines) + "\n"}).table()
    assert (table.columns, len(table)) == (["Season", "League Place", "League Scorer", "Cup"], 2)


@pytest.mark.parametrize(
    "text",
    [
        "Word,Kind,Meaning\nWord,noun,a unit of speech\nRun,verb,to hurry\n",
        "Team,Score,Rival,Score,OT\nLions,3,Bears,2,OT\nCats,1,Dogs,0,\n",
        "Team,vs,Team\nLions,vs,Bears\nCats,vs,Dogs\n",
    ],
)
def test_a_row_that_repeats_one_name_of_the_header_is_data(tools, text):
    assert len(tools(a_csv=text).table()) == 2


def test_the_groups_of_a_header_reach_over_the_gaps_of_merged_cells(tools):
    text = "| | Sold | | Change | |\n|---|---|---|---|---|\n| | 2019 | 2018 | Amount | Share |\n"
    table = tools(a_md=f"{text}| Rye | 11 | 10 | 1 | 10% |\n| Oats | 30 | 20 | 10 | 50% |\n").table()
    assert table.columns[1:] == ["Sold 2019", "Sold 2018", "Change Amount", "Change Share"]
    assert table.sum("Sold 2018") == 30


@pytest.mark.parametrize(
    ("lower", "names"),
    [
        ("2019 | 2018 | 2019 | 2018", ["Sales 2019", "Sales 2018", "Costs 2019", "Costs 2018"]),
        ("Home | Abroad | Wages | Rent", ["Home", "Abroad", "Wages", "Rent"]),
    ],
)
def test_a_group_over_the_middle_of_its_columns_does_not_name_anothers(tools, lower, names):
    text = f"| | | Sales | | Costs |\n|-|-|-|-|-|\n| | {lower} |\n"
    table = tools(a_md=f"{text}| Rye | 11 | 10 | 5 | 4 |\n| Oats | 30 | 20 | 9 | 8 |\n").table()
    assert table.columns[1:] == names


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (",Sold,Sold,Lost,Lost\n,2022,2023,2022,2023\nShop,,,,", "Sold 2022,Sold 2023,Lost 2022,Lost 2023"),
        (",Sold,Sold,Lost,Lost\nmonth,1,2,1,2\nShop,,,,", "Sold 1,Sold 2,Lost 1,Lost 2"),
        (",Fee,Fee,Fee,Kg\n,min,mean,max,sum\nShop,,,,", "Fee min,Fee mean,Fee max,Kg sum"),
        (
            "year,2022,2022,2023,2023\nway,web,till,web,till\nShop,,,,",
            "2022 web,2022 till,2023 web,2023 till",
        ),
        ("Shop,Fee,Fee,Kg,Kg\n,min,max,min,max", "Fee min,Fee max,Kg min,Kg max"),
        (",Men,Men,Women,Women\nShop,Young,Old,Young,Old", "Men Young,Men Old,Women Young,Women Old"),
        (",A,A,B,B\nyear,2022,2022,2022,2022\nway,in,out,in,out\nShop,,,,", "A in,A out,B in,B out"),
    ],
)
@pytest.mark.usefixtures("recwarn")
def test_the_levels_of_a_pivot_tables_header_give_one_name_a_column_and_no_rows(tools, header, names):
    table = tools(a_csv=f"{header}\nAlby,1,2,3,4\nKiel,5,6,7,8\nOslo,5,6,7,9\n").table()
    assert table.columns == ["Shop", *names.split(",")]
    assert (len(table), table.sum(table.columns[1])) == (3, 11)


def test_a_row_that_may_be_a_record_without_values_is_not_dropped_silently(tools):
    text = ",Sold,Sold,Lost,Lost\nName,Q1,Q2,Q1,Q2\nAnn,,,,\nBob,1,2,3,4\nCy,5,6,7,8\n"
    with pytest.warns(ToolWarning, match='"Ann" stands alone'):
        assert tools(a_csv=text).table().sum("Sold Q1") == 6


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("1,0,0\n1,5,7\n2,3,4\n3,8,9\n", "Column 1,Column 2,Column 3", 4),
        ("Name,Score,Score\nAnn,absent,sick\nBob,,\nCy,3,4\nDi,5,6\n", "Name,Score,Score 2", 4),
        ("Date,Temp,Temp\n,C,F\n2024-01-01,10,50\n2024-01-02,20,68\n", "Date,Temp C,Temp F", 2),
        ("Date,Temp,Wind,\n,C,m/s,est\n2024-01-01,1,2,\n2024-01-02,3,4,\n", "Date,Temp,Wind,Column 4", 2),
    ],
)
@pytest.mark.usefixtures("recwarn")
def test_names_that_repeat_or_lack_do_not_make_records_into_levels(tools, text, columns, rows):
    table = tools(a_csv=text).table()
    assert (table.columns, len(table)) == (columns.split(","), rows)


def test_a_caption_of_two_rows_and_a_row_of_units_are_no_data(tools):
    top = (
        "| | | Year ended |\n|-|-|-|\n| | | 31 May |\n| | 2019 | 2018 |\n| | $000 | $000 |\n| Assets: | | |\n"
    )
    table = tools(a_md=f"{top}| Land | 11 | 10 |\n| Plant | 81 | 71 |\n").table()
    with pytest.warns(ToolWarning, match="heading|units"):
        assert (len(table), table.sum("2019")) == (2, 92)


def test_a_row_of_years_under_one_name_is_the_header(tools):
    text = "| | Year to May | |\n|---|---|---|\n| | 2019 | 2018 |\n| Land | 11 | 10 |\n| Plant | 81 | 71 |\n"
    assert tools(a_md=text).table().sum("2019") == 92


def test_a_caption_in_a_tables_first_row_is_its_title_and_not_its_header(tools):
    rows = "| Debt | Total | Under 1 year | 1-3 years |\n| Leases | 47 | 15 | 32 |\n| Loans | 55 | — | 55 |\n"
    files = tools(a_md=f"| | | Due (in thousands) | |\n|---|---|---|---|\n{rows}")
    table = files.table()
    assert (table.columns, table.sum("1-3 years")) == (["Debt", "Total", "Under 1 year", "1-3 years"], 87)
    assert files.tables()[0].title == "Due (in thousands)"


@pytest.mark.parametrize(
    "text",
    [
        "| Crew | Lap | Lap |\n|---|---|---|\n| Sula | DNF | DSQ |\n| Tern | 61 | 64 |\n| Gull | 70 | 66 |\n",
        "| | Won | |\n|---|---|---|\n| Ro | 2019 | 2018 |\n| Tern | 2011 | 2010 |\n| Gull | 2003 | 2001 |\n",
        "| | | |\n|---|---|---|\n| Rent | 1950 | 2000 |\n| Food | 420 | 450 |\n| Power | 80 | 95 |\n",
        "| | Lap | Lap |\n|---|---|---|\n| Sula | DNF | DSQ |\n| Tern | 61 | 64 |\n| Gull | 70 | 66 |\n",
        "| | item | kg | |\n|-|-|-|-|\n| 0 | Rye | 2000 | a |\n| 1 | Oats | 45 | b |\n| 2 | Corn | 8 | c |\n",
        "| Day | Item | Sum | |\n|-|-|-|-|\n| | Start | 2000 | old |\n|2|Rent|80||\n|3|Tea|4||\n",
        "| Prices | | |\n|-|-|-|\n| Water | glass | free |\n| Tea | pot | 3 |\n| Ale | pint | 5 |\n",
        "| | Time | |\n|---|---|---|\n| Sula | n/a | - |\n| Tern | 61 | 64 |\n| Gull | 70 | 66 |\n",
        "| | Crew | |\n|---|---|---|\n| Sula | Aas | Moe |\n| Tern | Lund | Dahl |\n| Gull | Berg | Holm |\n",
    ],
)
def test_a_first_record_under_a_header_with_few_names_is_kept(tools, text):
    assert len(tools(a_md=text).table()) == 3
