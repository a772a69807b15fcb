"""Files as agencies, spreadsheets and web services hand them out."""

import json
from datetime import date, datetime

import pytest

from rlm_tools.results.tool_warnings import ToolWarning


def test_comments_above_the_header_may_outnumber_the_rows(tools):
    comments = "".join(f'# remark {n} on a 5" gauge\n' for n in range(150)) + "# one, two, three\n"
    table = tools(a_csv=comments + "year,month,level\n1990,3,1.5\n1990,4,2\n1990,5,3\n").table()
    assert (table.columns, table.sum("level")) == (["year", "month", "level"], 6.5)


def test_a_header_may_be_written_as_a_comment(tools):
    assert tools(a_csv="# made today\n# size,weight\n1,2\n3,4\n").table().sum("weight") == 6


@pytest.mark.parametrize(("cells", "expected"), [("1,200\n3,400\n560", 5160), ("12,5\n3,25", 15.75)])
def test_commas_in_a_single_column_part_nothing(tools, cells, expected):
    assert tools(a_csv=f"amount\n{cells}\n").table().sum("amount") == expected


def test_a_lone_quote_between_tabs_swallows_no_rows(tools):
    text = 'id\ttitle\tyear\n1\t"Odd one\t1990\n2\t"A, ""b"""\t1991\n3\tThe "best"\t1992\n'
    assert tools(a_csv=text).table()["title"] == ['"Odd one', 'A, "b"', 'The "best"']


def test_a_quoted_cell_between_tabs_may_hold_a_line_end(tools):
    assert tools(a_csv='id\tnote\n1\t"two\nlines"\n2\tone\n').table()["note"] == ["two\nlines", "one"]


def test_repeated_names_take_the_merged_group_above(tools):
    table = tools(a_csv=",2023,,2024,\nArea,Units,Sales,Units,Sales\nN,1,10,2,20\nS,3,30,4,40\n").table()
    assert table.columns == ["Area", "2023 Units", "2023 Sales", "2024 Units", "2024 Sales"]


def test_figures_above_the_header_are_reported(tools):
    table = tools(a_csv="name,qty\nA,1\nB,2\n\narea,town,size\nN,X,100\nS,Y,200\n").table()
    with pytest.warns(ToolWarning, match="figures above it are not counted"):
        assert len(table) == 2


def test_notes_under_a_table_are_no_rows(tools):
    text = "State,Size\nOhio,11\nUtah,3\n,\nSource: a survey,\nAll figures in millions,\n"
    assert tools(a_csv=text).table()["State"] == ["Ohio", "Utah"]


def test_footnote_marks_and_stars_leave_a_column_its_type(tools):
    rows = "| A | 1,200[12][a] | 1 May 1457[3] |\n| B | 30^1 | 2 May 1911^2 |\n| C | *** | 3 May 1911 |\n"
    table = tools(a_md="| Town | Size | Founded |\n|---|---|---|\n" + rows).table()
    assert (table["Size"], table.min("Founded")) == ([1200, 30, None], date(1457, 5, 1))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Feb-24", date(2024, 2, 1)),
        ("2024-01-02 10:00:00 EST", datetime(2024, 1, 2, 10)),
        ("Tue Jan 02 2024 10:00:00 GMT+0100 (CET)", datetime(2024, 1, 2, 10)),
    ],
)
def test_date_cells(tools, cell, expected):
    assert tools(a_csv=f"when,size\n{cell},1\n").table()["when"] == [expected]


def test_a_doubtful_century_is_reported(tools):
    with pytest.warns(ToolWarning, match="no century"):
        assert tools(a_csv="name,born\nA,3/14/55\n").table()["born"] == [date(1955, 3, 14)]


def test_brackets_before_a_word(tools):
    read = tools(a_txt="x").numbers
    assert read("within one hundred (100) days, if (2) applies") == [100, 2]
    with pytest.warns(ToolWarning, match="read as negative"):
        assert read("equity (594) for the year") == [-594]
    with pytest.warns(ToolWarning, match="may be negative"):
        assert read("the fee ($594) is due") == [594]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([{"page": 1, "pages": 1}, [{"size": 1}, {"size": 2}]]),
        json.dumps([[{"size": 1}], [{"size": 2}]]),
        json.dumps({"columns": ["name", "size"], "index": [0, 1], "data": [["x", 1], ["y", 2]]}),
        json.dumps({"size": 1}, indent=2) + "\n" + json.dumps({"size": 2}, indent=2),
    ],
)
def test_shapes_of_json(tools, text):
    assert tools(a_json=text).table()["size"] == [1, 2]


