"""The worker process: it loads the documents, confines itself, and runs cells until its pipe closes."""

import contextlib
import gc
import os
import signal
import sys

from rlm_sandbox.confine import confine, die_with
from rlm_sandbox.interpreter import Interpreter
from rlm_sandbox.protocol import ROOM_PER_DOCUMENT_BYTE, Channel, ChannelError
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.shared import SharedBytes
from rlm_tools.documents.source import LineOrigin, Source, SourceKind

_SPARE_CPU_SECONDS = 5


def main() -> None:
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    with contextlib.suppress(ChannelError):
        _serve(channel)
    os._exit(0)  # tearing down a large heap would only keep an orphan alive


def _receive_source(
    channel: Channel,
    name: str,
    size: int,
    descriptor: int | None,
    kind: SourceKind,
    origins: list[list[object]],
) -> Source:
    data = channel.receive_bytes(size) if descriptor is None else SharedBytes(descriptor)
    return Source(name, data, kind, tuple(map(LineOrigin._make, origins)))


def _serve(channel: Channel) -> None:
    load = channel.receive()
    die_with(load["host_pid"])
    sources = [_receive_source(channel, *fields) for fields in load["sources"]]
    corpus = Corpus(sources, block_sizes=load["block_sizes"])
    interpreter = Interpreter(channel, corpus, load["memory_mb"], load["memory"])
    with open(os.devnull, "r+b") as nowhere:
        for descriptor in range(3):  # so that no library's output lands in a pipe
            os.dup2(nowhere.fileno(), descriptor)
    walls = confine(load["memory_mb"] * 2**20 + ROOM_PER_DOCUMENT_BYTE * corpus.size)
    channel.send("ready", walls=["language", "process", *walls], names=interpreter.reserved_names)
    del load
    gc.freeze()
    gc.enable()
    while True:
        cell = channel.receive()
        if sys.platform != "win32":
            # Unhandled, this timer kills. It ends a busy orphan where the kernel has no `die_with`.
            signal.setitimer(signal.ITIMER_PROF, min(cell["timeout"], 10**8) + _SPARE_CPU_SECONDS)
        channel.send("done", **interpreter.run(cell["code"], cell["functions"], cell["timeout"]))
