"""A log is shown as a table for each kind of message, and a query of those runs on the log itself."""

import pytest

from tests.small.files import LOG
from tests.small.test_mending import value, view_of


def log_of(messages):
    lines = (f"2024-05-01 08:{n:02}:00 INFO {message}\n" for n, message in enumerate(messages))
    return {"yard.log": "".join(lines)}


YARD = log_of(
    [
        "Crane 1 lifted 20 tonnes",
        "Truck 7 failed",
        "Crane 2 lifted 35 tonnes",
        "Truck 8 unloaded, 0 failed",
        "Truck 9 failed again after 3 tries",
        "Gate 4 shut\nTraceback (most recent call last):\n  File g\n    shut()\nValueError: jammed",
        "Truck 7 unloaded, 2 failed",
        "Truck 8 failed",
        "Crane 1 lifted 5 tonnes",
    ]
)


def test_each_kind_of_message_is_a_table():
    view = view_of({"app.log": LOG}, "How much went to host2?")
    assert "CREATE TABLE sent (time, sent_bytes INT, to_value);" in view.tables
    assert "CREATE TABLE disk_failed (time, disk INT);" in view.tables
    assert view.found == "-- 'host2' is in to_value"


def test_the_kinds_that_the_question_names_are_shown_first_and_the_view_says_that_it_left_some_out():
    verbs = [f"{start}{end}ed" for start in ("re", "un", "mis", "out") for end in ("load", "pack", "link")]
    messages = [f"{verb} {n} {verb}crates on the {verb} quay" for n, verb in enumerate(verbs * 4)]
    view = view_of(log_of(messages), "How many were outlinked?")
    assert view.tables.split("CREATE TABLE ")[2].startswith("outlinked_")
    assert not view.is_whole and "time DATETIME" in view.tables


def test_messages_without_words_have_their_parts_shown():
    log = "".join(f"2024-05-01 09:00:0{n} | {200 + n} | 10.0.0.{n}\n" for n in range(6))
    assert "(time, number INT, ip)" in view_of({"web.log": log}, "How many gave 203?").tables


def test_fields_stand_with_the_messages_that_have_them_and_an_alias_is_not_shown():
    records = ['msg="bin emptied" litres={n}', 'msg="van parked" bay={n}', 'msg="day over"']
    log = "".join(f"ts=2024-05-01T09:00:{n:02}Z level=info {records[n % 3].format(n=n)}\n" for n in range(30))
    tables = view_of({"town.log": log}, "Where did vans park?").tables
    assert "van_parked (time, bay INT);" in tables and "bin_emptied (time, litres INT);" in tables
    assert "msg" not in tables and "ts DATETIME" not in tables


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT SUM(lifted_tonnes) FROM crane_lifted", 60),
        ("SELECT COUNT(*) FROM crane_lifted WHERE crane = 1 OR crane = 7", 2),
        ("SELECT crane_lifted.crane FROM crane_lifted ORDER BY lifted_tonnes DESC LIMIT 1", 2),
        ("SELECT truck FROM truck_failed", [7, 9, 8]),
        ("SELECT (SELECT COUNT(*) FROM crane_lifted) - (SELECT COUNT(*) FROM truck_unloaded)", 1),
        ("SELECT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY lifted_tonnes) FROM crane_lifted", 20),
        ("SELECT exception FROM stack_trace", "ValueError"),
        ("SELECT COUNT(*) FROM truck_failed WHERE truck NOT IN (SELECT truck FROM truck_unloaded)", 1),
        ("SELECT COUNT(*) FROM truck_failed a LEFT JOIN truck_unloaded b ON a.truck = b.truck", 3),
        ("SELECT SUM(failed) FROM truck_failed a JOIN truck_unloaded b ON a.truck = b.truck", 2),
        ("SELECT MAX(seconds_since_previous) FROM yard", 60),
        ("SELECT MAX(seconds_since_previous) FROM crane_lifted", 360),
        ("SELECT crane FROM crane_lifted WHERE seconds_since_previous BETWEEN 100 AND 200", 2),
    ],
)
def test_a_query_of_kinds_runs_on_the_log(query, wanted):
    assert value(YARD, query) == wanted


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        ("SELECT COUNT(*) FROM truck_failed WHERE crane = 1", "These messages have no crane"),
        (
            "SELECT COUNT(*) FROM yard UNION SELECT COUNT(*) FROM truck_failed",
            "without saying which is which",
        ),
        ("SELECT COUNT(*) FROM truck_sold", "no messages of the kind truck_sold"),
        ("SELECT COUNT(*) FROM truck_failed a FULL JOIN truck_unloaded b ON a.truck = b.truck", "LEFT JOIN"),
        ("SELECT MAX(time) FROM yard", 'the question names "truck failed"'),
    ],
)
def test_a_query_that_mixes_up_kinds_gives_no_answer(session, sure, query, fault):
    result = session(YARD, [sure(query)] * 5).ask("When has a truck last failed?")
    assert result.value is None and fault in " ".join(result.reasons)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            "Routine check of the northern loading ramp unit {} passed",
            "Routine check of the northern loading ramp unit {} failed",
        ),
        ("Load {} WEIGHT_OK", "Load {} WEIGHT_WRONG"),
        ("Load {} FAILED", "Load {} OK"),
        ("Load {} fits", "Load {} sticks"),
        ("Lamp {} is dark", "Lamp {} was dark"),
        ("Seal of box {0} is 10.0.0.{0}", "Seal of box {0} is not 10.0.0.{0}"),
        ("Night shift {0} moved /bay/{0}", "Night shift {0} dropped /bay/{0}"),
        ("Nightly sweep has ended: success in {} s", "Nightly sweep has ended: failure in {} s"),
        ("Load {} cleared", "Load {} not cleared"),
    ],
)
def test_opposite_events_are_two_kinds(one, other):
    files = log_of([*map(one.format, range(2, 7)), *map(other.format, range(7, 10))])
    [log] = view_of(files, "?").logs.values()
    assert [value(files, f"SELECT COUNT(*) FROM {kind.name}") for kind in log.shown] == [5, 3]


