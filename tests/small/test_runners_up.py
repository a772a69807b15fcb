"""A sure query stands alone only if no likely runner-up speaks against it."""

import pytest

from rlm.testing import Reply

SHIPS = {"ships.csv": "name,namesake,pennant\nAjax,A hero,12\nHood,An admiral,51\n"}
QUESTION = "Which ship has a pennant over 50?"
FIRST = "SELECT name FROM ships WHERE pennant > 50"


def followed_by(runner_up):
    return [Reply(FIRST, probability=0.7, others=(runner_up,))]


def test_another_result_holds_the_answer_back_and_both_are_offered(session):
    result = session(SHIPS, followed_by("SELECT namesake FROM ships WHERE pennant > 50")).ask(QUESTION)
    assert result.answer is None
    assert result.reasons == ["The model's next likeliest query gives another result."]
    assert [each.value for each in result.alternatives] == ["Hood", "An admiral"]


@pytest.mark.parametrize(
    "runner_up",
    ["SELECT DISTINCT name FROM ships WHERE pennant > 50", "SELECT name FROM ships", "SELECT (", "NONE", ""],
)
def test_one_that_agrees_is_doubted_or_gives_nothing_does_not(session, runner_up):
    result = session(SHIPS, followed_by(runner_up)).ask(QUESTION)
    assert (result.value, result.warnings) == ("Hood", [])


def test_a_chart_of_the_same_rows_is_no_other_result(session):
    query = "SELECT name, pennant FROM ships"
    result = session(SHIPS, [Reply(query, probability=0.7, others=(f"PLOT {query}",))]).ask(
        "Show the pennants"
    )
    assert result.value == [{"name": "Ajax", "pennant": 12}, {"name": "Hood", "pennant": 51}]


@pytest.mark.parametrize(("first", "other"), [("PLOT ", ""), ("", "PLOT ")])
def test_among_samples_that_agree_the_first_decides_whether_it_is_a_chart(session, first, other):
    query = "SELECT name, pennant FROM ships"
    samples = Reply(other + query, others=(first + query,) * 3)
    result = session(SHIPS, [first + query, samples]).ask("Show the pennants")
    assert ("chart" in result.value) == bool(first)


def test_the_same_figure_rounded_is_no_other_result(session):
    first, rounded = (
        f"SELECT {each} FROM ships" for each in ("AVG(pennant) / 8", "ROUND(AVG(pennant) / 8, 1)")
    )
    result = session(SHIPS, [Reply(first, probability=0.7, others=(rounded,))]).ask("An eighth of the mean?")
    assert result.value == 3.9375


@pytest.mark.parametrize(("exact", "agrees"), [("39.6", True), ("0.6", False)])
def test_a_figure_rounded_to_a_whole_number_agrees_unless_it_is_small(session, exact, agrees):
    first = f"SELECT {exact} + 0 * MAX(pennant) FROM ships"
    rounded = f"SELECT ROUND({exact} + 0 * MAX(pennant)) FROM ships"
    result = session(SHIPS, [Reply(first, probability=0.7, others=(rounded,))]).ask("What is the figure?")
    assert ("next likeliest" not in " ".join(result.reasons)) == agrees
