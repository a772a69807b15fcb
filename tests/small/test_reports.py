"""A right reply about a report gives the right value, however the report is laid out."""

import pytest

from rlm.testing import Reply

REPORT = {
    "report.md": "# Results\n\n| | 2019 | 2018* | 2017 |\n|---|---|---|---|\n"
    "| **Total revenue** | **8,720** | **6,425** | **4,910** |\n| Services | 2,180 | 1,100 | 900 |\n"
    "| Closures | 3,150 | — | 1,200 |\n| Net income | €1,560 | €(480) | −30 |\n\n"
    "Loans were $1.2 billion in 2019 and $950 million in 2018. Rent was $310 million and $265 million.\n"
    "The plan ran 2016–2019. A ticket costs 7 crowns. Fees rose from 4,800 to 5,200 million.\n"
}


@pytest.mark.parametrize(
    ("question", "reply", "value"),
    [
        ("Mean closures?", "2019: 3,150; 2018: —; 2017: 1,200\n= average", 1450),
        ("Fewest closures?", "Closures | 2017: 1,200; 2019: 3,150\n= lowest", "2017"),
        ("Change in closures?", "2019: 3,150; 2018: 0\n= change", 3150),
        ("Mean income?", "2019: €1,560; 2018: (480); 2017: −30\n= average", 350),
        ("Mean income?", "= (1560 - 480 - 30) / 3", 350),
        ("Change in income?", "2019: 1,560; 2018: 480\n= change", 2040),
        ("Income in 2018?", "480", -480),
        ("Income in 2017?", "2017: -30", -30),
        ("Income in 2017?", "-30", -30),
        ("Revenue from 2018 to 2019?", "2019: 8,720; 2018: 6,425; 2017: 4,910\n= change = 2,300", 2295),
        ("Services in all?", "2019: 2,180; 2018: 1,100\n= sum", 3280),
        ("Growth of services?", "2019: 2,180; 2018: 1,100\n= percent change = 98%", 98.1818),
        ("Growth of services?", "2019: 2,180; 2018: 1,100\n= change\n= 98%", None),
        ("Growth of services?", "2,180 - 1,100 = 1,080\n1,080 / 1,100 * 100 = 98", None),
        ("Share of services?", "= 2,180 / 8,720 × 100 ≈ 25%", 25),
        ("Revenue from services to total revenue?", "Total revenue: 8,720; Services: 2,180\n= ratio", 0.25),
        ("Change in loans?", "2019: $1.2 billion; 2018: $950 million\n= change", 250_000_000),
        ("What was the rent?", "310", "$310 million"),
        ("When did the plan run?", "2016 - 2019", "2016–2019"),
        ("Change in fees?", "2018: 4,800; 2019: 5,200\n= change", 400),
        ("Fees?", "4,800–5,200", "4,800–5,200"),
        ("Services to closures?", "Services | 2017: 900\nClosures | 2017: 1,200\n= ratio", 0.75),
        ("Services in both years?", "They came to 2,180 + 1,100 = 3,000 in all.", 3280),
        ("When were closures larger?", "2019: 3,150; 2017: 1,200\n= larger", "2019"),
        ("What do 3 tickets cost?", "= 7 * 3", 21),
    ],
)
def test_a_reply_gives_what_it_means(session, sure, question, reply, value):
    assert session(REPORT, ["lookup", sure(reply)]).ask(question).value == value


def test_a_cost_in_brackets_is_a_size_beside_the_revenue(session, sure):
    report = {"r.md": "Our year.\n\n| | Revenue | Costs |\n|---|---|---|\n| North | 500 | (300) |\n"}
    assert (
        session(report, ["lookup", sure("Revenue: 500; Costs: 300\n= difference")]).ask("Gap?").value == 200
    )


def test_a_scale_that_the_figures_share_is_named(session, sure):
    result = session(REPORT, ["lookup", sure("2019: 310; 2018: 265\n= change")]).ask("Change in rent?")
    assert result.value == 45 and result.method.endswith("in millions")


def test_a_year_from_the_header_is_cited_there_and_needs_all_five(session, sure):
    result = session(REPORT, ["lookup", sure("2017")]).ask("In which year were services lowest?")
    assert (result.value, result.warnings) == (2017, ["The model named 2017 without a calculation."])
    assert 3 in [each.line for each in result.evidence]


