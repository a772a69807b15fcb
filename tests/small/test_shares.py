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
        ("What fraction are not tea?", share(ROWS, f"{ROWS} {TEA}", "(Whole - Part) / Whole"), 0.4),
        ("What percent are tea?", share(f"{ROWS} -- all", f"{ROWS}\n{TEA}"), 60),
        ("What percent are tea?", share(ROWS, f"{ROWS} {TEA} GROUP BY shop"), 60),
        (
            "Tea is what percent?",
            share(f"{AMOUNT} {TEA}", f"SELECT amount FROM sales {TEA} AND amount > 0"),
            100,
        ),
        (
            "The top 2 shops took what percent, rounded?",
            share(
                AMOUNT,
                f"{AMOUNT} GROUP BY shop ORDER BY SUM(amount) DESC LIMIT 2",
                "ROUND(100 * part / whole)",
            ),
            72,
        ),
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
            "The whole has a condition on item, and the part has none.",
        ),
        (ROWS, f"{ROWS} WHERE (item = 'tea' AND shop = 'Kiel')", "Only the part has conditions"),
        (
            f"{AMOUNT} {TEA}",
            f"{ROWS} {TEA} AND shop = 'Kiel'",
            "The part and the whole are not measured alike.",
        ),
    ],
)
def test_a_whole_that_may_be_the_wrong_one_needs_all_five_and_is_named(chat, whole, part, warning):
    question, doubtful = "What percent of the tea sales were in Kiel?", share(whole, part)
    [shown] = chat([doubtful] * 5).ask(question).warnings
    assert shown.startswith(warning)
    assert chat([*[doubtful] * 4, "NONE", "unsure"]).ask(question).value is None


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (share(f"{ROWS} {TEA}", f"{ROWS} {TEA}"), "The query for the part is that for the whole."),
        (share(ROWS, f"SELECT item FROM sales {TEA}"), "each have to be one number"),
        (share(ROWS, f"SELECT MAX(day) FROM sales {TEA}"), "each have to be one number"),
        (share(ROWS, f"{ROWS} {TEA}", "75.0"), "not calculated from the part and the whole"),
        (share(ROWS, f"{ROWS} {TEA}", "so (about half"), "not calculated from the part and the whole"),
        (share(ROWS, f"{ROWS} WHERE item = 'soup'"), "No row has"),
    ],
)
def test_what_is_no_share(chat, reply, reason):
    result = chat([*[reply] * 6, "unsure"]).ask("What percent are tea?")
    assert result.value is None and reason in result.reasons[-1]


def test_the_part_is_mended_as_a_query_of_its_own(chat):
    reply = share(AMOUNT, f"{AMOUNT} ORDER BY amount DESC LIMIT 2")
    assert chat([reply]).ask("The top 2 sales are what percent?").value == pytest.approx(100 / 1.8)


def test_a_whole_that_mixes_currencies_gets_a_warning(session):
    files = {"sales.csv": "item,amount,currency\ntea,100,EUR\njam,1000,JPY\njam,50,EUR\n"}
    result = session(files, [share(AMOUNT, f"{AMOUNT} {TEA}")]).ask("Tea is what percent of the amount?")
    assert result.warnings == [
        'The table has more than one "currency". The figures are compared as they stand.'
    ]


def test_a_question_that_is_taken_for_a_share_may_still_get_one_query(chat, sure):
    assert chat([sure("SELECT AVG(amount) FROM sales")]).ask("What is the mean amount?").value == 36


def test_if_there_is_no_part_and_whole_the_usual_examples_are_shown(chat, sure):
    mean = f"SELECT AVG(amount) FROM sales {TEA} AND amount < 50"
    opened = chat([share(mean, mean), sure(mean)])
    assert opened.ask("What is the amount per sale of tea under 50?").value == 30
    assert opened.model.requests[-1].messages[:-1] != worked_examples("small/query_share")


def test_a_follow_up_may_vary_both_queries(chat):
    opened = chat([share(ROWS, f"{ROWS} {TEA}"), share(ROWS, f"{ROWS} WHERE item = 'jam'")])
    opened.ask("What percent of the sales are of tea?")
    assert opened.ask("and jam?").value == 40


def test_the_evidence_has_the_rows_of_the_part(session):
    files = {"sales.csv": "item,amount\n" + "tea,1\n" * 50 + "jam,2\n" * 3}
    result = session(files, [share(ROWS, f"{ROWS} WHERE item = 'jam'")]).ask("What percent are jam?")
    assert {52, 53, 54} <= {each.line for each in result.evidence}


@pytest.mark.parametrize(
    "counted",
    [
        "CASE WHEN item = 'tea' THEN 1 ELSE 0 END",
        "CASE WHEN item != 'tea' THEN 0 ELSE 1 END",
        "IIF(item = 'tea', 1, 0)",
        "CASE WHEN item != 'tea' THEN NULL ELSE 0 END",
    ],
)
def test_a_count_of_ones_and_zeros_is_their_sum(session, sure, counted):
    assert session(SALES, [sure(f"SELECT COUNT({counted}) FROM sales")]).ask("How many are tea?").value == 3
