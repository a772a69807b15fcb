"""Columns and cells that resemble each other, and queries that differ only in form."""

import pytest

from rlm.testing import Reply
from tests.small.files import SHOP

FLATS = {
    "flats.csv": "flat,floor,side,code,# of rooms,rent,rent_indexed,balcony\n"
    + "".join(
        f"F{n},{n % 4},{side},{n % 4}{side},{n % 3 + 1},{500 + n},{900 - n},{'yes' if n < 3 else 'no'}\n"
        for n, side in enumerate(["NORTH", "SOUTH", "NORTH"] * 4)
    )
}


def prompt_for(session, question):
    chat = session(FLATS, ["NONE"])
    chat.ask(question)
    return chat.model.requests[0].messages[-1]["content"]


def five(first, *others):
    return [first, Reply(others[0], others=others[1:]), "not stated"]


@pytest.mark.parametrize(
    ("question", "hint"),
    [("How many above floor 2 north?", "'NORTH' is in side"), ("Where is 2north?", "'2NORTH' is in code")],
)
def test_two_words_of_the_question_are_not_taken_for_one_code(session, question, hint):
    assert [line for line in prompt_for(session, question).splitlines() if " is in " in line] == [
        f"-- {hint}"
    ]


def test_a_column_keeps_the_sign_that_says_what_it_counts(session):
    assert '"# of rooms" INT' in prompt_for(session, "Which flat has most rooms?")


@pytest.mark.parametrize(("question", "is_doubted"), [("Highest rent?", True), ("Top indexed rent?", False)])
def test_the_longer_of_two_like_columns_has_to_be_asked_for(session, sure, question, is_doubted):
    result = session(FLATS, [sure("SELECT MAX(rent_indexed) FROM flats")]).ask(question)
    assert any('may mean "rent"' in warning for warning in result.warnings) == is_doubted


def test_to_name_a_column_of_yes_and_no_is_to_name_its_value(session, sure):
    query = "SELECT COUNT(*) FROM flats WHERE balcony = 'yes' AND rent > 500"
    result = session(FLATS, [sure(query)]).ask("How many with a balcony cost over 500?")
    assert (result.value, result.usage.calls, result.warnings) == (2, 2, [])


def test_a_columns_name_sought_as_a_cell_gives_no_count_of_0(session, sure):
    query = "SELECT COUNT(*) FROM flats WHERE side = 'balcony'"
    assert session(FLATS, [sure(query)]).ask("How many have a balcony?").answer is None


@pytest.mark.parametrize(("limit", "value"), [(505, True), (506, None)])
def test_listing_the_same_rows_agrees_with_asking_whether_there_are_any(session, limit, value):
    any_row = "SELECT COUNT(*) > 0 FROM flats WHERE rent > 505"
    listings = [f"SELECT {what} FROM flats WHERE rent > {limit}" for what in ("*", "1", "COUNT(*)", "flat")]
    assert session(FLATS, five(any_row, *listings)).ask("Is any rent over 505?").value == value


@pytest.mark.parametrize(
    ("last", "status"), [("SELECT name FROM owners", "not_found"), ("SELECT MAX(flat) FROM flats", None)]
)
def test_a_failed_query_is_no_vote_against_not_found(session, last, status):
    result = session(FLATS, five("NONE", "NONE", "NONE", last, last)).ask("Who is the landlord?")
    assert (result.status if result.decision == "allow" else None) == status


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("SELECT COUNT(*) FROM buyers JOIN orders ON buyer_id = buyers.id WHERE amount > 5", 2),
        ("SELECT COUNT(*) FROM buyers JOIN orders ON buyer_id = buyers.id WHERE town = 'Ystad'", 3),
        ("SELECT COUNT(orders.id) FROM buyers JOIN orders ON buyer_id = buyers.id", 4),
        ("SELECT COUNT(*) FROM orders JOIN buyers ON buyer_id = buyers.id", 4),
    ],
)
def test_a_table_that_is_joined_only_to_be_counted_counts_each_row_once(session, sure, query, value):
    assert session(SHOP, [sure(query)]).ask("How many?").value == value


def test_a_query_that_gives_back_the_name_in_the_question_is_no_answer(session):
    echo = "SELECT flat FROM flats WHERE flat = 'F3' ORDER BY rowid LIMIT 1"
    result = session(FLATS, five(*[echo] * 5)).ask("Which flat comes after F3?")
    assert result.answer is None and "gives back" in result.reasons[-1]


@pytest.mark.parametrize(
    ("condition", "warnings"), [("flat = 'F3'", 1), ("rowid > 0 AND flat = 'F3'", 1), ("side = 'SOUTH'", 0)]
)
def test_a_count_of_the_one_row_with_a_name_is_doubted(session, condition, warnings):
    query = f"SELECT COUNT(*) FROM flats WHERE {condition}"
    result = session(FLATS, five(*[query] * 5)).ask(f"How many windows has {condition.split()[-1]}?")
    assert result.warnings == ['The query counts rows, and each "flat" has only one.'] * warnings


@pytest.mark.parametrize(
    ("failing", "status"),
    [("SELECT owner FROM flats", "not_found"), ("SELECT SORTED(flat) FROM flats", None)],
)
def test_only_a_query_for_a_missing_column_is_no_vote_against_not_found(session, failing, status):
    replies = five(Reply("NONE", probability=0.6), "NONE", "NONE", failing, failing)
    result = session(FLATS, replies).ask("Who is the landlord?")
    assert (result.status if result.decision == "allow" else None) == status


def test_a_count_of_those_like_one_says_that_it_takes_that_one_in(session, sure):
    query = "SELECT COUNT(*) FROM flats WHERE floor = (SELECT floor FROM flats WHERE flat = 'F3')"
    result = session(FLATS, [sure(query)]).ask("How many flats share a floor with F3?")
    assert (result.value, result.warnings) == (3, ['The count takes in "F3" too.'])


@pytest.mark.parametrize(("condition", "count"), [("flat = 'F9'", 2), ("side = 'SOUTH'", None)])
def test_a_comparison_with_any_one_of_several_values_is_no_answer(session, condition, count):
    query = f"SELECT COUNT(*) FROM flats WHERE rent > (SELECT rent FROM flats WHERE {condition})"
    assert session(FLATS, five(*[query] * 5)).ask(f"How many cost more than {condition}?").value == count
