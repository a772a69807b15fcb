"""Everyday jobs, each with sound answers and with answers that invent one thing."""

import tomllib
from pathlib import Path

import pytest

from tests.review.runs import Bench

JOBS = tomllib.loads(Path(__file__).with_name("jobs.toml").read_text(encoding="utf-8"))["job"]


@pytest.fixture(scope="module", params=JOBS, ids=lambda job: job["name"])
def job(request):
    """The job, and a function that gives the result of one answer to it."""
    job, bench = request.param, Bench({request.param["name"]: request.param["text"]})
    with bench.sandbox:
        yield job, lambda said: bench.run(job["question"], ["print(context)", f"FINAL({said!r})"])


def test_a_sound_answer_stands_at_once_with_evidence(job):
    job, answer = job
    for said in job["sound"]:
        result = answer(said)
        assert (result.reasons, result.warnings, result.value, result.usage.calls) == ([], [], said, 2)
        assert result.evidence, said


def test_an_invented_thing_is_named(job):
    job, answer = job
    for said, invented in job["invented"]:
        result = answer(said)
        assert invented in " ".join(result.warnings + result.reasons), said
