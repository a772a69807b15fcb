import os

import pytest


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path_factory):
    """Keep the developer's settings and caches out of every test."""
    for name in [name for name in os.environ if name.startswith("RLM_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("RLM_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub")))
