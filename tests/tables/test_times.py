"""Clock times, months and seasons, asked in SQL and through a table's methods."""

import pytest

from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.tables.operations.conditions import col

pytestmark = pytest.mark.filterwarnings("ignore:.*(seconds|left out|beside clock|compare with|would include)")

SHIFTS = [
    "name,start,stop\nAnn,8:45 AM,5:00 PM\nBob,10:05 AM,6:05 PM\nCy,12:15 PM,1:15 PM\nDi,12:10 AM,9:30 AM\n",
    "name,start,stop\nAnn,8.45am,5pm\nBob,10.05am,6.05pm\nCy,12.15pm,1.15pm\nDi,12.10am,9.30am\n",
    "name,start,stop\nAnn,8:45,17:00\nBob,10:05,18:05\nCy,12:15,13:15\nDi,0:10,9:30\n",
    "name,start,stop\nAnn,08:45,17:00\nBob,10:05:00,18:05\nCy,12:15,13:15:00\nDi,00:10,09:30\n",
]
RACE = "name,time\nAnn,18:12\nBob,1:02:03\nCy,9:58\nDi,58:10\n"
MONTHS = [
    "month,sales\n2024-01,100\n2024-02,120\n2024-03,90\n",
    "month,sales\nJan-24,100\nFeb-24,120\nMar-24,90\n",
]
DAYS = [
    "day,sales\n2024-01-31,100\n2024-02-01,50\n2024-02-29,70\n2024-03-01,90\n",
    "day,sales\n31/01/2024 23:59,100\n01/02/2024 00:00,50\n29/02/2024 23:30,70\n01/03/2024 00:00,90\n",
    "Datum,sales\n20240131,100\n20240201,50\n20240229,70\n20240301,90\n",
    "booked,sales\n20240131,100\n20240201,50\n20240229,70\n20240301,90\n",
]


@pytest.mark.parametrize("text", SHIFTS)
@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT name FROM t ORDER BY start", ["Di", "Ann", "Bob", "Cy"]),
        ("SELECT name FROM t WHERE stop = (SELECT MAX(stop) FROM t)", "Bob"),
        ("SELECT name FROM t WHERE start > '9:00 AM'", ["Bob", "Cy"]),
        ("SELECT name FROM t WHERE t.stop BETWEEN '13:00' AND '17:00'", ["Ann", "Cy"]),
        ("SELECT name FROM t WHERE stop = '17:00'", "Ann"),
        ("SELECT name FROM t WHERE start < 10", ["Ann", "Di"]),
        ("SELECT COUNT(*) FROM t WHERE start < stop", 4),
        ("SELECT name FROM t WHERE hour(start) < 10", ["Ann", "Di"]),
        ("SELECT strftime('%H:%M', stop) FROM t WHERE name = 'Cy'", "13:15"),
        ("SELECT stop - start FROM t WHERE name = 'Ann'", 8.25 * 3600),
        ("SELECT SUM(minutes_between(start, stop)) FROM t", 495 + 480 + 60 + 560),
    ],
)
def test_times_of_day_in_sql(tools, text, query, wanted):
    assert tools(t_csv=text).sql(query).value() == wanted


@pytest.mark.parametrize("text", SHIFTS)
def test_times_of_day_in_a_table(tools, text):
    table = tools(t_csv=text).table()
    assert table.sort("start")["name"] == ["Di", "Ann", "Bob", "Cy"]
    assert table.where("start", ">", "9:00 AM")["name"] == ["Bob", "Cy"]
    assert table.where("start", "<", col("stop")).count() == 4
    assert table.max("stop") == table[1]["stop"]


def test_a_difference_of_times_says_its_unit(tools):
    with pytest.warns(ToolWarning, match="in seconds"):
        tools(t_csv=SHIFTS[2]).sql("SELECT stop - start FROM t")


@pytest.mark.parametrize("rest", ["", "Ed,DNF\n"])
def test_race_times_on_both_sides_of_an_hour(tools, rest):
    found = tools(t_csv=RACE + rest)
    assert (
        found.table().top("time")["name"]
        == found.sql("SELECT name FROM t ORDER BY time DESC LIMIT 1")["name"]
    )
    assert found.table().top("time")["name"] == ["Bob"]
    assert found.table().where("time", ">", "20:00")["name"] == ["Bob", "Di"]
    assert found.sql("SELECT name FROM t WHERE time > '20:00'").value() == ["Bob", "Di"]
    assert found.sql("SELECT SUM(time) FROM t").value() == 1092 + 3723 + 598 + 3490


def test_a_time_with_a_fraction_is_minutes_and_seconds(tools):
    assert tools(t_csv="name,lap\nAnn,1:59.32\nBob,2:00.68\n").table().sum("lap") == 240


def test_a_total_of_hours_is_no_data(tools):
    table = tools(t_csv="day,hours\nMon,8:00\nTue,7:30\nWed,6:15\nTotal,21:45\n").table()
    with pytest.warns(ToolWarning, match="total rows"):
        assert table.sum("hours") == 21.75 * 3600


def test_times_of_day_that_add_up_by_chance_are_data(tools):
    assert len(tools(t_csv="stop,leaves\nA,6:07\nB,7:11\nC,8:13\nD,21:31\n").table()) == 4


