"""`rlm trace`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from rlm.cli.display import show_result
from rlm.cli.options import FILE, PATH, json_option
from rlm.cli.progress import Progress
from rlm.cli.terminal import safe, say, show_json
from rlm.errors import RLMError, UsageError
from rlm.ingest.loader import load
from rlm.lab.folder import RECORD_FILES, Recording, is_recording, read_recording
from rlm.lab.page import render_page
from rlm.lab.passages import passage
from rlm.lab.replay import replay
from rlm.lab.steps import describe
from rlm.lab.storage import write_lines, write_text
from rlm.lab.traces import Node, Run, chat_examples, read_trace
from rlm.output.files import check_is_no_input
from rlm.repl.shortening import head_and_tail

SHOWN_CHARS = 600


@click.command()
@click.argument("path", metavar="RUN", type=PATH)
@click.option("--html", type=FILE, help="Write one self-contained page.")
@click.option("--export", type=FILE, help="Write the model calls as chat-format JSON Lines.")
@click.option(
    "--replay", "run_again", is_flag=True, help="Run it again on the recorded replies, with no model."
)
@click.option("--corpus", type=PATH, multiple=True, help="The run's files, for --replay and --html.")
@click.option("--verbose", "-v", is_flag=True, help="Show prompts too, and shorten nothing.")
@json_option
def command(
    path: Path,
    html: Path | None,
    export: Path | None,
    run_again: bool,
    corpus: tuple[Path, ...],
    verbose: bool,
    as_json: bool,
) -> None:
    """Show a trace. RUN is the folder of a recorded run, or a file written by --trace."""
    recording = read_recording(path) if is_recording(path) else None
    runs = [recording.run] if recording else read_trace(path)
    _check_targets({"--html": html, "--export": export}, path, corpus)
    if html:
        _write_page(html, runs, recording, corpus)
    if export:
        _export(export, runs)
    if run_again:
        _replay(runs, recording, corpus, verbose, as_json)
    elif as_json:
        show_json([event.model_dump() for run in runs for event in run.events])
    elif not html and not export:
        click.echo(safe("\n\n".join("\n".join(_run_lines(run, verbose)) for run in runs)))


def _check_targets(targets: dict[str, Path | None], run: Path, corpus: Sequence[Path]) -> None:
    records = [run / name for name in RECORD_FILES] if run.is_dir() else [run]
    for option, target in targets.items():
        if target:
            check_is_no_input(option, target, [*records, *corpus])


def _write_page(target: Path, runs: list[Run], recording: Recording | None, paths: Sequence[Path]) -> None:
    if recording:
        cited = [recording.passages]
    else:
        corpus = load(paths).corpus if paths else None
        evidence = [run.result.evidence if run.result else [] for run in runs]
        cited = [[passage(each, corpus) for each in lines] for lines in evidence]
    write_text(target, render_page(runs, cited))
    say(f"Wrote {target}")


def _export(target: Path, runs: list[Run]) -> None:
    examples = chat_examples(runs)
    write_lines(target, examples)
    left_out = sum(len(run.calls) for run in runs) - len(examples)
    say(f"Wrote {target}. Examples: {len(examples):,}; left out as cut off or empty: {left_out:,}")


def _replay(
    runs: list[Run], recording: Recording | None, corpus: Sequence[Path], verbose: bool, as_json: bool
) -> None:
    paths = corpus or [Path(path) for path in (recording.manifest.corpus if recording else ())]
    if not paths:
        raise UsageError("A trace does not hold its files: name them with --corpus.")
    with Progress(verbose) as progress:
        results = replay(runs, paths, recording.documents if recording else None, progress)
    for run, (result, changed) in zip(runs, results, strict=True):
        show_result(result, as_json)
        if changed:
            raise RLMError(f"The replay differs from the recorded run in: {', '.join(changed)}.")
        say("The replay matches the recorded run." if run.result else "The trace has no result to match.")


def _run_lines(run: Run, verbose: bool) -> Iterator[str]:
    started, result = run.started, run.result
    yield f"Question: {started.question}"
    yield f"{started.model}, profile {started.profile}, mode {started.mode}\n"
    yield from _tree_lines(run.tree(), "", verbose)
    if not result:
        yield f"\n{run.failure}"
        return
    yield f"\nStatus: {result.status}, decision: {result.decision}"
    labelled = {"Answer": result.answer, "Unconfirmed draft": result.draft, "How": result.method}
    yield from (f"{label}: {text}" for label, text in labelled.items() if text)
    yield from (f"  {each.source}:{each.line}: {_shown(each.quote, verbose)}" for each in result.evidence)
    if result.evidence_count > len(result.evidence):
        yield f"  and {result.evidence_count - len(result.evidence):,} more lines"
    yield from (f"Warning: {warning}" for warning in result.warnings)
    yield from (f"Note: {note}" for note in result.notes)
    usage = result.usage
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    yield f"Model calls: {usage.calls:,}, {tokens}, {usage.seconds:.1f} s"


def _tree_lines(nodes: list[Node], indent: str, verbose: bool) -> Iterator[str]:
    for node in nodes:
        step = describe(node.event)
        yield f"{indent}- {_shown(' '.join(step.title.split()), verbose)}"
        for label, text in step.extra + step.main if verbose else step.main:
            for number, line in enumerate(_shown(text, verbose).splitlines() or [""]):
                yield f"{indent}  {'' if number else label:>9} | {line}"
        yield from _tree_lines(node.children, indent + "    ", verbose)


def _shown(text: str, verbose: bool) -> str:
    return text if verbose else head_and_tail(text, SHOWN_CHARS)
