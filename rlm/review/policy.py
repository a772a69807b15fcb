"""What review found, and the pure functions that decide on it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel

from rlm.config.options import Strictness
from rlm.records import Decision
from rlm.repl.prompt import feedback_text
from rlm.review.replies import Lenient

# From best to worst.
Verdict = Literal["pass", "partial", "fail", "unreadable"]
FindingKind = Literal[
    # The code's value cannot be trusted, so the answer is denied.
    "fault",
    # These hold an answer back: a quote or a place that is not in the files; a claim with no path from them;
    # and a reason of the drafter's own, or a missed schema.
    "misquote",
    "ungrounded",
    "withheld",
    # These only warn: of something that the model added, and of how the files were read.
    "unsupported",
    "caveat",
]


class Finding(NamedTuple):
    """`text` is for the user. `advice` names extra feedback; a warning with it goes back to the model."""

    kind: FindingKind
    text: str
    advice: str = ""

    @property
    def is_warning(self) -> bool:
        return self.kind in ("unsupported", "caveat")

    def holds_back(self, strict: Strictness) -> bool:
        if self.kind == "caveat":
            return strict is True
        return bool(strict) or not self.is_warning

    @property
    def objection(self) -> str:
        """The finding as the model that wrote the code is told it."""
        return f"{self.text} {feedback_text(self.advice)}".strip()


class Claim(Lenient):
    """One statement of an answer. `reason` says why it is not supported."""

    text: str
    supported: bool
    reason: str = ""


class Verification(BaseModel):
    """`findings` are the reasons for a verdict other than "pass" that belong to no one claim."""

    verdict: Verdict = "pass"
    claims: list[Claim] = []
    attribution_errors: list[str] = []
    findings: list[str] = []

    @classmethod
    def of(cls, findings: Sequence[Finding], answer: str | None, strict: Strictness) -> "Verification":
        held = [finding for finding in findings if finding.holds_back(strict)]
        kinds = {finding.kind for finding in held}
        untrue = [one.text for one in held if answer and one.kind in ("fault", "ungrounded", "unsupported")]
        misquotes = [one.text for one in held if one.kind == "misquote"]
        others = [one.text for one in held if one.text not in (*untrue, *misquotes)]
        verdict: Verdict = "fail" if "fault" in kinds else "partial" if others else "pass"
        claims = [Claim(text=answer, supported=False, reason=" ".join(untrue))] if answer and untrue else []
        return cls(verdict=verdict, claims=claims, attribution_errors=misquotes, findings=others)

    def joined(self, other: "Verification") -> "Verification":
        """Both together, with the worse verdict: neither can clear what the other found."""
        return Verification(
            verdict=max(self.verdict, other.verdict, key=get_args(Verdict).index),
            claims=self.claims + other.claims,
            attribution_errors=self.attribution_errors + other.attribution_errors,
            findings=self.findings + other.findings,
        )


class Ruling(NamedTuple):
    decision: Decision
    reasons: list[str]
    blocked_claims: list[str]


def decide(verification: Verification, answer: str | None = None) -> Ruling:
    """Deny a failed or unreadable verification, send any other fault back, and allow the rest.

    A reason names its claim, unless that is the whole `answer`, which is shown as the draft.
    """
    blocked = [claim for claim in verification.claims if not claim.supported]
    reasons = [*verification.findings, *verification.attribution_errors]
    for claim in blocked:
        reason = claim.reason or "Its sources do not bear it out."
        reasons.append(reason if claim.text == answer else f'"{claim.text}": {reason}')
    if verification.verdict == "pass" and not reasons:
        return Ruling("allow", [], [])
    return Ruling(
        "deny" if verification.verdict in ("fail", "unreadable") else "revise",
        reasons or [f"The verdict of the verification was: {verification.verdict}."],
        list(dict.fromkeys(claim.text for claim in blocked)),
    )
