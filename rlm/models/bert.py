"""A small BERT or RoBERTa model, run with numpy."""

import json
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Encoding, Tokenizer

Floats = NDArray[np.float32]
_LONGEST_ANSWER_TOKENS = 40
_BATCH = 32


class Encoder:
    def __init__(self, folder: Path, max_tokens: int) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)
        stored = load_file(folder / "model.safetensors")
        prefix = f"{self._config['model_type']}."
        self._weights: dict[str, Floats] = {name.removeprefix(prefix): each for name, each in stored.items()}
        self._first_position = self._config["pad_token_id"] + 1 if prefix == "roberta." else 0

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        tokens = list(map(self._tokens, texts))
        vectors = np.zeros((len(texts), self._config["hidden_size"]), np.float32)
        by_length = sorted(range(len(texts)), key=lambda at: len(tokens[at]))
        # Texts of equal length are batched, since for a short text most time goes to reading the weights.
        for _, group in groupby(by_length, key=lambda at: len(tokens[at])):
            while batch := list(islice(group, _BATCH)):
                vectors[batch] = self._states([tokens[at] for at in batch]).mean(axis=1)
        normed: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return normed

    def rate(self, question: str, passage: str) -> float:
        """A relevance score. Above 0, the passage likely answers the question."""
        pooled = np.tanh(self._linear("pooler.dense", self._states([self._tokens(question, passage)])[0, 0]))
        return float(self._linear("classifier", pooled)[0])

    def extract(self, question: str, passage: str) -> tuple[str, float]:
        """The words of the passage that most likely answer the question, and how likely."""
        tokens = self._tokens(question, passage)
        places = [at for at, part in enumerate(tokens.sequence_ids) if part == 1]
        if not places:
            return "", 0.0
        # The very first token stands for "no answer", and takes its share.
        starts, ends = _softmax(self._linear("qa_outputs", self._states([tokens])[0, [0, *places]]).T)[:, 1:]
        shares = np.tril(np.triu(np.outer(starts, ends)), _LONGEST_ANSWER_TOKENS)
        first, last = divmod(int(shares.argmax()), len(places))
        start, end = tokens.offsets[places[first]][0], tokens.offsets[places[last]][1]
        return passage[start:end], float(shares.max())

    def _tokens(self, text: str, second: str | None = None) -> Encoding:
        # A lone surrogate, from a command line, would stop the tokenizer.
        return self._tokenizer.encode(text.encode(errors="replace").decode(), second)

    def _states(self, batch: Sequence[Encoding]) -> Floats:
        """The last hidden states, by text, token and dimension. The texts must be of equal length."""
        ids, parts = np.array([each.ids for each in batch]), np.array([each.type_ids for each in batch])
        positions = self._first_position + np.arange(len(batch[0]))
        states = self._norm(
            "embeddings.LayerNorm",
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.token_type_embeddings.weight"][parts]
            + self._weights["embeddings.position_embeddings.weight"][positions],
        )
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._linear(f"{layer}.attention.output.dense", self._attend(layer, states))
            states = self._norm(f"{layer}.attention.output.LayerNorm", states + attended)
            inner = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            outer = self._linear(f"{layer}.output.dense", inner)
            states = self._norm(f"{layer}.output.LayerNorm", states + outer)
        return states

    def _attend(self, layer: str, states: Floats) -> Floats:
        shape = *states.shape[:2], self._config["num_attention_heads"], -1
        queries, keys, values = (
            self._linear(f"{layer}.attention.self.{part}", states).reshape(shape).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        shares = _softmax(queries @ keys.swapaxes(2, 3) / queries.shape[-1] ** 0.5)
        return (shares @ values).swapaxes(1, 2).reshape(states.shape)

    def _linear(self, name: str, states: Floats) -> Floats:
        product = np.tensordot(states, self._weights[f"{name}.weight"].T, axes=1)
        mapped: Floats = product + self._weights[f"{name}.bias"]
        return mapped

    def _norm(self, name: str, states: Floats) -> Floats:
        centred = states - states.mean(axis=-1, keepdims=True)
        spread = np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        normed: Floats = centred / spread * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
        return normed


def _softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return shares


def _gelu(x: Floats) -> Floats:
    curved: Floats = 0.5 * x * (1 + np.tanh(0.7978845608 * x * (1 + 0.044715 * x * x)))
    return curved
