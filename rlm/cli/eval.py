"""`rlm eval`."""

import json
from pathlib import Path

import click

from rlm.cli.options import PATH, json_option, settings_options, verbose_option
from rlm.cli.progress import Progress
from rlm.cli.terminal import clipped_line, safe, say, show_json
from rlm.config.options import Settings
from rlm.events import Notice
from rlm.lab.evaluation import Evaluation, Score, load_tasks
from rlm.lab.formatting import format_known, plain_table
from rlm.lab.storage import write_json
from rlm.lab.summary import Summary, Tally, summarize

HEADER = ["", "tasks", "right", "wrong", "declined", "errors", "uncached*", "output*", "seconds*"]


@click.command()
@click.argument("task_file", metavar="TASKS.jsonl", type=PATH)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Folder for scores and traces.")
@click.option("--only", metavar="ID,...", multiple=True, help="Run only these tasks.")
@click.option("--redo", is_flag=True, help="Run tasks again that already have a score.")
@click.option(
    "--agreement",
    type=click.FloatRange(0, 1),
    help="Score as if this share of a small model's candidates had to agree. Kept tasks are not run again.",
)
@settings_options
@json_option
@verbose_option
def command(
    task_file: Path,
    out: Path | None,
    only: tuple[str, ...],
    redo: bool,
    agreement: float | None,
    settings: Settings,
    as_json: bool,
    verbose: bool,
) -> None:
    """Score a file of tasks. Run it again to resume where it stopped."""
    tasks = load_tasks(task_file, [name.strip() for name in ",".join(only).split(",") if name.strip()])
    if settings.trace:
        say("--trace is not used here: each task has a trace of its own.")
    scores = []
    with Progress(verbose) as progress:
        evaluation = Evaluation(task_file, out, settings, progress)
        say(f"Scores and traces go to {evaluation.out}")
        for stored, kept in evaluation.scores(tasks, redo):
            score = stored if agreement is None else stored.at_agreement(agreement)
            scores.append(score)
            line = f"{len(scores)}/{len(tasks)} {_line(score)}"
            progress(Notice(text=f"{line} (kept)" if kept else line))
    summary = summarize(scores)
    # summary.json describes the whole run, so neither --agreement nor --only may overwrite it.
    if agreement is None and not (only and (evaluation.out / "summary.json").exists()):
        write_json(evaluation.out / "summary.json", summary.model_dump())
    if as_json:
        show_json(summary.model_dump() | {"results": [score.model_dump() for score in scores]})
    else:
        click.echo(safe(_report(summary)))
    click.get_current_context().exit(1 if summary.overall.errors else 0)


def _line(score: Score) -> str:
    if score.outcome == "error":
        return f"{score.task.id} error: {score.reasons[0]}"
    draft = f", draft {score.draft}" if score.draft else ""
    said = clipped_line(score.answer or f"{score.status}{draft}", 60)
    if score.outcome != "right":
        said += f"; expected {clipped_line(json.dumps(score.task.answer, ensure_ascii=False), 60)}"
    usage = score.usage
    tokens = f"{usage.input_tokens - usage.cached_tokens:,} uncached in, {usage.output_tokens:,} out"
    return f"{score.task.id} {score.outcome}: {said} [{tokens}, {usage.seconds:.1f} s]"


def _report(summary: Summary) -> str:
    overall = summary.overall
    rows = [
        HEADER,
        _row("all", overall),
        *(_row(f"skill {name}", tally) for name, tally in summary.by_skill.items()),
        *(_row(f"difficulty {name}", tally) for name, tally in summary.by_difficulty.items()),
    ]
    return (
        f"{summary.model}, {summary.mode} mode: {overall.right} of {overall.tasks} right, "
        f"{overall.wrong_yet_allowed} wrong yet allowed ({overall.false_not_found} of them as not found), "
        f"{overall.declined} declined\n\n{plain_table(rows)}\n\n"
        "* Medians a task: uncached prompt tokens, output tokens and time.\n"
        f"In all: {overall.input_tokens:,} prompt tokens ({overall.uncached_tokens:,} uncached), "
        f"{overall.output_tokens:,} output tokens, {overall.seconds:,.0f} s, "
        f"cost {format_known(overall.cost, '${:.4f}')}"
    )


def _row(name: str, tally: Tally) -> list[str]:
    counts = (tally.tasks, tally.right, tally.wrong_yet_allowed, tally.declined, tally.errors)
    return [
        clipped_line(name, 40),
        *map(str, counts),
        format_known(tally.median_uncached_tokens, "{:,.0f}"),
        format_known(tally.median_output_tokens, "{:,.0f}"),
        format_known(tally.median_seconds, "{:,.1f}"),
    ]
