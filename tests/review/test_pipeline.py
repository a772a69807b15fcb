import json

import pytest

import rlm
from rlm.config.options import Limits
from rlm.errors import RLMError
from rlm.job.draft import Draft
from rlm.review.policy import Claim, Verification, decide
from rlm.testing import Reply, ScriptedModel
from tests.review.conftest import LEDGER
from tests.review.runs import cited, fenced

QUESTION = "How many ports hold bales?"
COUNT, GUESS = fenced(['FINAL(len(grep("BALES_")))', 'FINAL(max(len(grep("BALES_")), 413))'])
[ASSUMING] = fenced(['FINAL(len(grep("BALES_")) + 410)'])
WRONG = Claim(text="It rained.", supported=False)


def report(verdict="pass", supported=True):
    return json.dumps({"claims": [{"text": "three ports", "supported": supported}], "verdict": verdict})


@pytest.mark.parametrize(
    ("verification", "decision"),
    [
        (Verification(claims=[Claim(text="It snowed.", supported=True)]), "allow"),
        (Verification(claims=[WRONG]), "revise"),
        (Verification(attribution_errors=["No such source."]), "revise"),
        (Verification(verdict="partial"), "revise"),
        (Verification(verdict="fail", claims=[WRONG]), "deny"),
        (Verification(verdict="unreadable"), "deny"),
    ],
)
def test_the_policy(verification, decision):
    ruling = decide(verification)
    assert ruling.decision == decision
    assert bool(ruling.reasons) == (decision != "allow")
    assert ruling.blocked_claims == ["It rained."] * (WRONG in verification.claims)


def test_a_draft_is_revised_once_and_both_rounds_are_kept(ledger):
    result = ledger.ask(QUESTION, [GUESS, COUNT])
    assert (result.value, result.draft) == (3, None)
    assert "413" in ledger.prompts()[1]
    assert [one["text"] for one in ledger.artifacts("draft")] == ["413", "3"]
    assert [one["verdict"] for one in ledger.artifacts("verification")] == ["fail", "pass"]


def test_the_same_objection_is_not_made_twice(ledger):
    result = ledger.ask(QUESTION, [GUESS, GUESS, COUNT])
    assert (result.status, result.decision, result.draft, result.usage.calls) == (
        "answered",
        "deny",
        "413",
        2,
    )
    assert result.blocked_claims == ["413"]


def test_a_doubted_draft_is_held_back_without_a_second_attempt(ledger, monkeypatch):
    class Doubting:
        def draft(self):
            return Draft("answered", "Turku", "Turku", hold_reasons=["Two columns fit."])

    monkeypatch.setattr("rlm.pipeline.drafter_for", lambda job: Doubting())
    result = ledger.ask(QUESTION, [""])
    assert (result.decision, result.answer, result.draft) == ("revise", None, "Turku")
    assert "Two columns fit." in result.reasons


def test_the_verifier_sees_the_text_around_the_citations(ledger):
    result = ledger.ask(
        QUESTION, [COUNT, f"<think>{report('fail')}</think>```json\n{report()}\n```"], verify=True
    )
    assert (result.value, result.usage.calls) == (3, 2)
    assert "Quay length" in ledger.prompts()[1]


def test_the_verifier_cannot_clear_a_deterministic_finding(ledger):
    assert ledger.ask(QUESTION, [ASSUMING, report()] * 2, verify=True, strict=True).decision == "revise"


def test_an_unsupported_claim_is_blocked_even_under_a_pass(ledger):
    result = ledger.ask(QUESTION, [COUNT, report(supported=False)] * 2, verify=True)
    assert (result.decision, result.blocked_claims, result.value) == ("revise", ["three ports"], None)


@pytest.mark.parametrize(
    "reply", ["Looks fine.", "", '{"claims": [], "verdict": "pass"}', RLMError("It is down.")]
)
def test_an_unreadable_verification_denies(ledger, reply):
    result = ledger.ask(QUESTION, [COUNT, reply], verify=True)
    assert (result.decision, result.answer, result.draft) == ("deny", None, "3")


@pytest.mark.parametrize(("word", "decision"), [("yes", "allow"), ("no", "revise"), ("perhaps", "deny")])
def test_a_small_verifier_says_yes_or_no_to_each_sentence(ledger, word, decision):
    answer = "The crane was serviced in April. The best mooring is Turku."
    result = ledger.ask(
        "What is noted?",
        [Reply(answer, probability=1), "yes", word],
        "small",
        mode="long-context",
        verify=True,
    )
    assert result.decision == decision
    assert ledger.model.requests[1].choices == ("yes", "no")
    assert len(ledger.prompts()[1]) < 300


def test_a_limit_reached_in_review_keeps_the_draft(ledger):
    replies = [cited("Turku", ("ledger.txt", "Best mooring: Turku")), report()]
    ledger.ask("Which mooring?", replies, mode="long-context")
    [call] = [event for event in ledger.events if event.type == "model_call"]
    limits = Limits(max_tokens=call.input_tokens + call.output_tokens + 150)
    result = ledger.ask("Which mooring?", replies, limits=limits, mode="long-context", verify=True)
    assert (result.status, result.decision, result.answer, result.draft) == ("budget", "deny", None, "Turku")
    assert result.notes


def test_each_claim_is_verified_against_its_own_lines():
    said = 'FINAL("The crane was serviced in April. The quay length is 2.5 km.")'
    small = ScriptedModel(
        [Reply("yes", odds={"yes": 0.9, "no": 0.1}), Reply("yes", odds={"yes": 0.01, "no": 0.99})], "smollm"
    )
    model = ScriptedModel(fenced(["print(context)", said]))
    result = rlm.analyze(
        "What is noted?", rlm.Document(LEDGER, name="ledger.txt"), model, verifier_model=small
    )
    crane, quay = (request.messages[-1]["content"] for request in small.requests[:2])
    assert "Aino" in crane and "Quay" not in crane and "Quay" in quay and "Aino" not in quay
    assert small.requests[0].fixed_messages == len(small.requests[0].messages) - 1
    assert (result.value, result.blocked_claims[-1]) == (None, "The quay length is 2.5 km.")


def test_a_small_verifier_sees_a_row_under_its_own_header(tmp_path):
    (tmp_path / "sales.csv").write_text("Sales report\nname;amount;qty\nAda;1,5;3\nBob;2,5;4\n")
    small = ScriptedModel(["yes"], "smollm")
    model = ScriptedModel(fenced(["print(context)", 'FINAL("It was Ada who bought 3 of them.", cite=3)']))
    rlm.analyze("Who bought least?", tmp_path / "sales.csv", model, verifier_model=small)
    assert "name: Ada; amount: 1,5; qty: 3" in small.requests[0].messages[-1]["content"]


def test_a_drafters_method_and_warnings_are_passed_on(ledger, monkeypatch):
    class Reading:
        def draft(self):
            return Draft("not_found", method="read the schema", warnings=["Two tables fit."])

    monkeypatch.setattr("rlm.pipeline.drafter_for", lambda job: Reading())
    result = ledger.ask(QUESTION, [""])
    assert (result.status, result.method, result.warnings) == (
        "not_found",
        "read the schema",
        ["Two tables fit."],
    )
