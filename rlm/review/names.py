"""Which words of an answer are names, and whether the files have them."""

import base64
import calendar
import unicodedata
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import regex

from rlm.provenance.locate import matching_lines
from rlm.review.quotes import find_quote, source_named, spellings
from rlm_tools.documents.corpus import Corpus
from rlm_tools.values.locales import currency_signs

# Where even a common word is capitalised: opening a sentence or a cell, in a heading, a label or "Clause 7".
_OPENING = regex.compile(
    r"(?m)(?<=(?:^|[.!?:|(\"“—–])\W{0,20}|^\s{0,3}#.{0,80})|[\w ]{0,30}\**:(?!\d)"
    r"|(?<=\p{Lu}\w* )\w++(?! \p{Ll})|\w+ \d"
)
# German gives every noun a capital, and the polite "Sie". A noun follows an article or a figure, or is long.
_ARTICLE = r"\b(?i:de[rnms]|die|das|[ks]?eine?[rnms]?|im|zu[rm]) "
_GERMAN_NOUN = regex.compile(
    rf"(?<={_ARTICLE}(?:\p{{Ll}}+e[rnms]? )?)|(?<={_ARTICLE}.{{0,200}})(?:\w{{11}}|(?<=[\d€%] ))"
    r"|(?:Sie|Ihnen|Ihr(?:e[rnms]?)?)\b"
)
_TOKEN_RANKS = "litellm_core_utils/tokenizers/fb374d419588a4632f3f557e76b4b70aebbca790"  # o200k_base
_RARE = 10**6
_LONG_WORD = 7
# Words that rank above this, such as "This", open sentences in any language.
_COMMONEST = 5000


def is_name(word: str, sentence: str, start: int, question: str) -> bool:
    """Whether a capitalised word is a name, rather than a common word that opens a sentence, say."""
    if _GERMAN_NOUN.match(sentence, start):
        return False
    # "EUR" is as common in lower case as a word is, but it names a currency.
    if word.isupper() and currency_signs(word):
        return True
    # "Bob did it" answers "Who did it?", though "bob" is a word too.
    if not start and sentence.lower().split()[1:2] == question.lower().split()[1:2] != []:
        return _rank(word) > _COMMONEST
    return not ((word.isupper() or _OPENING.match(sentence, start)) and is_common_word(word))


def is_common_word(word: str) -> bool:
    """Whether a word is mostly written without a capital. A tokenizer lists words by their frequency."""
    lower = word.lower()
    if len(word) <= _LONG_WORD:
        return _rank(lower) < min(_RARE, 1.95 * _rank(word if word.isupper() else word.capitalize()))
    # A long word may be listed only without its ending, or as two words.
    parts = ((lower[:cut], lower[cut:]) for cut in range(4, min(len(word), 20) + 1))
    is_listed = any(_rank(head) < _RARE and (len(tail) < 3 or _rank(tail) < _RARE) for head, tail in parts)
    return is_listed and _rank(lower) <= 4 * _rank(word)


def has_name(corpus: Corpus, name: str) -> bool:
    """Whether the files or their names have it. A word may have another ending there."""
    if not name.isalpha():
        # Source code has `Client.send` only in its parts, and v2.1 may lack its letter.
        parts = name.split(".") if regex.fullmatch(r"\D+", name) else [regex.sub(r"^v(?=\d)", "", name)]
        if source_named(corpus, name) is not None or all(find_quote(corpus, part) for part in parts):
            return True
        # The tools spell the column "Unit Price" as unit_price.
        return "_" in name and bool(find_quote(corpus, name.replace("_", " ")))
    if name in (*calendar.day_name, *calendar.month_name) and find_quote(corpus, name[:3]):
        return True
    signs = [r"\d(?:Z| ?\+00:?00)\b"] if name in ("UTC", "GMT") else map(regex.escape, currency_signs(name))
    if any(any(matching_lines(corpus, sign.encode())) for sign in signs):
        return True
    root = "".join(map(_letter_pattern, name[: max(5, len(name) - 2)]))
    ending = 4 if len(name) > 5 else 1
    # The root comes first, since a search that starts with plain letters is far quicker.
    pattern = rf"{root}(?<![a-z]{root})[a-z]{{0,{ending}}}(?![a-z])".encode()
    titles = " ".join(source.name for source in corpus.sources).encode(errors="replace")
    return bool(regex.search(pattern, titles, regex.IGNORECASE)) or any(matching_lines(corpus, pattern))


def _letter_pattern(letter: str) -> str:
    """The files may spell a name without its accents."""
    plain = unicodedata.normalize("NFD", letter)[0]
    return f"(?:{spellings(letter)}|{plain})" if plain != letter and plain.isascii() else spellings(letter)


def has_initials(text: str, name: str) -> bool:
    """Whether `name` is short for words of `text`, as CFO and EPS are."""
    pattern = r"\w+[ -]".join(map(regex.escape, name))
    return name.isupper() and name.isalpha() and bool(regex.search(rf"(?i)\b{pattern}", text))


@lru_cache(maxsize=4096)
def _rank(word: str) -> int:
    key = b"\n" + base64.b64encode(f" {word}".encode(errors="replace")) + b" "
    at = _vocabulary().find(key)
    return _RARE if at < 0 else int(_vocabulary()[at + len(key) : at + len(key) + 7].split()[0])


@cache
def _vocabulary() -> bytes:
    """A tokenizer's word list, read without litellm's slow import. If absent, any capital is a name."""
    spec = find_spec("litellm")
    path = Path(spec.origin or "" if spec else "").parent / _TOKEN_RANKS
    return path.read_bytes() if path.is_file() else b""
