"""A clock that other load on the machine hardly disturbs."""

import resource
import time


def cpu_seconds() -> float:
    """The CPU time of this process and of its children that have ended, the kernel's share included."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
