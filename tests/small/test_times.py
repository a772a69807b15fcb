"""Dates and times in a model's query, in whichever database's dialect it is written."""

import pytest

from rlm.small.query.mend import mended
from tests.small.test_mending import value, view_of

JOBS = {
    "jobs.csv": """job,Opened on,closed,fee
A,2023-04-03 08:00,2023-04-05 08:00,1
B,2024-04-01 09:00,2024-04-01 21:00,2
C,2024-06-30 10:00,2024-07-01 10:00,4
D,2024-07-01 11:00,2024-07-04 11:00,8
"""
}


@pytest.mark.parametrize(
    ("call", "wanted"),
    [
        ("DATEDIFF(closed, opened_on)", 0.5),
        ("DATEDIFF(opened_on, closed)", -0.5),
        ("DATEDIFF('day', opened_on, closed)", 0.5),
        ("DATEDIFF(hour, jobs.opened_on, jobs.closed)", 12),
        ("DATE_DIFF(closed, opened_on, HOUR)", 12),
        ("DATE_DIFF('hours', closed, '2024-04-02')", 3),
        ("TIMESTAMPDIFF(MINUTE, opened_on, closed)", 720),
        ("EXTRACT(EPOCH FROM (closed - opened_on))", 43_200),
        ("DATE_PART('day', closed - opened_on)", 0.5),
        ("DATE_PART('month', closed)", 4),
        ("DATEPART(quarter, closed)", 2),
        ("EXTRACT(WEEK FROM closed)", 14),
        ("DAYOFMONTH(closed)", 1),
        ("DAYOFWEEK(closed)", "Monday"),
        ("WEEKDAY(closed)", "Monday"),
        ("EXTRACT(DOW FROM closed)", "Monday"),
        ("TO_CHAR(closed, 'YYYY-MM')", "2024-04"),
        ("DATE_FORMAT(closed, '%H:%i')", "21:00"),
        ("monthname(closed)", "April"),
        ("TO_CHAR(closed, 'Mon')", "April"),
        ("TO_CHAR(closed, 'Q')", 2),
        ("DATEDIFF(closed, opened_on) = 0", True),
        ("WEEKDAY(closed) = 'monday'", True),
        ("dayname(closed) IN ('SUN', 'MON')", True),
        ("monthname(closed) = 'apr'", True),
    ],
)
def test_another_databases_function_keeps_its_meaning(call, wanted):
    assert value(JOBS, f"SELECT {call} FROM jobs WHERE job = 'B'") == wanted


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("DAYOFWEEK(closed) = 1", "a day has to be named"),
        ("DAYOFWEEK(closed) IN ('1', '7')", "a day has to be named"),
        ("CAST(EXTRACT(DOW FROM closed) AS INT) IN (0, 6)", "a day has to be named"),
        ("CASE WEEKDAY(closed) WHEN 5 THEN 1 END", "a day has to be named"),
        ("job IN (SELECT job FROM (SELECT job, WEEKDAY(closed) d FROM jobs) WHERE d > 4)", "has to be named"),
        ("dayname(closed) IN (0, 6)", "gives a name"),
        ("dayname(closed) = 'weekend'", "never gives"),
        ("TO_CHAR(fee, '999.99') = '1.00'", "cannot give the form"),
        ("DATEDIFF(month, opened_on, closed) > 0", "only gives"),
    ],
)
def test_a_function_whose_meaning_differs_between_databases_is_not_guessed(condition, cause):
    with pytest.raises(ValueError, match=cause):
        value(JOBS, f"SELECT COUNT(*) FROM jobs WHERE {condition}")


