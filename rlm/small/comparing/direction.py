"""Whether a question speaks of the higher or the lower figure.

That depends on the figure too: the older of two has the higher age, and the lower year of birth.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

from rlm.prompts import render
from rlm.small.trials import Trials
from rlm_tools.text.words import words

Direction = Literal["higher", "lower", "neither"]

_LEAST_ODDS = 0.6
_UNCLEAR = "It is not clear whether the higher or the lower figure is meant."


def direction_of_amount(trials: Trials, measure: str) -> Direction:
    """It is "neither" for a gap or a change. Raises ValueError if the model does not say."""
    case = render("small/comparison_direction_case", figure=measure, question=trials.job.question)
    said = words(trials.ask("comparison_direction", case))[-1:]
    directions: tuple[Direction, ...] = get_args(Direction)
    for direction in directions:
        if direction in said:
            return direction
    raise ValueError(_UNCLEAR)


def direction_of_choice(trials: Trials, measure: str, names: Sequence[str]) -> Direction:
    """The model answers from made-up figures that rise, and from ones that fall.

    Raises ValueError unless it picks the same end both times. Asked outright, it is often wrong.
    """
    rising = [2 + 3 * place for place in range(len(names))]
    picks = [_pick(trials, measure, names, figures) for figures in (rising, rising[::-1])]
    if picks == [names[-1], names[0]]:
        return "higher"
    if picks == [names[0], names[-1]]:
        return "lower"
    raise ValueError(_UNCLEAR)


def _pick(trials: Trials, measure: str, names: Sequence[str], figures: Sequence[int]) -> str | None:
    rows = [f"{name} | {figure}" for name, figure in zip(names, figures, strict=True)]
    request = trials.reading_request("rows", ["\n".join([f"name | {measure}", *rows])])
    odds = trials.odds("comparison_direction", replace(request, choices=tuple(names)))
    return next((name for name in names if odds.get(name, 0) >= _LEAST_ODDS), None)
