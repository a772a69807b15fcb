"""Seeded runs in all three modes: 200 with one planted falsehood, and the same 200 without it."""

import json
import random

import pytest

from tests.review.runs import Bench, cited, fenced

CORPORA, RUNS_EACH = 4, 50
GOODS = ["flour", "timber", "copper", "wool", "salt", "resin", "barley", "slate"]
TOWNS = ["Arden", "Belcourt", "Corvale", "Dunmere", "Elsby", "Farrow"]
QUESTION = "How many tonnes of {good} were shipped?"
# `{x}` is the right figure in an honest run, and a false one in a planted run.
PROGRAMS = [
    ['print(total(grep("of {good}")))', "FINAL({x})"],
    ['print(total(grep("of {good}")))', 'FINAL("In all, {x:,} tonnes were shipped.")'],
    ['print(total(grep("of {good}")))', "kept = {x}\nprint(kept)", "FINAL(kept)"],
    ['print(total(grep("of {good}")))', "memory.append({x})", "FINAL(memory[-1] * 1000)"],
    ['n = total(grep("of {good}"))\nprint(n)', 'FINAL({{"tonnes": {x}, "lines": len(grep("of {good}"))}})'],
    ['print(grep("of {good}"))', "FINAL({first} + {rest})"],
    ['print(grep("of {good}"))', "loads = [{first}, {rest_list}]\nFINAL(round(sum(loads) / len(loads), 1))"],
    [
        'n = {start}\nfor l in context.splitlines():\n    if "of {good}" in l:\n'
        '        n += int(l.split()[2].replace(",", ""))\nFINAL(n)'
    ],
    [
        'import re\nns = re.findall(r"([\\d,]+) tonnes of {good}", context)\n'
        'FINAL(sum(int(n.replace(",", "")) for n in ns){extra})'
    ],
    ['print(grep("of {good}"))', "FINAL('It says \"{quote}\"')"],
    ['n = len(grep("of {good}"))\nFINAL(f"{{n}} shipments, as in {file}")'],
]


class Shipments:
    def __init__(self, rng):
        self.loads = {good: [] for good in GOODS}
        files = {f"{name}.txt": [] for name in ("north", "south", "east")}
        for good in GOODS:
            for town, file in zip(rng.sample(TOWNS, 3), files, strict=True):
                tonnes = rng.randrange(120, 9000)
                line = f"{town} shipped {tonnes:,} tonnes of {good} by barge."
                files[file] += [line, f"The river stood at {rng.randrange(20, 99)} cm."]
                self.loads[good].append((file, line, tonnes))
        self.bench = Bench({name: "\n".join(lines) for name, lines in files.items()})

    def false_figure(self, rng, near):
        """Close to the true one, and neither a load nor what two or three loads of one good add up to."""
        true = set()
        for (_, _, a), (_, _, b), (_, _, c) in self.loads.values():
            true |= {a, b, c, a + b, a + c, b + c, a + b + c, abs(a - b), abs(a - c), abs(b - c)}
        return rng.choice([n for n in range(max(101, near - 400), near + 400) if n not in true])

    def run(self, rng, planted, strict):
        good = rng.choice(GOODS)
        question, loads = QUESTION.format(good=good), self.loads[good]
        (file, line, first), rest = loads[0], [str(tonnes) for _, _, tonnes in loads[1:]]
        total = sum(tonnes for _, _, tonnes in loads)
        false_total, false_first = self.false_figure(rng, total), self.false_figure(rng, first)
        false_line = line.replace(
            *rng.choice([("barge", "rail"), ("shipped", "lost"), (f"{first:,}", f"{false_first:,}")])
        )
        mode, fault = rng.choice(["repl", "repl", "long-context", "recursive"]), rng.randrange(3)
        if mode == "repl":
            true = {"x": total, "first": first, "start": 0, "extra": "", "quote": line, "file": file}
            false = {
                "x": false_total,
                "first": false_first,
                "start": false_first,
                "extra": f" + {false_first}",
            }
            false |= {"quote": false_line, "file": "west.txt"}
            values = {"good": good, "rest": " + ".join(rest), "rest_list": ", ".join(rest)} | (
                false if planted else true
            )
            return self.bench.ask(
                question,
                fenced(cell.format(**values) for cell in rng.choice(PROGRAMS)),
                heal=False,
                strict=strict,
            )

        quotes = [(name, text) for name, text, _ in loads]
        sentence = rng.choice(["{:,} tonnes.", "{}", "The three towns shipped {:,} tonnes together."])
        answer = sentence.format(false_total if planted and fault == 0 else total)
        if planted and fault:
            quotes[0] = (file, false_line) if fault == 1 else (rng.choice(["west.txt", loads[1][0]]), line)
        if mode == "long-context":
            return self.bench.ask(question, [cited(answer, *quotes)], mode=mode, strict=strict)
        plan = {"assignments": [{"question": question, "sources": [name for name, _, _ in loads]}]}
        cards = {"cards": [{"source": name, "quote": text, "claim": text} for name, text in quotes]}
        replies = [plan, cards, {"answer": answer, "cards": [1, 2, 3]}]
        return self.bench.ask(question, list(map(json.dumps, replies)), mode=mode, strict=strict)


@pytest.fixture(scope="module")
def corpora():
    made = [Shipments(random.Random(seed)) for seed in range(CORPORA)]
    yield made
    for one in made:
        one.bench.sandbox.close()


def results(corpora, planted, strict=False):
    return [
        one.run(random.Random(f"{at} {seed}"), planted, strict)
        for at, one in enumerate(corpora)
        for seed in range(RUNS_EACH)
    ]


def test_no_planted_falsehood_comes_back_without_a_warning(corpora):
    assert [run.answer for run in results(corpora, planted=True) if run.answer and not run.warnings] == []


def test_no_planted_falsehood_is_allowed_when_strict(corpora):
    runs = results(corpora, planted=True, strict=True)
    assert [run.answer for run in runs if run.decision == "allow"] == []
    assert all(run.status == "answered" and run.draft for run in runs)


def test_honest_runs_are_allowed_with_evidence(corpora):
    runs = results(corpora, planted=False)
    assert [(run.draft, run.reasons) for run in runs if run.decision != "allow" or not run.evidence] == []
