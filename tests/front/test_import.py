"""A program that imports any part of rlm finds its process as it left it."""

import subprocess
import sys

SCRIPT = """
import csv, decimal, importlib, locale, logging, os, pkgutil, signal, sys, threading, warnings
import numpy.polynomial  # numpy adds warning filters of its own.

def state():
    return {
        "environment": dict(os.environ),
        "warning filters": list(warnings.filters),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "threads": threading.active_count(),
        "paths": (os.getcwd(), list(sys.path)),
        "limits": (csv.field_size_limit(), sys.getrecursionlimit(), sys.get_int_max_str_digits()),
        "numbers": (decimal.getcontext().prec, locale.setlocale(locale.LC_ALL)),
    }

def load(name):
    before = state()
    module = importlib.import_module(name)
    print(name, *(part for part, value in state().items() if value != before[part]), sep=": changes ")
    for inner in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if inner.name != "__main__":
            load(f"{name}.{inner.name}")

for package in ("rlm_tools", "rlm_sandbox", "rlm"):
    load(package)
"""


def test_no_module_changes_global_state_when_it_is_imported():
    lines = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).splitlines()
    assert "rlm.models.remote.model" in lines
    assert [line for line in lines if "changes" in line.partition(":")[2]] == []
