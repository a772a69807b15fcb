"""What a small model is shown of a log with many kinds of message, and how its queries are mended."""

import json

import pytest

from rlm.small.query.doubts import doubts_about
from rlm.small.query.mend import mended
from tests.small.test_mending import value, view_of

GUESTS = ["anna", "ben", "carl", "dora"]
MESSAGES = [
    *(f"key given to guest {guest} at desk" for guest in GUESTS * 3),
    *(f"key lost by {guest} in room {n}" for n, guest in enumerate(GUESTS[:3] * 2)),
    *(f"lift stopped on floor {n}" for n in range(5)),
    "boiler came up with firmware 4.2.1",
]
HOTEL = {"hotel.log": "".join(f"2024-05-01 10:00:{n:02} INFO {each}\n" for n, each in enumerate(MESSAGES))}


def mend(query, question="?"):
    return mended(query, view_of(HOTEL, question))


def test_a_structured_log_shows_each_message_with_its_own_fields():
    entries = [{"msg": "box packed", "kg": n} for n in range(4)] + [{"msg": "van left", "van": "v1"}] * 3
    lines = [f"ts=2024-05-01T10:00:0{n}Z level=info " for n in range(7)]
    pairs = [" ".join(f"{key}={json.dumps(each)}" for key, each in entry.items()) for entry in entries]
    view = view_of(
        {"a.log": "".join(f"{a}{b}\n" for a, b in zip(lines, pairs, strict=True))}, "Which van left?"
    )
    assert view.tables.endswith("-- 3 van left {van}\n-- 4 box packed {kg}")
    assert "msg" not in view.tables and " ts " not in view.tables and not view.found


def test_a_long_message_keeps_its_columns_and_the_words_of_the_question():
    filler = "the nightly job went through all of its steps in the usual order and then"
    text = "".join(
        f"2024-05-01 10:00:0{n} INFO {filler} at long last it purged all of {n} rows\n" for n in range(5)
    )
    line = view_of({"a.log": text}, "What was purged?").tables.splitlines()[-1]
    assert line == f"-- 5 {filler} ... purged {{rows}}"


def test_a_word_within_some_path_is_not_pointed_at():
    text = "".join(f"2024-05-01 10:00:0{n} INFO read /srv/tape{n}/anna\n" for n in range(5))
    assert not view_of({"a.log": text}, "how many tapes were read?").found
    assert view_of({"a.log": text}, "how many reads for anna?").found == "-- 'anna' is part of read"


def test_a_column_that_the_picked_messages_lack_is_a_fault_and_no_zero():
    with pytest.raises(ValueError, match='picks have no "floor"'):
        mend("SELECT COUNT(DISTINCT floor) FROM hotel WHERE message LIKE '%key lost%'")
    assert value(HOTEL, "SELECT COUNT(*) FROM hotel WHERE message LIKE '%key%' AND floor IS NULL") == 18


def test_entries_without_the_selected_column_are_left_out():
    assert value(HOTEL, "SELECT firmware FROM hotel") == "4.2.1"
    assert value(HOTEL, "SELECT room FROM hotel WHERE message LIKE '%key%' ORDER BY time LIMIT 1") == 0


def test_a_pattern_with_the_words_of_one_kind_in_another_order_picks_that_kind():
    query = "SELECT COUNT(*) FROM hotel WHERE message LIKE '%lost keys%'"
    assert value(HOTEL, query) == 6
    assert mend(query).assumptions == ['No message fits "%lost keys%", so the query used "%key%lost%".']


@pytest.mark.parametrize(("guest", "count"), [("ben", 2), ("dora", 0)])
def test_a_named_value_may_stand_anywhere_in_the_message(guest, count):
    query, question = f"SELECT COUNT(*) FROM hotel WHERE message LIKE '%{guest} key lost%'", f"Did {guest}?"
    assert value(HOTEL, query, question) == count
    assert not mend(query, question).unmatched


@pytest.mark.parametrize(
    ("name", "question", "is_ruled_out"),
    [
        ("DiskFullError", "Any DiskFullError?", True),
        ("DiskFullError", "Did the disk fill up?", False),
        ("flooded", "Was the cellar flooded?", False),
    ],
)
def test_only_a_name_from_code_that_the_question_spells_is_surely_absent(name, question, is_ruled_out):
    query = mend(f"SELECT COUNT(*) FROM hotel WHERE message LIKE '%{name}%'", question)
    assert query.unmatched and bool(query.ruled_out) == is_ruled_out


