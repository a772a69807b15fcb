"""Loads llama.cpp, or says why it cannot run on this machine and what to use instead."""

import os
import platform
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from rlm.models.failures import FatalModelError

CPU_INFO = Path("/proc/cpuinfo")
USE_A_SERVER = "run a model in Ollama and pass --model ollama_chat/NAME"


class CannotRun(FatalModelError):
    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem, self.remedy = problem, remedy

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}"


def load_library() -> ModuleType:
    if _lacks_avx2():  # The process would die of an illegal instruction.
        raise CannotRun("The embedded model needs a processor with AVX2.", f"Instead, {USE_A_SERVER}.")
    # By default llama.cpp's threads spin for so long that one busy core slows it tenfold.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    try:
        import xllamacpp
    except ImportError as error:
        remedy = f"{_remedy(error)}, or {USE_A_SERVER}."
        raise CannotRun(f"llama.cpp does not load: {error}.", remedy) from None
    module: ModuleType = xllamacpp
    return module


def _remedy(error: ImportError) -> str:
    if "libgomp" in str(error):
        return "Install the system's OpenMP library (`apt install libgomp1` or `dnf install libgomp`)"
    if sys.platform == "win32" and "DLL" in str(error):
        return "Install Microsoft's Visual C++ Redistributable"
    return "Reinstall xllamacpp"


def _lacks_avx2() -> bool:
    with suppress(OSError):
        return platform.machine() == "x86_64" and "avx2" not in CPU_INFO.read_text("ascii", "replace").split()
    return False
