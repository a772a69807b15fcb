import io
import os
import pickle
import sys

import pytest

from rlm_tools.documents import shared
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from rlm_tools.text import scan
from rlm_tools.toolbox import tools_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is shared on Linux only")
TEXT = "# Café\nopen late\nshut early"


@pytest.fixture
def data(monkeypatch):
    monkeypatch.setattr(shared, "SHARED_FROM_BYTES", 1)
    monkeypatch.setattr(shared, "_STEP_BYTES", 4)
    return shared.share(io.BytesIO(TEXT.encode()))


def test_shared_text_reads_like_bytes(data, monkeypatch):
    monkeypatch.setattr(scan, "FAST_FROM_BYTES", 0)
    corpus = Corpus([Source("a", data), Source("b", data)])
    assert corpus.text == f"{TEXT}\n{TEXT}"
    assert Corpus([Source("a", data)]).text == TEXT
    assert tools_for(corpus)["grep"]("late|early").line_nums == [2, 3, 5, 6]
    assert pickle.loads(pickle.dumps(data)) == TEXT.encode()


def test_shared_text_cannot_be_changed_even_through_its_descriptor(data):
    with pytest.raises(PermissionError):
        os.pwrite(data.descriptor, b"x", 0)
    with pytest.raises(PermissionError):
        os.ftruncate(data.descriptor, 1)
    assert shared.SharedBytes(os.dup(data.descriptor)).decode() == TEXT
