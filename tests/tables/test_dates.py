from datetime import date, datetime

import pytest

from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.values.cell_dates import read_dates
from rlm_tools.values.dates import find_dates

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "text",
    [
        *("2007-05-17", "2007/5/17", "May 17, 2007", "MAY 17th 2007", "17 May 2007", "17th of May, 2007"),
        *("17-May-07", "17MAY2007", "Thursday, May 17, 2007", "5/17/2007", "17/05/07", "17.05.2007"),
    ],
)
def test_days(tools, text):
    assert tools().dates(f"due on {text}. Next") == [date(2007, 5, 17)]


@pytest.mark.parametrize(
    "text",
    [
        *("2007-05-17T14:30:05Z", "2007-05-17 14:30:05+02:00", "070517 143005", "20070517T143005Z"),
        *("[Thu May 17 14:30:05 2007]", "Thu May 17 14:30:05 PDT 2007", "17/May/2007:14:30:05 -0700"),
        *("Thu, 17 May 2007 14:30:05 GMT", "5/17/2007 2:30:05 PM", "May 17, 2007 at 2:30:05 p.m."),
        *("at=1179412205", "1179412205000", "2007-05-17-14.30.05"),
    ],
)
def test_times(tools, text):
    assert tools().dates(text) == [datetime(2007, 5, 17, 14, 30, 5)]


@pytest.mark.parametrize(
    "text", ["1.2.3", "10.1.12.2020", "2021-13-45", "you may 12 times", "v2.10.12", "3/4"]
)
def test_what_is_no_date(text):
    assert find_dates(text) == []


def test_one_date_settles_the_order_of_all(tools):
    assert tools().dates(["01/02/2024", "25/02/2024"]) == [date(2024, 2, 1), date(2024, 2, 25)]


def test_what_was_assumed_is_reported(tools):
    with pytest.warns(ToolWarning, match="day/month/year fits too"):
        assert tools().dates("01/02/2024") == [date(2024, 1, 2)]
    with pytest.warns(ToolWarning, match="no year"):
        tools().dates("Feb 29 10:00:00 host up")
    with pytest.warns(ToolWarning, match="UTC"):
        first, second = tools().dates("2024-03-31T01:30:00+01:00 2024-03-31T03:30:00+02:00")
    assert (second - first).seconds == 3600


def test_a_weekday_in_any_language_may_open_a_cell():
    days = ["Mo, 25.03.2024", "lundi 25 mars 2024", "lun. 25/03/2024", "segunda-feira, 25 de março de 2024"]
    found, _ = read_dates([*days, "PO 2024-03-25", "Room 25.03.2024"])
    assert {cell: str(day) for cell, day in found.items()} == dict.fromkeys(days, "2024-03-25")


@pytest.mark.parametrize(
    "cell",
    [
        "Jan 3, 2024 @ 09:33:32.123",
        "Jan-03-24",
        "Wed Jan 3 09:33:32 2024 +0100",
        "3 de enero de 2024 09:33 hs.",
    ],
)
def test_a_cell_as_programs_export_it(cell):
    assert f"{read_dates([cell])[0][cell]:%F}" == "2024-01-03"
