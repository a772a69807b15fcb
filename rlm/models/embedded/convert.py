"""Turns a Llama-like safetensors checkpoint into a GGUF file, without torch."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from rlm.errors import RLMError

_STORED_TYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
    "granite": gguf.MODEL_ARCH.GRANITE,
}
# llama.cpp names a pre-tokenizer instead of reading it; a wrong name garbles spacing without an error.
_PRE_TOKENIZERS = {
    ("llama", "Digits", "ByteLevel"): "smollm",
    ("llama", "ByteLevel"): "gpt-2",
    ("smollm3", "Split", "ByteLevel"): "llama-bpe",
    ("granite", "ByteLevel"): "refact",
}
# Smaller checkpoints keep eight bits: a tiny model has no accuracy to spare.
FOUR_BIT_FROM_BYTES = 4 * 10**9
# A large embedding takes gigabytes as floats, and small blocks stay in the processor's cache.
_ROWS_AT_ONCE = 32

Stored = NDArray[Any]


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def converted_size(checkpoint_bytes: int) -> int:
    """About how large the GGUF file of a 16-bit checkpoint is."""
    return int(checkpoint_bytes * (0.31 if checkpoint_bytes >= FOUR_BIT_FROM_BYTES else 0.54))


def check_convertible(folder: Path) -> None:
    """Refuse from the small files alone, before the weights are fetched."""
    if _read_json(folder / "config.json").get("rope_scaling") or _pre_tokenizer(folder) is None:
        raise RLMError("rlm converts only SmolLM, Granite 3 and the like: name a GGUF repository.")


def _pre_tokenizer(folder: Path) -> str | None:
    spec = _read_json(folder / "tokenizer.json").get("pre_tokenizer") or {}
    steps = [step.get("type") for step in spec.get("pretokenizers", [spec])]
    return _PRE_TOKENIZERS.get((_read_json(folder / "config.json").get("model_type"), *steps))


def _tensors(folder: Path) -> Iterator[tuple[str, Stored]]:
    # numpy has no bfloat16, so the safetensors library cannot hand these over.
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            start = 8 + int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(start - 8))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            offset, shape = start + entry["data_offsets"][0], tuple(entry["shape"])
            yield name, np.asarray(np.memmap(path, _STORED_TYPES[entry["dtype"]], "r", offset, shape))


def _floats(stored: Stored) -> NDArray[np.float32]:
    if stored.dtype == _STORED_TYPES["BF16"]:
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float32)


def _quantized(stored: Stored, kind: gguf.GGMLQuantizationType) -> Stored:
    starts = range(0, len(stored), _ROWS_AT_ONCE)
    return np.concatenate([gguf.quantize(_floats(stored[at : at + _ROWS_AT_ONCE]), kind) for at in starts])


def interleave_rotary(weights: Stored, heads: int) -> Stored:
    """Checkpoints keep each head's rotary pairs in two halves; llama.cpp wants them side by side."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, rows: int | None) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.__getitem__)[:rows]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_pre_tokenizer(folder) or "")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in added else gguf.TokenType.NORMAL for t in tokens])
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token["bos"] = False
    special.add_to_gguf(writer, quiet=True)


def convert(folder: Path, target: Path, advance: Callable[[int], object]) -> None:
    """Write `target`, which appears only when whole. `advance` gets the size of each tensor read."""
    config = _read_json(folder / "config.json")
    architecture = _ARCHITECTURES[config["model_type"]]
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    is_large = sum(path.stat().st_size for path in folder.glob("*.safetensors")) >= FOUR_BIT_FROM_BYTES
    partial = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, gguf.MODEL_ARCH_NAMES[architecture])
    try:
        _add_shape(writer, config)
        _add_tokenizer(writer, folder, config.get("vocab_size"))
        for name, stored in _tensors(folder):
            if heads := rotary_heads.get(name.split(".")[-2]):
                stored = interleave_rotary(stored, heads)
            gguf_name = names.get_name(name, try_suffixes=(".weight",))
            if gguf_name is None:
                raise RLMError(f"Cannot convert the tensor {name}: name a GGUF repository.")
            if stored.ndim == 1:
                writer.add_tensor(gguf_name, _floats(stored))
            else:
                # llama.cpp repacks Q4_0 for the CPU. The small key and value tensors and the embedding,
                # which also scores each next token, lose most from rounding.
                is_bulk = gguf_name.startswith("blk.") and not gguf_name.endswith(("_k.weight", "_v.weight"))
                kinds = gguf.GGMLQuantizationType
                kind = kinds.Q4_0 if is_large and is_bulk else kinds.Q8_0
                writer.add_tensor(gguf_name, _quantized(stored, kind), raw_dtype=kind)
            advance(stored.nbytes)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        writer.close()
        partial.unlink(missing_ok=True)
