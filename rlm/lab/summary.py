"""The scores of an evaluation, summed up."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import median
from typing import Literal

from pydantic import BaseModel

from rlm.lab.evaluation import Score, Task
from rlm.records import Usage


class Tally(BaseModel):
    """`false_not_found` is the part of `wrong_yet_allowed` that called an existing answer absent.

    Medians are over the tasks that ended without an error.
    """

    tasks: int
    right: int
    wrong_yet_allowed: int
    declined: int
    false_not_found: int
    errors: int
    median_uncached_tokens: float | None
    median_output_tokens: float | None
    median_seconds: float | None
    input_tokens: int
    uncached_tokens: int
    output_tokens: int
    seconds: float
    cost: float | None


class Summary(BaseModel):
    version: Literal[1] = 1
    model: str
    mode: str
    overall: Tally
    by_skill: dict[str, Tally]
    by_difficulty: dict[str, Tally]


def summarize(scores: Sequence[Score]) -> Summary:
    return Summary(
        model=scores[0].model,
        mode=scores[0].mode,
        overall=_tally(scores),
        by_skill=_tally_by(scores, lambda task: task.skill),
        by_difficulty=_tally_by(scores, lambda task: task.difficulty),
    )


def _tally_by(scores: Sequence[Score], key: Callable[[Task], str]) -> dict[str, Tally]:
    groups = defaultdict(list)
    for score in scores:
        groups[key(score.task)].append(score)
    return {name: _tally(groups[name]) for name in sorted(groups)}


def _tally(scores: Sequence[Score]) -> Tally:
    outcomes = Counter(score.outcome for score in scores)
    usages = [score.usage for score in scores if score.outcome != "error"]
    uncached = [usage.input_tokens - usage.cached_tokens for usage in usages]
    output = [usage.output_tokens for usage in usages]
    return Tally(
        tasks=len(scores),
        right=outcomes["right"],
        wrong_yet_allowed=outcomes["wrong"],
        declined=outcomes["declined"],
        false_not_found=sum(score.outcome == "wrong" and score.status == "not_found" for score in scores),
        errors=outcomes["error"],
        median_uncached_tokens=_median(uncached),
        median_output_tokens=_median(output),
        median_seconds=_median([usage.seconds for usage in usages]),
        input_tokens=sum(usage.input_tokens for usage in usages),
        uncached_tokens=sum(uncached),
        output_tokens=sum(output),
        seconds=sum(score.usage.seconds for score in scores),
        cost=_total_cost(usages),
    )


def _total_cost(usages: Sequence[Usage]) -> float | None:
    costs = [usage.cost for usage in usages if usage.cost is not None]
    return sum(costs) if costs and len(costs) == len(usages) else None


def _median(values: Sequence[float]) -> float | None:
    return median(values) if values else None
