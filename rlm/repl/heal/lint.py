"""Runs ruff over a cell: its safe fixes are applied, and what would fail is reported."""

import json
import subprocess
from collections.abc import Collection
from difflib import get_close_matches

from ruff import find_ruff_bin

from rlm.errors import RLMError
from rlm.repl.prompt import feedback_text
from rlm.repl.source import names_bound, parse

MAX_FAULTS = 4
TIMEOUT_SECONDS = 20

_UNDEFINED_NAME = "F821"
# Faults that stop a cell: undefined names, broken format strings, and statements out of their place.
_BAD_FORMAT = ("F501", "F502", "F503", "F507", "F521", "F524")
_MISPLACED = ("F701", "F702", "F704", "F706")
_FATAL = (_UNDEFINED_NAME, "F823", *_BAD_FORMAT, *_MISPLACED)
# `is` with a literal, an invalid escape, and a trailing semicolon. An unused import may serve a later cell.
_FIXABLE = ("F632", "W605", "E703")


def lint(code: str, live_names: Collection[str]) -> tuple[str, list[str], list[str]]:
    """The fixed code, the fixes, and the faults that remain."""
    findings = json.loads(_ruff(code, live_names, "--output-format=json"))
    fixes = [f"ruff {found['code']}: {found['message']}" for found in findings if found["code"] in _FIXABLE]
    faults: dict[str, str] = {}
    for found in (found for found in findings if found["code"] in _FATAL):
        similar = []
        if found["code"] == _UNDEFINED_NAME:
            known = {*live_names, *names_bound(parse(code))} - {name := found["message"].split("`")[1]}
            similar = get_close_matches(name, sorted(known), n=1, cutoff=0.75)
        fault = feedback_text(
            "fault", number=found["location"]["row"], message=found["message"], similar=similar
        )
        faults.setdefault(found["message"], fault)
    if fixes:
        code = _ruff(code, live_names, "--fix-only")
    return code, fixes, list(faults.values())[:MAX_FAULTS]


def _ruff(code: str, live_names: Collection[str], action: str) -> str:
    names = json.dumps(sorted(filter(str.isidentifier, live_names)), ensure_ascii=False)
    options = ["--isolated", "--no-cache", "--quiet", "--exit-zero", "--target-version=py313", action]
    options += [f"--select={','.join(_FATAL + _FIXABLE)}", f"--config=builtins={names}"]
    try:
        # An empty environment, since RUFF_* variables can redirect the output.
        done = subprocess.run(
            [find_ruff_bin(), "check", *options, "-"],
            input=code.encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            env={},
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise RLMError(f"ruff failed ({type(error).__name__}): reinstall it, or pass --no-heal.") from error
    return done.stdout.decode()
