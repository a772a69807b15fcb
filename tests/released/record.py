"""What a program can rely on, as seen from outside. It runs under the first release too.

With that release's packages first on PYTHONPATH, `python -P tests/released/record.py` writes the records
that the tests compare today's code with.
"""

import ast
import asyncio
import inspect
import json
import sys
from contextlib import chdir
from pathlib import Path

import click
from click.testing import CliRunner
from mcp import Client, StdioServerParameters
from pydantic import BaseModel

import rlm
from rlm.cli import main
from rlm.models.profiles import Profile
from rlm_sandbox.catalog import MODULES

HERE = Path(__file__).parent


def interface():
    """For each command, function, class and tool: what it `offers`, and what it `requires` of a caller."""
    return _commands() | _exported_names() | _mcp_tools() | _sandbox_tools() | _profiles_and_modules()


def _part(offers, requires=()):
    return {"offers": sorted(offers), "requires": sorted(requires)}


def _commands():
    parts = {}
    context = click.Context(main)
    for name in main.list_commands(context):
        offers, requires = [], []
        parameters = main.get_command(context, name).params
        arguments = [each for each in parameters if isinstance(each, click.Argument)]
        for position, argument in enumerate(arguments):
            offers.append(f"argument {position} takes {argument.nargs}")
            if argument.required:
                requires.append(f"argument {position}")
        for option in parameters:
            if isinstance(option, click.Option):
                offers += _option_forms(option)
                if option.required:
                    requires.append(option.opts[0])
        parts[f"rlm {name}"] = _part(offers, requires)
    return parts


def _option_forms(option):
    for flag in option.opts + option.secondary_opts:
        if option.is_flag:
            yield flag
        else:
            yield from (f"{flag} {value}" for value in getattr(option.type, "choices", [option.type.name]))
        if option.multiple:
            yield f"{flag} repeated"


def _exported_names():
    parts = {}
    for module in (rlm, rlm.testing):
        parts[module.__name__] = _part(module.__all__)
        for name in module.__all__:
            value, label = getattr(module, name), f"{module.__name__}.{name}"
            if isinstance(value, type) and issubclass(value, BaseModel):
                parts |= _fields(label, value)
            elif callable(value) and value is not rlm.RLMError:
                parts[label] = _signature(value)
                for member, method in inspect.getmembers(value, inspect.isroutine):
                    if not member.startswith("_"):
                        parts[f"{label}.{member}"] = _signature(method)
    settings = inspect.get_annotations(rlm.Session.from_settings)["settings"]
    return parts | _fields("rlm.toml", settings)


def _signature(function):
    offers, requires = [], []
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        offers.append(each.name)
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            offers.append(f"{each.name} at {position}")
        if each.default is not each.empty:
            offers.append(f"{each.name} = {each.default!r}")
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            requires.append(each.name)
    return _part(offers, requires)


def _fields(label, model):
    schema = model.model_json_schema()
    inner = {f"{label} {name}": _json_fields(each) for name, each in schema.get("$defs", {}).items()}
    return {label: _json_fields(schema)} | inner


def _json_fields(schema):
    offers = []
    for name, field in schema.get("properties", {}).items():
        offers.append(name)
        if not isinstance(field.get("default", {}), dict):
            offers.append(f"{name} = {field['default']!r}")
        for form in field.get("anyOf", [field]):
            form = form.get("items", form) if "enum" in form.get("items", {}) else form
            offers += [f"{name}: {kind}" for kind in form.get("enum", [form.get("type")]) if kind]
    return _part(offers, schema.get("required", []))


def _mcp_tools():
    # The server is this same code, wherever that was imported from.
    start = f"import sys; sys.path[:] = {sys.path!r}; from rlm.cli import main; main(['mcp'])"

    async def listed():
        async with Client(StdioServerParameters(command=sys.executable, args=["-c", start])) as client:
            return (await client.list_tools()).tools

    parts = {}
    for tool in asyncio.run(listed()):
        parts[f"MCP {tool.name}"] = _json_fields(tool.input_schema)
        parts[f"MCP {tool.name} result"] = _part(_json_fields(tool.output_schema or {})["offers"])
    return parts


def _sandbox_tools():
    return _stub_parts("sandbox", ast.parse(CliRunner().invoke(main, ["tools"]).stdout))


def _stub_parts(label, owner):
    parts, names = {}, []
    for node in owner.body:
        if isinstance(node, ast.AnnAssign):
            names.append(node.target.id)
        elif isinstance(node, ast.ClassDef):
            parts |= _stub_parts(f"{label} {node.name}", node)
        elif isinstance(node, ast.FunctionDef):
            names.append(node.name)
            if not node.decorator_list:
                parts[f"{label} {node.name}"] = _signature(_defined(node))
    return parts | {label: _part(names)}


def _defined(node):
    """The function that a stub declares. Its annotations are not evaluated."""
    namespace = {}
    exec(f"from __future__ import annotations\n{ast.unparse(node)}", namespace)
    return namespace[node.name]


def _profiles_and_modules():
    profiles = Path(inspect.getfile(Profile)).with_suffix(".toml").read_text(encoding="utf-8")
    return _fields("profile file", Profile) | {
        "profile names": _part(line for line in profiles.splitlines() if line.startswith("[")),
        "sandbox modules": _part(MODULES),
    }


def cells_by_files():
    """From cells.txt, where a line that begins with # names the files for the expressions below it."""
    groups = {}
    for line in (HERE / "cells.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            cells = groups[line.removeprefix("# ")] = []
        else:
            cells.append(line)
    return groups


def results(files, cells):
    """The value of each expression under `rlm exec`, or the class of its error."""
    words = ["exec", *files.split(), "--json", *(f"--code=FINAL({cell})" for cell in cells)]
    with chdir(HERE / "inputs"):
        outcomes = json.loads(CliRunner().invoke(main, words, catch_exceptions=False).stdout)
    return dict(zip(cells, map(_value_or_error, outcomes), strict=True))


def _value_or_error(outcome):
    if outcome["error"]:
        return {"error": outcome["error"].splitlines()[-1].partition(":")[0]}
    return outcome["value"]


def _write_lines(name, records):
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    (HERE / "v1" / name).write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    _write_lines("interface.jsonl", ({"name": name, **part} for name, part in interface().items()))
    _write_lines(
        "results.jsonl",
        (
            {"files": files, "cell": cell, "value": value}
            for files, cells in cells_by_files().items()
            for cell, value in results(files, cells).items()
        ),
    )
