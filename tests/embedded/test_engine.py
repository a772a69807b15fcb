"""Real llama.cpp on random weights: plumbing, not accuracy."""

import math
from http.client import HTTPConnection

import numpy as np
import pytest
from tokenizers import Tokenizer

from rlm.config.options import cache_dir
from rlm.errors import RLMError, WindowOverflow
from rlm.models.embedded.choices import odds, openings
from rlm.models.embedded.convert import interleave_rotary
from rlm.models.embedded.engine import Engine
from rlm.models.protocol import Request

FIXED = {"role": "system", "content": "the red boat " * 30}


def asking(text, **options):
    return Request([FIXED, {"role": "user", "content": text}], fixed_messages=1, **options)


@pytest.fixture
def engine(gguf_file):
    return Engine(gguf_file, 512)


def test_token_ids_are_those_of_the_checkpoint(engine, checkpoint):
    text = "the red boat:  x = f(a).b\n    it's 1234 grün"
    expected = Tokenizer.from_file(str(checkpoint / "tokenizer.json")).encode(text).ids
    assert engine._server.call("/tokenize", {"content": text})["tokens"] == expected


def test_rotary_halves_are_interleaved_within_each_head():
    rows = np.arange(8, dtype=np.float32)[:, None]
    assert interleave_rotary(rows, heads=2).ravel().tolist() == [0, 2, 1, 3, 4, 6, 5, 7]


def test_the_reply_is_one_of_the_choices(engine):
    choices = ('say "red" \\ twice', "green boat, and more", "grün\nblau")
    reply = engine.complete(asking("which?", choices=choices))
    assert reply.text in choices
    assert sum(reply.odds.values()) == pytest.approx(1)


def test_a_cut_reply_says_so(engine):
    assert engine.complete(asking("go", max_tokens=2, grammar='root ::= "1234567"')).finish_reason == "length"


def test_the_fixed_prefix_is_read_once_across_engines(engine, gguf_file):
    cold = engine.complete(asking("secret", max_tokens=1))
    warm = Engine(gguf_file, 512).complete(asking("other", max_tokens=1))
    assert cold.cached_tokens == 0
    assert warm.cached_tokens > 90


def test_a_damaged_state_is_made_again(engine, gguf_file):
    first = engine.complete(asking("a", max_tokens=3))
    [state] = (cache_dir() / "states").iterdir()
    state.write_bytes(state.read_bytes()[:500])
    again = Engine(gguf_file, 512).complete(asking("a", max_tokens=3))
    assert (again.text, again.cached_tokens) == (first.text, 0)


def test_a_prompt_beyond_the_window_is_refused(engine):
    with pytest.raises(WindowOverflow):
        engine.complete(asking("9" * 600))


def test_its_port_needs_the_key(engine):
    connection = HTTPConnection(engine._server._llama.listening_address.removeprefix("http://"))
    connection.request("POST", "/v1/chat/completions", "{}")
    assert connection.getresponse().status == 401
    connection.close()


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "m.gguf").write_text("<html>")
    with pytest.raises(RLMError, match="not a GGUF file"):
        Engine(tmp_path / "m.gguf", 512)


def test_only_the_words_that_tell_choices_apart_are_written():
    assert list(openings(["a b c", "a b", "a d e", "f g"])) == ["a b c", "a b", "a d", "f"]


def test_odds_follow_the_branches():
    def step(*tokens):
        entries = [{"id": at, "token": text, "logprob": math.log(p)} for at, (text, p) in enumerate(tokens)]
        return entries[0] | {"top_logprobs": entries}

    steps = [step(("a", 0.3), ("z", 0.5), ("c", 0.1)), step(("", 0.6), ("b", 0.3))]
    assert odds(["a", "ab", "c"], steps) == pytest.approx({"a": 0.5, "ab": 0.25, "c": 0.25})