def test_records_at_any_depth_are_tables(tools):
    shops = [{"shop": "a", "till": {"sales": [{"sum": 1}, {"sum": 2}]}}, {"shop": "b", "till": {"sales": []}}]
    sales = tools(a_json=json.dumps([{"area": "N", "shops": shops}])).table("sales")
    assert [(row["sum"], row["shop"], row["area"]) for row in sales] == [(1, "a", "N"), (2, "a", "N")]


def test_a_date_to_compare_with_is_read_like_its_column(tools):
    table = tools(a_csv="day,size\n01/02/2024,1\n15/02/2024,2\n").table()
    assert table.where("day", "=", "01/02/2024")["size"] == [1]
    assert table.where("day", "<", "02/14/2024")["size"] == [1]


def test_the_subtotal_of_one_row_and_an_average_are_no_data(tools):
    text = "Team,Pay\nRed,1\nRed,3\nRed Total,4\nBlue,8\nBlue Total,8\nGrand Total,12\nAverage,4\n"
    assert tools(a_csv=text).table()["Pay"] == [1, 3, 8]


def test_average_may_be_a_grade(tools):
    assert len(tools(a_csv="Grade,Pupils\nTop,1\nGood,3\nFair,2\nAverage,9\n").table()) == 4


def test_columns_may_be_numbered(tools):
    assert tools(a_csv="Week,1,2,3,4\nN,9,8,7,6\nS,5,5,5,5\n").table().sum("2") == 13


def test_equality_reports_the_lists_that_it_passes_over(tools):
    table = tools(
        a_json=json.dumps([{"tags": ["red"]}, {"tags": ["blue", "red"]}, {"tags": ["reddish"]}])
    ).table()
    with pytest.warns(ToolWarning, match="1 more rows have 'red' among several"):
        assert len(table.where("tags", "=", "red")) == 1


def test_rows_that_begin_with_a_hash_are_no_comments(tools):
    assert len(tools(a_csv="#fff,white,1\n#000,black,2\n#111,grey,3\n").table()) == 3


def test_years_head_columns_whose_figures_carry_flags(tools):
    text = "area\t2021 \t2020 \t2019 \nAT\t1.5 p\t: \t1 e\nBE\t2.5\t3.1 e\t2\n"
    assert tools(a_csv=text).table().columns == ["area", "2021", "2020", "2019"]


def test_points_and_type_marks_in_json_keys(tools):
    line = '{ "air": {"pm2.5": 3}, "1. open": 2, "made": {"$date": "2020-01-01"} }\n'
    assert tools(a_log=line * 2).table().columns == ["pm2.5", "1. open", "made"]


@pytest.mark.parametrize("pad", ["", ",,"])
def test_a_summary_above_the_table_is_not_its_header(tools, pad):
    summary = "Meeting,Topic,Host,Minutes\n812,Weekly,Ann,60\n"
    found = tools(
        a_csv=summary + "".join(f"{row}{pad}\n" for row in ("", "Name,Minutes", "Ann,60", "Bob,55"))
    )
    assert (found.table().columns, found.table().sum("Minutes")) == (["Name", "Minutes"], 115)


BUDGET = (
    "Income\nSource,Amount\nSalary,3000\nBonus,250\n\nExpenses\nItem,Cost\nRent,1200\nFood,400\nCar,150\n"
)


def test_tables_one_below_another_are_read_apart(tools):
    found = tools(a_csv=BUDGET)
    assert (found.table("Income").sum("Amount"), found.table("Expenses").sum("Cost")) == (3250, 1750)
    assert found.table("Expenses")[0].source_line == 8
    assert found.sql('SELECT (SELECT SUM(amount) FROM a_2) - (SELECT SUM(cost) FROM "t")').value() == 1500


def test_files_are_joined_without_the_summaries_below_their_rows(tools):
    text = "day,shop,amount\n2024-03-01,Baker,5\n2024-03-02,Grocer,7\n\nkind,count\nCards,2\n"
    assert tools(a_csv=text, b_csv=text).table("all_a").sum("amount") == 24


def test_a_large_table_below_a_small_one_is_read_whole(tools):
    found = tools(a_csv=BUDGET + "Something else,2\n" * 100_000)
    assert (found.table().is_sampled, found.table().sum("Cost"), len(found.table("Income"))) == (
        True,
        201_750,
        2,
    )


