"""Search by meaning and estimated labels, with stand-ins for the search models: plumbing, not accuracy."""

import re

import numpy as np
import pytest

import rlm
from rlm.models.encoders import EMBEDDER
from rlm.testing import Reply, ScriptedModel
from tests.support.calls import FunctionModel
from tests.support.scripts import fenced

TOPICS = ({"boat", "mooring"}, {"eat", "soup"})


class ByTopic:
    def __init__(self):
        self.embedded = []

    def embed(self, texts):
        self.embedded += texts
        found = [set(re.findall(r"\w+", text.lower())) for text in texts]
        return np.array([[float(bool(own & topic)) for topic in TOPICS] for own in found], np.float32)

    def rate(self, question, passage):
        return -5.0


@pytest.fixture
def models(monkeypatch):
    stand_in = ByTopic()
    for module in ("finding", "functions", "labelling"):
        monkeypatch.setattr(f"rlm.subcalls.{module}.encoder", lambda repo, notify=None: stand_in)
    return stand_in


def test_search_finds_by_meaning_and_embeds_a_text_once(models, tmp_path):
    path = tmp_path / "guide.md"
    path.write_text("# Food\n\nSoup is served at noon.\n\n# Quay\n\nMooring costs 950 crowns.\n")
    for _ in range(2):
        model = ScriptedModel([fenced('FINAL(number(search("my boat")[0]))')])
        assert rlm.analyze("What for my boat?", path, model).value == 950
    assert sum("Mooring" in text for text in models.embedded) == 1


def test_without_the_models_on_disk_nothing_is_fetched():
    assert rlm.models.encoders.encoder(EMBEDDER) is None


def test_of_many_items_the_model_labels_few_and_the_answer_says_so(models, tmp_path):
    path = tmp_path / "mail.csv"
    path.write_text(
        "id,body\n" + "".join(f"{n},{'soup' if n % 4 else 'boat'} note {n}\n" for n in range(1000))
    )

    def reply(text):
        if "CREATE TABLE" in text:
            return "SELECT COUNT(*) FROM mail WHERE LABEL(body, 'sea', 'food') = 'sea'"
        return "sea" if "Text: boat" in text else "food"

    model = FunctionModel(reply)
    result = rlm.analyze("How many are about the sea?", path, model, profile="small")
    assert (result.value, len(model.requests)) == (250, 1 + 300)
    assert "An estimate: the model labelled 300 of 1,000" in result.warnings[0]


def test_a_label_that_is_favoured_for_every_item_is_marked_down(functions):
    replies = [Reply("a", odds={"a": 0.99, "b": 0.01})] * 30 + [Reply("a", odds={"a": 0.6, "b": 0.4})] * 10
    classify = functions(ScriptedModel(replies), profile="small", concurrency=1)["classify"]
    assert classify([f"item {n}" for n in range(40)], ["a", "b"]) == ["a"] * 30 + ["b"] * 10
