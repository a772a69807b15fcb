"""A small document, and scripted runs over it."""

from typing import NamedTuple

import rlm
from rlm.testing import ScriptedModel

TEXT = "Seed store\nSACKS_BARLEY: 1,300\nDoor painted in June.\nSACKS_OATS: 450\nKeeper: Ines (day shift)\n"
QUESTION = "How many sacks are there in all?"
SUM = 'sum(int(h.line.split(":")[1].replace(",", "")) for h in grep("SACKS_"))'
TOTAL = 1750


def fenced(code):
    return f"```python\n{code}\n```"


ANSWER = fenced(f"FINAL({SUM})")


class Run(NamedTuple):
    result: rlm.Result
    requests: list
    events: list

    def heard(self, turn):
        """The last message of the prompt for a turn, counted from 1."""
        return self.requests[turn - 1].messages[-1]["content"]


def run(*replies, text=TEXT, question=QUESTION, **options):
    model, events = ScriptedModel(replies), []
    result = rlm.analyze(
        question, rlm.Document(text, name="store.txt"), model, on_event=events.append, **options
    )
    return Run(result, model.requests, events)
