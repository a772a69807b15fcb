"""`rlm compare`."""

from pathlib import Path

import click

from rlm.cli.options import PATH, json_option
from rlm.cli.terminal import safe, say, show_json
from rlm.errors import UsageError
from rlm.lab.folder import read_recording
from rlm.lab.formatting import format_known, markdown_table, plain_table
from rlm.lab.metrics import differences, measure

# The label and pattern of each figure.
ROWS = {
    "mode": ("Mode", "{}"),
    "model": ("Model", "{}"),
    "status": ("Status", "{}"),
    "policy_decision": ("Policy decision", "{}"),
    "correctness": ("Correctness", "{}"),
    "claim_support_rate": ("Claim support rate", "{:.0%}"),
    "unsupported_claims": ("Unsupported claims", "{:,}"),
    "source_attribution_errors": ("Source attribution errors", "{:,}"),
    "evidence_coverage": ("Evidence coverage", "{:.0%}"),
    "trace_completeness": ("Trace completeness", "{:.0%}"),
    "calls": ("Model calls", "{:,}"),
    "input_tokens": ("Input tokens", "{:,}"),
    "output_tokens": ("Output tokens", "{:,}"),
    "largest_prompt": ("Largest prompt (tokens)", "{:,}"),
    "seconds": ("Time", "{:,.1f} s"),
    "cost": ("Cost", "${:,.4f}"),
}


@click.command()
@click.argument("folders", metavar="RUN_A RUN_B", nargs=2, type=PATH)
@click.option("--markdown", is_flag=True, help="Print the table as Markdown.")
@json_option
def command(folders: tuple[Path, Path], markdown: bool, as_json: bool) -> None:
    """Set two recorded runs side by side."""
    if markdown and as_json:
        raise UsageError("Give --markdown or --json, not both.")
    recordings = [read_recording(folder) for folder in folders]
    runs = [measure(recording).model_dump() for recording in recordings]
    warnings = differences(*recordings)
    for warning in warnings:
        say(f"Warning: {warning}")
    if as_json:
        show_json({"version": 1, "runs": runs, "warnings": warnings})
        return
    rows = [
        [label, *(format_known(run[name], pattern) for run in runs)]
        for name, (label, pattern) in ROWS.items()
    ]
    table = markdown_table if markdown else plain_table
    click.echo(safe(table([["", *map(str, folders)], *rows])))
