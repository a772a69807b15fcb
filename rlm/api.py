"""The Python front end."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any, Self

from rlm import pipeline, subcalls
from rlm.config.loading import load_settings
from rlm.config.options import Limits, Mode, Settings
from rlm.errors import RLMError, UsageError
from rlm.events import Emitter, Listener, Notice, RunFinished, RunStarted
from rlm.ingest.loader import Input, load
from rlm.job.draft import Drafter
from rlm.job.job import Conversation, Job
from rlm.job.schema import Schema, json_schema, notes_on
from rlm.job.trace import TraceWriter
from rlm.models.budget import Budget
from rlm.models.protocol import Model
from rlm.models.roles import ROLES, Roles
from rlm.modes import drafter_for
from rlm.modes.picked_alternative import PickedAlternative
from rlm.records import Result
from rlm.repl.sandboxes import sandbox_for
from rlm_sandbox import SandboxError
from rlm_tools.toolbox import tool_docs

Tool = Callable[..., Any]
_SANDBOX_NAMES = {"context", "documents", "memory", "FINAL", "FINAL_VAR"}


class Session:
    """Files, models and sandbox variables, kept across questions. Close it, or use it in `with`.

    The arguments are those of `analyze`. Setting `cancel` stops the running question and refuses later ones.
    """

    def __init__(
        self,
        source: Input | Sequence[Input],
        model: str | Model | None = None,
        api_base: str | None = None,
        mode: Mode | None = None,
        limits: Limits | None = None,
        on_event: Listener | None = None,
        *,
        tools: Iterable[Tool] = (),
        cancel: threading.Event | None = None,
        settings: Settings | None = None,
        **options: Any,
    ) -> None:
        options |= {"model": model, "api_base": api_base, "mode": mode, "limits": limits}
        ready_models = {role: options.pop(role) for role in ROLES if isinstance(options.get(role), Model)}
        self._settings = settings or load_settings(**options)
        self._tools = _by_name(tools)
        self._cancel = cancel
        self._conversation = Conversation()
        self._one_at_a_time = threading.Lock()
        self._closed = False
        self.corpus, self._skipped = load(source)
        with ExitStack() as resources:
            listeners = [on_event] if on_event else []
            if self._settings.trace:
                listeners.insert(0, resources.enter_context(TraceWriter(self._settings.trace)))
            events = self._events = Emitter(*listeners)

            def notify(text: str) -> None:  # Not a method, or the sandbox would keep the session alive.
                events.emit(Notice(text=text))

            self._roles = Roles(self._settings, ready_models, notify)
            self._sandbox = sandbox_for(self.corpus, self._settings, notify)
            resources.callback(self._sandbox.close)
            self._resources = resources.pop_all()

    @classmethod
    def from_settings(
        cls,
        source: Input | Sequence[Input],
        settings: Settings,
        on_event: Listener | None = None,
        model: Model | None = None,
        cancel: threading.Event | None = None,
    ) -> Self:
        """For front ends, whose settings are already resolved."""
        return cls(source, model, on_event=on_event, cancel=cancel, settings=settings)

    def ask(self, question: str, schema: Schema | None = None) -> Result:
        """Answer a question, which may build on the earlier ones. Each question has its own limits."""
        with self._one_at_a_time:
            self._check(question)
            notices = self._roles.fit_profiles()
            self._conversation.estimates, self._conversation.offered = [], []
            return self._run(self._job(question, schema), notices)

    def choose(self, number: int) -> Result:
        """Take one of the last result's `alternatives`, counted from 1, as the answer. No model is called."""
        with self._one_at_a_time:
            offered = self._conversation.offered
            if not 1 <= number <= len(offered):
                raise UsageError(
                    f"There is no reading {number}: the last question left {len(offered)} to pick from."
                )
            offer = offered[number - 1]
            self._check(offer.question)
            job = self._job(offer.question, None)
            return self._run(job, drafter=PickedAlternative(job, offer))

    def _run(self, job: Job, notices: Iterable[str] = (), drafter: Drafter | None = None) -> Result:
        self._announce(job)
        for text in notices:
            self._events.emit(Notice(text=text))
        try:
            result = _answer(job, drafter)
        except BaseException as error:
            self._events.emit(RunFinished(error=str(error) or type(error).__name__))
            raise
        result.notes = [*self._skipped, *notes_on(job.schema), *result.notes]
        self._conversation.exchanges.append((job.question, result.answer))
        self._events.emit(RunFinished(result=result))
        return result

    def first_prompt(self, question: str, schema: Schema | None = None) -> str:
        """What `ask` would send first. No model is called."""
        self._check(question)
        return drafter_for(self._job(question, schema)).first_prompt()

    def close(self) -> None:
        self._closed = True
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check(self, question: str) -> None:
        if self._closed:
            raise UsageError("This session is closed.")
        if not isinstance(question, str) or not question.strip():
            raise UsageError("The question is empty: give it as text, before the files.")

    def _job(self, question: str, schema: Schema | None) -> Job:
        callers = self._roles.callers(Budget(self._settings.limits, self._cancel))
        return Job(
            question=question.strip(),
            corpus=self.corpus,
            settings=self._settings,
            events=self._events,
            caller=callers["model"],
            sub_caller=callers["sub_model"],
            verifier_caller=callers["verifier_model"],
            sandbox=self._sandbox,
            schema=None if schema is None else json_schema(schema),
            schema_class=schema if isinstance(schema, type) else None,
            tools=self._tools,
            conversation=self._conversation,
        )

    def _announce(self, job: Job) -> None:
        abilities = self._roles.abilities
        started = RunStarted(
            question=job.question,
            mode=job.settings.mode,
            model=job.caller.model.name,
            profile=job.caller.profile.name,
            abilities={name: each.model_dump(exclude_defaults=True) for name, each in abilities.items()},
            sources=[source.name for source in job.corpus.sources],
            # The server's address can hold a secret.
            settings=job.settings.model_dump(mode="json", exclude={"api_base"}),
        )
        self._events.emit(started)


