"""grep beside ripgrep, and fuzzy_search beside rapidfuzz: python -m benchmarks.search [MEGABYTES...]"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz, process

from benchmarks.big_log import write_log
from benchmarks.clock import cpu_seconds
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.text import scan
from rlm_tools.toolbox import tools_for

PATTERNS = {
    "literal prefix": r"payment declined for order \d+",
    "literal": "ERROR svc",
    "\\w+ word": r"\w+ declined",
    "alternation": "timeout|declined|refused",
    "selective mixed": r"ERROR.*user=u12\d+ .*\d{6} ms",
    "not ASCII": "MÜLLER",
    "most lines": "INFO",
}
MISSPELT = "paymnet declnied for ordr"
FUZZY_LINES = 1_000_000


def quickest(*jobs: Callable[[], Any], runs: int = 7) -> list[tuple[float, Any]]:
    """Each job's best CPU time, and its result. The jobs take turns, so that other load hits them alike."""
    timed: list[list[tuple[float, Any]]] = [[] for _ in jobs]
    for _ in range(runs):
        for job, results in zip(jobs, timed, strict=True):
            scan._compile.cache_clear()
            start = cpu_seconds()
            result = job()
            results.append((cpu_seconds() - start, result))
    return [min(results, key=lambda pair: pair[0]) for results in timed]


def ripgrep(pattern: str, log: Path) -> int:
    return int(subprocess.run(["rg", "-ci", pattern, log], capture_output=True, check=True).stdout)


def measure(log: Path) -> None:
    corpus = Corpus([Source(log.name, log.read_bytes())])
    tools = tools_for(corpus)
    print(f"\n{corpus.size / 1e6:.0f} MB, {corpus.line_count:,} lines")
    for name, pattern in PATTERNS.items():
        (ours, hits), (theirs, count) = quickest(
            partial(tools["grep"], pattern), partial(ripgrep, pattern, log)
        )
        if len(hits) != count:
            sys.exit(f"{pattern}: grep found {len(hits)} lines and ripgrep {count}")
        print(
            f"{name:16} {count:>10,} lines  grep {ours:.3f} s  rg {theirs:.3f} s  ratio {ours / theirs:.2f}"
        )

    lines = corpus.lines(1, FUZZY_LINES)
    fuzzy_search = tools_for(Corpus([Source("part", "\n".join(lines).encode())]))["fuzzy_search"]
    extract = partial(process.extract, MISSPELT, lines, scorer=fuzz.partial_ratio, limit=10)
    (ours, hits), (theirs, best) = quickest(partial(fuzzy_search, MISSPELT), extract, runs=2)
    print(
        f"fuzzy_search     {len(lines):>10,} lines  ours {ours:.3f} s  extract {theirs:.3f} s  "
        f"ratio {ours / theirs:.2f}  best scores {hits[0].score:.0f} and {best[0][1]:.0f}"
    )
    for name, query in {"count": "payment declined", "search": "why was a payment declined?"}.items():
        [(seconds, _)] = quickest(partial(tools[name], query), runs=1)
        print(f"{name:16} {seconds:.3f} s")


if __name__ == "__main__":
    for megabytes in sys.argv[1:] or ["100", "1000"]:
        with tempfile.TemporaryDirectory() as folder:
            measure(write_log(Path(folder, "service.log"), float(megabytes)))
