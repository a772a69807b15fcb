"""The model verifier: each claim of an answer against the text around its citations."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from rlm.errors import Cancelled, RLMError
from rlm.events import Emitter
from rlm.job import Job
from rlm.models.pieces import without_thinking
from rlm.models.protocol import Request
from rlm.prompts import render
from rlm.review.evidence import Proof
from rlm.review.policy import Claim, Verification
from rlm.review.replies import parse_reply, sentences
from rlm_tools.tokens import count_tokens
from rlm_tools.words import content_stems

# The budget of a verification, which is the same in every mode.
EXCERPT_TOKENS = 3000
SMALL_EXCERPT_TOKENS = 150
SMALL_CLAIMS = 4
LINES_AROUND = 2
_AROUND_CHARS = 300
_CODE_CHARS = 2000


class _Report(BaseModel):
    claims: list[Claim]
    verdict: Annotated[Literal["pass", "partial", "fail"], BeforeValidator(lambda word: str(word).lower())]


def verify(job: Job, answer: str, proof: Proof, events: Emitter) -> Verification:
    """A verifier that fails, or whose reply cannot be read, gives the verdict "unreadable"."""
    small = job.verifier_caller.profile.is_small
    try:
        verification = (_ask_per_claim if small else _ask_for_report)(job, answer, proof, events)
    except Cancelled:
        raise
    except RLMError as error:
        return Verification(verdict="unreadable", findings=[f"The verifier failed: {error}"])
    return verification or Verification(
        verdict="unreadable", findings=["The verifier's reply could not be read."]
    )


def _ask_for_report(job: Job, answer: str, proof: Proof, events: Emitter) -> Verification | None:
    profile = job.verifier_caller.profile
    passages = [_passage(job, proof, at) for at in range(len(proof.evidence))]
    shown = _within(passages, min(EXCERPT_TOKENS, profile.window // 3))
    prompt = render(
        "review/verify",
        question=job.question,
        answer=answer,
        method=proof.method,
        code=(proof.code or "")[-_CODE_CHARS:],
        passages=shown,
        unshown=proof.total - len(shown),
    )
    request = Request(
        [{"role": "user", "content": prompt}],
        max_tokens=profile.reply_tokens,
        schema=_Report.model_json_schema(),
    )
    report = parse_reply(job.verifier_caller.call(request, "verify", events).text, _Report)
    if report is None or (report.verdict == "pass" and not report.claims):
        return None
    return Verification(verdict=report.verdict, claims=report.claims)


def _ask_per_claim(job: Job, answer: str, proof: Proof, events: Emitter) -> Verification | None:
    """A small model cannot write a report, so each sentence is a claim and gets a yes or a no."""
    parts = sentences(re.sub(r" ?\[\d+\]", "", answer)) or [answer]
    claims = []
    for claim in [*parts[: SMALL_CLAIMS - 1], *filter(None, [" ".join(parts[SMALL_CLAIMS - 1 :])])]:
        stems = set(content_stems(claim))
        quotes = sorted(
            (one.quote for one in proof.evidence),
            key=lambda quote: -len(stems.intersection(content_stems(quote))),
        )
        prompt = render(
            "review/verify_small",
            question=job.question,
            claim=claim,
            whole=len(stems) < 4,
            computed=proof.code is not None,
            quotes=_within(quotes, SMALL_EXCERPT_TOKENS),
        )
        request = Request([{"role": "user", "content": prompt}], max_tokens=4, choices=("yes", "no"))
        reply = without_thinking(job.verifier_caller.call(request, "verify", events).text)
        if not (word := re.match(r"\W*(yes|no)\b", reply, re.IGNORECASE)):
            return None
        claims.append(Claim(text=claim, supported=word[1].lower() == "yes"))
    return Verification(
        verdict="pass" if all(claim.supported for claim in claims) else "partial", claims=claims
    )


def _passage(job: Job, proof: Proof, at: int) -> str:
    """A quote, with the text before and after it in its own source."""
    corpus, line, evidence = job.corpus, proof.lines[at], proof.evidence[at]
    first, last = corpus.span(corpus.source_index(line))
    end = line + evidence.quote.count("\n")
    above = "\n".join([*corpus.lines(max(first, line - LINES_AROUND), line - 1), ""])
    before, _, after = "\n".join(corpus.lines(line, min(last, end + LINES_AROUND))).partition(evidence.quote)
    text = (above + before)[-_AROUND_CHARS:] + evidence.quote + after[:_AROUND_CHARS]
    return f"{evidence.source}, line {evidence.line}:\n{text}"


def _within(texts: Sequence[str], tokens: int) -> list[str]:
    """The first of `texts` that fit together, and a part of the first if not even that does."""
    kept: list[str] = []
    for text in texts:
        if (cost := count_tokens(text)) > tokens:
            return kept or [text[: len(text) * tokens // cost]]
        kept.append(text)
        tokens -= cost
    return kept
