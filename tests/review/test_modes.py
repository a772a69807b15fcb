import json

import pytest

from rlm.errors import RLMError
from tests.review.runs import Bench, cited

DOCUMENTS = {
    "notes/mill.md": "# Mill\n\nThe mill ground 430 sacks in autumn. "
    "Its wheel was\nrebuilt by the Lindqvist firm.\n",
    "notes/farm.md": "# Farm\n\nIt’s a dry year.\nThe farm ground 95 sacks by hand.\n",
}
MILL = ("notes/mill.md", "The mill ground 430 sacks in autumn.")
FARM = ("notes/farm.md", "The farm ground 95 sacks by hand.")
QUESTION = "How many sacks were ground?"
PLAN = json.dumps({"assignments": [{"question": "How many sacks?", "sources": [name]} for name in DOCUMENTS]})


def cards(*quotes):
    offered = [
        {"source": name, "quote": quote, "claim": "Sacks.", "confidence": 0.8} for name, quote in quotes
    ]
    return json.dumps({"cards": offered})


def synthesis(answer, *numbers):
    return json.dumps({"answer": answer, "cards": numbers})


def many(count, lines=5):
    return Bench(
        {f"{n}.md": f"# Yard {n}\n" + f"Yard {n} ground sacks of rye today.\n" * lines for n in range(count)}
    )


@pytest.fixture
def bench():
    return Bench(DOCUMENTS)


def test_a_sum_of_cited_figures_is_allowed(bench):
    result = bench.ask(QUESTION, [cited("525", MILL, FARM)], mode="long-context")
    assert result.value == 525
    assert [(one.source, one.line) for one in result.evidence] == [(MILL[0], 3), (FARM[0], 4)]


def test_a_quote_may_differ_in_wraps_case_and_marks_and_is_given_as_it_stands(bench):
    citations = [("mill.md", "its wheel was rebuilt"), ("farm.md", "It's a dry year")]
    result = bench.ask(
        "What is noted?", [cited("A rebuilt wheel, a dry year.", *citations)], mode="long-context"
    )
    assert [one.quote for one in result.evidence] == ["Its wheel was\nrebuilt", "It’s a dry year"]


@pytest.mark.parametrize("gap", ["…", " ... ", " […] ", " . . . "])
def test_a_quote_may_leave_words_out_and_is_given_whole(bench, gap):
    quote = (MILL[0], f"The mill ground 430{gap}wheel was rebuilt")
    whole = ["The mill ground 430 sacks in autumn. Its wheel was\nrebuilt"]
    for mode, replies in {
        "long-context": [cited("430", quote)],
        "recursive": [PLAN, cards(quote), cards(), synthesis("430", 1)],
    }.items():
        result = bench.ask(QUESTION, replies, mode=mode)
        assert (result.value, [one.quote for one in result.evidence]) == (430, whole)


def test_the_parts_of_a_quote_must_stand_close_together():
    bench = Bench({"far.md": f"The mill ground rye. {'It rained. ' * 60}The farm had 95 sacks."})
    result = bench.ask(QUESTION, [cited("95", ("far.md", "The mill ground … 95 sacks"))], mode="long-context")
    assert result.decision == "revise"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (cited("430", (MILL[0], "")), "is empty"),
        (cited("430", (MILL[0], "The mill ground 43")), "is not in"),
        (cited("430", (MILL[0], "The mill … 30 sacks")), "is not in"),
        (cited("430", (MILL[0], "430 sacks … The mill")), "is not in"),
        (cited("430", (FARM[0], MILL[1])), "is not in"),
        (cited("430", ("barn.md", MILL[1])), "no source named"),
        (cited("The mill ground 480 sacks.", MILL), "the figure 480"),
        (cited("The wheel was rebuilt by Halvorsen.", MILL), "Halvorsen"),
        ("430 sacks", "cites nothing"),
    ],
)
def test_a_faulty_citation_is_held_back_and_the_revision_sees_the_sources(bench, reply, reason):
    result = bench.ask(QUESTION, [reply], mode="long-context", strict=True)
    assert (result.decision, result.answer, result.usage.calls) == ("revise", None, 2)
    assert reason in " ".join(result.reasons)
    assert reason in bench.prompts()[1] and FARM[1] in bench.prompts()[1]


def test_what_does_not_fit_is_reported_and_finding_nothing_then_proves_nothing():
    bench = Bench({"long.txt": "Nothing happened today.\n" * 50_000, **DOCUMENTS})
    result = bench.ask(QUESTION, [cited("430", MILL)], mode="long-context")
    assert result.value == 430
    assert "long.txt (" in result.notes[0] and "mill.md" not in result.notes[0]
    assert bench.ask(QUESTION, [cited(None)], mode="long-context").status == "stuck"


