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


MORE = {
    "notes.txt": "Sync, 2025-03-18\nThe launch moves from 7 April to 28 April.\nBook the audit by 21 March.\n"
    "The stand is ours on 11 and 12 June.\n",
    "giji.txt": "議事録 2025年4月8日\n見積書は4月22日までに提出する。\n次回の会議は5月13日に行う。\n",
    "uriage.txt": "売上は1億2,400万円で、目標は1億5,000万円だった。\n",
    "nianbao.txt": "营业收入35.6亿元。\n研发投入为5,340万元。\n他说：“明年将重点拓展东南亚市场。”\n",
    "terms.txt": "The fee is £18,500 a month.\nThe term is 36 months from 1 February 2024.\n"
    "Liability is at most 150% of the fees of twelve months.\n",
    "orders.py": "def list_orders():\n    return fetch('/orders')\n",
    "miete.txt": "Die Kaltmiete beträgt 1.150,00 €.\n",
    "results.md": "| Item | Now | Before |\n|---|---|---|\n| Revenue | 1,284.6 | 1,102.3 |\n"
    "| Operating income | 185.1 | 115.2 |\n| Net income | 131.7 | 78.4 |\n| Debt | 420.0 | 465.5 |\n"
    "| Cash | 96.3 | 71.8 |\n",
    "web.log": "2025-06-11T13:13:20Z GET slow from 203.0.113.9\n2025-06-13T08:00:00Z GET slow\n",
    "trip.txt": "Plans for 2025\nThe offsite runs 7-9 April.\n会议定于三月十五日举行。\n",
    "mail.txt": "From: Ann\n> We cannot accept the price\n> unless [delivery](d.html) is free.\n",
    "wide.txt": "会議は３月１５日です。\n経費は9,800万円でした。\n2025-04-10 failover on node 2\n",
    "talks.txt": "Programme for April\nMonday 8: opening talk at 09:30\n",
    "vertrag.txt": "Der Vertrag beginnt am 01.03.2024.\nDie Frist endet am 15.04.\n",
    "loan.txt": "Debt fell to €310 million.\nInvoices are due in 45 days.\nDisputes take 30 days.\n"
    "Under 4.3, the Chief Financial Officer in Gdansk signs.\n",
    "report.md": "In € thousands\n\n| Item | 2024 |\n|---|---|\n| Revenue | 5,340 |\n| Cost | 1,210 |\n",
    "notes.md": "All sums are in thousands.\n\nThe fine was $1,250.\nA multa foi de R$ 310 mil.\n",
    "prices.csv": "item,price_eur\nInk,1250\nPen,4\n",
    "outage.log": "2025-01-07 02:16:31 ERROR down\n2025-01-07 03:03:04 INFO up\n"
    "2025-01-07 03:51:40 INFO cache of 6144 MiB filled in 930s\n",
    "bill.md": "| Item | $ |\n|---|---|\n| Calls, millions | 12 |\n| Disks, per million reads | 8,909 |\n",
    "pay.md": "Thousands of people work here.\n\n| Firm | Revenue ($ millions) | Pay ($) |\n|---|---|---|\n"
    "| Acme | 4,120 | 68,500 |\n",
    "lease.txt": "It runs 24 months; the deposit is 2 months.\nRent is 900 pounds or $1,150.\n",
    "zones.log": "2025-01-06T02:00:00+00:00 down\n2025-01-06T09:37:00+05:00 up\nA 300 m mast, 7900 MB\n",
    "budget.txt": "Le budget est de 740 k€.\nThe fee is €8,650 ($9,340).\nThe plant cost ₹1,860 lakh.\n",
    "biao.md": "单位：万元\n\n| 项目 | 金额 |\n|---|---|\n| 研发 | 5,340 |\n",
    "umsatz.md": "| in Mio. € | 2024 |\n|---|---|\n| Umsatz | 2.480,0 |\n",
    "sums.csv": "city,currency,sum\nAustin,USD,1200\nKyoto,JPY,264000\n",
    "bank.csv": "Date,Payee\n03/04/2025,Grocer\n07/04/2025,Rent\n",
}


def cited_answer(name, said, cite):
    bench = Bench({name: MORE[name]})
    with bench.sandbox:
        return answer(bench, name, said, cite=cite)


