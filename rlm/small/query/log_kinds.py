"""A log's kinds of message, each as a table with the columns that it fills."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from sqlglot import exp

from rlm.small.matching import Question
from rlm.small.query.sources import TableSource
from rlm.small.query.texts import fits_like
from rlm_tools.logs.parts import Shape
from rlm_tools.tables.messages import EXCEPTION_COLUMN, LEARNED_MESSAGES, Template
from rlm_tools.text.words import STOP_WORDS

_TRACES = "stack_trace"
_NAME_WORDS = 7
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

    @property
    def columns(self) -> dict[str, str]:
        """Their headers in the log, by their names here."""
        short = {header: short_name(header).lower() for header in self.values}
        uses = Counter(short.values())
        return {name if uses[name] == 1 else header.lower(): header for header, name in short.items()}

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
        column = source.store.column(source.fields["message"].header)
        step = len(column.cells) // LEARNED_MESSAGES + 1
        self._messages = Counter(column.cells[::step])
        self._templates = self._learned.of(self._messages.elements())
        if step > 1:
            seen = question.shared(" ".join(each.text for each in self._templates))
            unseen = Question(" ".join(question.topics - seen)).pattern
            self._messages.update(islice(filter(unseen.search, column.distinct()[0].cells), LEARNED_MESSAGES))
            self._templates = self._learned.of(self._messages.elements())
        self._values = self._values_by_shape()
        self.all = self._merged()

    def condition(self, kind: Kind, table: str | None) -> exp.Condition:
        """`job_failed` takes in `job_failed_again`, but not "Job 7 finished, 0 failed"."""
        if not kind.patterns:
            return exp.column(EXCEPTION_COLUMN, table).is_(exp.null()).not_()
        others = [each for each in self.all if not f"{each.name}_".startswith(f"{kind.name}_")]
        strays = [each for each in others if kind.takes_from(each) and not each.takes_from(kind)]
        message = exp.column("message", table)
        return exp.and_(
            exp.or_(*map(message.like, kind.patterns)),
            *(message.like(pattern).not_() for each in strays for pattern in each.patterns),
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

    def _merged(self) -> list[Kind]:
        """Templates that tell the same, in other details, are one kind."""
        kinds: dict[str, Kind] = {}
        for template in filter(self._source.tells, self._templates):
            own, name = self._values[template.shape], _table_name(template)
            if name == self._source.name.lower():
                name += "_message"
            varying = {*template.columns, *self._source.store.names()}
            values = {header: cells for header, cells in own.items() if header in varying}
            kinds.setdefault(name, Kind(name)).add(template, values)
            if EXCEPTION_COLUMN in template.columns:
                traces = kinds.setdefault(_TRACES, Kind(_TRACES))
                traces.values.setdefault(EXCEPTION_COLUMN, Counter()).update(own[EXCEPTION_COLUMN])
        return list(kinds.values())


def _table_name(template: Template) -> str:
    """Its fixed words. Those that only introduce a part, as "for user" does, stand in that part's name."""
    kept: list[str] = []
    pieces = _PART.split(template.text)
    parts = pieces[1::2]
    for before, text, after in zip(["", *parts], pieces[::2], [*parts, ""], strict=True):
        # Cut at its apostrophe, "can't" would be "can".
        own = re.findall(r"\w\w+", text.lower().replace("n't", "nt"))
        own = [word for word in own if word.isalpha() and word != "none"]
        if own and own[0] in before.split("_"):
            own.pop(0)
        is_label = own and own[-1] in after.split("_") and STOP_WORDS.issuperset(own[-2:-1])
        if is_label and len(kept) + len(own) > 2:
            own.pop()
        if own and after and own[-1] in STOP_WORDS and len(kept) + len(own) > 1:
            own.pop()
        kept += own
    return "_".join(kept[:_NAME_WORDS]) or "other"
