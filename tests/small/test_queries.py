"""A scripted small model's queries, from the question to the result."""

import json

import pytest
from click.testing import CliRunner
from pydantic import BaseModel

from rlm.cli import main
from rlm.errors import UsageError
from rlm.models.profiles import profile_for
from rlm.prompts import worked_examples
from rlm.testing import Reply
from tests.small.files import LOG, RUNS
from tests.small.models import SmallModel

FILES = {"runs.csv": RUNS}
MOST, LEAST = (f"SELECT car FROM runs ORDER BY laps {way} LIMIT 1" for way in ("DESC", "ASC"))
SPLIT = [MOST, Reply(LEAST, others=(MOST, LEAST, "I cannot say.")), "not stated"]


def test_a_sure_query_needs_no_samples_and_is_the_answers_code(session, sure):
    query = "SELECT laps - (SELECT laps FROM runs WHERE car = 'Blue') FROM runs WHERE car = 'Grey'"
    result = session(FILES, [sure(query)]).ask("Wie viele Runden mehr fuhr Grey als Blue?")
    assert (result.value, result.usage.calls, result.method, result.warnings) == (5, 2, query, [])
    assert query in result.code


def test_queries_that_differ_in_wording_agree_by_their_result(session):
    others = (
        "SELECT car, laps FROM runs ORDER BY laps DESC LIMIT 1",
        "SELECT car FROM runs WHERE laps > 8",
        "SELECT car FROM runs WHERE laps > 80",
    )
    cells = []
    chat = session(FILES, [MOST, Reply(f"```sql\n{MOST};\n```", others=others)], on_event=cells.append)
    assert chat.ask("Which car did most laps?").value == "Grey"
    assert sum(event.type == "cell" for event in cells) == 4


@pytest.mark.parametrize(("read", "value"), [("not stated", None), ("Grey", "Grey")])
def test_four_queries_that_a_sound_fifth_opposes_need_the_rows_to_confirm_them(session, read, value):
    chat = session(FILES, [MOST, Reply(MOST, others=(MOST, MOST, LEAST)), read])
    assert chat.ask("Which car did most laps?").value == value


@pytest.mark.parametrize(
    ("files", "examples"), [(FILES, "query_tables"), ({"app.log": LOG}, "query_logs")], ids=["table", "log"]
)
def test_the_examples_fit_the_kind_of_data(session, sure, files, examples):
    events = []
    session(files, [sure("SELECT COUNT(*) FROM t")], on_event=events.append).ask("How many are there?")
    *_, call = [event for event in events if event.type == "model_call"]
    assert call.messages[:-1] == worked_examples(f"small/{examples}")


def test_a_server_without_samples_is_asked_for_each(session):
    chat = session(FILES, [MOST])
    assert chat.ask("Which car did most laps?").value == "Grey" and len(chat.model.requests) == 5


def test_disagreement_is_held_back_and_a_reading_can_be_picked_and_followed_up(session, sure):
    chat = session(FILES, [*SPLIT, sure("SELECT car FROM runs ORDER BY distance_km LIMIT 1")])
    held = chat.ask("Which car is best by laps?")
    assert (held.answer, [(each.value, each.method) for each in held.alternatives]) == (
        None,
        [("Grey", MOST), ("Green", LEAST)],
    )
    with pytest.raises(UsageError, match="no reading 3"):
        chat.choose(3)
    assert chat.choose(2).value == "Green"
    assert chat.ask("and by distance?").value == "Green"
    assert [each["content"] for each in chat.model.requests[-1].messages[-2:]] == [
        LEAST,
        "Question: and by distance?",
    ]


def test_a_tie_is_held_back(session, sure):
    query = "SELECT car FROM runs GROUP BY car ORDER BY COUNT(*) DESC LIMIT 1"
    result = session(FILES, [sure(query)]).ask("Which car is best?")
    assert result.answer is None and "tie" in result.reasons[0]


def test_a_date_is_given_as_the_file_spells_it(session, sure):
    assert (
        session(FILES, [sure("SELECT MAX(day) FROM runs")]).ask("When was the last run?").value
        == "1 May 2025"
    )


@pytest.mark.parametrize(("column", "status"), [("sponsor", "not_found"), ("result", "stuck")])
def test_a_missing_column_is_not_found_only_if_the_question_names_it(session, column, status):
    replies = [f"SELECT {column} FROM runs"]
    assert session(FILES, replies).ask("Who is the sponsor of Grey?").status == status


@pytest.mark.parametrize(("odds", "answer"), [(0.9, "Tom Berg"), (0.7, None)])
def test_another_word_for_a_column_is_taken_if_the_model_is_sure_of_it(session, sure, odds, answer):
    chat = session(FILES, [sure("SELECT pilot FROM runs WHERE car = 'Blue' AND pilot IS NOT NULL")])
    chat.model.synonyms = {"driver": odds, "NONE": 1 - odds}
    result = chat.ask("Who is the pilot of Blue?")
    assert result.value == answer
    assert result.warnings == (['There is no column "pilot", so the query used "driver".'] if answer else [])


