"""Questions that are answered by reading, and those that the documents plainly do not answer."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from rlm.english import wording
from rlm.english.question import Question
from rlm.prompts import render
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.program import Plan, literal
from rlm.repl.guided.scattered import beginning
from rlm_tools.tables.table import Table
from rlm_tools.words import STOP_WORDS, stem, words

_PASSAGES = 8
_NO_SUCH_THING = 0.6


def absent_plan(terms: Sequence[str], within: str | None = None) -> Plan:
    """A cell that answers "not there" only if no line (of the rows `within`) holds the terms."""
    hits = f"grep({literal(list(terms))}, {f'{within}, ' if within else ''}literal=True)"
    return Plan(f"hits = {hits}\nprint(hits)\nif not hits:\n    FINAL(None)", is_absence=True)


def reading_plan(question: Question, sentences: Callable[..., Table], names: str, chooser: Chooser) -> Plan:
    """`names` are those of the files, whose words need not stand in their text."""
    topics = [word for word in question.topics if word.stem not in wording.stems(names)]
    held = {word: sentences(rf"(?<![a-z]){beginning(word)}", 50).sample("text") for word in topics}
    missing = [word for word in topics if not held[word] and word.text.isalpha()]
    if named := [word for word in missing if question.is_proper(word)] or missing * (missing == topics):
        return absent_plan([beginning(word) for word in named])
    for run in question.things:
        if all(word in missing for word in run):
            return absent_plan([beginning(word) for word in run])
    for kind, thing in (pair for run in question.things for pair in pairwise(run)):
        if kind in missing and thing in held:
            # The documents know the thing, but only other kinds of it.
            pairs = (pair for text in held[thing] for pair in pairwise(words(text)))
            others = sorted({a for a, b in pairs if stem(b) == thing.stem and a not in STOP_WORDS})[:12]
            prompt = render("guided/column_case", columns=others, words=kind.text)
            if (
                others
                and chooser.choose("column", prompt, [*others, "none"]).odds.get("none", 0) >= _NO_SUCH_THING
            ):
                return absent_plan([beginning(kind)])
    kind_of_answer = literal("number" if question.wants_quantity else "text")
    return Plan(
        f"question = {literal(question.core)}\n"
        f"FINAL(read_answer(question, search(question, {_PASSAGES}), {kind_of_answer}))"
    )
