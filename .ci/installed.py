"""Checks an installed copy of rlm against the clone that it was built from: `installed.py CLONE`."""

import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

import rlm
from rlm.cli import COMMANDS

PACKAGES = {"rlm": "", "rlm_sandbox": "sandbox", "rlm_tools": "tools"}
REPLY = '```python\nFINAL(total(grep("SALES_DATA_")))\n```'

clone = Path(sys.argv[1])
assert Path(rlm.__file__).is_relative_to(sys.prefix), f"rlm was imported from {rlm.__file__}"

shipped = {str(file) for file in files("rlm-ask") if file.parts[0] != ".." and ".dist-info" not in str(file)}
written = {
    str(file.relative_to(clone / root))
    for package, root in PACKAGES.items()
    for file in (clone / root / package).rglob("*")
    if file.is_file()
}
assert shipped == written, f"missing: {written - shipped}, stray: {shipped - written}"
assert all(f"{package}/py.typed" in shipped for package in PACKAGES)

result = rlm.analyze(
    "What is the total sales amount across all regions?",
    clone / "fixtures/scattered-data.txt",
    rlm.testing.ScriptedModel([REPLY]),
)
assert result.value == 13_000_000, result

for command in COMMANDS:
    subprocess.run([Path(sys.prefix, "bin/rlm"), command, "--help"], check=True, stdout=subprocess.DEVNULL)
