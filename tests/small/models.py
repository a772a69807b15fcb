from typing import get_args

from rlm.small.query.answer_kinds import AnswerKind
from rlm.testing import Reply, ScriptedModel


class SmallModel(ScriptedModel):
    """Asked what kind of answer a question wants, it says `kind`. The script is for the other calls.

    It knows no other word for a column, unless `synonyms` has its odds. Of two conditions, it `wants` either.
    """

    def __init__(self, replies, kind="table"):
        super().__init__(replies, name="tiny-1b")
        self.kind, self.synonyms, self.wants = kind, {"NONE": 1.0}, "UNION"

    def complete(self, request):
        if request.choices == get_args(AnswerKind):
            return Reply(self.kind)
        if request.choices == ("INTERSECT", "UNION"):
            return Reply(self.wants)
        if "\nNeeded: " in request.messages[-1]["content"]:
            return Reply(max(self.synonyms, key=self.synonyms.get), odds=self.synonyms)
        return super().complete(request)
