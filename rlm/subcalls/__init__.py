"""Model calls that sandboxed code asks the host to make."""

from rlm.subcalls.functions import host_functions, tool_docs

__all__ = ["host_functions", "tool_docs"]
