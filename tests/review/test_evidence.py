import pytest

import rlm
from rlm.review.evidence import MAX_EVIDENCE
from rlm.testing import ScriptedModel
from rlm_sandbox import Sandbox
from tests.review.runs import Bench, fenced

ROWS = "import csv\nrows = list(csv.DictReader(context.splitlines()))\n"
GROUPS = 'groups = sql("SELECT buyer, COUNT(*) AS n FROM t GROUP BY buyer")\n'


@pytest.mark.parametrize(
    ("code", "method"),
    [
        ('FINAL(len(grep("BALES_")))', 'counted 3 lines matching "BALES_"'),
        ('FINAL(total(grep("BALES_")))', 'summed 3 numbers from 3 lines matching "BALES_"'),
        ('FINAL(context.count("KEMI"))', 'counted 1 line matching "KEMI"'),
        ("FINAL(sum(1 for l in context.splitlines() if 'BALES' in l))", "counted 3 lines where 'BALES' in l"),
    ],
)
def test_the_method_is_one_plain_line(ledger, code, method):
    assert ledger.run("How many?", code).method == method


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        (ROWS + 'FINAL(sum(int(r["qty"]) for r in rows if r["buyer"] == "Ahlgren"))', [2, 4]),
        (ROWS + 'n = 0\nfor r in rows:\n    if float(r["price"]) > 10:\n        n += 1\nFINAL(n)', [2, 5]),
        (
            'rows = [l.split(",") for l in context.splitlines()[1:]]\nFINAL(sum(r[2] == "11" for r in rows))',
            [2, 3, 4, 5],
        ),
        ('FINAL(table().where("buyer", "=", "Ahlgren").sum("qty"))', [2, 4]),
        ('t = table()\nFINAL(t.where("id", "=", 1).sum("qty") - t.where("id", "=", 4).sum("qty"))', [2, 5]),
        ('FINAL(table().top("price")[0]["buyer"])', [5]),
        ('FINAL([r["id"] for r in table() if r["qty"] == 11])', [3, 5]),
        (GROUPS + 'FINAL([r["n"] for r in groups if r["buyer"] == "Ahlgren"])', [2, 4]),
        (GROUPS + 'FINAL(max(groups, key=lambda r: r["n"])["buyer"])', [2, 4]),
    ],
)
def test_only_the_rows_that_were_used_are_cited(orders, code, lines):
    assert [one.line for one in orders.run("Which?", code).evidence] == lines


def test_evidence_is_capped_with_its_full_count_and_placed_in_its_own_file():
    bench = Bench({"a.log": "ok\n" * 3, "b.log": "ok\nfailed\n" * 300})
    with bench.sandbox:
        for code in (
            'len(grep("failed"))',
            'sum(l == "failed" for l in context.split("\\n") if l != "ok" and l)',
        ):
            result = bench.run("How many failed?", f"FINAL({code})")
            assert (result.value, result.evidence_count, len(result.evidence)) == (300, 300, MAX_EVIDENCE)
            assert [(one.source, one.line, one.quote) for one in result.evidence[:2]] == [
                ("b.log", 2, "failed"),
                ("b.log", 4, "failed"),
            ]


@pytest.mark.parametrize(
    "cells",
    [
        ['hits = grep("BALES_")\nprint(hits[9])\nn = 0', "FINAL(len(hits))"],
        [
            'ns = [len(grep("BALES_"))]',
            "ns.clear()\nprint(ns.__class__.__bases__)",
            "ns = [*ns]\nFINAL(len(ns) + len(context))",
        ],
        ['ns = [len(grep("BALES_"))]', "ns.clear()\nasync def f(): pass", "ns = [*ns]\nFINAL(sum(ns))"],
        ["print(1 / 0)", "def broken(:", 'FINAL(len(grep("BALES_")))'],
        [
            'print(grep("Harbour"))\nfor h in grep("."):\n    memory.append(h.line_num)\n    int(h.line)',
            "FINAL(memory[-1] + 1)",
        ],
        ['ns = [len(grep("BALES_"))]', "ns.append(1)\nimport os", "FINAL(sum(ns))"],
        ['ns = []\nsame = ns\nsame.append(len(grep("BALES_")))', "FINAL(ns)"],
        ['n = len(grep("BALES_"))\nFINAL(max(n, 410))\nn = 0', "FINAL(n)"],
        [
            'n = 0\nfor h in grep("BALES_"):\n    n += 1\n    if n == 2:\n        FINAL(max(n, 410))',
            "FINAL(n)",
        ],
        ['context = context.lower()\nn = context.count("turku")', 'FINAL(n + context.count("Turku"))'],
        ['total = len(grep("BALES_"))', "FINAL(total)"],
    ],
)
def test_the_code_replays_in_a_fresh_sandbox(ledger, cells):
    result = ledger.run("How many?", cells)
    assert result.decision == "allow"
    with Sandbox(ledger.corpus) as fresh:
        replayed = fresh.run(result.code)
    assert (replayed.error, replayed.value) == (None, result.value)


