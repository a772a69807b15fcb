"""Real litellm against loopback servers in three wire formats."""

import json

import pytest

from benchmarks.mock_provider import Answer, Fault, closed_url
from rlm.errors import RLMError, UsageError, WindowOverflow
from rlm.events import Emitter
from rlm.models.failures import FatalModelError
from rlm.models.protocol import Request
from rlm.models.remote.route import load_litellm
from tests.support.calls import caller_for, prompt

OPENAI, ANTHROPIC, OLLAMA = "openai/llama-3-mock", "anthropic/claude-mock", "ollama_chat/llama3-mock:8b"
every_format = pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, OLLAMA])


def call(model, server, request=None, **limits):
    return caller_for(model, server.url, **limits).call(request or prompt(), "test", Emitter())


def conversation(*turns, **options):
    return Request([{"role": role, "content": text} for role, text in turns], **options)


@every_format
def test_a_reply_arrives_with_its_counts_and_nothing_is_printed(model, serve, capfd):
    server = serve([Fault(500), Answer("Hi", input_tokens=11, output_tokens=3)])
    reply = call(model, server)
    assert (reply.text, reply.finish_reason, reply.input_tokens, reply.output_tokens) == ("Hi", "stop", 11, 3)
    assert capfd.readouterr() == ("", "")


@every_format
def test_cut_empty_and_reasoning_only_replies_keep_their_meaning(model, serve):
    server = serve([Answer("x = [1,", finish="length"), Answer(None), Answer(None, reasoning="FINAL(7)")])
    assert call(model, server).finish_reason == "length"
    assert [call(model, server).text for _ in range(2)] == ["", ""]


@every_format
@pytest.mark.parametrize("fault", [Fault(429), Fault(503), Fault(0), Fault(200, raw="<html>")], ids=str)
def test_passing_faults_are_retried_by_one_layer(model, fault, serve):
    server = serve([fault])
    with pytest.raises(RLMError, match="Gave up after 4 tries"):
        call(model, server)
    assert len(server.requests) == 4


@pytest.mark.parametrize("model", [OPENAI, "a-local-model", "deepseek/deepseek-chat"])
def test_content_that_is_a_list_of_parts_is_read_without_its_thinking(model, serve):
    parts = [
        {"type": "thinking", "thinking": "FINAL(7)"},
        *({"type": "text", "text": t} for t in ("x =", " 1")),
    ]
    server = serve([Answer(parts, finish="length", input_tokens=11, output_tokens=3)])
    reply = call(model, server)
    assert (reply.text, reply.finish_reason) == ("x = 1", "length")
    assert (reply.input_tokens, reply.output_tokens, len(server.requests)) == (11, 3, 1)


@every_format
def test_a_timeout_is_retried(model, serve):
    server = serve([Answer("late", delay=30), "in time"])
    assert call(model, server, model_timeout=0.5).text == "in time"


@every_format
def test_a_long_retry_after_is_reported_instead_of_waited_for(model, serve):
    server = serve([Fault(429, headers={"Retry-After": "3600"})])
    with pytest.raises(RLMError, match="3,600 s"):
        call(model, server)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("model", "fault", "advice"),
    [
        (OPENAI, Fault(401), "set OPENAI_API_KEY"),
        (ANTHROPIC, Fault(401), "set ANTHROPIC_API_KEY"),
        ("deepseek/deepseek-chat", Fault(401), "set DEEPSEEK_API_KEY"),
        ("local", Fault(401), "openai/local and set OPENAI_API_KEY"),
        (OLLAMA, Fault(404, "model 'llama3-mock:8b' not found"), "ollama pull llama3-mock:8b"),
        (OPENAI, Fault(404), "check --model"),
        (ANTHROPIC, Fault(400, "Your credit balance is too low"), "out of credit"),
    ],
)
def test_hopeless_errors_say_what_to_do_and_are_not_retried(model, fault, advice, serve):
    server = serve([fault])
    with pytest.raises(FatalModelError, match=advice) as raised:
        call(model, server)
    assert len(server.requests) == 1
    assert f"({fault.message})" in str(raised.value) and "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("model", "advice"),
    [(OPENAI, "start the server"), (ANTHROPIC, "start the server"), (OLLAMA, "ollama serve")],
)
def test_a_server_that_is_down(model, advice):
    with pytest.raises(FatalModelError, match=advice):
        caller_for(model, closed_url()).call(prompt(), "test", Emitter())


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (OPENAI, Fault(400, "This model's maximum context length is 8192 tokens")),
        (OPENAI, Fault(400, "the request exceeds the available context size")),
        (ANTHROPIC, Fault(400, "prompt is too long: 210000 tokens > 200000 maximum")),
        (OLLAMA, Fault(400, "the input length exceeds the context length")),
    ],
)
def test_a_window_overflow_is_named_and_not_retried(model, fault, serve):
    server = serve([fault])
    with pytest.raises(WindowOverflow):
        call(model, server, prompt(choices=("a", "b")))
    assert len(server.requests) == 1


