import pytest

import rlm
from rlm.testing import Reply
from tests.small.models import SmallModel


@pytest.fixture
def session(tmp_path):
    """A session over files given as texts, with a scripted small model."""
    opened = []

    def open_session(files, replies, kind="table", **options):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        model = SmallModel(replies, kind)
        opened.append(rlm.Session([tmp_path / name for name in files], model, **options))
        opened[-1].model = model
        return opened[-1]

    yield open_session
    for each in opened:
        each.close()


@pytest.fixture
def sure():
    return lambda text: Reply(text, probability=0.9)