@pytest.mark.parametrize(
    "text",
    [
        "name,score\nAnn,3\nBob,4\n\nCy,pending\nDi,5\nEd,6\n",
        "name,score\n\nAnn,3\n\nBob,4\n\nCy,pending\n\nDi,5\n\nEd,6\n",
        "name,score\nAnn,3\nBob,4\n\nname,score\nCy,2\nDi,5\nEd,6\n",
        "name,score,note\nAnn,3,x\nBob,4,y\n\nCy,pending,\nDi,5,\nEd,6,\n",
        'name,score\n"Ann\n\nsee,this,too\n1,2,3",3\nBob,4\nCy,2\nDi,5\nEd,6\n',
        "name,plan,price\nWeb:,,\nA,Basic,3\nB,Plus,4\n,,\nMail:,,\nC,Basic,Free\nD,Plus,5\nE,Pro,6\n",
        "name,team,score,note\nAnn,Red,3,x\nBob,Red,4\n\nCy,Blue,absent\nDi,Blue,5,late\nEd,Blue,6\n",
        "grade,teacher,room\nPK,Lee,Annex\nK,Ott,Annex\n1,Ray,101\n2,Fox,102\n3,Day,103\n",
        "day,item,amount\n"
        + "2024-03-01,Nut,2\n" * 5
        + "\nOpening balance,Credits,Debits,Closing balance\n9,0,9,0\n",
        "name,q1,q2,q3\nA,1,2,3\nB,4,5,6\n\nC,absent,,\nD,7,,\nE,8,,\n",
        "rank,name\nGold,Ann\nSilver,Bob\nBronze,Cy\n4,Di\n5,Ed\n",
        "day,score\n2024-03-01,pending\n2024-03-02,4\n2024-03-03,2\n2024-03-04,5\n2024-03-05,6\n",
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_records_are_not_taken_for_a_further_header(tools, text):
    assert len(tools(a_csv=text).table()) == 5


@pytest.mark.parametrize(
    "further", ['Start date,How old are you?\n"{""Id"":""start""}","{""Id"":""age""}"', "Ticker,ACME\nDate,"]
)
def test_further_rows_of_a_header_are_no_records(tools, further):
    table = tools(a_csv=f"start,q1\n{further}\n2024-03-01,20\n2024-03-02,23\n2024-03-03,31\n").table()
    with pytest.warns(ToolWarning, match="2 rows under the header"):
        assert (table.count(), table.sum("q1")) == (3, 74)


def test_an_apostrophe_keeps_a_code_as_text(tools):
    assert tools(a_csv="name,zip\nAnn,'02134\nBob,'10001\n").table()["zip"] == ["02134", "10001"]


def test_a_sign_may_stand_apart_from_its_amount(tools):
    assert tools(a_csv="name,amount\nAnn,+ $600.00\nBob,- $25.50\n").table().sum("amount") == 574.5


@pytest.mark.filterwarnings("ignore:.*first figure")
@pytest.mark.parametrize(
    "cells", [("98 kg (216 lb)", "113 kg (249 lb)"), ("9.5 ± 1.0", "**180.1 ± 0.3**"), ("99=", "101=")]
)
def test_a_figure_with_an_aside_is_ordered_by_its_size(tools, cells):
    found = tools(a_csv="name,size\nsmall,{}\nlarge,{}\n".format(*cells))
    assert found.sql("SELECT name FROM t ORDER BY size").value() == ["small", "large"]
    assert found.sql("SELECT name FROM t WHERE size NOT BETWEEN 1 AND 100").value() == "large"


@pytest.mark.filterwarnings("ignore")
def test_subtotals_show_the_groups_of_a_pivot_table(tools):
    rows = "East,Ann,13\n,Bob,251\n,Di,78\nEast Total,,342\n"
    rows += "West,Cy,57\nWest Total,,57\nNorth,Ed,91\nNorth Total,,91\n"
    assert tools(a_csv=f"region,rep,sales\n{rows}").table().where("region", "East").sum("sales") == 342


@pytest.mark.filterwarnings("ignore")
def test_a_table_headed_by_years_is_no_preamble_of_the_summaries_below_it(tools):
    text = "Region,2022,2023\n" + "".join(f"R{n},{n},{n * n + 1}\n" for n in range(30))
    text += "\nMeasure,Value\nMean,5\n\nTop,Sales,Share\nR9,82,3\nR8,65,2\n"
    assert tools(a_csv=text).table().where("Region", "R5").values("2023") == [26]


def test_a_comment_or_a_raised_letter_leaves_a_figure_in_the_sum(tools):
    assert (
        tools(a_md="| Town | Size |\n|---|---|\n| A | 20[^c0] |\n| B | 3^b |\n| C | 1 |\n")
        .table()
        .sum("Size")
        == 24
    )


def test_a_joined_table_keeps_its_name_when_an_earlier_file_with_fewer_columns_joins_it(tools):
    wider = "day,amount,note\n1,2,x\n"
    found = tools(s_1_csv="day,amount\n1,1\n", s_2_csv=wider, s_3_csv=wider)
    assert found.table("all_s_2").sum("amount") == found.sql("SELECT SUM(amount) FROM all_s_2").value() == 5


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("between", ["", "\n\n"])
@pytest.mark.parametrize("page_of", [list, lambda rows: {"items": rows}], ids=["lists", "objects"])
def test_json_pages_that_follow_one_another_are_all_read(tools, page_of, between, indent):
    pages = [page_of([{"id": 3 * page + n, "size": 2} for n in range(3)]) for page in range(3)]
    text = between.join(json.dumps(page, indent=indent) for page in pages)
    assert tools(a_json=text).table(0 if page_of is list else "items").sum("size") == 18


@pytest.mark.parametrize("end", [";", "\nDone in 0.3s", "\n200"])
def test_what_is_no_data_may_follow_a_json_list(tools, end):
    assert tools(a_json='[{"n": 1}, {"n": 2}]' + end).table().sum("n") == 3


def test_a_null_among_json_objects_does_not_end_them(tools):
    assert tools(a_json='{"items": [{"n": 1}]} null {"items": [{"n": 2}]}').table("items").sum("n") == 3


def test_another_kind_of_object_after_a_json_table_leaves_it_as_it_is(tools):
    text = '{"columns": ["a", "b"], "data": [["x", 1], ["y", 2]]}{"status": 200}'
    with pytest.warns(ToolWarning, match="other JSON follows"):
        assert tools(a_json=text).table().sum("b") == 3


def test_what_follows_a_json_list_is_not_dropped_in_silence(tools):
    with pytest.warns(ToolWarning, match="broken or cut off"):
        assert tools(a_json='[{"n": 1}, {"n": 2}]{"error": "limit"}[{"n": 4}]').table().sum("n") == 3


def test_totals_of_parts_may_follow_the_total(tools):
    rows = "on,Brand,120\non,Plain,340\noff,Banner,55\nTotal: Account,--,515\nTotal: Search,--,460\n"
    with pytest.warns(ToolWarning, match="total rows"):
        assert tools(a_csv=f"state,campaign,clicks\n{rows}").table().sum("clicks") == 515


@pytest.mark.parametrize(
    ("rows", "total", "note"),
    [
        ("Total,1850\na,1000\nb,500\nc,300", 1800, "gives a total of 1850"),
        ("Total,1200\nShell,1000\nEni,510\nOMV,300", 3010, "counts as data"),
        ("Total,500\nShell,400\nBP,-300\nEni,200", 800, "counts as data"),
        ("a,1000\nb,500\nc,300\n,2400", 4200, "exceeds all other rows together"),
    ],
)
def test_a_report_may_list_only_some_rows_of_its_total(tools, rows, total, note):
    with pytest.warns(ToolWarning) as said:
        assert tools(a_csv=f"page,views\n{rows}\n").table().sum("views") == total
    assert any(note in str(each.message) for each in said)


def test_a_last_column_that_the_header_leaves_out_is_kept(tools):
    text = "Level,Source,Event\nError,disk,7,It is full\nError,net,9,It is down\nInfo,net,4,It is up\n"
    with pytest.warns(ToolWarning, match="one name short"):
        assert tools(a_csv=text).table()["Column 4"] == ["It is full", "It is down", "It is up"]


def test_a_logcat_tag_may_have_a_padded_process(tools):
    text = "".join(f"03-01 12:00:0{n}.123 {'IE'[n % 2]}/Radio(  812): step {n}\n" for n in range(6))
    assert tools(a_log=text).table().where("level", "error").count() == 3


def test_a_filled_header_of_two_rows_may_have_a_group_of_one_column(tools):
    text = "Crew,Heat,Heat,Final\nCrew,Points,Rank,Points\nSula,48,2,53\nTern,51,1,52\n"
    assert tools(a_csv=text).table().columns == ["Crew", "Heat Points", "Heat Rank", "Final Points"]


def test_a_box_whose_rules_have_no_crossings(tools):
    box = "List\n------------\n|Name|  Sum|\n|----------|\n|Ann |  12 |\n|Bob |  30 |\n------------\n"
    assert tools(a_txt=box).table().sum("Sum") == 42


def test_a_currency_in_letters_needs_no_space_before_thousands(tools):
    assert tools(a_csv="item,price\nInk,Rp160.000\nPen,Rp1.020.000\n").table().sum("price") == 1_180_000


def test_codes_that_begin_with_a_currencys_letter_stay_text(tools):
    assert tools(a_csv="code,n\nS72.001,4\nS72.002,9\nS06.300,2\n").table()["code"][0] == "S72.001"
