from dataclasses import replace

import pytest

from rlm.config.options import Settings
from rlm.events import Emitter
from rlm.job.job import Job
from rlm.subcalls import host_functions
from rlm_sandbox import Sandbox
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source
from tests.support.calls import caller_for


@pytest.fixture
def functions():
    """The host functions of a job, called directly."""

    def build(
        model, text="nothing", profile=None, tools=None, run_child=None, events=None, depth=0, **limits
    ):
        corpus = Corpus([Source("notes.txt", text.encode())])
        caller = caller_for(model, profile=profile, **limits)
        settings = Settings(limits=caller.budget.limits)
        events = events or Emitter()
        job = Job("?", corpus, settings, events, caller, caller, caller, Sandbox(corpus))
        job = replace(job, tools=tools or {}, depth=depth)
        return host_functions(job, run_child)

    return build
