"""The functions that a cell can call in the host. Their signatures and docstrings are the model's manual."""

import functools
import inspect
import json
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any, TypeVar

from pydantic import JsonValue, PydanticUserError, ValidationError, validate_call
from pydantic_core import to_jsonable_python

from rlm.errors import Cancelled, RLMError, UsageError
from rlm.events import Emitter, Notice
from rlm.job.job import Job
from rlm.models.encoders import RERANKER, encoder
from rlm.models.failures import FatalModelError
from rlm.subcalls import extraction, labelling, reading
from rlm.subcalls.asking import Asker, announcer
from rlm.subcalls.query import query
from rlm_sandbox import Failed, HostFunctionError, ValueWithUse
from rlm_tools.results.tool_use import ToolUse
from rlm_tools.text.tools import MEANING_SEARCH
from rlm_tools.toolbox import ToolDoc

RunChild = Callable[[str, str, Emitter], JsonValue]
_Slot = TypeVar("_Slot")

NAMES = ("llm_query", "batch_llm_query", "rlm_query", "classify", "extract", "read_answer")


class _SubCalls:
    def __init__(self, job: Job, run_child: RunChild) -> None:
        self._job, self._run_child = job, run_child

    def llm_query(self, prompt: str) -> str:
        """A model's reply as text. It sees only the prompt, so put the text to read in it."""
        [reply] = query(self._asker("llm_query"), _prompts([prompt]))
        if isinstance(reply, Failed):
            raise HostFunctionError(reply.reason)
        self._job.conversation.unanswered.discard(prompt)
        return reply

    def batch_llm_query(self, prompts: list[str]) -> list[str | Failed]:
        """Many llm_query at once, as a list in order. A failed slot is falsy and has a .reason."""
        replies = query(self._asker("batch_llm_query"), _prompts(prompts))
        return self._reported("batch_llm_query", prompts, replies, partial=True)

    def rlm_query(self, question: str, text: Any) -> JsonValue:
        """The answer of a child that writes its own code over `text`, or None if it is not there."""
        limit = self._job.settings.limits.max_depth
        if self._job.depth >= limit:
            raise HostFunctionError(
                f"rlm_query may go only {limit} deep (--max-depth): use llm_query or code"
            )
        try:
            return self._run_child(
                question, "\n".join(_texts(text)), self._job.events.span("child", question)
            )
        except (Cancelled, FatalModelError):
            raise
        except RLMError as error:
            raise HostFunctionError(str(error)) from None

    def classify(
        self, items: list[Any], labels: list[str] | dict[str, str], question: str = "", partial: bool = False
    ) -> list[str | Failed | None]:
        """A model's label for each item (text, hit or row), as a list in order. Any number of items.

        `labels` may map each label to its meaning; `question` says what to judge.
        """
        meanings = labels if isinstance(labels, dict) else dict.fromkeys(labels, "")
        texts = _texts([item for item in items if item is not None])
        found, estimate = labelling.classify(
            self._asker("classify"), texts, meanings, question, announcer(self._job)
        )
        if estimate:
            self._job.conversation.estimates.append(estimate)
        # An empty cell has no label.
        given = iter(self._reported("classify", texts, found, partial))
        return [None if item is None else next(given) for item in items]

    def extract(
        self, chunks: Any, fields: dict[str, extraction.FieldType], partial: bool = False
    ) -> list[extraction.Record | Failed]:
        """The records that a model finds in a text or list of texts of any size, as a list of dicts."""
        if not fields:
            raise HostFunctionError('give fields and their types, as in {"name": "text"}')
        texts = _texts(chunks)
        found = extraction.extract(self._asker("extract"), texts, fields)
        # Results are records, not chunks, so only a repeat of the whole call can clear a failure.
        return self._reported("extract", ["".join(texts)] * len(found), found, partial)

    def read_answer(
        self, question: str, passages: Any, kind: reading.ValueKind = "text"
    ) -> ValueWithUse | None:
        """A short answer that a model reads from passages, checked against its quote; None if not there."""
        asker = self._asker("read_answer")
        found = reading.read_answer(asker, self._job.corpus, question, _texts(passages), kind)
        if found is None:
            return None
        tool_use = ToolUse(
            "read_answer", "read the answer from a quote", tuple(found.lines), len(found.lines), True
        )
        return ValueWithUse(found.value, tool_use)

    def search_by_meaning(self, query: str, sources: list[int] | None) -> list[dict[str, Any]] | None:
        """What `search` asks of the host, where the models are."""
        if encoder(RERANKER) is None or not set(sources or ()) <= set(range(len(self._job.corpus.sources))):
            return None
        from rlm.subcalls.search import Finder  # It needs numpy, which is slow to import.

        return [passage.packed() for passage in Finder(self._job).best(query, sources).passages]

    def _asker(self, purpose: str) -> Asker:
        return Asker(self._job.sub_caller, self._job.events, purpose)

    def _reported(self, name: str, asked: list[str], slots: list[_Slot], partial: bool) -> list[_Slot]:
        """A count over the slots that are left would be too low, so a cell has to ask for such a result."""
        unanswered = self._job.conversation.unanswered
        unanswered.difference_update(asked)
        if failed := [slot for slot in slots if isinstance(slot, Failed)]:
            text = f"{name}: {len(failed):,} of {len(slots):,} results failed, first: {failed[0].reason}"
            if not partial:
                raise HostFunctionError(
                    f"{text}. With partial=True you get the rest, and those as falsy slots"
                )
            unanswered.update(one for one, slot in zip(asked, slots, strict=True) if isinstance(slot, Failed))
            self._job.events.emit(Notice(text=text))
        return slots


