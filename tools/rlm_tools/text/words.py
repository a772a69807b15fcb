"""Words and their stems, for matching a question to a text."""

import unicodedata
from functools import lru_cache

import Stemmer

from rlm_tools.values.deferred import deferred_pattern

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = deferred_pattern(
    rf"\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)*|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+"
)
_ACCENT = deferred_pattern("[\u0300-\u036f]")
INNER_CAPITAL = deferred_pattern(r"(?<=[a-z])(?=[A-Z])")
_STEMMER = Stemmer.Stemmer("english", 0)
_STOP_TEXT = """
    a about above according across after again all also am an and any are as at be because been before being
    below between both but by can could d did do does doing during each for from had has have having he her
    here hers him his how i if in into is it its just ll m many me might much must my no nor not of on once
    or our re s shall she should so some such t than that the their them then there these they this those
    through to too until upon us ve very was we were what when where whether which while who whom whose why
    will with would you your
"""
STOP_WORDS = frozenset(_STOP_TEXT.split())
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_UNITS.split())}
NUMBER_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}


def words(text: str) -> list[str]:
    """Runs of letters, and numbers, in lower case. `max_size2` is three words; `1,200.5` is one."""
    return _WORD.findall(text.lower())


def split_words(text: str) -> list[str]:
    """The words of a text, or of a name such as netSales or net_sales."""
    return words(INNER_CAPITAL.sub(" ", text))


def unaccented(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word))


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """What the forms of an English word share. Accents and thousands separators are dropped."""
    return str(_STEMMER.stemWord(unaccented(word.casefold()).replace(",", "")))


def content_stems(text: str) -> list[str]:
    """The stems of all words but stop words, in order, with repeats."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]
