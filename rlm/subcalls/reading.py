"""Answer from passages, with a quote that is checked against the source."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import regex

from rlm.models.protocol import Reply, Request
from rlm.prompts import render
from rlm.subcalls.asking import Asker, json_in, packs, parts_that_fit
from rlm_sandbox import Failed, HostFunctionError
from rlm_tools.documents.corpus import Corpus
from rlm_tools.text.phrases import count_phrase, phrase_pattern, quote_pattern
from rlm_tools.text.words import words
from rlm_tools.values.numbers import find_numbers

ValueKind = Literal["text", "number"]

# The quote comes first, so that the model answers from it.
_SCHEMA = {
    "type": "object",
    "properties": {"quote": {"type": ["string", "null"]}, "answer": {"type": ["string", "null"]}},
    "required": ["quote", "answer"],
    "additionalProperties": False,
}
# This much of the text before a quote tells it from the same words elsewhere.
LEAD_IN_CHARS = 200


class QuotedValue(NamedTuple):
    value: str | float
    # The corpus lines of the quote.
    lines: range


def read_answer(
    asker: Asker, corpus: Corpus, question: str, passages: Sequence[str], kind: ValueKind
) -> QuotedValue | None:
    """None means that every passage was read and none has the answer. Any doubt is an error in the cell."""
    system = render("subcalls/read", kind=kind)

    def request(group: list[str], problem: str) -> Request:
        user = render("subcalls/read_passages", passages=group, question=question, problem=problem)
        return asker.request(system, user, schema=_SCHEMA)

    room = asker.room(request([], ""))
    parts = [part for passage in passages for part in parts_that_fit(passage, room) if part.strip()]
    if not parts:
        raise HostFunctionError("there are no passages to read: search with other words")
    pending = [(group, "") for group in packs(parts, room)]
    readings: dict[object, QuotedValue] = {}
    while pending:
        asked, pending = pending, []
        for (group, problem), reply in zip(asked, asker.ask([request(*each) for each in asked]), strict=True):
            if isinstance(reply, Failed):
                raise HostFunctionError(reply.reason)
            try:
                if reading := _checked(reply, group, corpus, kind):
                    value = reading.value
                    readings.setdefault(tuple(words(value)) if isinstance(value, str) else value, reading)
            except ValueError as error:
                if problem:
                    raise HostFunctionError(f"the model's reply was refused twice: {error}") from None
                pending.append((group, str(error)))
    if len(readings) > 1:
        listed = ", ".join(f"{reading.value!r} (line {reading.lines[0]})" for reading in readings.values())
        raise HostFunctionError(f"the passages give different answers: {listed}")
    return next(iter(readings.values()), None)


def _checked(reply: Reply, passages: list[str], corpus: Corpus, kind: ValueKind) -> QuotedValue | None:
    """Raises ValueError, with the reason, unless the answer is in the quote and the quote in the source."""
    match json_in(reply):
        case {"answer": None | ""}:
            return None
        case {"quote": str(quote), "answer": str() | int() | float() as answer} if words(quote):
            quote, lines = _located(quote.strip(' \n.…"“”'), passages, corpus)
        case _:
            raise ValueError("it needs a quote and an answer")
    answer = str(answer).strip()
    if kind == "text":
        if not words(answer) or not set(words(answer)) <= set(words(quote)):
            raise ValueError("the answer must use words of the quote")
        return QuotedValue(answer, lines)
    values = {found.value for found in find_numbers(answer)}
    if len(values) != 1 or not values <= {found.value for found in find_numbers(quote)}:
        raise ValueError("the answer must be one number that the quote holds")
    return QuotedValue(values.pop(), lines)


def _located(quote: str, passages: list[str], corpus: Corpus) -> tuple[str, range]:
    """The quote as the source has it, widened to whole words so that no figure is cut, and its lines."""
    pattern = regex.compile(quote_pattern(quote, lambda part: phrase_pattern(part).pattern), regex.IGNORECASE)
    for passage in passages:
        if found := pattern.search(passage):
            before, after = passage[: found.start()], passage[found.end() :]
            head = before.rsplit(maxsplit=1)[-1] if before[-1:].strip() else ""
            tail = after.split(maxsplit=1)[0] if after[:1].strip() else ""
            whole = head + found.group() + tail
            # A cell may have joined or made up its passages, so the source has the last word.
            for lead_in in (before.removesuffix(head)[-LEAD_IN_CHARS:].lstrip(), ""):
                _, starts = count_phrase(corpus, lead_in + whole, [range(1, corpus.line_count + 1)])
                if starts:
                    first = starts[0] + lead_in.count("\n")
                    return whole, range(first, min(first + whole.count("\n"), corpus.line_count) + 1)
    raise ValueError("the quote must be copied exactly from one passage of the files")
