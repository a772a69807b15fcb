"""`rlm run`."""

from pathlib import Path

import click

from rlm.cli.display import exit_status, show_result
from rlm.cli.options import PATH, json_option, settings_options, verbose_option
from rlm.cli.progress import Progress
from rlm.cli.terminal import say
from rlm.config.options import Settings
from rlm.lab.recording import record


@click.command()
@click.option("--task", "task_file", type=PATH, required=True, help="The task, as a YAML file.")
@click.option(
    "--corpus", type=PATH, required=True, multiple=True, help="A folder or a file. May be repeated."
)
@click.option("--out", type=PATH, required=True, help="A new or empty folder for the record.")
@settings_options
@json_option
@verbose_option
def command(
    task_file: Path, corpus: tuple[Path, ...], out: Path, settings: Settings, as_json: bool, verbose: bool
) -> None:
    """Make a recorded run of a task. The model verifier is always on."""
    with Progress(verbose) as progress:
        result = record(task_file, corpus, out, settings, progress)
    show_result(result, as_json)
    say(f"Recorded in {out}")
    click.get_current_context().exit(exit_status(result))
