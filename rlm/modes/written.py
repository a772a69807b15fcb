"""Asking a model to write an answer, and making a draft of its reply."""

import json
import re
from collections.abc import Sequence

from pydantic import JsonValue

from rlm.job.draft import Draft
from rlm.job.job import Job
from rlm.job.schema import mismatch
from rlm.models.pieces import without_thinking
from rlm.models.profiles import Profile
from rlm.models.protocol import Reply, Request
from rlm.prompts import render
from rlm.records import Evidence
from rlm.repl.absent import ABSENT
from rlm.repl.sandboxes import answer_text
from rlm.repl.shortening import head_and_tail
from rlm.review.replies import sentences

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,14})(?:\.\d*[1-9])?")


def single_turn(prompt: str, profile: Profile) -> Request:
    return Request([{"role": "user", "content": prompt}], profile.reply_tokens, profile.temperature)


def revision_tokens(job: Job) -> int:
    """The room that a prompt leaves for a draft and the objections to it."""
    return job.caller.profile.window // 12


def writing_request(
    job: Job, template: str, draft: Draft | None, objections: Sequence[str], **values: object
) -> Request:
    """The sources come first, so that a prompt cache spares a revision from reading them again."""
    room = revision_tokens(job)
    prompt = render(
        f"modes/{template}",
        question=job.question,
        schema=job.schema and json.dumps(job.schema, ensure_ascii=False),
        draft=head_and_tail(draft.text or "", room // 2) if draft else "",
        objections=head_and_tail(" ".join(objections), room),
        **values,
    )
    return single_turn(prompt, job.caller.profile)


def prose(reply: Reply) -> str:
    """The text of a reply that is not JSON, up to its last whole sentence if it was cut off."""
    text = without_thinking(reply.text).strip()
    if reply.finish_reason == "length" and len(parts := sentences(text)) > 1:
        return text[: text.rindex(parts[-1])].strip()
    return text


def draft_of(job: Job, answer: JsonValue, citations: list[Evidence], reply: Reply) -> Draft:
    if isinstance(answer, str) and not answer.strip():
        return Draft("stuck", hold_reasons=["The model's reply was empty."])
    if answer is None or (isinstance(answer, str) and ABSENT.fullmatch(answer)):
        return Draft("not_found")
    is_cut_off = reply.finish_reason == "length"
    notes = ["The model's reply was cut off at its limit of tokens."] if is_cut_off else []
    value = _typed(job, answer) if isinstance(answer, str) else answer
    return Draft("answered", answer_text(answer), value, citations=citations, notes=notes)


def _typed(job: Job, answer: str) -> JsonValue:
    """A bare number is a number, as it is when code gives it. Text is read as JSON if a schema needs that."""
    if job.schema is None:
        return json.loads(answer.replace(",", "")) if _NUMBER.fullmatch(answer) else answer
    try:
        value: JsonValue = json.loads(answer) if mismatch(answer, job.schema) else answer
    except ValueError:
        return answer
    return value
