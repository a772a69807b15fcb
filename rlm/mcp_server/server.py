"""The tools. Their arguments are in camel case because existing clients send those names."""

import functools
import json
import secrets
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import BaseModel, Field, JsonValue

from rlm.api import Session
from rlm.config.options import Settings
from rlm.errors import RLMError
from rlm.ingest.loader import load
from rlm.mcp_server.calls import Call
from rlm.mcp_server.handles import Handles
from rlm.mcp_server.root import confined
from rlm.mcp_server.shortening import OUTPUT_CHARS, short_list, short_result, short_value
from rlm.models.protocol import Model
from rlm.prompts import render
from rlm.records import Result
from rlm.repl.briefing import briefing
from rlm.repl.sandboxes import answer_text, sandbox_for
from rlm.repl.shortening import head_and_tail
from rlm_sandbox import MODULES, Sandbox, SandboxError
from rlm_tools.toolbox import tool_docs

BRIEFING_CHARS = 4000
# Further calls wait for their turn.
MAX_RUNNING = 16

Turns = Annotated[int | None, Field(ge=1, le=100)]
Milliseconds = Annotated[float | None, Field(ge=1, le=3_600_000)]
Tool = Callable[..., Awaitable[CallToolResult]]


class LoadedFiles(BaseModel):
    handle: str
    briefing: str
    skipped: list[str]
    closed: str | None
    guide: str


class CellOutcome(BaseModel):
    stdout: str
    error: str | None
    value: JsonValue
    seconds: float
    notes: list[str]


class _Tools:
    def __init__(self, root: Path, settings: Settings, handles: Handles, model: Model | None) -> None:
        self._root, self._settings, self._handles, self._model = root, settings, handles, model
        self._threads = ThreadPoolExecutor(MAX_RUNNING, thread_name_prefix="rlm-mcp")

    async def analyze_document(
        self,
        query: str,
        filePath: str | Annotated[list[str], Field(min_length=1)],
        context: Context[Any, Any],
        maxTurns: Turns = None,
        timeoutMs: Milliseconds = None,
    ) -> Annotated[CallToolResult, Result]:
        given = [filePath] if isinstance(filePath, str) else filePath
        paths = [confined(self._root, path) for path in given]
        asked = {"max_turns": maxTurns, "timeout": timeoutMs and timeoutMs / 1000}
        limits = self._settings.limits.model_copy(update={name: n for name, n in asked.items() if n})
        tag = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        settings = self._settings.with_trace_tag(tag).model_copy(update={"limits": limits})
        call, cancel = Call(context, self._threads), threading.Event()

        def analyze() -> Result:
            with Session.from_settings(paths, settings, call, self._model, cancel) as session:
                return session.ask(query)

        result = short_result(await call.run(analyze, cancel.set))
        return _reply(render("mcp/answer", result=result, as_text=answer_text), result)

    async def load_files(
        self, paths: Annotated[list[str], Field(min_length=1)], context: Context[Any, Any], query: str = ""
    ) -> Annotated[CallToolResult, LoadedFiles]:
        def read() -> tuple[Sandbox, str, list[str]]:
            corpus, skipped = load([confined(self._root, path) for path in paths])
            # Its worker starts with the first cell, so a cancel here leaves none behind.
            return sandbox_for(corpus, self._settings), briefing(corpus, query, BRIEFING_CHARS), skipped

        sandbox, overview, skipped = await Call(context, self._threads).run(read)
        handle, closed = self._handles.add(sandbox)
        # Clients cut a tool's description at 2,048 characters, so the guide comes with the handle.
        guide = render("mcp/guide", tools=tool_docs(), modules=sorted(MODULES))
        loaded = LoadedFiles(
            handle=handle, briefing=overview, skipped=short_list(skipped), closed=closed, guide=guide
        )
        return _reply(render("mcp/loaded", loaded=loaded), loaded)

    async def run_code(
        self, handle: str, code: str, context: Context[Any, Any], timeoutMs: Milliseconds = None
    ) -> Annotated[CallToolResult, CellOutcome]:
        async with self._handles.use(handle) as sandbox:
            work = functools.partial(sandbox.run, code, timeout=timeoutMs and timeoutMs / 1000)
            cell = await Call(context, self._threads).run(work, sandbox.interrupt)
        value, notes = short_value(cell.value)
        outcome = CellOutcome(
            stdout=head_and_tail(cell.stdout, OUTPUT_CHARS, cell.omitted),
            error=cell.error and head_and_tail(cell.error, OUTPUT_CHARS),
            value=value,
            seconds=cell.seconds,
            notes=[*notes, *cell.notes],
        )
        shown = answer_text(value) if cell.final else None
        return _reply(render("mcp/cell", cell=outcome, value=shown), outcome, failed=bool(cell.error))

    async def close_files(self, handle: str) -> CallToolResult:
        self._handles.close(handle)
        return CallToolResult(content=[TextContent(text="Closed.")])


def _reply(text: str, data: BaseModel, failed: bool = False) -> CallToolResult:
    # A cell can produce a lone surrogate, which the transport could not encode.
    encoded = json.dumps([text, data.model_dump()], ensure_ascii=False).encode(errors="replace")
    text, fields = json.loads(encoded)
    return CallToolResult(content=[TextContent(text=text)], structured_content=fields, is_error=failed)


def _with_tool_errors(tool: Tool) -> Tool:
    """Raise our errors as ToolError, the only kind whose text reaches the client."""

    @functools.wraps(tool)
    async def call(**arguments: Any) -> CallToolResult:
        try:
            return await tool(**arguments)
        except (RLMError, SandboxError) as error:
            raise ToolError(str(error).encode(errors="replace").decode()) from None

    return call


def build_server(
    root: Path, settings: Settings, handles: Handles, model: Model | None = None
) -> MCPServer[Any]:
    root = root.resolve()
    server: MCPServer[Any] = MCPServer(
        "rlm", instructions=render("mcp/server", root=root), version=version("rlm-ask"), log_level="WARNING"
    )
    tools = _Tools(root, settings, handles, model)
    facts = {"limits": settings.limits, "handles": handles, "tools": tool_docs()}
    read_only = ToolAnnotations(read_only_hint=True)
    for tool in (tools.analyze_document, tools.load_files, tools.run_code, tools.close_files):
        description = render(f"mcp/{tool.__name__}", **facts)
        server.add_tool(_with_tool_errors(tool), description=description, annotations=read_only)
    return server
