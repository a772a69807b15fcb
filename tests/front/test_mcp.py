import asyncio
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from rlm.config.options import Settings
from rlm.mcp_server import calls
from rlm.mcp_server.handles import Handles
from rlm.mcp_server.server import build_server
from rlm.models.failures import FatalModelError
from rlm.models.protocol import Reply
from rlm.testing import ScriptedModel
from tests.front.support import rlm, sandbox_workers, wait_until
from tests.small.models import SmallModel
from tests.support.calls import FunctionModel
from tests.support.scripts import ANSWER, QUESTION, SUM, TEXT, TOTAL, fenced

pytestmark = pytest.mark.anyio
ASK = {"query": QUESTION, "filePath": "store.txt"}
ENDLESS = "while True: pass"


@pytest.fixture
def connect():
    Path("root").mkdir()
    Path("root/store.txt").write_text(TEXT)
    handles = Handles()

    def client(*replies, model=None, **limits):
        vars(handles).update(limits)
        server = build_server(Path("root"), Settings(), handles, model or ScriptedModel(replies or [ANSWER]))
        return Client(server, mode="legacy")

    yield client
    handles.close_all()


def text_of(reply):
    return reply.content[0].text


async def load(client, path="store.txt"):
    return (await client.call_tool("load_files", {"paths": [path]})).structured_content["handle"]


async def run(client, handle, code, **more):
    return await client.call_tool("run_code", {"handle": handle, "code": code, **more})


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


async def test_an_answer_comes_with_evidence_and_progress(connect):
    steps = []

    async def note(progress, total, message):
        steps.append((progress, message))

    async with connect() as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        reply = await client.call_tool("analyze_document", ASK, progress_callback=note)
    schema = tools["analyze_document"].input_schema
    assert list(schema["properties"]) == ["query", "filePath", "maxTurns", "timeoutMs"]
    assert schema["required"] == ["query", "filePath"]
    assert text_of(reply).startswith(f"{TOTAL}\n") and "store.txt:4: SACKS_OATS: 450" in text_of(reply)
    assert reply.structured_content["value"] == TOTAL and len(reply.structured_content["evidence"]) == 2
    assert steps[0] == (1, "turn 1") and len(steps) > 1


async def test_a_warning_is_in_the_text_and_the_structured_content(connect):
    async with connect(fenced('FINAL(len(grep("SACKS")) * 6371)')) as client:
        reply = await client.call_tool("analyze_document", ASK)
    [warning] = reply.structured_content["warnings"]
    assert "6371" in warning and f"Warning: {warning}" in text_of(reply)


async def test_the_readings_of_a_held_back_answer_are_in_the_text(connect):
    Path("root/store.csv").write_text("grain,sacks\nbarley,1300\noats,450\n")
    queries = [f"SELECT {how}(sacks) FROM store" for how in ("SUM", "MAX", "SUM", "MAX", "SUM")]
    async with connect(model=SmallModel(queries)) as client:
        reply = await client.call_tool("analyze_document", ASK | {"filePath": "store.csv"})
    assert reply.structured_content["answer"] is None
    assert f"1. 1750 ({queries[0]})\n2. 1300 ({queries[1]})" in text_of(reply)


async def test_the_limits_of_a_call_hold(connect):
    model = ScriptedModel([fenced(ENDLESS), fenced("print(1)"), ANSWER])
    async with connect(model=model) as client:
        reply = await client.call_tool("analyze_document", ASK | {"maxTurns": 2, "timeoutMs": 100})
    assert reply.structured_content["status"] == "max_turns" and "No answer" in text_of(reply)
    assert "0.1 s" in model.requests[1].messages[-1]["content"]


async def test_failures_are_tool_errors(connect):
    async with connect(FatalModelError("The server is down.")) as client:
        for change, words in [
            ({}, "The server is down."),
            ({"query": " "}, "question is empty"),
            ({"filePath": "nothing.txt"}, "no such file"),
            ({"filePath": "-"}, "no such file"),
            ({"filePath": "a\0b"}, "not a path"),
            ({"maxTurns": 0}, "maxTurns"),
        ]:
            reply = await client.call_tool("analyze_document", ASK | change)
            assert reply.is_error and words in text_of(reply)


