"""Questions about a table that are answered by yes or no."""

import pytest

from rlm.prompts import worked_examples
from rlm.testing import Reply
from tests.small.files import LOG, RUNS

FILES = {"runs.csv": RUNS}


def examples_shown(chat):
    return chat.model.requests[0].messages[:-1]


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT (SELECT COUNT(*) FROM runs WHERE laps > 8) > 0", True),
        ("SELECT BOOL_AND(laps > 1) FROM runs", True),
        ("SELECT BOOL_AND(laps > 2) FROM runs", False),
        ("SELECT (SELECT driver FROM runs ORDER BY laps DESC LIMIT 1) = 'ana ruiz'", True),
        ("SELECT (SELECT driver FROM runs GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1) = 'Tom Berg'", True),
        ("SELECT (SELECT MAX(laps) - MIN(laps) FROM runs) = 7", True),
        ("SELECT (SELECT laps FROM runs WHERE car = 'Blue') > (SELECT AVG(laps) FROM runs)", False),
    ],
)
def test_the_answer_is_true_or_false_and_has_evidence(session, query, wanted):
    chat = session(FILES, [query], kind="yes or no")
    result = chat.ask("Is it so?")
    assert result.value is wanted and result.evidence
    assert examples_shown(chat) == worked_examples("small/query_yes_or_no")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT COUNT(*) FROM runs WHERE laps > 3",
        "SELECT (SELECT laps FROM runs WHERE driver = 'Tom Berg') > 3",
        "SELECT (SELECT COUNT(*) FROM runs WHERE driver = 'car') > 0",
        "SELECT BOOL_AND(laps > 3) FROM runs WHERE laps > 100",
    ],
    ids=["a count", "rows that differ", "a mixed-up condition", "no rows"],
)
def test_what_does_not_tell_is_no_answer(session, sure, query):
    assert session(FILES, [sure(query)], kind="yes or no").ask("Is it so?").answer is None


def test_a_no_from_a_text_that_no_cell_has_says_so(session, sure):
    query = "SELECT (SELECT driver FROM runs WHERE car = 'Grey') = 'Eva Holm'"
    result = session(FILES, [sure(query)], kind="yes or no").ask("Did Eva Holm drive Grey?")
    assert (result.value, result.warnings) == (False, ["No row has driver = 'Eva Holm'."])


@pytest.mark.parametrize(
    ("files", "schema", "kind", "examples"),
    [
        (FILES, {"type": "boolean"}, "table", "query_yes_or_no"),
        (FILES, {"type": "integer"}, "yes", "query_tables"),
        ({"app.log": LOG}, None, "yes", "query_logs"),
    ],
)
def test_a_schema_or_a_log_decides_without_the_model(session, files, schema, kind, examples):
    chat = session(files, [Reply("NONE", probability=0.9)], kind=kind)
    chat.ask("Is it so?", schema)
    assert examples_shown(chat) == worked_examples(f"small/{examples}")


def test_a_value_that_stands_for_the_questions_word_is_no_doubt_on_either_side(session, sure):
    files = {"staff.csv": "sex,pay_24\nF,30\nM,20\nF,40\nM,35\n"}
    side = "(SELECT AVG(pay_24) FROM staff WHERE sex = '{}')"
    chat = session(files, [sure(f"SELECT {side.format('F')} > {side.format('M')}")], kind="yes or no")
    result = chat.ask("Did women earn more than men in 2024?")
    assert (result.value, result.warnings, len(chat.model.requests)) == (True, [], 1)


def test_the_rows_of_both_sides_are_cited(session, sure):
    side = "(SELECT SUM(laps) FROM runs WHERE driver = '{}')"
    query = f"SELECT {side.format('Tom Berg')} > {side.format('Li Wen')}"
    result = session(FILES, [sure(query)], kind="yes or no").ask("Did Tom Berg do more laps than Li Wen?")
    assert (result.value, sorted(each.line for each in result.evidence)) == (False, [3, 4, 5])
