"""Model calls that sandboxed code asks the host to make."""

from rlm.subcalls.functions import described_functions, host_functions, tool_docs

__all__ = ["described_functions", "host_functions", "tool_docs"]
