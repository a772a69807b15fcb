"""Which words of a question a column's name stands for."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from rlm.english import wording
from rlm.english.question import Places, Question
from rlm_tools.words import STOP_WORDS, stem

# The fit of a part of a name that only resembles a word, as "temp" does "temperature".
RESEMBLES = 0.9
_FILLERS = frozenset(map(stem, STOP_WORDS))
_PLAIN = wording.GENERAL | wording.OPERATION
_MEASURES = wording.stems("amount value name")
_MERE_COUNT = wording.stems("number count no num")
# An "order id" is no number of orders.
_OTHER_FIGURES = wording.stems("price prc cost rate id no code rank")
_PERIODS = {
    "quarter": "three months|13 weeks",
    "half": "six months|26 weeks",
    "year": "twelve months|52 weeks",
}
_UNITS = wording.stems("s sec ms ft km kg usd eur pct")
ALSO_SAID = {
    stem(part): wording.stems(words)
    for parts, words in {
        "qty quantity": "quantity units pieces",
        "yr": "year",
        "dt": "date",
        "pct": "percent percentage",
        "s sec secs": "seconds",
        "ms": "milliseconds long",
        "duration dur elapsed runtime length": "long longest shortest slowest fastest",
        "age": "old older oldest younger youngest",
        "depth": "deep deepest",
        "weight": "heavy heaviest lightest weigh",
        "height": "tall tallest",
        "price prc cost fare fee": "price cost fare fee cheapest expensive",
        "sales revenue turnover": "sales revenue turnover",
        "place location": "place location",
        "ft": "feet",
        "female": "woman women",
        "male": "man men",
    }.items()
    for part in parts.split()
}


def link(question: Question, name: str) -> tuple[Places, float]:
    """The words, and the share of the name that they give."""
    for period, length in _PERIODS.items():
        if period in question.stems:
            name = re.sub(rf"(?i)\b(?:{length})\b", period, name)
    parts = wording.name_stems(name)
    telling = [part for part in parts if (part not in _FILLERS or part == "s") and part not in _MERE_COUNT]
    telling = telling or [part for part in parts if parts == ("number",)]
    found = {part: options for part in telling if (options := list(_spellings(question, part)))}
    # A unit alone fits every column that has it.
    if not found or found.keys() <= _UNITS < set(telling) | _UNITS:
        return frozenset(), 0.0
    # A word that the question uses twice is taken where it stands nearest to the others.
    centre = min(min(found.values(), key=len)[0])
    chosen = {part: min(options, key=lambda at: abs(min(at) - centre)) for part, options in found.items()}
    places = frozenset[int]().union(*chosen.values())
    fits = [1 if question.words[min(at)].stem == part else RESEMBLES for part, at in chosen.items()]
    fit = sum(fits) / len(telling) / (2.5 if parts[-1] in _OTHER_FIGURES and len(parts) > len(found) else 1)
    words = [question.words[at] for at in places if question.words[at].text.isalpha()]
    if len(found) == len(telling) or RESEMBLES in fits or any(word.stem not in _PLAIN for word in words):
        return places, fit
    return (places, fit / 2) if any(word.stem in _MEASURES for word in words) else (frozenset(), 0.0)


def _spellings(question: Question, part: str) -> Iterator[Places]:
    """Exact, or else said otherwise, cut short, stripped of vowels or run together."""
    exact = [word for word in question.words if word.stem == part and part != "s"]
    if same := exact or [word for word in question.words if word.stem in ALSO_SAID.get(part, ())]:
        yield from (frozenset({word.at}) for word in same)
        return
    if len(part) < 3 or not part.isalpha():
        return
    content = [word for word in question.words if not word.is_filler and word.stem not in _PLAIN - _MEASURES]
    for word, following in zip_longest(content, content[1:]):
        text = word.text.lower()
        is_skeleton = not re.search("[aeiou]", part[1:]) and re.match(".{0,3}".join(part), text)
        if (len(part) > 4 and part[1:] == word.stem) or (
            len(part) < len(text) - 1 and (text.startswith(part) or is_skeleton)
        ):
            yield frozenset({word.at})
        elif following and any(
            text.startswith(part[:cut]) and following.text.lower().startswith(part[cut:])
            for cut in range(3, len(part) - 2)
        ):
            yield frozenset({word.at, following.at})
