"""Where a scripted small model's queries disagree, it reads the rows."""

import pytest

from rlm.testing import Reply

FILES = {"crews.csv": "crew,skipper,points\nSula,Ola Dahl,38\nTern,Ina Roos,44\nGannet,Per Lund,12\n"}
SKIPPER = "SELECT skipper FROM crews ORDER BY points DESC LIMIT 1"
POINTS = "SELECT MAX(points) FROM crews"
SEVERAL = "SELECT crew FROM crews WHERE points > 20"
SPLIT = [POINTS, Reply(POINTS, others=(SKIPPER, SEVERAL, "SELECT MAX(points) - MIN(points) FROM crews"))]
BROKEN = ["SELECT crew FROM crews WHERE heat = 1"] * 5


@pytest.mark.parametrize(
    ("read", "value", "query"),
    [
        ("roos", "Ina Roos", SKIPPER),
        ("44.0", 44, POINTS),
        ("38 + 6 = 44", 44, POINTS),
        ("Tern; Sula", ["Sula", "Tern"], SEVERAL),
    ],
)
def test_a_query_stands_if_the_model_reads_the_same_from_the_rows(session, read, value, query):
    chat = session(FILES, [query, SPLIT[1], read])
    result = chat.ask("Who leads?")
    assert (result.value, result.decision, result.method) == (value, "allow", query)
    assert "of 5 queries" in result.warnings[-1]
    assert "Tern | Ina Roos | 44" in chat.model.requests[-1].messages[-1]["content"]


@pytest.mark.parametrize(
    "read", ["Per Lund", "Ina Roos", "Tern", "Sula; Tern; Gannet", "45", "not stated", "..."]
)
def test_a_reading_that_at_most_one_sample_shares_settles_nothing(session, sure, read):
    assert session(FILES, [*SPLIT, sure(read)]).ask("Who leads?").answer is None


def test_one_sample_that_finds_nothing_does_not_keep_the_rows_from_being_read(session):
    chat = session(FILES, [SKIPPER, Reply("NONE", others=(SKIPPER, POINTS, SEVERAL)), "Ina Roos"])
    assert chat.ask("Who leads?").value == "Ina Roos"


def test_a_doubted_figure_is_not_confirmed(session):
    assert session(FILES, [*SPLIT, "44"]).ask("How did Gannet do?").answer is None


def test_a_sure_cell_stands_where_no_query_runs(session, sure):
    result = session(FILES, [*BROKEN, sure("tern")]).ask("Who won the first race?")
    assert (result.value, [each.line for each in result.evidence]) == ("Tern", [3])
    assert "No query" in result.warnings[0]


def test_an_unsure_cell_is_only_offered(session):
    result = session(FILES, [*BROKEN, Reply("Tern", probability=0.7)]).ask("Who won the first race?")
    assert (result.answer, [each.value for each in result.alternatives]) == (None, ["Tern"])


@pytest.mark.parametrize("read", ["44", "Petrel"])
def test_a_figure_or_an_invented_name_does_not_stand_alone(session, sure, read):
    assert session(FILES, [*BROKEN, sure(read)]).ask("Who won the first race?").answer is None


def test_the_rows_are_not_read_for_what_the_table_may_lack(session):
    chat = session(FILES, [SKIPPER, Reply("NONE", others=("NONE", POINTS, SKIPPER)), "Ina Roos"])
    result = chat.ask("Who is the best cook?")
    assert (result.answer, result.usage.calls) == (None, 3)


def test_a_long_table_is_not_read(session):
    files = {"crews.csv": FILES["crews.csv"] + "".join(f"Boat {n},Hand {n},1\n" for n in range(60))}
    result = session(files, [*SPLIT, "Ina Roos"]).ask("Who leads?")
    assert (result.answer, result.usage.calls) == (None, 3)


def test_a_wide_table_is_read_by_the_columns_in_question(session):
    header = "crew,skipper,points," + ",".join(f"leg{n}" for n in range(40))
    rows = [f"{row}," + ",".join(["1234.5"] * 40) for row in FILES["crews.csv"].splitlines()[1:]]
    chat = session({"crews.csv": "\n".join([header, *rows])}, [SKIPPER, SPLIT[1], "Ina Roos"])
    assert chat.ask("Who leads?").value == "Ina Roos"
    assert chat.model.requests[-1].messages[-1]["content"].startswith("crew | skipper | points\n")
