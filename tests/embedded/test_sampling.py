"""Samples share the work of earlier replies, and are still those that llama.cpp would draw."""

from collections import Counter
from dataclasses import replace

import pytest

from rlm.errors import WindowOverflow
from rlm.models.embedded.engine import Engine
from rlm.models.embedded.sampling import DrawnToken, Sample, runners_up, write
from rlm.models.protocol import Request

END = DrawnToken(0, b"", 1.0)
MESSAGES = [{"role": "system", "content": "the red boat"}, {"role": "user", "content": "which?"}]


def written(options_after, count, known=None, temperature=1.0, max_tokens=9):
    samples, computed = [Sample(seed, {END.id}) for seed in range(count)], []

    def compute(start):
        computed.append(start)
        return options_after(start)

    write(samples, known or {}, compute, temperature, max_tokens)
    return samples, computed


def two_letters(start):
    return [DrawnToken(1, b"a", 0.5), DrawnToken(2, b"b", 0.5)] if len(start) < 2 else [END]


def test_a_start_is_computed_once_however_many_samples_share_it():
    samples, computed = written(two_letters, 40)
    assert {each.text for each in samples} == {b"aa", b"ab", b"ba", b"bb"}
    assert len(computed) == len(set(computed)) == 7


def test_what_is_known_is_not_computed_and_changes_no_sample():
    known = {start: two_letters(start) for start in [(), (1,), (1, 1)]}
    samples, computed = written(two_letters, 40, known.copy())
    assert not known.keys() & set(computed)
    assert [each.text for each in samples] == [each.text for each in written(two_letters, 40)[0]]


def test_a_special_token_that_is_no_end_is_passed_over():
    reply = [DrawnToken(7, b"", 1.0), DrawnToken(1, b"a", 1.0), END]
    [sample], _ = written(lambda start: [reply[len(start)]], 1)
    assert (sample.text, sample.has_ended) == (b"a", True)


@pytest.mark.parametrize(("temperature", "share"), [(1.0, 0.75), (0.5, 0.9)])
def test_tokens_are_drawn_by_their_odds_and_unlikely_ones_never(temperature, share):
    options = [DrawnToken(1, b"a", 0.72), DrawnToken(2, b"b", 0.24), DrawnToken(3, b"c", 0.03)]
    samples, _ = written(lambda start: options, 600, temperature=temperature, max_tokens=1)
    counts = Counter(each.text for each in samples)
    assert counts.keys() == {b"a", b"b"}
    assert counts[b"a"] / 600 == pytest.approx(share, abs=0.04)


@pytest.fixture
def engine(gguf_file):
    return Engine(gguf_file, 512)


def sampled(engine, messages=MESSAGES, max_tokens=6):
    return engine.complete(Request(messages, max_tokens, temperature=0.8, think=False, samples=4))


def test_of_the_special_tokens_only_those_that_end_a_reply_count(engine):
    def id_of(text):
        return engine._server.call("/tokenize", {"content": text})["tokens"][0]

    assert id_of("<|im_end|>") in engine._server.end_ids
    assert id_of("<|im_start|>") not in engine._server.end_ids


def test_the_first_sample_is_the_one_that_llama_cpp_draws(engine):
    own = engine.complete(Request(MESSAGES, 6, temperature=0.8, think=False))
    reply = sampled(engine)
    assert own.text
    assert (reply.text, reply.input_tokens) == (own.text, own.input_tokens)
    assert (reply.finish_reason, reply.others) == ("length", ("", "", ""))


def test_the_first_reply_spares_the_samples_work(engine, monkeypatch):
    routes, http = [], engine._server.call
    monkeypatch.setattr(engine._server, "call", lambda route, body: routes.append(route) or http(route, body))
    sampled(engine, max_tokens=1)
    routes.clear()
    alone = sampled(engine)
    steps_alone = routes.count("/completion")
    engine.complete(Request(MESSAGES, 6, think=False, with_probability=True))
    routes.clear()
    assert sampled(engine).text == alone.text
    assert routes.count("/completion") < steps_alone


def test_a_reply_to_another_prompt_is_not_used(engine):
    alone = sampled(engine)
    engine.complete(Request([{"role": "user", "content": "green"}], 6, think=False, with_probability=True))
    assert sampled(engine).text == alone.text


def test_samples_end_with_the_window_and_a_longer_prompt_is_refused(engine):
    assert sampled(engine, [{"role": "user", "content": "9" * 480}], 100).finish_reason == "length"
    with pytest.raises(WindowOverflow):
        sampled(engine, [{"role": "user", "content": "9" * 600}])


def test_a_runner_up_leaves_the_likeliest_reply_where_its_odds_are_high_enough():
    a, b, c = (lambda odds, at=at: DrawnToken(at, b"_abc"[at : at + 1], odds) for at in (1, 2, 3))
    # The second b would do by itself, but not after a start that has only 0.6.
    known = {(): [a(0.6), b(0.3), c(0.05)], (1,): [a(0.85), b(0.15)], (1, 1): [END]}
    [other] = runners_up(known, {END.id})
    write([other], known, lambda start: [c(0.6), a(0.4)] if len(start) < 2 else [END], 0, 9)
    assert other.finished_text == "bc"


def test_runners_up_come_only_with_a_reply_that_is_likely_enough(engine, monkeypatch):
    monkeypatch.setattr("rlm.models.embedded.sampling.RUNNER_UP", 1e-9)
    request = Request(MESSAGES, 1, think=False, with_probability=True)
    plain = engine.complete(replace(request, runners_up_from=0.999))
    assert (plain.others, plain.output_tokens) == ((), 1)
    followed = engine.complete(replace(request, runners_up_from=0))
    assert followed.text == plain.text
    assert followed.others
    assert followed.output_tokens == request.max_tokens
