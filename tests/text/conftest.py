from types import SimpleNamespace

import pytest

from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.toolbox import tools_for

KINDS = {"md": "markdown", "csv": "csv"}


@pytest.fixture
def over():
    """The tools over one text, or over a dict of texts by file name, with the tool uses that they record."""

    def build(texts):
        named = texts if isinstance(texts, dict) else {"a.txt": texts}
        corpus = Corpus(
            [Source(n, t.encode(), KINDS.get(n.split(".")[-1], "text")) for n, t in named.items()]
        )
        tool_uses = []
        return SimpleNamespace(corpus=corpus, tool_uses=tool_uses, **tools_for(corpus, tool_uses.append))

    return build
