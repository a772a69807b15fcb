"""Answers in prose, as a strong model writes them after reading."""

import pytest

from tests.review.runs import Bench

FILES = {
    "access.log": "".join(
        f'10.0.0.{n % 7} - - [03/Feb/2025:09:{n // 2:02}:42 +0000] "GET /cart" 200 {n + 20}\n'
        for n in range(90)
    ),
    "client.py": "def fetch(url):\n    return with_retry(url)\n\n\ndef push(url):\n    return post(url)\n",
    "acta.txt": "Hubo 7 votos a favor y 2 en contra.\nLa obra comenzará el 5 de mayo de 2025.\n",
    "kisoku.txt": "第5条 年次有給休暇は20日とする。\n第6条 残業には許可を要する。\n",
    "sales.txt": "بلغت المبيعات ٣٥٠٠ دينار.\nوكانت ٢٨٠٠ دينار.\n",
    "policy.txt": "The nightly limit is $260.\nAlcohol is never reimbursed.\n",
    "units.csv": "unit,now,before\nCloud,4812,3907\nOps,2240,2515\nSupport,918,880\n",
}


@pytest.fixture(scope="module")
def bench():
    bench = Bench(FILES)
    with bench.sandbox:
        yield bench


def answer(bench, name, said, question="What does it say?", cite=None):
    return bench.run(question, [f"print(documents[{name!r}])", f"FINAL({said!r}, cite={cite})"])


def places(evidence):
    return [f"{one.source}:{one.line}" for one in evidence]


@pytest.mark.parametrize(
    ("name", "said", "first"),
    [
        ("access.log", "The cart was fetched on 3 February at 09:44.", None),
        ("access.log", "The cart was busy from 09:00-09:30, so watch p99 in Q1.", None),
        ("client.py", "`with_retry` is called in client.py:2.", 2),
        ("acta.txt", "Empieza el 5 de mayo.", 2),
        ("acta.txt", "Work starts in May, early in FY2025.", 2),
        ("sales.txt", "زادت بمقدار ٧٠٠ دينار، أي ٢٥٪.", 1),
        ("policy.txt", "It's the guests' limit of $260, and that's the hotels' too.", 1),
        ("policy.txt", "It says 'alcohol is never reimbursed'.", 2),
    ],
)
def test_a_sound_sentence_is_quiet(bench, name, said, first):
    result = answer(bench, name, said)
    assert (result.value, result.warnings, result.usage.calls) == (said, [], 2)
    assert result.evidence[0].source == name and first in (None, result.evidence[0].line)


@pytest.mark.parametrize(
    ("name", "said", "named"),
    [
        ("access.log", "The cart was fetched on 3 February at 11:42.", "11:42"),
        ("access.log", "There were 57 failures.", "57"),
        ("access.log", "It was in FY2031.", "FY2031"),
        ("client.py", "It is retried by `retry_post()`.", "retry_post"),
        ("client.py", "The limit is set in policy.txt:2.", "policy.txt:2"),
        ("kisoku.txt", "年次有給休暇は30日です（第5条）。", "30"),
        ("policy.txt", "It says 'alcohol is reimbursed with dinner'.", "with dinner"),
    ],
)
def test_a_false_detail_is_named(bench, name, said, named):
    result = bench.run("Why?", [f"print(documents[{name!r}])", f"FINAL({said!r})"])
    assert named in " ".join(result.warnings + result.reasons)


def test_a_figure_may_be_multiplied_by_one_from_the_question(bench):
    result = answer(bench, "policy.txt", "At $260 a night, that is $780.", "What may 3 nights cost?")
    assert (result.warnings, places(result.evidence)) == ([], ["policy.txt:1"])


def test_a_common_word_that_pads_a_list_is_named(bench):
    result = bench.run("Which units?", 'FINAL(table("units").values("unit") + ["Marketing"])')
    assert result.warnings == ["Named in the answer, but not in the files: Marketing."]


def test_a_worked_out_figure_rests_on_its_own_row(bench):
    result = answer(bench, "units.csv", "Cloud rose by 905. Ops fell by 275.")
    assert [places(one.evidence) for one in result.sentences] == [["units.csv:2"], ["units.csv:3"]]


def test_a_computed_sentence_rests_on_the_rows_that_it_names(bench):
    cell = """FINAL("\\n".join(f"{r['unit']}: {r['now'] - r['before']}" for r in table("units")))"""
    sentences = bench.run("How did each change?", cell).sentences
    assert [places(one.evidence) for one in sentences] == [[f"units.csv:{n}"] for n in (2, 3, 4)]


def test_a_cited_line_goes_to_the_sentence_that_has_no_other(bench):
    result = answer(bench, "acta.txt", "It got 7 votes. Building starts soon.", cite='"acta.txt:1-2"')
    assert [places(one.evidence) for one in result.sentences] == [["acta.txt:1"], ["acta.txt:2"]]


def test_the_method_names_no_single_step_of_several(bench):
    cell = 'now = table("units").values("now")\nFINAL(max(now) - min(now))'
    assert bench.run("How wide is the spread?", cell).method == 'computed from 3 values of "now"'


def test_a_no_after_a_search_that_found_nothing_needs_no_citation(bench):
    result = bench.run("Is parking paid?", ['print(grep("parking"))', 'FINAL("No")'], strict=True)
    assert (result.value, result.method) == ("No", 'found 0 lines matching "parking"')


def test_a_figure_that_code_searched_for_may_be_named_but_is_no_answer(bench):
    look = 'print(len(grep(" 502 ")))'
    assert bench.run("Any errors?", [look, 'FINAL("There is no 502 error.")'], strict=True).answer
    assert bench.run("How many errors?", [look, "FINAL(502)"]).answer is None


def test_the_lines_of_what_a_sentence_names_lead(bench):
    look = "print(Counter(line.split()[0] for line in context.splitlines()[:90]).most_common())"
    cells = [f"from collections import Counter\n{look}", 'FINAL("10.0.0.4, with 13 requests")']
    assert {one.quote[:8] for one in bench.run("Who called?", cells).evidence[:8]} == {"10.0.0.4"}


def test_a_day_without_its_year_may_be_computed_with():
    bench = Bench({"minutes.txt": "The launch moves from 3 March to 14 April.\n"})
    cell = "from datetime import date\nFINAL((date(2025, 4, {}) - date(2025, 3, 3)).days, cite=[1])"
    with bench.sandbox:
        assert bench.run("By how many days?", cell.format(14), strict=True).value == 42
        assert "2025-04-15" in bench.run("By how many days?", cell.format(15)).warnings[0]


def test_a_long_listing_has_its_evidence_once(bench):
    cell = """FINAL("\\n".join(f"At {hit.line[26:31]}" for hit in grep("cart")))"""
    result = bench.run("When was the cart fetched?", cell)
    assert (result.sentences, result.evidence_count) == ([], 90)


def test_the_method_keeps_two_computations_apart(bench):
    cell = 't = table("units")\nFINAL(t.where("unit", "=", "Ops").sum("now") / t.sum("now"))'
    part, whole = bench.run("Which share has Ops?", cell).method.split("; ")
    assert part.endswith("where \"unit\" = 'Ops'") and whole == 'summed 3 values of "now"'


def test_the_number_of_a_lists_item_is_not_marked(bench):
    result = answer(bench, "policy.txt", "1. The limit is $260.\n47. Allow 47 guests.")
    assert result.answer == "1. The limit is $260.\n47. Allow 47 [unverified] guests."
