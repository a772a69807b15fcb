"""A scripted small model reads prose, reports and scattered figures."""

import pytest

from rlm.small.reading.figures import NamedFigure
from rlm.small.reading.operations import operation
from rlm.testing import Reply

NOTE = {
    "note.txt": "The harbour opened in 1902.\n\nMooring costs 950 crowns a season,\n"
    "paid to the warden Ida Marsh.\n"
}
REPORT = {
    "report.md": "# Accounts\n\nThe year was mild. Figures follow (in thousands):\n\n"
    "| | 2024 | 2023 |\n|---|---|---|\n| Tolls | $5,200 | $4,000 |\n| Other, net | (310) | 45 |\n"
}


@pytest.mark.parametrize("mode", ["repl", "long-context", "recursive"])
def test_a_question_that_shares_no_word_with_the_text_is_read(session, sure, mode):
    replies = ["lookup", sure("950 Crowns")][mode != "repl" :]
    result = session(NOTE, replies, mode=mode).ask("What would I pay to tie up my boat?")
    assert (result.value, result.evidence[0].line) == ("950 crowns", 3)


@pytest.mark.parametrize("mode", ["repl", "long-context", "recursive"])
def test_not_found_is_the_models_word_after_reading(session, mode):
    chat = session(NOTE, ["lookup", "NONE"][mode != "repl" :], mode=mode)
    assert chat.ask("Where can I eat?").status == "not_found"
    assert "Mooring costs" in chat.model.requests[-1].messages[-1]["content"]


@pytest.mark.parametrize(
    "reply", ["Olof Lind", "95 crowns", "Mooring costs 900 crowns a season.", "= 950 * 7"]
)
def test_what_the_text_does_not_say_is_no_answer(session, sure, reply):
    assert session(NOTE, ["lookup", sure(reply)]).ask("What about mooring?").answer is None


def test_a_reading_takes_the_form_of_a_simple_schema(session, sure):
    schema = {"type": "object", "properties": {"cost": {"type": "number"}}}
    assert session(NOTE, ["lookup", sure("950 crowns")]).ask("What is the cost?", schema).value == {
        "cost": 950
    }


def test_a_yes_rests_on_its_quote(session, sure):
    result = session(NOTE, ["lookup", sure("YES: The harbour opened in 1902.")]).ask("Is it older than 1950?")
    assert (result.value, result.evidence[0].line) == (True, 1)


@pytest.mark.parametrize(
    ("reply", "value", "line"),
    [
        ("2024: 5,200; 2023: 4,000\n= (5,200 - 4000) / 4000 * 100 = 25", 30, 7),
        ("-310", -310, 8),
        ("($5,200 + $4,000) / 2", 4600, 7),
        ("= -310 - 45", -355, 8),
    ],
)
def test_the_sandbox_calculates_with_cited_cells_and_keeps_sign_and_scale(session, sure, reply, value, line):
    result = session(REPORT, ["lookup", sure(reply)]).ask("How did it change?")
    assert (result.value, result.evidence[0].line, result.warnings) == (value, line, [])
    assert "in thousands" in result.method


@pytest.mark.parametrize("heading", ["| Income | (In thousands) | |", "| (In thousands) | | |"])
def test_a_scale_under_the_header_is_named(session, sure, heading):
    table = f"| | 2024 | 2023 |\n|---|---|---|\n{heading}\n| Tolls | 5,200 | 4,000 |\n| Fees | 310 | 45 |\n"
    replies = ["lookup", sure("2024: 5,200; 2023: 4,000\n= 5200 - 4000")]
    result = session({"report.md": f"# Accounts\n\nThe year was mild.\n\n{table}"}, replies).ask(
        "How did tolls change?"
    )
    assert (result.value, "In thousands" in result.method) == (1200, True)


@pytest.mark.parametrize("reply", ["= len(context) + 45", "2023: 5,200; 2024: 4,000\n= 5200 - 4000"])
def test_a_calculation_is_only_arithmetic_on_figures_under_their_own_heads(session, sure, reply):
    assert session(REPORT, ["lookup", sure(reply)]).ask("How much?").answer is None


@pytest.mark.parametrize("verdict", ["highest", "2023"])
def test_the_sandbox_compares_figures(session, sure, verdict):
    result = session(REPORT, ["lookup", sure(f"2024: -310; 2023: 45\n= {verdict}")]).ask(
        "Which year was better?"
    )
    assert (result.value, result.warnings) == ("2023", [])


