"""How `classify` does on TREC questions against their published labels, beside the majority class.

python -m benchmarks.classify_accuracy train_1000.label 100 [--model M] [--api-base URL]

Each line of the file is `COARSE:fine question`, as in Li and Roth's question classification data.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from rlm.config.options import Limits
from rlm.events import Emitter, Event, ModelCall
from rlm.ingest.loader import load
from rlm.models.budget import Budget
from rlm.models.caller import Caller
from rlm.models.resolve import resolve_model
from rlm.subcalls.asking import Asker
from rlm.subcalls.labelling import classify

CLASSES = {
    "ABBR": "abbreviation",
    "DESC": "description or definition",
    "ENTY": "other entity",
    "HUM": "person or group",
    "LOC": "location",
    "NUM": "number or date",
}
QUESTION = "What kind of answer does the question want?"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("count", type=int)
    for option in ("--model", "--api-base", "--profile"):
        parser.add_argument(option)
    options = parser.parse_args()
    lines = load(options.labels).corpus.text.splitlines()[: options.count]
    truth = [CLASSES[line.partition(":")[0]] for line in lines]

    model, profile = resolve_model(options.model, options.api_base, options.profile, print)
    caller = Caller(model, profile, Budget(Limits()))
    call_ends: list[float] = []

    def on_event(event: Event) -> None:
        if isinstance(event, ModelCall):
            call_ends.append(time.monotonic())
            print(".", end="", file=sys.stderr, flush=True)

    items = [line.partition(" ")[2] for line in lines]
    asker, started = Asker(caller, Emitter(on_event), "classify"), time.monotonic()
    found, estimate = classify(asker, items, dict.fromkeys(CLASSES.values(), ""), QUESTION)
    seconds = time.monotonic() - started
    given = [label if isinstance(label, str) else None for label in found]

    right = Counter(label for label, true in zip(given, truth, strict=True) if label == true)
    [(majority, most)] = Counter(truth).most_common(1)
    print(f"\n{model.name}: {right.total()} of {len(truth)} right ({right.total() / len(truth):.0%})")
    print(f"Always {majority!r}: {most} of {len(truth)} right ({most / len(truth):.0%})")
    for label in CLASSES.values():
        print(
            f"  {label:26} true {truth.count(label):4}  given {given.count(label):4}  right {right[label]:4}"
        )
    if estimate:
        # The later half are all calls for one line, with the examples found.
        later = call_ends[len(call_ends) // 2 :]
        one_by_one = len(items) * (later[-1] - later[0]) / (len(later) - 1)
        print(f"{estimate}\n{seconds:.0f} s, {seconds / one_by_one:.2f} of the time of one call a line")
    print(f"Unlabelled: {given.count(None)}. {caller.budget.usage()}")


if __name__ == "__main__":
    main()
