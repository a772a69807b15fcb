from types import SimpleNamespace

import pytest

from rlm.errors import RLMError
from rlm.models.embedded import catalog, open_embedded
from rlm.models.embedded.catalog import DEFAULTS, converted_path, find_weights
from rlm.models.embedded.convert import convert
from rlm.models.embedded.fetch import fetch

LARGE, MEDIUM, SMALL = (default.repo for default in DEFAULTS)


def machine(monkeypatch, memory_gb, cores):
    monkeypatch.setattr(catalog.psutil, "virtual_memory", lambda: SimpleNamespace(total=memory_gb * 2**30))
    monkeypatch.setattr(catalog.os, "cpu_count", lambda: cores)


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("memory_gb", "cores", "served", "expected"),
    [
        (32, 12, [LARGE, MEDIUM], LARGE),
        (32, 2, [LARGE, MEDIUM], MEDIUM),
        (8, 12, [LARGE, MEDIUM], MEDIUM),
        (32, 12, [SMALL], SMALL),
    ],
)
def test_the_default_suits_the_machine_and_is_served(hub, monkeypatch, memory_gb, cores, served, expected):
    machine(monkeypatch, memory_gb, cores)
    hub.repos = {repo: {"m-q4_k_m.gguf": b"GGUF"} for repo in served}
    notices = []
    assert open_embedded(None, None, notices.append).name == f"hf:{expected}"
    [notice] = notices
    assert expected in notice and "GB" in notice


def test_a_cached_default_wins_without_a_request(hub, monkeypatch):
    machine(monkeypatch, 32, 12)
    hub.repos = {repo: {"m-q4_k_m.gguf": b"GGUF"} for repo in (LARGE, MEDIUM)}
    path = fetch(find_weights(f"hf:{MEDIUM}"), print)
    hub.requests.clear()
    assert find_weights(None).path == path
    assert not hub.requests


def test_no_default_says_what_to_do(hub):
    with pytest.raises(RLMError, match="--model"):
        find_weights(None)


def test_one_quantization_is_fetched_with_all_its_shards(hub):
    shards = ["m-q4_k_m-00001-of-00002.gguf", "m-q4_k_m-00002-of-00002.gguf"]
    hub.repos["o/m"] = {name: name.encode() for name in ["m-fp16.gguf", "m-q8_0.gguf", *shards]}
    first = fetch(find_weights("hf:o/m"), print)
    assert [first.name, sorted(files_of(first.parent))] == [shards[0], shards]
    (first.parent / shards[1]).unlink()
    assert find_weights("hf:o/m").path is None
    assert fetch(find_weights("hf:o/m:Q8_0"), print).name == "m-q8_0.gguf"


def test_a_broken_download_is_not_taken_for_a_model(hub):
    hub.repos["o/m"], hub.cut_short = {"m.gguf": b"GGUF" * 100}, {"m.gguf"}
    with pytest.raises(RLMError, match="run again"):
        fetch(find_weights("hf:o/m"), print)
    assert find_weights("hf:o/m").path is None
    hub.cut_short = set()
    assert fetch(find_weights("hf:o/m"), print).read_bytes() == b"GGUF" * 100


def test_safetensors_are_converted_once(hub, checkpoint, gguf_file):
    hub.repos["o/m"] = files_of(checkpoint)
    assert fetch(find_weights("hf:o/m"), print).read_bytes() == gguf_file.read_bytes()
    assert find_weights("hf:o/m").path == converted_path("o/m")


def test_another_architecture_is_refused_before_its_weights_come(hub, checkpoint):
    hub.repos["o/m"] = files_of(checkpoint) | {"config.json": b'{"model_type": "bert"}'}
    with pytest.raises(RLMError, match="GGUF repository"):
        fetch(find_weights("hf:o/m"), print)
    assert not any(request.endswith(".safetensors") for request in hub.requests)


def test_an_interrupted_conversion_leaves_nothing(checkpoint, tmp_path):
    def interrupt(size):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        convert(checkpoint, tmp_path / "m.gguf", interrupt)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("spec", ["hf:nothing", "hf:../x", "missing.gguf"])
def test_a_bad_name_is_one_line(spec):
    with pytest.raises(RLMError, match=r"hf:OWNER|does not exist"):
        find_weights(spec)
