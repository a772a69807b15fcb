"""The second wall: the worker asks the kernel to take away whatever a cell has no need of."""

import ctypes
import os
import signal
import struct
import sys

if sys.platform != "win32":
    import resource

_PR_SET_PDEATHSIG = 1
_PR_SET_NO_NEW_PRIVS = 38

_LANDLOCK_CREATE_RULESET = 444
_LANDLOCK_RESTRICT_SELF = 446
_LANDLOCK_ASK_VERSION = 1
# How many kinds of file access each Landlock version knows. Later ones know at least 16.
_LANDLOCK_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}

# The column of `_ALLOWED_CALLS`, the audit architecture, and the number of the seccomp call.
_MACHINES = {"x86_64": (0, 0xC000003E, 317), "aarch64": (1, 0xC00000B7, 277)}
_ALLOWED_CALLS = {
    "read": (0, 63),
    "write": (1, 64),
    "close": (3, 57),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "munmap": (11, 215),
    "brk": (12, 214),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sched_yield": (24, 124),
    "mremap": (25, 216),
    "madvise": (28, 233),
    "setitimer": (38, 103),
    "getpid": (39, 172),
    "exit": (60, 93),
    "gettimeofday": (96, 169),
    "gettid": (186, 178),
    "futex": (202, 98),
    "restart_syscall": (219, 128),
    "clock_gettime": (228, 113),
    "clock_nanosleep": (230, 115),
    "exit_group": (231, 94),
    "getrandom": (318, 278),
}
_BPF_LOAD, _BPF_JUMP_IF_EQUAL, _BPF_RETURN = 0x20, 0x15, 0x06
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET = 0, 4
_ALLOW, _FAIL_WITH_EPERM, _KILL = 0x7FFF0000, 0x00050001, 0x80000000
_SECCOMP_SET_MODE_FILTER = _SECCOMP_ALL_THREADS = 1


def _libc(function: str, *arguments: int | bytes) -> int:
    """Call a variadic C function, whose integers have to be passed at full width."""
    wide = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    return int(getattr(ctypes.CDLL(None), function)(*wide))


def die_with(host_pid: int) -> None:
    """Have Linux kill this process when its host ends, however busy it is."""
    if sys.platform == "linux":
        _libc("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        if os.getppid() != host_pid:
            sys.exit("the host is gone")


def confine(memory_bytes: int) -> list[str]:
    """Raise each wall that this system has, for good, and name them. Nothing can be imported afterwards."""
    walls = ["rlimits"] if limit_resources(memory_bytes) else []
    if sys.platform == "linux":
        walls += ["landlock"] if apply_landlock() else []
        walls += ["seccomp"] if apply_seccomp() else []
    return walls


def limit_resources(memory_bytes: int) -> bool:
    """Allow `memory_bytes` more address space, and no new process, file content or core dump."""
    if sys.platform == "win32":
        return False
    limits = {
        resource.RLIMIT_AS: _address_space() + memory_bytes,
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: 0,
        resource.RLIMIT_NPROC: 0,
    }
    complete = True
    for kind, limit in limits.items():
        inherited = resource.getrlimit(kind)[0]
        lowest = limit if inherited == resource.RLIM_INFINITY else min(limit, inherited)
        try:
            resource.setrlimit(kind, (lowest, lowest))
        except (ValueError, OSError, OverflowError):  # macOS refuses most caps on address space
            complete = False
    return complete


def _address_space() -> int:
    try:
        with open("/proc/self/statm", "rb") as figures:
            return int(figures.read().split()[0]) * resource.getpagesize()
    except OSError:
        return 0


def apply_landlock() -> bool:
    """A ruleset with no rules: no file and, where the kernel can, no TCP and no signal to others."""
    version = _libc("syscall", _LANDLOCK_CREATE_RULESET, 0, 0, _LANDLOCK_ASK_VERSION)
    if version < 1 or not _drop_privileges():
        return False
    files = 2 ** _LANDLOCK_FILE_RIGHTS.get(version, 16) - 1
    handled = struct.pack("QQQ", files, 0b11 if version >= 4 else 0, 0b11 if version >= 6 else 0)
    ruleset = _libc("syscall", _LANDLOCK_CREATE_RULESET, handled, len(handled), 0)
    if ruleset < 0:
        return False
    applied = _libc("syscall", _LANDLOCK_RESTRICT_SELF, ruleset, 0) == 0
    os.close(ruleset)
    return applied


def apply_seccomp() -> bool:
    """Fail every system call but those for memory, clocks and the pipes that are already open."""
    machine = _MACHINES.get(os.uname().machine)
    if machine is None or sys.maxsize < 2**32 or not _drop_privileges():
        return False
    column, architecture, seccomp = machine
    program = [
        (_BPF_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_BPF_JUMP_IF_EQUAL, 1, 0, architecture),
        (_BPF_RETURN, 0, 0, _KILL),
        (_BPF_LOAD, 0, 0, _NUMBER_OFFSET),
    ]
    for numbers in _ALLOWED_CALLS.values():
        program += [(_BPF_JUMP_IF_EQUAL, 0, 1, numbers[column]), (_BPF_RETURN, 0, 0, _ALLOW)]
    program.append((_BPF_RETURN, 0, 0, _FAIL_WITH_EPERM))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    return _libc("syscall", seccomp, _SECCOMP_SET_MODE_FILTER, _SECCOMP_ALL_THREADS, header) == 0


def _drop_privileges() -> bool:
    return _libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
