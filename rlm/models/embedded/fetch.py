"""Brings weights to the disk, as a GGUF file where llama.cpp is to run them."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
from tqdm import tqdm

from rlm.errors import RLMError
from rlm.models.embedded.catalog import Weights, converted_path, first_line, sizes_on_hub

Notify = Callable[[str], object]


def size_text(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(1, round(size / 1e6))} MB"


def _check_space(needs: Mapping[Path, int]) -> None:
    """`needs` are the bytes to be written under each folder. Folders may share a disk."""
    by_disk: dict[int, int] = {}
    for folder, size in needs.items():
        existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
        disk, free = existing.stat().st_dev, shutil.disk_usage(existing).free
        by_disk[disk] = by_disk.get(disk, 0) + size
        if by_disk[disk] > free:
            raise RLMError(
                f"The model needs {size_text(by_disk[disk])} of disk space, and {folder} has "
                f"{size_text(free)}: free some, or set HF_HOME and RLM_CACHE_DIR elsewhere."
            )


def _bar(total: int) -> "tqdm[Any]":
    return tqdm(total=total, unit="B", unit_scale=True, leave=False, disable=None)


def _download(repo: str, files: Sequence[str], advance: Callable[[float], object]) -> Path:
    """Download the files, and return the folder that holds them."""

    class Relay(tqdm):  # type: ignore[type-arg]
        """Draws nothing, so that all files share the caller's bar."""

        def __init__(self, **options: Any) -> None:
            super().__init__(disable=True)
            advance(options.get("initial", 0))

        def update(self, n: float | None = 1) -> None:
            advance(n or 0)

    try:
        paths = [Path(hf_hub_download(repo, file, tqdm_class=Relay)) for file in files]
    except Exception as error:  # The client's errors share no base class with those of its transport.
        raise RLMError(f"Downloading {repo} failed; run again to retry: {first_line(error)}") from None
    return paths[0].parents[files[0].count("/")]


def fetch_files(repo: str, files: Sequence[str], notify: Notify, room_for: Mapping[Path, int] = {}) -> Path:
    """Announce and download the missing files, if the disk has space for them and for `room_for`."""
    missing = [file for file in files if not isinstance(try_to_load_from_cache(repo, file), str)]
    size = sum(sizes_on_hub(repo, missing))
    _check_space({Path(constants.HF_HUB_CACHE): size, **room_for})
    if missing:
        notify(f"Downloading {repo} ({size_text(size)}), once.")
    with _bar(size) as bar:
        return _download(repo, files, bar.update)


def fetch(weights: Weights, notify: Notify) -> Path:
    if weights.path:
        return weights.path
    if weights.files[0].endswith(".gguf"):
        return fetch_files(weights.repo, weights.files, notify) / weights.files[0]

    from rlm.models.embedded.convert import check_convertible, convert, converted_size

    target = converted_path(weights.repo)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                descriptions = [file for file in weights.files if not file.endswith(".safetensors")]
                check_convertible(_download(weights.repo, descriptions, lambda size: None))
                room_for = {target: converted_size(weights.size)}
                folder = fetch_files(weights.repo, weights.files, notify, room_for)
                notify("Converting it for llama.cpp, once.")
                with _bar(weights.size) as bar:
                    convert(folder, target, bar.update)
    except OSError as error:
        raise RLMError(f"Cannot write {target}: {error.strerror}. Set RLM_CACHE_DIR elsewhere.") from None
    return target
