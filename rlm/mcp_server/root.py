"""Keeps a client's paths inside one folder."""

import os
from pathlib import Path

from rlm.errors import RLMError


def confined(root: Path, given: str) -> Path:
    """The real path that `given` leads to. Folders are safe too, since loading follows no link in one."""
    try:
        # At a loop of links, realpath gives up and leaves the links after it unresolved.
        path = Path(os.path.realpath(os.path.realpath(root / os.path.expanduser(given))))
    except ValueError:
        raise RLMError(f"{given[:200]!r} is not a path.") from None
    # This comes first, so that a client cannot learn what exists outside.
    if not path.is_relative_to(root):
        raise RLMError(f"{given[:200]!r} is outside the server's root, {root} (--root).")
    if os.path.realpath(path) != str(path):
        raise RLMError(f"{given[:200]!r} leads through a loop of links.")
    # A pipe or a device would block the call for ever.
    if not given.strip() or not (os.path.isfile(path) or os.path.isdir(path)):
        raise RLMError(f"{given[:200]!r}: no such file or folder in {root}.")
    return path
