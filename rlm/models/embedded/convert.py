"""Turns a Llama-family safetensors checkpoint into a GGUF file, without torch."""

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
# llama.cpp names a pre-tokenizer instead of reading it; a wrong name garbles spacing without an error.
_PRE_TOKENIZERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}
# Four bits read only 1.4 times faster, and a tiny model has no accuracy to spare.
_QUANT = gguf.GGMLQuantizationType.Q8_0

Tensor = NDArray[np.float32]


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def check_convertible(folder: Path) -> None:
    """Refuse from the small files alone, before the weights are fetched."""
    config = _read_json(folder / "config.json")
    if config.get("model_type") != "llama" or config.get("rope_scaling") or _pre_tokenizer(folder) is None:
        raise RLMError("rlm converts only plain Llama checkpoints such as SmolLM2: name a GGUF repository.")


def _pre_tokenizer(folder: Path) -> str | None:
    spec = _read_json(folder / "tokenizer.json").get("pre_tokenizer") or {}
    return _PRE_TOKENIZERS.get(tuple(step.get("type") for step in spec.get("pretokenizers", [spec])))


def _tensors(folder: Path) -> Iterator[tuple[str, Tensor, int]]:
    # numpy has no bfloat16, so the safetensors library cannot hand these over.
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            start = 8 + int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(start - 8))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            offset, shape = start + entry["data_offsets"][0], tuple(entry["shape"])
            stored = np.memmap(path, _STORED_TYPES[entry["dtype"]], "r", offset, shape)
            if entry["dtype"] == "BF16":
                yield name, (np.asarray(stored, np.uint32) << 16).view(np.float32), stored.nbytes
            else:
                yield name, np.asarray(stored, np.float32), stored.nbytes


def interleave_rotary(weights: Tensor, heads: int) -> Tensor:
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


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_pre_tokenizer(folder) or "")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in added else gguf.TokenType.NORMAL for t in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def convert(folder: Path, target: Path, advance: Callable[[int], object]) -> None:
    """Write `target`, which appears only when whole. `advance` gets the size of each tensor read."""
    config = _read_json(folder / "config.json")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    partial = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    try:
        _add_shape(writer, config)
        _add_tokenizer(writer, folder)
        for name, weights, stored_bytes in _tensors(folder):
            if heads := rotary_heads.get(name.split(".")[-2]):
                weights = interleave_rotary(weights, heads)
            gguf_name = names.get_name(name, try_suffixes=(".weight",))
            if gguf_name is None:
                raise RLMError(f"Cannot convert the tensor {name}: name a GGUF repository.")
            if weights.ndim == 1:
                writer.add_tensor(gguf_name, weights)
            else:
                writer.add_tensor(gguf_name, gguf.quantize(weights, _QUANT), raw_dtype=_QUANT)
            advance(stored_bytes)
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
