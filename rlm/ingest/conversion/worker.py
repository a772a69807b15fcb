"""The process that converts files. A library that aborts, hangs or fills the memory ends only this one.

For each file it reads a line, "format size", and then the bytes. It writes an empty line whenever it has
got a step further, and at last a line of JSON: the conversion, or {"error": text}.
"""

import gc
import json
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from rlm.ingest.limits import as_unreadable
from rlm.ingest.markdown import Markdown


def conversion(form: str, data: bytes, on_progress: Callable[[], object] = lambda: None) -> dict[str, Any]:
    out = Markdown(on_progress)
    # Each converter needs a library that is slow to import.
    import_module(f"rlm.ingest.{form}").write(data, out)
    out.note_left_out()
    return {
        "text": "\n".join([*out.lines, ""]),
        "stated": [sorted(out.numbers), out.total_lines, out.hidden_lines],
        "origins": out.origins,
        "notes": out.notes,
        "warnings": out.warnings,
    }


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that no library's output lands among the replies

    def send(line: str = "") -> None:
        replies.write(f"{line}\n".encode())
        replies.flush()

    gc.disable()  # A conversion makes millions of objects and frees next to none before its end.
    while request := sys.stdin.buffer.readline():
        gc.collect(0)  # All that the last file made is still in the youngest generation.
        form, size = request.decode().split()
        try:
            reply = conversion(form, sys.stdin.buffer.read(int(size)), send)
        except BaseException as error:  # A panic in a library written in Rust is no Exception.
            reply = {"error": str(as_unreadable(error))}
        send(json.dumps(reply))
        del reply


if __name__ == "__main__":
    main()
