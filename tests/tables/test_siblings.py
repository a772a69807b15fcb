"""A document's sections, or a database's tables, that have the same columns."""

import sqlite3
from contextlib import closing

import pytest

from rlm.ingest.loader import load
from rlm_tools.tables.tools import DataTools


def report(header, **sections):
    return "".join(
        f"## {title}\n\nAs counted in spring.\n\n| {header} |\n|--|--|--|\n"
        + "".join(f"| {row} |\n" for row in rows)
        + "\n"
        for title, rows in sections.items()
    )


HERDS = report("Cow | Breed | Litres", Moor=["A1 | Jersey | 12", "A2 | Angus | 7"], Dale=["B1 | Jersey | 30"])


def test_the_sections_of_a_document_are_also_one_table(tools):
    rows = tools(a_md=HERDS).sql(
        "SELECT section, SUM(litres) AS total FROM all_sections GROUP BY 1 ORDER BY 2"
    )
    assert (rows["section"], rows["total"]) == (["Moor", "Dale"], [19, 30])


def test_a_loop_over_the_tables_counts_no_row_twice_and_the_listing_names_the_whole(tools):
    tables = tools(a_md=HERDS).tables()
    assert sum(table.sum("litres") for table in tables) == 49
    assert "table('all_sections'): 2 tables read as one" in repr(tables)


def test_statements_that_share_only_their_years_stay_apart(tools):
    text = report("Item | 2023 | 2024", Income=["Sales | 5 | 8", "Fees | 2 | 1"], Assets=["Cash | 40 | 70"])
    assert not tools(a_md=text).tables().by_name


@pytest.mark.parametrize(
    ("columns", "joined"),
    [("id, kind, tons", ["all_loads"]), ("id, kind REFERENCES kinds (id), tons", [])],
    ids=["alone", "with a key"],
)
def test_a_databases_like_tables_are_one_unless_they_have_keys(tmp_path, columns, joined):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database, database:
        database.executescript(
            f"""CREATE TABLE kinds (id, name); INSERT INTO kinds VALUES (1, 'Oats');
            CREATE TABLE farms (id, name); INSERT INTO farms VALUES (2, 'Moor');
            CREATE TABLE loads_east ({columns}); INSERT INTO loads_east VALUES (1, 1, 20), (2, 1, 4);
            CREATE TABLE loads_west ({columns}); INSERT INTO loads_west VALUES (1, 1, 9)"""
        )
    gathered = DataTools(load(tmp_path / "a.db").corpus).tables().by_name
    assert {table.name: table.sum("tons") for table in gathered} == dict.fromkeys(joined, 33)


def test_a_section_is_known_by_its_own_heading_and_not_by_the_documents(tools):
    text = "# Report\n\n" + HERDS.replace("As counted in spring.\n\n", "")
    assert tools(a_md=text).table("all_sections").distinct("section") == ["Moor", "Dale"]


def test_the_last_table_by_position_is_the_last_that_is_listed(tools):
    assert tools(a_md=HERDS).table(-1).sum("litres") == 30


def test_tables_that_another_refers_to_by_name_stay_apart(tools):
    people = report("id | name | age", Students=["1 | Ada | 9"], Teachers=["1 | Bo | 40"])
    lessons = report("student_id | teacher_id | hours", Lessons=["1 | 1 | 5"])
    assert not tools(a_md=people + lessons).tables().by_name


def test_a_copy_is_found_wherever_it_stands(tools):
    moor = ["A1 | Jersey | 12", "A2 | Angus | 7"]
    text = report("Cow | Breed | Litres", Moor=moor, Dale=["B1 | Jersey | 30"], Copy=moor)
    assert not tools(a_md=text).tables().by_name


def test_a_section_whose_sum_is_that_of_the_others_by_chance_is_counted(tools):
    rows = {"Moor": ["A1 | Jersey | 10"], "Dale": ["A1 | Angus | 4"], "Fell": ["C1 | Angus | 6"]}
    assert tools(a_md=report("Cow | Breed | Litres", **rows)).table("all_sections").sum("litres") == 20
