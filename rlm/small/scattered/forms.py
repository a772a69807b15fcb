"""Figures of one kind that are scattered through a text, found by the form that their sentences share."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rlm.small.matching import Question
from rlm.small.scattered.statements import (
    DATE,
    FIGURES,
    MONEY,
    PERCENT,
    Statement,
    anchors_of,
    rare_anchors,
    statements_with,
)
from rlm_tools.documents.corpus import Corpus

LEAST_MEMBERS = 3
SHOWN_FORMS = 5
NAME_WORDS = 4

_NAME = re.compile(r"\w(?:[\w'’.& -]*\w)?")
_ANY_FIGURE = r"\d"


class Member(NamedTuple):
    """A sentence, and which of its tokens name whose figures it gives. A diary's entries name no one."""

    statement: Statement
    name_at: range

    @property
    def sentence(self) -> str:
        return self.statement.text

    @property
    def name(self) -> str:
        return self.statement.written(self.name_at)

    @property
    def figure_places(self) -> list[int]:
        keys = self.statement.keys
        return [at for at, key in enumerate(keys) if key in FIGURES and at not in self.name_at]

    @property
    def figures(self) -> list[str]:
        return [self.statement.written(range(at, at + 1)) for at in self.figure_places]


@dataclass(frozen=True, eq=False)
class Form:
    """Sentences that differ only in a name, and in their figures and dates."""

    members: tuple[Member, ...]

    @cached_property
    def keys(self) -> list[str]:
        """Those of the tokens that all members have."""
        statement, name_at = self.members[0]
        return [key for at, key in enumerate(statement.keys) if at not in name_at]

    @cached_property
    def wording(self) -> str:
        return " ".join(filter(str.isalpha, self.keys))

    @cached_property
    def names(self) -> Counter[str]:
        return Counter(member.name.casefold() for member in self.members)

    def places(self, question: Question) -> list[int]:
        """Of the figures that may be meant. One that never changes mostly numbers a week or a site."""
        columns = list(zip(*(member.figures for member in self.members), strict=True))
        next_keys = [
            after for key, after in zip(self.keys, [*self.keys[1:], ""], strict=True) if key in FIGURES
        ]
        varying = [at for at, figures in enumerate(columns) if len(set(figures)) > 1]
        named = [at for at, key in enumerate(next_keys) if key.isalpha() and question.shared(key)]
        return sorted({*varying, *named}) or list(range(len(columns)))

    def shared_words(self, question: Question) -> int:
        return len(question.shared(self.wording))


def find_forms(corpus: Corpus, question: Question) -> list[Form]:
    """The recurring forms, those that share most words with the question first."""
    anchors = rare_anchors(corpus, [*anchors_of(question.text), _ANY_FIGURE])
    statements = statements_with(corpus, anchors)
    order = {statement.text: at for at, statement in enumerate(statements)}
    forms = sorted(_clusters(statements), key=lambda form: order[form.members[0].sentence])
    if _ANY_FIGURE not in anchors:
        # A word that was sought has to be part of the form, or other members were not looked for.
        forms = [form for form in forms if any(anchor in form.wording for anchor in anchors)]
    forms = [form for form in forms if form.wording]
    return sorted(forms, key=lambda form: -form.shared_words(question))[:SHOWN_FORMS]


def is_proper(name: str) -> bool:
    """Whether it begins and ends as a proper name does. "Kent target" and "Ada has not" do not."""
    return bool(name) and not name[0].islower() and not name.split()[-1][0].islower()


def possible_names(statement: Statement) -> Iterator[range]:
    keys = statement.keys
    for start in range(len(keys)):
        for end in range(start + 1, min(start + 2 * NAME_WORDS, len(keys)) + 1):
            name = statement.written(range(start, end))
            if keys[end - 1] in (MONEY, PERCENT, DATE) or len(name.split()) > NAME_WORDS:
                break
            # A number is part of a name in "Flat 7", but not in "Ada sold 7" or by itself.
            has_figure = any(key in FIGURES for key in keys[start:end])
            if has_figure and (keys[start] in FIGURES or any(word.islower() for word in name.split())):
                break
            if _NAME.fullmatch(name) and any(key in FIGURES for key in keys[:start] + keys[end:]):
                yield range(start, end)


def _clusters(statements: Sequence[Statement]) -> Iterator[Form]:
    """Each sentence goes to the best form that it fits."""
    by_form: defaultdict[object, list[Member]] = defaultdict(list)
    for statement in statements:
        keys = statement.keys
        by_form[keys].append(Member(statement, range(0)))
        for at in possible_names(statement):
            member = Member(statement, at)
            shape = is_proper(member.name), member.name[0].islower()
            by_form[keys[: at.start], keys[at.stop :], shape].append(member)
    recurring = [members for members in by_form.values() if len(members) >= LEAST_MEMBERS]
    waiting = sorted((_rank(members), order, members) for order, members in enumerate(recurring))
    taken: set[str] = set()
    while waiting:
        _, order, members = heapq.heappop(waiting)
        left = [member for member in members if member.sentence not in taken]
        # A sentence that merely stands several times is no series.
        if len({member.sentence for member in left}) < LEAST_MEMBERS:
            continue
        if len(left) == len(members):
            taken.update(member.sentence for member in members)
            yield Form(tuple(members))
        else:
            heapq.heappush(waiting, (_rank(left), order, left))


def _rank(members: Sequence[Member]) -> tuple[int, int, int]:
    """The lowest is best: no phrase such as "Ada has not" for a name, many names, many words in common."""
    first = members[0]
    has_phrases = first.name[:1].isupper() and not is_proper(first.name)
    return has_phrases, -_names_of_their_own(members), len(first.name_at) - len(first.statement.tokens)


def _names_of_their_own(members: Sequence[Member]) -> int:
    """Less those without a word of their own: "Kent target" beside "Kent" shows two series mixed."""
    names = {frozenset(re.findall(r"[^\W_]+", member.name.lower())) for member in members}
    uses = Counter(word for name in names for word in name)
    lacking = sum(all(uses[word] > 1 for word in name) for name in names)
    return max(len(names) - 3 * lacking, 1)
