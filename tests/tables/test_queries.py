from datetime import date

import pytest

from rlm_tools.results.plain import plain
from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.tables.operations.conditions import col

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore:.*have no value", "ignore::rlm_tools.results.tool_warnings.ToolAdvice"
)

TRIPS = """Driver,Left At,km,Fuel Cost,limit
Ann,2021-03-04 06:10,10,0.1,20
Bo,2021-03-04 06:50,30,0.2,20
Ann,2021-04-01 09:00,5,,20
Cy,2022-01-01 00:00,,4,20
"""


@pytest.fixture
def found(tools):
    return tools(trips_csv=TRIPS)


@pytest.fixture
def trips(found):
    return found.table()


@pytest.mark.parametrize(
    ("condition", "lines"),
    [
        (("driver", "=", " ANN"), [2, 4]),
        (("driver", "Bo"), [3]),
        (("driver", "!=", "ann"), [3, 5]),
        (("driver", "in", {"bo", "cy"}), [3, 5]),
        (("driver", "contains", "N"), [2, 4]),
        (("km", ">=", "10"), [2, 3]),
        (("km", "between", (5, 10)), [2, 4]),
        (("km", "missing"), [5]),
        (("km", ">", col("limit")), [3]),
        (("left_at", "=", 2021), [2, 3, 4]),
        (("left_at", "=", "March 2021"), [2, 3]),
        (("left_at", "<=", "2021-03"), [2, 3]),
        (("left_at", ">", "2021-03"), [4, 5]),
        (("left_at", "=", date(2021, 4, 1)), [4]),
        (("left_at", "=", "2021-03-04 06"), [2, 3]),
        (("left_at", "between", ("2021-04", "2022")), [4, 5]),
        (("left_at", "between", ("06:30", "09:00")), [3, 4]),
    ],
)
def test_where(trips, condition, lines):
    assert [row.line_num for row in trips.where(*condition)] == lines


def test_summaries(trips):
    assert (trips.sum("fuel cost"), trips.mean("km"), trips.median("km"), trips.max("km")) == (
        4.3,
        15,
        10,
        30,
    )
    assert (trips.distinct("driver"), trips.bottom("km", 2)["km"]) == (["Ann", "Bo", "Cy"], [5, 10])


def test_groups_and_gaps(trips):
    assert plain(trips.group("driver", "km", "sum")) == [
        {"key": "Bo", "value": 30},
        {"key": "Ann", "value": 15},
    ]
    assert plain(trips.group("left at", per="hour")[0]) == {"key": "2021-03-04 06:00", "value": 2}
    assert trips.gaps("left at").min("seconds") == 2400


def test_evidence_narrows_to_the_rows_behind_a_result(trips, tool_uses):
    assert trips.group("driver").top("value")[0]["key"] == "Ann"
    assert tool_uses[-1].lines == (2, 4)
    trips.where("driver", "=", "Ann").sum("km")
    assert tool_uses[-1] == ("sum", 'summed 2 values of "km"', (2, 4), 2, True)


def test_ties_and_unknown_values_are_reported(trips):
    with pytest.warns(ToolWarning, match="4 rows tie"):
        trips.top("limit")
    with pytest.warns(ToolWarning, match="Common values are 'Ann'"):
        trips.where("driver", "=", "Anne")


def test_a_missing_value_differs_from_everything_and_is_reported(trips):
    with pytest.warns(ToolWarning, match="1 of these 3 rows"):
        assert trips.where("km", "!=", 10)["km"] == [30, 5, None]


def test_text_is_not_averaged_as_zero(found):
    with pytest.warns(ToolWarning, match="4 of 4 rows have no number"):
        assert found.sql("select avg(driver) from trips")[0][0] is None


def test_whole_number_division_is_reported(found):
    with pytest.warns(ToolWarning, match="drops the fraction"):
        assert found.sql("select min(km) / max(km) from trips")[0][0] == 0


def test_mistakes_say_what_to_write(trips, found):
    with pytest.raises(KeyError, match="Did you mean 'Driver'"):
        trips["drivers"]
    with pytest.raises(ValueError, match="These columns do: km"):
        trips.sum("driver")
    with pytest.raises(ValueError, match="no value"):
        trips.where("km", ">", 99).mean("km")
    with pytest.raises(ValueError, match="Use one of: trips"):
        found.table("cars")


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("select sum(fuel_cost) from trips where km > 5", 0.3),
        ('SELECT SUM("Fuel Cost") FROM t WHERE driver = "ann"', 0.1),
        ("select count(*) from trips where strftime('%Y', left_at) = '2021'", 3),
        ("select * from trips order by km desc", "Bo"),
        ("select median(km) from trips", 10),
        ("select sum(km) over (order by left_at desc) from trips where km > 0", 5),
        ("select count(*) from trips where driver regexp '^[ab]'", 3),
    ],
)
def test_sql(found, query, value):
    assert found.sql(query)[0][0] == value


def test_sql_evidence_is_the_rows_that_pass_the_filter(found, tool_uses):
    found.sql("select count(*) from trips where driver = 'Ann' group by driver")
    assert tool_uses[-1].lines == (2, 4)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("delete from trips", "only reads"),
        ("attach ':memory:' as other", "only reads"),
        ("pragma temp_store = file", "only reads"),
        ('select avg("kms") from trips', "no such column: kms.*Driver"),
        ("select 1 from cars", "The tables are: trips"),
    ],
)
def test_sql_refusals(found, query, message):
    with pytest.raises(ValueError, match=message):
        found.sql(query)


def test_sorting_puts_missing_values_last(trips):
    assert trips.sort("km", descending=True)["km"] == [30, 10, 5, None]
    assert trips.sort(["driver", "km"])["km"] == [5, 10, 30, None]


def test_groups_by_several_columns_and_by_week(trips):
    groups = trips.group(["driver", "left at"], "km", "sum", per="week")
    assert dict(groups[0]) == {"driver": "Bo", "left at": "2021-W09", "value": 30}
    assert (groups[0]["key"], trips.group("driver")[0]["driver"]) == (("Bo", "2021-W09"), "Ann")


def test_spread(trips):
    assert (trips.percentile("km", 75), round(trips.stddev("km"), 2)) == (20, 13.23)


def test_each_column_of_a_sort_has_its_own_direction(tools):
    table = tools(a_csv="team,score\nb,1\na,2\nb,7\na,40\n").table()
    assert table.sort(["team", "score"], descending=[False, True]).values("score") == [40, 2, 7, 1]


def test_a_row_that_is_taken_for_a_tuple_is_reported(tools):
    rows = tools(a_csv="name,km\nAda,1\nTom,2\n").sql("SELECT * FROM a")
    assert [{key: row[key] for key in row} for row in rows] == [dict(row) for row in rows]
    with pytest.warns(ToolWarning, match="names of its columns"):
        dict(rows)