@every_format
def test_a_silently_cut_prompt_is_detected(model, serve):
    with pytest.raises(WindowOverflow, match="read 2,048 tokens"):
        call(model, serve([Answer("a guess", input_tokens=2048)]), prompt("some words here " * 3000))


@pytest.mark.parametrize("model", [OLLAMA, "ollama/llama3-mock:8b"])
def test_ollama_is_told_the_window_and_not_to_cut(model, serve):
    server = serve(["ok"])
    caller = caller_for(model, server.url + "/v1/", profile="qwen")
    assert caller.call(prompt(max_tokens=50), "test", Emitter()).cost == 0
    [sent] = server.requests
    assert sent.path == "/api/chat" and sent.body["truncate"] is False
    assert sent.body["options"] == {"num_ctx": caller.profile.window, "num_predict": 50, "temperature": 0}


@pytest.mark.parametrize(
    ("model", "name", "key"),
    [
        ("mine", "mine", "none"),
        ("Org/Mine-7B", "Org/Mine-7B", "none"),
        ("openai/mine", "mine", "sk-secret-123"),
    ],
)
def test_only_a_named_provider_gets_its_key(model, name, key, serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-123")
    server = serve(["ok"])
    caller_for(model, server.url + "/v1/chat/completions").call(prompt(), "test", Emitter())
    [sent] = server.requests
    assert (sent.path, sent.body["model"]) == ("/v1/chat/completions", name)
    assert sent.headers["authorization"] == f"Bearer {key}"


def test_a_key_that_the_server_echoes_is_hidden(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "plain-secret-123")
    with pytest.raises(FatalModelError) as raised:
        call(OPENAI, serve([Fault(401, "Wrong key: plain-secret-123")]))
    assert "plain-secret" not in str(raised.value)


def test_an_address_without_a_scheme_is_a_usage_error(serve):
    with pytest.raises(UsageError, match="http://"):
        caller_for(OPENAI, serve(["ok"]).url.removeprefix("http://"))


@pytest.mark.parametrize(
    ("model", "parameter", "message"),
    [
        (OPENAI, "temperature", "Unsupported value: 'temperature' does not support 0.0 with this model"),
        (ANTHROPIC, "temperature", "`temperature` is deprecated for this model"),
        (OPENAI, "max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead"),
        (OPENAI, "response_format", "Bad request"),
        (OLLAMA, "format", "invalid JSON schema in format"),
    ],
)
def test_a_rejected_parameter_is_dropped_for_good(model, parameter, message, serve):
    server = serve(lambda sent: Fault(400, message) if parameter in sent.body else "kept")
    caller = caller_for(model, server.url)
    request = prompt(schema={"type": "object"} if "format" in parameter else None)
    assert [caller.call(request, "test", Emitter()).text for _ in range(2)] == ["kept", "kept"]
    assert [parameter in sent.body for sent in server.requests] == [True, False, False]


def test_a_rejected_system_role_is_folded_into_the_first_message(serve):
    server = serve([Fault(400, "System role not supported"), "ok"])
    call(OPENAI, server, conversation(("system", "Rules"), ("user", "Question")))
    assert server.requests[1].body["messages"] == [{"role": "user", "content": "Rules\n\nQuestion"}]


@every_format
def test_roles_alternate_and_no_message_is_empty(model, serve):
    server = serve(["ok"])
    turns = [
        ("user", "a"),
        ("assistant", " "),
        ("user", "b"),
        ("assistant", "c"),
        ("system", "d"),
        ("user", "e"),
    ]
    call(model, server, conversation(*turns))
    assert [message["role"] for message in server.requests[0].body["messages"]] == [
        "user",
        "assistant",
        "user",
    ]
    assert server.requests[0].texts == ["a\n\nb", "c", "d\n\ne"]


def test_anthropic_is_asked_to_cache_only_what_will_be_sent_again(serve):
    server = serve([Answer("ok", input_tokens=40, cached_tokens=30)])
    turns = [("system", "Rules"), ("user", "Question"), ("assistant", "Code"), ("user", "Output")]
    for count in (2, 4):
        reply = call(ANTHROPIC, server, conversation(*turns[:count], fixed_messages=1))
    assert [json.dumps(sent.body).count("ephemeral") for sent in server.requests] == [1, 2]
    assert (reply.input_tokens, reply.cached_tokens) == (40, 30)


def test_a_llama_cpp_server_gets_a_grammar(serve):
    server = serve(['say "é"'])
    assert call("mine", server, prompt(choices=("no", 'say "é"'))).text == 'say "é"'
    call("mine", server, prompt(grammar="root ::= [0-9]+"))
    assert [sent.body["grammar"] for sent in server.requests] == [
        r'root ::= "no" | "say \"é\""',
        "root ::= [0-9]+",
    ]
    assert not any("response_format" in sent.body for sent in server.requests)


@pytest.mark.parametrize(
    "first",
    [Fault(400, "Unrecognized request argument: grammar"), "I would say yes", Answer("Well,", "length")],
)
def test_a_server_that_rejects_or_ignores_grammars_gets_a_schema(first, serve):
    server = serve([first, '{"answer": "yes"}'])
    caller = caller_for("mine", server.url)
    replies = [caller.call(prompt(choices=("yes", "no")), "test", Emitter()) for _ in range(2)]
    last = server.requests[-1].body
    assert [reply.text for reply in replies] == ["yes", "yes"]
    assert ["grammar" in sent.body for sent in server.requests] == [True, False, False]
    assert last["response_format"]["json_schema"]["schema"]["properties"]["answer"]["enum"] == ["yes", "no"]


@pytest.mark.parametrize("model", [ANTHROPIC, OLLAMA])
def test_other_providers_get_choices_as_a_schema(model, serve):
    server = serve(['{"answer": "no"}'])
    assert call(model, server, prompt(choices=("yes", "no"))).text == "no"
    assert '"enum": ["yes", "no"]' in json.dumps(server.requests[0].body)


def test_cost_follows_the_price_list_and_is_unknown_off_it(serve):
    server = serve([Answer("ok", input_tokens=100, output_tokens=10)])
    listed = load_litellm().model_cost["gpt-4o-mini"]
    expected = 100 * listed["input_cost_per_token"] + 10 * listed["output_cost_per_token"]
    assert call("openai/gpt-4o-mini", server, max_cost=1).cost == pytest.approx(expected)
    assert call(OPENAI, server).cost is None
    with pytest.raises(UsageError, match="price"):
        caller_for(OPENAI, server.url, max_cost=1)


def test_a_call_of_a_tool_that_was_not_offered_arrives_as_text(serve):
    function = {"name": "python", "arguments": '{"code": "print(1)"}'}
    message = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    server = serve([Fault(200, raw=json.dumps({"choices": [{"message": message}]}))])
    assert call(OPENAI, server).text == function["arguments"]


def test_half_a_character_does_not_stop_a_prompt(serve):
    server = serve(["ok"])
    call(OPENAI, server, conversation(("user", "caf\udce9?")))
    assert server.requests[0].texts == ["caf??"]
