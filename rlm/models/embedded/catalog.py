"""Which weights a model name means, and which model is the default."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rlm.config.options import cache_dir
from rlm.errors import RLMError

HUB_PREFIX = "hf:"
# Raise it when the converter's output changes, so that older conversions are made again.
CONVERSION_VERSION = 1
_SHARD = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf$)")
_PREFERRED_QUANTS = ("q4_k_m", "q8_0")
_CONFIG_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")

# The one model that the published figures are of. No other is picked in its place.
DEFAULT = "HuggingFaceTB/SmolLM3-3B"
# The same model as a ready GGUF file. It is a third of the download, so it is tried first.
DEFAULT_GGUF = "ggml-org/SmolLM3-3B-GGUF"


@dataclass(frozen=True)
class Weights:
    """Either at `path` already, or still to be fetched as `files` of `repo`."""

    name: str
    size: int
    path: Path | None = None
    repo: str = ""
    files: tuple[str, ...] = ()


def converted_path(repo: str) -> Path:
    return cache_dir() / "models" / f"{repo.replace('/', '--')}.v{CONVERSION_VERSION}.gguf"


def find_weights(spec: str | None) -> Weights:
    if spec is None:
        return _default()
    if not spec.startswith(HUB_PREFIX):
        path = Path(spec).expanduser()
        if not path.is_file():
            raise RLMError(f"The model file {spec} does not exist.")
        return Weights(path.name, path.stat().st_size, path.resolve())
    repo, _, wanted = spec.removeprefix(HUB_PREFIX).partition(":")
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo):
        raise RLMError(f"Write a hub model as hf:OWNER/REPOSITORY or hf:OWNER/REPOSITORY:FILE, not {spec}.")
    return cached_weights(repo, wanted) or _on_hub(repo, wanted)


def cached_default() -> Weights | None:
    return cached_weights(DEFAULT) or cached_weights(DEFAULT_GGUF)


def _default() -> Weights:
    if cached := cached_default():
        return cached
    with suppress(RLMError):
        return _on_hub(DEFAULT_GGUF, "")
    try:
        return _on_hub(DEFAULT, "")
    except RLMError as error:
        raise RLMError(
            f"The default model is not on this machine; name another with --model. {error}"
        ) from None


def _pick_gguf(names: list[str], wanted: str) -> tuple[str, ...]:
    """The files of one whole quantization: a single file, or all of its shards."""
    # Prefer a whole-word match, so that F16 does not pick BF16, and Q4_K does not pick Q4_K_M.
    whole_name = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9_])", re.I)
    names = [name for name in names if name.endswith(".gguf") and "mmproj" not in name]
    if wanted:
        names = list(filter(whole_name.search, names)) or names
    groups: dict[str, list[str]] = {}
    for name in sorted(names):
        if wanted.lower() in name.lower():
            groups.setdefault(_SHARD.sub("-shards", name), []).append(name)
    whole = list(filter(_is_complete, groups.values()))
    whole.sort(key=lambda files: ([quant not in files[0].lower() for quant in _PREFERRED_QUANTS], len(files)))
    return tuple(whole[0]) if whole else ()


def _is_complete(files: list[str]) -> bool:
    shard = _SHARD.search(files[0])
    return len(files) == (int(shard[1]) if shard else 1)


def _pick_checkpoint(names: list[str]) -> tuple[str, ...]:
    """The top-level safetensors files and those that describe them. Empty if there are no weights."""
    weights = [name for name in names if name.endswith(".safetensors") and "/" not in name]
    descriptions = [name for name in _CONFIG_FILES if name in names]
    return (*weights, *descriptions) if weights else ()


def _name(repo: str, wanted: str) -> str:
    return HUB_PREFIX + repo + (f":{wanted}" if wanted else "")


def cached_weights(repo: str, wanted: str = "") -> Weights | None:
    """Looks at the disk only. The hub's client links a file into its snapshot once it is whole."""
    from huggingface_hub import constants

    if not wanted and (path := converted_path(repo)).is_file():
        return Weights(_name(repo, wanted), path.stat().st_size, path)
    for snapshot in Path(constants.HF_HUB_CACHE, f"models--{repo.replace('/', '--')}").glob("snapshots/*"):
        present = [str(path.relative_to(snapshot)) for path in snapshot.rglob("*.gguf") if path.is_file()]
        if files := _pick_gguf(present, wanted):
            size = sum((snapshot / file).stat().st_size for file in files)
            return Weights(_name(repo, wanted), size, snapshot / files[0])
    return None


def _on_hub(repo: str, wanted: str) -> Weights:
    from huggingface_hub import HfApi

    try:
        info = HfApi().model_info(repo, timeout=20)
    except Exception as error:  # The client's errors share no base class with those of its transport.
        raise RLMError(f"The hub does not serve {repo}: {first_line(error)}") from None
    names = [file.rfilename for file in info.siblings or []]
    files = _pick_gguf(names, wanted)
    if not files and not wanted:
        files = _pick_checkpoint(names)
    if not files:
        raise RLMError(f"{repo} has no {wanted or 'GGUF or safetensors'} weights.")
    return Weights(_name(repo, wanted), sum(sizes_on_hub(repo, files)), repo=repo, files=files)


def sizes_on_hub(repo: str, files: Sequence[str]) -> list[int]:
    """Each file's size, asked one by one, since a mirror's listing may leave sizes out."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        return [get_hf_file_metadata(hf_hub_url(repo, file), timeout=20).size or 0 for file in files]
    except Exception as error:
        raise RLMError(f"The hub does not serve {repo}: {first_line(error)}") from None


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
