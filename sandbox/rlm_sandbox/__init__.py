"""Runs untrusted Python against a corpus in a confined subprocess."""

from rlm_sandbox.catalog import MODULES
from rlm_sandbox.host import Sandbox
from rlm_sandbox.results import CellResult, Failed, HostFunctionError, SandboxError, ValueWithUse

__all__ = ["MODULES", "CellResult", "Failed", "HostFunctionError", "Sandbox", "SandboxError", "ValueWithUse"]
