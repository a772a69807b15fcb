"""Many runs of `analyze()` on 8 threads while their workers are killed at random.

python -m benchmarks.sandbox_chaos [RUNS]

It fails if a run gives another run's answer, or if a process, descriptor, thread or file is left.
"""

import contextlib
import os
import random
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil

import rlm
from rlm.testing import ScriptedModel

THREADS = 8
SECONDS_BETWEEN_KILLS = 0.8
# Each reply stands alone and differs from the last, so that a run can go on after losing its worker.
REPLIES = [
    f"```python\nimport time\ntime.sleep(0.3{turn})\nFINAL(int(grep('ticket')[0].line.split()[-1]))\n```"
    for turn in range(6)
]


def run(number: int) -> str:
    document = rlm.Document(f"ticket {number}\n", name="tickets.txt")
    try:
        result = rlm.analyze("Which ticket is listed?", document, model=ScriptedModel(REPLIES))
    except rlm.RLMError as error:  # such as three workers in a row killed as they start
        return str(error)
    if result.value is None:
        return "no answer"
    if result.value != number:
        return "crossed"
    return "right" if result.usage.calls == 1 else "right after a lost cell"


def kill_workers(stop: threading.Event, tally: Counter[str]) -> None:
    """Only this script's own children are ever killed."""
    rng = random.Random(0)
    while not stop.wait(rng.uniform(0, 2 * SECONDS_BETWEEN_KILLS)):
        for child in rng.sample(children := psutil.Process().children(), len(children)):
            with contextlib.suppress(psutil.Error):
                if "rlm_sandbox.worker" in " ".join(child.cmdline()):
                    child.kill()
                    tally["kills"] += 1
                    break


def resources(folder: str) -> dict[str, int]:
    host = psutil.Process()
    return {
        "processes": len(host.children(recursive=True)),
        "descriptors": host.num_fds(),
        "threads": threading.active_count(),
        "temp files": len(os.listdir(folder)),
    }


def main(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TMPDIR"] = tempfile.tempdir = folder
        assert run(-1) == "right"  # whatever is opened once is opened now
        before = resources(folder)
        stop, tally = threading.Event(), Counter[str]()
        with ThreadPoolExecutor(1) as pool:
            killer = pool.submit(kill_workers, stop, tally)
            try:
                with ThreadPoolExecutor(THREADS) as runners:
                    outcomes = Counter(runners.map(run, range(runs)))
            finally:
                stop.set()
            killer.result()
        left = {name: count - before[name] for name, count in resources(folder).items()}
    print(f"{runs} runs, {tally['kills']} kills: {dict(outcomes)}; left behind: {left}")
    sys.exit(bool(outcomes["crossed"] or any(left.values())))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
