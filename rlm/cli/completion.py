"""`rlm completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the script that sets up completion for a shell.

    \b
    bash, zsh:  eval "$(rlm completion bash)"
    fish:       rlm completion fish | source
    """
    click.echo(_SHELLS[shell](ctx.find_root().command, {}, "rlm", "_RLM_COMPLETE").source())
