"""CPU time of loading a PDF, a workbook and a web page, beside their libraries' own reading.

Usage: python -m benchmarks.converters [FILE...]. With no file, it makes one of each.
"""

import io
import os
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pypdfium2
import xlsxwriter
from fpdf import FPDF
from lxml import etree
from python_calamine import CalamineWorkbook

from rlm.ingest.loader import load

HEADER = ["Order", "Customer", "City", "Date", "Units", "Price", "Amount"]


def orders(count: int) -> list[list[object]]:
    rng = random.Random(0)
    rows: list[list[object]] = []
    for number in range(count):
        units, price = rng.randint(1, 40), rng.randint(100, 9999) / 100
        city, date = rng.choice(["Oslo", "Riga", "Porto"]), f"2024-03-{rng.randint(10, 28)}"
        rows.append([number, f"Shop {rng.randrange(500)}", city, date, units, price, round(units * price, 2)])
    return rows


def make_files(folder: Path) -> list[Path]:
    document = FPDF(unit="pt")
    document.set_font("Helvetica", size=9)
    for number, row in enumerate([HEADER, *orders(5000)]):
        if number % 50 == 0:
            document.add_page()
        for column, value in enumerate(row):
            document.text(40 + 75 * column, 50 + 14 * (number % 50), str(value))
    document.output(str(folder / "orders.pdf"))
    with xlsxwriter.Workbook(folder / "orders.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([HEADER, *orders(50_000)]):
            sheet.write_row(number, 0, row)
    lines = ("".join(f"<td><span>{value}</span></td>" for value in row) for row in [HEADER, *orders(20_000)])
    (folder / "orders.html").write_text("<table>" + "\n".join(f"<tr>{line}</tr>" for line in lines))
    return sorted(folder.glob("orders.*"))


def read_with_library(path: Path) -> object:
    data = path.read_bytes()
    if path.suffix == ".pdf":
        return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data)]
    if path.suffix == ".xlsx":
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [book.get_sheet_by_name(name).to_python() for name in book.sheet_names]
    return "".join(etree.fromstring(data, etree.HTMLParser(huge_tree=True)).itertext())


def load_uncached(path: Path) -> object:
    with tempfile.TemporaryDirectory() as os.environ["RLM_CACHE_DIR"]:
        return load(path)


def seconds(work: Callable[[Path], object], path: Path) -> float:
    """The least of three runs, with the converting process and its start counted in."""
    runs = []
    for _ in range(3):
        before = sum(os.times()[:4])
        work(path)
        runs.append(sum(os.times()[:4]) - before)
    return min(runs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for path in list(map(Path, sys.argv[1:])) or make_files(Path(folder)):
            ours, library = seconds(load_uncached, path), seconds(read_with_library, path)
            print(
                f"{path.name:28} {path.stat().st_size / 1e6:4.1f} MB {ours:6.2f} s   library {library:5.2f} s"
            )
