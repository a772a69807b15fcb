"""Figures of one kind that are scattered through a text, found by the form that their sentences share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from rlm.small.matching import Question
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import record_nothing
from rlm_tools.tables.text_tables import TextTables
from rlm_tools.text.scan import matching_lines
from rlm_tools.values.numbers import find_numbers

LEAST_MEMBERS = 3
SHOWN_FORMS = 5
# How many lines are compared: those of the rarest words. A common word tells no series from the rest.
COMPARED_LINES = 3000
NAME_WORDS = 4
SENTENCE_TOKENS = 60

_FIGURE = "\0"
_FIGURE_PATTERN = r"[-(]?[$€£¥]? ?\d[\d,.]*(?: ?(?:%|thousand|million|billion|[kmb]n?\b))?\)?"
_TOKEN = re.compile(
    r"[$€£¥]?\d(?:[\d,.]*\d)?(?: ?(?:%|(?:thousand|million|billion)\b)|[kKmM]\b|bn\b)?|[^\W\d_]+|\S"
)

Tokens = tuple[str, ...]


class FormSentence(NamedTuple):
    sentence: str
    name: str
    figures: tuple[str, ...]


@dataclass(frozen=True)
class Form:
    """Sentences that differ only in a name, between `before` and `after`, and in their figures."""

    before: Tokens
    after: Tokens
    members: tuple[FormSentence, ...]
    # A pattern that finds their lines quickly.
    anchor: str

    def varying(self) -> list[int]:
        """The places of the figures that differ between members."""
        return [
            at
            for at in range(len(self.members[0].figures))
            if len({each.figures[at] for each in self.members}) > 1
        ]

    def shared_words(self, question: Question) -> int:
        return len(question.shared(" ".join((*self.before, *self.after))))

    def pattern(self, place: int) -> str:
        """Captures `name`, and the `figure` at `place`."""
        places = iter(range(SENTENCE_TOKENS))

        def piece(token: str) -> str:
            if token != _FIGURE:
                return re.escape(token)
            return f"(?P<figure>{_FIGURE_PATTERN})" if next(places) == place else _FIGURE_PATTERN

        return (
            "^"
            + " ?".join([*map(piece, self.before), r"(?P<name>[^:;,]{1,60}?)", *map(piece, self.after)])
            + "$"
        )


def find_forms(corpus: Corpus, question: Question) -> list[Form]:
    """The recurring forms that share words with the question, those that share most first."""
    sentences: dict[str, None] = {}
    counts: dict[str, int] = {}
    tables = TextTables(corpus, record_nothing)
    for topic in sorted(question.topics):
        anchor = re.escape(topic.removesuffix("i") if len(topic) > 3 else topic)
        lines = matching_lines(corpus, regex.compile(anchor, regex.IGNORECASE), limit=COMPARED_LINES)
        if topic.isalpha() and 0 < len(lines) < COMPARED_LINES:
            counts[anchor] = len(lines)
    while sum(counts.values()) > COMPARED_LINES:
        del counts[max(counts, key=counts.__getitem__)]
    for anchor in counts:
        sentences |= dict.fromkeys(str(text) for text in tables.sentences(anchor)["text"])
    forms = [
        Form(before, after, members, anchor)
        for before, after, members in _clusters([text for text in sentences if find_numbers(text)])
        # The word that found them has to be part of the form, or other members were not looked for.
        for anchor in sorted(counts, key=counts.__getitem__)
        if re.search(anchor, " ".join((*before, *after)), re.IGNORECASE)
    ]
    unique = {(form.before, form.after): form for form in reversed(forms) if form.varying()}
    return sorted(unique.values(), key=lambda form: -form.shared_words(question))[:SHOWN_FORMS]


def _clusters(sentences: Sequence[str]) -> Iterator[tuple[Tokens, Tokens, tuple[FormSentence, ...]]]:
    by_form: defaultdict[tuple[Tokens, Tokens], dict[str, FormSentence]] = defaultdict(dict)
    for sentence in sentences:
        found = list(_TOKEN.finditer(sentence))
        if len(found) > SENTENCE_TOKENS or sentence.startswith("|"):
            continue
        tokens = tuple(_FIGURE if re.search(r"\d", each[0]) else each[0].lower() for each in found)
        for start in range(len(tokens)):
            for end in range(start + 1, min(start + 2 * NAME_WORDS, len(tokens)) + 1):
                name = sentence[found[start].start() : found[end - 1].end()]
                if not re.fullmatch(r"\w[\w'’.& -]*", name) or len(name.split()) > NAME_WORDS:
                    break
                outside = (*found[:start], *found[end:])
                figures = tuple(each[0] for each in outside if re.search(r"\d", each[0]))
                if figures:
                    by_form[tokens[:start], tokens[end:]][sentence] = FormSentence(sentence, name, figures)
    taken: set[str] = set()
    # Most different names first; then the most words in common, so that a decoy's word is no part of a name.
    for form, members in sorted(
        by_form.items(), key=lambda entry: (-_names(entry[1]), -sum(map(len, entry[0])))
    ):
        if _names(members) >= LEAST_MEMBERS and taken.isdisjoint(members):
            taken.update(members)
            yield *form, tuple(members.values())


def _names(members: dict[str, FormSentence]) -> int:
    """How many members have a name of their own. "Kent target" beside "Kent" shows two series mixed."""
    names = [frozenset(re.findall(r"[^\W_]+", member.name.lower())) for member in members.values()]
    if len(names) < LEAST_MEMBERS or len(names) > 200:
        return len(set(names))
    uses = Counter(word for name in set(names) for word in name)
    has_own_word = [any(uses[word] == 1 for word in name) for name in set(names)]
    return sum(has_own_word) - 2 * has_own_word.count(False)
