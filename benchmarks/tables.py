"""A count, a group-by and a join beside single-threaded DuckDB: python -m benchmarks.tables [MB] [FORMAT...]

Each side is a whole process, with its children, and the quickest of three. It stops if their results differ.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.big_log import write_log

CUSTOMERS = 10_000
RUNS = 3
# Both engines read the same three queries.
ORDER_QUERIES = (
    "select count(*) from big where status = 'late'",
    "select city, sum(amount) from big group by city order by city",
    "select region, count(*) from big join customers on big.customer = customers.code group by 1 order by 1",
)
LOG_QUERIES = (
    "select count(*) from big where level = 'ERROR'",
    "select level, count(*) from big group by level order by level",
    'select region, count(*) from big join customers on big."user" = customers.code group by 1 order by 1',
)
# The same three through a table's own methods, which have no join.
ORDER_METHODS = """t = table("big")
regions, found = {row["code"]: row["region"] for row in table("customers")}, {}
for row in t.group("customer"):
    found[regions[row["key"]]] = found.get(regions[row["key"]], 0) + row["value"]
sums = sorted([row["key"], row["value"]] for row in t.group("city", "amount", "sum"))
FINAL([[[t.where("status", "late").count()]], sums, sorted(found.items())])"""
LOG_METHODS = (
    ORDER_METHODS.replace('"customer"', '"user"')
    .replace('"city", "amount", "sum"', '"level"')
    .replace('"status", "late"', '"level", "error"')
)
DUCKDB_READERS = {
    "csv": "select status, city, amount, customer from read_csv('{}')",
    "jsonl": "select status, city, amount, customer from read_json('{}')",
    "log": r"""select unnest(regexp_extract(line, '^\S+ \S+ ([A-Z]+) .*?user=(\S+)', ['level', 'user']))
        from read_csv('{}', columns = {{'line': 'text'}}, delim = e'\x01', quote = '', header = false)""",
}
DUCKDB = """import duckdb, json, sys
reader, customers, queries = json.loads(sys.argv[1])
db = duckdb.connect(config={"threads": 1})
db.execute("set enable_progress_bar = false")
db.execute(f"create table big as {reader}")
db.execute(f"create table customers as from read_csv('{customers}')")
print(json.dumps([db.execute(query).fetchall() for query in queries]))"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    result: Any


def write_orders(path: Path, megabytes: int) -> None:
    """Rows of about 100 bytes as CSV, and 170 as JSON. Ids are all different, and most amounts too."""
    chance, is_csv = random.Random(0), path.suffix == ".csv"
    choices = {
        "day": [f"2024-{month:02}-{day:02}" for month in range(1, 13) for day in range(1, 29)],
        "customer": [f"u{n}" for n in range(CUSTOMERS)],
        "status": ["late", "sent", "open"],
        "city": ["Köln", "Oslo", "Lima"],
        "note": ["a remark of a usual length " * n for n in (1, 2, 3)],
    }
    texts = ", ".join(f'"{name}": "%s"' for name in choices)
    form = (
        "A%d," + "%s," * len(choices) + "%d.%02d\n"
        if is_csv
        else f'{{"id": "A%d", {texts}, "amount": %d.%02d}}\n'
    )
    ids = iter(range(10**8, 10**9, 7))
    with path.open("wb") as file:
        if is_csv:
            file.write(",".join(["id", *choices, "amount"]).encode() + b"\n")
        while file.tell() < megabytes * 10**6:
            columns = [
                chance.choices(each, k=1000) for each in (*choices.values(), range(10_000), range(100))
            ]
            file.write("".join(map(form.__mod__, zip(ids, *columns, strict=False))).encode())


def run(command: list[str], cache: Path) -> Run:
    """Memory is the highest sum over the processes, in which a page that they share counts once."""
    before, peak, most_resident = os.times(), 0, 0
    environment = os.environ | {"RLM_CACHE_DIR": str(cache)}
    with psutil.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        family: list[psutil.Process] = [process]
        while process.poll() is None:
            with suppress(psutil.Error):
                family = family if family[1:] else [process, *process.children()]
                if (resident := sum(each.memory_info().rss for each in family)) > most_resident:
                    most_resident = resident
                    peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(0.1)
        output = process.stdout.read()
    after = os.times()
    if not output:
        sys.exit(f"{command[:4]} gave no result")
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Run(seconds, peak / 10**6, json.loads(output, parse_float=lambda text: round(float(text), 2)))


def quickest(command: list[str], caches: list[Path]) -> Run:
    """One run for each cache. Memory is the highest of them."""
    runs = [run(command, cache) for cache in caches]
    return min(runs, key=lambda each: each.seconds)._replace(megabytes=max(each.megabytes for each in runs))


def measure(folder: Path, form: str, megabytes: int) -> None:
    big, customers = folder / f"big.{form}", folder / "customers.csv"
    customers.write_text("code,region\n" + "".join(f"u{n},r{n % 7}\n" for n in range(CUSTOMERS)))
    (write_log if form == "log" else write_orders)(big, megabytes)
    queries, methods = (LOG_QUERIES, LOG_METHODS) if form == "log" else (ORDER_QUERIES, ORDER_METHODS)
    job = json.dumps([DUCKDB_READERS[form].format(big), str(customers), queries])
    peer = quickest([sys.executable, "-c", DUCKDB, job], [folder] * RUNS)
    print(f"{form:5} DuckDB         {peer.seconds:5.1f} s         {peer.megabytes:5.0f} MB")
    in_sql = f"FINAL([[list(row.values()) for row in sql(query)] for query in {queries!r}])"
    for name, code in (("sql()", in_sql), ("Table", methods)):
        for state in ("cold", "warm"):
            command = [sys.executable, "-m", "rlm", "exec", str(big), str(customers), "-c", code]
            ours = quickest(command, [folder / f"{name} {number}" for number in range(RUNS)])
            if ours.result != peer.result:
                sys.exit(f"{form}: {name} gave {ours.result} and DuckDB {peer.result}")
            print(
                f"{form:5} {name}, {state}    {ours.seconds:5.1f} s {ours.seconds / peer.seconds:4.1f} x  "
                f"{ours.megabytes:5.0f} MB, {ours.megabytes / megabytes:.1f} x the file",
                flush=True,
            )


def main(megabytes: str = "100", *forms: str) -> None:
    for form in forms or DUCKDB_READERS:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), form, int(megabytes))


if __name__ == "__main__":
    main(*sys.argv[1:])
