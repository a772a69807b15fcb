"""Questions that are answered by reading, and those that the documents plainly do not answer."""

from collections.abc import Callable
from itertools import pairwise

from rlm.english import wording
from rlm.english.question import Question, Word
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.program import Plan, absent_plan, literal
from rlm.repl.guided.synonyms import NONE, closest
from rlm_tools.corpus import Corpus
from rlm_tools.tables.table import Table
from rlm_tools.words import STOP_WORDS, stem, words

_PASSAGES = 8
_SENTENCES = 50
_OTHER_KINDS = 12
_NO_SUCH_KIND = 0.6


def reading_plan(
    question: Question, corpus: Corpus, sentences: Callable[..., Table], chooser: Chooser
) -> Plan:
    if lacking := _lacking(question, corpus, sentences, chooser):
        return absent_plan([word.beginning for word in lacking])
    is_measured = wording.IN_UNITS.search(question.core) and not question.wants_name
    kind = literal("number" if question.wants_quantity or is_measured else "text")
    return Plan(
        f"question = {literal(question.core)}\n"
        f"FINAL(read_answer(question, search(question, {_PASSAGES}), {kind}))"
    )


def _lacking(
    question: Question, corpus: Corpus, sentences: Callable[..., Table], chooser: Chooser
) -> list[Word]:
    """A name or a thing that the question is about and that no sentence has."""
    in_file_names = wording.stems(" ".join(source.name for source in corpus.sources[:100]))
    topics = [word for word in question.topics if word.stem not in in_file_names and word.text.isalpha()]
    held = {word: sentences(rf"(?<![a-z]){word.beginning}", _SENTENCES).sample("text") for word in topics}
    missing = [word for word in topics if not held[word]]
    if names := [word for word in missing if question.is_proper(word) and len(word.text) > 2]:
        return names
    # What has to be worked out stands nowhere in so many words.
    if question.stems & (wording.WEIGHTY - wording.stems("year")) or question.stems & wording.OPERATION:
        return []
    if missing == question.topics:
        return missing
    for thing in question.things:
        if all(word in missing for word in thing):
            return thing
        for kind, noun in pairwise(thing):
            if kind in missing and noun in held:
                # The documents know the thing, but perhaps only other kinds of it.
                pairs = (pair for text in held[noun] for pair in pairwise(words(text)))
                others = sorted({a for a, b in pairs if stem(b) == noun.stem and a not in STOP_WORDS})
                if (
                    others
                    and closest(chooser, others[:_OTHER_KINDS], kind.text).odds.get(NONE, 0) >= _NO_SUCH_KIND
                ):
                    return [kind]
    return []
