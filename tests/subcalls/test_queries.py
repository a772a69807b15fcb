from datetime import date

import pytest

from rlm.errors import BudgetExceeded, RLMError, UsageError
from rlm.events import Emitter
from rlm.models.failures import FatalModelError
from rlm.subcalls import subcall_docs
from rlm.testing import Reply, ScriptedModel
from rlm_sandbox import Failed, HostFunctionError
from tests.support.calls import FunctionModel


@pytest.mark.parametrize(
    "replies",
    [["yes"], ["<think>no</think>\nyes"], ["no?</think> yes"], ["", "yes"], ["<think>never ends", "yes"]],
)
def test_thinking_is_removed_and_an_empty_reply_is_asked_again(functions, replies):
    assert functions(ScriptedModel(replies))["llm_query"]("Is it?") == "yes"


def test_a_tag_that_the_prompt_asks_for_is_no_thinking(functions):
    query = functions(ScriptedModel(["[THINK]hm[/THINK]<analysis>fine</analysis>"]))["llm_query"]
    assert query("Reply in <analysis> tags.") == "<analysis>fine</analysis>"


def test_failures_are_marked_in_their_slots_and_reported(functions):
    events = []
    model = ScriptedModel(["a", RLMError("refused"), Reply("1, 2,", "length"), ""])
    batch = functions(model, concurrency=1, events=Emitter(events.append))["batch_llm_query"]
    first, *failed = batch(["1", "2", "3", "4", "word " * 40_000])
    assert first == "a"
    for slot, reason in zip(failed, ["refused", "cut off", "empty", "32,768-token window"], strict=True):
        assert isinstance(slot, Failed) and reason in slot.reason
    assert "4 of 5 results failed" in events[-1].text


def test_what_dooms_the_run_is_no_error_in_the_cell(functions):
    with pytest.raises(FatalModelError):
        functions(ScriptedModel([FatalModelError("no key")]))["llm_query"]("a")
    with pytest.raises(BudgetExceeded):
        functions(ScriptedModel(["ok"]), max_sub_calls=0)["llm_query"]("a")


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("llm_query", [" "], "empty"),
        ("llm_query", ["a", "b"], r"llm_query\(prompt\)"),
        ("batch_llm_query", ["one prompt"], "prompts: Input should be a valid list"),
        ("classify", [["a"], ["Yes", "yes"]], "two labels"),
        ("classify", [["a"]], "labels: Missing"),
        ("extract", ["a", {"n": "colour"}], "fields: Input should be 'text'"),
        ("read_answer", ["Who?", []], "no passages"),
    ],
)
def test_a_wrong_argument_is_explained_and_costs_nothing(functions, name, arguments, message):
    model = ScriptedModel(["ok"])
    with pytest.raises(HostFunctionError, match=message):
        functions(model)[name](*arguments)
    assert not model.requests


def test_children_stop_at_the_depth_limit(functions):
    def rlm_query(**options):
        built = functions(FunctionModel(str), run_child=lambda question, text, events: text, **options)
        return built["rlm_query"]("What?", ["a", "b"])

    assert rlm_query() == rlm_query(depth=1, max_depth=2) == "a\nb"
    with pytest.raises(HostFunctionError, match="--max-depth"):
        rlm_query(depth=1)


def test_a_users_tool_gets_typed_arguments_and_its_faults_stay_in_the_cell(functions):
    def new_year(day: date) -> date:
        return date(day.year + 1, 1, 1)

    async def inverse(x: float) -> float:
        return 1 / x

    tools = functions(FunctionModel(str), tools={"new_year": new_year, "inverse": inverse})
    assert (tools["new_year"]("2020-05-17"), tools["inverse"](x=4)) == ("2021-01-01", 0.25)
    with pytest.raises(HostFunctionError, match="day: Input should be a valid date"):
        tools["new_year"]("soon")
    with pytest.raises(HostFunctionError, match="inverse raised ZeroDivisionError"):
        tools["inverse"](0)


def test_a_tool_with_an_unknown_type_is_a_usage_error(functions):
    def tool(x: "Missing"): ...  # noqa: F821

    with pytest.raises(UsageError, match="annotations of tool"):
        functions(FunctionModel(str), tools={"tool": tool})


def test_every_function_is_documented_from_its_signature(functions):
    docs = {doc.name: doc for doc in subcall_docs()}
    assert docs.keys() == functions(FunctionModel(str)).keys() - {"_search_by_meaning"}
    assert docs["llm_query"].signature == "(prompt: str)" and all(doc.doc for doc in docs.values())
