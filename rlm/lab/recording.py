"""Makes a recorded run."""

from collections.abc import Sequence
from pathlib import Path

from rlm.api import Session
from rlm.config.options import Settings
from rlm.errors import UsageError
from rlm.events import Event, Listener, Notice
from rlm.job.trace import TraceWriter
from rlm.lab import folder
from rlm.lab.task import load_task
from rlm.lab.traces import TRACE_FILE, split_runs
from rlm.records import Result


def record(
    task_file: Path, paths: Sequence[Path], out: Path, settings: Settings, on_event: Listener
) -> Result:
    """Run the task with the model verifier on, and no unsupported claim allowed.

    Bad input leaves `out` untouched.
    """
    task = load_task(task_file)
    for name in task.model_extra or ():
        on_event(Notice(text=f"{task_file}: the field {name!r} is unknown, and is not used."))
    folder.check_unused(out)
    if any(out.resolve().is_relative_to(path.resolve()) for path in paths):
        raise UsageError(f"{out} is inside the corpus, where the next run would read it: name another --out.")

    events: list[Event] = []
    listeners: list[Listener] = [events.append, on_event]

    def broadcast(event: Event) -> None:
        for listener in listeners:
            listener(event)

    policy = {"verify": True, "strict": settings.strict or "claims"}
    with Session.from_settings(paths, settings.model_copy(update=policy), broadcast) as session:
        task.relevant_among([source.name for source in session.corpus.sources])
        folder.write_inputs(out, task_file, paths, session.corpus)
        with TraceWriter(out / TRACE_FILE) as writer:
            for event in events:
                writer(event)
            listeners.insert(0, writer)
            try:
                return session.ask(task.prompt())
            finally:
                for run in split_runs(events):
                    folder.write_outputs(out, run, session.corpus)
