"""`rlm --help` beside a bare import of click and pydantic: python -m benchmarks.cli_startup"""

import resource
import statistics
import subprocess
import sys

RUNS = 15
TARGET_RATIO = 2.0


def cpu_seconds(*arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    pairs = [
        (cpu_seconds("-m", "rlm", "--help"), cpu_seconds("-c", "import click, pydantic")) for _ in range(RUNS)
    ]
    ours, peer = map(statistics.median, zip(*pairs, strict=True))
    print(f"rlm --help: {ours * 1000:.0f} ms of CPU; import click, pydantic: {peer * 1000:.0f} ms")
    print(f"ratio {ours / peer:.2f}, target at most {TARGET_RATIO:g}")
    sys.exit(ours > TARGET_RATIO * peer)


if __name__ == "__main__":
    main()
