import pytest

from rlm.testing import Reply

SALES = {
    "sales.csv": (
        "day,shop,item,amount\n"
        "2023-03-04,Alby,tea,30\n"
        "2023-06-11,Kiel,tea,50\n"
        "2024-03-02,Alby,jam,20\n"
        "2024-06-20,Kiel,tea,30\n"
        "2024-06-21,Oslo,jam,50\n"
    )
}
SHOPS = "alby: What did alby take?\nkiel: What did kiel take?"
YEARS = "2023: What did we take in 2023?\n2024: What did we take in 2024?"


def total(condition):
    return Reply(f"SELECT SUM(amount) FROM sales WHERE {condition}", probability=0.9)


ALBY, KIEL, OSLO = (total(f"shop = '{shop}'") for shop in ("Alby", "Kiel", "Oslo"))
IN_2023, IN_2024 = (total(f"year(day) = {year}") for year in (2023, 2024))


@pytest.fixture
def compare(session):
    def ask(question, wanted, direction, replies, **options):
        opened = session(SALES, replies, "name" if wanted == "either" else "number")
        opened.model.compares, opened.model.direction = wanted, direction
        return opened.ask(question, **options)

    return ask


@pytest.mark.parametrize(
    ("question", "wanted", "direction", "value"),
    [
        ("How much less did alby take than kiel?", "difference", "lower", 30),
        ("What is the gap between alby and kiel?", "difference", "neither", 30),
        ("How many percent less did alby take than kiel?", "percent difference", "lower", 37.5),
        ("alby vs kiel, who took more?", "either", "higher", "Kiel"),
        ("alby vs kiel, who took less?", "either", "lower", "Alby"),
    ],
)
def test_each_side_is_queried_and_the_engine_compares(compare, question, wanted, direction, value):
    result = compare(question, wanted, direction, [SHOPS, ALBY, KIEL])
    assert (result.value, type(result.value) is bool, result.warnings) == (value, type(value) is bool, [])
    assert "(50)" in result.method and "(80)" in result.method
    assert sorted(each.line for each in result.evidence) == [2, 3, 4, 5]


@pytest.mark.parametrize(
    ("question", "wanted", "direction", "value"),
    [
        ("How did the takings change from 2023 to 2024?", "change", "neither", 20),
        ("takings, 2024 vs 2023, in percent", "percent change", "neither", 25),
        ("By what percent did the takings of 2024 rise over 2023?", "percent change", "higher", 25),
    ],
)
def test_a_change_runs_from_the_earlier_time_to_the_later(compare, question, wanted, direction, value):
    result = compare(question, wanted, direction, [YEARS, IN_2023, IN_2024])
    assert (result.value, result.warnings) == (value, [])


def test_months_are_put_in_order_in_other_languages_too(compare):
    sides = "Juni: Umsatz im Juni?\nMärz: Umsatz im März?"
    replies = [sides, total("month(day) = 6"), total("month(day) = 3")]
    result = compare("Umsatz im Juni gegenüber März, in Prozent?", "percent change", "neither", replies)
    assert result.value == 160


def test_the_highest_of_three(compare):
    replies = [f"{SHOPS}\noslo: What did oslo take?", ALBY, KIEL, OSLO]
    assert compare("Of alby, kiel and oslo, who took most?", "either", "higher", replies).value == "Kiel"


def test_a_ratio_follows_the_order_of_the_question(compare):
    replies = ["kiel: What did kiel take?\nalby: What did alby take?", KIEL, ALBY]
    result = compare("kiel took how many times what alby took?", "ratio", "neither", replies)
    assert (result.value, result.warnings) == (1.6, [])


def test_it_rounds_as_asked(compare):
    replies = [f"{SHOPS}\ndecimals: 1", ALBY, KIEL]
    result = compare("ratio of alby to kiel, 1 dp", "ratio", "neither", replies)
    assert result.value == 0.6
    assert result.warnings == ["This is alby (50) divided by kiel (80), not the other way round."]


def test_a_false_premise_is_held_back_with_both_figures(compare):
    result = compare("How much more did alby take than kiel?", "difference", "higher", [SHOPS, ALBY, KIEL])
    assert (result.value, result.reasons) == (None, ["alby (50) is not higher than kiel (80)."])


def test_a_tie_is_held_back(compare):
    replies = ["alby: What did alby take?\noslo: What did oslo take?", ALBY, OSLO]
    result = compare("Who took more, alby or oslo?", "either", "higher", replies)
    assert (result.value, result.reasons) == (None, ["There is a tie: Alby (50), Oslo (50)."])


def test_a_line_after_the_two_sides_is_passed_over(compare):
    replies = [f"{YEARS}\npercent: What is the change?", IN_2023, IN_2024]
    assert compare("takings, 2023 to 2024, in percent", "percent change", "neither", replies).value == 25


