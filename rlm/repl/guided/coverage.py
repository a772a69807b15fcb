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
    # Next to a word of a log's message, any other word may change its sense.
    cell_values = frozenset[int]().union(*(test.places for test in tests if test.field.column != "message"))
    named = frozenset[int]().union(
        *(f.places for f in used if f.kind != "text"), *(t.field.places for t in tests)
    )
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
    # A log's rows have no name of their own: "how many timeouts" does not ask for all of them.
    has_kinds = view.table.is_log and values == cell_values and "path" not in view.table.columns
    rows = None if has_kinds else _row_noun(question, plain)

    def is_excused(word: Word) -> bool:
        others = [
            other.at for other in question.words if not other.is_filler and other.at not in view.covered
        ]
        following = next((at for at in others if at > word.at), None)
        preceding = next((at for at in reversed(others) if at < word.at), None)
        if word.stem in _SHARES:
            return any(following in field.places and field.kind == "number" for field in used)
        if word not in plain:
            return False
        is_verb = word.text.endswith("ed")
        names_a_row = any(following in test.places and test.field == view.label for test in tests)
        leads_up = following in cell_values and (is_verb or following != word.at + 1 or names_a_row)
        ranks = is_verb and following is not None and question.words[following].stem in wording.EXTREME
        closes = (
            bool(cell_values)
            and word == question.asked[-1]
            and question.words[word.at - 1].text in ("were", "was")
        )
        is_column = any(word.at in field.places for field in view.fields)
        rounds_off = word.at - 1 in (values if is_plural(word) else cell_values) | named or (
            is_column and preceding in values
        )
        return word.stem == rows or leads_up or ranks or closes or rounds_off

    denials = [w for w in question.asked if w.at not in explained and wording.NEGATION.fullmatch(w.text)]
    return sorted({*denials, *(word for word in left if not is_excused(word))})


def _row_noun(question: Question, words: list[Word]) -> str | None:
    named = [max(run) for opening in _BEFORE_ROWS if (run := question.noun_after(opening))]
    nouns = [word for word in words if is_plural(word)] or [word for word in words if word.at in named]
    return nouns[0].stem if nouns else None
