"""The model verifier: each claim of an answer against its own sources."""

from collections.abc import Sequence
from typing import Annotated, Literal

import regex
from pydantic import BaseModel, BeforeValidator

from rlm.errors import Cancelled, RLMError
from rlm.events import Emitter
from rlm.job.job import Job
from rlm.models.pieces import without_thinking
from rlm.models.protocol import Message, Request
from rlm.prompts import render, worked_examples
from rlm.review.evidence import Proof
from rlm.review.grounding import Statement
from rlm.review.policy import Claim, Verification
from rlm.review.replies import parse_reply, sentences
from rlm.review.seen import cells_of, closest, header_line, word_starts
from rlm_tools.documents.corpus import Corpus
from rlm_tools.text.tokens import count_tokens

# The budget of a verification, which is the same in every mode.
EXCERPT_TOKENS = 3000
MAX_CLAIMS = 12
SMALL_EXCERPT_TOKENS = 120
# A small model's claim is supported if it gives "yes" at least this chance.
SMALL_THRESHOLD = 0.5
LINES_AROUND = 2
_AROUND_CHARS = 300
_CODE_CHARS = 2000
# With fewer words, a claim means nothing without its question.
_SENTENCE_WORDS = 4
_UNREADABLE = Verification(verdict="unreadable", findings=["The verifier's reply could not be read."])


class _Report(BaseModel):
    claims: list[Claim]
    verdict: Annotated[Literal["pass", "partial", "fail"], BeforeValidator(lambda word: str(word).lower())]


def verify(job: Job, answer: str, proof: Proof, events: Emitter) -> Verification:
    """A verifier that fails, or whose reply cannot be read, gives the verdict "unreadable"."""
    ask = _ask_per_claim if job.verifier_caller.profile.is_small else _ask_for_report
    try:
        return ask(job, _claims(answer, proof), proof, events)
    except Cancelled:
        raise
    except RLMError as error:
        return Verification(verdict="unreadable", findings=[f"The verifier failed: {error}"])


def _claims(answer: str, proof: Proof) -> list[Statement]:
    """What code computed is one claim, however many items it has. The last claim takes any overflow."""
    if not any(statement.typed for statement in proof.statements):
        return [Statement(answer[:_CODE_CHARS], typed=proof.code is None)]
    claims, rest = list(proof.statements[: MAX_CLAIMS - 1]), proof.statements[MAX_CLAIMS - 1 :]
    if rest:
        supports = [support for statement in rest for support in statement.supports]
        claims.append(Statement(" ".join(statement.text for statement in rest), supports, typed=True))
    return claims