@pytest.mark.parametrize(
    ("question", "wanted", "direction", "replies"),
    [
        ("What is the gap between alby and kiel in 2024?", "difference", "neither", [SHOPS]),
        ("What is the gap between alby and kiel for tea?", "difference", "neither", [SHOPS]),
        ("What is the gap between alby and kiel?", "difference", "neither", ["none"]),
        ("What is the gap between alby and kiel?", "difference", "neither", [SHOPS, ALBY, ALBY]),
        (
            "What is the gap between alby and kiel?",
            "difference",
            "neither",
            [SHOPS, ALBY, Reply("SELECT MAX(amount) FROM sales WHERE shop = 'Kiel'", probability=0.9)],
        ),
        ("Next to kiel, alby took how many percent less?", "percent difference", "lower", [SHOPS]),
        ("gap between alby and kiel in 2024", "difference", "neither", [SHOPS.replace("?", " in 2024?", 1)]),
        ("gap between alby and kiel in June", "difference", "neither", [SHOPS]),
        ("How much less did alby take than kiel?", "difference", "unsure", [SHOPS, ALBY, KIEL]),
        (
            "What is the gap between alby and kiel?",
            "difference",
            "neither",
            [SHOPS, ALBY, total("shop = 'Kiel' AND amount > 1")],
        ),
        ("Which shop took the most money?", "either", "higher", [SHOPS]),
        ("kiel took how many times what alby took?", "ratio", "neither", [SHOPS]),
        ("alby vs kiel, who is better?", "either", "neither", [SHOPS, ALBY, KIEL]),
    ],
)
def test_a_comparison_that_does_not_fit_the_question_gives_way_to_one_query(
    compare, question, wanted, direction, replies
):
    own = "SELECT item FROM sales WHERE rowid = 1" if wanted == "either" else "SELECT MIN(amount) FROM sales"
    result = compare(question, wanted, direction, [*replies, *[own] * 5])
    assert (result.value, result.method) == ("tea" if wanted == "either" else 20, own)


def test_no_items_are_labelled_for_a_side(session):
    labelling = Reply("SELECT COUNT(*) FROM sales WHERE LABEL(item, 'hot', 'cold') = 'hot'", probability=0.9)
    sides = "hot: How many items are hot?\ncold: How many items are cold?"
    opened = session(SALES, [sides, *[labelling] * 5, Reply("NONE", probability=0.9)], "number")
    opened.model.compares = "difference"
    assert opened.ask("How many more items are hot than cold?").status == "not_found"


def test_a_follow_up_is_shown_the_comparison_as_one_query(session):
    again = "SELECT SUM(amount) FROM sales WHERE shop = 'Oslo'"
    opened = session(SALES, [SHOPS, ALBY, KIEL, Reply(again, probability=0.9)], "number")
    opened.model.compares = "difference"
    opened.model.direction = "lower"
    opened.ask("How much less did alby take than kiel?")
    assert opened.ask("and oslo?").value == 50
    assert opened.model.requests[-1].messages[-2]["content"] == f"SELECT ({KIEL.text}) - ({ALBY.text})"


def test_a_name_from_the_model_stays_text(compare):
    sides = "alby {0}'): What did alby take?\nkiel {names}: What did kiel take?"
    result = compare("What is the gap between alby and kiel?", "difference", "neither", [sides, ALBY, KIEL])
    assert result.value == 30


def test_a_ranking_that_only_mentions_two_things_is_one_query(session, sure):
    query = "SELECT shop FROM sales WHERE shop NOT IN ('Alby', 'Kiel') ORDER BY amount DESC LIMIT 1"
    opened = session(SALES, [SHOPS, sure(query)], "name")
    opened.model.answer_is = "something else"
    assert opened.ask("Apart from alby and kiel, who made the largest sale?").value == "Oslo"


def test_the_queries_tell_the_order_in_time_if_the_names_do_not(compare):
    sides = "2024: What did we take in 2024?\nthe year before: What did we take in the year before 2024?"
    question = "takings in 2024 against the year before, in percent"
    result = compare(question, "percent change", "neither", [sides, IN_2024, IN_2023])
    assert (result.value, result.warnings) == (25, [])


def test_the_first_side_is_shown_the_question_before(session):
    opened = session(SALES, [KIEL, YEARS, IN_2023, IN_2024], "number")
    opened.ask("What amount did the shop in Kiel take?")
    opened.model.compares = "change"
    opened.ask("How did their takings change from 2023 to 2024?")
    assert opened.model.requests[2].messages[-2]["content"] == KIEL.text


