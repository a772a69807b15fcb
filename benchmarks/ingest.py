"""Time and memory of loading, beside reading and decoding the same files.

Usage: python -m benchmarks.ingest [MEGABYTES...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = (
    "".join(f"2024-05-01 10:00:{n % 60:02} INFO order {n} shipped to Zürich\n" for n in range(20_000))
    + "✓🙂\n"
)
RECORDS = "".join(
    f'{{"order": {n}, "to": {{"city": "Zürich"}}, "note": "a \\"b\\""}}\n' for n in range(20_000)
)
MEASURE = """
import resource, sys, time
from pathlib import Path
from rlm.ingest.loader import load
path = Path(sys.argv[1])
start = time.process_time()
{}
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""
PEER = "for file in path.rglob('*.log') if path.is_dir() else [path]: file.read_bytes().decode()"


def measure(statement: str, path: Path) -> tuple[float, float]:
    """CPU seconds, and the peak memory of a fresh process in bytes. Shared memory is not in it."""
    seconds, peak = subprocess.check_output([sys.executable, "-c", MEASURE.format(statement), path]).split()
    return float(seconds), float(peak)


def compare(label: str, path: Path, size: int) -> None:
    seconds, peak = measure("load(path)", path)
    peer, _ = measure(PEER, path)
    print(
        f"{label:24} {seconds:6.2f} s  {seconds / peer:4.1f}x read and decode  {peak / size:4.1f}x its size"
    )


def main(sizes: list[int]) -> None:
    kinds = [
        ("utf-8.log", BLOCK),
        ("crlf.log", BLOCK.replace("\n", "\r\n")),
        ("records.jsonl", RECORDS),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for megabytes in sizes:
            for name, text in kinds:
                path, block = Path(folder, name), text.encode()
                with path.open("wb") as file:
                    file.writelines([block] * round(megabytes * 1e6 / len(block)))
                compare(f"{megabytes} MB {name}", path, path.stat().st_size)
                path.unlink()
        block = BLOCK[:10_000].encode()
        for count in (1_000, 10_000):
            for number in range(count):
                path = Path(folder, str(number // 100), f"{number}.log")
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(block)
            compare(f"{count:,} files of 10 KB", Path(folder), count * len(block))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 1000])
