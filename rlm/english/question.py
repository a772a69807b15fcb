"""A question as words with places, so that a program can be held to account for each."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from rlm.english import wording
from rlm_tools.words import STOP_WORDS, content_stems

_WORD = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)*|[^\W\d_]+")
_QUOTE = re.compile(r"[\"“`]([^\"”`]+)[\"”`]|(?<!\w)['‘]([^'’]+)['’](?!\w)")
_SENTENCE_END = re.compile(r"(?<=[.?])(?<!\b\w\.)(?<!\b[A-Z][a-z]\.)(?<!Mrs\.)(?<!Inc\.) (?=[A-Z])")
_IDENTIFIER = re.compile(
    r"(?<![\w./-])(?:/[\w./-]*\w|[a-z]{2,}(?:[A-Z][a-z]+|_[a-z]+)+\b|"
    r"(?=[\w./:-]*\d)(?=[\w./:-]*(?:[^\W\d_]|\.\d+\.))\w[\w./:-]*\w)"
)

Places = frozenset[int]


class Word(NamedTuple):
    at: int
    text: str
    stem: str
    start: int
    end: int

    @property
    def is_filler(self) -> bool:
        return self.text.lower() in STOP_WORDS

    @property
    def beginning(self) -> str:
        """What the word shares with its other forms."""
        shared = wording.shared_start(self.text.lower(), self.stem).removesuffix("i")
        return shared if len(shared) > 3 else self.text.lower()


class Span(NamedTuple):
    text: str
    places: Places


class Question:
    def __init__(self, text: str) -> None:
        sentences = _SENTENCE_END.split(" ".join(text.split()))
        asking = (
            each for each in sentences if each.endswith("?") and set(content_stems(each)) - wording.GENERAL
        )
        first = next(asking, sentences[0])
        main = [first, *(each for each in sentences if each != first and not wording.ASIDE.search(each))]
        self.core = " ".join(main) if len(main) > 1 else wording.ROUNDING.split(first)[0]
        self.text = text = " ".join([*main, *(each for each in sentences if each not in main)])
        found = _WORD.finditer(text)
        self.words = [
            Word(at, word[0], wording.sense(word[0]), *word.span()) for at, word in enumerate(found)
        ]
        self.original = " ".join(sentences)
        self.asked = [word for word in self.words if word.end <= len(self.core)]
        self.quotes = [
            Span(quote[1] or quote[2], self.places(*quote.span())) for quote in _QUOTE.finditer(self.core)
        ]
        self.identifiers = [
            Span(name[0], self.places(*name.span())) for name in _IDENTIFIER.finditer(self.core)
        ]
        self.stems = frozenset(word.stem for word in self.asked)
        self.wants_person = bool(wording.PERSON.search(self.core))
        self.counts = bool(wording.COUNTING.search(self.core))
        self.wants_quantity = bool(wording.QUANTITY.search(self.core))
        is_plain = self.wants_quantity or re.match(r"(?i)what (?:is|was)\b", text)
        self.wants_name = bool(wording.NAMING.search(self.core)) and not is_plain

    @cached_property
    def topics(self) -> list[Word]:
        """The words that say what the question is about."""
        general = wording.GENERAL | wording.OPERATION
        kept = {at for quote in self.quotes for at in quote.places}
        # "The reporting period" and "the running track" are about neither reports nor runs.
        kept |= {b.at for a, b in pairwise(self.asked) if a.text.lower() == "the" and b.text.endswith("ing")}
        waived = self.noun_after("whatever|regardless of|irrespective of")
        # "The two files" only says how many there are.
        waived |= {
            b.at
            for a, b in pairwise(self.asked)
            if a.text == "the"
            and b.text in wording.NUMERALS[2:4]
            and self.words[min(b.at + 1, len(self.words) - 1)].stem in general
        }
        words = [word for word in self.asked if not word.is_filler and word.at not in waived]
        return [word for word in words if word.stem not in general or word.at in kept]

    @cached_property
    def things(self) -> list[list[Word]]:
        """The nouns that say whom or what it asks about. A text may reword all else, but not these."""
        wanted = self.noun_after(
            r"(?:what|who) (?:is|was|are|were)|which|what|how many|how much|give|find|tell me"
        )
        runs: list[list[Word]] = []
        for before, word in pairwise(self.asked):
            if before.text.lower() in ("the", "a", "an", "its", "s", "for"):
                runs.append([])
            elif not runs or not runs[-1] or runs[-1][-1] != before:
                continue
            if not word.is_filler and not word.text.endswith("ed") and word.at not in wanted:
                runs[-1].append(word)
        # A last word after a longer run may be the verb, as in "how many does the town hall seat".
        if (
            runs
            and len(runs[-1]) > 1
            and runs[-1][-1] == self.asked[-1]
            and re.search(r"(?i)\b(?:do|does|did|can|must)\b", self.core)
        ):
            runs[-1].pop()
        return [kept for run in runs if (kept := [word for word in run if word in self.topics])]

    def places(self, start: int, end: int) -> Places:
        return frozenset(word.at for word in self.words if start <= word.start and word.end <= end)

    def shown(self, places: Iterable[int]) -> str:
        return " ".join(self.words[at].text for at in sorted(places))

    def around(self, places: Places, before: int, after: int) -> str:
        first = self.words[max(min(places) - before, 0)]
        return self.text[first.start : self.words[min(max(places) + after, len(self.words) - 1)].end]

    def spans(self, words: Iterable[Word]) -> list[Span]:
        """The words, joined where they stand side by side and are alike in being names or not."""
        runs: list[list[Word]] = []
        for word in words:
            if (
                runs
                and runs[-1][-1].at == word.at - 1
                and self.is_proper(word) == self.is_proper(runs[-1][-1])
            ):
                runs[-1].append(word)
            else:
                runs.append([word])
        return [Span(self.text[run[0].start : run[-1].end], frozenset(w.at for w in run)) for run in runs]

    def runs(self, wanted: tuple[str, ...]) -> Iterator[Places]:
        """Where these stems stand side by side. Two or three may stand in any order."""
        for at in range(len(self.words) - len(wanted) + 1):
            here = tuple(word.stem for word in self.words[at : at + len(wanted)])
            if here == wanted or (len(wanted) <= 3 and sorted(here) == sorted(wanted)):
                yield frozenset(range(at, at + len(wanted)))

    def is_proper(self, word: Word) -> bool:
        """A name, a figure or quoted text: nothing that could be a mere way of putting it."""
        starts_sentence = not word.at or re.search(r"[.?!:]\s*$", self.text[: word.start])
        capital = word.text[0].isupper() and not starts_sentence
        return capital or word.text[0].isdigit() or any(word.at in quote.places for quote in self.quotes)

    def noun_after(self, opening: str) -> Places:
        """The run of words that follows `opening`, such as what is counted after "how many"."""
        found = re.search(rf"(?i)\b(?:{opening})\s+(?:(?:of|the|these|those|all)\s+)*", self.core)
        run: list[int] = []
        for word in (word for word in self.asked if found and word.start >= found.end()):
            if word.is_filler or (run and is_plural(last := self.words[run[-1]]) and last.text.islower()):
                break
            run.append(word.at)
        return frozenset(run)

    @property
    def may_want_total(self) -> bool:
        return not (self.wants_name or wording.NO_TOTAL.match(self.core))

    @property
    def wants_list(self) -> bool:
        if self.wants_quantity or re.search(r"(?i)^list\b|\b(?:what|who) are\b|\bwhich ones\b", self.core):
            return not self.wants_quantity
        named = self.noun_after("which|what|list|name")
        if not named or not is_plural(last := self.words[max(named)]):
            return False
        # "Which key opens the door" ends in a verb.
        rest = self.core[last.end :]
        if len(named) > 1 and re.match(
            r" (?:in|on|at|for|when|by|to|from|with)\b(?!.*\b(?:are|were|have|had)\b)", rest
        ):
            return False
        return not re.match(r" (?:the|an?|out|up|[A-Z\d])\b|\s[A-Z\d]", self.text[last.end :])


def is_plural(word: Word) -> bool:
    return bool(re.search(r"(?<![sui])s$|^(?:people|children|men|women)$", word.text.lower()))
