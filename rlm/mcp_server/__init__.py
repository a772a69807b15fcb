"""The engine and its sandbox as MCP tools."""
