"""A log's kinds of message, each as a table with the columns that it fills."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice, takewhile

from rlm.small.matching import Question
from rlm.small.query.sources import TableSource
from rlm.small.query.texts import fits_like, like_regex
from rlm_tools.logs.parts import UNITS, Shape
from rlm_tools.tables.messages import EXCEPTION_COLUMN, LEARNED_MESSAGES, Template
from rlm_tools.text.words import STOP_WORDS

_TRACES = "stack_trace"
_NEGATIONS = frozenset({"no", "not"})
_JOINING = STOP_WORDS - _NEGATIONS
_NAME_WORDS = 7
_RECORD_KEYS = 3
_MOST_COLUMNS = 12
_PATTERN_CHARS = 70
_PART = re.compile(r"(?:[\w.-]+=)?\{([\w.-]+)\}")

# Some cells of each column, by its header.
Values = dict[str, Counter[str]]


def short_name(header: str) -> str:
    """Within one kind, `user_2` need not be told from another kind's `user`."""
    return re.sub(r"_\d$", "", header)


@dataclass
class Kind:
    """The messages that fit any of `patterns`. With none, those that have a stack trace."""

    name: str
    values: Values = field(default_factory=dict)
    patterns: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    # All its fixed words, in order.
    words: dict[str, None] = field(default_factory=dict)

    @property
    def columns(self) -> dict[str, str]:
        """Their headers in the log, by their names here."""
        short = {header: short_name(header).lower() for header in self.values}
        uses = Counter(short.values())
        return {name if uses[name] == 1 else header.lower(): header for header, name in short.items()}

    def includes(self, other: "Kind") -> bool:
        """`job_failed` includes `job_failed_again`, but not `job_not_failed`."""
        is_negated = not _NEGATIONS.isdisjoint(other.words.keys() - self.words.keys())
        return f"{other.name}_".startswith(f"{self.name}_") and not is_negated

    def takes_from(self, other: "Kind") -> bool:
        return any(fits_like(text.lower(), each.lower()) for text in other.examples for each in self.patterns)

    def add(self, template: Template, values: Values) -> None:
        self.examples.append(template.example)
        pattern = template.pattern[:_PATTERN_CHARS].rstrip("%") + "%"
        if not any(fits_like(pattern, other) for other in self.patterns):
            self.patterns = [*(other for other in self.patterns if not fits_like(other, pattern)), pattern]
        for header, cells in values.items():
            if header in self.values or len(self.values) < _MOST_COLUMNS:
                self.values.setdefault(header, Counter()).update(cells)


