"""The kernel's walls alone: unrestricted Python, against this test's own files, listeners and process."""

import json
import socket
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these walls are Linux's")

PROBE = """
import ctypes, json, os, resource, socket, sys
from rlm_sandbox import confine
wall, folder, tcp, udp = sys.argv[1:]
parent = os.getppid()

def fork():
    if os.fork() == 0:
        os._exit(0)
    os.wait()

def raise_limit():
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))

attempts = {
    "read": lambda: open(folder + "/secret").read(),
    "list": lambda: os.listdir(folder),
    "write": lambda: open(folder + "/new", "w").close(),
    "delete": lambda: os.unlink(folder + "/spare"),
    "stat": lambda: os.stat(folder + "/secret"),
    "tcp": lambda: socket.socket().connect(("127.0.0.1", int(tcp))),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", int(udp))),
    "fork": fork,
    "exec": lambda: os.execv(folder + "/secret", ["secret"]),
    "signal": lambda: os.kill(parent, 0),
    "raise limit": raise_limit,
    "allocate": lambda: bytes(2**28),
}
standing = {"none": lambda: True, "landlock": confine.apply_landlock, "seccomp": confine.apply_seccomp,
            "all": lambda: "seccomp" in confine.confine(2**26)}[wall]()
stopped = []
for name, attempt in attempts.items():
    try:
        attempt()
    except (PermissionError, MemoryError, ValueError):
        stopped.append(name)
    except OSError:
        assert name == "exec"  # allowed, but the file is no program
print(json.dumps(stopped if standing else None))
"""
FILES = {"read", "list", "write", "delete", "exec"}
CALLS = FILES | {"stat", "tcp", "udp", "fork", "signal", "raise limit"}


def stopped_by(wall, folder):
    (folder / "secret").write_text("secret")
    (folder / "secret").chmod(0o700)
    (folder / "spare").touch()
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        ports = [str(listener.getsockname()[1]) for listener in (tcp, udp)]
        output = subprocess.check_output([sys.executable, "-c", PROBE, wall, folder, *ports], timeout=60)
    if (stopped := json.loads(output)) is None:
        pytest.skip(f"this kernel has no {wall}")
    return set(stopped)


def test_without_a_wall_the_attempts_succeed(tmp_path):
    assert stopped_by("none", tmp_path) <= {"raise limit"}  # the tests may run under a hard limit
    assert (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("wall", "stops"), [("landlock", FILES), ("seccomp", CALLS), ("all", CALLS | {"allocate"})]
)
def test_wall_stops(tmp_path, wall, stops):
    assert stopped_by(wall, tmp_path) >= stops
    assert sorted(path.name for path in tmp_path.iterdir()) == ["secret", "spare"]
