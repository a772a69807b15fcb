import pytest

from rlm.review.evidence import MAX_EVIDENCE
from rlm_sandbox import Sandbox
from tests.review.runs import Bench

ROWS = "import csv\nrows = list(csv.DictReader(context.splitlines()))\n"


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