def test_finding_nothing_in_all_of_the_text_is_allowed(bench):
    result = bench.ask("Who owns it?", [cited(None)], mode="long-context")
    assert (result.status, result.decision) == ("not_found", "allow")


def test_a_schema_is_met_or_the_answer_is_held_back(bench):
    options = {"mode": "long-context", "schema": {"type": "object", "required": ["sacks"]}}
    assert bench.ask(QUESTION, [cited({"sacks": 430}, MILL)], **options).value == {"sacks": 430}
    assert bench.ask(QUESTION, [cited("430", MILL)], **options).decision == "revise"


def test_each_step_of_the_recursive_mode_sees_only_its_own_part(bench):
    replies = [PLAN, cards(MILL), cards(FARM), synthesis("525 sacks [1][2].")]
    result = bench.ask(QUESTION, replies, mode="recursive")
    assert result.answer == "525 sacks."
    assert [(one.source, one.line) for one in result.evidence] == [(MILL[0], 3), (FARM[0], 4)]
    planner, mill, farm, synthesizer = bench.prompts()
    assert "Mill" in planner and "430" not in planner
    assert "430" in mill and "95" not in mill and "95" in farm
    assert MILL[1] in synthesizer and "Lindqvist" not in synthesizer
    assert [card["confidence"] for card in bench.artifacts("evidence_card")] == [0.8, 0.8]


def test_a_card_from_outside_the_workers_slices_is_rejected(bench):
    replies = [PLAN, cards(MILL, FARM, (MILL[0], "It burned down.")), cards(), synthesis("430", 1)]
    assert bench.ask(QUESTION, replies, mode="recursive").value == 430
    assert [one["quote"] for one in bench.artifacts("worker_result")[0]["rejected"]] == [
        FARM[1],
        "It burned down.",
    ]
    assert len(bench.artifacts("evidence_card")) == 1


def test_a_card_that_does_not_exist_is_an_attribution_error(bench):
    result = bench.ask(QUESTION, [PLAN, cards(MILL), cards(), synthesis("430", 1, 7)], mode="recursive")
    assert result.decision == "revise"
    assert "card 7" in result.reasons[0]


def test_not_found_needs_every_worker_to_have_read(bench):
    assert bench.ask(QUESTION, [PLAN, cards()], mode="recursive").status == "not_found"
    result = bench.ask(QUESTION, [PLAN, cards(), "I cannot."], mode="recursive")
    assert (result.status, result.decision) == ("stuck", "revise")
    with pytest.raises(RLMError, match="Every worker failed"):
        bench.ask(QUESTION, [PLAN, RLMError("It is down.")], mode="recursive")


def test_an_unusable_plan_is_replaced_and_reported(bench):
    result = bench.ask(
        "What did the mill do?", ["No.", cards(MILL), cards(), synthesis("430", 1)], mode="recursive"
    )
    assert result.value == 430
    assert "no usable plan" in result.notes[0]


def test_no_prompt_grows_with_the_corpus():
    largest = []
    for bench in (many(300), many(900), many(2, 1500), many(2, 4500)):
        bench.ask(QUESTION, ["No.", cards()], mode="recursive")
        largest.append(max(map(len, bench.prompts())))
    assert largest[1] < 1.05 * largest[0] and largest[3] < 1.05 * largest[2]


def test_nulls_and_words_where_a_model_may_write_them_are_read(bench):
    card = {"source": MILL[0], "quote": MILL[1], "claim": None, "confidence": "High"}
    report = {"claims": [{"text": "430", "supported": True, "reason": None}], "verdict": "PASS"}
    replies = [PLAN, json.dumps({"cards": [card]}), cards(), '{"answer": "430 [1]", "cards": null}']
    assert bench.ask(QUESTION, [*replies, json.dumps(report)], mode="recursive", verify=True).value == 430


def test_an_answer_that_cites_nothing_shows_no_evidence(bench):
    result = bench.ask(QUESTION, ["430 sacks"], mode="long-context")
    assert "cites nothing" in result.reasons[0]
    assert (result.evidence, result.evidence_count, result.method) == ([], 0, None)


@pytest.mark.parametrize(
    ("answer", "allowed"),
    [
        ("$13 million", True),
        ("$13.0M", True),
        ("thirteen million", True),
        ("$14M", False),
        ("forty million", False),
    ],
)
def test_a_total_may_be_given_in_millions_or_in_words(answer, allowed):
    lines = ["Rye fetched $8,250,000.", "Oats fetched $4,750,000."]
    reply = cited(answer, *(("sales.txt", line) for line in lines))
    result = Bench({"sales.txt": "\n".join(lines)}).ask("What did it fetch?", [reply], mode="long-context")
    assert (result.decision == "allow") == allowed
