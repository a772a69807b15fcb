"""Data that is spread over tables or files with the same columns."""

import json
import sqlite3
from contextlib import closing

import pytest

import rlm
from tests.small.models import SmallModel
from tests.tables.test_workbooks import sales, save_sheets


@pytest.fixture
def ask(sure):
    return lambda question, path, query: rlm.analyze(question, path, SmallModel([sure(query)] * 2))


@pytest.fixture
def shops(tmp_path):
    return save_sheets(tmp_path / "a.xlsx", Kiel=sales(1, 5, 9), Alby=sales(20, 40))


@pytest.fixture
def depots(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database, database:
        database.executescript(
            """CREATE TABLE north (tool, stock);
            INSERT INTO north VALUES ('Saw', 4), ('Drill', 9), ('Axe', 2);
            CREATE TABLE south (tool, stock);
            INSERT INTO south VALUES ('Saw', 30), ('Axe', 2)"""
        )
    return tmp_path / "a.db"


def test_a_sum_over_all_sheets_names_them(ask, shops):
    result = ask("What is the total amount?", shops, "SELECT SUM(amount) FROM all_sheets")
    assert (result.value, result.warnings) == (75, ["These sheets were counted together: Kiel, Alby."])


def test_a_query_that_tells_the_sheets_apart_has_no_warning(ask, shops):
    query = "SELECT sheet FROM all_sheets GROUP BY sheet ORDER BY SUM(amount) DESC LIMIT 1"
    result = ask("Where is the total amount highest?", shops, query)
    assert (result.value, result.warnings) == ("Alby", [])


def test_an_answer_from_one_of_two_tables_that_fit_equally_is_held_back(ask, depots):
    result = ask("What is the total stock?", depots, "SELECT SUM(stock) FROM north")
    assert (result.value, result.draft) == (None, "15")
    assert "north and south have the same columns" in result.reasons[0]


@pytest.mark.parametrize(
    ("question", "condition", "stock"),
    [
        ("What is the total stock in the north?", "1", 15),
        ("What is the stock of Drill?", "tool = 'Drill'", 9),
        ("What is the stock of Axe?", "tool = 'Axe'", 2),
    ],
    ids=["the question names it", "the other has no such row", "the other agrees"],
)
def test_an_answer_from_one_of_them_stands_if(ask, depots, question, condition, stock):
    result = ask(question, depots, f"SELECT SUM(stock) FROM north WHERE {condition}")
    assert (result.value, result.warnings) == (stock, [])


def test_a_folder_with_a_file_for_each_record_is_queried(ask, tmp_path):
    for number, paid in enumerate([10, 25, 7]):
        (tmp_path / f"o{number}.json").write_text(json.dumps({"id": number, "paid": paid}, indent=1))
    result = ask("What was paid in all?", tmp_path, "SELECT SUM(paid) FROM t")
    assert result.value == 42
    assert [each.source for each in result.evidence] == ["o0.json", "o1.json", "o2.json"]
    assert result.evidence[1].quote == '{\n "id": 1,\n "paid": 25'
