"""What the generators share: the splits' wording, the task format and the command line."""

import argparse
import json
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any

SPLITS = ("dev", "held-out")
Wording = Mapping[str, Any]
Answer = int | float | str | list[str] | None


@dataclass(frozen=True)
class Question:
    question: str
    answer: Answer
    skill: str
    difficulty: int
    tolerance: float = 0

    def task(self, task_id: str, file: str) -> dict[str, Any]:
        kinds = {type(None): "absent", str: "text", list: "list"}
        return {
            "id": task_id,
            "files": [file],
            **asdict(self),
            "kind": kinds.get(type(self.answer), "number"),
        }


@dataclass(frozen=True)
class Sample:
    """One file and what can be asked of it."""

    suffix: str
    text: str
    questions: list[Question]


def load_wording(split: str, generator: str) -> Wording:
    path = Path(__file__).parent / "splits" / split / f"{generator}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def phrase(rng: Random, templates: list[str], **slots: object) -> str:
    """One of the templates, filled in and begun with a capital."""
    text = rng.choice(templates).format(**slots)
    return text[0].upper() + text[1:]


def sole_best(scores: Mapping[str, float]) -> str | None:
    """The key with the highest score, or None where a tie would make the question ambiguous."""
    best = max(scores.values())
    winners = [key for key, score in scores.items() if score == best]
    return winners[0] if len(winners) == 1 else None


def argument_parser(description: str | None, count: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("out", type=Path, help="folder for tasks.jsonl and its files")
    parser.add_argument("--split", choices=SPLITS, default="dev")
    parser.add_argument("--count", type=int, default=count, help=f"number of tasks (default {count})")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def write_tasks(folder: Path, tasks: Iterable[Mapping[str, Any]]) -> Path:
    path = folder / "tasks.jsonl"
    path.write_text("".join(json.dumps(task) + "\n" for task in tasks), encoding="utf-8")
    return path
