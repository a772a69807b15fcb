import asyncio
import json
import threading

import psutil
import pytest
from pydantic import BaseModel, TypeAdapter, field_validator

import rlm
from rlm.events import Event
from rlm.testing import ScriptedModel
from tests.support.scripts import ANSWER, QUESTION, SUM, TEXT, TOTAL, fenced, run

DOCUMENT = rlm.Document(TEXT, name="store.txt")


class Stock(BaseModel):
    sacks: int

    @field_validator("sacks")
    @classmethod
    def plausible(cls, sacks):
        if sacks < 10:
            raise ValueError("that counts lines")
        return sacks


def children():
    return {child.pid for child in psutil.Process().children(recursive=True)}


def test_a_schema_mismatch_goes_back_to_the_model():
    lines = fenced('FINAL({"sacks": len(grep("SACKS_"))})')
    done = run(ANSWER, lines, fenced(f'FINAL({{"sacks": {SUM}}})'), schema=Stock)
    assert Stock.model_validate(done.result.value).sacks == TOTAL
    assert '"sacks"' in done.heard(1)
    assert "not of type 'object'" in done.heard(2)
    assert "that counts lines" in done.heard(3)


def test_a_value_that_never_fits_the_schema_is_only_a_draft():
    result = run(ANSWER, schema={"type": "string"}).result
    assert (result.value, result.draft) == (None, str(TOTAL))


@pytest.mark.parametrize("schema", [{"type": "whole"}, int, {"$ref": "other.json"}])
def test_a_bad_schema_is_refused(schema):
    with pytest.raises(rlm.RLMError, match=r"(?i)schema"):
        run(ANSWER, schema=schema)


def test_a_users_tool_is_described_and_runs_in_the_host():
    asked = []

    def kilos_of(sacks: int) -> int:
        """The weight of so many sacks."""
        asked.append(sacks)
        return sacks * 25

    done = run(fenced(f"FINAL(kilos_of({SUM}))"), tools=[kilos_of])
    assert (done.result.value, asked) == (TOTAL * 25, [TOTAL])
    assert "kilos_of(sacks: int) -> int: The weight" in done.requests[0].messages[0]["content"]


def grep(pattern: str) -> str:
    return pattern


@pytest.mark.parametrize(
    "options",
    [
        {"question": " "},
        {"tools": [lambda: 1]},
        {"tools": [grep]},
        {"mode": "fast"},
        {"verfy": True},
        {"limits": 3},
    ],
    ids=lambda options: next(iter(options)),
)
def test_bad_arguments_raise_our_error(options):
    with pytest.raises(rlm.RLMError):
        run(ANSWER, **options)


def test_a_session_keeps_variables_and_tells_the_model_what_came_before():
    before = children()
    model = ScriptedModel([fenced(f"sacks = {SUM}\nFINAL(sacks)"), fenced("FINAL(sacks * 2)")])
    with rlm.Session(DOCUMENT, model) as session:
        first, second = session.ask(QUESTION), session.ask("And twice that?")
    assert (first.value, second.value, second.usage.calls) == (TOTAL, 2 * TOTAL, 1)
    assert f"Q: {QUESTION}\nA: {TOTAL}" in model.requests[1].messages[1]["content"]
    assert "still set: sacks." in model.requests[1].messages[1]["content"]
    assert run(fenced(second.code), question="And twice that?").result.value == 2 * TOTAL
    assert children() <= before
    with pytest.raises(rlm.RLMError, match="closed"):
        session.ask(QUESTION)


def test_a_follow_up_cannot_claim_absence_on_an_earlier_questions_search():
    with rlm.Session(DOCUMENT, ScriptedModel([ANSWER, "FINAL(None)"])) as session:
        session.ask(QUESTION)
        assert session.ask("Who is the keeper?").status == "stuck"


def test_analyze_async_answers():
    assert asyncio.run(rlm.analyze_async(QUESTION, DOCUMENT, model=ScriptedModel([ANSWER]))).value == TOTAL


def test_cancelling_analyze_async_stops_the_cell_and_its_worker():
    before, running, events = children(), threading.Event(), []

    def began() -> None:
        running.set()

    async def cancel_it():
        model = ScriptedModel([fenced("began()\nwhile True: pass")])
        options = {"tools": [began], "limits": rlm.Limits(timeout=600), "on_event": events.append}
        task = asyncio.create_task(rlm.analyze_async(QUESTION, DOCUMENT, model, **options))
        await asyncio.to_thread(running.wait, 30)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel_it())
    assert "cancelled" in events[-1].error
    assert children() <= before


def test_the_trace_is_the_event_stream_and_is_written_on_failure_too(tmp_path):
    trace, events = tmp_path / "new" / "trace.jsonl", []
    model = ScriptedModel([fenced("print(len(context))"), rlm.RLMError("server down")])
    with pytest.raises(rlm.RLMError, match="server down"):
        rlm.analyze(QUESTION, DOCUMENT, model, on_event=events.append, trace=trace)
    assert [TypeAdapter(Event).validate_json(line) for line in trace.read_text().splitlines()] == events
    assert (events[0].type, events[-1].error) == ("run_started", "server down")


def test_a_trace_replaces_a_trace_but_no_other_file(tmp_path):
    trace = tmp_path / "trace.jsonl"
    for _ in range(2):
        run(ANSWER, trace=trace, api_base="http://user:secret@server.invalid")
    assert json.loads(trace.read_text().splitlines()[-1])["result"]["value"] == TOTAL
    assert "secret" not in trace.read_text()
    trace.write_text('{"id": 1, "name": "data"}')
    with pytest.raises(rlm.RLMError, match="not a trace"):
        run(ANSWER, trace=trace)
    assert "data" in trace.read_text()


@pytest.mark.parametrize("limits", [{"max_turns": 0}, {"timeout": "soon"}, {"turns": 3}])
def test_a_bad_limit_is_an_error_of_ours_in_one_line(limits):
    with pytest.raises(rlm.RLMError, match=rf"\ABad value .* for {next(iter(limits))}: .*\Z"):
        rlm.Limits(**limits)


def test_limits_of_another_type_are_refused():
    with pytest.raises(rlm.RLMError, match=r"give an rlm\.Limits"):
        run(ANSWER, limits={"max_turns": 3})


def test_a_schema_without_end_is_refused():
    with pytest.raises(rlm.RLMError, match="refers to itself"):
        run(ANSWER, schema={"$ref": "#"})


def test_a_schema_that_checks_nothing_gets_a_note():
    [note] = run(ANSWER, schema={"sacks": "number"}).result.notes
    assert "checks nothing" in note
    assert run(ANSWER, schema={"type": "number"}).result.notes == []
