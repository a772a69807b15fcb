"""The encoder's arithmetic, on one layer of seeded weights."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from rlm.models.bert import Encoder

WORDS = ["<s>", "</s>", "who", "built", "it", "Ida", "Marsh", "in", "May"]
SIZE = 16
LINEAR = ["attention.self.query", "attention.self.key", "attention.self.value"]
LINEAR += ["attention.output.dense", "intermediate.dense", "output.dense"]


def encoder_in(folder, spread, answer=("Ida", "Marsh")):
    """A word is a dimension. With a `spread` of 0 the layer changes nothing, and the head finds `answer`."""
    random = np.random.default_rng(0)
    weights = {
        "embeddings.word_embeddings.weight": np.eye(len(WORDS), SIZE),
        "embeddings.token_type_embeddings.weight": np.zeros((1, SIZE)),
        "embeddings.position_embeddings.weight": random.normal(0, spread, (34, SIZE)),
        "qa_outputs.weight": 3 * np.eye(SIZE)[list(map(WORDS.index, answer))],
        "qa_outputs.bias": np.zeros(2),
    }
    for name in LINEAR:
        weights[f"encoder.layer.0.{name}.weight"] = random.normal(0, spread, (SIZE, SIZE))
        weights[f"encoder.layer.0.{name}.bias"] = np.zeros(SIZE)
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        weights |= {f"{name}.LayerNorm.weight": np.ones(SIZE), f"{name}.LayerNorm.bias": np.zeros(SIZE)}
    save_file({name: each.astype(np.float32) for name, each in weights.items()}, folder / "model.safetensors")
    config = {"model_type": "roberta", "pad_token_id": 1, "hidden_size": SIZE, "layer_norm_eps": 1e-5}
    (folder / "config.json").write_text(
        json.dumps(config | {"num_hidden_layers": 1, "num_attention_heads": 2})
    )
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 0), trim_offsets=False)
    tokenizer.save(str(folder / "tokenizer.json"))
    return Encoder(folder, 32)


def test_a_text_has_the_same_vector_alone_and_among_others(tmp_path):
    encoder, texts = encoder_in(tmp_path, 0.5), ["who built it", "Ida", "it built who", "in May", "Marsh"]
    together = encoder.embed(texts)
    assert together == pytest.approx(np.vstack([encoder.embed([text]) for text in texts]), abs=1e-5)
    assert together[0] @ together[2] < 0.99


def test_the_answer_is_taken_from_the_passage_and_not_from_the_question(tmp_path):
    encoder = encoder_in(tmp_path, 0)
    assert encoder.extract("who", "in May Ida  Marsh built it") == ("Ida  Marsh", pytest.approx(1, abs=0.01))
    assert encoder.extract("who Ida Marsh", "built it in May")[1] < 0.1
    assert encoder.extract("who", "") == ("", 0)


def test_an_answer_does_not_end_before_it_starts(tmp_path):
    assert encoder_in(tmp_path, 0).extract("who", "Marsh in Ida")[1] < 0.1


def test_no_answer_takes_its_share(tmp_path):
    assert encoder_in(tmp_path, 0, answer=("<s>", "<s>")).extract("who", "Ida")[1] < 0.01
