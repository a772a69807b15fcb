"""The shipped example, and a scripted model that plays every part in it."""

import json
from pathlib import Path

from rlm.testing import Reply

EXAMPLE = Path(__file__).parents[2] / "examples" / "lab"
TASK, CORPUS = EXAMPLE / "task.yaml", EXAMPLE / "corpus"
ANSWER = "48,200 pounds"
CITATION = {"source": "invoice.md", "quote": "The final cost of the repair is 48,200 pounds."}


class ExampleModel:
    """Tells its part by the JSON that the prompt asks for."""

    def __init__(self, supports=True, name="scripted"):
        self.name, self.supports, self.prompts = name, supports, []

    def complete(self, request):
        self.prompts.append("\n".join(message["content"] for message in request.messages))
        return Reply(self.reply(self.prompts[-1]))

    def reply(self, prompt):
        verdict = "pass" if self.supports else "partial"
        replies = {
            '"verdict"': {"claims": [{"text": ANSWER, "supported": self.supports}], "verdict": verdict},
            '"assignments"': {"assignments": [{"question": "What did it cost?", "sources": ["invoice.md"]}]},
            '"citations"': {"answer": ANSWER, "citations": [CITATION]},
            '{"answer"': {"answer": ANSWER, "cards": [1]},
            '"cards"': {"cards": [{**CITATION, "claim": "The cost", "confidence": 0.9}]},
        }
        code = "```python\nFINAL(grep(r'final cost of the repair is ([^.]+)')[0].groups[0])\n```"
        return next((json.dumps(reply) for key, reply in replies.items() if key in prompt), code)