def test_a_cell_that_a_query_takes_for_a_column_is_no_reason_for_not_found(session):
    result = session(FILES, ["SELECT COUNT(tom_berg) FROM runs"]).ask("How often did Tom Berg run?")
    assert result.status == "stuck"


def test_a_missing_column_that_resembles_a_real_one_needs_all_five_and_names_it(session, sure):
    question, invented = "What is the highest lap count?", "SELECT MAX(lap_count) FROM runs"
    split = [sure(invented), Reply(invented, others=(invented, invented, "SELECT MAX(laps) FROM runs"))]
    held = session(FILES, [*split, "not stated"]).ask(question)
    assert (held.decision, [each.value for each in held.alternatives]) == ("revise", [9])
    agreed = session(FILES, [sure(invented)]).ask(question)
    assert (agreed.status, agreed.decision) == ("not_found", "allow")
    assert agreed.warnings == ['There is no lap_count, but the column "Laps" may be meant.']


def test_a_count_of_nothing_from_an_unknown_text_is_no_answer(session, sure):
    query = "SELECT COUNT(*) FROM app WHERE message LIKE '%crashed%'"
    result = session({"app.log": LOG}, [sure(query)]).ask("How often did a disk break?")
    assert result.answer is None and "crashed" in " ".join(result.reasons)


@pytest.mark.parametrize(
    "test", ["day BETWEEN '2031-04-02' AND '2031-04-03'", "day >= '2031-04'", "date(day) = '2001-04-02'"]
)
def test_a_count_of_nothing_from_a_period_stands_only_if_the_question_names_it(session, sure, test):
    files = {"sales.csv": "day,units\n2024-03-01,5\n2024-03-02,7\n2024-03-09,1\n"}
    replies = [sure(f"SELECT COUNT(*) FROM sales WHERE {test}")]
    assert session(files, replies).ask("How many sales were there at night?").answer is None
    for period in ("after March", "in Q2"):
        named = session(files, replies).ask(f"How many sales were there {period}?")
        assert named.value == 0 and named.warnings[0].startswith("No row has")


def test_a_level_that_never_occurs_counts_0_with_a_warning(session, sure):
    result = session({"app.log": LOG}, [sure("SELECT COUNT(*) FROM app WHERE level = 'FATAL'")]).ask(
        "Fatal ones?"
    )
    assert (result.value, result.warnings) == (0, ["No row has level = 'FATAL'."])


def test_yes_or_no_is_true_or_false(session, sure):
    assert (
        session(FILES, [sure("SELECT COUNT(*) > 0 FROM runs WHERE laps > 20")]).ask("Any over 20?").value
        is False
    )


class Run(BaseModel):
    name: str
    rounds: int


class Runs(BaseModel):
    runs: list[Run]


@pytest.mark.parametrize(
    ("schema", "wanted"),
    [
        (None, [{"Car": "Grey", "Laps": 9}]),
        (Run, {"name": "Grey", "rounds": 9}),
        (Runs, {"runs": [{"name": "Grey", "rounds": 9}]}),
    ],
)
def test_several_columns_take_the_schemas_shape(session, sure, schema, wanted):
    chat = session(FILES, [sure("SELECT car, laps FROM runs WHERE laps > 8")])
    assert json.dumps(chat.ask("Which did over 8 laps?", schema).value).lower() == json.dumps(wanted).lower()


def test_a_plot_is_a_chart(session, sure):
    query = "PLOT SELECT hour(time) AS hour, COUNT(*) AS n FROM app WHERE level = 'ERROR' GROUP BY 1"
    chart = session({"app.log": LOG}, [sure(query)]).ask("Draw the failures by hour").value
    assert [(row["hour"], row["n"]) for row in chart["rows"]] == [(9, 2), (10, 1), (11, 2)]


def test_eval_keeps_candidates_and_scores_them_again_without_the_model(tmp_path, monkeypatch):
    model = SmallModel(SPLIT)
    monkeypatch.setattr("rlm.lab.evaluation.resolve_model", lambda *_: (model, profile_for(model.name)))
    (tmp_path / "runs.csv").write_text(RUNS)
    task = {"id": "a", "files": ["runs.csv"], "question": "Best car?", "answer": "Gray", "also": ["Grey"]}
    (tmp_path / "tasks.jsonl").write_text(json.dumps(task))

    def score(*flags):
        words = ["eval", str(tmp_path / "tasks.jsonl"), "--out", str(tmp_path / "out"), "--json", *flags]
        return json.loads(CliRunner().invoke(main, words).stdout)["results"][0]

    assert (score()["outcome"], len(score()["candidates"])) == ("declined", 6)
    assert score("--agreement", "0.4")["outcome"] == "right"
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("question", "condition", "warnings"),
    [
        ("How many cars did over 5 laps?", "laps > 0", ["The query leaves out 5."]),
        ("How many cars did over 5 laps?", "laps >= 6", []),
        (
            "How many cars did over 5 laps?",
            "laps > 5 AND car = 'Blue'",
            ['The question does not name "Blue".'],
        ),
        ("Did the blue car do over 5 laps? Count it.", "laps > 5 AND car = 'Blue'", []),
    ],
)
def test_a_condition_that_the_question_does_not_give_needs_all_five_and_is_named(
    session, sure, question, condition, warnings
):
    result = session(FILES, [sure(f"SELECT COUNT(car) FROM runs WHERE {condition}")]).ask(question)
    assert (result.warnings, result.usage.calls) == (warnings, 6 if warnings else 2)


