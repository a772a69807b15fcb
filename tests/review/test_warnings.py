"""What is answered with a warning, what without one, and what the model hears of it."""

import pytest

import rlm
from rlm.testing import ScriptedModel
from tests.review.runs import Bench, fenced

STOCK = "item,qty,price\nrope,4,10\nsail,,75\nmast,12,30\noar,7,75\n"
REPORT = (
    "| Item | 2023 | 2022 |\n|---|---|---|\n| Sales | 1,250 | 980 |\nTax is 19%.\nRun by Aino\nVirtanen.\n"
)
LOG = "10:02 INFO release v2.14 rolled out\n10:03 WARN pool exhausted (max=20)\n10:26 INFO rollback done\n"
READ = "print(context)"
LEFT_OUT = '1 of 4 rows have no value for "qty"'


@pytest.fixture(scope="module")
def stock():
    bench = Bench({"stock.csv": STOCK})
    with bench.sandbox:
        yield bench


def ask(text, question, *cells, **options):
    return rlm.analyze(question, rlm.Document(text, name="a.txt"), ScriptedModel(fenced(cells)), **options)


@pytest.mark.parametrize(
    ("cells", "calls"),
    [
        (['FINAL(table().sum("qty"))'], 2),
        (['n = table().sum("qty")', "FINAL(n)"], 2),
        (['print(table().sum("qty"))', "FINAL(23)"], 2),
        (["def add(name):\n    return table().sum(name)", 'FINAL(add("qty"))'], 3),
    ],
)
def test_a_tools_note_is_a_warning_that_the_model_has_seen_once(stock, cells, calls):
    result = stock.run("How many items?", cells)
    assert (result.value, result.usage.calls) == (23, calls)
    assert [LEFT_OUT in warning for warning in result.warnings] == [True]
    assert LEFT_OUT in stock.prompts()[-1]


@pytest.mark.parametrize(
    "cell",
    [
        'print(table().sum("qty"))\nFINAL(table().sum("price"))',
        'a, b = table().sum("qty"), table().sum("price")\nFINAL(b)',
        'FINAL(table().sum("price") + len(grep("anchor")))',
    ],
)
def test_a_note_that_is_advice_or_off_the_way_is_no_warning(stock, cell):
    result = stock.run("What do they cost?", cell, strict=True)
    assert (result.value, result.warnings, result.usage.calls) == (190, [], 1)


def test_a_note_that_was_met_in_printing_rows_still_reaches_an_answer_from_them():
    text = "lease,starts\na,01/09/2023\nb,02/03/2023\nc,04/05/2023\n"
    result = ask(text, "When?", "rows = list(table())\nprint(rows)", 'FINAL(min(r["starts"] for r in rows))')
    assert "ambiguous" in result.warnings[0] and result.usage.calls == 2


def test_a_model_may_act_on_a_note(stock):
    tied = '[row["item"] for row in table().where("price", "=", table().max("price"))]'
    result = stock.run("Which costs most?", ['FINAL(table().top("price")[0]["item"])', f"FINAL({tied})"])
    assert (result.value, result.warnings) == (["sail", "oar"], [])


@pytest.mark.parametrize("then", ["FINAL(98765)", "print(1 / 0)"])
def test_an_answer_that_could_stand_is_not_lost_to_its_revision(stock, then):
    result = stock.run("How many items?", ['FINAL(table().sum("qty"))', then])
    assert (result.value, result.decision, len(result.warnings)) == (23, "allow", 1)


@pytest.mark.parametrize(
    ("strict", "noted", "assumed"), [(False, 23, 1330), ("claims", 23, None), (True, None, None)]
)
def test_strictness(stock, strict, noted, assumed):
    assert stock.run("How many?", 'FINAL(table().sum("qty"))', strict=strict).value == noted
    assert stock.run("How much?", 'FINAL(table().sum("price") * 7)', strict=strict).value == assumed


@pytest.mark.parametrize("look", ["print(context)", "print(table())"])
@pytest.mark.parametrize("work", ["* 7", "* 12", "* 100", "/ 1000", "+ 1", "- 4", "* 0.5"])
def test_a_constant_is_named_whatever_its_value(stock, look, work):
    result = stock.run("What do they cost?", [look, f'FINAL(table().sum("price") {work})'])
    assert [warning.endswith(f": {work[2:]}.") for warning in result.warnings] == [True]
    assert result.usage.calls == 2


@pytest.mark.parametrize(
    "cells",
    [
        ["FINAL((1250 - 980) / 980 * 100, cite=[3])"],
        ["FINAL((1250 / 980 - 1) * 100, cite=[3])"],
        ['FINAL("Aino Virtanen", cite=[5])'],
        ['FINAL("1,250", cite=3)'],
        [READ, "FINAL(numbers(grep('Sales'))[0] * 1.19)"],
        [READ, 'FINAL("However, sales rose by 27.6%, from 980 to 1,250. **Main Risk**: none is given.")'],
    ],
)
def test_what_was_read_or_follows_from_it_is_quiet(cells):
    result = ask(REPORT, "How did sales change?", *cells, strict=True)
    assert (result.reasons, result.usage.calls) == ([], len(cells))


def test_an_unsupported_figure_goes_back_once_and_is_marked():
    said = "The pool holds 20. Raise it to {}%."
    result = ask(LOG, "What now?", READ, *(f"FINAL({said.format(n)!r})" for n in (55, 65, 75)))
    assert (result.value, result.usage.calls) == (said.format(65), 3)
    assert result.answer == "The pool holds 20. Raise it to 65% [unverified]."
    assert "65" in result.warnings[0] and "FINAL" not in result.warnings[0]


