"""Data that is spread over tables or files with the same columns."""

import json
import re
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
    return save_sheets(tmp_path / "a.xlsx", Kiel=sales(1, 5, 9), Alby=sales(20, 40), Rome=sales(3))


@pytest.fixture
def depots(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database, database:
        database.executescript(
            """CREATE TABLE north (tool, stock);
            INSERT INTO north VALUES ('Saw', 4), ('Drill', 9), ('Axe', 2);
            CREATE TABLE south (tool, stock);
            INSERT INTO south VALUES ('Saw', 30), ('Axe', 2);
            CREATE TABLE west (tool, stock);
            INSERT INTO west VALUES ('Saw', 1)"""
        )
    return tmp_path / "a.db"


def test_a_sum_over_all_sheets_names_them(ask, shops):
    result = ask("What is the total amount?", shops, "SELECT SUM(amount) FROM all_sheets")
    assert (result.value, result.warnings) == (78, ["These tables were counted together: Kiel, Alby, Rome."])


def test_a_query_that_tells_the_sheets_apart_has_no_warning(ask, shops):
    query = "SELECT sheet FROM all_sheets GROUP BY sheet ORDER BY SUM(amount) DESC LIMIT 1"
    result = ask("Where is the total amount highest?", shops, query)
    assert (result.value, result.warnings) == ("Alby", [])


def test_an_answer_from_one_of_several_tables_that_fit_equally_is_held_back(ask, depots):
    result = ask("What is the total stock?", depots, "SELECT SUM(stock) FROM north")
    assert (result.value, result.draft) == (None, "15")
    assert "north and south have the same columns" in result.reasons[0]


def test_a_plan_and_its_outcome_are_both_shown_and_a_choice_between_them_is_a_warning(tmp_path, sure):
    def trees(*counts):
        return [["site", "trees"], *zip(["Moor", "Dale", "Fell"], counts, strict=True)]

    path = save_sheets(tmp_path / "a.xlsx", Plan=trees(10, 20, 40), Outcome=trees(9, 25, 31))
    model = SmallModel([sure("SELECT SUM(trees) FROM outcome")] * 5)
    result = rlm.analyze("How many trees were set in the end?", path, model)
    prompt = model.requests[0].messages[-1]["content"]
    assert re.findall(r"CREATE TABLE (\w+)", prompt) in (["plan", "outcome"], ["outcome", "plan"])
    assert result.value == 65
    assert "outcome and plan have the same columns" in result.warnings[0]


def test_a_sum_over_all_sheets_is_held_back_if_the_question_names_one(ask, tmp_path):
    path = save_sheets(
        tmp_path / "a.xlsx", Gross_takings=sales(1, 5, 9), Refunds_paid=sales(20, 40), Tips=sales(3)
    )
    result = ask("What amount went on refunds?", path, "SELECT SUM(amount) FROM all_sheets")
    assert result.value is None
    assert '"Refunds paid" may be meant' in result.reasons[0]


def test_of_sheets_with_a_column_for_each_month_the_one_that_is_named_is_transposed(tmp_path, sure):
    def costs(*rents):
        return [["Item", "January", "February", "March"], ["Rent", *rents], ["Fuel", 5, 3, 4]]

    path = save_sheets(tmp_path / "a.xlsx", Costs_2023=costs(90, 10, 20), Costs_2024=costs(10, 20, 70))
    model = SmallModel([sure("SELECT month FROM t ORDER BY rent DESC LIMIT 1")], kind="date")
    assert rlm.analyze("In which month of 2024 was rent highest?", path, model).value == "March"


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


def test_a_figure_that_both_joined_tables_have_must_say_whose_it_is(ask, depots):
    query = "SELECT SUM(stock) FROM north JOIN south ON north.tool = south.tool"
    result = ask("What stock do north and south share?", depots, query)
    assert "does not say which table's stock" in " ".join(result.reasons)


def test_two_sheets_are_shown_by_themselves(ask, tmp_path):
    path = save_sheets(tmp_path / "a.xlsx", Income=sales(1, 5, 9), Expenses=sales(20, 40))
    result = ask("What amount went on expenses?", path, "SELECT SUM(amount) FROM expenses")
    assert (result.value, result.warnings) == (60, [])


def test_a_row_that_is_looked_up_among_all_sheets_has_no_warning(ask, shops):
    result = ask("Which shop had an amount of 40?", shops, "SELECT shop FROM all_sheets WHERE amount = 40")
    assert (result.value, result.warnings) == ("Elm", [])


def test_two_lists_that_a_third_table_refers_to_are_not_taken_for_each_other(ask, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database, database:
        database.executescript(
            """CREATE TABLE genres (id, name); INSERT INTO genres VALUES (1, 'Rock'), (2, 'Folk');
            CREATE TABLE formats (id, name); INSERT INTO formats VALUES (1, 'Tape'), (2, 'Disc');
            CREATE TABLE songs (genre REFERENCES genres (id), format REFERENCES formats (id), plays);
            INSERT INTO songs VALUES (1, 2, 30), (2, 1, 4), (1, 1, 5)"""
        )
    query = "SELECT name FROM genres JOIN songs ON genres.id = songs.genre ORDER BY plays DESC LIMIT 1"
    result = ask("Which style has the most plays?", tmp_path / "a.db", query)
    assert (result.value, result.warnings) == ("Rock", [])


def test_records_that_are_articles_are_still_read(tmp_path):
    for number, thing in enumerate(["Batteries", "Screens", "Cables"]):
        body = f"{thing} are covered for {number + 2} years from the day on which they were bought."
        (tmp_path / f"a{number}.json").write_text(json.dumps({"title": thing, "body": body}, indent=1))
    model = SmallModel(["lookup", "2 years"])
    assert rlm.analyze("How long are batteries covered?", tmp_path, model).value == "2 years"
