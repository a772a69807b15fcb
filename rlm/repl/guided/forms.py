"""Sentences that give a figure, gathered into the forms that they share."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from rlm.english import wording
from rlm_tools.numbers import FoundNumber, find_numbers
from rlm_tools.words import stem

_TOKEN = re.compile(r"[^\W\d_]+|\d+")
FIGURE, OTHER, NAME, ANY = "<figure>", "<number>", "<name>", "<any>"
_AMOUNT = (
    r"\(?[-−]?[$€£¥₹]?\d(?:[\d.,']|\s(?=\d{3}\b))*(?<![.,])\)?(?:\s?(?:thousand|million|billion|bn|[kmb])\b)?"
)
_PLAIN_AMOUNT = r"[$€£]?\d[\d,.]*\b"
_PATTERNS = {
    OTHER: r"\d\S*(?:\s?(?:thousand|million|billion))?",
    ANY: r"[^\W_]+",
}
_LABEL = re.compile(r"\b[A-Z][a-z]+ #?\d\d?$")
_JOINT = re.compile(r"[|;,(/—]| - |\b(?:against|versus|vs|but|while|and|compared|rather)\b")
_NOT_NAMES = wording.TOTAL | wording.MEAN | wording.stems("all subtotal")
_MAX_SENTENCE_CHARS = 400
_LISTED_NAMES = 12
# A place in a form counts as a name from this many different words. A further place needs more, since
# the few words that set kinds of figure apart stand in one place too.
_NAMES, _MORE_NAMES = 3, 5

Tokens = tuple[str, ...]


class Figure(NamedTuple):
    """`clause` is the part of the sentence that belongs to this number."""

    sentence: str
    clause: str
    number: FoundNumber
    tokens: Tokens


@dataclass(eq=False)
class Form:
    tokens: Tokens
    figures: list[Figure]
    names: set[str] = field(default_factory=set)

    def pattern(self, is_complete: bool) -> str:
        """Matches sentences of this form only. Names that were all seen, and are few, are spelt out."""
        names = sorted(self.names, key=lambda name: (-len(name), name))
        listed = (
            names
            if is_complete and len(names) <= _LISTED_NAMES
            else [*(n for n in names if " " in n), _PATTERNS[ANY]]
        )
        texts = (figure.sentence[figure.number.start : figure.number.end] for figure in self.figures)
        is_plain = is_complete and all(re.fullmatch(r"[$€£]?[\d,.]+", text) for text in texts)
        patterns = _PATTERNS | {FIGURE: f"(?P<figure>{_PLAIN_AMOUNT if is_plain else _AMOUNT})"}
        patterns |= {NAME: "(?P<name>" + "|".join(listed).replace(" ", r"[\W_]+") + ")"}
        return r"^[\W_]*?" + r"[\W_]*?".join(patterns.get(token, token) for token in self.tokens) + r"\W*$"


def figures_in(sentence: str) -> Iterator[Figure]:
    numbers = find_numbers(sentence) if len(sentence) <= _MAX_SENTENCE_CHARS else []
    amounts = [
        each for each in numbers if not re.fullmatch(r"(?:19|20)\d\d", sentence[each.start : each.end])
    ]
    amounts = amounts or [each for each in numbers if not sentence[each.end :].strip(" .")]
    # Beside another figure, the number in "Store 12" is a name.
    amounts = [each for each in amounts if not _LABEL.search(sentence, 0, each.end)] or amounts
    cuts = [0, *(_cut(sentence, one, other, amounts[0]) for one, other in pairwise(amounts)), len(sentence)]
    for number, (start, end) in zip(amounts, pairwise(cuts), strict=False):
        digits = re.compile(_AMOUNT, re.IGNORECASE).search(sentence, number.start)
        if digits:
            tokens = (*_tokens(sentence[: digits.start()]), FIGURE, *_tokens(sentence[digits.end() :]))
            yield Figure(sentence, sentence[start:end].strip(" ,;|"), number, tokens)


def _cut(sentence: str, one: FoundNumber, other: FoundNumber, first: FoundNumber) -> int:
    """Where the words of one figure end and those of the next begin. A label may stand before or after."""
    if joint := _JOINT.search(sentence, one.end, other.start):
        return joint.start()
    labels_follow = re.search(r"(?:^|[:|,] )$", sentence[: first.start]) and sentence[other.start - 1] == " "
    return other.start if labels_follow and sentence[other.start - 2].isalpha() else one.end


def _tokens(text: str) -> Iterator[str]:
    for token in _TOKEN.findall(
        re.sub(r"(?i)\d[\d.,]*(?:\s?(?:thousand|million|billion|bn|[kmb])\b)?", "0", text)
    ):
        yield OTHER if token.isdigit() else token


def forms_of(figures: Sequence[Figure], asked: Collection[str]) -> list[Form]:
    """The largest first. A word whose stem is in `asked` is never taken for a mere name."""
    by_tokens: dict[Tokens, Form] = {}
    for figure in figures:
        by_tokens.setdefault(figure.tokens, Form(figure.tokens, [])).figures.append(figure)
    forms = _merged(list(by_tokens.values()), asked, NAME, _NAMES)
    forms = _merged(_with_longer_names(forms), asked, NAME, 2)
    forms = _merged(_with_longer_names(forms), asked, ANY, _MORE_NAMES)
    return sorted(forms, key=lambda form: -len(form.figures))


def _merged(forms: list[Form], asked: Collection[str], mark: str, least: int) -> list[Form]:
    """Join forms that differ in one word, at the places with the most different words first."""
    alike: dict[tuple[Tokens, int], list[Form]] = {}
    for form in (form for form in forms if mark not in form.tokens):
        for at, token in enumerate(form.tokens):
            is_word = token[0] != "<" and stem(token) not in asked and stem(token) not in _NOT_NAMES
            if is_word and (least > 2 or (at and token[0].isupper() and not token.isupper())):
                alike.setdefault(((*form.tokens[:at], mark, *form.tokens[at + 1 :]), at), []).append(form)
    left, joined = dict.fromkeys(forms), []
    for (tokens, at), members in sorted(alike.items(), key=lambda item: -len(item[1])):
        if len(members := [form for form in members if form in left]) >= least:
            names = (
                {form.tokens[at] for form in members}
                if mark == NAME
                else {n for form in members for n in form.names}
            )
            joined.append(Form(tokens, [figure for form in members for figure in form.figures], names))
            for form in members:
                del left[form]
    return [*joined, *left]


def _with_longer_names(forms: list[Form]) -> list[Form]:
    """Move a sentence whose name has several words into its form, unless those add to a name that it has."""
    named, kept = [form for form in forms if NAME in form.tokens], []
    for form in (form for form in forms if form not in named):
        for wider in sorted(named, key=lambda each: -len(each.tokens)):
            at = wider.tokens.index(NAME)
            words = form.tokens[at : len(form.tokens) - len(wider.tokens) + at + 1]
            fits = (*wider.tokens[:at], *words, *wider.tokens[at + 1 :]) == form.tokens and 1 < len(
                words
            ) <= 3
            if fits and all(
                w[0].isupper() and w not in wider.names and stem(w) not in _NOT_NAMES for w in words
            ):
                wider.figures += form.figures
                wider.names.add(" ".join(words))
                break
        else:
            kept.append(form)
    return [*named, *kept]