async def test_paths_stay_inside_the_root(connect, tmp_path):
    Path("root-2").mkdir()
    Path("root-2/private.txt").write_text("private words")
    Path("root/link.txt").symlink_to(tmp_path / "root-2/private.txt")
    Path("root/door").symlink_to(tmp_path / "root-2")
    Path("root/inner.txt").symlink_to("store.txt")
    outside = ["../root-2/private.txt", "../none", "link.txt", "door/private.txt", str(tmp_path / "root-2")]
    Path("root/loop").symlink_to("loop")
    Path("root/second").symlink_to("loop/../link.txt")
    outside += ["loop/../link.txt", "loop/../door/private.txt", "second"]
    async with connect() as client:
        for path in outside:
            for tool, arguments in [
                ("analyze_document", ASK | {"filePath": path}),
                ("load_files", {"paths": [path]}),
            ]:
                reply = await client.call_tool(tool, arguments)
                assert reply.is_error and "outside the server's root" in text_of(reply)
        assert (await client.call_tool("load_files", {"paths": ["loop/../second"]})).is_error
        assert await load(client, "inner.txt") and await load(client, str(tmp_path / "root/store.txt"))
        whole = await run(client, await load(client, "."), "FINAL(list(documents))")
    assert whole.structured_content["value"] == ["store.txt"]


async def test_an_agent_runs_its_own_cells(connect):
    model = ScriptedModel([ANSWER])
    async with connect(model=model) as client:
        handle = await load(client)
        assert "printed nothing" in text_of(await run(client, handle, f"sacks = {SUM}"))
        failed = await run(client, handle, "print('before'); 1 / 0")
        assert failed.is_error and "before\n" in text_of(failed) and "ZeroDivisionError" in text_of(failed)
        assert "TimeoutError" in text_of(await run(client, handle, ENDLESS, timeoutMs=50))
        assert "characters omitted" in text_of(await run(client, handle, "print('x' * 500_000)"))
        assert (await run(client, handle, "FINAL(sacks)")).structured_content["value"] == TOTAL
        await client.call_tool("close_files", {"handle": handle})
        assert "load_files again" in text_of(await run(client, handle, "1"))
    assert not model.requests and not sandbox_workers()


async def test_descriptions_fit_a_clients_limit_and_the_guide_comes_with_the_handle(connect):
    async with connect() as client:
        tools = (await client.list_tools()).tools
        loaded = await client.call_tool("load_files", {"paths": ["store.txt"]})
    assert max(len(tool.description) for tool in tools) < 2048
    assert "- grep(pattern" in loaded.structured_content["guide"] and "- grep(pattern" in text_of(loaded)


async def test_a_large_value_is_bounded_in_the_structured_content_too(connect):
    async with connect(fenced("FINAL([h.line for h in grep('SACKS')])")) as client:
        Path("root/many.txt").write_text("".join(f"SACKS of kind {n}\n" for n in range(20_000)))
        cell = await run(client, await load(client, "many.txt"), "FINAL(context.splitlines())")
        answer = await client.call_tool(
            "analyze_document", {"query": "List the lines", "filePath": "many.txt"}
        )
    for reply in (cell, answer):
        assert len(json.dumps(reply.structured_content)) < 50_000
        assert "20,000 items" in reply.structured_content["notes"][0]
        assert "characters omitted" in reply.structured_content["value"]


async def test_a_one_number_answer_over_several_paths_is_short(connect):
    async with connect(fenced("FINAL(len(grep('timeout')))")) as client:
        for name in ("a.log", "b.log"):
            Path("root", name).write_text(f"timeout {'in the payment service ' * 9}\n" * 300)
        reply = await client.call_tool(
            "analyze_document", {"query": "Timeouts?", "filePath": ["a.log", "b.log"]}
        )
    assert text_of(reply).startswith("600\n") and "5 of 600 lines" in text_of(reply)
    assert len(text_of(reply)) < 1500 and len(json.dumps(reply.structured_content)) < 2500


