"""Data as programs export it: times, lists in cells, nested JSON, and a file for each month."""

import json

import pytest

POSTS = """created,tags,home,size,age,rating,release_year
2024-03-03T20:00:00Z,"db, api","Paris, Texas",19 min,18-24,4.5,2019.0
2024-03-10T09:30:00Z,api,Paris,2 h,25-34,NaN,2020.0
2024-04-01T11:00:00Z,"dbus, api","Lyon, France",Varies,65+,3,2018.0
2024-03-17T08:00:00Z,db,Paris,45 s,25-34,,2019.0
"""
ORDERS = [
    {"id": 1, "state": "paid", "rebate": {"amount": 5}, "clerk": None, "items": [{"sku": "a"}, {"sku": "b"}]},
    {"id": 2, "state": "open", "rebate": {"amount": 8}, "clerk": {"login": "ann"}, "items": [{"sku": "a"}]},
]


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("strftime('%Y', created) = 2024", 4),
        ("strftime('%H', created) >= 18", 1),
        ("strftime('%m', created) = '3'", 3),
        ("month(created) = '03'", 3),
        ("month(created) = 'march'", 3),
        ("strftime('%A', created) IN ('Sunday', 'Friday')", 3),
        ("created = '2024-03-03T20:00:00.000Z'", 1),
        ("year(release_year) = 2019", 2),
        ("release_year > '2019'", 1),
        ("rating = 'NaN'", 2),
        ("tags = 'db'", 2),
        ("tags != 'db'", 2),
        ("tags LIKE '%db%'", 2),
        ("tags NOT LIKE '%db%'", 2),
        ("home = 'Paris'", 2),
        ("age >= 25", None),
        ("month(created) >= 'April'", None),
        ("tags LIKE 'db%'", 3),
        ("rating = 'missing'", None),
    ],
)
def test_a_condition_picks_the_rows_that_it_means(session, sure, condition, count):
    query = f"SELECT COUNT(*) FROM posts WHERE {condition}"
    assert session({"posts.csv": POSTS}, [sure(query)]).ask("How many?").value == count


@pytest.mark.parametrize(
    ("query", "value", "warning"),
    [
        ("SELECT strftime('%w', created) FROM posts GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1", "Sunday", ""),
        ("SELECT age FROM posts ORDER BY size DESC LIMIT 1", "25-34", "Varies"),
        ("SELECT COUNT(DISTINCT tags) FROM posts", 4, "Each list counts as one value"),
    ],
)
def test_a_result_says_what_it_rests_on(session, sure, query, value, warning):
    result = session({"posts.csv": POSTS}, [sure(query)]).ask("Which?")
    assert result.value == value and warning in " ".join(result.warnings)


def test_a_records_field_is_not_shown_as_one_of_its_items(session):
    prompt = session({"export.json": json.dumps(ORDERS)}, ["NONE"]).first_prompt("How many are paid?")
    case = prompt.rpartition("[user]")[2]
    assert "CREATE TABLE export (" in case and "TABLE items" not in case and "-- of rebate" in case


@pytest.mark.parametrize(
    ("query", "value"),
    [("SELECT SUM(rebate) FROM export", 13), ("SELECT id FROM export WHERE clerk IS NULL", 1)],
)
def test_a_nested_object_answers_to_its_name(session, sure, query, value):
    assert session({"export.json": json.dumps(ORDERS)}, [sure(query)]).ask("How much?").value == value


@pytest.mark.parametrize(
    ("names", "last", "total"),
    [
        (["s_01.csv", "s_02.csv", "s_03.csv"], "day,amount,channel\n3,4,web\n", 7),
        (["april.csv", "may.csv", "june.csv"], "day,amount,channel\n3,4,web\n", 7),
        (["north.csv", "south.csv", "west.csv"], "Amount,Day\n4,3\n", 7),
        (["north.csv", "south.csv", "plan.csv"], "day,amount,channel\n3,4,web\n", 3),
    ],
)
def test_files_of_one_series_are_one_table_though_their_columns_differ(session, sure, names, last, total):
    files = dict(zip(names, ["day,amount\n1,1\n", "day,amount\n2,2\n", last], strict=True))
    query = f"SELECT SUM(amount) FROM {'t' if total == 7 else 'all_north'}"
    assert session(files, [sure(query)]).ask("What is the total amount?").value == total


@pytest.mark.parametrize(
    ("first", "second"),
    [("land,year,code,people", "land,year,code,output"), ("land,year,code,Sales", "land,year,code,Sales %")],
)
def test_numbered_files_of_different_measures_stay_apart(session, sure, first, second):
    files = {"table_1.csv": f"{first}\nPeru,2020,PE,1\n", "table_2.csv": f"{second}\nPeru,2020,PE,2\n"}
    assert session(files, [sure("SELECT COUNT(*) FROM table_1")]).ask("How many rows?").value == 1
