"""Scripted answers, each of a kind that review once got wrong, and what must come of them."""

import json
from pathlib import Path

import pytest

import rlm
from rlm.testing import ScriptedModel

LINES = Path(__file__).with_name("answers.jsonl").read_text(encoding="utf-8").splitlines()
# The others are untrue in ways that only a reader can see. benchmarks/verifier.py measures those.
CASES = [case for case in map(json.loads, LINES) if "false" not in case["expect"]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, tmp_path):
    expect, path = case["expect"], tmp_path / f"{case['name']}.txt"
    path.write_text(case["document"], encoding="utf-8")
    result = rlm.analyze(case["question"], path, ScriptedModel(case["replies"]))
    assert result.usage.calls <= expect.get("calls", 10)
    if "value" in expect:
        assert (result.reasons, result.value) == ([], expect["value"])
    if "warns" in expect:
        assert expect["warns"] in " ".join(result.warnings) or ("value" not in expect and result.draft)
    if "first_line" in expect:
        assert result.evidence[0].line == expect["first_line"]
    if expect.get("quiet"):
        assert result.warnings == []
    if expect.get("refused"):
        assert (result.answer, result.value) == (None, None)