def test_a_marked_record_is_still_json():
    result = ask(LOG, "Which sizes?", READ, 'FINAL({"now": 20, "then": 55})')
    assert (result.value, result.answer) == (
        {"now": 20, "then": 55},
        '{"now": 20, "then": "55 [unverified]"}',
    )


def test_a_marked_figure_supports_no_follow_up():
    model = ScriptedModel(fenced([READ, *['FINAL("It holds 20, and should hold 55.")'] * 2, "FINAL(55)"]))
    with rlm.Session(rlm.Document(LOG, name="a.txt"), model) as session:
        assert session.ask("What now?").warnings
        assert session.ask("How many should it hold?").value is None


@pytest.mark.parametrize(
    "said", ["Priya ran the rollback.", "Bob did the rollback.", "It was done by Tom.", "Откат сделал Иван."]
)
def test_a_name_that_the_files_lack_is_named_and_costs_no_turn(said):
    result = ask(LOG, "Who did the rollback?", READ, f"FINAL({said!r})")
    [warning] = result.warnings
    assert (result.value, result.usage.calls) == (said, 2)
    assert warning.split()[-1].rstrip(".") in {"Priya", "Bob", "Tom", "Иван"} & set(said.rstrip(".").split())


@pytest.mark.parametrize(
    ("text", "true", "false"),
    [
        ("Die Miete beträgt 1.250,50 Euro.", "Sie liegt bei 1250,50 Euro.", "Sie liegt bei 1.340,50 Euro."),
        ("员工人数为42人。", "共有四十二名员工。", "共有57名员工。"),
        ("营业收入为350万元。", "收入为3,500,000元。", "收入为360万元。"),
        ("عدد الموظفين ٤٢ شخصا.", "يوجد 42 موظفا", "يوجد ٥٧ موظفا"),
        ("직원은 42명입니다.", "모두 42명입니다.", "모두 57명입니다."),
        ("Sales were 21,213 (in millions).", "About $21 billion.", "About $23 billion."),
    ],
)
def test_figures_are_read_in_any_script(text, true, false):
    assert ask(text, "?", READ, f"FINAL({true!r})", strict=True).value == true
    assert ask(text, "?", READ, f"FINAL({false!r})").value is None


def test_a_cited_line_may_spell_a_figure_out_in_any_language():
    result = ask("Die Frist beträgt drei Monate.\n", "How many months?", READ, "FINAL(3, cite=[1])")
    assert (result.value, result.answer) == (3, "3 [unverified]")


@pytest.mark.parametrize(
    "said",
    ["It says „the pool was drained“.", "日志写着「连接池已经完全耗尽了」。", "See a.txt:9.", "See b.txt:2."],
)
def test_a_false_quote_or_place_is_held_back(said):
    assert ask(LOG, "What happened?", READ, f"FINAL({said!r})").decision == "deny"


def test_citing_a_line_is_not_reading_it():
    assert ask(LOG, "Did the disk fill up?", "print(len(context))", 'FINAL("Yes", cite=[2])').value is None


def test_a_strong_model_may_revise_while_it_has_turns():
    cells = [READ, "FINAL(4100)", "FINAL(5200)", "FINAL(6300)", "FINAL(20)"]
    assert ask(LOG, "How large is the pool?", *cells).value == 20
    assert ask(LOG, "How large is the pool?", *cells, limits=rlm.Limits(max_turns=4)).value is None


def test_the_warning_on_a_childs_answer_reaches_the_user():
    child = ScriptedModel(fenced(['FINAL(total(grep("load")))']))
    text = "load 5\nload unknown\nload 7\n"
    result = ask(text, "How much?", 'FINAL(rlm_query("How much?", context))', sub_model=child)
    assert result.value == 12 and "1 of 3 lines hold no number" in result.warnings[0]


TERMS = "Bills are due in 45 days.\nNotice takes 30 days.\nIncome was $71.3 million (2023: $58.8 million).\n"


@pytest.mark.parametrize(
    ("cell", "doubt"),
    [
        ('FINAL("Bills are due in 30 days.", cite=[1])', "other figures than 30"),
        ('FINAL("Income was $71.3 billion.", cite=[3])', "the figure 71.3"),
        ("FINAL(True)", "own judgement"),
    ],
)
def test_what_the_cited_line_does_not_bear_out_is_no_clean_answer(cell, doubt):
    result = ask(TERMS, "What are the terms?", READ, cell)
    assert doubt in " ".join(result.warnings + result.reasons)


def test_the_hits_that_were_printed_are_not_their_count():
    log = "".join(f"pump {letter * 3} failed\n" for letter in "abcdefghijklmnopqrstuvwxyz")
    cells = ['print(grep("failed"))', "FINAL(20)"]
    assert ask("Pumps\n" * 30 + log, "How many failed?", *cells).answer is None


@pytest.mark.parametrize(("total", "stands"), [("925", True), ("927", False)])
def test_the_caption_of_a_printed_table_enters_no_total(stock, total, stands):
    query = "SELECT price > 50 AS dear, SUM(qty * price) AS worth FROM t WHERE qty GROUP BY 1"
    result = stock.run("What is it worth?", [f"print(sql({query!r}))", f"FINAL({total})"])
    assert (result.answer is not None) == stands


def test_the_ranks_of_a_table_are_no_figures(stock):
    table = "| # | Item |\\n|---|---|\\n| 1 | mast |\\n| 2 | oar |\\n| 3 | rope |"
    assert stock.run("Rank the items.", [READ, f'FINAL("{table}")']).warnings == []


@pytest.mark.parametrize("answer", ["48 thousand", "0,048 Millionen"])
def test_a_scale_after_digits_is_neither_a_figure_nor_a_name(answer):
    assert (
        ask("The town has 48,000 residents.\n", "How many?", READ, f"FINAL({answer!r}, cite=[1])").warnings
        == []
    )
