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


def ask(session, replies, question=WHO, kind="name"):
    return session(TOWER, ["lookup", *replies], kind).ask(question)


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


SCATTERED = [
    "the engineer Ida Marsh",
    "Ida Marsh and paid",
    "designed by the engineer Ida Marsh",
    "Tom Berg",
    "Gulls",
]


def test_the_marked_words_that_most_readings_hold_stand_with_a_warning(session, marks):
    marks("Ida Marsh", 0.6)
    result = ask(session, SCATTERED)
    assert (result.value, [each.line for each in result.evidence]) == ("Ida Marsh", [1])
    assert result.warnings == [
        "3 of 5 readings have these words, but differ in others. "
        'One says: "designed by the engineer Ida Marsh"'
    ]


@pytest.mark.parametrize(
    ("mark", "kind"), [("Tom Berg", "name"), ("Ida Marsh", "table"), ("Ida Marsh", "list")]
)
def test_they_do_not_if_few_hold_them_or_several_things_are_asked(session, marks, mark, kind):
    marks(mark, 0.9)
    assert ask(session, SCATTERED, kind=kind).decision != "allow"


@pytest.mark.parametrize(("probability", "is_held"), [(0.9, True), (0.5, False)])
def test_a_sure_mark_on_other_words_holds_unsure_readings_back(session, marks, probability, is_held):
    marks("Ida Marsh", probability)
    result = ask(session, ["Tom Berg"] * 5)
    assert ('A second model reads "Ida Marsh" as the answer.' in result.reasons) == is_held
    assert result.value == (None if is_held else "Tom Berg")


def test_a_mark_cuts_nothing_from_readings_that_agree(session, marks):
    marks("Mondays", 0.9)
    replies = [
        Reply("Mondays, unless it storms", probability=0.4),
        *["Mondays, unless it storms"] * 3,
        "Mondays",
    ]
    assert ask(session, replies, "When does the tower open?").value == "Mondays, unless it storms"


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