def host_functions(job: Job, run_child: RunChild) -> dict[str, Callable[..., Any]]:
    """The sub-calls and the user's tools, each checking its arguments against its annotations."""
    calls = _SubCalls(job, run_child)
    built_in = {name: _checked(name, getattr(calls, name)) for name in NAMES}
    built_in[MEANING_SEARCH] = _checked("search", calls.search_by_meaning)
    return built_in | {name: _checked(name, _user_tool(name, tool)) for name, tool in job.tools.items()}


def described_functions() -> dict[str, Callable[..., Any]]:
    """The sub-calls bound to no job: good for their signatures, not for calling."""
    return {name: MethodType(getattr(_SubCalls, name), _SubCalls) for name in NAMES}


def subcall_docs() -> list[ToolDoc]:
    """Return types are left to the docstrings, since the sandbox unwraps what the host returns."""
    docs = [ToolDoc.of(name, function) for name, function in described_functions().items()]
    return [doc._replace(signature=doc.signature.rpartition(" -> ")[0]) for doc in docs]


def _checked(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        validated = validate_call(config={"arbitrary_types_allowed": True})(function)
    except (NameError, PydanticUserError) as error:
        raise UsageError(f"Cannot read the annotations of {name}: {str(error).splitlines()[0]}") from None

    def call(*args: JsonValue, **kwargs: JsonValue) -> Any:
        try:
            return validated(*args, **kwargs)
        except ValidationError as error:
            first, names = error.errors()[0], list(inspect.signature(function).parameters)
            at = first["loc"][0]
            argument = names[at] if isinstance(at, int) and at < len(names) else at
            raise HostFunctionError(f"{name}({', '.join(names)}): {argument}: {first['msg']}") from None

    return call


def _user_tool(name: str, tool: Callable[..., Any]) -> Callable[..., Any]:
    """A fault of the tool is an error in the cell, which the model may be able to mend."""
    import asyncio  # Slow to import, and most runs have no tools.

    @functools.wraps(tool)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            result = tool(*args, **kwargs)
            return to_jsonable_python(asyncio.run(result) if inspect.iscoroutine(result) else result)
        except Exception as error:
            raise HostFunctionError(f"{name} raised {type(error).__name__}: {error}") from None

    return call


def _prompts(prompts: Sequence[str]) -> Sequence[str]:
    if not all(prompt.strip() for prompt in prompts):
        raise HostFunctionError("a prompt is empty")
    return prompts


def _texts(value: JsonValue) -> list[str]:
    """Hits and passages arrive as their text. Anything else, such as a row, is shown as JSON."""
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in items]
