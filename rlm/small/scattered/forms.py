"""Figures of one kind that are scattered through a text, found by the form that their sentences share."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from rlm.small.matching import Question
from rlm.small.scattered.statements import (
    DATE,
    FIGURES,
    MONEY,
    PERCENT,
    FigureSentence,
    anchors_of,
    is_year,
    rare_anchors,
    statements_with,
)
from rlm_tools.documents.corpus import Corpus

LEAST_MEMBERS = 3
SHOWN_FORMS = 5
NAME_WORDS = 4

_NAME = re.compile(r"\w(?:[\w'’.& -]*\w)?")
_LETTERS_OF_A_NUMBERING = 3
_ANY_FIGURE = r"\d"


class SeriesMember(NamedTuple):
    """A sentence, and which of its tokens are the name that its figures belong to. There may be none."""

    statement: FigureSentence
    name_at: range

    @property
    def sentence(self) -> str:
        return self.statement.text

    @property
    def name(self) -> str:
        return self.statement.written(self.name_at)

    @property
    def around_name(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The keys before the name and after it, which all members of a form share."""
        return self.statement.keys[: self.name_at.start], self.statement.keys[self.name_at.stop :]

    @property
    def figure_places(self) -> list[int]:
        keys = self.statement.keys
        return [at for at, key in enumerate(keys) if key in FIGURES and at not in self.name_at]

    @property
    def figures(self) -> list[str]:
        return [self.statement.written(range(at, at + 1)) for at in self.figure_places]


@dataclass(frozen=True, eq=False)
class Form:
    """Sentences that differ only in a name, and in their figures and dates.

    `odd` ones have its words too, but their name may say more, as "Ada has not" or "Kent Aim" does.
    """

    members: list[SeriesMember]
    odd: list[SeriesMember]

    @cached_property
    def keys(self) -> list[str]:
        """Those of the tokens that all members have."""
        before, after = self.members[0].around_name
        return [*before, *after]

    @cached_property
    def wording(self) -> str:
        return " ".join(filter(str.isalpha, self.keys))

    @cached_property
    def names(self) -> Counter[str]:
        return Counter(member.name.casefold() for member in self.members)

    def places(self) -> list[int]:
        """The positions of the figures that may be meant: not years, nor one that never changes."""
        columns = dict(enumerate(zip(*(member.figures for member in self.members), strict=True)))
        amounts = [at for at in columns if not all(map(is_year, columns[at]))] or list(columns)
        varying = [at for at in amounts if len(set(columns[at])) > 1]
        numbers = {str(n) for n in range(1, len(self.members) + 1)}
        # Nor one that only numbers the members.
        return [at for at in varying if set(columns[at]) != numbers] or varying or amounts

    def shared_words(self, question: Question) -> int:
        return len(question.shared(self.wording))

    def has_most_of(self, question: Question) -> bool:
        return self.shared_words(question) >= max(2, len(question.topics) / 2)

    def has_name_in(self, question: Question) -> bool:
        return any(question.fit(name) == 1 for name in self.names)


def find_forms(corpus: Corpus, question: Question) -> list[Form]:
    """The recurring forms, those that share most words with the question first."""
    anchors = rare_anchors(corpus, [*anchors_of(question.text), _ANY_FIGURE])
    statements = statements_with(corpus, anchors)
    order = {statement.text: at for at, statement in enumerate(statements)}
    forms = sorted(_clusters(statements), key=lambda form: order[form.members[0].sentence])
    if _ANY_FIGURE not in anchors:
        # A word that was sought has to be part of the form, or other members were not looked for.
        forms = [form for form in forms if any(anchor in form.wording for anchor in anchors)]
    forms = [
        form for form in forms if len(form.wording) > _LETTERS_OF_A_NUMBERING or form.shared_words(question)
    ]
    return sorted(forms, key=lambda form: -form.shared_words(question))[:SHOWN_FORMS]


def is_proper(name: str) -> bool:
    """Whether it ends as a proper name does. "Kent target" and "Ada has not" do not."""
    return bool(name) and not name.split()[-1][0].islower()


def _name_words(member: SeriesMember) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", member.name.lower()))


