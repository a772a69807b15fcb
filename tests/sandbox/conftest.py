from pathlib import Path

import pytest

from rlm_sandbox import Sandbox
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source


@pytest.fixture(scope="session")
def corpus():
    return Corpus([Source("report.txt", (Path(__file__).parent / "cases/python-context.txt").read_bytes())])


@pytest.fixture(scope="session")
def _worker(corpus):
    with Sandbox(corpus, memory_mb=128) as sandbox:
        yield sandbox


@pytest.fixture
def sandbox(_worker):
    """One worker serves most tests, emptied before each."""
    variables = _worker.run("FINAL(list(globals()))").value
    assert _worker.run("memory.clear()\n" + "".join(f"del {name}\n" for name in variables)).error is None
    return _worker