def test_a_percentage_of_a_negative_figure_says_what_its_sign_means(session, sure):
    report = {"report.md": "Our year.\n\n| | 2024 | 2023 |\n|---|---|---|\n| Result | (50) | (100) |\n"}
    reply = sure("2024: -50; 2023: -100\n= percentage change")
    result = session(report, ["lookup", reply]).ask("How did the result move?")
    assert result.value == -50
    assert result.warnings == [
        "The percentage is of a negative figure, 2023 (-100), so a rise has a minus sign."
    ]


@pytest.mark.parametrize(
    ("reply", "value", "line"),
    [
        ("2024: 5,200; 2023: 4,000\n= change", 1200, 7),
        ("2023: 4,000; 2024: 5,200\n= Change.", 1200, 7),
        ("Other, net: 2023: 45; 2024: -310\n= change", -355, 8),
        ("2023: 4,000; 2024: 5,200\n= percentage change", 30, 7),
        ("2024: -310; 2023: 45\n= difference", 355, 8),
        ("2024: 5,200; 2023: 4,000\n= average", 4600, 7),
    ],
)
def test_a_calculation_only_has_to_be_named(session, sure, reply, value, line):
    result = session(REPORT, ["lookup", sure(reply)]).ask("How did it move?")
    assert (result.value, [each.line for each in result.evidence], result.warnings) == (value, [line], [])


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("Q1 2024", "Q4 2023"),
        ("Q4 2024", "Q3 2024"),
        ("FY24", "FY23"),
        ("2023/24", "2022/23"),
        ("1 December 2024", "30 June 2024"),
        ("03/04/2024", "13/03/2024"),
    ],
)
def test_a_change_runs_forward_in_time(later, earlier):
    figures = [NamedFigure(later, 7), NamedFigure(earlier, 9)]
    for named in (figures, figures[::-1]):
        change = operation("change", named)
        assert (change.expression, change.doubts) == ("round(7 - 9, 4)", [])


@pytest.mark.parametrize(
    ("reply", "warning"),
    [
        ("2024: 5,200; 2023: 45\n= change", "different rows"),
        ("Tolls: 4,000; Other: 45\n= change", '"Tolls" is taken to come before "Other"'),
    ],
)
def test_a_doubtful_change_needs_all_five_and_warns(session, sure, reply, warning):
    result = session(REPORT, ["lookup", sure(reply)]).ask("How did it move?")
    assert result.usage.calls == 6 and warning in result.warnings[0]


@pytest.mark.parametrize(
    "reply",
    ["2024: 5,200\n= change", "2024: 5,300; 2023: 4,000\n= average", "2023: 5,200; 2024: 4,000\n= change"],
)
def test_a_named_calculation_needs_figures_of_the_text(session, sure, reply):
    assert session(REPORT, ["lookup", sure(reply)]).ask("How did it move?").answer is None


def test_an_expression_after_a_label_is_calculated(session, sure):
    assert session(REPORT, ["lookup", sure("Change: 5,200 - 4,000")]).ask("How did tolls move?").value == 1200


def test_a_year_that_the_table_lacks_spoils_a_calculation(session, sure):
    chat = session(REPORT, ["lookup", sure("2019: 5,200; 2018: 4,000\n= 5200 - 4000")])
    assert chat.ask("How did tolls move?").answer is None


def test_an_unsure_not_stated_is_weighed_against_samples(session):
    first = Reply("not stated", probability=0.3)
    samples = Reply("950 crowns", others=("950 crowns", "not stated", "not stated"))
    result = session(NOTE, ["lookup", first, samples]).ask("What is the fee?")
    assert result.decision != "allow"


def test_a_query_that_finds_no_column_does_not_make_failed_readings_a_not_found(session, sure):
    invented = Reply("seven owls", others=("seven owls",) * 3)
    result = session(NOTE, ["tally", sure("NONE"), "seven owls", invented]).ask("How many are rude?")
    assert (result.status, result.answer) == ("stuck", None)


def test_lines_to_be_labelled_may_go_by_another_name(session, sure):
    query = sure("SELECT COUNT(*) FROM tickets WHERE LABEL(text, 'rude', 'kind') = 'rude'")
    files = {"mail.txt": "Go away.\nThank you.\nBless you.\n"}
    assert session(files, ["tally", query, "rude", "kind", "kind"]).ask("How many are rude?").value == 1


