"""What the sandbox costs beside plain CPython: its start, an empty cell, and loops over lines.

python -m benchmarks.sandbox_speed

Each side is measured in turn with the other, and the best time of each counts.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable

from rlm_sandbox import MODULES, Sandbox
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source

LIBRARIES = ["RestrictedPython", "regex", "rapidfuzz", "hyperscan", "Stemmer", "sqlite3", "ctypes", *MODULES]
ECHO = "import json, sys\nfor line in sys.stdin: print(json.dumps(json.loads(line)), flush=True)"
TRIPS = 500
TEXT = "".join(
    f"2024-03-01 {'ERROR' if n % 9 == 0 else 'INFO'} unit{n % 7} took {n} ms\n" for n in range(100_000)
)
LOOPS = {
    "loop over lines": """
counts, slow = {}, 0
for line in context.splitlines():
    parts = line.strip().split()
    counts[parts[2]] = counts.get(parts[2], 0) + 1
    if line.lower().startswith("2024") and "ERROR" in line:
        slow += int(parts[4])
""",
    "loop with own objects": """
class Entry:
    def __init__(self, line):
        self.parts = line.split()
        self.level = self.parts[1]
errors = 0
for line in context.splitlines():
    entry = Entry(line)
    errors += entry.level == "ERROR"
""",
}


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def compare(name: str, ours: Callable[[], float], peer: Callable[[], float], rounds: int = 11) -> None:
    best, best_peer = map(min, zip(*((ours(), peer()) for _ in range(rounds)), strict=True))
    print(f"{name:22} {best * 1000:8.3f} ms against {best_peer * 1000:8.3f} ms: {best / best_peer:.2f} times")


def start_sandbox() -> float:
    with Sandbox(Corpus([])) as sandbox:
        return timed(sandbox.start)


def start_interpreter() -> float:
    """Until the imports are done: neither side's exit is counted."""
    began = time.perf_counter()
    command = [sys.executable, "-u", "-c", f"import {', '.join(LIBRARIES)}; print()"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout and child.stdout.readline()
        return time.perf_counter() - began


def each_trip(trip: Callable[[], object]) -> Callable[[], float]:
    return lambda: timed(lambda: [trip() for _ in range(TRIPS)]) / TRIPS


def compare_round_trips(sandbox: Sandbox) -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", ECHO], stdin=pipe, stdout=pipe, text=True) as child:

        def echo() -> object:
            assert child.stdout
            print(json.dumps({"code": ""}), file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        compare("empty cell", each_trip(lambda: sandbox.run("")), each_trip(echo))


def compare_loop(sandbox: Sandbox, name: str, code: str) -> None:
    def run() -> None:
        assert sandbox.run(code).error is None

    compare(name, lambda: timed(run), lambda: timed(lambda: exec(code, {"context": TEXT})))


def main() -> None:
    compare("start", start_sandbox, start_interpreter)
    with Sandbox(Corpus([Source("log", TEXT.encode())])) as sandbox:
        compare_round_trips(sandbox)
        for name, code in LOOPS.items():
            compare_loop(sandbox, name, code)


if __name__ == "__main__":
    main()
