"""`rlm batch`."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

import click
from tqdm import tqdm

from rlm.batch import pools
from rlm.batch.formats import FORMATS, Format
from rlm.batch.ledger import Ledger, outcome
from rlm.batch.work import Row, Work, list_files
from rlm.cli.options import FILE, paths_argument, question_argument, schema_option, settings_options
from rlm.cli.terminal import safe, say
from rlm.config.options import Settings
from rlm.errors import RLMError, UsageError
from rlm.ingest.archives import is_named_as_archive
from rlm.job.schema import Schema
from rlm.models.embedded import EmbeddedModel
from rlm.models.resolve import resolve_model

MAX_JOBS = 10_000
# The gravest outcome of any file gives the exit status.
_EXIT_STATUS = {"failed": 1, "held back": 4, "without an answer": 3}


@click.command("batch")
@question_argument
@paths_argument
@click.option("--out", "-o", type=FILE, help="Write here instead of stdout. Run again to resume.")
@click.option("--format", "form_name", type=click.Choice(list(FORMATS)), help="Default: by --out, or jsonl.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
@click.option("--jobs", "-j", type=click.IntRange(1, MAX_JOBS), help="Files at once. Default: --concurrency.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead of local threads.")
@click.option("--verbose", "-v", is_flag=True, help="Show each file's outcome as it comes.")
@schema_option
@settings_options
def command(
    question: str,
    paths: tuple[str, ...],
    out: Path | None,
    form_name: str | None,
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
    verbose: bool,
    schema: Schema | None,
    settings: Settings,
) -> None:
    """Ask the same question of each file, and write a row for each as it ends. Limits are per file.

    Exit status: 1 if a file failed, else 4 if an answer was held back, else 3 if one is missing.
    """
    if not question.strip():
        raise UsageError("The question is empty: give it as text, before the files.")
    form = _format(out, form_name, as_json)
    files = _files(paths, out)
    model, _ = resolve_model(settings.model, settings.api_base, settings.profile, say)
    work = Work(question.strip(), settings, model, os.getcwd(), schema)
    # The embedded model answers one call at a time.
    local_jobs = jobs or (1 if isinstance(model, EmbeddedModel) else settings.limits.concurrency)
    with ExitStack() as resources:
        ledger = resources.enter_context(Ledger(out, form, work.question, files)) if out else None
        finished = ledger.finished if ledger else {}
        if finished:
            say(f"{len(finished):,} of {len(files):,} files are already in {out}, and are not asked again.")
        workers = pools.cluster(scheduler, jobs) if scheduler else pools.threads(local_jobs)
        pool = resources.enter_context(workers)
        rows = pools.rows(work, (name for path, name in files.items() if path not in finished), pool)
        tally = Counter(finished.values())
        _record(rows, ledger.add if ledger else _printer(form), tally, len(files), verbose)
    say(f"Files: {_summary(tally)}.")
    sys.exit(next((status for name, status in _EXIT_STATUS.items() if tally[name]), 0))


def _format(out: Path | None, name: str | None, as_json: bool) -> Format:
    suffix = out.suffix.lower() if out else ""
    if suffix == ".xlsx":
        raise UsageError(f"--out {out}: a batch writes no workbook. Name a .csv file, which Excel opens.")
    default = "csv" if suffix == ".csv" and not as_json else "jsonl"
    return FORMATS[name or default]


def _files(paths: Iterable[str], out: Path | None) -> dict[str, str]:
    files, skipped = list_files(paths)
    for note in skipped:
        say(f"Skipped {note}")
    for name in filter(is_named_as_archive, files.values()):
        say(f"{name} is asked as a whole. Unpack it to have a row for each of its files.")
    # The output may be inside an input folder, whether --out names it or the shell redirects to it.
    files.pop(os.path.realpath(out or "/dev/stdout"), None)
    if not files:
        raise RLMError("Found no files to ask.")
    return files


def _printer(form: Format) -> Callable[[Row], None]:
    def show(row: Row) -> None:
        with tqdm.external_write_mode():
            click.echo(safe(form.text(row)), nl=False)

    click.echo(form.header, nl=False)
    return show


def _record(
    rows: Iterable[Row], write: Callable[[Row], None], tally: Counter[str], total: int, verbose: bool
) -> None:
    # A terminal gets a progress bar. A log gets a line for each file instead.
    with tqdm(total=total, initial=tally.total(), unit="file", leave=False, disable=None) as bar:
        for row in rows:
            write(row)
            tally[outcome(row)] += 1
            bar.set_postfix_str(_summary(tally), refresh=False)
            bar.update()
            if verbose or bar.disable or row["error"]:
                with tqdm.external_write_mode(sys.stderr):
                    say(f"[{tally.total()}/{total}] {row['file']}: {row['error'] or outcome(row)}")


def _summary(tally: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in sorted(tally.items()))
