"""A scripted small model gathers figures that are scattered through prose."""

import pytest

from rlm.testing import Reply

FARMS = {
    "farms.txt": "\n\n".join(
        f"The {farm} farm sold {sold} sacks.\n\nThe {farm} farm hopes to sell {sold + 90} sacks."
        for farm, sold in {"Elm": 410, "High Oak": 1250, "Ash": 95, "Yew": 300}.items()
    )
}

PAID = [
    f"{name} paid ${sum} for the trip." for name, sum in {"Ada": 100, "Bo": 200, "Cy": 300, "Di": 450}.items()
]
BOTH_FACTS = ["fact", "fact"]
SUM = "SELECT SUM(figure) FROM figures"


def plan(odds):
    return Reply("plan" if odds > 0.5 else "fact", odds={"plan": odds, "fact": 1 - odds})


def ask_of_farms(session, sure, on_subject, odds_of_plan):
    total = sure("SELECT SUM(figure) FROM figures")
    chat = session(FARMS, ["tally", *on_subject, *map(plan, odds_of_plan), total, total])
    return chat.ask("How many sacks did the farms shift altogether last autumn?")


@pytest.mark.parametrize("on_subject", [["yes", "yes"], ["no", "yes"]])
def test_scattered_figures_become_a_table_without_their_decoys(session, sure, on_subject):
    result = ask_of_farms(session, sure, on_subject, [0.01, 0.2, 0.1])
    assert (result.value, [each.line for each in result.evidence]) == (2055, [1, 5, 9, 13])
    assert result.method.endswith('over those like 410 in "The Elm farm sold 410 sacks."')


def test_another_sentence_may_tell_the_plans_from_the_facts(session, sure):
    assert ask_of_farms(session, sure, ["yes", "yes"], [0.02, 0.03, 0.01, 0.2, 0.1]).value == 2055


def test_the_words_that_differ_may_tell_the_plans_from_the_facts(session, sure):
    assert ask_of_farms(session, sure, ["yes", "yes"], [*[0.02] * 7, 0.9, 0.1]).value == 2055


def test_scattered_plans_are_taken_when_the_question_asks_for_them(session, sure):
    assert ask_of_farms(session, sure, ["yes", "yes"], [0.01, 0.2, 0.9]).value == 2415


@pytest.mark.parametrize("odds_of_plan", [[0.2, 0.3] * 4, [0.01, 0.2, 0.6, 0.2, 0.3]])
def test_both_series_are_offered_when_the_model_cannot_tell_which_is_meant(session, sure, odds_of_plan):
    result = ask_of_farms(session, sure, ["yes", "yes"], odds_of_plan)
    assert result.answer is None
    assert [each.value for each in result.alternatives] == [2055, 2415]


@pytest.fixture
def ask(session, sure):
    """`verdicts` are the model's replies between its choice of a tally and its query."""

    def run(sentences, verdicts=("yes",), question="What did the trip come to in all?", query=SUM):
        files = sentences if isinstance(sentences, dict) else {"notes.txt": sentences}
        chat = session(
            {name: "\n\n".join(each) for name, each in files.items()}, ["tally", *verdicts, sure(query)]
        )
        return chat.ask(question)

    return run


@pytest.mark.parametrize(
    ("form", "figures", "total"),
    [
        ("{} paid {} euros for the trip.", ["-100", "-200", "-350"], -650),
        ("{} paid {} € for the trip.", ["800", "1 200", "2 500"], 4500),
        ("{} paid {} for the trip.", ["$3k", "−$50", "$1.2 million"], 1_202_950),
        ("{} paid for the trip ({}).", ["$100", "$200", "$400"], 700),
        ("{} paid {} for the trip.", ["$50", "$50", "$50"], 150),
        ("{} paid $50 for the trip on {} May.", [3, 9, 21], 150),
        ("In 2024 {} paid {} crowns for the trip.", [1, 2, 4], 7),
        ("On 12 May {1} crowns were paid for the trip by {0}.", [1200, 2990, 10], 4200),
        ("In week 3 {} paid {} for the trip.", [1950, 2000, 10], 3960),
        ("I paid ${1} for the trip today.", [5, 6, 8], 19),
        ("{} paid {} Millionen for the trip.", [2, 3, "1,5"], 6_500_000),
    ],
)
def test_a_figure_is_read_whole_and_a_date_is_none(ask, form, figures, total):
    assert ask([form.format(*each) for each in zip(["Ada", "Bo", "Cy"], figures, strict=True)]).value == total


