"""A large table is read by Arrow, in pieces. It has to come out as it does row by row."""

import csv
import io
import json
import os
from datetime import datetime, timedelta
from random import Random

import pytest

from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.tables import cache
from rlm_tools.tables.bulk import arrays, inference, json_lines, pieces
from rlm_tools.tables.catalog import Catalog
from rlm_tools.tables.readers import parsed, total_candidates
from tests.tables.test_logs import FORMATS, REQUESTS

ROWS = 400
START = datetime(2023, 12, 31, 22)


def moment(rng):
    return START + timedelta(microseconds=rng.randrange(10**10))


CELLS = {
    "whole": lambda rng: str(rng.randint(-(10**6), 10**6)),
    "cents": lambda rng: f"{rng.uniform(0, 5000):.2f}",
    "double": lambda rng: repr(rng.uniform(-1, 1)),
    "tiny": lambda rng: f"{rng.random() * 10 ** rng.randint(-9, 9):.3e}",
    "money": lambda rng: rng.choice(["${:,.2f}", "(${:,.2f})", "N/A"]).format(rng.uniform(0, 10**5)),
    "german": lambda rng: f"{rng.uniform(0, 10**4):,.2f} €".translate(str.maketrans(",.", ".,")),
    "size": lambda rng: f"{rng.randint(1, 999)} {rng.choice(['KB', 'MB', 'MB', 'GiB'])}",
    "length": lambda rng: f"{rng.randint(1, 9)}h {rng.randint(10, 59)}m",
    "zip": lambda rng: f"{rng.randrange(10**5):05}",
    "id": lambda rng: str(rng.randrange(10**17, 10**18)),
    "reading": lambda rng: rng.choice(
        [f"{rng.uniform(10, 99):.1f}"] * 9 + ["-9999", f"x{rng.randint(10, 99)}"]
    ),
    "iso": lambda rng: moment(rng).isoformat() + rng.choice(["+01:00", "+02:00", "Z"]),
    "local": lambda rng: f"{moment(rng):%d/%m/%Y %I:%M:%S %p}",
    "created": lambda rng: str(1_700_000_000_000 + rng.randrange(10**9)),
    "day": lambda rng: f"{START + timedelta(days=rng.randrange(900)):%d %b %Y}",
    "text": lambda rng: rng.choice(
        ["Köln", " padded ", 'a "b", c', "two\nlines", "", "null", "a\u00a0b", "Ko\u0308ln"]
    ),
}


def contents(store, further=()):
    lines = list(store.lines())
    names = [*store.names(), *filter(store.has_unlisted, set(further) - set(store.names()))]
    columns = {name: store.column(name) for name in names}
    return {
        "lines": lines,
        "notes": store.notes(),
        **{name: (each.type, list(each.values), len(each.notes)) for name, each in columns.items()},
    }


@pytest.fixture
def as_large(monkeypatch):
    def switch():
        monkeypatch.setattr(parsed, "SMALL_BYTES", 0)
        monkeypatch.setattr(pieces, "PIECE_BYTES", 3000)
        monkeypatch.setattr(arrays, "FEW_TEXTS", 5)
        monkeypatch.setattr(inference, "SMALLEST_SHAPE", 10)

    return switch


@pytest.fixture
def compare(as_large):
    def check(text, kind):
        corpus = Corpus([Source("first", b"a line\n"), Source("a", text.encode(), kind)])
        expected = contents(Catalog(corpus).of(1)[0])
        as_large()
        store = Catalog(corpus).of(1)[0]
        assert contents(store, expected) == expected
        assert isinstance(store._read[0], pieces.BulkCells)

    return check


@pytest.mark.parametrize("seed", range(4))
def test_delimited(compare, seed):
    rng, file = Random(seed), io.StringIO()
    separator = ",;\t|"[seed % 4]
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerow(CELLS)
    for _ in range(ROWS):
        writer.writerow([make(rng) for make in CELLS.values()])
        if rng.random() < 0.02:
            writer.writerow(
                rng.choice([[], list(CELLS), [""] * len(CELLS), ["7", "8"], ["7", *[""] * 16, "x"]])
            )
    compare(file.getvalue(), "csv")


def test_a_lone_quote_and_a_total_in_a_large_file(compare, monkeypatch):
    monkeypatch.setattr(total_candidates, "_FULLY_CHECKED_CELLS", 10)
    rows = [(f'pipe {n}"' if n % 97 == 0 else f"part {n}", n * 7 % 100) for n in range(2000)]
    text = "".join(f"{name},{count}\n" for name, count in [("name", "n"), *rows])
    text += f"Ukupno,{sum(count for _, count in rows)}"
    assert len(Catalog(Corpus([Source("a", text.encode(), "csv")])).of(0)[0].lines()) == 2000
    compare(text, "csv")


@pytest.mark.parametrize("seed", range(2))
def test_json_lines(compare, seed):
    rng, lines = Random(seed), []
    for n in range(ROWS):
        record = {name: CELLS[name](rng) for name in ("money", "iso", "text")}
        record |= {"n": n, "cost": rng.randrange(10**5) / 100, "ok": n % 2 == 0, "day": "2024-01-02"}
        record |= {"by": {"city": "Oslo", "at": f"{moment(rng):%FT%T}+02:00"}, "tags": ["a", "b"][: n % 3]}
        record |= {"spot": [n, 1.5]}
        if rng.random() < 0.02:
            record |= rng.choice([{"rare": 10**21 + n}, {"n": "many"}, {"cost": None}])
        lines += [json.dumps(record), *rng.choices(["", "{broken"], k=rng.random() < 0.01)]
    compare("\n".join(lines), "jsonl")


