"""A log's messages: which of them a question means, and the fields that stand in their text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from rlm.english import wording
from rlm.english.question import Question, Word, is_plural
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.conditions import Condition
from rlm.repl.guided.program import Call
from rlm.repl.guided.view import Field, View, alias_of, linked_field, without_outdone
from rlm_tools.words import STOP_WORDS

_MESSAGE = Field("message", "message", "text")
_UNITS = ("ms", "s", "seconds", "bytes", "kb", "mb")
_SAMPLE = 200
_NUMBER = r"-?\d+(?:\.\d+)?"
_LABELLED = re.compile(r"(?<![\w.-])(?=([A-Za-z]\w*)[ =:]+(?:of )?/?([\w.@-]*\w))")
_COUNTED = re.compile(rf"(?<!\S){_NUMBER} (?=([a-z]+)\b(?: ([a-z]+)\b)?)")
_ADDRESS = r"\b\d{1,3}(?:\.\d{1,3}){3}\b"


def with_messages(
    question: Question, view: View, tests: list[Condition], chooser: Chooser
) -> tuple[View, list[Condition]]:
    """The view with the fields of the messages that are meant, and the tests with those that find them."""
    table, doubts = view.table, list(view.doubts)
    messages = Counter(str(message) for message in table.sample("message") if message)
    for span in (*question.quotes, *question.identifiers):
        is_taken = any(span.places <= test.places for test in tests) or any(
            span.places == f.places for f in view.fields
        )
        if not is_taken and (holding := _matching(messages, _whole(span.text))):
            tests = [test for test in tests if not test.places & span.places]
            tests, messages = (
                [*tests, Condition(_MESSAGE, "matches", _whole(span.text), span.places)],
                holding,
            )
    free = _free_words(question, view, tests)
    # The messages of an access log are addresses, which share words with a question by chance.
    shared, *others = _shared_words([] if "path" in table.columns else free, messages)
    if others:
        doubts.append("The question's words fit several kinds of message, and none has them all.")
    # What is counted comes last, to see whether its name alone leaves messages out.
    counted = question.noun_after("how many|number of|which")
    for word in sorted(shared, key=lambda word: word.at in counted and is_plural(word)):
        forms = _forms(word, messages, shared)
        pick = chooser.term(question.core, forms)
        holding = _matching(messages, _whole(pick.choice))
        if rival := pick.runner_up:
            doubts.append(f'Both "{pick.choice}" and "{rival}" could be meant.')
        if (
            counted == {word.at}
            and len(shared) > 1
            and holding != messages
            and question.stems & wording.DISTINCT
        ):
            doubts.append(f'Only some of these messages have the word "{pick.choice}".')
        tests, messages = (
            [*tests, Condition(_MESSAGE, "matches", _whole(pick.choice), frozenset({word.at}))],
            holding,
        )
    rows = [row for row, message in enumerate(table.sample("message")) if message in messages]
    rows = rows[:: len(rows) // _SAMPLE + 1]

    def cells(column: str) -> list[Any]:
        values = table.sample(column)
        return [values[row] for row in rows]

    kept = [
        f for f in view.fields if f.column != "message" and any(cell is not None for cell in cells(f.column))
    ]
    found = {
        f.alias: f
        for f in _fields(question, cells("message"))
        if f.alias not in [each.alias for each in kept]
    }
    # In "job 7 took 40 ms", the word that found the messages does not name the figure as well.
    terms = frozenset(word.at for word in shared if word.text.lower() not in _UNITS)
    if any(field.kind == "number" and field.places - terms for field in found.values()):
        tested = {word.at - 1 for word in question.asked if word.text.isdigit()}
        found = {
            alias: field
            for alias, field in found.items()
            if not field.places & terms - tested or field.kind != "number"
        }
    # A word that stands in every one of the lines, if only in a daemon's name, narrows nothing further.
    lines = [set(wording.name_stems(line)) for line in cells("line")]
    covered = view.covered | {
        word.at
        for word in question.asked
        if (word in free or word.text == "not")
        and lines
        and all(line & {word.stem, f"{word.stem}d"} for line in lines)
    }
    return replace(
        view, fields=without_outdone([*kept, *found.values()]), covered=covered, doubts=doubts
    ), tests


def _free_words(question: Question, view: View, tests: list[Condition]) -> list[Word]:
    """The words that are neither a condition already nor the name of something that every row has."""
    taken = frozenset[int]().union(*(test.places for test in tests))
    for field in view.fields:
        if field.kind in ("gap", "span", "period") or (
            field.fit == 1 and None not in view.table.sample(field.column)
        ):
            taken |= field.places
    spent = wording.WEIGHTY | {question.words[at].stem for at in taken}
    return [word for word in question.topics if word.stem not in spent and word.text.isalpha()]


def _whole(text: str) -> str:
    escaped = re.sub(r"([\\.^$*+?()\[\]{}|])", r"\\\1", text)
    return r"\b" * text[0].isalnum() + escaped + r"\b" * text[-1].isalnum()


def _matching(messages: Counter[str], pattern: str) -> Counter[str]:
    search = re.compile(pattern, re.IGNORECASE).search
    return Counter({message: count for message, count in messages.items() if search(message)})


def _kinds(messages: Iterable[str]) -> set[frozenset[str]]:
    """The different sets of words that the messages consist of, ids aside."""
    return {frozenset(re.findall(r"\b(?!\w*\d{3})[^\W\d]\w*", message)) for message in messages}


def _holds(tokens: Iterable[str], word: Word) -> bool:
    return any(wording.are_kin(word.stem, part) for token in tokens for part in wording.name_stems(token))


def _shared_words(words: Sequence[Word], messages: Counter[str]) -> list[tuple[Word, ...]]:
    """The largest sets of the question's words that stand in one message."""
    kinds = _kinds(messages)
    tokens = frozenset[str]().union(*kinds)
    forms = {word: {token for token in tokens if _holds([token], word)} for word in words}
    sets = {(), *(tuple(word for word in words if forms[word] & kind) for kind in kinds)}
    spelt = {token.lower() for token in tokens}
    ranks = {
        each: (len(each), sum(w.text.lower() in spelt for w in each), -min((w.at for w in each), default=0))
        for each in sets
    }
    return sorted(each for each in sets if ranks[each] == max(ranks.values()))


