"""Servers as they really answer: their error bodies, their reports of themselves and what lies between."""

import json
import os
from pathlib import Path

import pytest

import rlm
from benchmarks.mock_provider import Answer, Fault
from rlm.errors import RLMError, UsageError, WindowOverflow
from rlm.events import Emitter, Notice
from rlm.models.abilities import fit_profile
from rlm.models.failures import FatalModelError
from rlm.models.resolve import resolve_model
from tests.front import support
from tests.support.calls import caller_for, prompt
from tests.support.scripts import ANSWER, QUESTION, TEXT, TOTAL

OLLAMA = "ollama_chat/mine"
YES_NO = prompt(choices=("yes", "no"))


def listing(**entry):
    return {"object": "list", "data": [{"id": "mine", "object": "model", **entry}]}


VLLM = {"/v1/models": listing(owned_by="vllm", max_model_len=12000)}
LLAMA_CPP = {
    "/v1/models": listing(id="weights.gguf", owned_by="llamacpp", meta={"n_ctx_train": 131072}),
    "/props": {"default_generation_settings": {"n_ctx": 6144}},
}
LM_STUDIO = {
    "/v1/models": listing(owned_by="organization_owner"),
    "/api/v0/models": listing(state="loaded", max_context_length=32768, loaded_context_length=4096),
}
OLLAMA_SERVER = {
    "/v1/models": listing(owned_by="library"),
    "/api/version": {"version": "0.24.0"},
    "/api/show": {
        "capabilities": ["completion", "thinking"],
        "model_info": {"general.architecture": "gptoss", "gptoss.context_length": 30000},
    },
}


def call(model, url, request=None, **options):
    return caller_for(model, url, **options).call(request or prompt(), "test", Emitter())


def fault(status, body):
    return Fault(status, raw=json.dumps(body))


def ask(model, server, **options):
    return rlm.analyze(QUESTION, rlm.Document(TEXT), model, server.url + "/v1", **options)


@pytest.mark.parametrize("model", ["mine", OLLAMA, "anthropic/claude-mock"])
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_a_call_to_this_machine_passes_no_proxy(model, variable, serve, monkeypatch):
    proxy, server = serve(["from the proxy"]), serve(["direct"])
    monkeypatch.setenv(variable, proxy.url)
    monkeypatch.setenv("NO_PROXY", "intranet.test")
    assert call(model, server.url).text == "direct" and not proxy.requests
    assert "intranet.test" in os.environ["NO_PROXY"]


def test_a_call_to_another_machine_still_goes_through_the_proxy(serve, monkeypatch):
    proxy = serve(["from the proxy"])
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert call("mine", "http://models.test/v1").text == "from the proxy"


@pytest.mark.parametrize("name", ["openai/gpt-oss-20b", "deepseek/deepseek-r1", "meta/llama-3.3-70b"])
def test_a_name_can_be_sent_whole_with_no_key_and_a_404_says_how(name, serve, monkeypatch):
    for provider in ("OPENAI", "DEEPSEEK", "META"):
        monkeypatch.setenv(f"{provider}_API_KEY", "sk-secret-123")
    missing = fault(404, {"error": {"message": "The model does not exist.", "type": "NotFoundError"}})
    server = serve(lambda sent: "ok" if sent.body["model"] == name else missing)
    assert call(f"server/{name}", server.url).text == "ok"
    assert "sk-secret" not in str(server.requests[0].headers)
    with pytest.raises(FatalModelError, match=f"--model server/{name} "):
        call(name, server.url)


@pytest.mark.parametrize("model", ["mine", OLLAMA, "anthropic/claude-mock"])
@pytest.mark.parametrize("status", [400, 401, 404, 500, 0])
def test_a_password_in_the_address_is_in_no_error(model, status, serve):
    server = serve(lambda sent: Fault(status, f"No: ann:open sesame, {sent.headers['authorization']}"))
    with pytest.raises(RLMError) as raised:
        call(model, server.url.replace("//", "//ann:open%20sesame@"))
    assert "sesame" not in str(raised.value) and "YW5u" not in str(raised.value)
    assert ("check the password" in str(raised.value)) == (status == 401)