@pytest.mark.parametrize(
    "odd",
    [
        None,
        ('"ok"', '"ko"'),
        ('"n": ', '"n": 0'),
        ('"n": ', '"n": [1], "m": '),
        ('"by": {', '"by": ['),
        ('"text": "', '"text": "\\x'),
        ('"text": "', '"text": "\\ud800'),
        ("}}", "}"),
        ('"text": "', '"text": ":'),
        ('"n": ', '"n" : '),
    ],
)
def test_json_lines_of_one_layout(compare, odd, monkeypatch):
    rng, lines = Random(0), []
    for n in range(ROWS):
        record = {"n": n, "text": rng.choice([CELLS["text"](rng), "C:\\", '": "']), "ok": n % 2 == 0}
        record |= {"id": 10**21 + n, "by": {"at": CELLS["iso"](rng), "cost": rng.choice([None, n / 8])}}
        line = json.dumps(record, ensure_ascii=n % 2 == 0)
        lines.append(line.replace(*odd) if odd and n % 50 == 0 else line)
    if not odd:
        monkeypatch.delattr(json_lines._Reader, "read")
    compare("\n".join(lines), "jsonl")


@pytest.mark.parametrize("form", ['{"a" : %d, "b": "x"}', '{"a": ":%d", "b": "x"}', '{"a" : %d}'])
def test_json_lines_whose_keys_are_hard_to_place(compare, form):
    compare("\n".join(form % n for n in range(ROWS)), "jsonl")


@pytest.mark.parametrize("line", [line for line, _, _ in FORMATS if not line.startswith("{")])
def test_logs(compare, line):
    rng, lines = Random(0), []
    tails = ["", " für 東京", " took=12ms", ' say="a user=x" user=u7', " after ERROR", " id=3fa9c2", " pid=1"]
    tails += [
        ' {"id":7,"time":0.5,"by":{"user":"Zo\\u00eb"}}',
        ' {"level":50,"time":1}',
        ' {"level":77,"time":1}',
    ]
    for n in range(200):
        text = line.replace(":09", f":{n % 60:02}").replace(
            "disk is", rng.choice(["disk is", "a.b: is", "[x] y"])
        )
        lines.append(text.replace("WARN", rng.choice(["WARN", "INFO", "SEVERE"])) + rng.choice(tails))
        if rng.random() < 0.03:
            lines += rng.choice(
                [
                    ["\tat a.B(B.java:1)", "", "KeyError: 7"],
                    ["Mar 16 08:05:09 h app[1]: ERROR x"],
                    ["a [ERROR] b"],
                ]
            )
    compare("\n".join(lines), "text")


def test_an_access_log(compare):
    line = (
        '10.0.0.{0} - - [16/Mar/2021:08:05:{1:02} -0700] "GET /a/{0} HTTP/1.1" 200 {0} "-" "Bot" rt=0.{0}\n'
    )
    compare("".join(line.format(n, n % 60) for n in range(250)), "text")


@pytest.mark.parametrize("line", REQUESTS)
@pytest.mark.parametrize("usual", ["", "api-1  | 2025-03-04 08:00:01,120 INFO job done\n" * 3])
def test_requests_alone_or_among_other_entries(compare, line, usual):
    compare("".join(usual + line.replace("/a ", f"/{'a' * (n % 7)} ") + "\n" for n in range(100)), "text")


def test_a_log_over_new_year(compare):
    compare("".join(f"{START + timedelta(seconds=n * 41):%b %d %T} h a: x\n" for n in range(ROWS)), "text")


def test_the_cache_serves_equal_content_and_survives_damage(as_large, tmp_path, monkeypatch):
    as_large()

    def total(step):
        text = "n,name\n" + "".join(f"{n * step},x{n}\n" for n in range(100))
        return sum(Catalog(Corpus([Source("a", text.encode(), "csv")], tmp_path)).of(0)[0].column("n").values)

    assert (total(1), total(2)) == (4950, 9900)
    with monkeypatch.context() as patch:
        patch.delattr(parsed.Parsed, "_read")
        assert total(1) == 4950
    for entry in (tmp_path / "tables").iterdir():
        data = entry.read_bytes()
        entry.write_bytes(data[:200] + b"\x07" * 8 + data[208:])
    assert total(2) == 9900
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 0)
    assert (total(3), list((tmp_path / "tables").iterdir())) == (14850, [])


def test_the_cache_is_not_listed_anew_for_each_column(as_large, tmp_path, monkeypatch):
    as_large()
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    text = ",".join(f"c{n}" for n in range(30)) + ("\n" + ",".join("7" * 30)) * 100
    [store] = Catalog(Corpus([Source("a", text.encode(), "csv")], tmp_path)).of(0)

    assert [sum(store.column(name).values) for name in store.names()] == [700] * 30
    assert listed.count(tmp_path / "tables") == 1
    assert len(list((tmp_path / "tables").iterdir())) > 30


def test_records_whose_keys_are_ids_do_not_get_a_column_each_from_arrow(as_large, monkeypatch):
    as_large()
    monkeypatch.setattr(json_lines, "_MOST_CELLS", 100)
    monkeypatch.delattr(json_lines._Reader, "read")
    text = "".join(json.dumps({"n": n, "stock": {f"item{n}": 2}}) + "\n" for n in range(ROWS))
    [store] = Catalog(Corpus([Source("a", text.encode(), "jsonl")])).of(0)

    assert list(store.column("n").values) == list(range(ROWS))
    assert store.column("item399").values[-1] == 2
