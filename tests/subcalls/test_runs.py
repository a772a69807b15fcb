"""Whole runs: a scripted main model whose cells call a sub-model from the real sandbox."""

import json
import time

import pytest

import rlm
from rlm.config.options import Limits
from rlm.testing import ScriptedModel
from tests.support.calls import FunctionModel

NOTES = rlm.Document("note: the gate is red\nnote: the shed is blue\nnote: the van is red\n", name="notes")


def run(cells, answer, **limits):
    model = ScriptedModel([f"```python\n{cell}\n```" for cell in cells])
    reader = FunctionModel(answer)
    return rlm.analyze(
        "How many things are red?", NOTES, model, sub_model=reader, limits=Limits(**limits)
    ), reader


def test_a_failed_cell_does_not_pay_twice_and_waiting_is_not_its_time():
    def answer(text):
        time.sleep(0.4)
        return text.split()[-1]

    ask = "colours = [llm_query('Colour? ' + hit.line) for hit in grep('note')]\n"
    result, reader = run([ask + "1 / 0", ask + "FINAL(colours.count('red'))"], answer, timeout=1)
    assert (result.value, len(reader.requests), result.usage.calls) == (2, 3, 5)


def test_hits_can_be_classified():
    cell = "FINAL(classify(grep('note'), ['red', 'blue']).count('red'))"
    result, reader = run([cell], lambda text: "1: red\n2: blue\n3: red")
    assert result.value == 2 and "2: note: the shed is blue" in reader.requests[0].messages[-1]["content"]


def test_a_count_over_failed_slots_is_not_given_as_the_answer():
    cell = "FINAL(classify(grep('note'), ['red', 'blue']).count('red'))"
    result, _ = run([cell], lambda text: "1: red\n2: blue" if "gate" in text else "no idea")
    assert result.value is None


BATCH = "asks = [hit.line for hit in grep('note')]\nseen = batch_llm_query(asks)\n"


def all_but_the_van(text):
    return "" if "van" in text else text.split()[-1]


@pytest.mark.parametrize(
    "cells",
    [
        [BATCH + "FINAL(seen.count('red'))"],
        [BATCH + "print(seen.count('red'))", "FINAL(1)"],
        [BATCH + "FINAL(f\"{seen.count('red')} things\")"],
        [BATCH + "print(seen)", "FINAL(None)"],
    ],
)
def test_what_rests_on_all_of_a_batch_is_held_back_if_a_slot_failed(cells):
    result, _ = run(cells, all_but_the_van)
    assert (result.value, result.decision) == (None, "deny")
    assert "1 of the results of batch_llm_query() failed" in result.reasons[0]


def test_a_find_in_one_slot_stands_with_a_warning_on_the_failed_one():
    result, _ = run([BATCH + "FINAL(seen[1])"], all_but_the_van)
    assert result.value == "blue" and "failed" in result.warnings[0]


@pytest.mark.parametrize(
    "mend", ["seen[2] = llm_query(asks[2])", "seen = batch_llm_query([ask + ' ' for ask in asks])"]
)
def test_failed_slots_can_be_made_good(mend):
    refusals = iter(["", ""])
    cells = [BATCH + "FINAL(seen.count('red'))", mend + "\nFINAL(seen.count('red'))"]
    result, _ = run(cells, lambda text: next(refusals, "red") if "van" in text else text.split()[-1])
    assert (result.value, result.notes) == (2, [])


def test_a_read_answer_cites_its_quote():
    reply = json.dumps({"quote": "the shed is blue", "answer": "blue"})
    result, _ = run(["FINAL(read_answer('Colour of the shed?', search('shed')))"], lambda text: reply)
    assert result.value == "blue" and [evidence.line for evidence in result.evidence] == [2]


def test_a_cell_cannot_catch_the_end_of_the_budget():
    cell = "for n in range(99):\n  try: llm_query(context + str(n))\n  except Exception: pass"
    result, reader = run([cell], str, max_sub_calls=4)
    assert (result.status, len(reader.requests)) == ("budget", 4)
