import os
import socket
from contextlib import ExitStack

import pytest

from benchmarks.mock_provider import OWN_PORTS, MockProvider
from rlm.models import meter


@pytest.fixture(autouse=True)
def only_own_servers(monkeypatch):
    """Stop a connection to anything but a test's own server before it is made, and fail the test."""
    strays = []
    connect, look_up = socket.socket.connect, socket.getaddrinfo

    def check(host, port):
        if host != "127.0.0.1" or port not in OWN_PORTS:
            strays.append((host, port))
            raise PermissionError(f"{host}:{port} is not this test's server")

    monkeypatch.setattr(socket.socket, "connect", lambda self, to: check(*to[:2]) or connect(self, to))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *a, **k: check(*a[:2]) or look_up(*a, **k))
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_AUTH_TOKEN", "_PROXY")):
            monkeypatch.delenv(name)
    before = set(os.environ)
    yield
    for name in set(os.environ) - before:
        if name.upper().endswith("_PROXY"):
            del os.environ[name]
    assert not strays


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(meter, "BACKOFF", (0, 0, 0))


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda *script: servers.enter_context(MockProvider(*script))