def test_the_code_leaves_out_what_led_nowhere(ledger):
    result = ledger.run(
        "How many?", ['print(grep("crane"))', 'hits = grep("BALES_")\nprint(hits)', "FINAL(len(hits))"]
    )
    assert result.code == 'hits = grep("BALES_")\nFINAL(len(hits))'


def test_finding_the_lines_changes_no_variable(ledger):
    ledger.run(
        "How many?",
        [
            "kept = []\nmemory.clear()",
            "for l in context.splitlines():\n    kept.append(l)\n    memory.append(l)\nFINAL(len(kept))",
        ],
    )
    assert ledger.sandbox.run("FINAL([len(kept), len(memory)])").value == [9, 9]


def test_two_loops_do_not_count_the_same_lines_twice(orders):
    cell = "rows = [row for row in context.splitlines()[1:3]]\nFINAL(sum(len(row) for row in rows))"
    assert orders.run("How long are the first orders?", cell).evidence_count == 2


@pytest.mark.parametrize(
    ("cite", "lines"),
    [
        ("[4, 2]", [4, 2, 3, 5]),
        ('grep("Castro")', [5, 2, 3, 4]),
        ('table().where("buyer", "=", "Brandt")', [3, 2, 4, 5]),
        ('sql("SELECT sum(price) FROM t WHERE qty = 11")[0]', [3, 5, 2, 4]),
        ('[table()[2], "orders.csv:5"]', [4, 5, 2, 3]),
        ('[l for l in context.splitlines() if "Castro" in l]', [5, 2, 3, 4]),
    ],
)
def test_cited_lines_lead_the_evidence(orders, cite, lines):
    result = orders.run("How many?", f'FINAL(table().sum("qty"), cite={cite})')
    assert (result.value, [one.line for one in result.evidence]) == (32, lines)


@pytest.mark.parametrize("cite", ["[6]", "0", '"orders.csv:9"', '"Nobody ordered"', "1.5"])
def test_a_citation_of_nothing_is_an_error_of_the_cell(orders, cite):
    result = orders.sandbox.run(f"FINAL(1, cite={cite})")
    assert not result.final and "cite" in result.error.splitlines()[-1]


def test_a_place_is_cited_by_its_own_files_line():
    bench = Bench({"a.py": "x = 1\n" * 9, "b.py": "import a\nlimit = 30\n"})
    with bench.sandbox:
        result = bench.run("Which limit?", 'FINAL(30, cite="b.py:2")')
    assert [(one.source, one.line) for one in result.evidence] == [("b.py", 2)]


def test_each_sentence_has_its_own_sources():
    noise = "10:00 INFO api: request ok\n" * 30
    bench = Bench(
        {"a.log": f"{noise}10:03 WARN db: connection pool exhausted\n{noise}10:26 INFO rollback complete\n"}
    )
    said = ["The connection pool was exhausted.", "A rollback ended it at 10:26.", "Be careful."]
    with bench.sandbox:
        result = bench.run(
            "What happened?", ['print(grep("."))\nprint(context)', f"FINAL({' '.join(said)!r})"]
        )
    assert [one.line for one in result.evidence] == [31, 62]
    assert [(one.text, [cited.line for cited in one.evidence]) for one in result.sentences] == [
        (said[0], [31]),
        (said[1], [62]),
        (said[2], []),
    ]


