"""The tools as JSON Schema, and as a UTCP manual whose tools run through `rlm exec`."""

import inspect
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

from pydantic import ConfigDict, create_model

from rlm import subcalls
from rlm_tools.documents.corpus import Corpus
from rlm_tools.toolbox import ToolDoc, tools_for

UTCP_VERSION = "1.1.0"

Json = dict[str, Any]


def json_schemas() -> list[Json]:
    """In the form that function-calling APIs take: a name, a description and the parameters' schema."""
    return _described(tools_for(Corpus([])) | subcalls.described_functions())


def utcp_manual() -> Json:
    """Leaves out the sub-calls, which need a model, and `col`, which means nothing outside a cell."""
    tools = {name: tool for name, tool in tools_for(Corpus([])).items() if not isinstance(tool, type)}
    return {
        "utcp_version": UTCP_VERSION,
        "manual_version": version("rlm-ask"),
        "tools": [_utcp_tool(tool) for tool in _described(tools)],
    }


def _described(tools: Mapping[str, Callable[..., Any]]) -> list[Json]:
    return [
        {"name": name, "description": ToolDoc.of(name, tool).doc, "parameters": _parameters(name, tool)}
        for name, tool in tools.items()
    ]


def _parameters(name: str, tool: Callable[..., Any]) -> Json:
    fields: Json = {
        each.name: (each.annotation, ... if each.default is each.empty else each.default)
        for each in inspect.signature(tool).parameters.values()
        if each.kind is not each.VAR_KEYWORD  # such as the tables that `sql` takes, which JSON cannot name
    }
    schema: Json = create_model(name, __config__=ConfigDict(extra="forbid"), **fields).model_json_schema()
    return schema


def _utcp_tool(tool: Json) -> Json:
    # The client passes each value as one shell word, and an object as a Python literal.
    cell = f"FINAL({tool['name']}(**UTCP_ARG_arguments_UTCP_END))"
    # It also merges stderr into stdout, where a note would break the JSON.
    command = f'rlm exec --json-notes -c "{cell}" -- UTCP_ARG_path_UTCP_END'
    path = {"type": "string", "description": "The file or folder to read."}
    return {
        "name": tool["name"],
        "description": tool["description"],
        "inputs": {
            "type": "object",
            "properties": {"path": path, "arguments": tool["parameters"]},
            "required": ["path", "arguments"],
        },
        "outputs": {
            "type": "array",
            "description": "One object, with the tool's `value` or its `error`, and `notes`.",
        },
        "tool_call_template": {
            "name": "rlm",
            "call_template_type": "cli",
            "commands": [{"command": command}],
        },
    }
