"""Accuracy and tokens against document size, from folders that `rlm eval` wrote. Needs matplotlib.

python benchmarks/size_chart.py docs/size.svg runs/repl runs/long-context
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

SIZES = {"5KB": 5e3, "1MB": 1e6, "100MB": 1e8}


def main() -> None:
    target, *folders = sys.argv[1:]
    figure = Figure(figsize=(8, 3), layout="constrained")
    accuracy, tokens = figure.subplots(1, 2)
    for folder in folders:
        by_size = defaultdict(list)
        for score in map(json.loads, Path(folder, "results.jsonl").read_text().splitlines()):
            if size := SIZES.get(score["task"]["skill"].rpartition(" ")[2]):
                by_size[size].append(score)
        sizes = sorted(by_size)
        groups = [by_size[size] for size in sizes]
        label = f"{groups[0][0]['mode']} (n = {', '.join(str(len(group)) for group in groups)})"
        right = [100 * sum(score["outcome"] == "right" for score in group) / len(group) for group in groups]
        read = [median(s["usage"]["input_tokens"] - s["usage"]["cached_tokens"] for s in g) for g in groups]
        accuracy.plot(sizes, right, marker="o", label=label)
        tokens.plot(sizes, read, marker="o")
    accuracy.set(title="Right answers, %", ylim=(-5, 105))
    tokens.set(title="Uncached prompt tokens, median", yscale="log", ylim=(10, 10_000))
    for axes in (accuracy, tokens):
        axes.set_xscale("log")
        axes.set_xticks(list(SIZES.values()), list(SIZES))
        axes.minorticks_off()
    accuracy.legend(loc="center right", frameon=False)
    figure.savefig(target, metadata={"Date": None} if target.endswith(".svg") else None)


if __name__ == "__main__":
    main()
