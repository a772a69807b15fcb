"""What a verification says, and the pure function that decides on it."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from rlm.records import Decision
from rlm.review.replies import Lenient

# From best to worst.
Verdict = Literal["pass", "partial", "fail", "unreadable"]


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

    def joined(self, other: "Verification") -> "Verification":
        """Both together, with the worse verdict: neither can clear what the other found."""
        order = ["pass", "partial", "fail", "unreadable"]
        return Verification(
            verdict=max(self.verdict, other.verdict, key=order.index),
            claims=self.claims + other.claims,
            attribution_errors=self.attribution_errors + other.attribution_errors,
            findings=self.findings + other.findings,
        )


class Ruling(NamedTuple):
    decision: Decision
    reasons: list[str]
    blocked_claims: list[str]


def decide(verification: Verification) -> Ruling:
    """Deny a failed or unreadable verification, send any other fault back, and allow the rest."""
    blocked = [claim for claim in verification.claims if not claim.supported]
    reasons = [
        *verification.findings,
        *verification.attribution_errors,
        *(f'Unsupported: "{claim.text}" {claim.reason}'.strip() for claim in blocked),
    ]
    if verification.verdict == "pass" and not reasons:
        return Ruling("allow", [], [])
    return Ruling(
        "deny" if verification.verdict in ("fail", "unreadable") else "revise",
        reasons or [f"The verdict of the verification was: {verification.verdict}."],
        [claim.text for claim in blocked],
    )
