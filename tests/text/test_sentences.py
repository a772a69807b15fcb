import pytest

from rlm_tools.text.sentences import split_sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. J. Lee left the USA.", "45 boats stayed."],
        ["See Fig. 3 and p. 12, e.g. Oslo.", "Is it calm?", "“No.”"],
        ["1. Moor the boat.", "Pay on Sept. 5."],
        ["Es geschah am 5. März 2024.", "Über Nacht."],
        ["Это т. е. всё.", "Да!"],
        ["港は静かだ。", "「船が来た。」", "よかった。"],
    ],
)
def test_a_point_ends_a_sentence_only_before_another(parts):
    assert [text for _, text in split_sentences([" ".join(parts)])] == parts
