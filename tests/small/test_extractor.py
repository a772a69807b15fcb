"""What a second opinion does to a reading. A stand-in marks the words: this is plumbing, not accuracy."""

import pytest

from rlm.testing import Reply

TOWER = {
    "tower.md": "The tower was designed by the engineer Ida Marsh and paid for by Tom Berg.\n\n"
    "It opens on Mondays, unless it storms. Gulls, terns and skuas nest there.\n"
}
WHO = "Who designed the tower?"


@pytest.fixture
def marks(monkeypatch):
    def mark(text, probability):
        class Marking:
            def extract(self, question, passage):
                return (text, probability) if text in passage else ("", 0.0)

        monkeypatch.setattr("rlm.small.reading.extractor.encoder", lambda repo, notify: Marking())

    return mark


def ask(session, replies, question=WHO):
    return session(TOWER, ["lookup", *replies]).ask(question)


def test_a_reading_that_the_extractor_marks_too_needs_no_samples(session, marks):
    marks("Ida Marsh", 0.6)
    result = ask(session, [Reply("Ida Marsh", probability=0.2)])
    assert (result.value, result.decision, result.warnings) == ("Ida Marsh", "allow", [])


def test_a_faint_mark_confirms_nothing(session, marks):
    marks("Ida Marsh", 0.2)
    assert (
        ask(session, [Reply("Ida Marsh", probability=0.3), *["Ida Marsh", "Tom Berg"] * 2]).decision
        != "allow"
    )


def test_a_sure_mark_elsewhere_holds_back_four_of_five_and_warns_of_five(session, marks, sure):
    marks("Ida Marsh", 0.9)
    assert ask(session, [sure("Tom Berg"), *["Tom Berg"] * 3, "Ida Marsh"]).decision != "allow"
    result = ask(session, [sure("Tom Berg"), *["Tom Berg"] * 4])
    assert result.value == "Tom Berg"
    assert result.warnings == ['A second model takes "Ida Marsh" for the answer.']


def test_readings_that_differ_only_around_the_mark_agree_on_the_briefest(session, marks):
    marks("Ida Marsh", 0.6)
    replies = ["the engineer Ida Marsh", "Ida Marsh and paid", "Ida Marsh designed the tower."]
    assert ask(session, [*replies, "Ida Marsh", "Tom Berg"]).value == "Ida Marsh"


def test_a_condition_that_most_readings_give_is_kept(session, marks):
    marks("Mondays", 0.9)
    replies = ["Mondays, unless it storms"] * 4 + ["Mondays"]
    assert ask(session, replies, "When does the tower open?").value == "Mondays, unless it storms"


def test_a_small_word_that_most_readings_give_is_kept(session, marks):
    marks("it storms", 0.9)
    assert (
        ask(session, ["unless it storms"] * 4 + ["it storms"], "When is it open?").value == "unless it storms"
    )


def test_an_unlikely_reading_is_sampled_though_it_is_marked(session, marks):
    marks("Gulls", 0.6)
    replies = [Reply("Gulls", probability=0.1), *["Gulls, terns and skuas"] * 4]
    assert ask(session, replies, "What nests there?").value == "Gulls, terns and skuas"


def test_a_mark_is_no_answer_by_itself(session, marks, sure):
    marks("Ida Marsh", 0.99)
    assert ask(session, [sure("not stated")]).value is None


def test_a_copy_with_a_comma_added_is_given_as_the_text_has_it(session, sure):
    result = ask(session, [sure("Gulls, terns, and skuas")], "What nests on the tower?")
    assert result.value == "Gulls, terns and skuas"