async def test_one_handle_too_many_closes_the_longest_idle(connect):
    async with connect(limit=2) as client:
        first, second = await load(client), await load(client)
        await run(client, first, "1")
        third = await client.call_tool("load_files", {"paths": ["store.txt"]})
        assert f"{second} was closed" in text_of(third)
        assert (await run(client, second, "1")).is_error and not (await run(client, first, "1")).is_error


async def test_a_handle_expires_but_not_while_its_cell_runs(connect):
    async with connect(idle_seconds=1) as client:
        handle = await load(client)
        assert "TimeoutError" in text_of(await run(client, handle, ENDLESS, timeoutMs=1100))
        await until(lambda: not sandbox_workers())
        assert "expired" in text_of(await run(client, handle, "1"))


async def test_a_cancel_stops_that_calls_worker_alone(connect):
    async with connect(fenced(ENDLESS)) as client:
        handle = await load(client)
        await run(client, handle, "kept = 5")
        [other] = sandbox_workers()
        call = asyncio.create_task(client.call_tool("analyze_document", ASK | {"timeoutMs": 3_000_000}))
        await until(lambda: len(sandbox_workers()) == 2)
        call.cancel()
        await until(lambda: sandbox_workers() == [other])

        busy = sum(other.cpu_times()[:2])
        cell = asyncio.create_task(run(client, handle, ENDLESS, timeoutMs=3_000_000))
        await until(lambda: sum(other.cpu_times()[:2]) > busy + 0.05)
        cell.cancel()
        assert (await run(client, handle, "FINAL(kept)")).structured_content["value"] == 5


async def test_calls_run_at_once_and_a_silent_one_has_a_heartbeat(connect, monkeypatch):
    monkeypatch.setattr(calls, "HEARTBEAT_SECONDS", 0.05)
    together, heard = threading.Barrier(2, timeout=30), threading.Event()

    def reply(request):
        together.wait()
        assert heard.wait(30)
        return Reply(ANSWER)

    async def note(progress, total, message):
        if message == "working":
            heard.set()

    async with connect(model=FunctionModel(reply)) as client:
        asked = [client.call_tool("analyze_document", ASK, progress_callback=note) for _ in range(2)]
        assert [reply.structured_content["value"] for reply in await asyncio.gather(*asked)] == [TOTAL] * 2


async def test_over_stdio_from_the_working_directory():
    Path("store.txt").write_text(TEXT)
    async with Client(StdioServerParameters(command=sys.executable, args=["-m", "rlm", "mcp"])) as client:
        handle = await load(client)
        assert not (await run(client, handle, "print(chr(0xD800)); FINAL(chr(0xD800))")).is_error
        assert text_of(await run(client, handle, f"FINAL({SUM})")) == f"FINAL: {TOTAL}"


async def test_over_http_behind_a_token():
    Path("store.txt").write_text(TEXT)
    command = [sys.executable, "-m", "rlm", "mcp", "--port", "0"]
    environment = os.environ | {"RLM_MCP_TOKEN": "test-token"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            async with httpx2.AsyncClient(trust_env=False, timeout=30) as http:
                for headers in ({}, {"Authorization": "Bearer wrong"}):
                    assert (await http.post(url, json={}, headers=headers)).status_code == 401
                http.headers["Authorization"] = "Bearer test-token"
                assert (await http.post(url, json={}, headers={"Origin": "http://a.test"})).status_code == 403
                http.headers["Host"] = "rlm.example.test"  # as a proxy forwards it
                async with Client(streamable_http_client(url, http_client=http)) as client:
                    reply = await run(client, await load(client), f"FINAL({SUM})")
            assert reply.structured_content["value"] == TOTAL
        finally:
            server.terminate()


def test_an_address_beyond_the_usual_loopback_needs_a_token():
    refused = rlm("mcp", "--host", "127.0.0.2", "--port", "0")
    assert refused.exit_code == 2 and "RLM_MCP_TOKEN" in refused.stderr
