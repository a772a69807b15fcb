"""The deterministic checks of a draft. They cost no model call and always run."""

import json
from typing import NamedTuple

from pydantic import JsonValue

from rlm.draft import Draft
from rlm.job import Job
from rlm.records import Evidence
from rlm.review.evidence import MAX_EVIDENCE, Proof, failed_slots, prove
from rlm.review.ground import Ground, Shown
from rlm.review.grounding import Grounding, ground_value, leaves
from rlm.review.lookup import bare, cite, exact_quote, find_quote, source_named
from rlm.review.policy import Claim, Verification
from rlm.schema import mismatch
from rlm_tools.corpus import Corpus

# A quote may stand in many places, of which the citation means one.
_MAX_PLACES = 200


class Checked(NamedTuple):
    """`absent` says that the draft's answer is that the files hold none."""

    verification: Verification
    proof: Proof
    absent: bool


def check(job: Job, draft: Draft, first_cell: int = 0) -> Checked:
    """Check an answer, or the lack of one. Cells before `first_cell` are of earlier questions."""
    checked = _check_code(job, draft, first_cell) if draft.cells else _check_citations(job, draft)
    findings = list(draft.doubts)
    if not checked.absent and (fault := mismatch(draft.value, job.schema, job.schema_class)):
        findings.append(f"The answer does not meet the schema: {fault}")
    doubts = Verification(verdict="partial" if findings else "pass", findings=findings)
    return checked._replace(verification=checked.verification.joined(doubts))


def objections(job: Job, draft: Draft) -> list[str]:
    """Why the answer of a code loop is not grounded in the files, if it is not."""
    return _faults(job, draft, ground_value(job, draft.cells, draft.value))


def _faults(job: Job, draft: Draft, grounding: Grounding) -> list[str]:
    """A name found in one part stands when another went unread. A count, a list or "not found" does not."""
    found = isinstance(draft.value, str) and not grounding.absent and not any(map(str.isdigit, draft.value))
    if grounding.faults or found or not (failed := failed_slots(job, draft.cells, grounding)):
        return grounding.faults
    return [
        f"The answer leaves out part of the text, since {failed[0].rstrip('.')}. "
        "Send the failed ones again as they were, or do the whole call again in another way."
    ]


def _check_code(job: Job, draft: Draft, first_cell: int) -> Checked:
    try:
        grounding = ground_value(job, draft.cells, draft.value, first_cell)
        proof = prove(job, draft.cells, grounding, draft.value)
    except RecursionError:
        finding = "The code nests too deeply to be checked. Write it in shorter statements."
        return Checked(Verification(verdict="fail", findings=[finding]), Proof(), absent=False)
    faults = _faults(job, draft, grounding)
    verification = Verification(verdict="fail" if faults else "pass", findings=faults)
    if faults and draft.text and not grounding.absent:
        verification.claims.append(Claim(text=draft.text, supported=False))
    return Checked(verification, proof, grounding.absent)


def _check_citations(job: Job, draft: Draft) -> Checked:
    corpus = job.corpus
    if draft.status == "not_found":
        return Checked(Verification(), Proof("read the sources and found no answer"), absent=True)
    verification = Verification()
    cited: dict[tuple[int, str], range] = {}
    for citation in draft.citations:
        if isinstance(place := _locate(corpus, citation), str):
            verification.attribution_errors.append(place)
        else:
            cited[place[0], exact_quote(corpus, place, citation.quote)] = place
    if not draft.citations:
        verification.verdict = "partial"
        verification.findings.append("The answer cites nothing. Quote the passages that it rests on.")

    lines = list(dict.fromkeys(n for place in cited.values() for n in place))
    ground = Ground(corpus, job.question, [Shown("\n".join(map(corpus.line, lines)), lines)])
    for text in _statements(draft.value if draft.value is not None else draft.text):
        if missing := ground.unfounded(text):
            reason = f"The sources do not give {', '.join(missing)}."
            verification.claims.append(Claim(text=text, supported=False, reason=reason))
    if not cited:
        return Checked(verification, Proof(), absent=False)
    further = [n for n in dict.fromkeys(ground.lines) if n not in lines]
    evidence = [*(cite(corpus, *start) for start in cited), *(cite(corpus, n) for n in further)]
    sources = len({one.source for one in evidence})
    method = f"written from {_several(len(evidence), 'passage')} of {_several(sources, 'source')}"
    starts = [*(line for line, _ in cited), *further]
    proof = Proof(method, starts[:MAX_EVIDENCE], evidence[:MAX_EVIDENCE], len(evidence))
    return Checked(verification, proof, absent=False)


def _locate(corpus: Corpus, citation: Evidence) -> range | str:
    """The lines on which a citation stands, or what is wrong with it."""
    name, quote = json.dumps(citation.source, ensure_ascii=False), bare(citation.quote)
    if (source := source_named(corpus, citation.source)) is None:
        return f"There is no source named {name}."
    if not quote:
        return f"A quote from {name} is empty."
    if not (places := find_quote(corpus, quote, source, _MAX_PLACES)):
        return f'The quote "{quote[:200]}" is not in {name}.'
    return min(places, key=lambda place: abs(corpus.place(place[0]).line - citation.line))


def _statements(value: JsonValue) -> list[str]:
    return [leaf if isinstance(leaf, str) else f"{leaf:,}" for leaf in leaves(value)]


def _several(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
