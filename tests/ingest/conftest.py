import pytest

from rlm.ingest.loader import load


@pytest.fixture
def loaded(tmp_path):
    """Save bytes under a name and load them."""

    def save_and_load(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return load(tmp_path / name)

    return save_and_load


@pytest.fixture
def lines(loaded):
    """The lines of a converted file, without blank lines and the rules under headers."""

    def read(name, data):
        text = loaded(name, data).corpus.text
        return [line for line in text.splitlines() if line and not line.startswith("| ---")]

    return read


@pytest.fixture
def place(loaded):
    """Where the first line that holds some words came from."""

    def find(name, data, words):
        corpus = loaded(name, data).corpus
        return corpus.place(next(n for n, line in enumerate(corpus.text.split("\n"), 1) if words in line))

    return find
