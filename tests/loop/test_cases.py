"""Scripted replies, each with a kind of fault, and what must come of them."""

import json
from pathlib import Path

import pytest

from rlm.testing import Reply
from tests.support.scripts import run

CASES = [json.loads(line) for line in Path(__file__).with_name("replies.jsonl").read_text().splitlines()]


def as_reply(reply):
    if isinstance(reply, str):
        return reply
    return Reply(reply["content"] or "", reply.get("finish_reason", "stop"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case):
    expect = case["expect"]
    result = run(*map(as_reply, case["replies"]), text=case["document"], question=case["question"]).result
    assert result.value == expect.get("value")
    assert result.usage.calls <= expect.get("calls", 10)
    if expect.get("refused"):
        assert result.answer is None
        assert result.decision != "allow"
    else:
        assert result.status == expect.get("status", "answered")
