"""A folder of tables that declare no keys: which are shown, how they join, and the usual slips."""

import pytest

from rlm.testing import Reply
from tests.small.files import SHOP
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
        ("SELECT SUM(fee) AS Total FROM loans ORDER BY total LIMIT 2", 450),
        ("SELECT MAX(fee) FROM loans ORDER BY year FETCH FIRST 2 ROWS ONLY", 90),
        ("SELECT COUNT(*) FROM loans WHERE fee > ALL (SELECT fee FROM loans WHERE fee > 500)", 9),
        ("SELECT COUNT(*) FROM loans WHERE tool_code LIKE '%a%'", 3),
        ("SELECT COUNT(*) FROM loans WHERE lent_to LIKE '%i%'", 2),
        (f"SELECT name {JOINED.format('')} GROUP BY lent_to HAVING COUNT(*) = 0", []),
    ],
)
def test_a_slip_with_one_meaning_is_mended(query, wanted):
    assert value(LOANS, query) == wanted


CREW = {"crew.csv": "name,sex,age,home\nAda,F,30,AUS\nBo,M,40,AUT\nCy,F,50,AUS\nDi,F,20,AUT\n"}


def test_a_letter_that_starts_a_word_of_the_question_is_not_doubted(session, sure):
    query = "SELECT COUNT(*) FROM crew WHERE sex = 'F' AND age > 25"
    result = session(CREW, [sure(query)]).ask("How many female members are over 25?")
    assert (result.value, result.warnings) == (2, [])


def test_letters_are_shown_beside_other_tables_too():
    files = CREW | {"trips.csv": "name,port\nAda,Kiel\nAda,Alby\nBo,Kiel\n"}
    assert "'F', 'M'" in view_of(files, "How many trips to the port of Kiel had women as crew?").tables


def test_a_wider_view_keeps_the_values_of_the_main_table(session, sure):
    files = CREW | {"trips.csv": "name,port\nAda,Kiel\nAda,Alby\nBo,Kiel\n"}
    asking = session(files, ["SELECT x FROM y JOIN z", sure("SELECT MAX(age) FROM crew")])
    asking.ask("What is the top age of the crew?")
    wide = asking.model.requests[-1].messages[-1]["content"]
    assert "CREATE TABLE trips" in wide
    assert "'AUS', 'AUT'" in wide


@pytest.mark.parametrize("condition", ["sex = 'woman'", "home = 'Austria'"])
def test_a_word_that_codes_lack_is_no_count_of_0(session, condition):
    result = session(CREW, [f"SELECT COUNT(*) FROM crew WHERE {condition}"] * 9).ask("How many are there?")
    assert result.decision != "allow"


def test_a_limit_that_was_applied_before_the_aggregate_is_told(session, sure):
    result = session(LOANS, [sure("SELECT MAX(fee) FROM loans ORDER BY year DESC LIMIT 1")]).ask("Last fee?")
    assert result.warnings == ["MAX(fee) was taken only of the rows that the query ranks first."]


def test_no_table_is_joined_in_over_a_guessed_key():
    with pytest.raises(ValueError, match="without its table"):
        value(LOANS, "SELECT SUM(fee) FROM loans WHERE name = 'Bo'", "Fees of the loans of the member Bo?")


def test_a_table_that_only_a_join_condition_names_is_joined():
    files = {**SHOP, "returns.csv": "order_id,reason\n3,broken\n"}
    query = "SELECT name FROM buyers JOIN returns ON returns.order_id = orders.id"
    assert value(files, query, "Which buyers have returns of orders?") == "Ruiz"


def test_a_table_that_is_joined_twice_under_one_name_is_joined_once():
    query = (
        "SELECT name FROM buyers JOIN orders ON orders.amount > 20 JOIN buyers ON orders.buyer_id = buyers.id"
    )
    assert value(SHOP, query, "Which buyers have orders over 20?") == "Holm"


def test_names_that_each_have_one_row_are_ranked_by_the_rows_that_refer_to_them(session, sure):
    chat = session(SHOP, [sure("SELECT name FROM buyers ORDER BY COUNT(*) DESC LIMIT 1")])
    result = chat.ask("Which of the buyers has most orders?")
    assert result.value == "Holm" and "rows of orders were counted" in result.warnings[0]


SALES = {"sales.csv": "town,item,kg\nKiel,tea,1\nKiel,jam,9\nAlby,tea,2\nAlby,tea,3\nOslo,jam,8\n"}


@pytest.mark.parametrize(
    "rest",
    [
        "item IN ('tea', 'jam')",
        "item = 'tea' AND item = 'jam'",
        "item = 'tea' OR item = 'jam' GROUP BY town HAVING COUNT(*) = 2",
        "kg > 5 AND kg < 4",
    ],
)
def test_two_conditions_are_met_by_different_rows_where_both_are_asked_for(session, sure, rest):
    chat = session(SALES, [sure(f"SELECT town FROM sales WHERE {rest}")])
    chat.model.wants = "INTERSECT"
    result = chat.ask("Where did both sell?")
    assert result.value == "Kiel" and "two rows" in result.warnings[0]


def test_one_of_two_conditions_is_enough_otherwise(session, sure):
    chat = session(SALES, [sure("SELECT DISTINCT town FROM sales WHERE item IN ('tea', 'jam')")])
    assert chat.ask("Where did either sell?").value == ["Kiel", "Alby", "Oslo"]


@pytest.mark.parametrize(("counted", "count"), [("towns", None), ("town visits", 5)])
def test_a_count_of_rows_is_held_back_where_a_column_with_repeats_is_counted(session, counted, count):
    result = session(SALES, ["SELECT COUNT(*) FROM sales", counted, *["SELECT COUNT(*) FROM sales"] * 4]).ask(
        f"How many {counted}?"
    )
    assert result.value == count and (count or '3 different values of "town"' in result.reasons[-1])


def test_a_table_in_two_parts_is_not_joined_once(session):
    files = {"teams.csv": "id,name\n1,Kiel\n2,Alby\n", "games.csv": "home_id,away_id\n1,2\n2,1\n"}
    query = "SELECT COUNT(*) FROM teams JOIN games ON home_id = teams.id JOIN teams ON away_id = teams.id"
    assert session(files, [query]).ask("How many games had the teams?").answer is None


def test_names_that_occur_twice_are_not_sought_among_their_partners(session):
    query = "SELECT name FROM buyers GROUP BY name HAVING COUNT(*) > 1 ORDER BY COUNT(*) DESC LIMIT 1"
    assert session(SHOP, [query]).ask("Which of the buyers of orders is listed twice?").answer is None


def test_a_name_agrees_with_its_whole_row(session):
    name, row = (f"SELECT {each} FROM buyers WHERE town = 'Vigo'" for each in ("name", "*"))
    assert session(SHOP, [name, Reply(row, others=(row, row, name))]).ask("Who is in Vigo?").value == "Ruiz"


def test_a_word_that_names_a_column_in_use_is_not_missed_as_a_cell(session, sure):
    files = {"heads.csv": "office,born_state\nState,Utah\nTrade,Ohio\n"}
    chat = session(files, [sure("SELECT office FROM heads WHERE born_state = 'Ohio'")])
    assert chat.ask("Whose head was born in the state of Ohio?").warnings == []
