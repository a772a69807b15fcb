import gzip
import re
import subprocess
import sys
import zlib

import psutil
import pytest
import xlsxwriter

from rlm.errors import RLMError
from rlm.ingest import limits
from rlm.ingest.conversion import process
from rlm.ingest.loader import load
from tests.ingest.files import ods, word, zipped

UNDER_A_CAP = """
import resource, sys
from rlm.errors import RLMError
from rlm.ingest.loader import load
resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
for path in sys.argv[1:]:
    try:
        load(path)
    except RLMError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_refusals_take_little_memory(tmp_path):
    for name, size in {"huge.log": limits.MAX_INPUT_BYTES + 1, "tight.log": 1 << 30}.items():
        with open(tmp_path / name, "wb") as file:
            file.truncate(size)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(bytes(limits.MB)) * 4000)
    (tmp_path / "deep.json").write_text("[" * 5_000_000)
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 2)
    expected = {
        "huge.log": "over the limit of 2,048 MB",
        "tight.log": "not enough memory",
        "bomb.gz": "decompressed size is over the limit",
        "deep.json": "deeper than the limit of 200",
        "far.xlsx": "limit of 20,000,000 cells",
    }
    command = [sys.executable, "-c", UNDER_A_CAP, *(str(tmp_path / name) for name in expected)]
    messages = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for message, cause in zip(messages, expected.values(), strict=True):
        assert cause in message


def test_too_many_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    for name in "abc":
        (tmp_path / name).touch()
    with pytest.raises(RLMError, match="limit of 2 files"):
        load(tmp_path)


def test_unpacked_files_count_towards_the_total(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_INPUT_BYTES", limits.MB)
    for name in "ab":
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(b"line\n" * 150_000))
    with pytest.raises(RLMError, match="over the limit of 1 MB"):
        load(tmp_path)


def test_a_zip_bomb_is_refused(loaded):
    packed = bytearray(zipped({"word/document.xml": "<a/>"}))
    size = packed.rindex(b"PK\x01\x02") + 24
    packed[size : size + 4] = (limits.MAX_UNZIPPED_BYTES + 1).to_bytes(4, "little")
    with pytest.raises(RLMError, match="decompressed size"):
        loaded("a.docx", bytes(packed))


def pdf_that_unpacks_to(megabytes):
    packer = zlib.compressobj(9)
    first, more = (packer.compress(b" " * limits.MB) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    stream = first + more * megabytes
    return (
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length "
        + b"%d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>"
        % (len(stream), stream)
    )


def repeated_cells(rows, columns):
    one = 'office:value-type="float" office:value="1"'
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" {one}/>'
    return ods(f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>')


LEAKS = {
    "stream.pdf": lambda: pdf_that_unpacks_to(3000),
    "repeats.ods": lambda: repeated_cells(90_000, 1000),
    "spans.html": lambda: ("<table>" + "<tr><td rowspan=9999 colspan=999>a<td>b" * 3000).encode(),
    "long.html": lambda: f"<table><tr><td rowspan=9999>{'a' * 99_999}{'<tr><td>b<td>c' * 9999}".encode(),
    "empty.docx": lambda: word("<w:p/>" * 2_000_000),
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_file_that_would_take_all_memory_or_time_is_named_and_its_folder_loads(name, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CONVERTER_BYTES", 100 * limits.MB)
    (tmp_path / name).write_bytes(LEAKS[name]())
    (tmp_path / "z.docx").write_bytes(word("<w:p><w:r><w:t>Sound</w:t></w:r></w:p>"))
    corpus, [note] = load(tmp_path)
    assert (
        corpus.text == "Sound\n"
        and note.startswith(f"{name}: ")
        and re.search("the limit of|times as large", note)
    )
    assert not any("rlm.ingest.conversion.worker" in each.cmdline() for each in psutil.Process().children())


def test_a_converter_that_runs_too_long_is_stopped(loaded, monkeypatch):
    monkeypatch.setattr(limits, "CONVERTER_SECONDS", 0)
    monkeypatch.setattr(limits, "CONVERTER_SECONDS_PER_MB", 0)
    with pytest.raises(RLMError, match=r"a\.docx: reading it takes over the limit"):
        loaded("a.docx", word("<w:p><w:r><w:t>a</w:t></w:r></w:p>" * 500_000))


def test_a_converter_that_dies_costs_only_its_own_file(tmp_path, monkeypatch):
    start, started = process._start, []

    def start_and_kill_the_first():
        started.append(start())
        started[0].kill()
        return started[-1]

    monkeypatch.setattr(process, "_start", start_and_kill_the_first)
    for name in "abc":
        (tmp_path / f"{name}.docx").write_bytes(word(f"<w:p><w:r><w:t>{name}</w:t></w:r></w:p>"))
    corpus, [note] = load(tmp_path)
    assert (corpus.text, len(started)) == ("b\nc\n", 2) and note.startswith("a.docx: its reader crashed")


def test_a_table_of_too_many_columns_is_read_as_text(loaded):
    corpus, [note] = loaded("a.html", "<table>" + ("<tr>" + "<td>x" * 2001) * 2)
    assert "2,000 columns" in note and corpus.text.count("x") == 4002


def test_only_real_nesting_counts_as_depth(loaded):
    assert loaded("a.json", "[" * 200 + "]" * 200).corpus.sources[0].kind == "json"
    assert loaded("b.json", '["\\"' + "[" * 999 + '"]').corpus.line_count == 3
    assert loaded("c.jsonl", '{"cut": [\n' * 999).corpus.line_count == 999
    with pytest.raises(RLMError, match="deeper"):
        loaded("d.jsonl", "{}\n" + "[" * 201 + "]" * 201)
