import gzip
import io
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

from rlm.errors import RLMError
from rlm.ingest import limits, load

UNDER_A_CAP = """
import resource, sys
from rlm.errors import RLMError
from rlm.ingest import load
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


def test_a_zip_bomb_is_refused(loaded, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNZIPPED_BYTES", limits.MB)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(2 * limits.MB))
    with pytest.raises(RLMError, match="decompressed size"):
        loaded("a.docx", packed.getvalue())


def test_only_real_nesting_counts_as_depth(loaded):
    assert loaded("a.json", "[" * 200 + "]" * 200).corpus.sources[0].kind == "json"
    assert loaded("b.json", '["\\"' + "[" * 999 + '"]').corpus.line_count == 3
    assert loaded("c.jsonl", '{"cut": [\n' * 999).corpus.line_count == 999
    with pytest.raises(RLMError, match="deeper"):
        loaded("d.jsonl", "{}\n" + "[" * 201 + "]" * 201)