@pytest.mark.parametrize(
    ("name", "said", "cite"),
    [
        ("notes.txt", "On April 28th, 2025.", [2]),
        ("notes.txt", "From 11 June.", [4]),
        ("giji.txt", "2025年5月13日", [1, 3]),
        ("giji.txt", {"date": "2025-05-13"}, [3]),
        ("uriage.txt", 124000000, [1]),
        ("uriage.txt", "1.24億円で、達成率は82.7%です。", [1]),
        ("nianbao.txt", "Revenue was 3.56 billion yuan.", [1]),
        ("terms.txt", "GBP 18,500", [1]),
        ("miete.txt", "It is 1,150 EUR.", [1]),
        ("talks.txt", "The opening talk is on April 8.", [1, 2]),
        ("terms.txt", {"amount": 18500, "currency": "GBP"}, [1]),
        ("terms.txt", "It reads:\n\n> Liability is at most 150% of the fees (clause three)", [3]),
        ("terms.txt", "It is £18,500.\n\n> Note: ask a lawyer about this.", [1]),
        ("miete.txt", "Monatlich zahlen Sie 1.150 Euro.", [1]),
        ("results.md", "The margin rose to 14.4% from 10.5%.", [3, 4, 5, 6, 7]),
        ("web.log", "At 13:13 UTC.", [1]),
        ("web.log", "On 11–13 June, that is Jun 11 and 13.", [1, 2]),
        ("trip.txt", "2025-04-07", [2]),
        ("trip.txt", "3月15日。", [3]),
        ("wide.txt", "3月15日です。", [1]),
        ("bank.csv", "On 7 April.", [3]),
        ("mail.txt", "> We cannot accept the price unless delivery is free.", [2, 3]),
        ("orders.py", "`fetch()` is called by list_orders, in orders.py:1-2.", [2]),
        ("loan.txt", "It is €0.31 billion, or EUR 310m.", [1]),
        ("loan.txt", "Die Schulden betragen 310 Millionen Euro.", [1]),
        ("loan.txt", "It is 45 days, and 30 days for disputes.", [2]),
        ("loan.txt", "By Clause 4.3, the CFO in Gdańsk.", [4]),
        ("report.md", "Revenue was €5.34 million, or €5,340 thousand.", [5]),
        ("notes.md", "The fine was $1.25 million.", [3]),
        ("notes.md", "It was R$ 310,000.", [4]),
        ("prices.csv", "Ink costs €1,250.", [2]),
        ("outage.log", "About 47 minutes.", [1, 2]),
        ("outage.log", "It was 1 hour and 35 minutes.", [1, 3]),
        ("outage.log", "The cache took 15.5 minutes for 6 GiB.", [3]),
        ("report.md", "In thousands, revenue was €5,340.", [5]),
        ("budget.txt", "It is €740,000.", [1]),
        ("pay.md", "Median pay is $68,500.", [5]),
        ("lease.txt", "It runs for 2 years, at £900.", [1, 2]),
        ("zones.log", "It took 157 minutes.", [1, 2]),
        ("biao.md", "Research cost 53.4 million yuan.", [5]),
        ("umsatz.md", "Der Umsatz betrug 2,48 Mrd. €.", [3]),
        ("budget.txt", "The plant cost ₹18.6 crore.", [3]),
        ("bill.md", "Disks cost $8,909.", [4]),
        ("outage.log", "It took 46 minutes 33 seconds.", [1, 2]),
    ],
)
def test_a_sound_cited_answer_is_quiet(name, said, cite):
    result = cited_answer(name, said, cite)
    assert (result.value, result.warnings, result.usage.calls) == (said, [], 2)


