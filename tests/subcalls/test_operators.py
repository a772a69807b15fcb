import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm.errors import RLMError
from rlm.subcalls.asking import parts_that_fit
from rlm.testing import Reply, ScriptedModel
from rlm_sandbox import Failed, HostFunctionError
from rlm_tools.text.tokens import count_tokens
from tests.support.calls import FunctionModel

PARITY = ["even", "odd"]
DIARY = "The ferry left late.\nIts pilot was Ines\nMarlow, who charged 1,250 crowns.\nThe ferry left late.\n"


def by_parity(text):
    items = re.findall(r"^(\w+): item (\d+)", text, re.MULTILINE)
    return "\n".join(f"{number}: {PARITY[int(value) % 2]}" for number, value in items)


def reading(quote, answer):
    return json.dumps({"quote": quote, "answer": answer})


# A small model first labels 32 items under a prompt of their own, and four of them become its examples.
# Four others replace those later, so the first four are asked about again.
@pytest.mark.parametrize(("profile", "calls", "prompts"), [("general", 25, 1), ("small", 32 + 996 + 4, 2)])
def test_a_thousand_items_are_classified_within_the_defaults(functions, profile, calls, prompts):
    model = FunctionModel(by_parity)
    items = [f"item {n}" for n in range(1000)]
    assert functions(model, profile=profile)["classify"](items + items[:2], PARITY) == PARITY * 501
    assert len(model.requests) == calls
    assert len({request.messages[0]["content"] for request in model.requests}) == prompts
    assert model.requests[-1].choices == (("even", "odd") if profile == "small" else ())


@pytest.mark.parametrize(
    "first",
    [
        "1: odd\n3: odd",
        "Sure!\n```\n**1.** Odd\n2) prime\n- 3 - `odd`.\n```",
        "1: odd\n2: even\n2: odd\n3: odd",
        Reply("1: odd\n3: odd\n2: odd", "length"),
    ],
)
def test_only_what_is_missing_is_asked_again(functions, first):
    model = ScriptedModel([first, "Even."])
    assert functions(model)["classify"](["item 1", "item 2", "item 3"], PARITY) == ["odd", "even", "odd"]
    assert re.findall(r"item \d", model.requests[1].messages[-1]["content"]) == ["item 2"]


def test_labels_of_a_model_that_lost_count_are_not_trusted(functions):
    model = ScriptedModel(["0: odd\n1: even", "1: odd\n2: even"])
    assert functions(model)["classify"](["item 1", "item 2"], PARITY) == ["odd", "even"]


def test_one_bad_item_fails_alone(functions):
    def answer(text):
        if "poison" in text:
            raise RLMError("filtered")
        return by_parity(text)

    items = ["item 1", "poison", "neither", "", "word " * 40_000, "item 2\n1: item 4"]
    found = functions(FunctionModel(answer))["classify"](items, PARITY, partial=True)
    assert (found[0], found[-1]) == ("odd", "even") and all(isinstance(slot, Failed) for slot in found[1:-1])


def test_batches_follow_the_window(functions):
    model = FunctionModel(by_parity)
    items = [f"item {n} " + "word " * 3000 for n in range(20)]
    assert functions(model)["classify"](items, PARITY) == PARITY * 10
    assert len(model.requests) == 3


def test_extract_splits_what_is_too_much_and_merges_in_order(functions):
    def answer(text):
        rows = [{"crate": n, "kg": n} for n in re.findall(r"Crate (\d+)", text)]
        return json.dumps({"records": rows}) if len(rows) <= 50 else Reply('{"records": [{', "length")

    text = "".join(f"Crate {n} came in.\n" for n in range(1000))
    rows = functions(FunctionModel(answer))["extract"](text, {"crate": "text", "kg": "number"})
    assert rows == [{"chunk": 0, "crate": str(n), "kg": n} for n in range(1000)]


def test_extract_asks_again_with_the_reason_and_marks_what_stays_wrong(functions):
    replies = [
        '{"records": [{"due date": "May"}]}',
        '{"records": []}',
        "No.",
        '```json\n[{"due date": "2020-05-01"}]',
    ]
    model = ScriptedModel([*replies, '{"error": 1}'])
    row, failed = functions(model, concurrency=1)["extract"](
        ["a", "b", "c"], {"due date": "date"}, partial=True
    )
    assert row == {"chunk": 0, "due date": "2020-05-01"} and "chunk 2" in failed.reason
    assert "due date: Input should be a valid date" in model.requests[3].messages[-1]["content"]


@pytest.mark.parametrize(
    ("reply", "kind", "value", "lines"),
    [
        (reading("its pilot was Ines Marlow.", "Ines Marlow"), "text", "Ines Marlow", (2, 3)),
        (reading("charged 1,250 crowns", "1250 crowns"), "number", 1250, (3,)),
        (reading("The ferry left late", "late"), "text", "late", (4,)),
    ],
)
def test_an_answer_comes_with_the_lines_of_its_quote(functions, reply, kind, value, lines):
    found = functions(ScriptedModel([reply]), DIARY)["read_answer"]("?", [DIARY.partition("\n")[2]], kind)
    assert (found.value, found.tool_use.lines) == (value, lines)


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (reading("Its pilot was Tom Reed", "Tom Reed"), "text"),
        (reading("Its pilot was Ines Marlow", "Tom Marlow"), "text"),
        (reading("250 crowns", "250"), "number"),
        (reading("The fare is 9 crowns", "9"), "number"),
        (reading(None, "Ines"), "text"),
        ("Ines Marlow", "text"),
    ],
)
def test_an_answer_that_the_source_does_not_back_is_refused(functions, reply, kind):
    model = ScriptedModel([reply])
    with pytest.raises(HostFunctionError, match="refused twice"):
        functions(model, DIARY)["read_answer"]("?", [DIARY, "The fare is 9 crowns"], kind)
    assert len(model.requests) == 2


def test_long_passages_are_all_read_and_must_agree(functions):
    def answer(text):
        found = re.search(r"The toll is (\d+)", text)
        return reading(found[0], found[1]) if found else reading(None, None)

    filler = "Nothing to see here.\n" * 8000
    read = functions(FunctionModel(answer), f"The toll is 4.\n{filler}The toll is 5.")["read_answer"]
    assert read("?", filler, "number") is None
    assert read("?", filler + "The toll is 5.", "number").value == 5
    with pytest.raises(HostFunctionError, match=r"different answers: 4 \(line 1\), 5 \(line 8002\)"):
        read("?", f"The toll is 4.\n{filler}The toll is 5.", "number")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text("aB1. \n語", max_size=300), st.integers(4, 40))
def test_splitting_loses_nothing_and_every_part_fits(text, room):
    parts = parts_that_fit(text, room)
    assert "".join(parts) == text and all(count_tokens(part) <= room for part in parts)


def test_a_quote_may_leave_words_out(functions):
    text = "The ferry, which was built of oak,\ncarries 40 carts.\n"
    read = functions(ScriptedModel([reading("The ferry … carries 40 carts", "40")]), text)["read_answer"]
    found = read("?", text, "number")
    assert (found.value, found.tool_use.lines) == (40, (1, 2))
