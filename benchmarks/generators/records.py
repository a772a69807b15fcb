"""Tables and JSON: one set of records, written in several layouts."""

import csv
import io
import json
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random
from statistics import fmean

from benchmarks.generators.common import Answer, Question, Sample, Wording, phrase, sole_best

TABLE_LAYOUTS = ("csv", "md", "tsv")
JSON_LAYOUTS = ("json", "jsonl")
COLUMNS = ("id", "date", "group", "state", "amount", "quantity")


@dataclass(frozen=True)
class Record:
    id: str
    date: date
    group: str
    state: str
    amount: float
    quantity: int


def sample(rng: Random, wording: Wording, subject: Wording, layout: str) -> Sample:
    records = _records(rng, subject)
    return Sample(layout, _render(records, subject, layout), _questions(rng, wording, subject, records))


def _records(rng: Random, subject: Wording) -> list[Record]:
    first_day = date(rng.randint(2015, 2022), 1, 1)
    groups, states = subject["group"]["values"], subject["state"]["values"]
    group_weights, state_weights = ([rng.uniform(1, 4) for _ in values] for values in (groups, states))
    return [
        Record(
            id=f"{subject['id']['prefix']}{number}",
            date=first_day + timedelta(days=rng.randrange(3 * 365)),
            group=rng.choices(groups, group_weights)[0],
            state=rng.choices(states, state_weights)[0],
            amount=round(rng.uniform(*subject["amount"]["range"]), 2),
            quantity=rng.randint(*subject["quantity"]["range"]),
        )
        for number in rng.sample(range(10000, 99999), rng.randint(200, 1500))
    ]


def _render(records: list[Record], subject: Wording, layout: str) -> str:
    header = [subject[column]["header"] for column in COLUMNS]
    rows = [[r.id, r.date.isoformat(), r.group, r.state, r.amount, r.quantity] for r in records]
    if layout == "md":
        lines = ["| " + " | ".join(map(str, row)) + " |\n" for row in (header, ["---"] * len(header), *rows)]
        return f"# {subject['things'].capitalize()}\n\n" + "".join(lines)
    if layout == "jsonl":
        return "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
    if layout == "json":
        pairs = [list(zip(header, row, strict=True)) for row in rows]
        nested = [{**dict(pair[:3]), "details": dict(pair[3:])} for pair in pairs]
        return json.dumps({"version": 2, subject["things"]: nested}, indent=2) + "\n"
    text = io.StringIO()
    csv.writer(text, delimiter="," if layout == "csv" else "\t", lineterminator="\n").writerows(
        [header, *rows]
    )
    return text.getvalue()


def _questions(rng: Random, wording: Wording, subject: Wording, records: list[Record]) -> list[Question]:
    one = rng.choice(records)
    threshold = round(sum(subject["amount"]["range"]) * rng.uniform(0.3, 0.7))
    slots = {
        "thing": subject["thing"],
        "things": subject["things"],
        **{column: subject[column]["phrase"] for column in COLUMNS},
        "in_group": subject["group"]["clause"].format(one.group),
        "in_state": subject["state"]["clause"].format(one.state),
        "key": one.id,
        "unknown_key": f"{subject['id']['prefix']}{rng.randint(1000, 9999)}X",
        "year": one.date.year,
        "month": f"{one.date:%B %Y}",
        "threshold": threshold,
        "missing": rng.choice(subject["missing"]),
    }

    def ask(name: str, answer: Answer, skill: str, difficulty: int, tolerance: float = 0) -> Question:
        return Question(phrase(rng, wording[name], **slots), answer, skill, difficulty, tolerance)

    in_group = [r for r in records if r.group == one.group]
    in_state = [r for r in records if r.state == one.state]
    in_year = [r for r in records if r.date.year == one.date.year]
    totals = {g: sum(r.quantity for r in records if r.group == g) for g in subject["group"]["values"]}
    questions = [
        ask("count_all", len(records), "count", 1),
        ask("count_state", len(in_state), "count", 1),
        ask("sum_all", sum(r.quantity for r in records), "sum", 1),
        ask("sum_group", round(sum(r.amount for r in in_group), 2), "sum", 2, 0.01),
        ask("mean_state", round(fmean(r.amount for r in in_state), 2), "sum", 2, 0.01),
        ask("count_over", sum(r.amount > threshold for r in records), "filter", 2),
        ask("count_both", sum(r.state == one.state for r in in_group), "filter", 3),
        ask("distinct", sorted({r.group for r in records}), "group", 2),
        ask("highest", max(r.amount for r in records), "extreme", 1),
        ask("lowest_group", min(r.amount for r in in_group), "extreme", 2),
        ask("count_year", len(in_year), "date", 2),
        ask("sum_month", sum(r.quantity for r in in_year if r.date.month == one.date.month), "date", 3),
        ask("earliest", min(r.date for r in in_group).isoformat(), "date", 2),
        ask("lookup_amount", one.amount, "lookup", 1),
        ask("lookup_group", one.group, "lookup", 1),
        ask("absent_field", None, "absent", 2),
        ask("absent_record", None, "absent", 2),
    ]
    winners = [
        ask("commonest", sole_best(Counter(r.group for r in records)), "group", 2),
        ask("largest_total", sole_best(totals), "group", 3),
        ask("which_highest", sole_best({r.id: r.amount for r in records}), "extreme", 2),
    ]
    return questions + [question for question in winners if question.answer is not None]
