"""A result has to be the kind of answer that the question asks for."""

import pytest

from rlm.testing import Reply
from tests.small.files import RUNS

FILES = {"runs.csv": RUNS}
AMOUNTS = "SELECT laps FROM runs WHERE driver = 'Tom Berg'"


@pytest.mark.parametrize(
    ("kind", "query", "reason"),
    [
        ("number", AMOUNTS, "several values"),
        ("number", "SELECT driver FROM runs WHERE car = 'Grey'", "gives a name"),
        ("name", "SELECT MAX(laps) FROM runs", "asks for a name"),
        ("name", "SELECT driver, SUM(laps) FROM runs GROUP BY driver", "for every group"),
        ("name", "SELECT laps FROM runs ORDER BY laps DESC LIMIT 1", "asks for a name"),
    ],
)
def test_another_kind_of_answer_is_held_back_though_all_agree(session, sure, kind, query, reason):
    result = session(FILES, [sure(query)], kind=kind).ask("Which or how many?")
    assert result.answer is None
    assert reason in " ".join(result.reasons)


STAYS = {"stays.csv": "guest,room,year,fee\nAnn,101,2019,1\nBob,101,2020,2\nCy,305,2022,8\nBob,204,2021,16\n"}


@pytest.mark.parametrize(
    ("kind", "query", "value"),
    [
        ("name", "SELECT room FROM stays ORDER BY fee DESC LIMIT 1", 204),
        ("name", "SELECT (SELECT room FROM stays GROUP BY room ORDER BY SUM(fee) LIMIT 1)", 101),
        ("name", "SELECT MAX(year) FROM stays", 2022),
        ("number", "SELECT guest, SUM(fee) AS paid FROM stays WHERE fee > 9", [{"guest": "Bob", "paid": 16}]),
        ("date", "SELECT year, SUM(fee) FROM stays GROUP BY year ORDER BY 2 DESC LIMIT 1", 2021),
    ],
)
def test_a_name_may_be_a_number_and_a_number_may_have_its_name(session, sure, kind, query, value):
    assert session(STAYS, [sure(query)], kind=kind).ask("Which or how much?").value == value


@pytest.mark.parametrize(
    ("kind", "query"),
    [
        ("list", "SELECT DISTINCT guest, fee FROM stays ORDER BY fee DESC LIMIT 2"),
        ("name", "SELECT guest, fee + 1 AS due FROM stays WHERE due > 1 ORDER BY due DESC LIMIT 1"),
        ("name", "SELECT guest, fee FROM stays GROUP BY 1, 2 ORDER BY 2 DESC LIMIT 1"),
        ("date", "SELECT guest, MAX(year) AS last FROM stays GROUP BY guest ORDER BY last DESC LIMIT 1"),
    ],
)
def test_a_measure_stays_if_it_picks_the_rows_or_may_be_the_answer(session, sure, kind, query):
    results = [session(STAYS, [sure(query)], kind=each).ask("Which?") for each in (kind, "table")]
    assert results[0].value == results[1].value and len(results[0].value[0]) == 2


@pytest.mark.parametrize("selected", ["SUM(laps) AS total", "driver, SUM(laps) AS total"])
@pytest.mark.parametrize("ranked", ["total", "SUM(laps)"])
def test_the_top_group_is_named_where_its_total_was_selected(session, sure, selected, ranked):
    query = f"SELECT {selected} FROM runs GROUP BY driver ORDER BY {ranked} LIMIT 1"
    assert session(FILES, [sure(query)], kind="name").ask("Who did the fewest laps?").value == "Tom Berg"


def test_the_total_stays_where_a_number_was_asked_for(session, sure):
    query = "SELECT SUM(laps) AS total FROM runs GROUP BY driver ORDER BY total LIMIT 1"
    assert session(FILES, [sure(query)], kind="number").ask("What is a driver's lowest total?").value == 6


def test_a_factor_that_the_question_does_not_give_is_named_as_an_assumption(session, sure):
    result = session(FILES, [sure("SELECT SUM(laps) * 4.7 FROM runs")], kind="number").ask("How far in all?")
    assert result.warnings == ["An assumption of the model, not from the files: 4.7."]


def test_a_follow_up_may_ask_for_another_kind_than_the_question_before(session, sure):
    queries = [sure("SELECT MAX(laps) FROM runs"), sure("SELECT car FROM runs ORDER BY laps DESC LIMIT 1")]
    chat = session(FILES, queries, kind="number")
    chat.ask("What is the highest number of laps?")
    assert chat.ask("and whose?").value == "Grey"


@pytest.mark.parametrize(
    ("odds", "value"),
    [
        ({"number": 0.7, "name": 0.3}, None),
        ({"number": 0.55, "name": 0.45}, "Grey"),
        ({"yes or no": 0.7, "name": 0.3}, None),
        ({"yes or no": 0.55, "name": 0.45}, "Grey"),
    ],
)
def test_a_kind_has_to_be_sure(session, sure, odds, value):
    chat = session(FILES, [sure("SELECT car FROM runs ORDER BY laps DESC LIMIT 1")])
    complete = chat.model.complete
    chat.model.complete = lambda request: Reply("name", odds=odds) if request.choices else complete(request)
    assert chat.ask("most laps?").value == value


@pytest.mark.parametrize(
    ("kind", "selected", "value"),
    [
        ("list", "car, laps", ["Grey", "Red"]),
        ("table", "car, laps", [{"Car": "Grey", "Laps": 9}, {"Car": "Red", "Laps": 7}]),
        (
            "list",
            "car, driver",
            [{"Car": "Grey", "Driver": "Ana Ruiz (ESP)"}, {"Car": "Red", "Driver": "Li Wen"}],
        ),
    ],
)
def test_a_list_of_names_goes_without_the_measure_that_ranks_it(session, sure, kind, selected, value):
    chat = session(FILES, [sure(f"SELECT {selected} FROM runs ORDER BY laps DESC LIMIT 2")], kind=kind)
    assert chat.ask("Which two went furthest?").value == value


def test_a_name_that_is_read_from_the_rows_does_not_stand_in_for_queries_of_another_kind(session, sure):
    chat = session(FILES, [AMOUNTS, Reply(AMOUNTS, others=[AMOUNTS] * 3), sure("Blue")], kind="number")
    assert chat.ask("How many laps did Tom Berg do?").answer is None


def test_one_number_is_given_though_the_model_would_plot_it(session, sure):
    asking = session(STAYS, [sure("PLOT SELECT COUNT(*) FROM stays")], kind="number")
    assert asking.ask("Number of stays").value == 4


def test_queries_that_list_rows_for_one_number_are_asked_for_again_with_an_aggregate(session):
    listed, summed = (f"SELECT {each} FROM stays WHERE guest = 'Bob'" for each in ("fee", "SUM(fee)"))
    asking = session(STAYS, [listed] * 6 + [summed], kind="number")
    assert asking.ask("What do Bob's fees come to?").value == 18
    assert [bool(each.grammar) for each in asking.model.requests] == [False] * 6 + [True] * 5


def test_samples_that_list_rows_lead_to_the_further_queries_too(session):
    listed, summed = (f"SELECT {each} FROM stays WHERE guest = 'Bob'" for each in ("fee", "SUM(fee)"))
    asking = session(STAYS, [summed, *[listed] * 4, "not stated", summed], kind="number")
    assert asking.ask("What do Bob's fees come to?", schema={"type": "number"}).value == 18
