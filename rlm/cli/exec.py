"""`rlm exec`."""

import sys

import click

from rlm.cli.display import safe, say, show_json
from rlm.cli.options import json_option, options_for, paths_argument
from rlm.config import Settings
from rlm.errors import RLMError
from rlm.ingest import load
from rlm.repl.cells import answer_text, sandbox_for
from rlm_sandbox import CellResult, SandboxError


@click.command("exec")
@paths_argument
@click.option("--code", "-c", "cells", multiple=True, required=True, help="A cell of Python. Repeatable.")
@json_option
@options_for("timeout", "memory_mb", "require_isolation")
def command(paths: tuple[str, ...], cells: tuple[str, ...], as_json: bool, settings: Settings) -> None:
    """Run cells in one sandbox, in order, as written and with no model.

    A failed cell does not stop later ones; the exit status is then 1.
    """
    corpus, skipped = load(list(paths))
    for note in skipped:
        say(f"Note: {note}")
    results = []
    try:
        with sandbox_for(corpus, settings) as sandbox:
            for code in cells:
                results.append(sandbox.run(code))
                _show(results[-1], as_json)
    except SandboxError as error:
        raise RLMError(str(error)) from error
    if as_json:
        fields = ("stdout", "error", "value", "seconds")
        show_json([{field: getattr(result, field) for field in fields} for result in results])
    sys.exit(1 if any(result.error for result in results) else 0)


def _show(result: CellResult, as_json: bool) -> None:
    if not as_json:
        click.echo(safe(result.stdout), nl=False)
        if result.final:
            click.echo(safe(answer_text(result.value)))
        if result.error:
            say(result.error)
    if result.omitted:
        say(f"Note: {result.omitted:,} characters of output were left out.")
    for note in result.notes:
        say(f"Note: {note}")
