"""A damaged file loads, or is refused in one line that names it.

A longer run: MUTATIONS=100000 pytest tests/ingest/test_mutations.py
"""

import bz2
import gzip
import io
import lzma
import os
import random
import re
import sqlite3
import zipfile
from contextlib import closing
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import pyarrow as pa
import pytest
import xlsxwriter
from fpdf import FPDF
from PIL import Image
from pyarrow import parquet

from rlm.errors import RLMError
from rlm.ingest import loader, ocr
from rlm.ingest.conversion import convert
from rlm.ingest.conversion.process import Converter
from rlm.ingest.conversion.worker import conversion
from rlm.ingest.loader import load
from rlm_tools.toolbox import tools_for
from tests.ingest.files import ods, slides, tarred, word, zipped
from tests.ingest.test_archives import zstd
from tests.ingest.test_stated import NUMBERING, clause, math, row, run

CASES = int(os.environ.get("MUTATIONS", "600"))
ROWS = [["Port", "Boats", "Fee"], ["Oslo", 3, 1.5], ["Riga", 4, 2], ["Kiel", 5, 7]]
CSV = "\n".join(",".join(map(str, cells)) for cells in ROWS).encode() + ",Zürich\n".encode()
PAGE = b"""<style>.a{display:none}</style><h1>Fees</h1><ol start=3><li>One<sup>1</sup><li><s>7</s></ol>
<table><thead><tr><th rowspan=2>Port<th colspan=2>2024<tr><th>Boats<th>Fee</thead>
<tr><td>Oslo<td>3<br>4<td><span class=a>0</span>$<td>1.5<tfoot><tr><td>All<td>7</table><pre>a\nb</pre>
<ol type=i reversed><li value=4><math><mroot><mfrac><mn>1</mn><mn>2</mn></mfrac><mn>3</mn></mroot></math></ol>
<table><tr><td><img alt="Yes"><td><input type=checkbox><tr><td>1<b class=b>2</b><td>3</table>"""
PIECES = [
    b"",
    b"\0",
    b"\f",
    b"\xff",
    b'"',
    b"<",
    b">",
    b"\n",
    b"[",
    b"{",
    b"&#0;",
    "²٣".encode(),
    b"\xcc\x81",
]
NUMBERS = [b"0", b"-1", b"1e999", b"99999", b"4294967296", b"9" * 30, b"", b"x"]


def workbook():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(ROWS):
            sheet.write_row(number, 0, cells, book.add_format({"num_format": "$0.00"}))
        sheet.write_formula("C5", "=SUM(C2:C4)", None, 10.5)
        sheet.write_rich_string("D2", "95", book.add_format({"font_script": 1}), "1")
        sheet.merge_range("A5:B5", "All")
        sheet.set_row(2, options={"hidden": True})
    return file.getvalue()


def pdf():
    document = FPDF(unit="pt")
    document.compress = False
    document.set_font("Helvetica", size=10)
    for _ in range(2):
        document.add_page()
        document.cell(text="The harbour fees of the year", new_x="LMARGIN", new_y="NEXT")
        with document.table([list(map(str, cells)) for cells in ROWS]):
            pass
    return bytes(document.output())


def document():
    table = "".join(row(*(run(cell) for cell in cells)) for cells in ROWS)
    signs = (
        f'<w:r><w:sym w:font="Symbol" w:char="F02D"/></w:r><m:oMath>{math("f", num="1", den="2")}</m:oMath>'
    )
    return word(f"{clause(run('a'), '<w:del/>')}{clause(signs)}<w:tbl>{table}</w:tbl>", numbering=NUMBERING)


def database():
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript("""
            PRAGMA page_size = 512;
            CREATE TABLE ports (name TEXT PRIMARY KEY, boats INTEGER, fee REAL);
            CREATE TABLE calls (port TEXT REFERENCES ports, day DATE, scan BLOB);
            CREATE VIEW busy AS SELECT name, boats * fee AS paid FROM ports WHERE boats > 3;
            INSERT INTO calls VALUES ('Oslo', '2024-05-01', x'00ff'), ('Riga', NULL, 7)""")
        db.executemany("INSERT INTO ports VALUES (?, ?, ?)", ROWS[1:])
        db.commit()
        return db.serialize()


def typed_rows():
    return pa.table(
        {
            "port": pa.array(["Oslo", "Riga", None]).dictionary_encode(),
            "fee": [Decimal("1.50"), Decimal("-20.25"), None],
            "day": [date(2024, 5, 1)] * 3,
            "seen": pa.array([datetime(2024, 5, 1, 10)] * 3, pa.timestamp("ms", "Europe/Oslo")),
            "stay": [timedelta(hours=2)] * 3,
            "boat": [{"tons": 1.5, "crew": [1, 2]}] * 3,
        }
    )


def parquet_file():
    parquet.write_table(typed_rows(), file := io.BytesIO(), compression="none")
    return file.getvalue()


def arrow_file(new_writer):
    with new_writer(file := io.BytesIO(), typed_rows().schema) as writer:
        writer.write_table(typed_rows())
    return file.getvalue()


def picture(form):
    Image.new("RGB", (90, 90), "white").save(file := io.BytesIO(), form)
    return file.getvalue()


