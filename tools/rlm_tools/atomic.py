"""Writes a file of a cache, which other processes may be reading."""

import os
import tempfile
from pathlib import Path


def write_atomically(path: Path, *parts: bytes) -> None:
    """The file is readable by its owner alone, and gets its name only when it is whole."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
        file.writelines(parts)
    os.replace(file.name, path)
