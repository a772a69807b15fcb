"""The figures of a recorded run, and how two runs differ in what they were given."""

from pydantic import BaseModel

from rlm.events import Artifact
from rlm.lab.folder import Recording
from rlm.lab.grading import Outcome, grade
from rlm.lab.storage import format_errors
from rlm.lab.traces import Run
from rlm.records import Decision, Evidence, Status
from rlm.review.policy import Verification

REQUIRED_EVENTS = {"run_started", "model_call", "draft", "verification", "decision", "run_finished"}
REQUIRED_BY_MODE = {
    "repl": {"sandbox_started", "cell"},
    "recursive": {"plan", "worker_result", "evidence_card"},
}


class Metrics(BaseModel):
    """A figure that cannot be computed is None."""

    run: str
    mode: str
    model: str
    status: Status | None = None
    claim_support_rate: float | None = None
    unsupported_claims: int | None = None
    source_attribution_errors: int | None = None
    evidence_coverage: float | None
    policy_decision: Decision | None = None
    input_tokens: int
    output_tokens: int
    trace_completeness: float
    correctness: Outcome | None = None
    calls: int
    seconds: float | None = None
    cost: float | None = None
    largest_prompt: int | None


class _Cited(BaseModel):
    citations: list[Evidence] = []


def measure(recording: Recording) -> Metrics:
    run, result, expected = recording.run, recording.run.result, recording.task.expected()
    with format_errors(recording.path):
        decisive = run.decisive("verification")
        verification = Verification.model_validate(decisive) if decisive else None
        coverage = _coverage(recording)
    calls = [call for call in run.calls if not call.replayed]
    prompt_tokens = [call.input_tokens for call in calls]
    metrics = Metrics(
        run=str(recording.path),
        mode=run.started.mode,
        model=run.started.model,
        evidence_coverage=coverage,
        input_tokens=sum(prompt_tokens),
        output_tokens=sum(call.output_tokens for call in calls),
        trace_completeness=_completeness(run),
        calls=len(calls),
        largest_prompt=max(prompt_tokens, default=None),
    )
    if result:
        metrics.status, metrics.policy_decision = result.status, result.decision
        metrics.seconds, metrics.cost = result.usage.seconds, result.usage.cost
        metrics.correctness = grade(expected, result) if expected else None
    if verification:
        metrics.source_attribution_errors = len(verification.attribution_errors)
        supported = [claim.supported for claim in verification.claims]
        if supported and verification.verdict != "unreadable":
            metrics.claim_support_rate = sum(supported) / len(supported)
            metrics.unsupported_claims = supported.count(False)
    return metrics


def _coverage(recording: Recording) -> float | None:
    run = recording.run
    relevant = recording.task.relevant_among([document.name for document in recording.documents])
    if not relevant or not run.result:
        return None
    # The result's evidence is capped, and the draft's citations are not.
    drafted = _Cited.model_validate(run.decisive("draft") or {}).citations
    missed = relevant - {each.source for each in (*run.result.evidence, *drafted)}
    if missed and not drafted and run.result.evidence_count > len(run.result.evidence):
        return None
    return 1 - len(missed) / len(relevant)


def _completeness(run: Run) -> float:
    required = REQUIRED_EVENTS | REQUIRED_BY_MODE.get(run.started.mode, set())
    present = {event.name if isinstance(event, Artifact) else event.type for event in run.events}
    return len(required & present) / len(required)


def differences(one: Recording, other: Recording) -> list[str]:
    """What makes a comparison of the two runs unfair."""
    warnings = []
    if one.task != other.task:
        warnings.append("The tasks differ.")
    hashes, other_hashes = ({(each.name, each.sha256) for each in side.documents} for side in (one, other))
    if changed := sorted({name for name, _ in hashes ^ other_hashes}):
        warnings.append(f"The corpus differs in {len(changed):,} of its documents, such as {changed[0]}.")
    if (models := _models(one)) != (other_models := _models(other)):
        warnings.append(f"The models differ: {models} and {other_models}.")
    return warnings


def _models(recording: Recording) -> str:
    started = recording.run.started
    roles = [role for role in ("sub_model", "verifier_model") if started.settings.get(role)]
    return started.model + "".join(f" ({role}: {started.settings[role]})" for role in roles)
