import pytest

from rlm.prompts import worked_examples
from rlm.testing import Reply
from tests.small.test_comparisons import SALES

ROWS, AMOUNT = "SELECT COUNT(*) FROM sales", "SELECT SUM(amount) FROM sales"
TEA = "WHERE item = 'tea'"


def share(whole, part, result=""):
    return Reply(f"Whole: {whole}\nPart: {part}" + (result and f"\nResult: {result}"), probability=0.9)


@pytest.fixture
def chat(session):
    def open_chat(replies, kind="number"):
        opened = session(SALES, replies, kind)
        opened.model.compares = "share"
        return opened

    return open_chat


@pytest.mark.parametrize(
    ("question", "reply", "value"),
    [
        ("What percent of the sales are of tea?", share(ROWS, f"{ROWS} {TEA}"), 60),
        ("What fraction of the sales are of tea?", share(ROWS, f"{ROWS} {TEA};", "part / whole"), 0.6),
        (
            "tea's share of the takings, rounded",
            share(AMOUNT, f"{AMOUNT} {TEA}", "ROUND(100 * part / whole)"),
            61,
        ),
        ("What percent of the sales are of tea?", share(ROWS, f"{ROWS} {TEA}", "75.0"), 60),
        (
            "What percent of the sales in 2024 were of jam over 30?",
            share(
                f"{ROWS} WHERE year(day) = 2024 AND item = 'jam'",
                f"{ROWS} WHERE year(day) = 2024 AND item = 'jam' AND amount > 30",
            ),
            50,
        ),
        (
            "Kiel took what percent of what Oslo took?",
            share(f"{AMOUNT} WHERE shop = 'Oslo'", f"{AMOUNT} WHERE shop = 'Kiel'"),
            160,
        ),
    ],
)
def test_a_share_is_the_part_over_the_whole(chat, question, reply, value):
    opened = chat([reply])
    result = opened.ask(question)
    assert (result.value, result.warnings) == (value, [])
    assert opened.model.requests[-1].messages[:-1] == worked_examples("small/query_share")


@pytest.mark.parametrize(
    ("whole", "part", "warning"),
    [
        (ROWS, f"{ROWS} {TEA} AND shop = 'Kiel'", 'Only the part has conditions on "item" and "shop".'),
        (
            f"{ROWS} {TEA}",
            f"{ROWS} WHERE shop = 'Kiel'",
            'The whole has a condition on "item", and the part has none.',
        ),
    ],
)
def test_a_whole_that_may_be_the_wrong_one_needs_all_five_and_is_named(chat, whole, part, warning):
    question, doubtful = "What percent of the tea sales were in Kiel?", share(whole, part)
    [shown] = chat([doubtful] * 5).ask(question).warnings
    assert shown.startswith(warning)
    assert chat([*[doubtful] * 4, "NONE", "unsure"]).ask(question).value is None


def test_a_part_that_is_the_whole_is_no_answer(chat):
    result = chat([*[share(f"{ROWS} {TEA}", f"{ROWS} {TEA}")] * 5, "unsure"]).ask("What percent are tea?")
    assert (result.value, result.reasons[-1]) == (None, "The query for the part is that for the whole.")


def test_a_question_that_is_taken_for_a_share_may_still_get_one_query(chat, sure):
    assert chat([sure("SELECT AVG(amount) FROM sales")]).ask("What is the mean amount?").value == 36


def test_a_follow_up_may_vary_both_queries(chat):
    opened = chat([share(ROWS, f"{ROWS} {TEA}"), share(ROWS, f"{ROWS} WHERE item = 'jam'")])
    opened.ask("What percent of the sales are of tea?")
    assert opened.ask("and jam?").value == 40


def test_the_evidence_has_the_rows_of_the_part(session):
    files = {"sales.csv": "item,amount\n" + "tea,1\n" * 50 + "jam,2\n" * 3}
    result = session(files, [share(ROWS, f"{ROWS} WHERE item = 'jam'")]).ask("What percent are jam?")
    assert {52, 53, 54} <= {each.line for each in result.evidence}


def test_a_count_passes_over_the_zeros_of_a_case(session, sure):
    query = "SELECT COUNT(CASE WHEN item = 'tea' THEN 1 ELSE 0 END) FROM sales"
    assert session(SALES, [sure(query)]).ask("How many sales are of tea?").value == 3
