"""Brings weights to the disk as a GGUF file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock
from huggingface_hub import snapshot_download
from tqdm import tqdm

from rlm.errors import RLMError
from rlm.models.embedded.catalog import Weights, converted_path, first_line

_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")


def _download(repo: str, files: Sequence[str]) -> Path:
    try:
        folder = Path(snapshot_download(repo, allow_patterns=list(files)))
    except Exception as error:  # The client's errors share no base class with those of its transport.
        raise RLMError(f"Downloading {repo} failed; run again to retry: {first_line(error)}") from None
    if missing := [file for file in files if not (folder / file).is_file()]:
        raise RLMError(f"Downloading {repo} did not bring {missing[0]}; run again to retry.")
    return folder


def fetch(weights: Weights, notify: Callable[[str], object]) -> Path:
    if weights.path:
        return weights.path
    notify(f"Downloading {weights.repo} ({weights.size / 1e9:.1f} GB), once.")
    if weights.files[0].endswith(".gguf"):
        return _download(weights.repo, weights.files) / weights.files[0]

    from rlm.models.embedded.convert import check_convertible, convert

    target = converted_path(weights.repo)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                check_convertible(_download(weights.repo, _DESCRIPTIONS))
                folder = _download(weights.repo, _DESCRIPTIONS + weights.files)
                notify("Converting it for llama.cpp, once.")
                with tqdm(total=weights.size, unit="B", unit_scale=True, leave=False, disable=None) as bar:
                    convert(folder, target, bar.update)
    except OSError as error:
        raise RLMError(f"Cannot write {target}: {error.strerror}. Set RLM_CACHE_DIR elsewhere.") from None
    return target
