"""What each part of the small profile contributes: a task file, run with one part switched off at a time.

python -m benchmarks.levers TASKS.jsonl [--levers checks,agreement] [--only ID,ID]

Replies are cached, so only the prompts that a lever changes are paid for.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

import rlm
from rlm.config import Limits, Settings
from rlm.lab.grading import Expected, grade, matches
from rlm.models.protocol import Reply, Request

LEVERS = {
    "nothing": "",
    "checks": 'without = ["checks"]',
    "agreement": 'without = ["agreement"]',
    "grammar": 'without = ["grammar"]',
    "examples": 'without = ["examples"]',
    "model": "",
    "guiding": 'writer = "free"',
    "guiding-and-healing": 'writer = "free"',
}


class FirstChoice:
    """Stands in for the model, to show how far the engine's offers and checks go alone."""

    name = "first choice"

    def complete(self, request: Request) -> Reply:
        return Reply(request.choices[0] if request.choices else "")


def outcomes(lever: str, tasks: list[dict], folder: Path, profile: Path) -> Counter[str]:
    profile.write_text(f'base = "small"\n{LEVERS[lever]}\n')
    model = FirstChoice() if lever == "model" else None
    settings = Settings(
        profile=str(profile), cache=not model, heal="healing" not in lever, limits=Limits(max_turns=2)
    )
    found: Counter[str] = Counter()
    for task in tasks:
        with rlm.Session.from_settings(
            [folder / name for name in task["files"]], settings, model=model
        ) as session:
            result = session.ask(task["question"])
        outcome = grade(Expected(**task), result)
        found[outcome] += 1
        if outcome == "declined" and result.draft:
            found["with a right draft"] += matches(Expected(**task), result.draft)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--levers", default=",".join(LEVERS))
    parser.add_argument("--only")
    options = parser.parse_args()
    tasks = [json.loads(line) for line in options.tasks.read_text().splitlines()]
    tasks = [task for task in tasks if not options.only or task["id"] in options.only.split(",")]
    with tempfile.TemporaryDirectory() as scratch:
        for lever in options.levers.split(","):
            found = outcomes(lever, tasks, options.tasks.parent, Path(scratch, "lever.toml"))
            print(f"without {lever}: {dict(found)}", flush=True)


if __name__ == "__main__":
    main()