ODS_CELL = '<table:table-cell table:number-columns-repeated="2" office:value-type="float" office:value="1"/>'
SEEDS = {
    "a.csv": lambda: CSV,
    "a.txt": lambda: CSV.decode().encode("utf-16"),
    "a.json": lambda: b'{"meta":{"n":2},"rows":[{"v":1.10,"t":"a]},"},{"v":[2,null]}]}',
    "a.html": lambda: PAGE,
    "a.pdf": pdf,
    "a.docx": document,
    "a.xlsx": workbook,
    "a.ods": lambda: ods(f"<table:table-row>{ODS_CELL}</table:table-row>" * 3),
    "a.pptx": slides,
    "a.zip": lambda: zipped({"a.csv": CSV, "b/c.html": PAGE, "d.gz": gzip.compress(CSV, mtime=0)}),
    "a.tar": lambda: tarred({"a.csv": CSV, "b.bz2": bz2.compress(CSV)})[:2600],
    "a.xz": lambda: lzma.compress(CSV),
    "a.bz2": lambda: bz2.compress(CSV),
    "a.zst": lambda: zstd.compress(CSV),
    "a.gz": lambda: gzip.compress(PAGE, mtime=0),
    "a.db": database,
    "a.parquet": parquet_file,
    "a.arrow": lambda: arrow_file(pa.ipc.new_file),
    "a.arrows": lambda: arrow_file(pa.ipc.new_stream),
    "a.msg": lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504) + "Workbook".encode("utf-16-le"),
}
DATABASES = ("a.db", "a.parquet", "a.arrow", "a.arrows")
PICTURES = ("png", "jpeg", "tiff", "webp")
CASES_A_FORMAT = CASES // (len(SEEDS) + len(PICTURES))


def mutated(data, rng):
    # Most damage to a zip file fails its checksum, and would never reach the reader of its parts.
    if data.startswith(b"PK") and rng.random() < 0.8:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        name = rng.choice([name for name in parts if not re.search("theme|docProps|Layout|Master", name)])
        return zipped(parts | {name: damaged(parts[name], rng)}, zipfile.ZIP_STORED)
    return damaged(data, rng)


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 8, 60])
        new = rng.choice([*PIECES, rng.randbytes(1), data[start:end] * 3])
        # These two leave markup well formed.
        pattern = rng.choice([rb"\d+", rb"<[^<>]*/>|<([\w:]+)[ >][^<]*</\1>", None])
        if pattern and (found := list(re.finditer(pattern, data))):
            start, end = rng.choice(found).span()
            new = rng.choice(NUMBERS if pattern == rb"\d+" else [b"", data[start:end] * 2])
        data = data[:start] + new + data[end:]
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data


def overwritten(data, rng):
    """Of the same length, since a binary format notices any shift at its first offset."""
    changed = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        changed[rng.randrange(len(data))] = rng.choice([0, 1, 0x7F, 0x80, 0xFF, rng.randrange(256)])
    return bytes(changed)


def check_damaged_copies(seed, path, damage):
    for case in range(CASES_A_FORMAT):
        path.write_bytes(damage(seed, random.Random(f"{path.name} {case}")))
        try:
            corpus, messages = load(path)
        except RLMError as error:
            messages = [str(error)]
            assert path.name in messages[0], case
        else:
            assert len(corpus.text.splitlines()) and corpus.place(corpus.line_count).line >= 1, case
            read_typed_rows(corpus)
        assert not any("\n" in message for message in messages), case


def read_typed_rows(corpus):
    """A database's values become Python's only when a tool asks for them."""
    if corpus.sources[0].tables:
        for table in tools_for(corpus)["tables"]():
            assert len(list(map(dict, table))) == len(table)


@pytest.fixture(scope="module")
def converter():
    with closing(Converter()) as converter:
        yield converter


@pytest.fixture
def convert_with(monkeypatch):
    """One converter for all cases, and no cache entry for each."""
    monkeypatch.setattr(convert, "write_atomically", lambda entry, content: None)
    return lambda run: monkeypatch.setattr(
        loader, "Converter", lambda: SimpleNamespace(run=run, close=lambda: None)
    )


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_loads_or_is_refused_in_one_line(name, converter, convert_with, tmp_path):
    convert_with(converter.run)
    check_damaged_copies(SEEDS[name](), tmp_path / name, overwritten if name in DATABASES else mutated)


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("form", PICTURES)
def test_a_damaged_picture_loads_or_is_refused_in_one_line(form, convert_with, tmp_path, monkeypatch):
    # Damage ends at the decoder: OCR is given sound pixels, and would take seconds for each case.
    monkeypatch.setattr(ocr, "is_installed", lambda: True)
    monkeypatch.setattr(ocr, "recognise", lambda picture: [ocr.Phrase("Fee 5", 0, 0, 60, 20)])
    convert_with(conversion)
    check_damaged_copies(picture(form), tmp_path / f"a.{form}", overwritten)


def test_a_decimal_whose_scale_is_out_of_range_is_refused(loaded):
    fees = pa.array([Decimal("1.5")]).view(pa.decimal128(2, 200))
    with pa.ipc.new_file(file := io.BytesIO(), pa.schema({"fee": fees.type})) as writer:
        writer.write_table(pa.table({"fee": fees}))
    with pytest.raises(RLMError, match="a damaged or encrypted Arrow file"):
        loaded("a.arrow", file.getvalue())
