"""Statements and ledgers, with what programs print above, between and below their records."""

import json
import warnings

import pytest

HEADER = "Date,Item,Amount\n"
RECORDS = [
    "2024-01-15,Ink,120.5",
    "2024-01-31,Desk,310.25",
    "2024-02-14,Lamp,45.1",
    "2024-03-02,Chair,224.15",
]
LEDGER = HEADER + "\n".join(RECORDS) + "\n"


def summed(table):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return table.sum("Amount"), " ".join(str(each.message) for each in caught)


@pytest.mark.parametrize(
    "footer",
    [
        ",Total this period,700\n,Total year to date,9150\n",
        ",Total,700\n,Budget,1000\n,Remaining,300\n",
    ],
)
def test_undated_rows_after_the_total_are_set_aside(tools, footer):
    total, said = summed(tools(a_csv=LEDGER + footer).table())
    assert total == 700 and "line 6 and" in said


@pytest.mark.parametrize("label", ["Subtotal", "Labor subtotal", "Zwischensumme", "Total cleared"])
def test_a_charge_after_the_total_of_a_part_is_data(tools, label):
    total, said = summed(tools(a_csv=f"{LEDGER},{label},700\n,Shipping,45\n").table())
    assert total == 745 and "line 7 has no date" in said


def test_a_record_without_figures_above_an_unlabelled_total_is_no_heading(tools):
    table = tools(a_csv=",Q1,Q2\nAda,110,23\nCy,57,41\nDan,33,12\nBo,,\n,200,76\n").table()
    with warnings.catch_warnings(action="ignore"):
        assert table["Column 1"] == ["Ada", "Cy", "Dan", "Bo"]


def test_marks_in_brackets_after_dates_are_no_time_zones(tools):
    table = tools(a_csv="when,n\n2024-03-31 (Q1),4\n2024-06-30 (Q2),9\n").table()
    with warnings.catch_warnings(action="error"):
        assert table.max("when").month == 6


def test_a_charge_that_a_later_total_takes_in_is_data(tools):
    text = LEDGER + ",Subtotal,700\n,Shipping,35.5\n,Total,735.5\n"
    assert summed(tools(a_csv=text).table())[0] == 735.5


def test_an_undated_last_row_is_named(tools):
    total, said = summed(tools(a_csv=LEDGER + "\n,Closing balance,5230.4\n").table())
    assert total == 5930.4 and "line 7 has no date" in said


def test_a_missing_date_among_others_is_no_footer(tools):
    text = LEDGER.replace("2024-01-31", "") + ",Pens,12\n"
    assert summed(tools(a_csv=text).table()) == (712, "")


def test_the_total_of_a_single_record_is_not_added_to_it(tools):
    assert summed(tools(a_csv=f"{HEADER}{RECORDS[0]}\nTotal,,120.5\n").table())[0] == 120.5


def test_a_total_above_only_some_of_its_rows_is_named(tools):
    text = "Page,Amount\nTotal (all pages),9150\nHome,120\nShop,310\nHelp,45\n"
    assert "line 2 is labelled 'Total (all pages)'" in summed(tools(a_csv=text).table())[1]


def test_a_closing_mean_may_be_rounded(tools):
    rows = "".join(f"{name},{score}\n" for name, score in zip("ABCDEFG", [4, 5, 3, 4, 4, 5, 2], strict=True))
    assert tools(a_csv=f"Agent,Score\n{rows}Average,3.9\n").table().count() == 7


def test_a_groups_name_in_a_column_of_its_own_is_a_heading(tools):
    first, second = ("".join(f",{row}\n" for row in rows) for rows in (RECORDS[:2], RECORDS[2:]))
    text = f",{HEADER}Acme,,,\n{first}Total for Acme,,,430.75\nBolt,,,\n{second}Total for Bolt,,,269.25\n"
    assert tools(a_csv=text).table()["section"] == ["Acme", "Acme", "Bolt", "Bolt"]


def test_a_summary_as_wide_as_the_statement_is_a_table_of_its_own(tools):
    found = tools(a_csv=LEDGER + "\nSUMMARY,,\nOpening,Debits,Closing\n5000,700,4300\n")
    assert summed(found.table()) == (700, "")
    assert found.table(1)["Closing"] == [4300]


