"""The words of a question that a program makes nothing of. Any of them may be a condition that it missed."""

import re
from collections.abc import Sequence

from rlm.english import wording
from rlm.english.question import Places, Question, Word, is_plural
from rlm.repl.guided.conditions import Condition
from rlm.repl.guided.view import Field, View

_BEFORE_ROWS = (
    "which",
    "what",
    "every",
    "each",
    "any",
    "of the",
    "is the",
    "among",
    "for",
    "all",
    "oldest|newest|earliest|latest",
)
_NEVER_EXCUSED = wording.WEIGHTY | wording.OUTCOMES
_SHARES = wording.stems("share percentage proportion")


def unexplained(
    question: Question, view: View, tests: Sequence[Condition], used: Sequence[Field]
) -> list[Word]:
    explained = view.covered.union(*(t.places | t.field.places for t in tests), *(f.places for f in used))
    # Part of a label's name, as "order" is of "order date", only says what the rows are.
    labels = [f.places for f in view.fields if f.fit < (1 if f.kind in ("text", "date") else 0.45)]
    labels += [
        f.places
        for f in view.fields
        if f.alias == "day" and f.column in (each.column for each in (*used, *(t.field for t in tests)))
    ]
    known = {question.words[at].stem for at in explained.union(*labels)}
    left = [word for word in question.topics if word.stem not in known]
    excuses = _Excuses(question, view, tests, used, left)
    denials = [w for w in question.asked if w.at not in explained and wording.NEGATION.fullmatch(w.text)]
    return sorted({*denials, *(word for word in left if not excuses.cover(word))})


class _Excuses:
    """The places in a sentence where a word that the table lacks is only a way of putting things."""

    def __init__(
        self,
        question: Question,
        view: View,
        tests: Sequence[Condition],
        used: Sequence[Field],
        left: list[Word],
    ) -> None:
        self._question, self._view, self._tests, self._used = question, view, tests, used
        self._plain = [
            word for word in left if not question.is_proper(word) and word.stem not in _NEVER_EXCUSED
        ]
        self._values = _places(tests)
        # Next to a word of a log's message, any other word may change its sense.
        self._cells = _places([test for test in tests if test.field.column != "message"])
        self._measures = _places([field for field in used if field.kind != "text"])

    def cover(self, word: Word) -> bool:
        if word.stem in _SHARES:
            return self._neighbour(word, 1) in self._measures
        checks = (
            self._names_the_rows,
            self._leads_up,
            self._rounds_off,
            self._is_the_verb,
            self._frames,
            self._glosses,
        )
        return word in self._plain and any(check(word) for check in checks)

    def _neighbour(self, word: Word, step: int) -> int | None:
        """The next word with content. One beyond "and" or "or" is no neighbour, but an equal."""
        for other in self._question.words[word.at + step :: step] if word.at + step >= 0 else ():
            if other.text.lower() in ("and", "or"):
                return None
            if not other.is_filler and other.at not in self._view.covered and other.text != "up":
                return other.at
        return None

    def _glosses(self, word: Word) -> bool:
        """As in: how often was a login refused ("bad password")."""
        quoted = [quote for quote in self._question.quotes if quote.places <= self._values]
        return any(
            re.search(rf"\(.{re.escape(quote.text)}.\)", self._question.core[word.end :]) for quote in quoted
        )

    def _frames(self, word: Word) -> bool:
        """As in "how large", and in "could you work out the total", before anything is named."""
        before, after = self._question.core[: word.start], self._question.words[word.at + 1 :]
        opens = not re.search(r"(?i),|\b(?:for|of|in|among|with|from|at|on|only|across|which|many)\b", before)
        ahead = [other for other in after if not other.is_filler and other.stem not in wording.GENERAL]
        leads_in = bool(ahead) and ahead[0].stem in wording.OPERATION and ahead[0].at > word.at + 1
        return before.lower().endswith("how ") or (
            opens and leads_in and word.at <= 4 and bool(self._measures)
        )

    def _names_the_rows(self, word: Word) -> bool:
        """As "trains" does in "how many trains"."""
        table, question = self._view.table, self._question
        # A log's rows have no name of their own: "how many timeouts" does not ask for all of them.
        if table.is_log and self._values == self._cells and "path" not in table.columns:
            return False
        if self._view.is_series and not is_plural(word):
            return False
        if word.at in question.noun_after("which|what") and self._view.label not in self._used:
            return False
        runs = [run for opening in _BEFORE_ROWS if (run := question.noun_after(opening))]
        # In "any parcel left at the depot", the last word leads up to a value.
        named = [
            min(run) if len(run) == 2 and self._leads_up(question.words[max(run)]) else max(run)
            for run in runs
        ]
        nouns = [w for w in self._plain if is_plural(w)] or [w for w in self._plain if w.at in named]
        return bool(nouns) and word.stem == nouns[0].stem

    def _leads_up(self, word: Word) -> bool:
        """As in "sent to Lima", "marked late" and "parcel X-12"."""
        following = self._neighbour(word, 1)
        names_a_row = any(following in t.places and t.field == self._view.label for t in self._tests)
        return following in self._cells and (
            word.text.endswith("ed") or following != word.at + 1 or names_a_row
        )

    def _rounds_off(self, word: Word) -> bool:
        """As in "noise level", "express trains" and "upgrade actions"."""
        names = self._measures | _places([test.field for test in self._tests])
        if word.at - 1 in (self._values if is_plural(word) else self._cells) | names:
            return True
        is_column = any(word.at in field.places for field in self._view.fields)
        return is_column and self._neighbour(word, -1) in self._values

    def _is_the_verb(self, word: Word) -> bool:
        """As in "which team scored the most goals" and "how many litres did they pump"."""
        question = self._question
        before, after = question.core[: word.start], question.core[word.end :]
        if re.match(r"(?: for)? the (?:most|fewest|least|\w+est)\b", after):
            counted = [question.words[at].stem for at in question.noun_after("the most|the fewest")]
            return bool(self._tests or self._measures or (counted and set(counted) <= wording.GENERAL))
        is_predicate = re.search(r"\b(?:do|does|did)\b(?: \S+){1,5} $|\b(?:is|are|was|were) $", before)
        in_a_clause = re.search(r"\b(?:who|that|which|when)\b(?: \w+)? $", before)
        is_a_noun = re.search(r"\b(?:the|an?|for|of|in|on|at|to|from|with) $", before)
        if not is_predicate or in_a_clause or is_a_noun:
            return False
        # In a count of rows, a verb is a condition, unless it only says that they happened at a time.
        dated = any(test.field.kind == "date" and max(test.places) < word.at for test in self._tests)
        is_measured = any(field.kind == "number" and field.places for field in self._used)
        return is_measured or (dated and word == question.asked[-1])


def _places(parts: Sequence[Condition | Field]) -> Places:
    return frozenset[int]().union(*(part.places for part in parts))
