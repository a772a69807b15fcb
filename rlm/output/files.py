"""`--out`: the answer as a file, whose ending says what is written."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from rlm.errors import RLMError, UsageError
from rlm.ingest.walk import expand
from rlm.output.formats import as_csv, as_markdown, as_page, as_workbook, inert_markdown
from rlm.output.scripts import script_text
from rlm.output.shapes import as_cell, as_chart, as_grid

ENDINGS = (".csv", ".xlsx", ".json", ".md", ".svg", ".png", ".html", ".py")


class Answer(NamedTuple):
    """`sources` are the names of the files that `code` was written for."""

    value: Any
    code: str | None
    sources: Sequence[str]
    title: str = ""


def check_target(target: Path, paths: Sequence[str | Path]) -> None:
    """Refuse, before any work is done, a file that cannot be written or is among the inputs."""
    if target.suffix.lower() not in ENDINGS:
        raise UsageError(f"--out {target}: the name has to end in one of {', '.join(ENDINGS)}.")
    if not os.path.isdir(target.parent):
        raise UsageError(f"--out {target}: there is no folder {target.parent}.")
    check_is_no_input("--out", target, paths)


def check_is_no_input(option: str, target: Path, paths: Sequence[str | Path]) -> None:
    """`paths` are the files and folders that the command reads, or writes under another option."""
    is_input = any(os.path.realpath(path) == os.path.realpath(target) for path in paths)
    for file in expand(paths)[0] if os.path.exists(target) else ():
        with suppress(OSError):  # standard input may be no file, and loading names a missing one
            is_input |= os.path.samestat(os.fstat(0) if str(file) == "-" else file.stat(), target.stat())
    if is_input:
        raise UsageError(f"{option} {target} is one of the input files: choose another name.")


def write_answer(target: Path, answer: Answer) -> list[str]:
    """Write the file, and give any notes on it."""
    content, notes = _content(target.suffix.lower(), answer)
    try:
        target.write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))
    except OSError as error:
        raise RLMError(f"Cannot write {target}: {error.strerror}.") from None
    return notes


def _content(ending: str, answer: Answer) -> tuple[str | bytes, list[str]]:
    value = answer.value
    match ending:
        case ".py":
            if not answer.code:
                raise RLMError("This answer has no code to save: it was read, not computed.")
            return script_text(answer.code, answer.sources), []
        case ".json":
            return json.dumps(value, ensure_ascii=False, indent=2) + "\n", []
        case ".md" if isinstance(value, list | dict):
            return as_markdown(as_grid(value)), []
        case ".md":
            return inert_markdown(as_cell(value)) + "\n", []
        case ".csv":
            return as_csv(as_grid(value))
        case ".xlsx":
            return as_workbook(as_grid(value)), []
    if not (chart := as_chart(value)):
        raise RLMError(f"The answer is no chart, so it cannot be {ending}: use .csv, .xlsx, .json or .md.")
    if ending == ".html":
        return as_page(chart, as_grid(value), answer.title), []
    from rlm.output.pictures import draw  # Slow to import.

    return draw(chart, "png" if ending == ".png" else "svg", answer.title)