@pytest.mark.parametrize(
    ("rows", "shown"),
    [
        ("|2023||2022|;Fares|$|845|$|790", "Fares | 2023: 845; 2022: 790"),
        ("|2023|2022;|$'000|$'000;Fares|(845|790", "Fares | 2023: -845; 2022: 790"),
        ("|||Group||Firm;|Note|2023|2022|2023|2022;Fares|4|1|2|3|5", "Group 2022: 2; Firm 2023: 3"),
        ("Name|Role|Fee;Ann|Chair|n/a;Eva|Director|40", "Ann | Role: Chair; Fee: n/a"),
        ("Name|Role|Town;Ann|Chair|Oslo;Cy|Clerk|n/a", "Ann | Role: Chair; Town: Oslo"),
        ("Item|Power;Kettle|2000 W;Lamp|40 W", "Kettle | Power: 2000 W"),
        ("|;2020|5,400;2021|4,950", "2020 | 5,400"),
    ],
)
def test_each_figure_is_shown_under_its_own_head(session, rows, shown):
    header, *body = (f"|{row}|" for row in rows.split(";"))
    chat = session({"r.md": "\n".join(["Our year.\n", header, "|---|---|", *body])}, ["lookup", "not stated"])
    chat.ask("What were the fares?")
    assert shown in chat.model.requests[1].messages[-1]["content"]


CLUB = {"club.txt": "The club left New York for York. Its 420 members take Vitamin A, and juniors vitamin D."}


@pytest.mark.parametrize(
    ("replies", "value"),
    [
        (["New York", "York", "York", "York", "York"], "York"),
        (["Vitamin A", "Vitamin A", "vitamin D", "vitamin D", "vitamin D"], None),
        (["420 members", "Its 420 members", "420 members take", "420 members take", "420"], "420 members"),
        (["420 members", "420", "420 members", "420", "420 members"], "420 members"),
        (["Vitamin A, and juniors vitamin D", "Vitamin A", "vitamin D", "Vitamin A", "vitamin D"], None),
    ],
)
def test_spans_agree_only_if_each_is_a_part_of_the_others(session, replies, value):
    first, second, *others = replies
    assert session(CLUB, ["lookup", first, Reply(second, others=tuple(others))]).ask("Which?").value == value


def test_years_that_are_listed_agree_in_any_order(session):
    others = ("2018, 2019", "2019 and 2018", "not stated")
    replies = ["lookup", "2018 and 2019", Reply("2019, 2018", others=others)]
    assert session(REPORT, replies).ask("Which years have services?").value == "2018 and 2019"


@pytest.mark.parametrize(("reply", "warnings"), [("900", 1), ("640", 0)])
def test_a_row_that_the_question_names_more_fully_speaks_against_another(session, reply, warnings):
    report = (
        "Our year.\n\n| | 2019 | 2018 |\n|---|---|---|\n| Sales | 900 | 800 |\n| Sales, net | 640 | 590 |\n"
    )
    result = session({"report.md": report}, ["lookup", reply]).ask("What were the net sales in 2019?")
    assert result.warnings == ['The question may mean the row "Sales, net".'] * warnings


def test_a_label_may_name_both_a_row_and_a_column(session, sure):
    files = {
        "dues.md": "The dues fall as follows:\n\n| | 2020 | 2021 | Total |\n|---|---|---|---|\n"
        "| Leases | 300 | 500 | 800 |\n| Loans | 900 | 100 | 1,000 |\n| Total | 1,200 | 600 | 1,800 |\n"
    }
    reply = "Leases: 300; Total: 1,200\n= 300 / 1200 * 100"
    assert session(files, ["lookup", sure(reply)]).ask("The share of leases in 2020?").value == 25


FUNDS = {
    "funds.md": "What we hold:\n\n| | Listed | Total |\n|---|---|---|\n| June 2024 | | |\n| Assets: | | |\n"
    "| Money funds | 810 | 815 |\n| June 2023 | | |\n| Assets: | | |\n| Money funds | 140 | 149 |\n"
    + "".join(f"| Other holding of the kind {n} | 1,300 | 1,3{n} |\n" for n in range(10, 36))
}


def test_a_row_is_shown_with_both_headings_above_it(session):
    chat = session(FUNDS, ["lookup", "not stated"])
    chat.ask("What were the money funds?")
    assert "June 2023\nAssets:\nMoney funds | Listed: 140" in chat.model.requests[1].messages[-1]["content"]


def test_a_figure_from_a_row_that_shares_no_word_with_the_question_is_doubted(session):
    result = session(REPORT, ["lookup", "3,150"]).ask("What were the services in 2019?")
    assert result.warnings == ['The question may mean the row "Services".']


@pytest.mark.parametrize(
    ("kind", "sample", "value"),
    [("number", "2,180", 2180), ("number", None, None), ("figures", None, "2019: 2,180; 2018*: 1,100")],
)
def test_a_whole_row_is_no_answer_where_one_number_is_asked_for(session, sure, kind, sample, value):
    row = "2019: 2,180; 2018*: 1,100"
    replies = ["lookup", sure(row), Reply(row, others=(sample or row,) * 3)]
    assert session(REPORT, replies, kind=kind).ask("How much came from services?").value == value


def test_a_change_between_negative_figures_says_how_to_read_its_sign(session, sure):
    result = session(REPORT, ["lookup", sure("2018: -480; 2017: -30\n= change")]).ask("Change in income?")
    assert result.value == -450 and "other sign" in result.warnings[0]
