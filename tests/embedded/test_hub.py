import shutil
from types import SimpleNamespace

import pytest

from rlm.errors import RLMError
from rlm.models.embedded import open_embedded
from rlm.models.embedded.catalog import DEFAULT, DEFAULT_GGUF, converted_path, find_weights
from rlm.models.embedded.convert import convert
from rlm.models.embedded.fetch import fetch


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("served", [[DEFAULT_GGUF, DEFAULT], [DEFAULT]])
def test_the_default_is_the_measured_model_as_gguf_where_that_is_served(hub, served):
    hub.repos = {repo: {"m-q4_k_m.gguf": b"GGUF"} for repo in served}
    notices = []
    assert open_embedded(None, None, notices.append).name == f"hf:{served[0]}"
    assert served[0] in notices[0]


def test_a_cached_default_wins_without_a_request(hub):
    hub.repos = {DEFAULT: {"m-q4_k_m.gguf": b"GGUF"}}
    path = fetch(find_weights(None), print)
    hub.requests.clear()
    assert find_weights(None).path == path
    assert not hub.requests


def test_weights_of_an_earlier_default_are_not_used(hub):
    earlier = converted_path("HuggingFaceTB/SmolLM2-1.7B-Instruct")
    earlier.parent.mkdir(parents=True)
    earlier.write_bytes(b"GGUF")
    hub.repos = {DEFAULT: {"m.gguf": b"GGUF"}}
    assert find_weights(None).repo == DEFAULT


def test_a_download_is_announced_with_its_size(hub):
    hub.repos["o/m"] = {"m.gguf": b"GGUF" * 750_000}
    notices = []
    fetch(find_weights("hf:o/m"), notices.append)
    assert notices == ["Downloading o/m (3 MB), once."]


def test_nothing_is_fetched_onto_a_full_disk(hub, monkeypatch):
    hub.repos["o/m"] = {"m.gguf": b"GGUF" * 750_000}
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=2_000_000))
    with pytest.raises(RLMError, match=r"needs 3 MB of disk space, and .* has 2 MB"):
        fetch(find_weights("hf:o/m"), print)
    assert find_weights("hf:o/m").path is None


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
    assert not any(method == "GET" and path.endswith(".safetensors") for method, path in hub.requests)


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
