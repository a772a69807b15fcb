import pytest

from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.tables.tools import DataTools

KINDS = {"csv": "csv", "json": "json", "jsonl": "jsonl", "md": "markdown"}


@pytest.fixture
def corpus_of():
    """A corpus from `name_suffix="text"` arguments."""

    def build(**files):
        parts = [(*key.rsplit("_", 1), text) for key, text in files.items()]
        return Corpus(
            [Source(f"{stem}.{end}", text.encode(), KINDS.get(end, "text")) for stem, end, text in parts]
        )

    return build


@pytest.fixture
def tool_uses():
    return []


@pytest.fixture
def tools(corpus_of, tool_uses):
    return lambda **files: DataTools(corpus_of(**files), tool_uses.append)
