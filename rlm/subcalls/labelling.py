"""Classify many items into given labels."""

import re
from collections.abc import Callable, Mapping, Sequence

from rlm.models.encoders import EMBEDDER, encoder
from rlm.models.protocol import Reply, Request
from rlm.prompts import render
from rlm.subcalls.asking import Asker, packs
from rlm_sandbox import Failed, HostFunctionError
from rlm_tools.text.sentences import split_sentences
from rlm_tools.text.tokens import count_tokens
from rlm_tools.text.words import content_stems

# The number, the colon and the line end of one line of a reply.
LINE_TOKENS = 6

_NUMBERED = re.compile(r"^\W*?(\d{1,6})[*`\"]*\s*[:.)=|-](.+)$", re.MULTILINE)
_ID = re.compile(r"^[^\W\d]{0,8}[-#]?\d+[:.)] (?=\S)")
# Fewer figures than this may all differ by chance, as ratings do.
_IDS_FROM = 30
_DECORATION = " \t\r\n\"'`*_.,"


def classify(
    asker: Asker,
    items: Sequence[str],
    labels: Mapping[str, str],
    question: str,
    notify: Callable[[str], object] | None = None,
) -> tuple[list[str | Failed], str | None]:
    """A label for each item and, if some were estimated, what the user should know of that.

    `labels` maps each label to its meaning, or to "". Equal items are asked about once.
    """
    if len({_bare(label) for label in labels} - {""}) < max(2, len(labels)):
        raise HostFunctionError("give at least two labels, which differ by more than case")
    # On one line each, so that no item can pose as the next.
    texts = [" ".join(item.split()) for item in items]
    is_small = asker.caller.profile.is_small
    if is_small:
        texts = _without_ids(texts)
    different = [text for text in dict.fromkeys(texts) if text]
    if is_small:
        from rlm.subcalls.odds import ESTIMATED_FROM, Labeller  # It needs numpy, which is slow to import.

        embedder = encoder(EMBEDDER, notify) if len(different) >= ESTIMATED_FROM else None
        labeller = Labeller(asker, labels, _about_one_item(question, labels))
        found, estimate = labeller.label(different, embedder)
    else:
        found, estimate = _in_batches(asker, different, labels, question), None
    return [found[text] if text else Failed("the item is empty") for text in texts], estimate


def _without_ids(texts: list[str]) -> list[str]:
    """An id before every item says nothing, and takes a small model as long to read as several words."""
    found = [_ID.match(text) for text in texts if text]
    if len(found) < _IDS_FROM or len({each[0] for each in found if each}) < len(found):
        return texts
    return [_ID.sub("", text) for text in texts]


def _about_one_item(question: str, labels: Mapping[str, str]) -> str:
    """Drop a closing question about all items, after a list of labels: it biases the model to one."""
    *before, last = [text for _, text in split_sentences([" ".join(question.split())])] or [""]
    task = " ".join(before)
    named = sum(not set(content_stems(label)).isdisjoint(content_stems(task)) for label in labels)
    return task if named > 1 and last.endswith(("?", "？", "؟")) else question


def _in_batches(
    asker: Asker, missing: list[str], labels: Mapping[str, str], question: str
) -> dict[str, str | Failed]:
    known = {_bare(label): label for label in labels}
    systems = {
        single: render("subcalls/classify", labels=labels, question=question, single=single)
        for single in (True, False)
    }

    def request(batch: list[str], again: bool) -> Request:
        user = render("subcalls/classify_items", items=batch, again=again)
        return asker.request(systems[len(batch) == 1], user, choices=tuple(labels) if len(batch) == 1 else ())

    profile = asker.caller.profile
    room = asker.room(request([], again=True))
    line = max(map(count_tokens, labels)) + LINE_TOKENS
    size = max(1, min(profile.batch_items, profile.reply_tokens // line))
    found: dict[str, str | Failed] = {}
    # What is missing is asked for again in smaller batches, and at last one by one.
    for attempt, most in enumerate([size, *sorted({max(1, size // 4), 1}, reverse=True)]):
        batches = list(packs(missing, room, most))
        replies = asker.ask([request(batch, again=attempt > 0) for batch in batches])
        missing = []
        for batch, reply in zip(batches, replies, strict=True):
            given = _labels(reply, len(batch), known) if isinstance(reply, Reply) else {}
            failure = reply if isinstance(reply, Failed) else Failed("the model gave none of the labels")
            found |= {text: given.get(number, failure) for number, text in enumerate(batch, 1)}
            # A call that failed has had its retries, but one item may have spoiled it for the others.
            if isinstance(reply, Reply) or len(batch) > 1:
                missing += [text for number, text in enumerate(batch, 1) if number not in given]
    return found


def _bare(label: str) -> str:
    return " ".join(label.strip(_DECORATION).casefold().split())


def _labels(reply: Reply, count: int, known: Mapping[str, str]) -> dict[int, str]:
    """The labels by item number, where the reply leaves no doubt."""
    text = reply.text.rpartition("\n")[0] if reply.finish_reason == "length" else reply.text
    if count == 1 and (label := known.get(_bare(text)) or known.get(_bare(text.partition(":")[2]))):
        return {1: label}
    said: dict[int, set[str]] = {}
    for number, answer in _NUMBERED.findall(text):
        said.setdefault(int(number), set()).add(_bare(answer))
    if not all(1 <= number <= count for number in said):
        # The model lost count, so its other numbers may be off too.
        return {}
    single = {number: answers.pop() for number, answers in said.items() if len(answers) == 1}
    return {number: known[answer] for number, answer in single.items() if answer in known}
