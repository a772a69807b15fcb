import pytest

from rlm.models.protocol import Request
from rlm.models.remote.route import find_route
from rlm.models.remote.wire import arguments


@pytest.mark.parametrize(("dropped", "example"), [(set(), '{"answer": "red"}'), ({"response_format"}, "red")])
def test_worked_examples_have_the_form_of_the_reply(dropped, example):
    turns = [("user", "ruby"), ("assistant", "red"), ("user", "leaf")]
    request = Request([{"role": role, "content": text} for role, text in turns], choices=("red", "green"))
    sent = arguments(request, find_route("ollama_chat/tiny", None), 4096, dropped)
    assert [message["content"] for message in sent["messages"]] == ["ruby", example, "leaf"]
