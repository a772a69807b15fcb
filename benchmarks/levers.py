"""What each part of the small profile adds, and right against wrong at each threshold of agreement.

python -m benchmarks.levers TASKS.jsonl EVAL_FOLDER

The replies come from the traces of a finished `rlm eval`, so no model is needed.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import quote

from pydantic import TypeAdapter

import rlm
from rlm.lab.evaluation import Score
from rlm.lab.grading import grade
from rlm.lab.storage import read_records
from rlm.models.protocol import Reply, Request

LEVERS = ("checks", "rows", "unopposed", "rival", "runner_up", "agreement")
THRESHOLDS = (0.2, 0.4, 0.6, 0.8, 1.0)


class Recorded:
    """Plays back a trace. Asked for samples that were never drawn, it repeats the first reply."""

    name = "recorded"

    def __init__(self, trace: Path) -> None:
        events = map(json.loads, trace.read_text(encoding="utf-8").splitlines())
        self._calls = [event for event in events if event["type"] == "model_call"]

    def complete(self, request: Request) -> Reply:
        calls = [call for call in self._calls if call["messages"][-1] == request.messages[-1]]
        if not calls:
            return Reply("")
        call = calls[-1] if request.temperature else calls[0]
        return Reply(
            call["reply"],
            call["finish_reason"],
            odds=call["odds"],
            others=tuple(call["others"]) if request.temperature or request.runners_up_from else (),
            probability=call["probability"],
        )


def row(name: str, outcomes: Counter[str]) -> str:
    return f"| {name} | {outcomes['right']} | {outcomes['wrong']} | {outcomes['declined']} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    scores = {
        each.task.id: each for each in read_records(options.folder / "results.jsonl", TypeAdapter(Score))
    }
    print("| | Right | Wrong yet allowed | Declined |\n|---|---|---|---|")
    for threshold in THRESHOLDS:
        outcomes = Counter(score.at_agreement(threshold).outcome for score in scores.values())
        print(row(f"Agreement of {threshold}", outcomes), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        profile = Path(scratch, "lever.toml")
        for lever in LEVERS:
            profile.write_text(f'base = "small"\nwithout = ["{lever}"]\n')
            outcomes = Counter()
            for name, score in scores.items():
                model = Recorded(options.folder / "traces" / f"{quote(name, safe='')}.jsonl")
                paths = [options.tasks.parent / file for file in score.task.files]
                result = rlm.analyze(score.task.question, paths, model, profile=str(profile))
                outcomes[grade(score.task, result)] += 1
            print(row(f"Without {lever}", outcomes), flush=True)


if __name__ == "__main__":
    main()
