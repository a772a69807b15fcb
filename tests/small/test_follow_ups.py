"""A short question takes its subject from the questions before it."""

from rlm.testing import Reply
from tests.small.files import RUNS

FILES = {"runs.csv": RUNS}
LAPS = "SELECT SUM(laps) FROM runs WHERE driver = 'Tom Berg'"


def last_turns(chat, count):
    return [each["content"] for each in chat.model.requests[-1].messages[-count:]]


def test_after_not_found_the_model_sees_that_question_and_no_older_one(session, sure):
    chat = session(FILES, [sure(LAPS), sure("NONE"), sure("NONE")])
    for question in ("How many laps did Tom Berg drive?", "How much fuel did Li Wen need?", "and Ana?"):
        chat.ask(question)
    before, reply, _ = last_turns(chat, 3)
    assert before.endswith("How much fuel did Li Wen need?") and reply == "NONE"


def test_a_held_back_question_gives_its_words_but_no_query(session, sure):
    split = [LAPS, Reply("SELECT 1 FROM runs", others=("?", "?", "?")), "not stated"]
    chat = session(FILES, [*split, sure("SELECT laps FROM runs WHERE driver = 'Li Wen'")])
    assert chat.ask("How many laps did Tom Berg drive?").answer is None
    assert chat.ask("and Li Wen?").value == 7
    example, case = last_turns(chat, 2)
    assert example != LAPS and "Asked before: How many laps did Tom Berg drive?" in case


def test_the_subject_lasts_through_several_follow_ups(session, sure):
    queries = [LAPS, f"{LAPS} AND year(day) = 2024", f"{LAPS} AND year(day) = 2025"]
    chat = session(FILES, [sure(query) for query in queries])
    results = [chat.ask(each) for each in ("How many laps did Tom Berg drive?", "in 2024?", "and 2025?")]
    assert [(each.value, each.warnings) for each in results] == [(6, []), (4, []), (2, [])]


def test_a_picked_reading_keeps_its_warnings(session):
    misspelt = "SELECT SUM(laps) FROM runs WHERE driver = 'Tom Bergh'"
    chat = session(FILES, [misspelt, Reply("?", others=("?", "?", "?")), "not stated"])
    chat.ask("How many laps did Tom Bergh drive?")
    picked = chat.choose(1)
    assert picked.value == 6 and "Tom Bergh" in picked.warnings[0]


def test_a_follow_up_is_a_yes_or_no_question_only_together_with_the_one_before_it(session, sure):
    events = []
    chat = session(FILES, [sure(LAPS)], on_event=events.append)
    chat.ask("How many laps did Tom Berg drive?")
    chat.ask("and in March?")
    *_, kind, _ = [event for event in events if event.type == "model_call"]
    assert '"How many laps did Tom Berg drive? and in March?"' in kind.messages[-1]["content"]
