"""Checks of the installation. Each says what it found and, if something is wrong, how to fix it."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from rlm.config import machine
from rlm.config.options import Limits, Settings, cache_dir
from rlm.errors import BudgetExceeded, RLMError
from rlm.events import Emitter
from rlm.models.abilities import Abilities, HasAbilities, fit_profile
from rlm.models.budget import Budget
from rlm.models.caller import Caller
from rlm.models.embedded import is_embedded
from rlm.models.embedded.catalog import HUB_PREFIX, cached_default, cached_weights, find_weights
from rlm.models.embedded.library import CannotRun, load_library
from rlm.models.protocol import Request
from rlm.models.resolve import resolve_model
from rlm.prompts import render
from rlm.repl.sandboxes import sandbox_for
from rlm_sandbox import SandboxError
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source

PROBE_SECONDS = 60
# Disk space for the default model's download, its conversion and its saved states.
ROOM_BYTES = 8e9
_WALL_NEEDS = {
    "rlimits": "Linux",
    "landlock": "Linux 5.13 or later with Landlock on",
    "seccomp": "Linux on x86-64 or ARM64",
}


class Check(NamedTuple):
    """The outcome of one check. The state "warning" means that rlm still works."""

    subject: str
    state: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""


def examine(settings: Settings) -> Iterator[Check]:
    """Downloads nothing. A model on a server is sent one short prompt, with no document."""
    others = filter(None, (settings.sub_model, settings.verifier_model))
    for name in dict.fromkeys((settings.model, *others)):
        try:
            local = is_embedded(name, settings.api_base)
            yield _check_embedded(name or None) if local else _check_remote(name, settings)
        except RLMError as error:
            yield Check("model", "failed", str(error))
    yield _sandbox(settings)
    yield _cache()


def _check_embedded(spec: str | None) -> Check:
    try:
        library = load_library()
    except CannotRun as error:
        return Check("model", "failed", error.problem, error.remedy)
    if spec is None:
        weights = cached_default()
    elif spec.startswith(HUB_PREFIX):
        repo, _, wanted = spec.removeprefix(HUB_PREFIX).partition(":")
        weights = cached_weights(repo, wanted)
    else:
        weights = find_weights(spec)
    if not weights or not weights.path:
        remedy = "The first question downloads it, some gigabytes. Or name another with --model."
        return Check("model", "warning", f"{spec or 'The default model'} is not downloaded yet.", remedy)
    try:
        with weights.path.open("rb") as file:
            if file.read(4) != b"GGUF":
                return Check("model", "failed", f"{weights.path} is not a GGUF file.", "Fetch it again.")
    except OSError as error:
        return Check("model", "failed", f"Cannot read {weights.path}: {error.strerror}.", "Check its mode.")
    room = f"{machine.cores()} cores and {_size(machine.memory_bytes())} of memory"
    found = f"{weights.name} ({_size(weights.size)}) is at {weights.path}"
    return Check("model", "ok", f"{found}, for xllamacpp {library.__version__}, on {room}.")


def _check_remote(name: str | None, settings: Settings) -> Check:
    model, profile = resolve_model(name, settings.api_base, settings.profile, lambda text: None)
    abilities = model.abilities() if isinstance(model, HasAbilities) else Abilities()
    if not settings.profile:
        profile = fit_profile(profile, abilities)
    caller = Caller(model, profile, Budget(Limits(deadline=PROBE_SECONDS)))
    request = Request([{"role": "user", "content": render("doctor")}], max_tokens=16)
    try:
        caller.call(request, "doctor", Emitter())
    except BudgetExceeded:
        detail = f"{model.name} did not reply in {PROBE_SECONDS} s."
        return Check("model", "failed", detail, "If it was still loading, try again; else check its server.")
    window = f"a window of {profile.window:,} tokens"
    detail = f"{model.name} replies; its profile is {profile.name}, with {window}."
    return Check("model", "warning" if abilities.notice else "ok", detail, abilities.notice or "")


def _sandbox(settings: Settings) -> Check:
    reinstall = "Reinstall rlm, or drop --require-isolation if the system has no seccomp."
    try:
        with sandbox_for(Corpus([Source("probe", b"one\ntwo\n")]), settings) as sandbox:
            cell, walls = sandbox.run("FINAL(len(grep('two')))"), sandbox.walls
    except SandboxError as error:
        return Check("sandbox", "failed", str(error), reinstall)
    if cell.value != 1:
        return Check("sandbox", "failed", f"A trial cell failed: {cell.error}", reinstall)
    detail = f"Cells run, behind these walls: {', '.join(walls)}."
    if missing := [f"{wall} needs {need}" for wall, need in _WALL_NEEDS.items() if wall not in walls]:
        remedy = f"{'; '.join(missing)}. For untrusted files, use such a system or a virtual machine."
        return Check("sandbox", "warning", detail, remedy)
    return Check("sandbox", "ok", detail)


def _cache() -> Check:
    folder = cache_dir()
    elsewhere = "RLM_CACHE_DIR to a folder that you can write to"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            free = shutil.disk_usage(folder).free
        subfolders = filter(Path.is_dir, sorted(folder.iterdir()))
        parts = [f"{part.name} {_size(_bytes_in(part))}" for part in subfolders]
    except OSError as error:
        return Check("cache", "failed", f"Cannot use {folder}: {error.strerror}.", f"Set {elsewhere}.")
    detail = f"{folder} holds {', '.join(parts) or 'nothing'}; {_size(free)} free."
    if free < ROOM_BYTES:
        remedy = f"A model needs up to {_size(ROOM_BYTES)}. Delete any of these, or set {elsewhere}."
        return Check("cache", "warning", detail, remedy)
    return Check("cache", "ok", detail)


def _bytes_in(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


def _size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