def test_a_password_that_would_be_read_as_a_host_is_refused_unshown():
    with pytest.raises(UsageError, match="%2F") as raised:
        caller_for("mine", "http://ann:12/sesame@models.test/v1")
    assert "sesame" not in str(raised.value)


def test_an_error_that_is_plain_text_is_shown_and_understood(serve):
    overflow = "The number of tokens to keep from the initial prompt is greater than the context length"
    with pytest.raises(WindowOverflow, match="tokens to keep"):
        call("mine", serve([fault(400, {"error": overflow})]).url)
    with pytest.raises(RLMError, match="No models loaded"):
        call("mine", serve([fault(400, {"error": "No models loaded"})]).url)


def test_lm_studios_error_for_a_wrong_path_comes_with_status_200(serve):
    server = serve([fault(200, {"error": "Unexpected endpoint or method. (POST /chat/completions)"})])
    with pytest.raises(FatalModelError, match=r"Unexpected endpoint.*ends in /v1"):
        call("mine", server.url)
    assert len(server.requests) == 1


def test_a_gateways_error_with_status_200_is_read_by_its_code(serve):
    busy = fault(200, {"error": {"code": 429, "message": "Rate limit exceeded"}})
    assert call("mine", serve([busy, "ok"]).url).text == "ok"
    with pytest.raises(FatalModelError, match=r"out of credit \(Add more\)"):
        call("mine", serve([fault(200, {"error": {"code": 402, "message": "Add more"}})]).url)


def test_openai_out_of_credit_is_not_a_rate_limit(serve):
    message = "You exceeded your current quota, please check your plan and billing details."
    error = {"message": message, "type": "insufficient_quota", "param": None, "code": "insufficient_quota"}
    server = serve([fault(429, {"error": error})])
    with pytest.raises(FatalModelError, match="out of credit"):
        call("openai/gpt-4o-mini", server.url)
    assert len(server.requests) == 1


def test_gemini_gives_its_retry_delay_in_the_body(serve, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-test-key")
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "90s"}]
    error = {"code": 429, "message": "Quota exceeded", "status": "RESOURCE_EXHAUSTED", "details": details}
    server = serve([fault(429, {"error": error})])
    with pytest.raises(RLMError, match="pause of 90 s"):
        call("gemini/gemini-2.5-flash", server.url)
    assert len(server.requests) == 1


@pytest.mark.parametrize("model", ["mine", OLLAMA])
def test_code_that_ollama_could_not_parse_as_a_tool_call_is_the_reply(model, serve):
    code = "n = len(grep('SACKS'))\nFINAL(n)"
    server = serve([Fault(500, f"error parsing tool call: raw='{code}', err=invalid character 'n'")])
    assert ask(model, server).value == 2 and len(server.requests) == 1


@pytest.mark.parametrize("model", ["mine", "deepseek/deepseek-chat"])
@pytest.mark.parametrize("reason", ["abort", "insufficient_system_resource"])
def test_a_reply_that_the_server_broke_off_is_asked_for_again(model, reason, serve):
    assert call(model, serve([Answer("FINAL(12", reason), "FINAL(1234)"]).url).text == "FINAL(1234)"


def test_replies_that_are_all_reasoning_name_the_limit(serve):
    result = ask("mine", serve([Answer(None, "length", reasoning="Let me see")]))
    assert result.status == "stuck"
    assert "2,048 tokens while it was still reasoning: raise `reply_tokens`" in " ".join(result.reasons)


