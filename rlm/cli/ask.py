"""`rlm ask`."""

import sys
from pathlib import Path

import click

from rlm.api import Session
from rlm.cli.display import exit_status, show_result
from rlm.cli.options import (
    SCHEMA_FILE,
    json_option,
    out_option,
    paths_argument,
    question_argument,
    schema_option,
    settings_options,
    verbose_option,
)
from rlm.cli.progress import Progress
from rlm.cli.terminal import safe, say, show_json
from rlm.config.options import Settings
from rlm.job.schema import Schema
from rlm.output.files import Answer, check_target, write_answer


@click.command("ask")
@question_argument
@paths_argument
@json_option
@out_option
@verbose_option
@schema_option
@click.option("--dry-run", is_flag=True, help="Show the first prompt and call nothing.")
@settings_options
def command(
    question: str,
    paths: tuple[str, ...],
    as_json: bool,
    out: Path | None,
    verbose: bool,
    schema: Schema | None,
    dry_run: bool,
    settings: Settings,
) -> None:
    """Answer one question. A PATH is a file, a folder, or - for stdin.

    Exit status: 0 answered, 1 failure, 2 usage, 3 no answer, 4 answer held back.
    """
    if out:
        other_files = filter(None, [click.get_current_context().meta[SCHEMA_FILE], settings.trace])
        check_target(out, [*paths, *other_files])
    if dry_run:
        with Session.from_settings(list(paths), settings.model_copy(update={"trace": None})) as session:
            prompt = session.first_prompt(question, schema)
        if as_json:
            show_json({"prompt": prompt})
        else:
            click.echo(safe(prompt))
        return
    with Progress(verbose) as progress, Session.from_settings(list(paths), settings, progress) as session:
        result = session.ask(question, schema)
    show_result(result, as_json)
    if out and exit_status(result):
        say(f"Note: {out} was not written, since there is no answer.")
    elif out:
        sources = [source.name for source in session.corpus.sources]
        for note in write_answer(out, Answer(result.value, result.code, sources, question)):
            say(f"Note: {out}: {note}")
    sys.exit(exit_status(result))
