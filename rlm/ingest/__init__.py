"""From paths to a corpus."""

from rlm.ingest.loader import Document, Input, load
from rlm.ingest.walk import expand

__all__ = ["Document", "Input", "expand", "load"]
