"""Streamable HTTP: on loopback, or anywhere behind a token."""

import secrets
import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from rlm.errors import RLMError, UsageError

TOKEN_VARIABLE = "RLM_MCP_TOKEN"
# For exactly these the SDK checks the Host and Origin headers, which keeps web pages out.
LOOPBACK = ("127.0.0.1", "localhost", "::1")
_LOCAL_ORIGINS = ["http://127.0.0.1:*", "http://localhost:*", "http://[::1]:*"]


def serve(server: MCPServer[Any], host: str, port: int, token: str, announce: Callable[[str], None]) -> None:
    if host not in LOOPBACK and not token:
        raise UsageError(
            f"To listen on {host}, set {TOKEN_VARIABLE}: without it anyone could read the files."
        )
    # A proxy forwards its public Host, so with a token that check is off: web pages lack the token anyway.
    proxied = TransportSecuritySettings(validate_host=False, allowed_origins=_LOCAL_ORIGINS)
    security = proxied if token and host in LOOPBACK else None
    app: ASGIApp = server.streamable_http_app(host=host, transport_security=security)
    if token:
        app = _require_token(token, app)
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise RLMError(f"Cannot listen on {shown}:{port}: {error.strerror}; try another --port.") from None
    with listener:
        announce(f"http://{shown}:{listener.getsockname()[1]}/mcp")
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])


def _require_token(token: str, app: ASGIApp) -> ASGIApp:
    refusal = PlainTextResponse("A valid bearer token is needed.", 401, {"WWW-Authenticate": "Bearer"})

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = dict(scope.get("headers", ())).get(b"authorization", b"").partition(b" ")
        known = scheme.lower() == b"bearer" and secrets.compare_digest(given, token.encode())
        handler = app if known or scope["type"] == "lifespan" else refusal
        await handler(scope, receive, send)

    return guarded
