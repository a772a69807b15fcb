"""`rlm exec`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from rlm.cli.options import FILE, json_option, options_for, out_option, paths_argument
from rlm.cli.terminal import safe, say, show_json
from rlm.cli.values import show_value
from rlm.config.options import Settings
from rlm.errors import RLMError, UsageError
from rlm.ingest.loader import load
from rlm.output.files import Answer, check_target, write_answer
from rlm.output.scripts import read_script, under_former_name
from rlm.repl.sandboxes import answer_text, sandbox_for
from rlm_sandbox import CellResult, SandboxError
from rlm_tools.documents.corpus import Corpus


@click.command("exec")
@paths_argument
@click.option("--code", "-c", "cells", multiple=True, help="A cell of Python. Repeatable.")
@click.option("--file", "script", type=FILE, help="A script, such as --out saves. It is the first cell.")
@json_option
@click.option("--json-notes", is_flag=True, help="As --json, with the notes in the JSON and not on stderr.")
@out_option
@options_for("timeout", "memory_mb", "require_isolation")
def command(
    paths: tuple[str, ...],
    cells: tuple[str, ...],
    script: Path | None,
    as_json: bool,
    json_notes: bool,
    out: Path | None,
    settings: Settings,
) -> None:
    """Run cells in one sandbox, in order, as written and with no model.

    A failed cell does not stop later ones; the exit status is then 1.
    """
    if script:
        cells = (read_script(script), *cells)
    if not cells:
        raise UsageError("There is nothing to run: give --code or --file.")
    if out:
        check_target(out, [*paths, script] if script else paths)
    corpus, notes = load(list(paths))
    corpus, renaming_notes = under_former_name(corpus, cells[0])
    notes = [*notes, *renaming_notes]
    if json_notes:
        results = list(_run(corpus, cells, settings))
        _show_with_notes(results, notes)
    else:
        _say_notes(notes)
        results = _show_each(_run(corpus, cells, settings), as_json)
    failed = any(result.error for result in results)
    if out and failed:
        say(f"Note: {out} was not written, since a cell failed.")
    elif out:
        _write(out, cells, results, [source.name for source in corpus.sources])
    sys.exit(1 if failed else 0)


def _run(corpus: Corpus, cells: Sequence[str], settings: Settings) -> Iterator[CellResult]:
    try:
        with sandbox_for(corpus, settings, lambda text: say(text, dim=True)) as sandbox:
            for code in cells:
                yield sandbox.run(code)
    except SandboxError as error:
        raise RLMError(str(error)) from error


def _fields(result: CellResult) -> dict[str, object]:
    return {"stdout": result.stdout, "error": result.error, "value": result.value, "seconds": result.seconds}


def _show_with_notes(results: Sequence[CellResult], loading_notes: Sequence[str]) -> None:
    """The notes on loading the files go with the first cell."""
    shown = [_fields(result) | {"notes": result.notes} for result in results]
    shown[0]["notes"] = [*loading_notes, *results[0].notes]
    show_json(shown)


def _say_notes(notes: Sequence[str]) -> None:
    for note in notes:
        say(f"Note: {note}")


def _write(out: Path, cells: Sequence[str], results: Sequence[CellResult], sources: list[str]) -> None:
    """Write the last value given to FINAL, or the cells as a script, which may call FINAL only once."""
    finals = [at for at, result in enumerate(results) if result.final]
    if not finals and out.suffix.lower() != ".py":
        raise RLMError(f"There is no value to write to {out}: give one to FINAL(...).")
    if len(finals) > 1 and out.suffix.lower() == ".py":
        raise RLMError(f"{out} was not written: a script ends at its first FINAL, and several cells call it.")
    value = results[finals[-1]].value if finals else None
    for note in write_answer(out, Answer(value, "\n".join(cells), sources)):
        say(f"Note: {out}: {note}")


def _show_each(running: Iterator[CellResult], as_json: bool) -> list[CellResult]:
    """Show each cell's result as it ends, and return them all. JSON is printed once, at the end."""
    results = []
    for result in running:
        results.append(result)
        if not as_json:
            click.echo(safe(result.stdout), nl=False)
            if result.final:
                show_value(result.value, answer_text(result.value))
            if result.error:
                say(result.error)
        if result.omitted:
            say(f"Note: {result.omitted:,} characters of output were left out.")
        _say_notes(result.notes)
    if as_json:
        show_json(list(map(_fields, results)))
    return results
