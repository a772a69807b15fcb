"""Time to the first prompt, peak memory, and big folders: python -m benchmarks.loading [MEGABYTES...]"""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.big_log import write_log
from benchmarks.clock import cpu_seconds
from rlm.ingest.loader import load

QUESTION = "How many payments were declined?"
READ = "import sys; open(sys.argv[1], 'rb').read().decode()"
ASK = f"""
import sys, rlm, rlm.testing
cells = ["hits = grep('payment declined'); print(hits)", "FINAL(len(hits))"]
replies = ["```python\\n" + cell + "\\n```" for cell in cells]
assert rlm.analyze({QUESTION!r}, sys.argv[1], model=rlm.testing.ScriptedModel(replies)).value
"""
FILE_COUNTS = (1_000, 10_000)


def seconds(*arguments: str | Path, runs: int = 3) -> float:
    """The best CPU time of a fresh Python process."""
    times = []
    for _ in range(runs):
        start = cpu_seconds()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        times.append(cpu_seconds() - start)
    return min(times)


def held_bytes(root: psutil.Process) -> int:
    """The memory of a process and its descendants on Linux. Shared memory counts once, mapped or not."""
    # Until it runs a program of its own, a new child shows its parent's memory again.
    children = [child for child in root.children(recursive=True) if child.cmdline() != root.cmdline()]
    total = 0
    for process in (root, *children):
        rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
        total += 1024 * sum(map(int, re.findall(r"Pss_(?:Anon|File): +(\d+)", rollup)))
    shared = (fd.stat() for fd in Path(f"/proc/{root.pid}/fd").iterdir() if "memfd:" in os.readlink(fd))
    return total + sum({status.st_ino: 512 * status.st_blocks for status in shared}.values())


def peak_bytes(*arguments: str | Path) -> int:
    root = psutil.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    peak = 0
    while root.poll() is None:
        with suppress(psutil.Error, OSError):  # A process or a file may go while it is looked at.
            peak = max(peak, held_bytes(root))
        time.sleep(0.002)
    if root.returncode:
        sys.exit("the measured run failed")
    return peak


def one_log(log: Path) -> None:
    size = log.stat().st_size
    read = seconds("-c", READ, log)
    prompt = seconds("-m", "rlm", "ask", QUESTION, log, "--dry-run", "--model", "openai/any")
    peak = peak_bytes("-c", ASK, log)
    print(
        f"{log.name:11} {size / 1e6:5.0f} MB  first prompt {prompt:.2f} s  read and decode {read:.2f} s  "
        f"ratio {prompt / read:.1f}  peak {peak / 1e6:.0f} MB  ratio {peak / size:.2f}"
    )


def many_files(folder: Path, count: int) -> None:
    data = write_log(folder / "one.log", 0.005).read_bytes()
    paths = [folder / "files" / f"{n % 100}" / f"{n}.log" for n in range(count)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    start = cpu_seconds()
    texts = [path.read_bytes().decode() for path in paths]
    read = cpu_seconds() - start
    corpus = load(folder / "files").corpus
    loaded = cpu_seconds() - start - read
    prompt = seconds("-m", "rlm", "ask", QUESTION, folder / "files", "--dry-run", "--model", "openai/any")
    print(
        f"{len(texts):6,} files, {corpus.size / 1e6:.0f} MB  load {loaded:.2f} s  "
        f"read and decode {read:.2f} s  ratio {loaded / read:.1f}  first prompt {prompt:.2f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as bytecode:
        # An installed package starts from compiled bytecode, so the measured processes must too.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        for megabytes in sys.argv[1:] or ["100", "1000"]:
            with tempfile.TemporaryDirectory() as folder:
                one_log(log := write_log(Path(folder, "service.log"), float(megabytes)))
                log.write_bytes(log.read_bytes().replace(b"\n", b"\r\n"))
                one_log(log.rename(log.with_name("crlf.log")))
        for count in FILE_COUNTS:
            with tempfile.TemporaryDirectory() as folder:
                many_files(Path(folder), count)
