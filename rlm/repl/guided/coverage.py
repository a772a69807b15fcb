"""The words of a question that a program makes nothing of. Any of them may be a condition that it missed."""

from collections.abc import Sequence

from rlm.english import wording
from rlm.english.question import Question, Word, is_plural
from rlm.repl.guided.conditions import Condition
from rlm.repl.guided.view import Field, View

_BEFORE_ROWS = ("which", "what", "every", "each", "any", "of the", "is the", "among", "for", "all")
_SHARES = wording.stems("share percentage proportion")


def unexplained(
    question: Question, view: View, tests: Sequence[Condition], used: Sequence[Field]
) -> list[Word]:
    """Words that merely call the rows something, lead up to a value or round off a name are excused."""
    values = frozenset[int]().union(*(test.places for test in tests))
    columns = frozenset[int]().union(*(field.places for field in (*used, *(test.field for test in tests))))
    explained = view.covered | values | columns
    known = {question.words[at].stem for at in explained}
    known |= {
        question.words[at].stem
        for field in view.fields
        if field.kind in ("text", "date") and field.fit < 1
        for at in field.places
    }
    left = [word for word in question.topics if word.stem not in known]
    plain = [word for word in left if not question.is_proper(word) and word.stem not in wording.WEIGHTY]
    rows = _row_noun(question, plain)

    def is_excused(word: Word) -> bool:
        following = next((other.at for other in question.words[word.at + 1 :] if not other.is_filler), None)
        if word.stem in _SHARES:
            return any(following in field.places and field.kind == "number" for field in used)
        names_a_row = any(following in test.places and test.field == view.label for test in tests)
        leads_up = following in values and (
            word.text.endswith("ed") or following != word.at + 1 or names_a_row
        )
        closes = (
            bool(values)
            and word == question.asked[-1]
            and question.words[word.at - 1].text in ("were", "was")
        )
        return word in plain and (word.stem == rows or leads_up or closes or word.at - 1 in values | columns)

    denials = [w for w in question.asked if w.at not in explained and wording.NEGATION.fullmatch(w.text)]
    return sorted({*denials, *(word for word in left if not is_excused(word))})


def _row_noun(question: Question, words: list[Word]) -> str | None:
    named = [max(run) for opening in _BEFORE_ROWS if (run := question.noun_after(opening))]
    nouns = [word for word in words if is_plural(word)] or [word for word in words if word.at in named]
    return nouns[0].stem if nouns else None
