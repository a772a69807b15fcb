"""Scripted runs through the whole pipeline, on a sandbox that many of them can share."""

import json

from rlm import pipeline
from rlm.config.options import Limits, Settings
from rlm.events import Emitter
from rlm.job.job import Job
from rlm.models.budget import Budget
from rlm.models.caller import Caller
from rlm.models.profiles import profile_for
from rlm.testing import ScriptedModel
from rlm_sandbox import Sandbox
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source


def fenced(cells):
    return [f"```python\n{cell}\n```" for cell in cells]


def cited(answer, *citations):
    return json.dumps({"answer": answer, "citations": [{"source": s, "quote": q} for s, q in citations]})


class Bench:
    """Some documents. `model` and `events` are those of the latest run."""

    def __init__(self, documents):
        kinds = {"csv": "csv", "md": "markdown", "jsonl": "jsonl"}
        self.corpus = Corpus(
            [
                Source(name, text.encode(), kinds.get(name.split(".")[-1], "text"))
                for name, text in documents.items()
            ]
        )
        self.sandbox = Sandbox(self.corpus)

    def ask(self, question, replies, profile="general", limits=None, schema=None, **settings):
        self.model, self.events = ScriptedModel(replies), []
        settings = Settings(limits=limits or Limits(concurrency=1), **settings)
        caller = Caller(self.model, profile_for("scripted", profile), Budget(settings.limits, None))
        events = Emitter(self.events.append)
        job = Job(question, self.corpus, settings, events, caller, caller, caller, self.sandbox, schema)
        return pipeline.answer(job)

    def run(self, question, cells, **options):
        return self.ask(question, fenced([cells] if isinstance(cells, str) else cells), **options)

    def artifacts(self, name):
        return [event.data for event in self.events if event.type == "artifact" and event.name == name]

    def prompts(self):
        return [request.messages[-1]["content"] for request in self.model.requests]
