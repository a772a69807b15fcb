"""Questions that sort lines by their meaning into kinds that the question lists."""

import re

from rlm.english import wording
from rlm.english.question import Question
from rlm.repl.guided.chooser import Chooser
from rlm.repl.guided.program import Plan, literal
from rlm_tools.corpus import Corpus

_SORTING = re.compile(
    r"(?i)(?P<rule>\b(?:sort|classify|label|categori[sz]e|decide)\b[^:.?]*?)"
    r"(?::| as | into | whether (?:it is|they are) )"
    r"(?P<kinds>[^.?:]+)[.?]\s+(?P<asked>.+)"
)
_TRIAL_ITEMS = 16
_STEADY_SHARE = 0.9


def sorting_plan(question: Question, corpus: Corpus, chooser: Chooser) -> Plan | None:
    """None unless the question lists kinds. All lines are labelled only if the model is steady on a few."""
    if not (parts := _SORTING.search(question.original)):
        return None
    listed = re.sub(r"\s*\([^)]*\)", "", parts["kinds"])
    names = re.split(
        r",\s*(?:or |and )?" if ", or " in listed or ", and " in listed else r",\s*| or | and ", listed
    )
    labels = [re.sub(r"^(?:an?|some|the) ", "", name.strip()) for name in names]
    if len(set(labels)) < 2:
        return None
    asked = Question(parts["asked"])
    if asked.counts:
        result = f"found.count({literal(chooser.term(asked.core, labels).choice)})"
    elif said := wording.stems(asked.core) & (wording.HIGH | wording.LOW):
        result = f"{'max' if said & wording.HIGH else 'min'}(labels, key=found.count)"
    else:
        return None
    items = [line for _, line in corpus.sample(_TRIAL_ITEMS) if line.strip()]
    first, second = (chooser.labels(items, order, parts["rule"]) for order in (labels, labels[::-1]))
    steady = sum(one == other for one, other in zip(first, second, strict=True))
    if steady < _STEADY_SHARE * len(items):
        reason = f"With the kinds listed backwards, the model kept only {steady} of {len(items)} labels"
        return Plan(doubts=(f"{reason}: this needs a larger model.",), is_hopeless=True)
    return Plan(
        f"labels = {literal(labels)}\n"
        f'found = classify(grep(r"\\S"), labels, {literal(parts["rule"])})\n'
        f"FINAL({result})"
    )
