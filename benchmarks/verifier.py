"""How many false and true answers `--verify` stops.

    python benchmarks/verifier.py --out odds.jsonl [--model NAME]   # runs; resumes if the file exists
    python benchmarks/verifier.py --out odds.jsonl --score          # scores the saved odds again

A scripted model reads each document and gives a fixed answer. Only the verifier is a real model.
"""

import argparse
import json
import statistics
import sys
import tomllib
from pathlib import Path

import rlm
from rlm.models.resolve import resolve_model
from rlm.review.verifier import SMALL_THRESHOLD
from rlm.testing import ScriptedModel

HERE = Path(__file__).parent
THRESHOLDS = sorted({0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, SMALL_THRESHOLD})


def cases():
    """Each as (file name, text, question, replies, whether the answer is true)."""
    for document in tomllib.loads((HERE / "verifier_cases.toml").read_text(encoding="utf-8"))["document"]:
        for label in ("true", "false"):
            for answer in document[label]:
                replies = [f"```python\n{code}\n```" for code in ("print(context)", f"FINAL({answer!r})")]
                yield document["name"], document["text"], document["question"], replies, label == "true"
    for line in (HERE.parent / "tests/review/answers.jsonl").read_text(encoding="utf-8").splitlines():
        if (case := json.loads(line))["expect"].get("false"):
            yield f"{case['name']}.txt", case["document"], case["question"], case["replies"], False


def run(case, verifier):
    name, text, question, replies, is_true = case
    events = []
    result = rlm.analyze(
        question,
        rlm.Document(text, name=name),
        ScriptedModel(replies),
        # No turn is left for a revision, which would only be verified again.
        limits=rlm.Limits(max_turns=len(replies)),
        on_event=events.append,
        verifier_model=verifier,
    )
    calls = [event for event in events if event.type == "model_call" and event.purpose == "verify"]
    return {
        "answer": replies[-1],
        "true": is_true,
        "stopped": result.decision != "allow",
        "calls": [
            {
                "prompt": call.messages[-1]["content"],
                "reply": call.reply,
                "odds": call.odds,
                "uncached_tokens": call.input_tokens - call.cached_tokens,
                "seconds": call.seconds,
            }
            for call in calls
        ],
    }


def is_stopped(row, threshold):
    """A row without odds was stopped by the checks before any call, or by a model that gives none."""
    odds = [call["odds"] for call in row["calls"] if call["odds"]]
    if not odds:
        return row["stopped"]
    return any(one.get("yes", 0) < threshold * sum(one.values()) for one in odds)


def report(rows):
    false, true = ([row for row in rows if row["true"] == label] for label in (False, True))
    print(f"{len(false)} false and {len(true)} true answers")
    print(f"Stopped before the verifier: {sum(row['stopped'] and not row['calls'] for row in rows)}")
    print(f"As run: {sum(row['stopped'] for row in false)} false, {sum(row['stopped'] for row in true)} true")
    for threshold in THRESHOLDS:
        shares = [
            sum(is_stopped(row, threshold) for row in some) / (len(some) or 1) for some in (false, true)
        ]
        print(
            f"Threshold {threshold:.2f}: stops {shares[0]:.0%} of the false and {shares[1]:.0%} of the true"
        )
    if calls := [call for row in rows for call in row["calls"]]:
        tokens, seconds = (
            statistics.median(call[key] for call in calls) for key in ("uncached_tokens", "seconds")
        )
        print(f"{len(calls)} calls; the median has {tokens:.0f} uncached tokens and takes {seconds:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True, help="where each answer's odds are kept")
    parser.add_argument("--model", help="the verifier; by default the embedded model")
    parser.add_argument("--api-base")
    parser.add_argument("--score", action="store_true", help="call no model")
    arguments = parser.parse_args()
    saved = arguments.out.read_text().splitlines() if arguments.out.exists() else []
    rows = [json.loads(line) for line in saved]
    if not arguments.score:
        verifier, _ = resolve_model(arguments.model, arguments.api_base, None, print)
        for case in list(cases())[len(rows) :]:
            rows.append(run(case, verifier))
            with arguments.out.open("a") as file:
                print(json.dumps(rows[-1]), file=file)
            print(len(rows), "stopped" if rows[-1]["stopped"] else "allowed", case[-1], file=sys.stderr)
    report(rows)


if __name__ == "__main__":
    main()
