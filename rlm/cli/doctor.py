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
    checks = []
    for check in examine(settings):
        checks.append(check)
        if not as_json:
            state = click.style(f"{check.state:8}", fg=_COLOURS[check.state])
            click.echo(f"{state}{check.subject:9}{safe(check.detail)}")
            if check.remedy:
                click.echo(" " * 17 + check.remedy)
    if as_json:
        show_json([check._asdict() for check in checks])
    sys.exit(1 if any(check.state == "failed" for check in checks) else 0)
