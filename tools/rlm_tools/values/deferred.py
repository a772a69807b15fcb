"""Patterns that are compiled on first use. Compiling them all would add a fifth to every sandbox's start."""

import re
from typing import cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(*self._source), name)
        setattr(self, name, value)  # later uses go straight to the compiled pattern
        return value


def deferred_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Has the methods of `re.compile(pattern, flags)`, but cannot be passed to the functions of `re`."""
    return cast("re.Pattern[str]", _Deferred(pattern, flags))
