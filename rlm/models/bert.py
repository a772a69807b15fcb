"""A small BERT model, run with numpy."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Floats = NDArray[np.float32]


class Encoder:
    def __init__(self, folder: Path, max_tokens: int) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)
        stored = load_file(folder / "model.safetensors")
        self._weights: dict[str, Floats] = {name.removeprefix("bert."): each for name, each in stored.items()}

    def embed(self, texts: Sequence[str]) -> Floats:
        """A row of length 1 for each text."""
        vectors = np.array([self._states(text).mean(axis=0) for text in texts])
        normed: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return normed

    def rate(self, question: str, passage: str) -> float:
        """Above 0, the passage likely answers the question."""
        pooled = np.tanh(self._linear("pooler.dense", self._states(question, passage)[0]))
        return float(self._linear("classifier", pooled)[0])

    def _states(self, text: str, second: str | None = None) -> Floats:
        # Half a character, from a command line, would stop the tokenizer.
        tokens = self._tokenizer.encode(text.encode(errors="replace").decode(), second)
        states = self._norm(
            "embeddings.LayerNorm",
            self._weights["embeddings.word_embeddings.weight"][tokens.ids]
            + self._weights["embeddings.token_type_embeddings.weight"][tokens.type_ids]
            + self._weights["embeddings.position_embeddings.weight"][: len(tokens.ids)],
        )
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._linear(f"{layer}.attention.output.dense", self._attend(layer, states))
            states = self._norm(f"{layer}.attention.output.LayerNorm", states + attended)
            inner = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._norm(
                f"{layer}.output.LayerNorm", states + self._linear(f"{layer}.output.dense", inner)
            )
        return states

    def _attend(self, layer: str, states: Floats) -> Floats:
        shape = len(states), self._config["num_attention_heads"], -1
        queries, keys, values = (
            self._linear(f"{layer}.attention.self.{part}", states).reshape(shape).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = queries @ keys.swapaxes(1, 2) / queries.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Floats = (
            (shares @ values / shares.sum(axis=-1, keepdims=True)).swapaxes(0, 1).reshape(states.shape)
        )
        return mixed

    def _linear(self, name: str, states: Floats) -> Floats:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, name: str, states: Floats) -> Floats:
        centred = states - states.mean(axis=-1, keepdims=True)
        spread = np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        normed: Floats = centred / spread * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
        return normed


def _gelu(x: Floats) -> Floats:
    curved: Floats = 0.5 * x * (1 + np.tanh(0.7978845608 * x * (1 + 0.044715 * x * x)))
    return curved