def test_a_yes_leads_with_the_line_that_is_closest_to_the_question(ledger):
    result = ledger.run("Was the crane serviced?", ["print(context)", 'FINAL("Yes")'])
    assert result.evidence[0].line == 3


def test_two_like_calls_are_told_apart_by_where_they_stand(ledger):
    cell = 'word = "crane"\nprint(grep(word))\nword = "KEMI"\nFINAL(len(grep(word)))'
    assert [one.line for one in ledger.run("How many?", cell).evidence] == [6]


def test_html_on_one_line_is_cited_by_section_and_table(tmp_path):
    table = "<table><tr><th>Port</th><th>Fee</th></tr><tr><td>{}</td><td>{}</td></tr></table>"
    page = tmp_path / "fees.html"
    page.write_text(f"<h1>North</h1>{table.format('Kemi', 40)}<h1>South</h1>{table.format('Turku', 55)}")
    model = ScriptedModel(fenced(['FINAL(number(grep("Turku")))']))
    [cited] = rlm.analyze("What is the fee in Turku?", page, model).evidence
    assert (cited.line, cited.section) == (1, "South, table 2")


@pytest.mark.parametrize(
    ("code", "method"),
    [
        ('table().where("qty", ">", 5).count()', 'counted 3 rows of orders where "qty" > 5'),
        ('sql("SELECT max(qty) FROM t")[0][0]', "ran SELECT max(qty) FROM t"),
        ('sum(table().values("qty"))', 'summed 4 values of "qty"'),
    ],
)
def test_the_method_of_a_table_says_each_thing_once(orders, code, method):
    assert orders.run("How many?", f"FINAL({code})").method == method


def test_the_method_says_that_a_model_labelled_the_items(ledger):
    replies = [
        *fenced(['FINAL(classify(grep("BALES_"), ["big", "small"]).count("big"))']),
        "1: big\n2: big\n3: small",
    ]
    result = ledger.ask("How many are big?", replies)
    assert result.value == 2 and result.method.endswith("a model labelled the items")


def test_a_retyped_result_rests_on_the_statement_that_printed_it(ledger):
    cells = ['print(grep("crane"))\nprint(total(grep("BALES_")))\nprint(grep("Quay"))', "FINAL(2277)"]
    assert [one.line for one in ledger.run("How many bales?", cells).evidence] == [2, 4, 6]


@pytest.mark.parametrize(
    "pick",
    ['FINAL(sorted(rows, key=cost)[-1]["buyer"])', 'rows.sort(key=cost, reverse=True)\nFINAL(rows[0]["id"])'],
)
def test_the_end_of_a_ranking_is_its_evidence(orders, pick):
    result = orders.run("Which?", f'{ROWS}cost = lambda row: float(row["price"])\n{pick}')
    assert [each.line for each in result.evidence] == [5]


def test_a_mean_is_not_said_to_be_a_count(orders):
    code = f'{ROWS}n = 0\nfor r in rows:\n    n += int(r["qty"])\nFINAL(n / len(rows))'
    assert orders.run("What is the mean?", code).method.startswith("computed from")


def run_on(name, text, cells):
    bench = Bench({name: text})
    with bench.sandbox:
        return bench.run("Which?", cells)


def test_the_line_of_a_maximum_leads_however_late_it_comes():
    log = "".join(f"GET took={8940 if n == 150 else 20 + n}\n" for n in range(200))
    result = run_on("a.log", log, "import re\nFINAL(max(map(int, re.findall(r'took=(\\d+)', context))))")
    assert (result.value, result.evidence[0].line) == (8940, 151)


def test_a_first_look_at_the_table_is_no_evidence():
    rows = "".join(f"{n + 11},{'cancelled' if n % 4 == 1 else 'shipped'}\n" for n in range(12))
    cells = [
        "t = table()\nprint(len(t), t.distinct('status'))",
        "print(sum(r['qty'] for r in t if r['status'] == 'shipped'))",
        "FINAL('We shipped 150 units.')",
    ]
    result = run_on("o.csv", f"qty,status\n{rows}", cells)
    assert {one.quote.split(",")[1] for one in result.evidence} == {"shipped"}
    assert result.method.startswith("summed values from 9 lines where status = 'shipped'")