def _answer(job: Job, drafter: Drafter | None) -> Result:
    try:
        return pipeline.answer(job, drafter)
    except SandboxError as error:
        raise RLMError(str(error)) from error


def _by_name(tools: Iterable[Tool]) -> dict[str, Tool]:
    named: dict[str, Tool] = {}
    taken = {doc.name for doc in (*tool_docs(), *subcalls.subcall_docs())} | _SANDBOX_NAMES
    for tool in tools:
        name = getattr(tool, "__name__", "")
        if not callable(tool) or not name.isidentifier() or name in named or name in taken:
            raise UsageError(f"Each tool must be a function with a name of its own, and {tool!r} is not.")
        named[name] = tool
    return named


def analyze(
    question: str,
    source: Input | Sequence[Input],
    model: str | Model | None = None,
    api_base: str | None = None,
    mode: Mode | None = None,
    limits: Limits | None = None,
    on_event: Listener | None = None,
    *,
    schema: Schema | None = None,
    tools: Iterable[Tool] = (),
    **options: Any,
) -> Result:
    """Answer one question about a path, a `Document`, or a list of them. A `str` is always a path.

    `schema` is a pydantic class or a JSON Schema that the value must meet. `tools` are typed functions that
    the model's code may call; they run in this process. `options` are further settings, like `verify=True`.
    What is not given comes from the `RLM_*` variables, then `rlm.toml`, then the defaults.

    Bad input and provider failure raise `RLMError`. A limit that is reached returns a `Result`.
    """
    with Session(source, model, api_base, mode, limits, on_event, tools=tools, **options) as session:
        return session.ask(question, schema)


async def analyze_async(question: str, source: Input | Sequence[Input], *args: Any, **options: Any) -> Result:
    """`analyze` on a thread. Cancelling the task stops the run and its sandbox."""
    import asyncio  # Slow to import, and loaded already wherever this is awaited.

    cancel = threading.Event()
    try:
        return await asyncio.to_thread(analyze, question, source, *args, cancel=cancel, **options)
    finally:
        cancel.set()
