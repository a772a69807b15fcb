"""The budget, fan-out, retries and caches, with models in this process."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rlm.config.options import cache_dir
from rlm.errors import BudgetExceeded, Cancelled, RLMError, UsageError, WindowOverflow
from rlm.events import Emitter
from rlm.models import meter
from rlm.models.caller import Caller
from rlm.models.failures import FatalModelError, Transient
from rlm.models.protocol import Price, Reply
from rlm.testing import ScriptedModel
from tests.support.calls import FunctionModel, caller_for, prompt


def many(caller, count, events=None, **options):
    return caller.call_many([prompt(str(n), **options) for n in range(count)], "test", events or Emitter())


def test_a_scripted_model_repeats_its_last_reply():
    model = ScriptedModel(["a", "b"])
    assert [model.complete(prompt()).text for _ in range(3)] == ["a", "b", "b"]
    assert len(model.requests) == 3


def test_calls_run_together_up_to_the_limit_and_keep_their_order():
    barrier, active, peaks = threading.Barrier(4, timeout=10), set(), []

    def answer(text):
        active.add(text)
        peaks.append(len(active))
        barrier.wait()
        active.remove(text)
        if text == "5":
            raise RLMError("refused")
        return text

    results = many(caller_for(FunctionModel(answer), concurrency=4), 12)
    assert max(peaks) == 4 and isinstance(results.pop(5), RLMError)
    assert [reply.text for reply in results] == [str(n) for n in range(12) if n != 5]


def test_usage_is_the_sum_of_the_events():
    events = []
    caller = caller_for(ScriptedModel([Reply("a", input_tokens=7, output_tokens=2, cost=0.5), "b"]))
    many(caller, 1, Emitter(events.append))
    assert caller.budget.usage().cost == 0.5
    many(caller, 5, Emitter(events.append))
    usage = caller.budget.usage()
    assert (usage.calls, usage.cost) == (len(events), None) == (5, None)
    assert usage.input_tokens == sum(event.input_tokens for event in events) > 7


def test_sub_calls_are_shared_by_callers_and_a_batch_that_cannot_finish_is_not_begun():
    model = ScriptedModel(["ok"])
    caller = caller_for(model, max_sub_calls=5)
    many(caller, 3)
    with pytest.raises(BudgetExceeded, match="3 more needed, 2 left"):
        many(Caller(model, caller.profile, caller.budget), 3)
    assert len(model.requests) == 3
    assert caller.call(prompt(), "turn", Emitter()).text == "ok"


@pytest.mark.parametrize("limit", [{"max_tokens": 5000}, {"max_cost": 0.006}])
def test_fan_out_uses_a_cap_without_passing_it(limit):
    class Wordy:
        """Counts far more than the estimate, and always replies at full length."""

        name = "wordy"

        def price(self):
            return Price(1e-6, 2e-6)

        def complete(self, request):
            time.sleep(0.002)
            return Reply("x", input_tokens=400, output_tokens=request.max_tokens)

    caller = caller_for(Wordy(), concurrency=16, **limit)
    with ThreadPoolExecutor() as pool:
        batches = [pool.submit(many, caller, 40, max_tokens=100 + n) for n in range(3)]
    assert all(isinstance(batch.exception(), BudgetExceeded) for batch in batches)
    usage = caller.budget.usage()
    used = usage.cost / 0.006 if "max_cost" in limit else (usage.input_tokens + usage.output_tokens) / 5000
    assert 0.85 < used <= 1 + 1e-9


def test_a_small_cap_shortens_the_reply_before_it_refuses_the_call():
    model = ScriptedModel(["ok"])
    many(caller_for(model, max_tokens=100), 1, max_tokens=2000)
    assert 16 <= model.requests[0].max_tokens < 100
    with pytest.raises(BudgetExceeded, match="--max-tokens"):
        many(caller_for(model, max_tokens=10), 1)


def test_a_cost_cap_needs_a_price():
    with pytest.raises(UsageError, match="price of scripted is unknown"):
        caller_for(ScriptedModel(["ok"]), max_cost=1)


@pytest.mark.parametrize("stop", [BudgetExceeded, Cancelled])
def test_the_deadline_and_a_cancellation_do_not_wait_for_the_model(stop):
    cancel, release = threading.Event(), threading.Event()

    def hang(text):
        if stop is Cancelled:
            cancel.set()
        release.wait(30)
        return "late"

    caller = caller_for(FunctionModel(hang), cancel=cancel, deadline=0.1 if stop is BudgetExceeded else None)
    with pytest.raises(stop):
        many(caller, 50)
    assert caller.budget.usage().calls == 0 and len(caller.model.requests) <= 8
    release.set()


def test_pauses_grow_and_follow_the_server(monkeypatch):
    class Pauses(threading.Event):
        def wait(self, seconds):
            pauses.append(seconds)

    pauses = []
    monkeypatch.setattr(meter, "BACKOFF", (1, 4, 16))
    model = ScriptedModel([Transient("a"), Transient("b"), Transient("c", wait=45), "ok"])
    reply, _ = meter.Meter(model, caller_for(model).budget).send(prompt(), Pauses())
    assert reply.text == "ok" and pauses == [pytest.approx(1, rel=0.25), pytest.approx(4, rel=0.25), 45]


@pytest.mark.parametrize("error", [FatalModelError("no key"), Transient("down")])
def test_a_provider_that_cannot_work_ends_the_batch(error):
    model = ScriptedModel([error])
    with pytest.raises(FatalModelError):
        many(caller_for(model), 1000)
    assert len(model.requests) < 100


def test_an_oversized_prompt_is_refused_unsent():
    model = ScriptedModel(["ok"])
    with pytest.raises(WindowOverflow, match=r"about 40,005 tokens.*32,768-token window.*smaller parts"):
        caller_for(model, profile="general").call(prompt("word " * 40_000), "test", Emitter())
    assert not model.requests


def test_a_low_count_that_is_no_window_size_is_only_noted_once():
    events = []
    caller = caller_for(ScriptedModel([Reply("ok", input_tokens=100)]))
    for _ in range(2):
        assert caller.call(prompt("word " * 3000), "test", Emitter(events.append)).text == "ok"
    assert [event.type for event in events] == ["model_call", "notice", "model_call"]


def test_finished_calls_are_not_paid_again_after_a_batch_broke_off():
    model = ScriptedModel(["a", "b", FatalModelError("down"), "c"])
    caller = caller_for(model, concurrency=1)
    with pytest.raises(FatalModelError):
        many(caller, 4)
    assert [reply.text for reply in many(caller, 4)] == ["a", "b", "c", "c"]
    assert len(model.requests) == 5


def test_turns_and_samples_are_always_sent():
    caller = caller_for(ScriptedModel(list("abcd")), concurrency=1)
    assert [caller.call(prompt(), "turn", Emitter()).text for _ in range(2)] == ["a", "b"]
    samples = caller.call_many([prompt(temperature=0.7)] * 2, "sample", Emitter())
    assert [reply.text for reply in samples] == ["c", "d"]


@pytest.mark.parametrize(("others", "kept"), [(("b",), "a"), (("",), "again")])
def test_runners_up_are_kept_on_disk_unless_one_was_cut_off(others, kept):
    many(caller_for(FunctionModel(lambda text: Reply("a", others=others)), cache=True), 1)
    [reply] = many(caller_for(FunctionModel(lambda text: Reply("again", others=others)), cache=True), 1)
    assert (reply.text, reply.others) == (kept, others)


def test_the_disk_cache_resumes_a_run_and_is_opt_in():
    many(caller_for(FunctionModel(str)), 3)
    assert not list(cache_dir().iterdir())
    many(caller_for(FunctionModel(str), cache=True), 3)
    next(cache_dir().glob("replies-v1/*/*")).write_text('{"text": "cut o')
    events = []
    resumed = caller_for(FunctionModel(str), cache=True, max_sub_calls=3)
    assert [reply.text for reply in many(resumed, 5, Emitter(events.append))] == list("01234")
    assert resumed.budget.usage().calls == 3 and sum(event.replayed for event in events) == 2
    other = caller_for(FunctionModel(lambda text: "other", name="other"), cache=True)
    assert many(other, 1)[0].text == "other"
