"""Keeps a reply small enough for the calling agent's window, and says what was left out.

Some clients show their model the structured content alone, so that is bounded as the text is.
"""

from pydantic import JsonValue

from rlm.records import Evidence, Result, Sentence
from rlm.repl.sandboxes import answer_text
from rlm.repl.shortening import head_and_tail
from rlm_tools.results.found import clip

OUTPUT_CHARS = 20_000
CODE_CHARS = 4000
NOTE_CHARS = 1000
QUOTE_CHARS = 200
EVIDENCE_LINES = 5
SENTENCE_LINES = 2
LISTED_NOTES = 20


def short_value(value: JsonValue) -> tuple[JsonValue, list[str]]:
    """A value that is too long becomes text, so that nobody takes a part of it for the whole."""
    text = answer_text(value)
    if len(text) <= OUTPUT_CHARS:
        return value, []
    items = f" in {len(value):,} items" if isinstance(value, list | dict) else ""
    note = f"The value has {len(text):,} characters{items}, so `value` is only the start and end of its text."
    return head_and_tail(text, OUTPUT_CHARS), [f"{note} Ask for a part or a summary."]


def short_list(texts: list[str]) -> list[str]:
    shown = [clip(text, width=NOTE_CHARS) for text in texts[:LISTED_NOTES]]
    if len(texts) > LISTED_NOTES:
        shown.append(f"{len(texts) - LISTED_NOTES:,} more are not listed.")
    return shown


def _short_evidence(evidence: list[Evidence]) -> list[Evidence]:
    shown = evidence[:EVIDENCE_LINES]
    return [cited.model_copy(update={"quote": clip(cited.quote, width=QUOTE_CHARS)}) for cited in shown]


def short_result(result: Result) -> Result:
    """The result with every long field shortened. `evidence_count` keeps the full number of lines."""
    value, notes = short_value(result.value)
    sentences = [
        Sentence(text=clip(one.text), evidence=_short_evidence(one.evidence[:SENTENCE_LINES]))
        for one in result.sentences[:LISTED_NOTES]
    ]
    alternatives = []
    for other in result.alternatives:
        other_value, other_notes = short_value(other.value)
        code = head_and_tail(other.code, CODE_CHARS)
        alternatives.append(other.model_copy(update={"value": other_value, "code": code}))
        notes += other_notes
    return result.model_copy(
        update={
            "answer": result.answer and head_and_tail(result.answer, OUTPUT_CHARS),
            "draft": result.draft and head_and_tail(result.draft, OUTPUT_CHARS),
            "code": result.code and head_and_tail(result.code, CODE_CHARS),
            "method": result.method and clip(result.method, width=NOTE_CHARS),
            "value": value,
            "evidence": _short_evidence(result.evidence),
            "sentences": sentences,
            "alternatives": alternatives,
            "reasons": short_list(result.reasons),
            "blocked_claims": short_list(result.blocked_claims),
            "warnings": short_list(result.warnings),
            "notes": [*notes, *short_list(result.notes)],
        }
    )
