"""Search by meaning and estimated labels, with stand-ins for the search models: plumbing, not accuracy."""

import re

import numpy as np
import pytest

import rlm
from rlm.models.encoders import EMBEDDER
from rlm.small.trials import SAMPLES
from rlm.subcalls import likeness
from rlm.subcalls.odds import PILOT, SAMPLE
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
    for module in ("search", "functions", "labelling"):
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
    # The calls before the labels ask for the kinds of answer and of comparison, the query and its samples.
    before = 3 + SAMPLES + PILOT
    labelled = {request.messages[-1]["content"].split()[-1] for request in model.requests[before:]}
    assert result.value == 250
    assert before + SAMPLE < len(model.requests) <= 1000 / 3
    assert f"An estimate: the model labelled {len(labelled)} of 1,000" in result.warnings[0]


def test_doubtful_items_do_not_all_go_to_the_commonest_label():
    # Nothing tells the items apart, so the best guess for each is the commoner label.
    chance = np.random.default_rng(0)
    known, others = (0.02 * chance.standard_normal((count, 20), np.float32) for count in (100, 1000))
    marks = np.eye(2, dtype=np.float32)[[0] * 70 + [1] * 30]
    assert likeness.scores(known, marks, others).argmax(axis=1).sum() == pytest.approx(300, abs=60)


def test_items_on_one_topic_are_told_apart_by_their_wording():
    texts = [f"{opening} boat {n}" for n in range(40) for opening in ("where is", "who owns")]
    vectors, marks = likeness.feature_vectors(texts, ByTopic()), np.eye(2, dtype=np.float32)[[0, 1] * 20]
    assert list(likeness.scores(vectors[:40], marks, vectors[40:]).argmax(axis=1)) == [0, 1] * 20


class ByNumber:
    """Gives item n the odds `odds_of(n)` for the label "a", or a reason and the likelier label."""

    name = "scripted"

    def __init__(self, odds_of):
        self.odds_of, self.requests = odds_of, []

    def complete(self, request):
        self.requests.append(request)
        odds = self.odds_of(number_in(request))
        label = "a" if odds > 0.5 else "b"
        if request.choices:
            return Reply(label, odds={"a": odds, "b": 1 - odds})
        return Reply(f"It is a number. = {label}", probability=max(odds, 1 - odds))


ITEMS = [f"item {n}" for n in range(PILOT)]


def number_in(request):
    return int(request.messages[-1]["content"].split()[-1])


def examples_in(request):
    return [message["content"].removeprefix("Text: ") for message in request.messages[1:-1]]


def evenly():
    return ByNumber(lambda n: (n + 0.5) / 32)


def test_a_label_that_is_favoured_for_every_item_is_marked_down(functions):
    model = ByNumber(lambda n: 0.99 if n < 24 else 0.6 if n < 30 else 0.3)
    assert functions(model, profile="small")["classify"](ITEMS, ["a", "b"]) == ["a"] * 24 + ["b"] * 8


def test_the_surest_items_are_the_examples_for_the_others_and_are_not_kept_on_disk(functions):
    model = evenly()
    assert functions(model, profile="small")["classify"](ITEMS, ["a", "b"]) == ["b"] * 16 + ["a"] * 16
    later = model.requests[PILOT:]
    assert examples_in(later[0]) == ["item 31", "a", "item 0", "b", "item 30", "a", "item 1", "b"]
    assert {request.fixed_messages for request in later} == {0}


def test_unsure_items_and_the_first_examples_are_asked_about_again_with_better_examples(functions):
    model = evenly()
    functions(model, profile="small")["classify"](ITEMS, ["a", "b"])
    again = model.requests[PILOT + 28 :]
    assert set(map(number_in, again)) == {0, 1, 30, 31, *range(6, 26)}
    assert examples_in(again[0]) == ["item 29", "a", "item 2", "b", "item 28", "a", "item 3", "b"]


def test_a_label_that_no_item_gets_does_not_cost_the_others_their_examples(functions):
    model = evenly()
    assert functions(model, profile="small")["classify"](ITEMS, ["a", "b", "c"]) == ["b"] * 16 + ["a"] * 16
    assert set(examples_in(model.requests[-1])[1::2]) == {"a", "b"}


def test_with_examples_of_one_label_only_no_item_is_asked_about_twice(functions):
    model = ByNumber(lambda n: 0.99)
    assert functions(model, profile="small")["classify"](ITEMS, ["a", "b"]) == ["a"] * 32
    assert len(model.requests) == 32


def test_a_limit_of_one_call_an_item_is_enough(functions):
    classify = functions(evenly(), profile="small", max_sub_calls=32)["classify"]
    assert classify(ITEMS, ["a", "b"]) == ["b"] * 16 + ["a"] * 16


@pytest.mark.parametrize("reply", ["It is not urgent. = urgent", "Label: **Urgent**.", "urgent"])
def test_the_label_is_the_one_that_ends_the_reply(functions, reply):
    classify = functions(FunctionModel(lambda text: reply), profile="small")["classify"]
    assert classify(["fire"], ["not urgent", "urgent"]) == ["urgent"]


def test_a_sign_is_part_of_a_label(functions):
    classify = functions(FunctionModel(lambda text: "It is sad. = -1"), profile="small")["classify"]
    assert classify(["rain"], ["1", "-1"]) == ["-1"]


@pytest.mark.parametrize(("form", "shown"), [("T-{n}: item {n}", "item 7"), ("5: item {n}", "5: item 7")])
def test_ids_are_not_shown_but_figures_that_repeat_are(functions, form, shown):
    model = ByNumber(lambda n: 0.99)
    functions(model, profile="small")["classify"]([form.format(n=n) for n in range(32)], ["a", "b"])
    assert any(request.messages[-1]["content"].endswith(f"Text: {shown}") for request in model.requests)


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        ("Each is about rooms or food. How many are about food?", "Each is about rooms or food."),
        ("Es geht um rooms oder food. Wie viele?", "Es geht um rooms oder food."),
        ("Each is about rooms or food. Count drinks as food.", None),
        ("These are from May. How many are about food?", None),
        ("Is it about rooms or food?", None),
    ],
)
def test_a_closing_question_about_all_items_is_not_asked_of_each(functions, question, shown):
    model = FunctionModel(lambda text: "food")
    functions(model, profile="small")["classify"](["soup"], ["rooms", "food"], question)
    assert model.requests[0].messages[-1]["content"].splitlines()[1] == (shown or question)
