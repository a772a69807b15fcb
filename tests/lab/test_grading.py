import pytest

from rlm.lab.grading import Expected, grade, matches
from rlm.records import Result

QUESTION = "Which river had the most samples in 2019?"


def outcome(true, given, tolerance=0):
    result = Result(answer=str(given), value=given, status="answered", decision="allow")
    return grade(Expected(question=QUESTION, answer=true, tolerance=tolerance), result)


@pytest.mark.parametrize(
    ("true", "given"),
    [
        (595, 595),
        (595, 595.0),
        (595, [595]),
        (595, {"count": 595}),
        (595, "There are 595 in disk2.log [1]."),
        (0, 0),
        (0.3, 0.1 + 0.2),
        (13_000_000, "$13,000,000."),
        (13_000_000, "13 million"),
        (39_669, "$39,669 million"),
        (-594, "−$594"),
        ("Avon", " avon. "),
        ("Avon", ["Avon"]),
        ("Avon", "The river with the most samples in 2019 was the Avon [2]."),
        ("2.28.0", "It was 2.28.0."),
        (["Avon", "Little Avon"], ["little avon", "Avon"]),
        (["1.1", "1.10"], "1.10 and 1.1"),
        ([1, 2], [2, 1]),
        ([0.3, 2], [2, 0.1 + 0.2]),
        ("Avon", [{"name": "Avon"}]),
    ],
)
def test_right(true, given):
    assert outcome(true, given) == "right"


@pytest.mark.parametrize(
    ("true", "given"),
    [
        (595, 596),
        (595, "595 or 600"),
        (595, "595 of 2,000"),
        (595, [595, 3]),
        (595, "-595"),
        (595, "1,595"),
        (595, "595.5"),
        (595, "many"),
        (595, 10**400),
        (1, True),
        (2, "db-2"),
        (10**12, 10**12 + 1),
        ("Avon", "Avon or Wye"),
        ("Avon", "Avonmouth"),
        ("Avon", "It was not the Avon"),
        ("Avon", ["Avon", 12]),
        ("2.28", "2.28.0"),
        ("1.10", 1.1),
        (["Avon", "Wye"], ["Avon"]),
        (["Avon", "Wye"], ["Avon", "Wye", "Tamar"]),
        (["Avon", "Wye"], "Avon, Wye, Tamar"),
        (["B", "C"], ["A", "B", "C"]),
        ([2017, 2018], [2017, 2018, 2019]),
        (["Avon", "Little Avon"], ["Little Avon"]),
        ("FR", "FR, IT, US"),
        ("B", "A or B"),
        ("B", "B+"),
        ("5%", "-5%"),
        ([10, 20], [-10, 20]),
        (500, "–500"),
        (4, "not 4"),
        (None, 0),
        (None, "not found"),
    ],
)
def test_wrong(true, given):
    assert outcome(true, given) == "wrong"


def test_naming_every_choice_of_the_question_is_wrong():
    expected = Expected(question="Which is longer, the Avon or the Wye?", answer="Wye")
    results = [
        Result(answer=text, status="answered", decision="allow") for text in ("The Wye.", "Avon or Wye")
    ]
    assert [grade(expected, result) for result in results] == ["right", "wrong"]


def test_tolerance_is_absolute_and_inclusive():
    assert [outcome(156, given, 16) for given in (139, 140, 172, 173)] == ["wrong", "right", "right", "wrong"]


@pytest.mark.parametrize(
    ("true", "status", "decision", "expected"),
    [
        (None, "not_found", "allow", "right"),
        (None, "not_found", "deny", "declined"),
        (None, "stuck", "deny", "declined"),
        (5, "not_found", "allow", "wrong"),
        (5, "answered", "revise", "declined"),
    ],
)
def test_without_an_answer(true, status, decision, expected):
    result = Result(status=status, decision=decision, draft="5")
    assert grade(Expected(question=QUESTION, answer=true), result) == expected


def test_another_scale_than_the_tasks_is_wrong():
    expected = Expected(question=QUESTION, answer=4, scale="million")
    assert [matches(expected, given) for given in ("4 million", "4 billion")] == [True, False]
