"""A seeded service log of any size, with some text outside ASCII, for the speed benchmarks."""

from datetime import datetime, timedelta
from pathlib import Path
from random import Random

LEVELS = {"INFO": 85, "WARN": 10, "ERROR": 5}
MESSAGES = {
    "request served in {n} ms": 45,
    "cache miss on key {n}": 20,
    "worker started job {n}": 24,
    "user José Müller signed in from 東京 ({n})": 4,
    "release {n} is out 🚀": 1,
    "connection timeout after {n} ms": 3,
    "payment declined for order {n}": 2,
    "connection refused by shard {n}": 1,
}
_DISTINCT_LINES = 50_000


def write_log(path: Path, megabytes: float) -> Path:
    """Lines of about 100 bytes. Their times rise; the rest of each is drawn from a pool, to write quickly."""
    rng = Random(0)
    levels = rng.choices(list(LEVELS), list(LEVELS.values()), k=_DISTINCT_LINES)
    messages = rng.choices(list(MESSAGES), list(MESSAGES.values()), k=_DISTINCT_LINES)
    pool = [
        f"{level} svc-{rng.randrange(9)} user=u{rng.randrange(10_000)} "
        f"{message.format(n=rng.randrange(10**6))} trace={rng.getrandbits(80):020x}\n"
        for level, message in zip(levels, messages, strict=True)
    ]
    time = datetime(2024, 3, 1)
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            stamp = f"{time:%Y-%m-%d %H:%M:%S} "
            file.write((stamp + stamp.join(rng.choices(pool, k=100))).encode())
            time += timedelta(seconds=7)
    return path
