"""Model calls that sandboxed code asks the host to make."""

from rlm.subcalls.functions import NAMES, described_functions, host_functions, subcall_docs

__all__ = ["NAMES", "described_functions", "host_functions", "subcall_docs"]
