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
    labelled = {request.messages[-1]["content"].split()[-1] for request in model.requests[41:]}
    assert result.value == 250
    assert 250 < len(model.requests) <= 1000 / 3
    assert f"An estimate: the model labelled {len(labelled)} of 1,000" in result.warnings[0]


class ByNumber:
    """Gives item n the odds `odds_of(n)` for the label "a"."""

    name = "scripted"

    def __init__(self, odds_of):
        self.odds_of, self.requests = odds_of, []

    def complete(self, request):
        self.requests.append(request)
        odds = self.odds_of(int(request.messages[-1]["content"].split()[-1]))
        return Reply("a" if odds > 0.5 else "b", odds={"a": odds, "b": 1 - odds})


ITEMS = [f"item {n}" for n in range(40)]


def examples_in(request):
    return [message["content"].removeprefix("Text: ") for message in request.messages[1:-1]]


def test_a_label_that_is_favoured_for_every_item_is_marked_down(functions):
    classify = functions(ByNumber(lambda n: 0.99 if n < 30 else 0.6), profile="small")["classify"]
    assert classify(ITEMS, ["a", "b"]) == ["a"] * 30 + ["b"] * 10


def test_the_surest_items_are_the_examples_for_the_others_and_are_not_kept_on_disk(functions):
    model = ByNumber(lambda n: (n + 0.5) / 40)
    assert functions(model, profile="small")["classify"](ITEMS, ["a", "b"]) == ["b"] * 20 + ["a"] * 20
    assert examples_in(model.requests[40]) == ["item 39", "a", "item 0", "b", "item 38", "a", "item 1", "b"]
    assert [request.fixed_messages for request in model.requests[40:]] == [0] * len(model.requests[40:])


def test_unsure_items_and_the_first_examples_are_asked_about_again_with_better_examples(functions):
    model = ByNumber(lambda n: (n + 0.5) / 40)
    functions(model, profile="small")["classify"](ITEMS, ["a", "b"])
    again = model.requests[40 + 36 :]
    numbers = {int(request.messages[-1]["content"].split()[-1]) for request in again}
    assert numbers == {0, 1, 38, 39, *range(8, 32)}
    assert examples_in(again[0]) == ["item 37", "a", "item 2", "b", "item 36", "a", "item 3", "b"]


def test_without_an_example_of_each_label_no_item_is_asked_about_twice(functions):
    model = ByNumber(lambda n: 0.99)
    assert functions(model, profile="small")["classify"](ITEMS, ["a", "b"]) == ["a"] * 40
    assert len(model.requests) == 40


def test_a_limit_of_one_call_an_item_is_enough(functions):
    model = ByNumber(lambda n: (n + 0.5) / 40)
    classify = functions(model, profile="small", max_sub_calls=40)["classify"]
    assert classify(ITEMS, ["a", "b"]) == ["b"] * 20 + ["a"] * 20
