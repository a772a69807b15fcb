"""From paths to a corpus."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rlm.ingest.loader import Document, Input, load
    from rlm.ingest.walk import expand

__all__ = ["Document", "Input", "expand", "load"]

# Names load on first use, so that the converting process starts without the loader.
_HOMES = {"Document": "loader", "Input": "loader", "load": "loader", "expand": "walk"}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"rlm.ingest.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'rlm.ingest' has no attribute {name!r}")
