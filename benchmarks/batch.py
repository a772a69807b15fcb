"""The rate and memory of `rlm batch`, through litellm to a loopback model of fixed latency.

python -m benchmarks.batch [FILES] [JOBS] [LATENCY_SECONDS]
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.mock_provider import Answer, MockProvider

QUESTION = "How many sacks are there in all?"
ANSWER = '```python\nFINAL(total(grep("SACKS_")))\n```'


def main(files: int = 1000, jobs: int = 16, latency: int = 4) -> None:
    with tempfile.TemporaryDirectory() as folder, MockProvider([Answer(ANSWER, delay=latency)]) as server:
        for n in range(files):
            Path(folder, f"{n}.txt").write_text(f"Seed store\nSACKS_BARLEY: {n}\nSACKS_OATS: 450\n")
        command = [sys.executable, "-m", "rlm", "batch", QUESTION, folder, "--jobs", str(jobs)]
        command += ["--model", "mock", "--api-base", server.url]
        megabytes = []
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as batch:
            assert batch.stdout
            for line in batch.stdout:
                row = json.loads(line)
                assert row["value"] == int(Path(row["file"]).stem) + 450, row
                megabytes.append(psutil.Process(batch.pid).memory_info().rss / 2**20)
        seconds = time.perf_counter() - started
    assert len(megabytes) == len(server.requests) == files
    ideal = files * latency / jobs
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{files} files, {jobs} at once, {latency} s a call: {seconds:.0f} s with start-up")
    cpu = (used.ru_utime + used.ru_stime) / files
    print(f"{ideal / seconds:.0%} of the ideal rate; {cpu:.2f} s of CPU a file")
    tenths = (max(megabytes[: files * tenth // 10]) for tenth in (1, 5, 10))
    print("Peak memory after a tenth, a half and all: " + ", ".join(f"{size:.0f} MB" for size in tenths))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
