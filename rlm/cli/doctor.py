"""`rlm doctor`."""

import sys

import click

from rlm.cli.doctor_checks import examine
from rlm.cli.options import json_option, options_for
from rlm.cli.terminal import safe, show_json
from rlm.config.options import Settings

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command("doctor")
@json_option
@options_for("model", "api_base", "sub_model", "verifier_model", "profile", "require_isolation")
def command(as_json: bool, settings: Settings) -> None:
    """Check the model, the sandbox's walls and the caches, and say how to mend each.

    It downloads nothing, and sends a model on a server one short prompt. Exit status: 1 if a check failed.
    """
    findings = []
    for finding in examine(settings):
        findings.append(finding)
        if not as_json:
            state = click.style(f"{finding.state:8}", fg=_COLOURS[finding.state])
            click.echo(f"{state}{finding.subject:9}{safe(finding.detail)}")
            if finding.remedy:
                click.echo(" " * 17 + finding.remedy)
    if as_json:
        show_json([finding._asdict() for finding in findings])
    sys.exit(1 if any(finding.state == "failed" for finding in findings) else 0)
