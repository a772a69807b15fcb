"""A log's messages: which of them a question means, and the fields that stand in their text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rlm.english import wording
from rlm.english.question import Question, Word
from rlm.prompts import render
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.conditions import Condition, runner_up
from rlm.repl.guided.program import Call
from rlm.repl.guided.view import Field, View, alias_of, linked_field, without_outdone

_MESSAGE = Field("message", "message", "text")
_SAMPLE = 200
_NUMBER = r"-?\d+(?:\.\d+)?"
_LABELLED = re.compile(r"(?<![\w.-])(?=([A-Za-z]\w*)[ =:]+/?([\w.@-]*\w))")
_COUNTED = re.compile(rf"(?<!\S){_NUMBER} (?=([a-z]+)\b(?: ([a-z]+)\b)?)")
_ADDRESS = r"\b\d{1,3}(?:\.\d{1,3}){3}\b"


def with_messages(
    question: Question, view: View, tests: list[Condition], chooser: Chooser
) -> tuple[View, list[Condition]]:
    """The view with the fields of the messages that are meant, and the tests with those that find them."""
    messages = Counter(str(message) for message in view.table.sample("message") if message)
    tests, doubts = list(tests), list(view.doubts)
    for span in (*question.quotes, *question.identifiers):
        is_taken = any(span.places <= test.places for test in tests)
        pattern = _whole(span.text)
        if not is_taken and (holding := _matching(messages, pattern)):
            tests = [test for test in tests if not test.places & span.places]
            tests.append(Condition(_MESSAGE, "matches", pattern, span.places))
            messages = holding
    taken = frozenset().union(
        *(t.places for t in tests), *(f.places for f in view.fields if f.kind in ("gap", "period"))
    )
    # A word that names a column which every row has picks no rows.
    taken = taken.union(
        *(f.places for f in view.fields if f.fit == 1 and None not in view.table.sample(f.column))
    )
    free = [word for word in question.topics if word.at not in taken and word.stem not in wording.WEIGHTY]
    free = [word for word in free if word.stem not in {question.words[at].stem for at in taken}]
    shared = _shared_words(free, messages)
    if len(shared) > 1:
        doubts.append("The question's words fit several kinds of message, and none has them all.")
    for word in shared[0] if shared else ():
        forms = _forms(word, messages)
        pick = chooser.choose("term", render("guided/term_case", question=question.core, terms=forms), forms)
        if rival := runner_up(pick):
            doubts.append(f'Both "{pick.choice}" and "{rival}" could be meant.')
        tests.append(Condition(_MESSAGE, "matches", _whole(pick.choice), frozenset({word.at})))
        messages = _matching(messages, _whole(pick.choice))
    known = {field.alias for field in view.fields}
    chosen = list(messages)[:: len(messages) // _SAMPLE + 1]
    found = {field.alias: field for field in _fields(question, chosen) if field.alias not in known}
    kept = [field for field in view.fields if field.column != "message"]
    # A word that stands in every one of the lines, if only in a logger's name, narrows nothing further.
    lines = [
        line
        for message, line in zip(view.table.sample("message"), view.table.sample("line"), strict=True)
        if message in messages
    ]
    common = [set(wording.name_stems(line)) for line in lines[:: len(lines) // _SAMPLE + 1]]
    covered = view.covered | {
        word.at for word in free if common and all(word.stem in each for each in common)
    }
    return replace(
        view, fields=without_outdone([*kept, *found.values()]), covered=covered, doubts=doubts
    ), tests


def _whole(text: str) -> str:
    escaped = re.sub(r"([\\.^$*+?()\[\]{}|])", r"\\\1", text)
    return r"\b" * text[0].isalnum() + escaped + r"\b" * text[-1].isalnum()


def _matching(messages: Counter[str], pattern: str) -> Counter[str]:
    search = re.compile(pattern, re.IGNORECASE).search
    return Counter({message: count for message, count in messages.items() if search(message)})


def _tokens(messages: Counter[str]) -> dict[frozenset[str], int]:
    """The different sets of words that the messages consist of."""
    kinds: Counter[frozenset[str]] = Counter()
    for message, count in messages.items():
        kinds[frozenset(re.findall(r"\b[^\W\d]\w*", re.sub(r"\b\w*\d{3}\w*", "", message)))] += count
    return kinds


def _shared_words(words: Sequence[Word], messages: Counter[str]) -> list[list[Word]]:
    """The largest sets of the question's words that stand in one message."""
    sets = set()
    for tokens in _tokens(messages):
        stems = {part for token in tokens for part in wording.name_stems(token)}
        sets.add(tuple(word for word in words if word.stem in stems))
    most = max(map(len, sets), default=0)
    best = sorted(each for each in sets if len(each) == most)
    # Narrowing by each word in turn must not lose the messages that have them all.
    return [list(each) for each in best] if most else []


def _forms(word: Word, messages: Counter[str]) -> list[str]:
    """How the messages spell the word. The question's own spelling, if it is there, is the only one."""
    tokens = {
        token.lower(): token
        for kind in _tokens(messages)
        for token in sorted(kind)
        if word.stem in wording.name_stems(token)
    }
    if word.text.lower() in tokens:
        return [word.text]
    whole = [token for token in tokens.values() if len(wording.name_stems(token)) == 1]
    return sorted(whole or tokens.values())[:8]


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
                if noun.endswith("s") and len(noun) > 3
            }
        )
    for label, values in after.items():
        if (
            len(values) == len(messages)
            and (len(set(values)) > 1 or len(values) == 1)
            and label.isidentifier()
        ):
            is_number = all(re.fullmatch(rf"{_NUMBER}[a-zA-Z]{{0,2}}", value) for value in values)
            pattern = rf"\b{label}[ =:]+/?(?P<{alias_of(label)}>[\w.@-]*\w)"
            field = Field(
                alias_of(label),
                alias_of(label),
                "number" if is_number else "text",
                setup=(Call("extract", (pattern,)),),
            )
            field = linked_field(question, field, label)
            # A verb before a figure, as in "sent 40 files", is not its name.
            if (
                not label.endswith("ed")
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
