"""Service logs in several line formats."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from random import Random

from benchmarks.generators.common import Answer, Question, Sample, Wording, phrase, sole_best


@dataclass(frozen=True)
class Entry:
    time: datetime
    event: Wording
    actor: str
    figure: int


def sample(rng: Random, wording: Wording, subject: Wording, layout: str) -> Sample:
    entries = _entries(rng, subject)
    needle = rng.choice(entries)
    entries.insert(entries.index(needle), Entry(needle.time, subject["rare"], needle.actor, needle.figure))
    lines = [
        layout.format(
            time=entry.time,
            level=entry.event["level"],
            lower_level=entry.event["level"].lower(),
            service=subject["service"],
            pid=rng.randint(100, 9999),
            message=entry.event["message"].format(
                actor=entry.actor, figure=entry.figure, serial=rng.randint(100000, 999999)
            ),
        )
        for entry in entries
    ]
    return Sample("log", "\n".join(lines) + "\n", _questions(rng, wording, subject, entries, needle.actor))


def _entries(rng: Random, subject: Wording) -> list[Entry]:
    time = datetime(rng.randint(2018, 2024), rng.randint(1, 12), rng.randint(1, 25), rng.randrange(24))
    events, actors = subject["events"], subject["actors"]
    event_weights, actor_weights = ([rng.uniform(1, 6) for _ in values] for values in (events, actors))
    entries = []
    for _ in range(rng.randint(800, 3000)):
        time += timedelta(seconds=int(rng.expovariate(1 / 150)))
        event, actor = rng.choices(events, event_weights)[0], rng.choices(actors, actor_weights)[0]
        entries.append(Entry(time, event, actor, rng.randint(5, 90000)))
    return entries


def _questions(
    rng: Random, wording: Wording, subject: Wording, entries: list[Entry], needle_actor: str
) -> list[Question]:
    event = rng.choice(subject["events"])
    measured = rng.choice([each for each in subject["events"] if "figure" in each])
    level = rng.choice(["ERROR", "WARN"])
    matching = [entry for entry in entries if entry.event is event]
    figures = [entry.figure for entry in entries if entry.event is measured]
    at_level = [entry for entry in entries if entry.event["level"] == level]
    one, threshold = rng.choice(matching), rng.randint(2, 8) * 10000
    slots = {
        "level": {"ERROR": "error", "WARN": "warning"}[level],
        "happen": event["happen"],
        "events": event["events"],
        "measured": measured["events"],
        "figure": measured["figure"],
        "actor": one.actor,
        "role": subject["role"],
        "day": f"{one.time:%Y-%m-%d}",
        "threshold": threshold,
        "missing": rng.choice(subject["missing"]),
        "rare": subject["rare"]["question"],
    }

    def ask(name: str, answer: Answer, skill: str, difficulty: int) -> Question:
        return Question(phrase(rng, wording[name], **slots), answer, skill, difficulty)

    longest_gap = max(later.time - earlier.time for earlier, later in pairwise(entries))
    questions = [
        ask("count_level", len(at_level), "count", 1),
        ask("count_event", len(matching), "count", 1),
        ask("count_actor", sum(entry.actor == one.actor for entry in matching), "filter", 2),
        ask("count_over", sum(figure > threshold for figure in figures), "filter", 3),
        ask("sum", sum(figures), "sum", 2),
        ask("highest", max(figures), "extreme", 2),
        ask("count_day", sum(entry.time.date() == one.time.date() for entry in at_level), "date", 2),
        ask("gap", int(longest_gap.total_seconds()), "date", 3),
        ask("needle", needle_actor, "needle", 1),
        ask("absent", None, "absent", 2),
    ]
    winners = [
        ask("top_actor", sole_best(Counter(entry.actor for entry in matching)), "group", 2),
        ask("top_day", sole_best(Counter(f"{entry.time:%Y-%m-%d}" for entry in at_level)), "group", 3),
    ]
    return questions + [question for question in winners if question.answer is not None]