@pytest.mark.parametrize("reply", [Answer(None, "length", reasoning="Hm"), Answer("<think>Hm", "length")])
def test_a_small_model_that_reasons_unasked_is_pointed_out_once(reply, serve):
    events = []
    assert ask("mine", serve([reply]), profile="small", on_event=events.append).answer is None
    [notice] = [event.text for event in events if isinstance(event, Notice)]
    assert "tokens of a reply to reason" in notice and "--profile reasoning" in notice


@pytest.mark.parametrize(
    ("name", "is_small"),
    [
        ("deepseek-r1:1.5b", False),
        ("Qwen3-4B-Thinking-2507", False),
        ("qwen3:4b", False),
        ("qwen3:4b-instruct", True),
        ("qwen3:1.7b", True),
    ],
)
def test_a_small_model_that_cannot_skip_its_reasoning_has_room_for_it(name, is_small):
    profile = resolve_model(f"ollama_chat/{name}", None, None, print)[1]
    assert (profile.is_small, profile.reply_tokens > 8000) == (is_small, not is_small)


@pytest.mark.parametrize("model", ["mine", OLLAMA])
def test_a_reply_that_drips_is_given_up(model, serve):
    server = serve([Answer("", drip=0.05), "in time"])
    assert call(model, server.url, model_timeout=1).text == "in time"


@pytest.mark.parametrize(
    ("model", "reports", "window", "reply_tokens"),
    [
        ("mine", VLLM, 12000, 2048),
        ("mine", LLAMA_CPP, 6144, 2048),
        ("mine", LM_STUDIO, 4096, 1365),
        (OLLAMA, OLLAMA_SERVER, 30000, 8192),
        ("mine", {"/v1/models": {"data": [{"id": "mine", "max_model_len": "many"}, 7]}}, 32768, 2048),
        ("openai/gpt-4", {}, 8192, 2048),
        ("anthropic/claude-haiku-4-5", {}, 200000, 8192),
        ("deepseek/deepseek-v3.2", {}, 163840, 8192),
    ],
)
def test_windows_and_abilities_come_from_the_server_or_the_list(model, reports, window, reply_tokens, serve):
    model, profile = resolve_model(model, serve([], reports).url + "/v1", None, print)
    profile = fit_profile(profile, model.abilities())
    assert (profile.window, profile.reply_tokens) == (window, reply_tokens)


def test_a_run_follows_the_report_unless_a_profile_was_chosen(serve):
    server = serve([ANSWER], LM_STUDIO)
    assert ask("mine", server).value == ask("mine", server, profile="general").value == TOTAL
    assert [sent.body["max_tokens"] for sent in server.requests] == [1365, 2048]


