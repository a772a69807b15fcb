from rlm.testing import Reply, ScriptedModel


class SmallModel(ScriptedModel):
    """Asked how its reply would begin, it says `opening`. The script is for the other calls."""

    def __init__(self, replies, opening="It"):
        super().__init__(replies, name="tiny-1b")
        self.opening = opening

    def complete(self, request):
        if request.choices == ("Yes", "It"):
            return Reply(self.opening)
        return super().complete(request)