@pytest.mark.parametrize(
    ("name", "said", "cite", "named"),
    [
        ("notes.txt", "By 30 March.", [3], "30 March"),
        ("notes.txt", "The launch is on 21 April.", [2], "21 April"),
        ("notes.txt", "28 April 2031", [2], "2031"),
        ("giji.txt", "5月22日", [3], "5月22日"),
        ("wide.txt", "9,800億円", [2], "9,800億"),
        ("wide.txt", "On 10 June 2025.", [3], "10 June 2025"),
        ("terms.txt", "> The fee is £27,300 a month.", [1], "the figure 27,300"),
        ("web.log", "On June 9.", [1], "June 9"),
        ("trip.txt", "On 7 June.", [2], "7 June"),
        ("uriage.txt", "売上は2億2,400万円でした。", [1], "2億2,400万"),
        ("nianbao.txt", "研发投入为5,340亿元。", [2], "5,340亿"),
        ("nianbao.txt", "Revenue was 35.6 billion yuan.", [1], "35.6"),
        ("nianbao.txt", "他说：“明年将进军欧洲，扩大产能。”", [3], "欧洲"),
        ("terms.txt", "It is over on 1 February 2028.", [2], "1 February 2028"),
        ("terms.txt", "It reads:\n\n> There is no liability for indirect loss.", [3], "indirect loss"),
        ("terms.txt", "It is 18,500 CHF.", [1], "CHF"),
        ("terms.txt", "It is 18,500 EUR.", [1], "EUR"),
        ("terms.txt", "USD 18,500", [1], "USD"),
        ("orders.py", "It is called by list_orders and cancel_order.", [2], "cancel_order"),
        ("orders.py", "It is called by `cancelOrder`.", [2], "cancelOrder"),
        ("orders.py", "It logs:\n\n```\nrun by Priyanka\n```", [2], "Priyanka"),
        ("orders.py", "It is in orders.py:1-95.", [2], "orders.py:1-95"),
        ("orders.py", "It calls this:\n\n```python\nreturn fetch_account(uid)\n```", [2], "fetch_account"),
        ("terms.txt", "It starts on 8 March 2024.", [2], "8 March 2024"),
        ("talks.txt", "The opening talk is on 8 December.", [2], "8 December"),
        ("vertrag.txt", "It starts on January 3, 2024.", [1], "January 3, 2024"),
        ("terms.txt", "It is €18,500.", [1], 'its source has "£18,500"'),
        ("terms.txt", "It is £18.5 million.", [1], 'its source has "£18,500"'),
        ("terms.txt", "The term is 36 years.", [2], 'its source has "36 months"'),
        ("loan.txt", "Debt is €310 billion.", [1], 'its source has "€310 million"'),
        ("loan.txt", "Debt is €310,000.", [1], 'its source has "€310 million"'),
        ("loan.txt", "In 45 weeks.", [2], 'its source has "45 days"'),
        ("loan.txt", "Under 4.3, invoices are due in 30 days.", [2, 4], "other figures than 30"),
        ("loan.txt", "The CTO signs.", [4], "CTO"),
        ("report.md", "Revenue was €5,340 million.", [5], 'its source has "5,340"'),
        ("report.md", "Revenue was $5.34 million.", [5], "another currency"),
        ("prices.csv", "Ink costs $1,250.", [2], "another currency"),
        ("outage.log", "About 57 minutes.", [1, 2], "57"),
        ("outage.log", "It was 35 minutes.", [1, 3], "35"),
        ("outage.log", "It was 3 hours 35 minutes.", [1, 3], "35"),
        ("report.md", "Revenue was €5,340.", [5], '"5,340", in units of 1,000'),
        ("biao.md", "Research cost 5,340 million yuan.", [5], "in units of 10,000"),
        ("biao.md", "Research cost 534 million yuan.", [5], "534"),
        ("umsatz.md", "Sales were €2.48 million.", [3], "in units of 1,000,000"),
        ("pay.md", "Revenue is $4,120.", [5], "in units of 1,000,000"),
        ("zones.log", "It took 457 minutes.", [1, 2], "457"),
        ("zones.log", "It took 5 hours.", [3], "5"),
        ("zones.log", "It has 7 GB.", [3], "7"),
        ("budget.txt", "It is €740 million.", [1], 'its source has "740 k€"'),
        ("budget.txt", "The fee is $8,650.", [2], 'its source has "€8,650"'),
        ("sums.csv", "Kyoto paid $264,000.", [3], "another currency"),
        ("outage.log", "There were 47 failures.", [1, 2], "47"),
    ],
)
def test_a_false_detail_of_a_cited_answer_is_named(name, said, cite, named):
    result = cited_answer(name, said, cite)
    assert named in " ".join(result.warnings + result.reasons)


@pytest.mark.parametrize("said", ["On 19 March.", "By 21 March.\n\n> Note that this is soon."])
def test_a_date_near_a_cited_one_and_a_note_in_a_block_only_warn(said):
    result = cited_answer("notes.txt", said, [1, 3])
    assert (result.value, len(result.warnings)) == (said, 1)


@pytest.mark.parametrize(
    ("name", "said", "cite"),
    [
        ("terms.txt", "2027-01-31", [2]),
        ("terms.txt", "1 February 2027", [2]),
        ("vertrag.txt", "15 April", []),
    ],
)
def test_a_date_that_may_follow_from_the_text_is_answered_and_marked(name, said, cite):
    result = cited_answer(name, said, cite)
    assert (result.value, result.answer) == (said, f"{said} [unverified]")


def test_a_phrase_that_was_searched_for_in_vain_only_warns(bench):
    said = 'No, it never says "act of war".'
    result = bench.run("Is war covered?", ['print(grep("act of war"))', f"FINAL({said!r})"])
    assert result.value == said and "act of war" in result.warnings[0]


def test_a_sentence_keeps_a_cited_line_when_its_figure_matched_another():
    bench = Bench({"a.txt": "§ 3 Miete\nDie Frist beträgt drei Monate.\nSie gilt für beide.\n"})
    with bench.sandbox:
        result = answer(bench, "a.txt", "Notice is 3 months. That binds both.", cite=[2])
    assert "a.txt:2" in places(result.sentences[0].evidence)


def test_a_date_that_code_filtered_by_needs_no_source():
    bench = Bench({"a.csv": "day,n\n2025-01-02,110\n2025-02-03,135\n2025-02-11,170\n"})
    total = "n = table().where('day', 'between', ['2025-02-01', '2025-02-14']).sum('n')\n"
    with bench.sandbox:
        result = bench.run("How many?", total + "FINAL(f'{n}, from February 1 to February 14.')")
    assert (result.answer, result.warnings) == ("305, from February 1 to February 14.", [])
