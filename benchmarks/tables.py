"""The briefing and table() beside plain Python: python -m benchmarks.tables [MEGABYTES]"""

import csv
import io
import json
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.big_log import write_log
from rlm.repl.briefing import briefing
from rlm_tools.corpus import Corpus
from rlm_tools.data_tools import DataTools
from rlm_tools.source import Kind, Source


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = job()
    return time.process_time() - start, result


def records() -> Iterator[dict[str, Any]]:
    chance = random.Random(0)
    while True:
        yield {
            "id": f"A{chance.randrange(10**9)}",
            "day": f"2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
            "level": chance.choice(["ERROR", "INFO", "WARN"]),
            "city": chance.choice(["Köln", "Oslo", "Lima"]),
            "note": "a remark of a usual length " * chance.randint(1, 3),
            "amount": chance.randrange(10**6) / 100,
        }


def lines_of(size: int, head: str, line: Callable[[dict[str, Any]], str]) -> bytes:
    out = io.BytesIO()
    out.write(head.encode())
    for record in records():
        out.write(f"{line(record)}\n".encode())
        if out.tell() > size:
            break
    return out.getvalue()


def measure(kind: Kind, data: bytes, by_hand: Callable[[str], int]) -> None:
    corpus = Corpus([Source("sample", data, kind)])
    tools = DataTools(corpus)
    briefed, _ = timed(lambda: briefing(corpus, "How many errors were there in Oslo?", 6000))
    listed, _ = timed(lambda: [(table.types, table.common("level")) for table in tools.tables()])
    ours, count = timed(lambda: tools.table().where("level", "=", "error").count())
    theirs, expected = timed(lambda: by_hand(data.decode()))
    if count != expected:
        sys.exit(f"{kind}: table() counted {count} and plain Python {expected}")
    print(
        f"{kind:6} briefing {briefed:.2f} s  columns {listed:.2f} s  "
        f"first count {ours:.1f} s  by hand {theirs:.1f} s  ratio {ours / theirs:.1f}"
    )


def main(megabytes: int) -> None:
    size, entry = megabytes * 10**6, re.compile(r"(?P<time>\S+ ?\S+) +(?P<level>[A-Z]+) (?P<message>.*)")
    with tempfile.TemporaryDirectory() as folder:
        write_log(log := Path(folder, "big.log"), megabytes)
        measure(
            "text",
            log.read_bytes(),
            lambda text: sum(match.groupdict()["level"] == "ERROR" for match in entry.finditer(text)),
        )
    measure(
        "csv",
        lines_of(size, ",".join(next(records())) + "\n", lambda record: ",".join(map(str, record.values()))),
        lambda text: sum(row["level"] == "ERROR" for row in csv.DictReader(io.StringIO(text))),
    )
    measure(
        "jsonl",
        lines_of(size, "", json.dumps),
        lambda text: sum(json.loads(line)["level"] == "ERROR" for line in text.splitlines()),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
