import os

import pytest

from rlm.errors import RLMError
from rlm.ingest.loader import load
from rlm.ingest.walk import expand


def make(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def names(loaded):
    return [source.name for source in loaded.corpus.sources]


def test_a_folder_lists_all_that_it_leaves_out(tmp_path):
    make(tmp_path, {"secret.txt": "s"})
    root = tmp_path / "project"
    make(root, {".gitignore": "*.tmp\nbuild/\n", ".env": "k", "a.txt": "a", "b.tmp": "b", "build/c.txt": "c"})
    make(root, {"sub/.gitignore": "!keep.tmp\n/d.txt", "sub/keep.tmp": "k", "sub/d.txt": "d", "bad.pdf": "x"})
    (root / "out.txt").symlink_to(tmp_path / "secret.txt")
    (root / "up").symlink_to(tmp_path)
    os.mkfifo(root / "pipe")
    loaded = load(root)
    assert names(loaded) == ["a.txt", "sub/keep.tmp"]
    assert sorted(loaded.skipped) == [
        ".env: hidden",
        ".gitignore: hidden",
        "b.tmp: listed in .gitignore",
        "bad.pdf: empty, corrupt or not a real .pdf file",
        "build/: listed in .gitignore",
        "out.txt: a link, not followed",
        "pipe: not a regular file",
        "sub/.gitignore: hidden",
        "sub/d.txt: listed in .gitignore",
        "up: a link, not followed",
    ]


def test_the_rules_of_the_repository_hold_unless_they_ignore_the_named_folder(tmp_path):
    make(
        tmp_path,
        {".git/HEAD": "", ".gitignore": "*.key\nlogs/\n", "src/a.py": "", "src/b.key": "", "logs/c": ""},
    )
    assert expand([tmp_path / "src"])[0] == [tmp_path / "src/a.py"]
    assert expand([tmp_path / "logs"])[0] == [tmp_path / "logs/c"]


def test_a_file_is_loaded_once_and_namesakes_are_told_apart(tmp_path, monkeypatch):
    make(tmp_path, {"x/a.txt": "1", "y/a.txt": "2", "y/.b": "3"})
    monkeypatch.chdir(tmp_path)
    assert names(load(["x", "x/a.txt", "y/a.txt", "y/.b"])) == ["x/a.txt", "y/a.txt", ".b"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.txt", "no such file"),
        ("some text\n" * 999, "no such file"),
        (".", "no text to read"),
        (7, "not int"),
    ],
    ids=["missing", "text", "empty", "number"],
)
def test_bad_sources_get_one_line(tmp_path, monkeypatch, source, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RLMError, match=message) as raised:
        load(source)
    assert "\n" not in str(raised.value)
