"""The kinds of message in a log: which columns each has, and which bear on a question."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from rlm.small.matching import Match, Question, stems
from rlm.small.query.tables.sources import Field, TableSource
from rlm_tools.tables.messages import LEARNED_MESSAGES, Template, sample_step

# Of a longer template, only the columns and the question's words are shown from here on.
_HEAD_CHARS = 70
_SPARE_CHARS = 20
_WORD_CHARS = 40
_LINE_CHARS = 240
_COLUMN = re.compile(r"\{[\w.-]+\}")
_WITHIN_WORD = 0.4
_FURTHER_WORDS = 8
# Kinds that begin with this many equal words are variants of one.
_VARIANT_WORDS = 4
_TRIED_ROWS = 6
_KINDS_WITH_FIELDS = 200


class MessageKind(NamedTuple):
    """`fields` are the columns that it has and other kinds lack. `origin` is its component and level."""

    text: str
    entries: int
    fields: list[Field]
    origin: str


def find_kinds(source: TableSource, question: Question) -> list[MessageKind]:
    """Commonest first. Fields that a structured log keeps beside a message are written behind it."""
    if not source.templates:
        return []
    store, kinds = source.store, []
    few = source.templates.of(store.sample("message").cells) if store.is_sampled else []
    rows_in_sample = {each.shape: each.rows for each in few}
    for at, template in enumerate(filter(source.is_informative, _templates(source, question))):
        others = source.occasional_fields if at < _KINDS_WITH_FIELDS else []
        kinds.append(_kind_of(template, source, others, rows_in_sample.get(template.shape, [])))
    return kinds


def _kind_of(
    template: Template, source: TableSource, others: Sequence[Field], rows_in_sample: Sequence[int]
) -> MessageKind:
    """`others` are the log's fields that may stand beside the message."""
    store = source.store

    def cells(field: Field) -> set[str]:
        # A long log's columns of text are read anyway, to find the question's words. The others are not.
        if store.is_sampled and field.type != "text":
            column, rows = store.sample(field.header), rows_in_sample
        else:
            column, rows = store.column(field.header), template.rows
        return {column.cells[row] for row in rows[:: len(rows) // _TRIED_ROWS + 1]} - {""}

    beside = [each for each in others if f"{each.header}=" not in template.text and cells(each)]
    text = " ".join([template.text, *(f"{{{field.name}}}" for field in beside)])
    parts = [field for field in source.fields.values() if field.header in template.columns]
    parts.sort(key=lambda field: template.columns.index(field.header))
    for field in parts:
        if not field.header.isidentifier():
            text = text.replace(f"{{{field.header}}}", f"{{{field.name}}}")
    origin = " ".join(cell for field in source.origin_fields for cell in cells(field))
    return MessageKind(text, template.entries, [*parts, *beside], origin)


def _templates(source: TableSource, question: Question) -> list[Template]:
    """From an even sample and, in a long log, from rare messages that share the question's words."""
    assert source.templates
    column = source.fields["message"].column
    sampled = source.sampled_rows
    step = sample_step(len(column.cells))
    found = [
        each._replace(entries=each.entries * step, rows=[sampled[row] for row in each.rows])
        for each in source.sampled_templates
    ]
    if step > 1:
        texts = {each.text for each in found}
        unseen = Question(" ".join(question.topics - question.shared(" ".join(texts)))).pattern
        different, codes = column.distinct()
        fitting = (code for code, text in enumerate(different.cells) if unseen.search(text))
        rare = list(islice(fitting, LEARNED_MESSAGES))
        for each in source.templates.of([different.cells[code] for code in rare])[-_KINDS_WITH_FIELDS:]:
            if each.text not in texts:
                found.append(each._replace(rows=[codes.index(rare[each.rows[0]])]))
    return sorted(found, key=lambda each: -each.entries)


def is_meant(match: Match, kinds: Sequence[MessageKind], question: Question) -> bool:
    """Whether a match in a log is no accident. Among paths and ids, nearly any word is in some cell."""
    if match.field in match.source.idle_fields:
        return False
    if match.is_whole:
        # A key with one value only is a part of its message's wording.
        pair = f"{match.field.header}={match.text}"
        return len(match.field.sample) > 1 or not any(pair in kind.text for kind in kinds)
    word = re.compile(rf"(?<![^\W_]){re.escape(match.text)}(?![^\W_])", re.IGNORECASE)
    if not word.search(question.text) or not word.search(match.values[0]):
        return False
    topic = question.stems[match.span.start]
    return len(match.span) > 1 or not any(topic in stems(kind.text) for kind in kinds)


def ranked_kinds(
    kinds: Sequence[MessageKind], question: Question, matches: Sequence[Match]
) -> list[MessageKind]:
    """Those with the question's rarest words first. A variant that has no further word of it comes last."""
    topics = [_topics_in(kind, question, matches) for kind in kinds]
    uses = Counter(topic for each in topics for topic in each)
    scores = [
        sum(weight * math.log(1 + len(kinds) / uses[topic]) for topic, weight in sorted(each.items()))
        for each in topics
    ]
    first, last = [], []
    covered: dict[str, set[str]] = {}
    for at in sorted(range(len(kinds)), key=lambda at: -scores[at]):
        start = " ".join(kinds[at].text.split()[:_VARIANT_WORDS])
        if start in covered and topics[at].keys() <= covered[start]:
            last.append(kinds[at])
        else:
            first.append(kinds[at])
            covered.setdefault(start, set()).update(topics[at])
    return first + last


def _topics_in(kind: MessageKind, question: Question, matches: Sequence[Match]) -> dict[str, float]:
    """The question's topics in the kind, with weights. One inside a longer word counts less."""
    text = f"{kind.text} {kind.origin}"
    whole = {
        *stems(text),
        *(question.stems[each.span.start] for each in matches if each.field in kind.fields),
    }
    return dict.fromkeys(question.shared(text), _WITHIN_WORD) | dict.fromkeys(whole & question.topics, 1.0)


def kind_line(kind: MessageKind, question: Question) -> str:
    words = [_cut(word) for word in kind.text.split()]
    end = next((at for at in range(len(words)) if len(" ".join(words[:at])) >= _HEAD_CHARS), len(words))
    head, rest = words[:end], words[end:]
    asked = question.shared(" ".join(rest)) - question.shared(" ".join(head))
    kept = [word.rstrip(",;") for word in rest if _COLUMN.search(word) or question.shared(word) & asked]
    if len(kept) < len(rest) and len(" ".join(rest)) > _SPARE_CHARS:
        rest = ["...", *kept[:_FURTHER_WORDS]]
    return f"{kind.entries} {' '.join(head + rest)}"[:_LINE_CHARS]


def _cut(word: str) -> str:
    """A long path or class name, shortened to its last part."""
    if len(word) <= _WORD_CHARS or _COLUMN.search(word):
        return word
    return "..." + re.split(r"[./]", word.rstrip("./"))[-1][-_WORD_CHARS:]