def possible_names(statement: FigureSentence) -> Iterator[range]:
    keys = statement.keys
    for start in range(len(keys)):
        for end in range(start + 1, min(start + 2 * NAME_WORDS, len(keys)) + 1):
            name = statement.written(range(start, end))
            if keys[end - 1] in (MONEY, PERCENT, DATE) or len(name.split()) > NAME_WORDS:
                break
            # A number is part of a name in "Flat 7", but not in "Ada sold 7" or by itself.
            has_figure = any(key in FIGURES for key in keys[start:end])
            if has_figure and (end - start == 1 or any(word.islower() for word in name.split())):
                continue
            if _NAME.fullmatch(name) and any(key in FIGURES for key in keys[:start] + keys[end:]):
                yield range(start, end)


def _clusters(statements: Sequence[FigureSentence]) -> Iterator[Form]:
    """Each sentence goes to the best form that it fits."""
    by_form: defaultdict[object, list[SeriesMember]] = defaultdict(list)
    for statement in statements:
        by_form[statement.keys].append(SeriesMember(statement, range(0)))
        for at in possible_names(statement):
            member = SeriesMember(statement, at)
            by_form[member.around_name].append(member)
    recurring = [
        each for each in by_form.values() if len(each) >= LEAST_MEMBERS and not _names_hold_wording(each)
    ]
    waiting = sorted((_rank(members), order, members) for order, members in enumerate(recurring))
    taken: set[str] = set()
    while waiting:
        (rank, _), order, members = heapq.heappop(waiting)
        left = [member for member in members if member.sentence not in taken]
        # A sentence that merely stands several times is no series.
        if len({member.sentence for member in left}) < LEAST_MEMBERS:
            continue
        if len(left) < len(members):
            heapq.heappush(waiting, (_rank(left), order, left))
        elif rank < 0:
            taken.update(member.sentence for member in members)
            yield _form_of(members)


def _names_hold_wording(members: Sequence[SeriesMember]) -> bool:
    """Whether all names begin or end with one word, or most with one in lower case, as in "Kent had"."""
    names = [name for name in {tuple(member.name.split()) for member in members} if name]
    phrases = [name for name in names if len(name) > 1 and not name[-1].isdigit()]
    for end in (0, -1):
        for word, uses in Counter(name[end] for name in phrases).most_common(1):
            if uses == len(names) > 1 or (word.islower() and 2 * uses > len(names) > 1):
                return True
    return False


def _rank(members: Sequence[SeriesMember]) -> tuple[int, int]:
    """The lowest is best: most names, then most words in common, so that no decoy's word is in a name."""
    statement, name_at = members[0]
    return -_name_score(members), len(name_at) - len(statement.tokens)


def _name_score(members: Sequence[SeriesMember]) -> int:
    """How many different names there are, less a penalty for signs of two series mixed.

    Such a sign is a recurring word, as in "Kent target", beside a name that recurs too.
    """
    names = set(map(_name_words, members))
    uses = Counter(word for name in names for word in name)
    markers = {word for word in uses if LEAST_MEMBERS <= uses[word] < len(names) and {word} not in names}
    mixed = sum(bool(name & markers) and all(uses[word] > 1 for word in name) for name in names)
    return len(names) - 3 * mixed


def _form_of(members: Sequence[SeriesMember]) -> Form:
    """The form, with these set aside as odd: phrases among proper names, and names that extend another."""
    names = set(map(_name_words, members))
    has_proper_names = 2 * sum(is_proper(member.name) for member in members) > len(members)
    form = Form([], [])
    for member in members:
        is_odd = (has_proper_names and not is_proper(member.name)) or _extends(_name_words(member), names)
        (form.odd if is_odd else form.members).append(member)
    return form if form.members else Form(form.odd, [])


def _extends(name: frozenset[str], names: set[frozenset[str]]) -> bool:
    """Whether it adds words to another name. "North East" beside both "North" and "East" does not."""
    parts = (frozenset(part) for size in range(1, len(name)) for part in combinations(name, size))
    return any(part in names for part in parts) and not all({word} in names for word in name)