def test_a_run_that_followed_a_report_can_be_replayed(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("store.txt").write_text(TEXT)
    url = serve([ANSWER], LM_STUDIO).url + "/v1"
    rlm.analyze(QUESTION, "store.txt", "mine", url, trace="t.jsonl")
    replayed = support.rlm("trace", "t.jsonl", "--replay", "--corpus", "store.txt")
    assert replayed.exit_code == 0, replayed.output


@pytest.mark.parametrize(
    "name",
    ["gemini-2.5-pro", "gemini-3-pro", "magistral:24b", "phi4-reasoning:14b", "kimi-k2-thinking", "qwen3:8b"],
)
def test_thinking_models_that_no_list_knows_have_room_to_think(name):
    assert resolve_model(f"ollama_chat/{name}", None, None, print)[1].reply_tokens == 8192


@pytest.mark.parametrize(("name", "temperature"), [("qwen3:8b", 0.6), ("qwen3-coder:30b", 0)])
def test_a_model_whose_card_forbids_it_is_never_run_greedily(name, temperature, serve):
    server = serve(["ok"])
    call(name, server.url)
    assert server.requests[0].body["temperature"] == temperature


def test_ollamas_v1_is_said_to_ignore_the_window(serve):
    events = []
    ask("mine", serve([ANSWER], OLLAMA_SERVER), on_event=events.append)
    [notice] = [event.text for event in events if isinstance(event, Notice)]
    assert "ignores the window" in notice and "ollama_chat/mine" in notice


@pytest.mark.parametrize("reports", [VLLM, LM_STUDIO, OLLAMA_SERVER])
def test_a_server_that_is_known_to_ignore_grammars_gets_a_schema_at_once(reports, serve):
    server = serve(['{"answer": "no"}'], reports)
    assert call("mine", server.url + "/v1", YES_NO).text == "no"
    assert ["response_format" in sent.body for sent in server.requests] == [True]


@pytest.mark.parametrize(
    ("model", "reports"),
    [(OLLAMA, OLLAMA_SERVER), *(("mine", each) for each in (OLLAMA_SERVER, LLAMA_CPP, VLLM, LM_STUDIO, {}))],
)
def test_a_small_model_answers_through_each_kind_of_server(model, reports, serve):
    server = serve(["SELECT SUM(sacks) FROM store"], reports)
    store = rlm.Document("grain,sacks\nbarley,1300\noats,450\n", name="store.csv")
    result = rlm.analyze(QUESTION, store, model, server.url + "/v1", profile="small")
    assert (result.value, [each.line for each in result.evidence]) == (TOTAL, [2, 3])


@pytest.mark.parametrize(
    ("model", "reports", "switch"),
    [
        (OLLAMA, OLLAMA_SERVER, {"think": False}),
        ("mine", OLLAMA_SERVER, {"reasoning_effort": "none"}),
        ("mine", LLAMA_CPP, {"chat_template_kwargs": {"enable_thinking": False}}),
        ("mine", VLLM, {"chat_template_kwargs": {"enable_thinking": False}}),
    ],
)
def test_thinking_is_turned_off_in_each_servers_own_way(model, reports, switch, serve):
    server = serve(["ok"], reports)
    for think in (False, True):
        call(model, server.url + "/v1", prompt(think=think))
    assert [switch.items() <= sent.body.items() for sent in server.requests] == [True, False]


def test_odds_come_from_log_probabilities_under_a_grammar(serve):
    tokens = [("not", {"not": 0.6, "now": 0.2, "The": 0.2}), (" yet", {" yet": 0.4, " at": 0.4})]
    server = serve([Answer("not yet", tokens=tokens)], LLAMA_CPP)
    reply = call("mine", server.url + "/v1", prompt(choices=("now", "not yet", "not at all")))
    assert reply.odds == pytest.approx({"now": 0.25, "not yet": 0.375, "not at all": 0.375})
    assert server.requests[0].body["logprobs"] is True


@pytest.mark.parametrize(("model", "reports"), [(OLLAMA, OLLAMA_SERVER), ("mine", LLAMA_CPP)])
def test_a_server_tells_how_sure_a_reply_is_when_asked(model, reports, serve):
    server = serve([Answer("SELECT 1", tokens=[("SELECT", {"SELECT": 0.5}), (" 1", {" 1": 0.8})])], reports)
    reply = call(model, server.url + "/v1", prompt(with_probability=True))
    assert reply.probability == pytest.approx(0.4)
    assert server.requests[0].body["logprobs"] is True


def test_a_server_whose_odds_may_follow_the_temperature_is_not_asked_for_them(serve):
    server = serve(["SELECT 1"])
    assert call("mine", server.url + "/v1", prompt(with_probability=True)).probability is None
    assert "logprobs" not in server.requests[0].body


def test_odds_come_from_log_probabilities_inside_a_schema(serve):
    tokens = [
        ('{"answer":', {'{"answer":': 0.1}),
        (' "', {' "': 1}),
        ("no", {"no": 0.6, "yes": 0.2}),
        ('"}', {'"}': 1}),
    ]
    server = serve([Answer('{"answer": "no"}', tokens=tokens), '{"answer": "no"}'])
    assert call(OLLAMA, server.url, YES_NO).odds == pytest.approx({"no": 0.75, "yes": 0.25})
    assert call(OLLAMA, server.url, YES_NO).odds == {}
