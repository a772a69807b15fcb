"""`rlm mcp`."""

import os
import signal
from pathlib import Path

import click

from rlm.cli.options import settings_options
from rlm.cli.terminal import say
from rlm.config.options import Settings
from rlm.mcp_server import http
from rlm.mcp_server.handles import Handles
from rlm.mcp_server.server import build_server


@click.command("mcp")
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="Clients can read only what is in this folder. Default: the working directory.",
)
@click.option("--http", "over_http", is_flag=True, help="Serve streamable HTTP instead of stdio.")
@click.option(
    "--host", help=f"Implies --http. Beyond 127.0.0.1, the default, it needs {http.TOKEN_VARIABLE}."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), help="Implies --http. Default: 8000; 0 picks a free one."
)
@settings_options
def command(root: Path, over_http: bool, host: str | None, port: int | None, settings: Settings) -> None:
    """Serve the engine and its sandbox to an MCP client."""
    handles = Handles()
    server = build_server(root, settings, handles)
    try:
        if over_http or host or port is not None:
            token = os.environ.get(http.TOKEN_VARIABLE, "").strip()
            port = 8000 if port is None else port
            http.serve(server, host or "127.0.0.1", port, token, lambda url: say(f"Serving MCP at {url}"))
        else:
            # The SDK's stdin reader would survive a KeyboardInterrupt. Workers end with this process.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            server.run()
    finally:
        handles.close_all()