def test_an_unsure_choice_tries_both_ways(session, sure):
    unsure = Reply("lookup", odds={"lookup": 0.6, "tally": 0.4})
    replies = [unsure, "NONE", sure("SELECT COUNT(*) FROM mentions WHERE phrase = 'the'")]
    assert session(NOTE, replies).ask("How often is 'the' used?").value == 2


@pytest.mark.parametrize("upper", ["| | Half | | Year | |", "| | | Half | | Year |"])
def test_each_cell_of_a_report_is_shown_with_its_whole_head(session, upper):
    table = (
        f"We spent $8 million.\n\n{upper}\n|---|---|---|---|---|\n| | 2024 | 2023 | 2024 | 2023 |\n"
        "| Income: | | | | |\n| Tolls | 10 | 11 | (20) | 21 |\n"
    )
    chat = session({"report.md": table}, ["lookup", "11"])
    result = chat.ask("What were the tolls?")
    shown = "Income:\nTolls | Half 2024: 10; Half 2023: 11; Year 2024: -20; Year 2023: 21"
    assert shown in chat.model.requests[-1].messages[-1]["content"]
    assert result.value == 11 and "million" not in result.method


def test_a_name_with_a_capital_inside_finds_its_row(session):
    rows = [
        f"| {name} | {100 + at} | {200 + at} |"
        for at, name in enumerate([*(f"Card {n}" for n in range(25)), "PayPal"])
    ]
    chat = session(
        {
            "fees.md": "Our fees.\n\n| | 2024 | 2023 |\n|---|---|---|\n"
            + "\n".join(rows)
            + "\n\n"
            + "Text. " * 250
        },
        ["lookup", "125"],
    )
    assert chat.ask("What did paypal cost?").value == 125


@pytest.mark.parametrize(
    ("question", "value"), [("What were the tolls in 2023?", 4000), ("Which year was weak?", "2023: 4,000")]
)
def test_a_head_that_the_question_gave_is_no_part_of_the_answer(session, sure, question, value):
    assert session(REPORT, ["lookup", sure("2023: 4,000")]).ask(question).value == value


CHANGES = {"news.md": "# 3.1 (May)\n\nMaps can be printed.\n\n# 3.0 (March)\n\nFaster start.\nFax is gone.\n"}


@pytest.mark.parametrize(("reply", "value"), [("3.0", "3.0"), ("[3.0 (March)]", "3.0 (March)")])
def test_an_answer_may_be_the_heading_above_the_text(session, sure, reply, value):
    result = session(CHANGES, ["lookup", sure(reply)]).ask("Since which version is fax gone?")
    assert (result.value, [each.line for each in result.evidence], result.warnings) == (value, [5, 8], [])


def test_a_heading_that_was_not_shown_is_no_answer(session, sure):
    assert session(CHANGES, ["lookup", sure("3.2")]).ask("Since which version is fax gone?").answer is None


VISITS = {
    "visits.md": "# Visits\n\nThese ships called at the harbour.\n\n| Ship | Flag |\n|---|---|\n"
    + "".join(f"| Good Hope {n} | {'Malta' if n % 2 else 'Peru'} |\n" for n in range(100))
}


def test_a_long_table_is_queried_though_the_question_seems_a_look_up(session, sure):
    chat = session(VISITS, ["lookup", sure("SELECT ship FROM visits WHERE flag = 'Malta'")])
    assert len(chat.ask("Which ships fly the flag of Malta?").value) == 50


def test_a_row_that_the_question_names_is_read_however_long_its_table(session, sure):
    result = session(VISITS, ["lookup", sure("Malta")]).ask("Which flag has the Good Hope 77?")
    assert (result.value, result.warnings) == ("Malta", [])


def test_a_reading_of_a_long_table_says_that_it_saw_only_a_part(session, sure):
    chat = session(VISITS, ["lookup", sure("NONE"), sure("Good Hope 1")])
    result = chat.ask("Which ships fly the flag of Malta?")
    assert "Only a part was read" in result.warnings[0]


def test_a_summary_is_shown_with_the_table_that_it_sums_up(session):
    text = "| Month | Orders | Crates sold |\n|---|---|---|\n| May | 20 | 90 |\n| June | 20 | 70 |\n"
    text += "\nAll of them:\n\n| Order number | Size |\n|---|---|\n"
    text += "".join(f"| A{n} | {n} |\n" for n in range(40))
    chat = session({"sales.md": text}, ["tally", "NONE"])
    chat.ask("How many orders sold over 30 crates?")
    assert "order_number" in chat.model.requests[1].messages[-1]["content"]


