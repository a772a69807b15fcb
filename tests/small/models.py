from rlm.testing import Reply, ScriptedModel


class SmallModel(ScriptedModel):
    """Asked how its reply would begin, it says `opening`. The script is for the other calls.

    It knows no other word for a column, unless `synonyms` has its odds.
    """

    def __init__(self, replies, opening="It"):
        super().__init__(replies, name="tiny-1b")
        self.opening, self.synonyms = opening, {"NONE": 1.0}

    def complete(self, request):
        if request.choices == ("Yes", "It"):
            return Reply(self.opening)
        if "\nNeeded: " in request.messages[-1]["content"]:
            return Reply(max(self.synonyms, key=self.synonyms.get), odds=self.synonyms)
        return super().complete(request)