def test_a_count_over_several_kinds_of_message_is_doubted():
    view = view_of(HOTEL, "How many keys were lost?")
    wide, narrow = (
        mend(f"SELECT COUNT(*) FROM hotel WHERE message LIKE '%{each}%'") for each in ("key", "key l")
    )
    [doubt] = doubts_about(wide, view)
    assert "key given to guest" in doubt and "key lost by" in doubt
    assert not doubts_about(narrow, view)


def count_of(pattern):
    return f"SELECT COUNT(*) FROM hotel WHERE message LIKE '%{pattern}%'"


def test_three_of_five_queries_are_too_few_for_a_yes_against_a_no(session):
    yes, no = (count_of("lost").replace("COUNT(*)", f"COUNT(*) > {least}") for least in (0, 9))
    result = session(HOTEL, [yes, yes, yes, no, no], kind="yes or no").ask("Did a key go missing?")
    assert result.decision != "allow" and [each.value for each in result.alternatives] == [True, False]


@pytest.mark.parametrize(("kind", "is_held"), [("name", True), ("number", False)])
def test_only_a_query_for_a_name_is_kept_from_starting_with_a_count(session, sure, kind, is_held):
    opened = session(HOTEL, [sure("SELECT firmware FROM hotel")], kind=kind)
    assert opened.ask("What firmware has the boiler?").value == "4.2.1"
    assert bool(opened.model.requests[-1].grammar) == is_held


def test_a_word_of_the_messages_in_another_column_is_a_slip_and_no_zero():
    assert not mend("SELECT COUNT(*) FROM hotel WHERE level = 'desk'").ruled_out
    assert mend("SELECT COUNT(*) FROM hotel WHERE level = 'FATAL'").ruled_out


def log_of(messages):
    return {"app.log": "".join(f"2024-05-01 10:00:00 INFO {each}\n" for each in messages)}


NAMES = ["ann", "anna", "joanna", "bo"]


@pytest.mark.parametrize(
    ("messages", "pattern", "count"),
    [
        ([f"login has failed for {name}" for name in NAMES * 3], "ann login has failed", 3),
        (
            [f"user {n} logged in" for n in NAMES] + [f"user {n} logged out" for n in NAMES[1:]],
            "ann logged out",
            0,
        ),
        (
            [f"money went from {name}1 to ann" for name in NAMES] + ["money went from bo1 to anna1"],
            "to bo1",
            0,
        ),
        ([f"backup finished in {n} s" for n in range(4)], "backup not finished", 0),
    ],
)
def test_a_mended_pattern_keeps_its_meaning(messages, pattern, count):
    query = f"SELECT COUNT(*) FROM app WHERE message LIKE '%{pattern}%'"
    assert value(log_of(messages), query, f"How often: {pattern}?") == count


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("EXISTS (SELECT 1 FROM hotel b WHERE b.message LIKE '%lift%' AND b.floor = a.room)", 5),
        ("(room = 1 OR floor = 1)", 1),
    ],
)
def test_another_kinds_column_may_stand_in_a_subquery_or_an_alternative(condition, count):
    assert (
        value(HOTEL, f"SELECT COUNT(*) FROM hotel a WHERE message LIKE '%key lost%' AND {condition}") == count
    )


def test_a_key_that_also_stands_in_sentences_is_one_column():
    files = log_of(text.format(n) for text in ("request done user=u{}", "bye user u{}") for n in range(6))
    assert view_of(files, "How many entries has u1?").found == "-- 'u1' is in user_name"
    assert value(files, "SELECT COUNT(*) FROM app WHERE user = 'u1'") == 2


def test_a_key_named_like_a_column_of_every_log_is_shown_under_a_name_that_works():
    files = log_of(f"parsed file line={n}" for n in range(6))
    assert "line={parsed_line}" in view_of(files, "?").tables
    assert value(files, "SELECT MAX(parsed_line) FROM app") == 5


def test_a_long_log_shows_kinds_that_alternate_and_trusts_a_column_that_its_sample_lacks():
    messages = [f"query took {n} ms" if n % 2 else f"beat {n} ok" for n in range(6100)]
    files = log_of([*messages, *(f"exit with code {n}" for n in range(20))])
    view = view_of(files, "?")
    assert "query took {took_ms} ms" in view.tables and "beat {beat_ok} ok" in view.tables
    assert mended("SELECT MAX(code) FROM app WHERE message LIKE '%query%'", view).lacking == ["code"]