def test_of_several_tables_the_one_whose_row_is_named_is_read_first(session):
    head = "| | 2024 |\n|---|---|\n"
    other = f"# Other net income\n\n{head}| Net income from other lettings and sundry sales | 7 |\n\n"
    text = f"{other}# Results\n\n{head}| Tolls | 90 |\n| Net income | 40 |\n\n# Weather\n\n" + "Mild. " * 250
    chat = session({"report.md": text}, ["lookup", "40"])
    assert chat.ask("What was the net income?").value == 40
    assert "Net income | 2024: 40" in chat.model.requests[1].messages[-1]["content"]


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("2024: 5,200; 2023: 4,000\n= increase of 1,300", 1200),
        ("2024: 5,200; 2023: 4,000\n= percentage increase", 30),
        ("2024: 5,200; 2023: 4,000\n= higher", "2024"),
        ("2024: 5,200; 2023: 4,000\n= average toll", 4600),
        ("2024: 5,200; 2023: 4,000\n= change / 2023", None),
        ("2024: 5,200; 2023: 4,000\n= change in percent", None),
        ("2024: 5,200; 2023: 4,000\n= average change", None),
        ("2024: 5,200; 2023: 4,000\n= proportion", None),
        ("5,200 (this year) - 4,000 (last year) = 1,100", 1200),
        ("Tolls: 5,200 / 4,000 = the ratio", 1.3),
    ],
)
def test_a_calculation_may_be_worded_otherwise_than_was_taught(session, sure, reply, value):
    assert session(REPORT, ["lookup", sure(reply)]).ask("How did tolls move?").value == value


RISE, MEAN, FALL = "= 5200 - 4000", "= (5200 + 4000) / 2", "= 4000 - 5200"


@pytest.mark.parametrize(
    ("first", "others", "value"),
    [
        (RISE, (RISE, MEAN, RISE, FALL), 1200),
        (RISE, (RISE, MEAN, MEAN, FALL), None),
        (FALL, (RISE, MEAN, RISE, RISE), None),
        ("5,200", ("5,200", "4,000", "5,200", "45"), None),
    ],
    ids=["a majority", "too few", "not the first", "no calculation"],
)
def test_three_calculations_are_enough_if_the_first_is_one(session, first, others, value):
    replies = ["lookup", first, Reply(others[0], others=others[1:])]
    result = session(REPORT, replies).ask("How did tolls move?")
    assert result.value == value
    assert any("Only 3 of 5" in warning for warning in result.warnings) == bool(value)


def test_queries_that_find_no_table_for_it_do_not_oppose_a_count_of_a_phrase(session):
    count = "SELECT COUNT(*) FROM mentions WHERE LOWER(phrase) = 'the'"
    replies = ["tally", count, Reply("NONE", others=(count, count, "NONE"))]
    result = session(NOTE, replies).ask("How often is 'the' used?")
    assert result.value == 2 and "Only 3 of 5" in result.warnings[0]


def test_the_prose_is_read_where_queries_of_a_long_table_disagree(session):
    [(name, text)] = VISITS.items()
    files = {name: f"{text}\n\n# Dues\n\nShips under the flag of Malta pay within 9 days.\n"}
    queries = [f"SELECT COUNT(*) + {n} FROM visits" for n in range(5)]
    replies = ["lookup", queries[0], Reply(queries[1], others=tuple(queries[2:])), "9 days"]
    assert session(files, replies).ask("When do ships with the flag of Malta pay?").value == "9 days"


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Ratio of 2024's tolls to 2023's?", 1.3),
        ("Ratio of 2023's tolls to 2024's?", 0.7692),
        ("Ratio?", None),
    ],
)
def test_a_ratio_takes_its_order_from_the_question(session, sure, question, value):
    replies = ["lookup", sure("2024: 5,200; 2023: 4,000\n= ratio")]
    assert session(REPORT, replies).ask(question).value == value


def test_an_unfinished_calculation_is_not_outweighed_by_a_passage_that_lacks_the_figures(session, sure):
    prose = "\n\n".join(f"Tolls were discussed at meeting {n}, at some length. " * 6 for n in range(9))
    files = {"report.md": f"{REPORT['report.md']}\n{prose}"}
    unfinished = "2024: 5,200; 2023: 4,000\n= quotient"
    replies = ["lookup", unfinished, Reply(unfinished, others=(unfinished,) * 3), sure("not stated")]
    chat = session(files, replies)
    assert chat.ask("What is the quotient of the tolls?").status == "stuck"
    assert len(chat.model.requests) > len(replies) - 1
