import re

import pytest

import rlm
from rlm.prompts import render
from rlm.testing import ScriptedModel
from rlm_tools.text.tokens import count_tokens
from rlm_tools.toolbox import tool_docs
from tests.support.scripts import ANSWER, run

KILNS = """\
2020-05-01 10:00:00 ALARM kiln-2 overheated at 1310 C
2020-05-01 11:00:00 NOTE kiln-1 overheat sensor tested
2020-05-02 10:00:00 ALARM kiln-2 overheated at 1320 C
2020-05-02 11:00:00 NOTE kiln-1 overheat sensor tested
2020-05-03 10:00:00 ALARM kiln-1 overheated at 1305 C
"""
HARVEST = """\
picked,fruit,kilos
2019-09-01,Pear,10
2019-09-02,Prickly pear,5
2019-09-03,Plum,7
2019-10-01,Pear,20
2020-09-01,Pear,40
"""
HIVES = """\
Bees
The orchard apiary keeps 14 hives.

By 2031 the orchard apiary hopes for 40 hives.
The heath apiary keeps 9 hives.

The press cracked in June. It was mended by the
wheelwright, who took no fee.
"""
DOCUMENTS = {
    "log": rlm.Document(KILNS, name="kilns.log"),
    "table": rlm.Document(HARVEST, name="harvest.csv"),
    "prose": rlm.Document(HIVES, name="bees.txt"),
}


def system_prompt(document, **options):
    model = ScriptedModel(["no code"])
    rlm.analyze("Anything?", document, model, limits=rlm.Limits(max_turns=1), **options)
    return model.requests[0].messages[0]["content"]


@pytest.mark.parametrize(
    ("example", "values"),
    [
        ("log", ["kiln-2"]),
        ("table", [30]),
        ("prose", [23, "the wheelwright"]),
        ("log_small", [3]),
        ("table_small", [7]),
        ("prose_small", [23]),
    ],
)
def test_worked_examples_run_and_pass_review(example, values):
    document = DOCUMENTS[example.removesuffix("_small")]
    worked = render(f"repl/examples/{example}").split("Question: ")[1:]
    for text, value in zip(worked, values, strict=True):
        model = ScriptedModel(re.findall(r"```python.*?```", text, re.DOTALL))
        assert rlm.analyze(text.splitlines()[0], document, model, heal=False).value == value


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_examples_suit_the_document(kind):
    prompt = system_prompt(DOCUMENTS[kind])
    assert [other for other in DOCUMENTS if render(f"repl/examples/{other}") in prompt] == [kind]


def test_tools_are_shown_with_their_real_signatures():
    prompt = system_prompt(DOCUMENTS["log"])
    assert all(f"{tool.name}{tool.signature}" in prompt for tool in tool_docs())


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_small_window_gets_a_short_prompt(kind, tmp_path):
    profile = tmp_path / "free.toml"
    profile.write_text('base = "small"\nwriter = "free"')
    assert count_tokens(system_prompt(DOCUMENTS[kind], profile=str(profile))) < 200


def test_the_system_prompt_is_the_same_for_other_questions_and_documents():
    first, second = run(ANSWER), run(ANSWER, question="Another?", text="SACKS_RYE: 5\n")
    assert first.requests[0].messages[0] == second.requests[0].messages[0]


def test_the_model_never_gets_a_large_document():
    text = "".join(f"Entry {n} of the register lists bale {n * 7}.\n" for n in range(20_000))
    assert len(run(ANSWER, text=text).heard(1)) < 7000