@pytest.mark.parametrize(
    "other",
    ["On Monday, Ed also paid $70 for the trip!", "Ed has not paid $70 for the trip.", "Ed paid us $70."],
)
def test_the_model_says_whether_a_sentence_in_other_words_counts(ask, other):
    counted, left_out = ask([*PAID, other], ["yes", "yes", *BOTH_FACTS]), ask([*PAID, other], ["yes", "no"])
    assert (counted.value, left_out.value) == (1120, 1050)
    assert other in counted.warnings[0]
    assert (other in str(left_out.warnings)) == ("trip" in other)


@pytest.mark.parametrize(
    ("other", "odds"),
    [
        ("Ed nearly paid $70 for the trip.", 0.4),
        ("Ed paid $20 plus $50 for the trip.", 1),
        ("Ada then paid $5.", 1),
    ],
)
def test_a_sentence_that_may_belong_and_is_not_counted_holds_the_answer_back(ask, other, odds):
    verdict = Reply("yes", odds={"yes": odds, "no": 1 - odds})
    result = ask([*PAID, other], ["yes", verdict, *([] if "plus" in other else BOTH_FACTS)])
    assert result.answer is None and other in result.reasons[0]


def test_a_total_and_a_quoted_line_are_no_members(ask):
    assert ask([*PAID, "Everyone paid $1,050 for the trip.", f"> {PAID[0]}"]).value == 1050


def test_a_decoy_whose_word_stands_beside_the_name_is_a_series_of_its_own(ask):
    lines = [
        f"{name} {kind}sales: {n + len(kind)}"
        for n, name in enumerate(["Elm", "Oak", "Ash"], 10)
        for kind in ("", "target ")
    ]
    verdicts = ["yes", "yes", *map(plan, [0.01, 0.3, 0.1])]
    assert ask(lines, verdicts, "What were the sales?").value == 33


def test_a_lone_decoy_that_extends_a_name_is_no_member(ask):
    lines = [
        f"PAID_{name}: {n}" for name, n in {"ELM": 5, "OAK": 6, "ASH": 8, "YEW": 9, "AIM_OAK": 70}.items()
    ]
    assert ask(lines, ["yes", "no"]).value == 28


def test_a_verb_is_no_part_of_a_name(ask):
    claims = [f"{name} claims ${n} for the trip." for n, name in enumerate(["Ed", "Flo", "Gil"], 7)]
    assert ask([*PAID, *claims], ["yes", "no", "no"], query="SELECT MAX(name) FROM figures").value == "Di"


@pytest.mark.parametrize(
    ("verdict", "value"), [("trip / money / no", 1050), ("sum / trip / no", 1050), ("sum / money / no", None)]
)
def test_the_measures_that_the_model_names_outweigh_its_no(ask, verdict, value):
    assert ask(PAID, [verdict]).value == value


def test_a_question_in_the_words_of_a_series_is_no_look_up_unless_it_names_a_member(session, sure):
    files = {"notes.txt": "\n\n".join(PAID)}
    assert session(files, ["lookup", sure(SUM)]).ask("What was paid for the trip?").value == 1050
    assert session(files, ["lookup", sure("$200")]).ask("What did Bo pay for the trip?").answer == "$200"


def test_a_second_series_on_the_subject_is_not_passed_over(ask):
    late = [f"Late cheque of {name}, trip fund: ${n}" for n, name in enumerate(["Ed", "Flo", "Gil"], 7)]
    result = ask([*late, *PAID], ["yes", "yes", *["fact"] * 6])
    assert result.answer is None and PAID[0] in result.reasons[0]


def test_a_series_need_share_no_word_with_the_question(ask):
    assert ask(PAID, question="How much did they spend?").value == 1050


def test_a_query_can_pick_by_year_or_file(ask):
    dated = [f"In {2023 + at // 2} {each}" for at, each in enumerate(PAID)]
    assert ask(dated, question="What was paid in 2024?", query=f"{SUM} WHERE year = 2024").value == 750
    files = {"march.txt": PAID[:3], "april.txt": PAID[3:]}
    assert (
        ask(files, question="What was paid in April?", query=f"{SUM} WHERE file = 'april.txt'").value == 450
    )


@pytest.mark.parametrize(
    "text",
    [
        "# Mail\n\nGo away.\nThank you.\nBless you.\n",
        "#1 Go away.\n#2 Thank you.\n#3 bless you.\n",
        "".join(f"Subject: Hello\nNumber {word}.\n\n" for word in "abcdefgh"),
    ],
)
def test_the_items_of_a_list_are_its_lines_or_its_paragraphs(session, sure, text):
    chat = session({"mail.txt": text}, ["tally", sure("SELECT COUNT(*) FROM lines")])
    assert chat.ask("How many are there?").value == (text.count("Subject") or 3)