def _ask_for_report(job: Job, claims: list[Statement], proof: Proof, events: Emitter) -> Verification:
    profile = job.verifier_caller.profile
    room = min(EXCERPT_TOKENS, profile.window // 3) // len(claims)
    shown = []
    for claim in claims:
        passages = [_passage(job.corpus, n, claim.text) for n in _lines(job, claim, proof)]
        shown.append((claim.text, _within([*claim.outputs, *passages], room)))
    code = (proof.code or "")[-_CODE_CHARS:]
    prompt = render("review/verify", question=job.question, claims=shown, method=proof.method, code=code)
    messages: list[Message] = [{"role": "user", "content": prompt}]
    request = Request(messages, max_tokens=profile.reply_tokens, schema=_Report.model_json_schema())
    report = parse_reply(job.verifier_caller.call(request, "verify", events).text, _Report)
    if report is None or (report.verdict == "pass" and not report.claims):
        return _UNREADABLE
    return Verification(verdict=report.verdict, claims=report.claims)


def _ask_per_claim(job: Job, claims: list[Statement], proof: Proof, events: Emitter) -> Verification:
    """A small model cannot write a report, so each claim gets a yes or a no."""
    examples, judged = worked_examples("review/verify_small"), []
    for claim in claims:
        is_sentence = claim.typed and len(word_starts(claim.text)) >= _SENTENCE_WORDS
        question = None if is_sentence else job.question
        texts, text = _short_texts(job, claim, proof), claim.text[: 2 * _AROUND_CHARS]
        case = render("review/verify_small_case", texts=texts, question=question, claim=text)
        messages: list[Message] = [*examples, {"role": "user", "content": case}]
        request = Request(messages, max_tokens=4, choices=("yes", "no"), fixed_messages=len(examples))
        reply = job.verifier_caller.call(request, "verify", events)
        if not (word := regex.match(r"(?i)\W*(yes|no)\b", without_thinking(reply.text))):
            return _UNREADABLE
        supported = word[1].lower() == "yes"
        if chances := sum(reply.odds.values()):
            supported = reply.odds.get("yes", 0) / chances >= SMALL_THRESHOLD
        judged.append(Claim(text=claim.text, supported=supported))
    return Verification(verdict="pass" if all(one.supported for one in judged) else "partial", claims=judged)


def _short_texts(job: Job, claim: Statement, proof: Proof) -> list[str]:
    """What a small model is shown for a claim: what code computed, and its lines in their own order."""
    corpus, lines = job.corpus, _lines(job, claim, proof)
    computed = " ".join(claim.outputs) if claim.typed else claim.text
    if computed:
        lines = claim.lines
    # Each row is shown with its column names, so the header line is left out.
    headers = {header_line(corpus, n) for n in lines}
    lines = [n for n in lines if n not in headers]
    texts = _within([_excerpt(corpus, n, claim) for n in lines], SMALL_EXCERPT_TOKENS)
    ordered = [text for _, text in sorted(zip(lines, texts, strict=False))]
    return [f"A program {proof.method}: {computed[:100]}", *ordered] if computed else ordered


def _lines(job: Job, claim: Statement, proof: Proof) -> list[int]:
    """A claim's own lines, and the rest of the evidence if it has none or was computed."""
    if claim.lines and not claim.outputs:
        return claim.lines
    return list(dict.fromkeys([*claim.lines, *closest(job.corpus, proof.lines, claim.text)]))


def _excerpt(corpus: Corpus, n: int, claim: Statement) -> str:
    """A line, with its number if the claim gives that. Of a paragraph, only the closest sentences."""
    text, wanted = corpus.line(n).strip(), word_starts(claim.text)
    if header := header_line(corpus, n):
        names, cells = cells_of(corpus, header), cells_of(corpus, n)
        if len(names) == len(cells) > 1:
            text = "; ".join(f"{name}: {cell}" for name, cell in zip(names, cells, strict=True) if cell)
    if len(text) > _AROUND_CHARS and (parts := sentences(text)):
        best = sorted(parts, key=lambda part: -len(wanted & word_starts(part)))[:2]
        text = " ".join(part for part in parts if part in best)[: 2 * _AROUND_CHARS]
    line = corpus.place(n).line
    return f"line {line}: {text}" if str(line) in wanted else text


def _passage(corpus: Corpus, n: int, claim: str) -> str:
    """A line, with the text before and after it in its own source."""
    first, last = corpus.span(corpus.source_index(n))
    above = "\n".join(corpus.lines(max(first, n - LINES_AROUND), n - 1))[-_AROUND_CHARS:]
    below = "\n".join(corpus.lines(n + 1, min(last, n + LINES_AROUND)))[:_AROUND_CHARS]
    header = corpus.line(top)[:_AROUND_CHARS] if (top := header_line(corpus, n)) else ""
    line = corpus.line(n) if len(corpus.line(n)) < _CODE_CHARS else _excerpt(corpus, n, Statement(claim))
    place = corpus.place(n)
    parts = [f"{place.source}, around line {place.line}:", "" if header in above else header, above]
    return "\n".join(filter(None, [*parts, f"{place.line}> {line}", below]))


def _within(texts: Sequence[str], tokens: int) -> list[str]:
    """As many of `texts` as fit in `tokens`. If not even the first fits, its beginning."""
    kept: list[str] = []
    for text in texts:
        if (cost := count_tokens(text)) > tokens:
            return kept or [text[: len(text) * tokens // cost]]
        kept.append(text)
        tokens -= cost
    return kept
