"""Containers, and machines on which the embedded model cannot run."""

import builtins
import json
import platform

import psutil
import pytest
import xllamacpp

from rlm.config import machine
from rlm.errors import RLMError
from rlm.models.embedded import catalog, engine, library
from tests.front.support import rlm


@pytest.fixture
def container(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUP", tmp_path / "own")
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 32)
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda pid: range(16), raising=False)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


@pytest.mark.parametrize(
    ("files", "cores", "memory"),
    [
        ({}, 16, None),
        ({"own": "0::/\n", "cpu.max": "max 100000\n", "memory.max": "max\n"}, 16, None),
        ({"own": "0::/\n", "cpu.max": "150000 100000\n", "memory.max": "5000000\n"}, 2, 5_000_000),
        ({"own": "0::/pod/app\n", "pod/cpu.max": "300000 100000", "pod/app/memory.max": "70000"}, 3, 70_000),
        (
            {
                "own": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n",
                "cpu,cpuacct/cpu.cfs_quota_us": "50000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "9000",
            },
            1,
            9000,
        ),
    ],
)
def test_cores_and_memory_follow_a_containers_limits(container, files, cores, memory):
    container(files)
    assert (machine.cores(), machine.memory_bytes()) == (cores, memory or psutil.virtual_memory().total)


def test_the_engine_takes_its_threads_and_its_room_from_the_container(container, gguf_file, monkeypatch):
    threads = []

    def server(params):
        threads.extend([params.cpuparams.n_threads, params.cpuparams_batch.n_threads])
        raise RuntimeError("far enough")

    monkeypatch.setattr(xllamacpp, "Server", server)
    container({"own": "0::/\n", "cpu.max": "300000 100000"})
    with pytest.raises(RLMError, match="far enough"):
        engine.Engine(gguf_file, 512)
    assert threads == [3, 3]
    container({"memory.max": "1000"})
    with pytest.raises(RLMError, match="this machine or container"):
        engine.Engine(gguf_file, 512)


def test_a_missing_system_library_is_named_by_ask_and_by_doctor(gguf_file, tmp_path, monkeypatch):
    real_import = builtins.__import__

    def without_libgomp(name, *more, **named):
        if name == "xllamacpp":
            raise ImportError("libgomp.so.1: cannot open shared object file: No such file or directory")
        return real_import(name, *more, **named)

    monkeypatch.setattr(builtins, "__import__", without_libgomp)
    (tmp_path / "a.txt").write_text("The fee is 5.")
    asked = rlm("ask", "What is the fee?", str(tmp_path / "a.txt"), "--model", str(gguf_file))
    assert asked.exit_code == 1 and "apt install libgomp1" in asked.stderr
    model = json.loads(rlm("doctor", "--json", "--model", "hf:not/downloaded").stdout)[0]
    assert model["state"] == "failed" and "libgomp1" in model["remedy"]


def test_a_processor_without_avx2_is_told_to_use_a_server(tmp_path, monkeypatch):
    (tmp_path / "cpuinfo").write_text("flags : sse4_2 avx\n")
    monkeypatch.setattr(library, "CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    with pytest.raises(RLMError, match=r"AVX2.*Ollama"):
        library.load_library()


@pytest.mark.parametrize(
    ("wanted", "name"), [("F16", "f16"), ("bf16", "BF16"), ("Q4_K", "Q4_K"), ("K_M", "Q4_K_M")]
)
def test_a_quantization_is_matched_as_a_whole_name_first(wanted, name):
    names = [f"m-{each}.gguf" for each in ("BF16", "f16", "Q4_K_M", "Q4_K")]
    assert catalog._pick_gguf(names, wanted) == (f"m-{name}.gguf",)