def _forms(word: Word, messages: Counter[str], shared: Sequence[Word]) -> list[str]:
    """How the messages with all the shared words spell this one. The question's own spelling comes alone."""
    kinds = [kind for kind in _kinds(messages) if all(_holds(kind, each) for each in shared)]
    tokens = {
        token.lower(): token for token in sorted(frozenset[str]().union(*kinds)) if _holds([token], word)
    }
    if word.text.lower() in tokens:
        return [word.text]
    whole = [token for token in tokens.values() if len(wording.name_stems(token)) == 1]
    return (whole or list(tokens.values()))[:8]


def _fields(question: Question, messages: Sequence[str]) -> Iterator[Field]:
    """What follows a label, precedes a noun, or is an address, in all of the messages."""
    after: dict[str, list[str]] = {}
    nouns: Counter[str] = Counter()
    for message in messages:
        for label, value in dict(reversed(_LABELLED.findall(message))).items():
            after.setdefault(label.lower(), []).append(value)
        nouns.update(
            {
                noun
                for pair in _COUNTED.findall(message)
                for noun in pair
                if noun.endswith("s") and noun not in STOP_WORDS
            }
        )
    for label, values in after.items():
        if (
            len(values) == len(messages)
            and (len(set(values)) > 1 or len(set(messages)) == 1 or values[0].isdigit())
            and label.isidentifier()
        ):
            is_number = all(re.fullmatch(rf"{_NUMBER}[a-zA-Z]{{0,2}}", value) for value in values)
            pattern = rf"\b{label}[ =:]+(?:of )?/?(?P<{alias_of(label)}>[\w.@-]*\w)"
            field = Field(
                alias_of(label),
                alias_of(label),
                "number" if is_number else "text",
                setup=(Call("extract", (pattern,)),),
            )
            is_address = all(re.fullmatch(_ADDRESS, value) for value in values)
            field = linked_field(question, field, label, f"{label} ip address" if is_address else label)
            # "The jobs" are the rows, and "job 17" only names one.
            if (
                is_number
                and not label.endswith("s")
                and any(is_plural(question.words[at]) for at in field.places)
            ):
                continue
            # A verb before a figure, as in "sent 40 files", is not its name.
            if (
                not (label.endswith("ed") and f"{label} " in messages[0].lower())
                and not Question(label).words[0].is_filler
                and (is_number or field.places)
            ):
                yield field
    for noun, count in nouns.items():
        if count == len(messages):
            setup = Call("extract", (rf"(?<!\S)(?P<{noun}>{_NUMBER}) (?:[a-z]+ )?{noun}\b",))
            yield linked_field(question, Field(noun, noun, "number", setup=(setup,)), noun)
    if messages and all(len(set(re.findall(_ADDRESS, message))) <= 1 for message in messages):
        setup = Call("extract", (f"(?P<ip_address>{_ADDRESS})",))
        field = linked_field(
            question, Field("ip_address", "ip_address", "text", setup=(setup,)), "ip address"
        )
        if field.places and any(re.search(_ADDRESS, message) for message in messages):
            yield field