class Kinds:
    """From an even sample and, in a long log, from rare messages that share the question's words."""

    def __init__(self, source: TableSource, question: Question) -> None:
        assert source.templates
        self._source, self._learned = source, source.templates
        self._column = column = source.store.column(source.fields["message"].header)
        step = len(column.cells) // LEARNED_MESSAGES + 1
        self._messages = Counter(column.cells[::step])
        self._templates = self._learned.of(self._messages.elements())
        if step > 1:
            seen = question.shared(" ".join(each.text for each in self._templates))
            unseen = Question(" ".join(question.topics - seen)).pattern
            self._messages.update(islice(filter(unseen.search, column.distinct()[0].cells), LEARNED_MESSAGES))
            self._templates = self._learned.of(self._messages.elements())
        self._values = self._values_by_shape()
        self.all = self._merged(self._templates)
        self._overlapping: dict[str, list[Kind]] = {}

    def overlapping(self, kind: Kind) -> list[Kind]:
        """The others whose messages fit its patterns, as "Job 7 done, 0 failed" does "Job % failed%"."""
        if kind.name not in self._overlapping:
            others = [*self.all, *self._unsampled(kind)]
            self._overlapping[kind.name] = [
                each for each in others if kind.takes_from(each) and not each.takes_from(kind)
            ]
        return self._overlapping[kind.name]

    def _unsampled(self, kind: Kind) -> list[Kind]:
        """A rare message with a word more, such as "not", fits the patterns of a common one."""
        if len(self._column.cells) < LEARNED_MESSAGES or not kind.patterns:
            return []
        fits = re.compile("|".join(map(like_regex, kind.patterns)), re.DOTALL | re.IGNORECASE).match
        by_length = {text.count(" "): text for text in filter(fits, self._column.distinct()[0].cells)}
        known = {each.shape for each in self._templates}
        return self._merged(
            [each for each in self._learned.of(by_length.values()) if each.shape not in known]
        )

    def headers(self, is_meant: Callable[[str], bool] = bool) -> set[str]:
        """The columns that these messages fill, of those that not all messages do."""
        shapes = set(map(self._learned.shape_of, filter(is_meant, self._messages)))
        return {header for shape in shapes for header in self._values[shape]}

    def _values_by_shape(self) -> dict[Shape, Values]:
        values: defaultdict[Shape, Values] = defaultdict(lambda: defaultdict(Counter))
        for message, count in self._messages.items():
            own = values[self._learned.shape_of(message)]
            for header, cell in self._learned.parts(message).items():
                own[header][cell] += count
        store = self._source.store
        shapes = list(map(self._learned.shape_of, store.sample("message").cells))
        for header in (each.header for each in self._source.fields.values() if each.store is store):
            cells = store.sample(header).cells
            filled = [(shape, cell) for shape, cell in zip(shapes, cells, strict=True) if cell]
            # A field that most kinds have belongs to the log.
            if header != "level" and 2 * len(dict(filled)) <= len(set(shapes)):
                for shape, cell in filled:
                    values[shape][header][cell] += 1
        return values

    def _merged(self, templates: list[Template]) -> list[Kind]:
        """Templates with the same telling words are one kind, if one only adds details to the other."""
        alike: defaultdict[str, list[Kind]] = defaultdict(list)
        traces = Kind(_TRACES)
        for template in map(_as_record, filter(self._source.tells, templates)):
            keys = _words(" ".join(each for each in template.shape if each.endswith("=")))
            name = "_".join(_telling_words(template.text) or keys[:_NAME_WORDS]) or "other"
            words = dict.fromkeys(
                each for each in _words(_PART.sub(" ", template.text)) if each not in _JOINING
            )
            kind = next((each for each in alike[name] if _is_nested(set(each.words), set(words))), None)
            if not kind:
                alike[name].append(kind := Kind(name))
            kind.words |= words
            own, varying = self._values[template.shape], {*template.columns, *self._source.store.names()}
            kind.add(template, {header: cells for header, cells in own.items() if header in varying})
            if EXCEPTION_COLUMN in template.columns:
                traces.values.setdefault(EXCEPTION_COLUMN, Counter()).update(own.get(EXCEPTION_COLUMN, ()))
        kinds = [kind for group in alike.values() for kind in group]
        _shorten_names(kinds, {self._source.name.lower(), _TRACES})
        return [*kinds, traces] if traces.values else kinds


def _as_record(template: Template) -> Template:
    """One that opens with several `key=value` is told by those, whatever text follows."""
    opening = takewhile(lambda token: token.endswith("=") or not _words(token), template.shape)
    keys = [token for token in opening if token.endswith("=")]
    if len(keys) < _RECORD_KEYS:
        return template
    text = " ".join(f"{key}{{{key[:-1]}}}" for key in keys)
    return template._replace(text=text, pattern=f"%{'%'.join(keys)}%")


def _is_nested(one: set[str], other: set[str]) -> bool:
    return one <= other or other <= one


def _words(text: str) -> list[str]:
    # Cut at its apostrophe, "can't" would be "can".
    found = re.findall(r"[^\W_]{2,}", text.lower().replace("n't", "nt"))
    return [word for word in found if word.isalpha() and word != "none"]


def _telling_words(template: str) -> list[str]:
    """Words that only introduce a part, as "for user" does, stand in that part's name."""
    kept: list[str] = []
    pieces = _PART.split(template)
    parts = pieces[1::2]
    for before, text, after in zip(["", *parts], pieces[::2], [*parts, ""], strict=True):
        own = _words(text)
        if own and own[0] in before.split("_") and (len(kept) > 1 or own[0] in UNITS):
            own.pop(0)
        is_label = own and own[-1] in after.split("_") and _JOINING.issuperset(own[-2:-1])
        if is_label and len(kept) + len(own) > 2:
            own.pop()
        if own and after and own[-1] in _JOINING and len(kept) + len(own) > 1:
            own.pop()
        kept += own
    return kept


def _shorten_names(kinds: list[Kind], taken: set[str]) -> None:
    """Those that begin alike keep the words in which they differ."""
    groups: defaultdict[tuple[str, ...], list[Kind]] = defaultdict(list)
    for kind in kinds:
        groups[tuple(kind.name.split("_")[:_NAME_WORDS])].append(kind)
    for start, group in groups.items():
        shared = set.intersection(*(set(kind.words) for kind in group))
        for kind in group:
            kind.name = "_".join([*start, *[word for word in kind.words if word not in shared][:2]])
            if kind.name in taken:
                kind.name += f"_{len(taken)}"
            taken.add(kind.name)
