"""Reading for a small model: it picks the answer among the spans of a short excerpt."""

import re
from collections.abc import Sequence

from rlm.english import wording
from rlm.english.question import Question, Word
from rlm.models.protocol import Message, Request
from rlm.prompts import render, worked_examples
from rlm.subcalls.asking import Asker
from rlm.subcalls.excerpts import Excerpt, excerpts
from rlm.subcalls.reading import AnswerKind, Reading
from rlm_sandbox import HostFunctionError
from rlm_tools.corpus import Corpus
from rlm_tools.numbers import find_numbers
from rlm_tools.phrases import count_phrase
from rlm_tools.words import STOP_WORDS, content_stems

_UNKNOWN = "not stated"
_SPAN_WORDS = 6
_RIVALS = 3
# The share of the question's words from which a sentence is read alone, and below which nothing is read.
_ENOUGH, _TOO_LITTLE = 0.6, 0.45
_SURE = 0.55
# Names in a log are in lower case.
_LOG_LINE = re.compile(r".{0,30}\d\d:\d\d:\d\d")
_NAME = re.compile(
    r"(?<![\w-])[A-Z][\w’'-]*(?:(?:(?<=\b\w)\.|(?<=\b\w\w)\.)? (?:(?:de|van|von|of) )?[A-Z][\w’'-]*)*"
)


def pick_answer(
    asker: Asker, corpus: Corpus, asked: str, passages: Sequence[str], kind: AnswerKind
) -> Reading:
    """A small model that finds nothing proves nothing, so that is an error in the cell, like any doubt."""
    question = Question(asked)
    found = list(excerpts(question, corpus, passages))
    usable = [
        each for each in found if _spans(question, _headed(question, each.heading, each.sentence), kind)
    ]
    best = max((each.fit for each in usable), default=0.0)
    things = {word.stem for run in question.things for word in run}
    closest = [each for each in usable if each.fit == best]
    # Of sentences that fit equally well, one that names the things themselves is the better.
    closest = [each for each in closest if things <= wording.stems(each.sentence)] or closest
    if best >= _ENOUGH or (best >= _TOO_LITTLE and things and things <= wording.stems(closest[0].sentence)):
        chosen = [(each, each.sentence) for each in closest]
    else:
        widest = max(found, key=lambda each: each.wide_fit, default=None)
        # Among all the spans of a whole passage, a small model picks a wrong one too often.
        if not widest or widest.wide_fit < _TOO_LITTLE or not (kind == "number" or question.wants_person):
            raise HostFunctionError("no passage holds enough of the question's words")
        # The search has ranked the passages by more than shared words.
        first = next(each for each in found if each.wide_fit >= max(widest.wide_fit - 0.2, _TOO_LITTLE))
        if first.wide.count("|") > 3:
            raise HostFunctionError("no row of the table holds enough of the question's words")
        chosen = [(first, first.wide)]
    # Several like sentences are what "how many" wants counted.
    counted = question.shown(question.noun_after("how many"))
    is_a_tally = (
        len(chosen) > 1
        and counted
        and not any(wording.stems(counted) & wording.stems(text) for _, text in chosen)
    )
    if len(chosen) > _RIVALS * 2 or is_a_tally:
        raise HostFunctionError(f"{len(chosen)} sentences fit the question equally well")
    readings = {}
    for excerpt, text in chosen[:_RIVALS]:
        if answer := _picked(asker, question, excerpt.heading, text, kind):
            if unmet := _unmet(question, f"{excerpt.heading} {excerpt.wide} {text}"):
                raise HostFunctionError(
                    f'"{answer}" was read from a passage that says nothing of "{unmet.text}"'
                )
            readings[answer] = _reading(corpus, excerpt, answer, kind)
    if len({reading.value for reading in readings.values()}) > 1:
        raise HostFunctionError(f"the passages give different answers: {', '.join(readings)}")
    if not readings:
        raise HostFunctionError("the model found no answer in the passages that fit best")
    return next(iter(readings.values()))


