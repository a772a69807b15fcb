"""Drive the sandbox over MCP, as an agent would: load a file once, then run cells. No model is involved."""

import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

fixtures = Path(__file__).parent.parent / "fixtures"
server = StdioServerParameters(command=sys.executable, args=["-m", "rlm", "mcp", "--root", str(fixtures)])


async def main() -> None:
    async with Client(server) as client:
        loaded = await client.call_tool("load_files", {"paths": ["scattered-data.txt"]})
        handle = loaded.structured_content["handle"]
        for code in ("hits = grep('^SALES_DATA_'); print(hits)", "FINAL(total(hits))"):
            reply = await client.call_tool("run_code", {"handle": handle, "code": code})
            print(reply.content[0].text)


asyncio.run(main())