def test_sides_that_may_be_in_different_currencies_get_a_warning(session):
    files = {"sales.csv": "shop,amount,currency\nAlby,30,SEK\nAlby,20,SEK\nKiel,40,EUR\n"}
    opened = session(files, [SHOPS, ALBY, KIEL], "name")
    result = opened.ask("Which shop took more money, alby or kiel?")
    assert result.warnings == [
        'The table has more than one "currency". The figures are compared as they stand.'
    ]


def test_more_in_percent_is_of_the_one_named_second(compare):
    replies = ["kiel: What did kiel take?\nalby: What did alby take?", KIEL, ALBY]
    result = compare(
        "How many percent more did kiel take than alby?", "percent difference", "Higher.", replies
    )
    assert (result.value, result.warnings) == (60, [])


def test_if_the_model_reorders_the_sides_the_user_is_told_which_is_higher(compare):
    question = "Compared with kiel, how much more did alby take?"
    result = compare(question, "difference", "higher", [SHOPS, ALBY, KIEL])
    assert (result.value, result.warnings) == (30, ["It is kiel (80) that is higher than alby (50)."])


@pytest.mark.parametrize(
    ("first", "second", "warnings"),
    [
        ("December", "January", []),
        ("Q4", "Q1", []),
        ("Q1", "Q4", ['"Q4" is taken to come before "Q1".']),
        ("January", "December", ['"December" is taken to come before "January".']),
    ],
)
def test_the_dates_of_the_rows_tell_the_order_across_new_year(session, first, second, warnings):
    files = {"sales.csv": "day,amount\n2023-12-04,200\n2024-01-09,50\n"}
    tests = {"December": "month(day) = 12", "January": "month(day) = 1"}
    tests |= {"Q4": "quarter(day) = 4", "Q1": "quarter(day) = 1"}
    sides = f"{first}: What did we take in {first}?\n{second}: What did we take in {second}?"
    opened = session(files, [sides, total(tests[first]), total(tests[second])], "number")
    opened.model.compares, opened.model.direction = "percent change", "neither"
    result = opened.ask(f"takings, {first} against {second}: change in percent?")
    assert (result.value, result.warnings) == (-75, warnings)


def test_another_column_of_dates_does_not_overrule_the_years(session):
    files = {"sales.csv": "joined,day,amount\n2021-05-01,2023-03-01,200\n2020-05-01,2024-03-01,50\n"}
    sides = [total(f"joined IS NOT NULL AND year(day) = {year}") for year in (2023, 2024)]
    opened = session(files, [YEARS, *sides], "number")
    opened.model.compares, opened.model.direction = "change", "neither"
    assert opened.ask("How did the takings change from 2023 to 2024?").value == -150


def test_without_dates_a_change_from_december_to_january_has_a_warning(session):
    files = {"sales.csv": "month,amount\nDecember,200\nJanuary,50\n"}
    sides = "December: What did we take in December?\nJanuary: What did we take in January?"
    opened = session(files, [sides, total("month = 'December'"), total("month = 'January'")], "number")
    opened.model.compares, opened.model.direction = "percent change", "neither"
    result = opened.ask("How did the takings change from December to January, in percent?")
    assert (result.value, result.warnings) == (-75, ['"December" is taken to come before "January".'])


def test_sides_that_also_differ_in_their_measure_get_a_warning(compare):
    replies = [
        SHOPS,
        ALBY,
        Reply("SELECT SUM(amount * rowid) FROM sales WHERE shop = 'Kiel'", probability=0.9),
    ]
    result = compare("What is the gap between alby and kiel?", "difference", "neither", replies)
    assert result.warnings == ["The queries do not pick and measure their rows alike."]


def test_nothing_is_rounded_unasked(compare, sure):
    sides = [
        sure(f"SELECT ROUND(AVG(amount) / 16) FROM sales WHERE shop = '{shop}'") for shop in ("Alby", "Kiel")
    ]
    replies = [f"{SHOPS}\ndecimals: 0", *sides]
    assert compare("What is the gap between alby and kiel?", "difference", "neither", replies).value == 0.9375


def test_a_flag_does_not_take_the_place_of_a_name(session):
    files = {"sales.csv": "member,amount\nYes,30\nNo,20\nNo,40\n"}
    sides = "members: What did members spend?\nguests: What did guests spend?"
    opened = session(files, [sides, total("member = 'Yes'"), total("member = 'No'")], "name")
    opened.model.compares = "either"
    assert opened.ask("Who spent more, members or guests?").value == "guests"


def test_a_part_may_be_compared_with_the_whole(compare):
    sides = "kiel: What did kiel take in 2024?\nall: What did we take in 2024?"
    replies = [sides, total("year(day) = 2024 AND shop = 'Kiel'"), IN_2024]
    assert (
        compare("In 2024, how much less did kiel take than all?", "difference", "lower", replies).value == 70
    )