def test_a_time_of_day_is_compared_with_that_part_of_a_stamp(tools):
    query = "SELECT SUM(sales) FROM t WHERE day > '11:00 PM'"
    assert tools(t_csv=DAYS[1]).sql(query).value() == 170


@pytest.mark.parametrize("text", MONTHS + DAYS)
@pytest.mark.parametrize(
    ("test", "wanted"),
    [
        ("= 'February 2024'", 120),
        ("!= 'February 2024'", 190),
        ("IN ('Jan 2024', 'Mar 2024')", 190),
        ("> 'Feb 2024'", 90),
        (">= 'Feb 2024'", 210),
        ("< 'Feb 2024'", 100),
        ("<= 'Feb 2024'", 220),
        ("BETWEEN 'Dec 2023' AND 'Feb 2024'", 220),
        ("< 'May 2030'", 310),
        ("> 'May 1999'", 310),
    ],
)
def test_sql_reads_a_month_as_people_write_it(tools, text, test, wanted):
    column = text.partition(",")[0]
    assert tools(t_csv=text).sql(f"SELECT SUM(sales) FROM t WHERE {column} {test}").value() == wanted


@pytest.mark.parametrize(
    ("text", "test", "wanted"),
    [
        (MONTHS[0], "month = '2024-02'", 120),
        (MONTHS[0], "month > '2024-02'", 90),
        (MONTHS[1], "month BETWEEN '2024-01' AND '2024-02'", 220),
        (MONTHS[1], "month = 'Jan-24'", 100),
        (DAYS[0], "day > '2024-02'", 210),  # as SQLite compares text
        (DAYS[1], "day = '01/02/2024'", 50),
        (DAYS[2], "datum >= 20240229", 160),
        (DAYS[3], "booked >= 20240229", 160),
        (DAYS[3], "booked >= '2024-02-29'", 160),
    ],
)
def test_sql_compares_a_column_with_its_own_spelling(tools, text, test, wanted):
    assert tools(t_csv=text).sql(f"SELECT SUM(sales) FROM t WHERE {test}").value() == wanted


@pytest.mark.parametrize("years", [range(2008, 2012), range(1998, 2015)])
def test_seasons_are_no_months(tools, years):
    seasons = [f"{year}-{(year + 1) % 100:02}" for year in years]
    assert (
        tools(t_csv="season,goals\n" + "".join(f"{each},7\n" for each in seasons)).table()["season"]
        == seasons
    )


@pytest.mark.parametrize(
    "cells",
    [
        ["2007-08", "2008-09", "2009-10"],
        ["1:8", "1:12", "1:15", "1:100"],
        ["9:00 – 9:30", "11:00 – 11:45", "13:00 – 13:45"],
        ["00:30:15", "09:00", "14:30", "17:00"],
    ],
)
def test_text_in_parts_is_ordered_by_them(tools, cells):
    found = tools(t_csv="part,n\n" + "".join(f"{cell},7\n" for cell in reversed(cells)))
    assert (
        found.table().sort("part")["part"] == found.sql("SELECT part FROM t ORDER BY part").value() == cells
    )
    assert found.table().where("part", "<", cells[2]).count() == 2
    assert found.sql(f"SELECT COUNT(*) FROM t WHERE part < '{cells[2]}'").value() == 2


def test_a_duration_is_compared_with_a_unit_and_warns_of_a_bare_number(tools):
    found = tools(t_csv="who,took\nA,0:03:45\nB,0:04:20\nC,1:10:05\n")
    assert found.table().where("took", ">", "4 min").count() == 2
    assert found.sql("SELECT COUNT(*) FROM t WHERE took > '240 s'").value() == 2
    with pytest.warns(ToolWarning, match="240 was read as hours"):
        found.sql("SELECT COUNT(*) FROM t WHERE took > 240")


def test_a_name_that_the_query_gives_to_a_part_of_a_date_is_left_alone(tools):
    query = (
        "SELECT SUM(sales) FROM (SELECT substr(month, 1, 7) AS month, sales FROM t) WHERE month >= '2024-02'"
    )
    assert tools(t_csv=MONTHS[0]).sql(query).value() == 210


@pytest.mark.parametrize("test", ["= '2024-02'", "BETWEEN '2024-01' AND '2024-02'", "<= '2024'"])
def test_a_bound_that_leaves_out_its_own_days_is_reported(tools, test):
    with pytest.warns(ToolWarning, match="leaves out the days"):
        tools(t_csv=DAYS[0]).sql(f"SELECT COUNT(*) FROM t WHERE day {test}")


@pytest.mark.parametrize(
    ("days", "last"),
    [("September 8|November 3|December 29|January 5", 3), ("May 2|December 29|January 5|August 9", 1)],
    ids=["schedule", "birthdays"],
)
def test_days_without_a_year_pass_new_year_only_if_they_run_forward(tools, days, last):
    rows = "".join(f"{day},{n}\n" for n, day in enumerate(days.split("|")))
    assert tools(t_csv=f"date,n\n{rows}").sql("SELECT n FROM t ORDER BY date DESC LIMIT 1").value() == last


@pytest.mark.parametrize(
    "span", ["hours_between(start, stop)", "ROUND((julianday(stop) - julianday(start)) * 24)"]
)
def test_a_shift_may_end_at_24(tools, span):
    assert (
        tools(t_csv="start,stop\n08:00,15:00\n16:00,24:00\n").sql(f"SELECT SUM({span}) FROM t").value() == 15
    )