def test_a_database_shells_rows_are_no_log_though_they_begin_with_a_time(tools):
    rule = "+---------------------+--------+\n"
    rows = "".join(f"| 2024-01-1{n} 10:00:00 | {n:6} |\n" for n in range(5))
    assert summed(tools(a_txt=f"{rule}| created             | Amount |\n{rule}{rows}{rule}").table())[0] == 10


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        ("31/01/2024 3:04:05 p. m.", "2024-01-31 15:04:05"),
        ("2024. 1. 31 오후 3:04:05", "2024-01-31 15:04:05"),
        ("2024/1/31 上午12:04:05", "2024-01-31 00:04:05"),
        ("31.01.2024 15:04 Uhr", "2024-01-31 15:04:00"),
        ("01/31/2024 03:04 PM ET", "2024-01-31 15:04:00"),
        ("31/01/2024 à 15h04", "2024-01-31 15:04:00"),
        ("31.01.2024.", "2024-01-31"),
    ],
)
def test_local_spellings_of_a_time(tools, cell, read):
    assert str(tools(a_csv=f"Date;Amount\n{cell};5\n{cell};7\n").table().max("Date")) == read


def test_times_in_an_unknown_form_are_said_to_be_text(tools):
    records = [{"Date": f"{day}/01/2024 klo 15.04"} for day in (13, 31)]
    with pytest.warns(match="compared as text"):
        tools(a_json=json.dumps(records)).table().where("Date", ">=", "2024-01-20").count()


def test_a_log_that_prints_a_box_stays_a_log(tools):
    box = (
        "2024-01-15 09:59:00 INFO config:\n+-----+---+\n| key | n |\n+-----+---+\n| a   | 8 |\n+-----+---+\n"
    )
    entries = "".join(f"2024-01-15 10:00:{n:02} ERROR request failed\n" for n in range(30))
    assert tools(a_log=box + entries).table().where("level", "error").count() == 30


def test_a_named_column_of_groups_is_filled_down(tools):
    table = tools(
        a_csv="Category,Item,Amount\nFood,,\n,Bread,3\n,Milk,2\nTravel,,\n,Bus,5\n,Taxi,19\n"
    ).table()
    assert table.where("Category", "Food").sum("Amount") == 5


def test_records_below_a_total_are_no_footer(tools):
    shipped = "".join(f"A{n},{record}\n" for n, record in enumerate(RECORDS))
    assert summed(tools(a_csv=f"Order,{HEADER}{shipped}Total,,,700\nA5,,Pens,80\n").table())[0] == 780


def test_a_charge_after_a_lone_subtotal_is_data(tools):
    assert summed(tools(a_csv=LEDGER + ",Subtotal,700\n,Shipping,35.5\n").table())[0] == 735.5


def test_zones_without_one_offset_are_named_if_they_differ(tools):
    with pytest.warns(match="ET and PT"):
        tools(a_csv="When,n\n01/31/2024 03:04 PM ET,1\n01/31/2024 01:04 PM PT,2\n").table().top("When")


def test_a_pattern_sought_among_numbers_is_named(tools):
    with pytest.warns(match="no row has '5xx'"):
        tools(a_csv="path,status\n/a,200\n/b,500\n").table().where("status", "5xx")


STOCK = ["Region,Product,Units,Price", "North,Desk,12,310.5", "South,Lamp,7,45.25", "East,Chair,31,89.9"]
STOCK += ["West,Shelf,5,120.75", "North,Lamp,18,44.1"]


def heard(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    return " ".join(str(each.message) for each in caught)


@pytest.mark.parametrize(
    ("at", "row"), [(1, "code,name,sold,each"), (3, "Furniture,,,"), (6, "Approved by,J. Smith,,")]
)
def test_a_count_names_a_row_that_may_be_no_record(tools, at, row):
    own = tools(a_csv="\n".join([*STOCK[:at], row, *STOCK[at:]]))
    doubt = f"but are counted: line {at + 1}"
    assert doubt in heard(lambda: own.table().count())
    assert doubt in heard(lambda: own.sql("SELECT COUNT(*) FROM t"))
    assert doubt not in heard(lambda: own.sql("SELECT MAX(price) FROM t"))
    assert doubt not in heard(lambda: own.table().where("Region", "North").count())


@pytest.mark.parametrize("row", ["West,Sofa,,", "West,Sofa,n/a,n/a"])
def test_a_record_that_only_lacks_its_figures_gets_no_note(tools, row):
    text = "\n".join(f"{line},{extra}" for line, extra in zip([*STOCK, row], "Rabcdef", strict=True))
    assert heard(lambda: tools(a_csv=text).table().count()) == ""


def test_totals_above_the_header_are_no_header(tools):
    table = tools(a_csv="\n".join(["Total,,73,610.5", *STOCK])).table()
    assert (table.columns, table.sum("Units")) == (STOCK[0].split(","), 73)


def test_a_filter_passes_over_a_stray_row_in_joined_files_too(tools):
    text = "\n".join([*STOCK[:3], "Furniture,,,", *STOCK[3:]])
    both = tools(jan_csv=text, feb_csv=text.replace("Desk", "Sofa")).table()
    assert "are counted" in heard(both.count)
    assert "are counted" not in heard(lambda: both.where("Region", "North").count())