@pytest.mark.parametrize(
    "condition",
    [
        "strftime('%Y-%m', opened_on) BETWEEN '2024-04-01' AND '2024-06-30'",
        "strftime('%Y-%m', opened_on) >= '2024-04-01' AND strftime('%Y-%m', opened_on) < '2024-07-01'",
        "strftime('%Y-%m', opened_on) BETWEEN '2024-04-01' AND '2024-06-01'",
        "'2024-04-01' <= strftime('%Y-%m', opened_on) AND strftime('%Y-%m', opened_on) < '2024-07'",
        "'2023-04-15' <= strftime('%Y-%m', opened_on) AND strftime('%Y-%m', opened_on) < '2024-07'",
        "strftime('%Y-%m-%d', opened_on) BETWEEN '2024-04' AND '2024-06'",
        "year(opened_on) = 2024 AND quarter(opened_on) = '2'",
    ],
)
def test_a_period_keeps_its_first_and_last_days(condition):
    assert value(JOBS, f"SELECT SUM(fee) FROM jobs WHERE {condition}") == 6


@pytest.mark.parametrize(
    ("end", "is_noted"),
    [
        ("WHERE month(opened_on) = 4", True),
        ("WHERE month(date(opened_on)) = 4", True),
        ("WHERE month(opened_on) = 7", False),
        ("WHERE month(opened_on) = 4 AND opened_on LIKE '2024%'", False),
        ("WHERE quarter(opened_on) = 2", True),
        ("GROUP BY monthname(opened_on)", True),
        ("WHERE month(opened_on) = 4 AND year(opened_on) = 2024", False),
        ("WHERE month(opened_on) = 4 AND opened_on >= '2024-01-01'", False),
        ("GROUP BY strftime('%Y-%m', opened_on)", False),
    ],
)
def test_a_month_without_its_year_is_noted_where_there_are_several(end, is_noted):
    note = '"Opened on" runs from 2023 to 2024, and the years were taken together.'
    assert mended(f"SELECT SUM(fee) FROM jobs {end}", view_of(JOBS, "?")).assumptions == [note] * is_noted


@pytest.mark.parametrize(
    ("query", "pattern", "wanted"),
    [
        ("SELECT closed FROM jobs WHERE job = 'B'", "DD.MM.YYYY", "01.04.2024"),
        ("SELECT MAX(closed) FROM jobs", "yyyy-mm-dd hh:mm:ss", "2024-07-04 11:00:00"),
        ("SELECT MIN(closed) AS first FROM jobs ORDER BY first", "HH:MM", "08:00"),
        ("SELECT closed FROM jobs ORDER BY 1 DESC LIMIT 1", "HH:00", "11:00"),
        (
            "SELECT date(closed) AS d FROM jobs GROUP BY d ORDER BY SUM(fee) LIMIT 1",
            "MM/DD/YYYY",
            "04/05/2023",
        ),
        (
            "SELECT year(closed) y, month(closed) FROM jobs GROUP BY y, 2 ORDER BY COUNT(*) DESC LIMIT 1",
            "YYYY-MM",
            "2024-07",
        ),
        ("SELECT year(closed) FROM jobs GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1", "YYYY-MM-DD", 2024),
        ("SELECT job FROM jobs ORDER BY closed LIMIT 1", "YYYY-MM-DD", "A"),
        ("SELECT date(MAX(closed)) FROM jobs", "MM/DD/YY", "2024-07-04"),
        ("SELECT MAX(closed) FROM jobs", "YYYY-MM-DD HH:MI", "2024-07-04 11:00"),
        ("SELECT MAX(closed) FROM jobs", "YYYY-MM-DD HH24:MI", "2024-07-04 11:00"),
    ],
)
def test_a_date_is_given_in_the_pattern_that_the_question_spells(session, sure, query, pattern, wanted):
    assert session(JOBS, [sure(query), *[query] * 4]).ask(f"When? Use {pattern}.").value == wanted


def test_a_query_that_gives_less_than_the_pattern_does_not_stand_alone(session, sure):
    query = "SELECT date(closed) FROM jobs GROUP BY 1 ORDER BY SUM(fee) LIMIT 1"
    result = session(JOBS, [sure(query), *[query] * 4]).ask("Which hour earned least, as YYYY-MM-DD HH:00?")
    assert result.warnings == ["The query gives only a part of YYYY-MM-DD HH:00."]
