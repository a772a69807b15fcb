from typing import get_args

from rlm.small.comparing.plan import AMONG_THEM
from rlm.small.query.answer_kinds import CALCULATIONS, AnswerKind
from rlm.testing import Reply, ScriptedModel


class SmallModel(ScriptedModel):
    """Asked what kind of answer a question wants, it says `kind`. The script is for the other calls.

    It knows no other word for a column, unless `synonyms` has its odds. Of two conditions, it `wants` either.
    It takes no question for a comparison, unless `compares` says of which kind.
    """

    def __init__(self, replies, kind="table"):
        super().__init__(replies, name="tiny-1b")
        self.kind, self.synonyms, self.wants = kind, {"NONE": 1.0}, "UNION"
        self.compares, self.direction, self.answer_is = "other", "higher", "one of them"

    def complete(self, request):
        if request.choices == get_args(AnswerKind):
            return Reply(self.kind)
        if request.choices == AMONG_THEM:
            return Reply(self.answer_is)
        if request.choices == CALCULATIONS:
            return Reply(self.compares)
        if request.messages[-1]["content"].startswith("Figure: "):
            return Reply(f"word: {self.direction}")
        if request.choices and request.messages[-1]["content"].startswith("name | "):
            return Reply(self.pick(request))
        if request.choices == ("INTERSECT", "UNION"):
            return Reply(self.wants)
        if "\nNeeded: " in request.messages[-1]["content"]:
            return Reply(max(self.synonyms, key=self.synonyms.get), odds=self.synonyms)
        return super().complete(request)

    def pick(self, request):
        """The name with the higher or the lower of the made-up figures, or else always the first."""
        rows = request.messages[-1]["content"].split("\n\n")[0].splitlines()[1:]
        figures = {name: int(figure) for name, figure in (row.split(" | ") for row in rows)}
        if self.direction == "neither":
            return request.choices[0]
        return (max if self.direction == "higher" else min)(figures, key=figures.get)
