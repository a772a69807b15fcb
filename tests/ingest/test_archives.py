import bz2
import gzip
import lzma
import stat
import sys
import zipfile

import pytest

from rlm.errors import RLMError
from rlm.ingest import limits
from rlm.ingest.loader import load
from tests.ingest.files import tarred, word, zipped

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

METHODS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
BUNDLE = {
    "./logs/app.log": b"one\r\ntwo\r\n",
    "logs/app.log.1.gz": gzip.compress(b"older\n"),
    "fees.csv": b"a,b\n1,2\n",
    "note.docx": word("<w:p><w:r><w:t>Noted</w:t></w:r></w:p>"),
    "inner.zip": zipped({"deep.txt": "deep\n"}),
    "core.bin": bytes(range(256)),
    ".env": b"KEY=1\n",
}


def texts(corpus):
    return {source.name: source.data.decode() for source in corpus.sources}


@pytest.mark.parametrize("ending", METHODS)
def test_a_compressed_file_is_read_whole_or_named_as_truncated(loaded, ending):
    pack = METHODS[ending]
    [source] = loaded(f"a.csv.{ending}", pack(b"a,b\n") + pack(b"1,2\n")).corpus.sources
    assert (source.kind, source.data) == ("csv", b"a,b\n1,2\n")
    with pytest.raises(RLMError, match="truncated"):
        loaded(f"b.log.{ending}", pack(b"line\n" * 99)[:-6])


def test_a_log_that_shrinks_like_a_bomb_is_read_if_it_is_within_the_limits(loaded):
    assert loaded("a.log.zst", zstd.compress(b"same line\n" * 5_000_000)).corpus.line_count == 5_000_000


@pytest.mark.parametrize("name", ["b.zip", "b.tar", *(f"b.tar.{ending}" for ending in METHODS)])
def test_an_archive_is_read_as_a_folder(loaded, name):
    pack = METHODS.get(name.rpartition(".")[2], bytes)
    corpus, skipped = loaded(name, zipped(BUNDLE) if name == "b.zip" else pack(tarred(BUNDLE)))
    assert texts(corpus) == {
        "logs/app.log": "one\ntwo\n",
        "logs/app.log.1.gz": "older\n",
        "fees.csv": "a,b\n1,2\n",
        "note.docx": "Noted\n",
        "inner.zip/deep.txt": "deep\n",
    }
    assert [note.split(",")[0] for note in skipped] == ["core.bin: binary data", ".env: hidden"]


def test_in_a_folder_an_archive_is_a_subfolder_unless_it_is_a_program(tmp_path):
    for name in ("a.zip", "lib.jar"):
        (tmp_path / name).write_bytes(zipped({"x.txt": "x\n"}))
    corpus, [note] = load(tmp_path)
    assert texts(corpus) == {"a.zip/x.txt": "x\n"} and note.startswith("lib.jar: an archive")


def test_members_with_one_name_stay_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        (tmp_path / f"{name}.zip").write_bytes(zipped({"x.txt": name}))
    assert texts(load(["a.zip", "b.zip"]).corpus) == {"a.zip/x.txt": "a", "b.zip/x.txt": "b"}


def test_nothing_is_written_and_no_link_is_followed(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "in").mkdir()
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = stat.S_IFLNK << 16
    files = {"../up.txt": b"up\n", str(tmp_path / "far.txt"): b"far\n"}
    target = str(tmp_path / "private.txt")
    for data in (tarred(files, [("link.txt", target)]), zipped(files | {link: target})):
        (tmp_path / "in/a.zip").write_bytes(data)
        corpus, skipped = load(tmp_path / "in/a.zip")
        assert corpus.text == "up\nfar\n" and skipped == ["link.txt: a link, not followed"]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.zip", "in", "private.txt"]


@pytest.mark.parametrize("length", [700, 1024, 1100])
def test_a_tar_that_breaks_off_is_not_taken_for_whole(loaded, length):
    with pytest.raises(RLMError, match="truncated tar"):
        loaded("a.tar", tarred({"a.txt": b"a" * 400, "b.txt": b"b"})[:length])


def test_all_levels_of_an_archive_share_one_allowance(loaded, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_FLOOR_BYTES", 3 * limits.MB)
    inner = zipped({"x.txt.xz": lzma.compress(b"x" * limits.MB)})
    assert len(loaded("a.zip", zipped({"0.zip": inner, "1.zip": inner})).corpus.sources) == 2
    with pytest.raises(RLMError, match=r"b\.zip: its decompressed size"):
        loaded("b.zip", zipped({f"{n}.zip": inner for n in range(4)}))


def test_depth_and_the_number_of_members_are_limited(loaded, monkeypatch):
    nested = zipped({"x.txt": "x"})
    for _ in range(limits.MAX_ARCHIVE_DEPTH):
        nested = zipped({"top.txt": "t", "in.zip": nested})
    assert "nested deeper" in loaded("a.zip", nested).skipped[0]
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    with pytest.raises(RLMError, match="limit of 2 files"):
        loaded("b.zip", zipped(dict.fromkeys("abc", "x")))
