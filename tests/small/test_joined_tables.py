"""A folder of tables that declare no keys: which are shown, how they join, and the usual slips."""

import pytest

from tests.small.test_mending import value, view_of

LOANS = {
    "loans.csv": "ticket,lent_to,tool_code,year,fee\n"
    + "".join(
        f"L{n},{n % 4 + 1},{'DR' if n % 3 else 'SW'},{2010 + n // 4},{fee}\n"
        for n, fee in enumerate([30, 90, 20, 70, 60, 10, 80, 40, 50])
    ),
    "members.csv": "number,name,town\n1,Ada,Kiel\n2,Bo,Alby\n3,Cy,Kiel\n4,Di,Alby\n5,Ed,Kiel\n",
    "tools.csv": "code,label\nDR,Drill\nSW,Saw\nLD,Ladder\n",
}
JOINED = "FROM members {} JOIN loans ON loans.lent_to = members.number"


def test_a_column_whose_numbers_alone_fit_is_taken_for_a_key_and_the_user_is_told(session, sure):
    query = f"SELECT SUM(fee) {JOINED.format('')} WHERE name = 'Bo'"
    asking = session(LOANS, [sure(query)])
    result = asking.ask("What fees has Bo paid on loans?")
    assert "-- loans.lent_to = members.number" in asking.model.requests[0].messages[-1]["content"]
    assert result.value == 100
    assert result.warnings == [
        "The query takes loans.lent_to = members.number for granted, though only their numbers fit."
    ]


@pytest.mark.parametrize(
    "column",
    [[1, 2, 3, 1, 2, 3], [1, 2, 3, 4, 5, 6, 7, 8], [1, 1, 2, 3, 4, 5, 6, 7, 9]],
    ids=["uses few of the numbers", "numbers its own rows", "has another number"],
)
def test_other_small_numbers_are_no_key(column):
    files = {
        "orders.csv": "item,quantity\n" + "".join(f"bolt,{n}\n" for n in column),
        "shelves.csv": "number,room\n" + "".join(f"{n},cellar\n" for n in range(1, 9)),
    }
    assert view_of(files, "?").keys == []


def test_a_few_years_are_no_key_to_a_table_that_is_numbered_from_2001():
    files = {
        "races.csv": "course,year\nA,2015\nA,2016\nB,2015\n",
        "crews.csv": "id,crew\n" + "".join(f"{2001 + n},Crew {n}\n" for n in range(30)),
    }
    assert view_of(files, "?").keys == []


def test_a_named_column_of_numbers_brings_the_table_that_they_stand_for():
    assert [each.name for each in view_of(LOANS, "Who was the dearest loan lent to?").shown] == [
        "loans",
        "members",
    ]


@pytest.mark.parametrize(
    "guess", ["SELECT SUM(fee) FROM loans WHERE lent_to = 3", "SELECT SUM(fee) FROM loans JOIN people"]
)
def test_after_a_guess_at_a_table_that_was_not_shown_the_model_is_shown_more(session, sure, guess):
    query = f"SELECT SUM(fee) {JOINED.format('')} WHERE town = 'Alby'"
    asking = session(LOANS, [sure(guess), sure(query)])
    assert asking.ask("What fees do the loans of villagers bring?").value == 210
    prompts = [each.messages[-1]["content"] for each in asking.model.requests]
    narrow, wide = prompts[0], prompts[-1]
    assert "members" not in narrow
    assert "CREATE TABLE members" in wide


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT COUNT(*) FROM loans WHERE tool_code = 'saw'", 3),
        ("SELECT COUNT(*) FROM loans WHERE tool_code != 'Saw'", 6),
        ("SELECT COUNT(*) FROM loans WHERE tool_code NOT LIKE '%Saw%'", 6),
        ("SELECT COUNT(*) FROM loans WHERE tool_code NOT IN ('Saw', 'Ladder')", 6),
        ("SELECT COUNT(*) FROM loans WHERE tool_code = 'LD'", 0),
        ("SELECT SUM(fee) FROM loans WHERE lent_to IN ('Bo', 'Di')", 210),
        (f"SELECT name {JOINED.format('LEFT')} WHERE members.number IS NULL", "Ed"),
        (f"SELECT name {JOINED.format('LEFT')} GROUP BY name HAVING COUNT(*) = 0", "Ed"),
        (f"SELECT name {JOINED.format('')} GROUP BY name HAVING COUNT(*) = 0", "Ed"),
        ("SELECT ticket FROM loans WHERE fee >= ALL (SELECT fee FROM loans)", "L1"),
        ("SELECT COUNT(*) FROM loans WHERE fee > ANY (SELECT fee FROM loans WHERE year = 2010)", 7),
        ("SELECT COUNT(*) FROM loans WHERE fee < ALL (SELECT fee FROM loans WHERE year = 2010)", 1),
        ("SELECT MAX(fee) FROM loans ORDER BY year DESC LIMIT 1", 50),
        ("SELECT MAX(fee) FROM loans ORDER BY fee LIMIT 1", 90),
        ("SELECT SUM(fee) FROM loans ORDER BY fee DESC LIMIT 2", 170),
        ("SELECT SUM(fee) FROM loans ORDER BY year LIMIT 1", 450),
    ],
)
def test_a_slip_with_one_meaning_is_mended(query, wanted):
    assert value(LOANS, query) == wanted


CREW = {"crew.csv": "name,sex,age,home\nAda,F,30,AUS\nBo,M,40,AUT\nCy,F,50,AUS\nDi,F,20,AUT\n"}


def test_a_word_stands_for_the_code_that_it_starts_with(session, sure):
    query = "SELECT COUNT(*) FROM crew WHERE sex = '{}' AND age > 25"
    question = "How many female members are over 25?"
    spelled = session(CREW, [sure(query.format("female"))]).ask(question)
    assert spelled.value == 2
    assert spelled.warnings == ['No cell of "sex" fits "female", so the query used "F".']
    coded = session(CREW, [sure(query.format("F"))]).ask(question)
    assert (coded.value, coded.warnings) == (2, [])


def test_a_wider_view_keeps_the_values_of_the_main_table(session, sure):
    files = CREW | {"trips.csv": "name,port\nAda,Kiel\nAda,Alby\nBo,Kiel\n"}
    asking = session(files, ["SELECT x FROM y JOIN z", sure("SELECT MAX(age) FROM crew")])
    asking.ask("What is the top age of the crew?")
    wide = asking.model.requests[-1].messages[-1]["content"]
    assert "CREATE TABLE trips" in wide
    assert "'F', 'M'" in wide


@pytest.mark.parametrize("condition", ["sex = 'woman'", "home = 'Austria'"])
def test_a_word_that_codes_lack_is_no_count_of_0(session, condition):
    result = session(CREW, [f"SELECT COUNT(*) FROM crew WHERE {condition}"] * 9).ask("How many are there?")
    assert result.decision != "allow"
