"""Queries that have a column labelled by meaning."""

import pytest

import rlm
from rlm.testing import Reply
from tests.small.models import SmallModel

MAIL = "id,town,body\n1,Oslo,It broke at once\n2,Oslo,Lovely thing\n3,Vigo,The lid broke\n4,Vigo,\n"
ANGRY = "LABEL(body, 'angry', 'calm')"


class Labeller(SmallModel):
    """To it, whatever broke is angry."""

    def __init__(self, query, *samples):
        super().__init__([query, *samples] if samples else [Reply(query, probability=0.9)])
        self.labelled = []

    def complete(self, request):
        if "angry" not in (request.grammar or ""):
            return super().complete(request)
        self.labelled.append(request.messages[-1]["content"])
        last_label = self.labelled[-1].splitlines()[0].rpartition(", ")[2]
        return Reply("angry" if "broke" in self.labelled[-1] else last_label)


def ask(tmp_path, query, name="mail.csv"):
    (tmp_path / name).write_text(MAIL)
    model = Labeller(query)
    return rlm.analyze("How many of them?", tmp_path / name, model), " ".join(model.labelled)


@pytest.mark.parametrize("name", ["mail.csv", "class.csv", "query.csv"])
def test_the_lines_with_the_label_are_cited_first(tmp_path, name):
    result, _ = ask(tmp_path, f"SELECT COUNT(*) FROM t WHERE {ANGRY} = 'angry'", name)
    assert (result.value, [each.line for each in result.evidence[:2]]) == (2, [2, 4])
    assert "the model labelled" in result.method


@pytest.mark.parametrize(
    ("query", "value"),
    [
        (f"SELECT COUNT(*) FROM mail WHERE {ANGRY} = 'calm'", 1),
        (f"SELECT COUNT(DISTINCT {ANGRY}) FROM mail", 2),
        (f"SELECT COUNT(*) FROM mail WHERE id = 4 OR {ANGRY} = 'angry'", 3),
        ("SELECT COUNT(*) FROM mail WHERE LABEL(body, 'angry') = 'angry'", 2),
        (f"SELECT COUNT(*) FROM mail WHERE {ANGRY} = 'angry' OR LABEL(body, 'calm', 'angry') = 'calm'", 2),
    ],
    ids=[
        "an empty cell has none",
        "nor is it a kind",
        "but its row stays",
        "one gets its opposite",
        "all get something else",
    ],
)
def test_which_labels_there_are(tmp_path, query, value):
    result, labelled = ask(tmp_path, query)
    assert result.value == value and "null" not in labelled


def test_only_rows_that_pass_the_other_conditions_are_labelled(tmp_path):
    result, labelled = ask(tmp_path, f"SELECT COUNT(*) FROM mail WHERE id > 2 AND {ANGRY} = 'angry'")
    assert result.value == 1 and "lid" in labelled and "Lovely" not in labelled


def test_for_a_share_only_the_rows_of_the_whole_are_labelled(tmp_path):
    whole = "SELECT COUNT(*) FROM mail WHERE id < 3"
    result, labelled = ask(tmp_path, f"Whole: {whole}\nPart: {whole} AND {ANGRY} = 'angry'")
    assert result.value == 50 and "Lovely" in labelled and "lid" not in labelled


@pytest.mark.parametrize("test", ["", "= 1", "= 'rude'", "LIKE '%a%'"])
def test_a_label_is_compared_only_with_one_that_was_given(tmp_path, test):
    result, labelled = ask(tmp_path, f"SELECT COUNT(*) FROM mail WHERE {ANGRY} {test}")
    assert result.answer is None and not labelled


@pytest.mark.parametrize(("asking", "count"), [(2, 2), (1, None), (0, 1)])
def test_nothing_is_labelled_unless_half_the_samples_ask_for_that_too(tmp_path, asking, count):
    (tmp_path / "mail.csv").write_text(MAIL)
    first, other = (f"SELECT COUNT(*) FROM mail WHERE {each}" for each in (f"{ANGRY} = 'angry'", "id = 1"))
    sample, *others = [first] * asking + [other] * (4 - asking)
    model = Labeller(Reply(first, probability=0.1), Reply(sample, others=tuple(others)))
    result = rlm.analyze("How many of them?", tmp_path / "mail.csv", model)
    assert (result.value, bool(model.labelled)) == (count, asking == 2)
