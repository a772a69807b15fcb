import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from ruff import find_ruff_bin

from rlm import subcalls
from rlm_tools.toolbox import tool_docs
from tests.front.support import rlm
from tests.support.scripts import TEXT

NAMES = {doc.name for doc in (*tool_docs(), *subcalls.subcall_docs())}


def test_the_stubs_define_every_tool_and_every_type_that_they_name():
    text = rlm("tools").stdout
    defined = {node.name: node for node in ast.parse(text).body if hasattr(node, "name")}
    assert defined.keys() >= NAMES | {"FINAL", "Hit", "Table"}
    assert "def where(" in ast.unparse(defined["Table"]) and "line_num: int" in ast.unparse(defined["Hit"])
    Path("tools.pyi").write_text(text)
    subprocess.run(
        [find_ruff_bin(), "check", "--isolated", "--no-cache", "--select=F821", "tools.pyi"], check=True
    )


def test_the_schemas_accept_right_arguments_and_refuse_wrong_ones():
    tools = {tool["name"]: tool["parameters"] for tool in json.loads(rlm("tools", "--json").stdout)}
    assert tools.keys() == NAMES
    for schema in tools.values():
        jsonschema.Draft202012Validator.check_schema(schema)
    grep = jsonschema.Draft202012Validator(tools["grep"])
    assert grep.is_valid({"pattern": "a", "invert": True})
    assert not any(map(grep.is_valid, [{}, {"pattern": 1}, {"pattern": "a", "colour": "red"}]))


@pytest.mark.anyio
async def test_utcp_validates_the_manual_and_calls_a_tool(monkeypatch):
    from utcp.data.utcp_manual import UtcpManualSerializer
    from utcp_cli.cli_communication_protocol import CliCommunicationProtocol

    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("my store.txt").write_text(TEXT)
    manual = UtcpManualSerializer().validate_dict(json.loads(rlm("tools", "--format", "utcp").stdout))
    grep = next(tool for tool in manual.tools if tool.name == "grep")
    given = {"path": "my store.txt", "arguments": {"pattern": "OATS: \\d+$|\"'", "ignore_case": False}}
    [cell] = await CliCommunicationProtocol().call_tool(None, "grep", given, grep.tool_call_template)
    assert "SACKS_OATS: 450" in str(cell["value"]) and len(cell["value"]) == 1

    Path("data.bin").write_bytes(bytes(range(256)))
    given = {"path": ".", "arguments": {"pattern": "barlye"}}
    [cell] = await CliCommunicationProtocol().call_tool(None, "grep", given, grep.tool_call_template)
    assert cell["value"] == [] and "data.bin" in cell["notes"][0] and "No line matches" in cell["notes"][-1]
