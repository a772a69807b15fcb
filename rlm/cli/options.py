"""The options that commands share."""

import functools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from rlm.config.loading import load_settings
from rlm.config.options import Limits, Mode, Settings
from rlm.errors import UsageError

Command = Callable[..., None]
PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
# Where the context keeps the path of --schema.
SCHEMA_FILE = "rlm.schema_file"

# The type and help of each setting's flag.
_FLAGS: dict[str, tuple[Any, str]] = {
    "model": (str, "A litellm model name, a GGUF file or hf:OWNER/REPO. Default: the embedded model."),
    "api_base": (str, "The address of an OpenAI-style or Ollama server."),
    "sub_model": (str, "A cheaper model for sub-calls."),
    "verifier_model": (str, "The model that verifies."),
    "profile": (str, "A profile's name, such as small or general, or a TOML file."),
    "mode": (click.Choice(get_args(Mode)), "How the answer is drafted."),
    "verify": (bool, "Have a model check the answer's claims."),
    "strict": (bool, "Hold an answer back on any warning."),
    "heal": (bool, "Repair slips in the model's code."),
    "cache": (bool, "Keep replies on disk, so that an interrupted run resumes."),
    "require_isolation": (bool, "Refuse to run code without the kernel's confinement."),
    "trace": (FILE, "Write every event to this JSON Lines file."),
    "max_turns": (int, "Turns of the code loop."),
    "timeout": (float, "Seconds a cell."),
    "max_sub_calls": (int, "Model calls made by code."),
    "max_depth": (int, "Levels of child loops."),
    "max_tokens": (int, "Tokens a question, in and out."),
    "max_cost": (float, "US dollars a question."),
    "deadline": (float, "Seconds a question."),
    "model_timeout": (float, "Seconds to wait for a server's reply."),
    "concurrency": (int, "Model calls at once."),
    "memory_mb": (int, "Memory for cells, beyond the documents."),
}


def _option(name: str) -> Callable[[Command], Command]:
    kind, text = _FLAGS[name]
    flag = name.replace("_", "-")
    if default := (Settings.model_fields | Limits.model_fields)[name].default:
        text += f"  [default: {flag if kind is bool else default}]"
    # No default here, so that a flag that was not given leaves the variable or the file in force.
    if kind is bool:
        return click.option(f"--{flag}/--no-{flag}", default=None, help=text)
    return click.option(f"--{flag}", type=kind, help=text)


def options_for(*names: str) -> Callable[[Command], Command]:
    """Give a command the flags of these settings, and pass it the outcome as `settings`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_settings(*args: Any, **given: Any) -> None:
            settings = load_settings(**{name: given.pop(name) for name in names})
            command(*args, settings=settings, **given)

        decorated: Command = with_settings
        for name in reversed(names):
            decorated = _option(name)(decorated)
        return decorated

    return decorate


def _read_schema(context: click.Context, option: click.Parameter, path: Path | None) -> Any:
    context.meta[SCHEMA_FILE] = path
    try:
        return path and json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read the schema {path}: {error}.") from None


def _checked_question(context: click.Context, argument: click.Parameter, question: str) -> str:
    if os.path.isfile(question):
        raise UsageError(f"{question} is a file: give the question first, in quotes.")
    return question


question_argument = click.argument("question", callback=_checked_question)
schema_option = click.option(
    "--schema", type=FILE, callback=_read_schema, help="A JSON Schema that the value must meet."
)
settings_options = options_for(*_FLAGS)
out_option = click.option(
    "--out",
    type=FILE,
    help="Also write the value (.csv, .xlsx, .json, .md), chart (.svg, .png, .html) or code (.py) here.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
verbose_option = click.option("--verbose", "-v", is_flag=True, help="Show code, repairs and output.")
# Loading says what is wrong with a path; the type is here for shell completion.
paths_argument = click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(allow_dash=True, readable=False)
)
