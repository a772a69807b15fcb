"""Which tokens of a log message vary. Any with a digit does; for a word, other messages are compared."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rlm_tools.logs.tokens import VARIABLE, key_of, kind_of, last_word, value_of
from rlm_tools.values.deferred import deferred_pattern

# In a shape, SLOT stands for one variable token, and TAIL for all the words after a colon.
SLOT, TAIL = "\0", "\1"
# A word is a variable once this many others stand in its place in messages that are otherwise equal.
WORDS_IN_A_SLOT = 3
_LEAST_WORDS = 3
_TRIED_ROWS = 10
_QUOTED_WORDS = deferred_pattern(r'"[^\d/" ]+ [^\d/"]+ [^\d/" ]+"')

# A message's tokens, with the variable ones masked. Of `key=value`, "key=" is left.
Shape = tuple[str, ...]


def is_variable(masked: str) -> bool:
    return masked in (SLOT, TAIL) or bool(key_of(masked))


class Shapes:
    def __init__(self, messages: Iterable[Sequence[str]]) -> None:
        examples: defaultdict[Shape, list[Sequence[str]]] = defaultdict(list)
        for tokens in messages:
            examples[_masks(tokens)].append(tokens)
        words_at: defaultdict[Shape, set[str]] = defaultdict(set)
        tails: defaultdict[Shape, set[Shape]] = defaultdict(set)
        for shape, (tokens, *_) in examples.items():
            for at, blanked in _with_each_blanked(shape):
                words_at[blanked].add(shape[at])
            if at := _tail_start(shape, tokens):
                tails[shape[:at]].add(shape[at:])
        self._word_slots = {blanked for blanked, words in words_at.items() if len(words) >= WORDS_IN_A_SLOT}
        self._before_tails = {start for start, ends in tails.items() if len(ends) >= WORDS_IN_A_SLOT}
        self._name_slots = _name_slots(examples)
        self._known: dict[str, set[str]] = {}
        self._shapes: dict[Shape, Shape] = {}

    def learn_values(self, known: Mapping[str, set[str]]) -> None:
        """`known` has the words that are values in other messages, by the word before ("" at the start)."""
        self._known, self._shapes = dict(known), {}

    def of(self, tokens: Sequence[str]) -> Shape:
        shape = _masks(tokens)
        if shape not in self._shapes:
            slots = {at for at, blanked in _with_each_blanked(shape) if at and blanked in self._word_slots}
            slots |= {at for at in range(len(shape)) if self._is_known_value(shape, at)}
            general = tuple(SLOT if at in slots else token for at, token in enumerate(shape))
            if (end := _tail_start(shape, tokens)) and shape[:end] in self._before_tails:
                general = (*general[:end], TAIL)
            self._shapes[shape] = general
        return self._shapes[shape]

    def _is_known_value(self, shape: Shape, at: int) -> bool:
        """Whether it is a name or value elsewhere. A first word is often the verb, so it must also vary."""
        blanked = _blank_at(shape, at)
        if is_variable(shape[at]) or " " in shape[at] or (not at and blanked not in self._word_slots):
            return False
        values = self._known.get(word_before(shape, at), ())
        return blanked in self._name_slots or value_of(shape[at]) in values


def _name_slots(examples: Mapping[Shape, list[Sequence[str]]]) -> set[Shape]:
    """The places where names such as db1 stand. A word without a digit is a name there too."""
    return {
        _blank_at(shape, at)
        for shape, rows in examples.items()
        for at in range(1, len(shape))
        if shape[at] == SLOT and any(kind_of(value_of(row[at])) == "name" for row in rows[:_TRIED_ROWS])
    }


def word_before(shape: Shape, at: int) -> str:
    """The last word of the token before, or all of that token if it has none. Empty at the start."""
    return last_word(shape[at - 1]) or shape[at - 1] if at else ""


def _masks(tokens: Sequence[str]) -> Shape:
    """Mask the variable tokens. A quoted sentence before any other word is the message itself, and stays."""
    masks = list(map(_masked, tokens))
    for at, token in enumerate(tokens):
        if masks[at] != SLOT:
            break
        if _QUOTED_WORDS.fullmatch(token):
            masks[at] = token
            break
    return tuple(masks)


def _masked(token: str) -> str:
    if key := key_of(token):
        return f"{key}="
    return SLOT if VARIABLE.search(token) else token


def _blank_at(shape: Shape, at: int) -> Shape:
    return (*shape[:at], "", *shape[at + 1 :])


def _with_each_blanked(shape: Shape) -> list[tuple[int, Shape]]:
    """For each position, the shape with that token blanked. Shapes that differ only there become equal."""
    if sum(token != SLOT for token in shape) < _LEAST_WORDS:
        return []
    return [(at, _blank_at(shape, at)) for at in range(len(shape)) if not key_of(shape[at])]


def _tail_start(shape: Shape, tokens: Sequence[str]) -> int:
    """Where the plain words of a reason begin, as in "payment 17 failed: card has expired". Else 0."""
    for at in range(len(shape) - 1, _LEAST_WORDS - 1, -1):
        if is_variable(shape[at]):
            break
        if tokens[at - 1].endswith(":"):
            # After "module(part):" stands what happened, and not why.
            return at if any(map(str.isalpha, shape[:at])) and tokens[at - 1] != ":" else 0
    return 0