def test_a_log_lacks_a_column_although_a_field_that_never_varies_was_not_shown(session, sure):
    log = "".join(f"Mar 10 06:00:{n:02} gate sshd[{n}]: Accepted key for user{n}\n" for n in range(20))
    result = session({"auth.log": log}, [sure("SELECT country FROM auth")] * 5).ask("Which country is it?")
    assert (result.status, result.decision, result.warnings) == ("not_found", "allow", [])


SENT, BROKEN = "SELECT SUM(sent_bytes) FROM app", "SELECT FROM"


@pytest.mark.parametrize(
    ("first", "others", "value"),
    [
        (SENT, (SENT, BROKEN, SENT, "SELECT SUM(sent_bytes * 1024) FROM app"), 365),
        (SENT, (SENT, BROKEN, SENT, "SELECT MAX(sent_bytes) FROM app"), 365),
        (SENT, (SENT, BROKEN, BROKEN, BROKEN), None),
        (BROKEN, (SENT, SENT, SENT, BROKEN), None),
    ],
    ids=["unopposed", "a rival", "too few", "not the first"],
)
def test_three_queries_of_a_log_are_enough_if_the_first_is_among_them(session, first, others, value):
    replies = [first, Reply(others[0], others=others[1:])]
    result = session({"app.log": LOG}, replies).ask("How many bytes were sent?")
    assert result.value == value
    assert any("Only 3 of 5" in warning for warning in result.warnings) == bool(value)


def dock_log():
    messages = ["berth={berth} tonnes={n}", "Lost contact with {berth} for {n} s", "Group {n} boarded"]
    return "".join(
        f"2024-05-01 08:{n:02}:00 INFO {messages[n % 3].format(berth=f'pier{int(n > 9)}.dock', n=n)}\n"
        for n in range(60)
    )


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("SELECT MAX(berth) FROM dock WHERE message LIKE '%Lost contact%'", "pier1.dock"),
        ("SELECT MAX(tonnes) FROM dock WHERE message LIKE '%Lost contact%'", None),
        ("SELECT MAX(group_number) FROM dock", 59),
    ],
)
def test_a_log_query_gets_the_column_of_its_own_messages_only_if_it_holds_the_same(
    session, sure, query, value
):
    assert session({"dock.log": dock_log()}, [sure(query)] * 5).ask("Which one is last?").value == value


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("SELECT laps > 1 FROM runs", True),
        ("SELECT laps > 8 FROM runs", None),
        ("SELECT AVG(laps) > 8 FROM runs WHERE laps > 50", None),
        ("SELECT AVG(laps) > 8 FROM runs", False),
    ],
)
def test_a_yes_or_no_is_not_taken_from_the_first_of_several_rows_or_from_none(session, sure, query, value):
    result = session(FILES, [sure(query)]).ask("Is that so of the laps?")
    assert (result.value, result.answer is None) == (value, value is None)


def test_the_seconds_between_two_times_need_no_factor_from_the_question(session, sure):
    result = session({"app.log": LOG}, [sure("SELECT MAX(time) - MIN(time) FROM app")]).ask("How long is it?")
    assert (result.value, result.warnings) == (10440, [])


def test_totals_that_do_not_say_which_is_which_are_no_answer(session):
    query = (
        "SELECT COUNT(*) FROM app WHERE level = 'INFO' UNION SELECT COUNT(*) FROM app WHERE level = 'ERROR'"
    )
    result = session({"app.log": LOG}, [query, Reply(query, others=(query,) * 3)]).ask(
        "INFO and ERROR lines?"
    )
    assert result.decision == "deny"
    assert "The query lists totals, and does not say which is which." in result.reasons


def test_totals_in_the_order_asked_for_are_an_answer(session, sure):
    query = " UNION ALL ".join(f"SELECT SUM(laps) FROM runs WHERE car = '{car}'" for car in ("Grey", "Blue"))
    assert session(FILES, [sure(query)]).ask("Laps of Grey and of Blue?").value == [9, 4]


def test_a_filter_by_the_one_name_that_was_shown_as_a_sample_is_doubted(session, sure):
    files = {"plays.csv": "play,cost\nMedea,40\nFaust,25\nNora,9\n"}
    result = session(files, [sure("SELECT cost FROM plays WHERE play = 'Medea'")]).ask("What was the cost?")
    assert 'The question does not name "Medea".' in result.warnings
