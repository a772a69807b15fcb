"""The cores and memory that this process may use. In a container, the system reports those of the host."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUP = Path("/proc/self/cgroup")


def cores() -> int:
    """The usable physical cores: a second thread on a core only slows arithmetic down."""
    counts = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if affinity := getattr(os, "sched_getaffinity", None):
        counts.append(len(affinity(0)))
    for folder in _cgroups():
        v2, v1 = _words(folder / "cpu.max"), _words(folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us")
        # Each cgroup version gives a quota and a period. Without a limit, the quota is "max" or -1.
        for quota in (v2, v1):
            if len(quota) == 2 and all(map(str.isdecimal, quota)):
                counts.append(math.ceil(int(quota[0]) / int(quota[1])))
    return max(min(counts), 1)


def memory_bytes() -> int:
    files = (folder / name for folder in _cgroups() for name in ("memory.max", "memory.limit_in_bytes"))
    return min([psutil.virtual_memory().total, *(int(word) for word in _words(*files) if word.isdecimal())])


def _cgroups() -> Iterator[Path]:
    """This process's groups and those above them, whose limits hold too."""
    for line in _words(OWN_CGROUP):
        _, controllers, path = (*line.split(":", 2), "", "")[:3]
        group = PurePosixPath(path.lstrip("/"))
        yield from (CGROUPS / controllers / each for each in (group, *group.parents))


def _words(*files: Path) -> list[str]:
    words = []
    for file in files:
        with suppress(OSError):
            words += file.read_text("ascii", "replace").split()
    return words