def test_a_message_that_the_sample_missed_is_not_counted_as_its_opposite():
    lines = (f"2024-05-01 08:00:00 INFO Load {n} {'not ' * (n == 4001)}cleared\n" for n in range(7000))
    assert value({"yard.log": "".join(lines)}, "SELECT COUNT(*) FROM load_cleared") == 6999


def test_a_kind_that_takes_in_a_longer_one_says_so(session, sure):
    result = session(YARD, [sure("SELECT COUNT(*) FROM truck_failed")]).ask("How many trucks failed?")
    assert result.value == 3
    assert result.warnings == ['The query also takes messages such as "Truck 9 failed again after 3 tries".']


def test_records_of_pairs_are_one_kind_whatever_follows_them():
    endings = ["state=sent (fine)", "state=lost (no such quay)", "state=sent (late again)"]
    files = log_of(f"A{n}: box=b{n}, kg={n}, {ending}" for n, ending in enumerate(endings * 2))
    assert value(files, "SELECT COUNT(*) FROM box_kg_state WHERE state = 'lost'") == 2


@pytest.mark.parametrize(("tonnes", "wanted"), [(30, True), (40, False)])
def test_a_count_answers_whether_there_was_any(session, sure, tonnes, wanted):
    reply = sure(f"SELECT COUNT(*) FROM crane_lifted WHERE lifted_tonnes > {tonnes}")
    assert session(YARD, [reply], opening="Yes").ask(f"Was a lift over {tonnes}?").value is wanted


def test_a_kind_keeps_its_negation():
    view = view_of(log_of(f"Can't reach buoy {n}" for n in range(5)), "?")
    assert "CREATE TABLE cant_reach_buoy (time, buoy INT);" in view.tables


def test_a_rare_word_in_a_common_message_is_not_hidden_in_its_kind():
    endings = ["finished"] * 57 + ["failed", "stalled"]
    files = log_of(f"Nightly export {n} {ending}" for n, ending in enumerate(endings))
    assert "'failed', 'finished', 'stalled'" in view_of(files, "How many finished?").tables


def test_a_name_is_one_column_in_messages_that_introduce_it_otherwise():
    names = ("ana", "ben", "eva")
    files = log_of(
        form.format(name)
        for form in ("Locked out driver {} today", "Sent key to {} by post")
        for name in names
    )
    assert value(files, "SELECT COUNT(*) FROM yard WHERE driver = 'ben'") == 2


def test_the_answer_shows_the_query_that_ran_and_cites_the_messages(session, sure):
    result = session(YARD, [sure("SELECT COUNT(*) FROM crane_lifted")]).ask("How many lifts were there?")
    assert result.value == 3 and "FROM yard WHERE message LIKE 'Crane % lifted" in result.code
    assert [each.line for each in result.evidence] == [1, 3, 13]
