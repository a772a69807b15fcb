"""Tables with a column for each year or month."""

import pytest

from rlm.testing import Reply

BUDGET = {"budget.csv": "item,Jan,Feb,Mar\nRent,700,700,720\nFood,310,420,290\nTotal,1010,1120,1010\n"}
REPORT = {
    "report.md": "Our results, in thousands.\n\n| | 30 June 2024 | 30 June 2023 |\n|---|---|---|\n"
    "| Fares | 8,400 | 7,000 |\n| Freight | 1,250 | 1,900 |\n"
}


def last_prompt(chat):
    return chat.model.requests[-1].messages[-1]["content"]


@pytest.mark.parametrize(("row", "line"), [("food", 3), ("total", 4)])
def test_a_question_for_a_month_gets_the_rows_that_it_names_as_columns(session, sure, row, line):
    chat = session(BUDGET, [sure(f"SELECT month FROM t ORDER BY {row} DESC LIMIT 1")], kind="date")
    result = chat.ask(f"When was {row} highest?")
    assert (result.value, [each.line for each in result.evidence], result.warnings) == ("Feb", [line], [])
    assert f"{row} INT" in last_prompt(chat) and "rent" not in last_prompt(chat)


def test_a_question_that_names_its_month_gets_the_table_as_it_is(session, sure):
    chat = session(BUDGET, [sure("SELECT feb FROM budget WHERE item = 'Food'")], kind="number")
    assert chat.ask("What did food cost in Feb?").value == 420


def test_the_table_as_it_is_comes_next_if_the_turned_one_lacks_the_answer(session, sure):
    query = "SELECT item FROM budget WHERE mar > (SELECT mar FROM budget WHERE item = 'Food')"
    chat = session(BUDGET, [sure("NONE"), sure(query)], kind="list")
    assert chat.ask("What cost more than food in the last month?").value == "Rent"


def test_the_table_is_turned_once_the_other_queries_have_failed(session, sure):
    broken = "SELECT SUM(jan:mar) FROM budget"
    replies = [broken, Reply(broken, others=(broken,) * 3), "not stated", sure("SELECT SUM(food) FROM t")]
    assert session(BUDGET, replies, kind="number").ask("What did food cost in all?").value == 1020


@pytest.mark.parametrize(("bound", "value"), [(1500, 1), (1_500_000, None)])
def test_a_bound_in_another_scale_than_the_reports_is_held_back(session, sure, bound, value):
    query = f"SELECT COUNT(*) FROM t WHERE freight < {bound}"
    replies = ["tally", sure(query), Reply(query, others=(query,) * 3)]
    result = session(REPORT, replies, kind="number").ask("How many years was freight under 1.5 million?")
    assert result.value == value


@pytest.mark.parametrize(
    ("question", "reply", "value"),
    [
        ("In which year was freight higher?", "30 June 2024: 1,250; 30 June 2023: 1,900\n= highest", "2023"),
        ("In which year was freight higher?", "30 June 2023", 2023),
        ("On what day did the year 2023 end for freight?", "30 June 2023", "30 June 2023"),
        ("When does the year end?", "30 June 2024", "30 June 2024"),
    ],
)
def test_a_reading_gives_the_year_of_a_head_only_where_that_is_asked(session, sure, question, reply, value):
    replies = ["lookup", sure(reply), Reply(reply, others=(reply,) * 3)]
    assert session(REPORT, replies, kind="date").ask(question).value == value


def test_a_year_after_order_by_is_its_column(session, sure):
    files = {"towns.csv": "town,2023,2024\nKiel,5,9\nOslo,7,8\n"}
    chat = session(files, [sure("SELECT town FROM towns ORDER BY 2024 DESC LIMIT 1")])
    assert chat.ask("Which town led in 2024?").value == "Kiel"


@pytest.mark.parametrize(
    ("text", "question"),
    [
        (BUDGET["budget.csv"], "Which item has the highest total over all months?"),
        ("item,2023,2024\n" + "".join(f"Tea,{n},1\n" for n in range(10)), "How much tea in each year?"),
        ("land,people 2020,income 2021\nPeru,33,220\n", "Which year is Peru counted for?"),
    ],
    ids=["asks for a row", "names too many rows", "two measures"],
)
def test_a_table_is_not_turned_where_that_would_mislead(session, text, question):
    chat = session({"sums.csv": text}, ["NONE"])
    chat.ask(question)
    assert "CREATE TABLE t (" not in str([each.messages[-1] for each in chat.model.requests])


def test_months_are_not_ranked_by_their_spelling(session):
    chat = session(BUDGET, ["SELECT MIN(month) FROM t WHERE food > 300"], kind="date")
    assert chat.ask("When was food first above 300?").answer is None