def _unmet(question: Question, text: str) -> Word | None:
    """A figure, unit or operation of the question that the text does not have."""
    needed = (
        wording.WEIGHTY
        | wording.MEAN
        | wording.MEDIAN
        | wording.FREQUENT
        | wording.stems("total sum combined")
    )
    # The answer to "which year" need not say "year".
    held = wording.stems(f"{text} {question.shown(question.noun_after('which|what'))}")
    return next(
        (w for w in question.asked if (w.stem in needed or w.text[0].isdigit()) and w.stem not in held), None
    )


def _headed(question: Question, heading: str, text: str) -> str:
    """A heading can say which part of a document, or when, but not who or how many."""
    return (
        f"{heading}\n{text}"
        if re.search(r"(?i)^(?:\w+ )?(?:which|when|what (?!is|was|are|were))", question.core)
        else text
    )


def _spans(question: Question, text: str, kind: AnswerKind) -> list[str]:
    """Whatever could be an answer. The question's own words are none."""
    said = wording.stems(question.text)
    if kind == "number":
        spans = [
            text[number.start : number.end]
            for number in find_numbers(text)
            if text[number.start - 1 : number.start] != "-"
        ]
    elif (question.wants_person or "name" in question.stems) and not _LOG_LINE.match(text):
        spans = _NAME.findall(text)
    else:
        spans = []
        for part in re.split(r"[|;()\[\]\"“”\n*—]|--|[.:!?](?:[\s\"”’]|$)", text):
            tokens = part.split()
            runs = (
                tokens[at : at + size]
                for size in range(1, _SPAN_WORDS + 1)
                for at in range(len(tokens) - size + 1)
            )
            spans += [
                " ".join(run).strip(",")
                for run in runs
                if not any(_is_edge(end, said) for end in (run[0], run[-1]))
            ]
    return [span for span in dict.fromkeys(spans) if set(content_stems(span)) - said]


def _is_edge(token: str, said: frozenset[str]) -> bool:
    """Whether an answer would not begin or end with this word."""
    stems = wording.stems(token)
    return token.strip(",").lower() in STOP_WORDS or not stems or (stems <= said and token.islower())


def _has_one_cell(question: Question, row: str) -> bool:
    """Whether at most one cell of a table's row has a figure, or just one has it in the question's unit."""
    figures = [cell for cell in row.split("|") if find_numbers(cell)]
    units = wording.stems(question.core) & wording.WEIGHTY
    return len(figures) <= 1 or sum(bool(wording.stems(cell) & units) for cell in figures) == 1


def _picked(asker: Asker, question: Question, heading: str, text: str, kind: AnswerKind) -> str | None:
    spans = _spans(question, _headed(question, heading, text), kind)
    text = f"{heading}\n{text}".strip()
    if not spans:
        return None
    if text.endswith("|") and not _has_one_cell(question, text.rpartition("\n")[2]):
        raise HostFunctionError("a small model cannot tell the columns of this row apart: use table()")
    fixed = worked_examples("subcalls/pick")
    case: Message = {
        "role": "user",
        "content": render("subcalls/pick_case", text=text, question=question.core),
    }
    request = Request([*fixed, case], max_tokens=48, choices=(*spans, _UNKNOWN), fixed_messages=len(fixed))
    reply = asker.caller.call(request, asker.purpose, asker.events, sub_call=True)
    answer = reply.text.strip()
    if answer not in request.choices:
        raise HostFunctionError(f"the model's answer {answer[:80]!r} does not stand in the passage")
    alike = sum(odds for span, odds in reply.odds.items() if span in answer or answer in span)
    if answer != _UNKNOWN and reply.odds and alike < _SURE:
        raise HostFunctionError(f'the model was unsure of "{answer}"')
    return None if answer == _UNKNOWN else answer


def _reading(corpus: Corpus, excerpt: Excerpt, answer: str, kind: AnswerKind) -> Reading:
    """The answer with the lines from the excerpt's sentence to where it stands."""
    last = min(excerpt.line + 30, corpus.line_count)
    at = count_phrase(corpus, answer, [range(excerpt.line, last + 1)])[1] or [excerpt.line]
    return Reading(find_numbers(answer)[0].value if kind == "number" else answer, range(at[0], at[0] + 1))
