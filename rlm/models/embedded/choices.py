"""The shortest texts that tell choices apart, and the model's odds for each."""

import math
import re
from collections.abc import Sequence
from typing import Any


def openings(choices: Sequence[str]) -> dict[str, str]:
    """Each choice, keyed by its shortest unique run of leading words. The model need write only those."""
    shortest = {}
    for choice in choices:
        others = [other for other in choices if other != choice]
        starts = (choice[: gap.start()] for gap in re.finditer(r"(?<=\S) ", choice))
        unique = (start for start in starts if not any(other.startswith(start) for other in others))
        shortest[next(unique, choice)] = choice
    return shortest


def odds(texts: Sequence[str], steps: Sequence[dict[str, Any]]) -> dict[str, float]:
    """Each text's probability, from the written tokens. The texts on a branch not taken share it evenly."""
    shares = dict.fromkeys(texts, 0.0)
    written, mass = "", 1.0
    for step in steps:
        live = [text for text in texts if text.startswith(written)]
        if len(live) < 2:
            break
        branches = _branches(live, written, step)
        taken, total = _reached(live, written, step["token"]), sum(branches.values())
        if not taken or not total:
            break
        for reached, weight in branches.items():
            if reached != taken:
                for text in reached:
                    shares[text] += mass * weight / total / len(reached)
        mass *= branches[taken] / total
        written += step["token"]
    written = "".join(step["token"] for step in steps)
    if written in shares:
        shares[written] += mass
    return shares


def _branches(live: list[str], written: str, step: dict[str, Any]) -> dict[tuple[str, ...], float]:
    """The probability of the step's possible tokens, summed by the texts that each would lead to."""
    branches: dict[tuple[str, ...], float] = {}
    tokens = {entry["id"]: entry for entry in (*step["top_logprobs"], step)}
    for entry in tokens.values():
        if reached := _reached(live, written, entry["token"]):
            branches[reached] = branches.get(reached, 0.0) + math.exp(entry["logprob"])
    return branches


def _reached(live: list[str], written: str, token: str) -> tuple[str, ...]:
    # The token that ends a reply has no text.
    return tuple(text for text in live if (text.startswith(written + token) if token else text == written))
