"""The command line. Each command is a module with a `command`, imported only when it is used."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click
from click.shell_completion import CompletionItem

from rlm.cli.terminal import say_error
from rlm.errors import RLMError, UsageError

COMMANDS = {
    "ask": "Answer one question about files.",
    "chat": "Ask follow-up questions over the same files.",
    "exec": "Run Python in the sandbox, with no model.",
    "batch": "Ask the same question of each of many files.",
    "run": "Make a recorded run of a task.",
    "compare": "Set two recorded runs side by side.",
    "trace": "Show a trace.",
    "eval": "Score a file of tasks.",
    "mcp": "Serve the engine over MCP.",
    "tools": "Print the sandbox's tools.",
    "doctor": "Check the model, the sandbox and the caches.",
    "completion": "Print the script that sets up shell completion.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"rlm.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in COMMANDS if name.startswith(incomplete)]
        commands = [CompletionItem(name, help=COMMANDS[name]) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> Any:
        # A fifth of a short command's time would go to garbage collection, during the imports and again
        # at exit, and to numpy's threads spinning while they wait for work.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            message, status = error.format_message(), 2
        except RLMError as error:
            message, status = str(error), 2 if isinstance(error, UsageError) else 1
        except KeyboardInterrupt:
            message, status = "Interrupted.", 128 + signal.SIGINT
        say_error(message)
        ctx.exit(status)


@click.group(cls=_LazyGroup, name="rlm", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rlm-ask", message="rlm %(version)s")
def main() -> None:
    """Ask questions of files too large for a model: it writes Python, and a sandbox runs it.

    \b
    rlm ask "Which customer paid most?" invoices.csv
    """
    # A character that the terminal's encoding lacks must not cost the user the answer.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
